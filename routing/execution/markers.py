"""Finds the prefixes of a prompt that keep coming back, for providers that cache only what is marked."""

import asyncio
from hashlib import blake2b
from typing import NamedTuple

import msgspec

from models_registry.adapters.base import Mark
from models_registry.traits import MARKED
from routing.execution.chat import Chat
from routing.execution.store import Store
from routing.scoring.decision import Observation
from routing.scoring.request import LEAST_CACHED_TOKENS, PROMPT_CACHE_SECONDS
from routing.scoring.snapshot import Model


class Prefix(NamedTuple):
    key: str
    tokens: int


class Marking(NamedTuple):
    marks: list[Mark]
    effect: Observation


async def stable_prefixes(
    store: Store, caller: str, chat: Chat, model: Model, floor: float
) -> Marking | None:
    """A prefix seen n times in a row, each within the cache's lifetime, has a confidence of n / (n + 1)."""
    if model.prices is None or chat.input_tokens < LEAST_CACHED_TOKENS or chat.has_markers():
        return None
    ends, roles = prefixes(caller, chat, model), [message.role for message in chat.messages]
    system = next(
        (place for place, role in enumerate(roles) if role not in ("system", "developer")), len(roles)
    )
    last_turn = max((place for place, role in enumerate(roles) if role == "assistant"), default=None)
    # What to mark, with the prefix whose count speaks for it. A conversation's is the end of its last call.
    places: dict[Mark, tuple[Prefix, Prefix]] = {"system": (ends[system], ends[system])}
    if last_turn is not None:
        places |= {"history": (ends[-2], ends[-2]), "last": (ends[-1], ends[last_turn])}
    found = await asyncio.gather(*(store.get(seen.key) for _, seen in places.values()))
    counts = dict(zip(places, (int(each or 0) for each in found), strict=True))
    news = {ends[-1].key: 1} | {places[mark][0].key: count + 1 for mark, count in counts.items()}
    await asyncio.gather(
        *(store.set(key, b"%d" % count, PROMPT_CACHE_SECONDS) for key, count in news.items())
    )

    def is_sure(count: int) -> bool:
        return count > 0 and count / (count + 1) >= floor

    marks = [
        mark
        for mark, count in counts.items()
        if is_sure(count) and places[mark][0].tokens >= LEAST_CACHED_TOKENS
    ]
    if not marks:
        return None
    read = max((places[mark][1].tokens for mark in marks if is_sure(counts[mark] - 1)), default=0)
    written = places[marks[-1]][0].tokens - read
    tokens = chat.input_tokens
    change = model.prices.cost(tokens, 0, read, written) - model.prices.cost(tokens, 0)
    return Marking(marks, Observation(MARKED, model.id, "", change))


def prefixes(caller: str, chat: Chat, model: Model) -> list[Prefix]:
    """With the tools and no message, then with each more message. Tokens are shared out by bytes."""
    pieces = [msgspec.json.encode(each) for each in (chat.body.get("tools"), *chat.body["messages"])]
    digest, size, total = blake2b(f"{caller} {model.id}".encode(), digest_size=16), 0, sum(map(len, pieces))
    found = []
    for piece in pieces:
        digest.update(piece)
        size += len(piece)
        found.append(Prefix(digest.hexdigest(), chat.input_tokens * size // total))
    return found
