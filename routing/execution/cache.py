"""One call's use of the response cache: the same request first, and then one that means the same."""

import re
import time
from typing import Any

import msgspec
from msgspec import Struct

from models_registry.adapters import openai_answers, openai_forms
from models_registry.adapters.base import Prompt, ProviderError, Transcript, wants_usage
from models_registry.adapters.reading import Reader
from models_registry.adapters.wires.chat import ChatWire
from models_registry.prices import Usage
from routing.execution.chat import Chat
from routing.execution.continuity import digest
from routing.execution.errands import Errands
from routing.execution.flaws import flaw_in
from routing.execution.store import Shelf
from routing.ledger.record import Hit, Record
from routing.scoring.decision import Observation, key_of
from routing.scoring.snapshot import Model, Snapshot
lazy from routing.execution import neighbours

MOST_REPLY_BYTES = 2**20
MOST_STREAM_BYTES = 16 * 2**20
ENDINGS = ("stop", "tool_calls", "function_call")
DELIVERY = ("stream", "stream_options")
# An embedding model reads only the start of a long text, and hardly tells one number from another.
MOST_SIMILAR_CHARACTERS = 1000
WITH_A_DIGIT = re.compile(r"\S*\d\S*(?<![.,;:!?])")
WORD = re.compile(r"\w+")
NO_CONFIDENCE = 0.9  # the similarity at which a hit's confidence is 0; at 1 it is 1
MOST_NEIGHBOURS = 5


class Stored(Struct):
    decision: str
    at: float
    model: str
    owner: str
    usage: Usage
    body: bytes
    words: list[str] = []  # hashes of the prompt's, if it may be served for a similar one


def owner_of(model: Model) -> str:
    """It changes when a model is enabled again, so that nothing cached before it was disabled comes back."""
    return f"{model.id} {model.enabled_at}"


