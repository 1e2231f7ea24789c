"""Remembers which models have served a conversation, and which one began a tool loop."""

from hashlib import blake2b

import msgspec
from msgspec.structs import replace

from routing.execution.store import Store
from routing.scoring.request import PROMPT_CACHE_SECONDS, Request, Turn

TOOL_LOOP_SECONDS = 3600
STORED_RESPONSE_SECONDS = 86_400
MOST_TURNS = 8


async def recall(store: Store, request: Request, answered_tool_call: str | None) -> Request:
    if request.conversation_id and (turns := await store.get(conversation_key(request))):
        request = replace(request, turns=msgspec.json.decode(turns, type=tuple[Turn, ...]))
    if answered_tool_call and (model := await store.get(tool_call_key(request, answered_tool_call))):
        request = replace(request, tool_loop_model=model.decode())
    return request


async def recall_state(store: Store, request: Request, response_id: str) -> Request:
    model = await store.get(digest("response", request.key, response_id))
    return replace(request, state_at=model.decode()) if model else request


async def remember_state(store: Store, request: Request, response_id: str, model_id: str) -> None:
    await store.set(digest("response", request.key, response_id), model_id.encode(), STORED_RESPONSE_SECONDS)


async def remember(store: Store, request: Request, turn: Turn, tool_call_ids: list[str], window: int) -> None:
    if request.conversation_id:
        turns = followed_by(() if request.repeats else request.turns, turn)
        await store.set(
            conversation_key(request), msgspec.json.encode(turns), max(window, PROMPT_CACHE_SECONDS)
        )
    for tool_call_id in tool_call_ids:
        await store.set(tool_call_key(request, tool_call_id), turn.model.encode(), TOOL_LOOP_SECONDS)


def followed_by(turns: tuple[Turn, ...], turn: Turn) -> tuple[Turn, ...]:
    return (*(earlier for earlier in turns if earlier.model != turn.model), turn)[-MOST_TURNS:]


def conversation_key(request: Request) -> str:
    return digest("conversation", request.key, request.conversation_id)


def tool_call_key(request: Request, tool_call_id: str) -> str:
    """A caller who names another model or class half-way has left the loop."""
    return digest(
        "tool", request.key, request.conversation_id, request.model, request.task_class, tool_call_id
    )


def digest(*parts: object) -> str:
    return blake2b(msgspec.json.encode(parts), digest_size=16).hexdigest()
