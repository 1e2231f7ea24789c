"""A scripted OpenAI-compatible provider on loopback."""

import asyncio
import json
import re
import threading
from dataclasses import dataclass, field

from aiohttp import web

USAGE = {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
DONE = b"data: [DONE]\n\n"
HANG = object()
CUT = object()


def frame(document):
    return f"data: {json.dumps(document)}\n\n".encode()


def chunk(finish_reason=None, model="scripted", **delta):
    choices = [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    return frame(
        {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": model, "choices": choices}
    )


def completion(model="scripted", usage=USAGE, finish_reason="stop", **message):
    choices = [{"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish_reason}]
    return {
        "id": "c",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": choices,
        "usage": usage,
    }


@dataclass
class Reply:
    """Parts are bytes to send, seconds to wait, an event to wait for, `HANG` or `CUT`."""

    parts: list
    status: int = 200
    headers: dict = field(default_factory=dict)


def answer(document, status=200, **headers):
    return Reply([json.dumps(document).encode()], status, {"Content-Type": "application/json", **headers})


def error(status, message="It went wrong.", headers=None, **fields):
    return answer({"error": {"message": message, **fields}}, status, **(headers or {}))


def stream(*parts):
    return Reply(list(parts), headers={"Content-Type": "text/event-stream"})


def usual_reply(body):
    model = body["model"]
    if not body.get("stream"):
        return answer(completion(model, content=f"Hello from {model}"))
    words = [chunk(model=model, content=word) for word in ("Hello ", "from ", model)]
    usage = frame({"id": "c", "model": model, "choices": [], "usage": USAGE})
    return stream(chunk(role="assistant", content=""), *words, chunk("stop"), usage, DONE)


class ScriptedProvider:
    def __init__(self):
        self.reset()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._run(self._start())

    def reset(self):
        self.api_key = None
        self.listing = []  # IDs or whole entries, or a `Reply`
        self.pages = {}  # other paths, to their `Reply`
        self.routes = {}  # by a pattern of paths: a function of the request and its body
        self.scripts = {}  # by model: a `Reply` for every call, or a function of the call's body
        self.vectors = {}  # by text
        self.embedded = []
        self.calls = []
        self.headers = []
        self.connections = set()
        self.abandoned = threading.Event()

    @property
    def called(self):
        return [call["model"] for call in self.calls]

    def close(self):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    async def _start(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_route("*", "/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.origin = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.origin}/v1"

    async def _reply_to(self, request):
        for pattern, serve in self.routes.items():
            if re.fullmatch(pattern, request.path):
                return serve(request, await request.read())
        if request.path in self.pages:
            return self.pages[request.path]
        if request.path == "/v1/models":  # for any key, as llama.cpp does
            if isinstance(self.listing, Reply):
                return self.listing
            return answer(
                {"data": [{"id": each} if isinstance(each, str) else each for each in self.listing]}
            )
        if self.api_key and request.headers.get("Authorization") != f"Bearer {self.api_key}":
            return error(401, f"Incorrect API key: {request.headers.get('Authorization')}")
        if request.path == "/v1/embeddings":
            text = (await request.json())["input"]
            self.embedded.append(text)
            vector = self.vectors.get(text)
            return (
                answer({"data": [{"embedding": vector}], "usage": {"prompt_tokens": 10}})
                if vector
                else error(500)
            )
        if request.path != "/v1/chat/completions":
            return error(404)
        body = await request.json()
        if "messages" not in body:
            return error(400, "messages is required")
        self.calls.append(body)
        self.headers.append(request.headers)
        self.connections.add(request.transport)
        script = self.scripts.get(body["model"], usual_reply)
        return script(body) if callable(script) else script

    async def _handle(self, request):
        reply, abandoned = await self._reply_to(request), self.abandoned
        response = web.StreamResponse(status=reply.status, headers=reply.headers)
        try:
            for part in reply.parts:
                if part is CUT:
                    request.transport.close()
                    break
                if isinstance(part, bytes):
                    await response.prepare(request)
                    await response.write(part)
                elif isinstance(part, threading.Event):
                    await asyncio.to_thread(part.wait, 20)
                else:
                    await asyncio.sleep(3600 if part is HANG else part)
        except asyncio.CancelledError:
            abandoned.set()
            raise
        return response