class Cache:
    def __init__(self, record: Record, chat: Chat, caller: str, snapshot: Snapshot, shelf: Shelf) -> None:
        """`caller` tells keys apart even if they share a name."""
        self._record, self._chat, self._caller = record, chat, caller
        self._snapshot, self._shelf = snapshot, shelf
        self._key = self._digest(
            chat.origin.body if chat.origin else chat.body, chat.origin and chat.origin.headers
        )
        self._frames = bytearray()
        self._neighbourhood, self._row = "", b""
        self._words: list[str] = []
        self._would_serve: Stored | None = None

    def _digest(self, body: dict[str, Any], *more: Any) -> str:
        """The order of a schema's properties shapes a reply, so only the top level is sorted."""
        decision = self._record.decision
        shaping = sorted((name, value) for name, value in body.items() if name not in DELIVERY)
        # A retry takes the place of the answer that its caller rejected.
        return digest(
            "reply",
            self._caller,
            decision.passed_over or decision.chosen,
            decision.max_cost,
            self._record.request.protocol,
            shaping,
            more,
        )

    async def find(self, errands: Errands) -> tuple[Stored, float | None] | None:
        if self._record.request.escalate_from:
            return None
        if stored := await self._usable(self._key):
            return stored, None
        similar = await self._similar(errands)
        if similar and self._snapshot.settings.semantic_cache.mode == "observe":
            self._would_serve = similar[0]
            return None
        return similar

    async def _usable(self, key: str) -> Stored | None:
        """Only from a model that this very call could have been answered by."""
        if not (packed := await self._shelf.get(key)):
            return None
        stored, decision = msgspec.msgpack.decode(packed, type=Stored), self._record.decision
        fresh = time.time() - stored.at < self._snapshot.settings.cache.ttl_seconds
        allowed = stored.model in decision.route or stored.model == decision.escalate_to
        return (
            stored
            if fresh and allowed and stored.owner == owner_of(self._snapshot.models[stored.model])
            else None
        )

    async def _similar(self, errands: Errands) -> tuple[Stored, float] | None:
        """All but the wording of the last message must be the same."""
        chat, settings = self._chat, self._snapshot.settings
        embedder, text = settings.cache.embedder, chat.messages[-1].text
        plain = chat.messages[-1].role == "user" and "tools" not in chat.needs and not chat.attachments
        plain = plain and not chat.relies_on & {"messages", "responses"}
        if not (embedder and plain and 0 < len(text) <= MOST_SIMILAR_CHARACTERS):
            return None
        if not (vector := await errands.embed(embedder, text)):
            return None
        *earlier, last = chat.body["messages"]
        rest = chat.body | {"messages": [*earlier, last | {"content": ""}]}
        others = chat.origin and {name: chat.origin.body[name] for name in sorted(chat.origin.lost)}
        self._neighbourhood = self._digest(rest, others, WITH_A_DIGIT.findall(text), embedder.id, len(vector))
        self._words = [
            digest(self._caller, word)[:8] for word in dict.fromkeys(WORD.findall(text.casefold()))
        ]
        self._row = neighbours.packed(self._key, vector)
        least = round(NO_CONFIDENCE + (1 - NO_CONFIDENCE) * settings.semantic_cache.min_confidence, 4)
        index = await self._shelf.get(self._neighbourhood) or b""
        for similarity, key in neighbours.nearest(index, self._row, least)[:MOST_NEIGHBOURS]:
            if (stored := await self._usable(key)) and in_one_order(stored.words, self._words):
                return stored, similarity
        return None

    def serve(self, stored: Stored, similarity: float | None) -> Transcript:
        self._record.hit, self._record.served_by = (
            Hit(stored.decision, stored.usage, similarity),
            stored.model,
        )
        transcript, chat = Transcript(ending=stored.body), self._chat
        if chat.origin:
            Reader(ChatWire(), Prompt(chat.body, key_of(stored.model), chat.origin), transcript).read_whole(
                stored.body
            )
            return transcript
        openai_answers.read(stored.body, transcript)
        if "streaming" in self._chat.needs:
            transcript.ending = openai_forms.streamed(stored.body, wants_usage(chat.body))
        return transcript

    def overhear(self, frames: bytes) -> None:
        if len(self._frames) <= MOST_STREAM_BYTES:
            self._frames += frames

    async def keep(self, answer: Transcript) -> None:
        record, final, body = self._record, self._record.final, answer.ending or b""
        if not (final and final.usage and answer.whole_in_reply) or len(self._frames) > MOST_STREAM_BYTES:
            return
        try:
            body = answer.reply or openai_forms.whole(bytes(self._frames) + body, final.usage)
            choices = openai_answers.choices_in(body)
        except ValueError, ProviderError:
            return
        # A limit that the caller did not set may not be the same next time.
        endings = (*ENDINGS, "length") if final.output_limit == self._chat.output_limit else ENDINGS
        if len(choices) != self._chat.choices or any(each.finish_reason not in endings for each in choices):
            return
        if self._would_serve:
            same = said_in(self._would_serve.body) == said_in(body)
            record.observed = Observation("semantic_cache", final.model, "", -final.cost, same)
        if len(body) > MOST_REPLY_BYTES or await flaw_in(choices, self._chat):
            return
        owner = owner_of(self._snapshot.models[final.model])
        stored = Stored(record.id, time.time(), final.model, owner, final.usage, body, self._words)
        await self._put(self._key, msgspec.msgpack.encode(stored), owner)
        if self._row and not self._would_serve:
            index = await self._shelf.get(self._neighbourhood) or b""
            await self._put(self._neighbourhood, neighbours.with_row(index, self._row), owner)

    async def _put(self, key: str, value: bytes, owner: str) -> None:
        cache = self._snapshot.settings.cache
        if len(value) <= cache.max_bytes // 2:
            await self._shelf.put(key, value, owner, cache.ttl_seconds, cache.max_bytes)


def in_one_order(one: list[str], other: list[str]) -> bool:
    """To an embedding, "from Paris to Rome" is all but the same as "from Rome to Paris"."""
    shared = {*one} & {*other}
    return [word for word in one if word in shared] == [word for word in other if word in shared]


def said_in(body: bytes) -> list[str]:
    choices = openai_answers.choices_in(body)
    return " ".join(str(choice.message.content) for choice in choices if choice.message).casefold().split()
