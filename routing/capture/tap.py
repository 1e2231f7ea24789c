"""The request path's part in capture: it picks conversations, and hands their calls over in memory."""

from collections.abc import Callable

from msgspec import Struct

from models_registry.adapters import openai_forms
from models_registry.adapters.answer import Answer, loads
from models_registry.adapters.base import Prompt, Transcript
from models_registry.adapters.clients.chat import Writer
from models_registry.adapters.upstream import Forward
from models_registry.adapters.wires.chat import ChatDecoder
from models_registry.prices import Usage
from routing.capture.call import Captured, Content, Sampling
from routing.execution.call import Call
from routing.execution.chat import Chat
from routing.execution.continuity import digest
from routing.ledger.record import Record

MOST_REQUEST_BYTES = 4 * 2**20
MOST_STREAM_BYTES = 16 * 2**20
UNKEPT = ("model", "stream", "stream_options")


class Overheard(Struct):
    """An answered call as it stood. Making sense of it is left to another thread."""

    record: Record
    chat: Chat
    conversation: str
    answer: Transcript
    frames: bytearray

    def __repr__(self) -> str:
        return f"<Overheard {self.record.id}>"

    @property
    def size(self) -> int:
        return self.chat.size + len(self.frames) + len(self.answer.ending or b"")

    def captured(self) -> Captured:
        record, request, final = self.record, self.record.request, self.record.final
        assert final and request.agent
        return Captured(
            decision=record.id,
            agent=request.agent,
            at=record.at,
            conversation=self.conversation,
            task_class=record.decision.task_class,
            model=final.model,
            usage=final.usage or Usage(),
            cost=final.cost,
            content=self._content(),
            latency_ms=final.latency_ms,
            key=request.key,
            env=request.env,
            requested=request.model,
        )

    def _content(self) -> Content:
        """Decoding the reply gives it one shape, whatever its provider's habits."""
        stream, answer = bytes(self.frames) + (self.answer.ending or b""), Answer("", self.record.id)
        ChatDecoder(answer).whole(loads(self.answer.reply or openai_forms.whole(stream, Usage())))
        message = Writer(answer, Prompt({}, "")).whole()["choices"][0]["message"]
        message.pop("reasoning_content", None)
        request = {name: value for name, value in self.chat.body.items() if name not in UNKEPT}
        return Content(request, message, answer.finish)


Keep = Callable[[Overheard], None]


class Tap:
    """A call that is handed over once it has been answered."""

    def __init__(self, call: Call | Tap, chat: Chat, conversation: str, keep: Keep) -> None:
        self.record: Record = call.record
        self._call, self._chat, self._conversation, self._keep = call, chat, conversation, keep

    async def run(self, forward: Forward) -> Transcript | None:
        heard = bytearray()

        async def overhear(frames: bytes) -> None:
            if len(heard) <= MOST_STREAM_BYTES:
                heard.extend(frames)
            await forward(frames)

        answer = await self._call.run(overhear)
        if answer and not self.record.hit and len(heard) <= MOST_STREAM_BYTES:
            self._keep(Overheard(self.record, self._chat, self._conversation, answer, heard))
        return answer


def tapped(call: Call | Tap, chat: Chat, sampling: Sampling, keep: Keep) -> Call | Tap:
    """Every process makes the same choice for every call of a conversation."""
    if chat.size > MOST_REQUEST_BYTES or "state" in chat.relies_on:  # a part of it is at its provider
        return call
    request = call.record.request
    conversation = digest(sampling.salt, request.key, request.conversation_id or [chat.opening()])
    sampled = int(conversation, 16) / 16 ** len(conversation) * 100 <= sampling.percent
    return Tap(call, chat, conversation, keep) if sampled else call
