"""The simulated providers: one server on loopback that speaks OpenAI's protocol, with a path for each."""

import asyncio
import json
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, Self

from aiohttp import web

from console.demo import answers
from console.demo.cast import TOYS, Toy
from console.gateway.parsing import MAX_BODY_BYTES
from models_registry.adapters.base import ChatBody, Document
from routing.execution.chat import Chat
from routing.scoring.tokens import text_tokens

Fault = Literal["overloaded", "broke_off"]
Faults = Callable[[str], Fault | None]  # given a provider, what befalls its call

WORD = re.compile(r"\s*\S+\s*")


class Providers:
    def __init__(self) -> None:
        self.unhurried = True  # models take their time, except while the past is played
        self._faults: Faults | None = None
        self._loop = asyncio.new_event_loop()

    def __enter__(self) -> Self:
        threading.Thread(target=self._loop.run_forever, name="simulated providers", daemon=True).start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_: object) -> None:
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    def url(self, provider: str) -> str:
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}/{provider}/v1"

    @contextmanager
    def troubled(self, faults: Faults) -> Iterator[None]:
        self._faults = faults
        yield
        self._faults = None

    async def _start(self) -> None:
        app = web.Application(client_max_size=MAX_BODY_BYTES)
        app.router.add_get("/{provider}/v1/models", self._models)
        app.router.add_post("/{provider}/v1/chat/completions", self._chat)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()

    async def _models(self, request: web.Request) -> web.Response:
        keys = [key for key, toy in TOYS.items() if toy.provider == request.match_info["provider"]]
        return web.json_response({"object": "list", "data": [{"id": key, "object": "model"} for key in keys]})

    async def _chat(self, request: web.Request) -> web.StreamResponse:
        body, provider = await request.json(), request.match_info["provider"]
        if "messages" not in body:
            return error(400, "Give some messages.")
        if not (toy := TOYS.get(body["model"])) or toy.provider != provider:
            return error(404, "This simulated provider has no such model.")
        if (fault := self._faults and self._faults(provider)) == "overloaded":
            return error(503, "This is a simulated outage.")
        reply = completion(body)
        if fault == "broke_off":
            reply["choices"][0]["finish_reason"] = "error"
        if body.get("stream"):
            return await self._stream(request, toy, reply)
        await self._take(toy.seconds(reply["usage"]["completion_tokens"]))
        return web.json_response(reply)

    async def _stream(self, request: web.Request, toy: Toy, reply: Document) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        pieces = list(chunks(reply))
        pause = (toy.seconds(reply["usage"]["completion_tokens"]) - toy.seconds(0)) / len(pieces)
        await self._take(toy.seconds(0))
        with suppress(ConnectionError):
            await response.prepare(request)
            for piece in pieces:
                await response.write(f"data: {json.dumps(piece)}\n\n".encode())
                await self._take(pause)
            await response.write_eof(b"data: [DONE]\n\n")
        return response

    async def _take(self, seconds: float) -> None:
        if self.unhurried:
            await asyncio.sleep(seconds)


def error(status: int, message: str) -> web.Response:
    return web.json_response({"error": {"message": message}}, status=status)


def completion(body: ChatBody) -> Document:
    chat, answer = Chat.read(body, 0), answers.answer(body)
    message: Document = {"role": "assistant", "content": answer.text}
    written, finish = text_tokens(str(answer)), "stop"
    if chat.output_limit and written > chat.output_limit:
        message["content"] = answer.text[: len(answer.text) * chat.output_limit // written]
        written, finish = chat.output_limit, "length"
    elif answer.calls:
        finish, message["tool_calls"] = (
            "tool_calls",
            [
                {
                    "id": f"call_{uuid.uuid4().hex}",
                    "type": "function",
                    "function": {"name": call.name, "arguments": call.arguments},
                }
                for call in answer.calls
            ],
        )
    usage = {"prompt_tokens": chat.input_tokens, "completion_tokens": written}
    return {
        "id": f"simulated-{uuid.uuid4().hex}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": chat.model + TOYS[chat.model].version,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": usage | {"total_tokens": sum(usage.values())},
    }


def chunks(reply: Document) -> Iterator[Document]:
    def chunk(finish_reason: str | None = None, **delta: Any) -> Document:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    head: Document = reply | {"object": "chat.completion.chunk", "choices": [], "usage": None}
    [choice] = reply["choices"]
    yield chunk(role="assistant")
    yield from (chunk(content=word) for word in WORD.findall(choice["message"]["content"]))
    for index, call in enumerate(choice["message"].get("tool_calls", ())):
        yield chunk(tool_calls=[call | {"index": index}])
    yield chunk(choice["finish_reason"])
    yield head | {"usage": reply["usage"]}
