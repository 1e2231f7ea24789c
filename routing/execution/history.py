"""What earlier calls tell a chat call's decision, and what it leaves for later ones."""

import time

from models_registry.adapters.base import Transcript
from routing.execution import continuity
from routing.execution.chat import Chat
from routing.execution.prefixes import Prefix
from routing.execution.store import Store
from routing.ledger.record import Record
from routing.scoring.request import LEAST_CACHED_TOKENS, Request, Turn


class History:
    def __init__(self, store: Store, chat: Chat, request: Request) -> None:
        self._store, self._chat, self._request = store, chat, request
        self._prefix = Prefix(store, request, chat) if chat.input_tokens >= LEAST_CACHED_TOKENS else None

    async def recall(self) -> Request:
        store, chat = self._store, self._chat
        request = await continuity.recall(store, self._request, chat.answered_tool_call)
        if self._prefix:
            request = await self._prefix.recall(request)
        if chat.origin and chat.origin.continues:
            request = await continuity.recall_state(store, request, chat.origin.continues)
        return request

    async def remember(self, record: Record, model_id: str, answer: Transcript, window: int) -> None:
        shadow, usage = record.decision.shadow, record.usage
        tokens, in_shadow = usage.input if usage else 0, shadow.chosen if shadow else None
        turn = Turn(model_id, time.time(), tokens, self._chat.model, in_shadow)
        await continuity.remember(self._store, record.request, turn, answer.tool_call_ids, window)
        if self._prefix and not record.hit:
            await self._prefix.remember(turn)
        if answer.stored_as:
            await continuity.remember_state(self._store, record.request, answer.stored_as, model_id)
