"""Tells from a long prompt alone which models were lately sent its beginning. It keeps only checksums."""

from array import array
from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest as checksum

from routing.execution.chat import Chat, attachment_tokens
from routing.execution.chat_fields import ATTACHMENTS, Message, Part
from routing.execution.continuity import digest, followed_by
from routing.execution.store import Store
from routing.scoring.request import LEAST_CACHED_TOKENS, PROMPT_CACHE_SECONDS, Request, Turn

HEAD_BYTES = 2048  # fewer than any prefix that is long enough to be cached
CHECKSUM_BYTES = 8


def step_ends() -> Iterator[int]:
    """Each is 3% further on, so that even the longest prompt has only a few hundred."""
    end = 0
    while end < 2**26:
        yield (end := end + max(256, end // 32))


STEP_ENDS = (0, *step_ends())
STEPS = [slice(*ends) for ends in pairwise(STEP_ENDS)]


class Trail(Struct, array_like=True):
    """The latest prompt that began in some way, and how much of it each model has been sent."""

    checksums: bytes  # of each of the `STEPS`
    turns: tuple[Turn, ...] = ()
    shared: int = 0  # the bytes that it had in common with the one before
    repeats: int = 0


class Prefix:
    """One call's prompt, looked up under three of its beginnings, since many prompts share the shortest."""

    def __init__(self, store: Store, request: Request, chat: Chat) -> None:
        self._store, self._tokens = store, request.input_tokens
        first_user = next((place for place, each in enumerate(chat.messages) if each.role == "user"), 0)
        first, later = (
            [piece for message in messages for piece, _ in pieces_of(message)]
            for messages in (chat.messages[: first_user + 1], chat.messages[first_user + 1 :])
        )
        text = memoryview(b"".join([tools_of(chat), *first, *later]))
        opening = len(text) - sum(map(len, later))
        ends = {HEAD_BYTES, max(opening, HEAD_BYTES), 1 << len(text).bit_length() - 1}
        self._size, self._trail = len(text), Trail(checksums(text))
        beginnings = {self._trail.checksums[: steps_in(end) * CHECKSUM_BYTES] for end in ends}
        self._keys = [digest("prefix", request.key, checksum(each)) for each in sorted(beginnings)]

    async def recall(self, request: Request) -> Request:
        """The turns of a conversation that the caller has named come first."""
        found = [await self._store.get(key) for key in self._keys]
        trails = [msgspec.msgpack.decode(each, type=Trail) for each in found if each]
        if not trails:
            return request
        shared, earlier = max(((self._shared(each), each) for each in trails), key=lambda pair: pair[0])
        tokens, trail = self._tokens * shared // self._size, self._trail
        if tokens < LEAST_CACHED_TOKENS:
            return request
        trail.turns = tuple(
            replace(each, input_tokens=min(each.input_tokens, tokens)) for each in earlier.turns
        )
        # A prefix that is much longer than the last is a new one, however often its start has been seen.
        trail.shared, trail.repeats = shared, earlier.repeats + 1 if shared <= 2 * earlier.shared else 1
        return request if request.turns else replace(request, turns=trail.turns, repeats=trail.repeats)

    async def remember(self, turn: Turn) -> None:
        turns = followed_by(self._trail.turns, replace(turn, input_tokens=self._tokens))
        packed = msgspec.msgpack.encode(replace(self._trail, turns=turns))
        for key in self._keys:
            await self._store.set(key, packed, PROMPT_CACHE_SECONDS)

    def _shared(self, earlier: Trail) -> int:
        length = min(len(self._trail.checksums), len(earlier.checksums))
        differing = int.from_bytes(self._trail.checksums[:length]) ^ int.from_bytes(
            earlier.checksums[:length]
        )
        return STEP_ENDS[(8 * length - differing.bit_length()) // (8 * CHECKSUM_BYTES)]


def checksums(text: memoryview) -> bytes:
    pieces = map(text.__getitem__, STEPS[: steps_in(len(text))])
    return array("Q", map(checksum, pieces)).tobytes()


def steps_in(size: int) -> int:
    return bisect_right(STEP_ENDS, size) - 1


def tools_of(chat: Chat) -> bytes:
    return msgspec.json.encode(chat.body.get("tools") or chat.body.get("functions"))


def pieces_of(message: Message) -> Iterator[tuple[bytes, bool]]:
    """Each with whether it ends in a marker, which is no part of it: callers move theirs every turn."""
    yield message.role.encode(), False
    for part in message.content if isinstance(message.content, list) else [Part("text", message.content)]:
        if part.type in ATTACHMENTS:  # about as many bytes as a text of as many tokens
            piece = checksum(msgspec.json.encode(part.attached)).to_bytes(8)[:4] * attachment_tokens(part)
        else:
            piece = (part.text or "").encode()
        yield piece, bool(part.cache_control)
    yield msgspec.json.encode(message.tool_calls) if message.tool_calls else b"", bool(message.cache_control)


def marked_tokens(chat: Chat, input_tokens: int) -> int:
    """Those up to the caller's last marker."""
    if not chat.has_markers():
        return 0
    marks = chat.origin.marks if chat.origin else ()
    if "last" in marks or chat.body.get("cache_control"):
        return input_tokens
    marked = size = len(tools_of(chat))
    for place, message in enumerate(chat.messages):
        is_marked_system = "system" in marks and place == 0 and message.role == "system"
        for piece, has_marker in pieces_of(message):
            size += len(piece)
            marked = size if has_marker or is_marked_system else marked
    tokens = input_tokens * marked // size
    return tokens if tokens >= LEAST_CACHED_TOKENS else 0
