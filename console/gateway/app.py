"""The gateway: a bare ASGI app that is handed its controls and its services."""

import string
import time
from collections.abc import Awaitable, Callable
from functools import lru_cache
from urllib.parse import quote

import msgspec
from msgspec.structs import replace

from console.gateway import choose, errors, hints, listing
from console.gateway.controls import Controls, Key, key_digest
from console.gateway.errors import GatewayError, Headers
from console.gateway.exchange import Exchange, Receive, Scope, Send
from console.gateway.parsing import parse
from models_registry.adapters.base import ProtocolName, ProviderError
from routing.capture.tap import Keep, Tap, tapped
from routing.execution.call import Call
from routing.execution.chat import Chat
from routing.execution.history import History
from routing.execution.services import Services
from routing.ledger.record import Record, new_id
from routing.scoring.decision import key_of, provider_of
from routing.scoring.pipeline import Ruling
from routing.scoring.request import Request

VOUCHED_KEY = "pointsman.key"  # in the scope of a call that the console makes for a person
ON_DECIDED = "pointsman.decided"  # there too: it is told the decision's ID before any provider is called
COUNT_TOKENS = "/v1/messages/count_tokens"
PROTOCOLS: dict[str, ProtocolName] = {
    "/v1/chat/completions": "chat",
    "/v1/responses": "responses",
    "/v1/messages": "messages",
    COUNT_TOKENS: "messages",
}
PASSED_ON = (b"anthropic-version", b"anthropic-beta")

Tell = Callable[[str], Awaitable[None]]


class Gateway:
    def __init__(
        self, controls: Callable[[], Controls], services: Services, keep: Keep | None = None
    ) -> None:
        self._controls, self._services, self._keep = controls, services, keep
        self._chooser = choose.Chooser(controls, services)

    @staticmethod
    def serves(path: str) -> bool:
        return path.startswith("/v1/") or path in ("/healthz", choose.PATH)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(scope, receive, send)
        await exchange.answer(self._dispatch(scope, exchange))

    async def _dispatch(self, scope: Scope, exchange: Exchange) -> None:
        method, path = scope["method"], scope["path"]
        if path == "/healthz":
            return await exchange.finish(b'{"status":"ok"}')
        controls, exchange.protocol = self._controls(), PROTOCOLS.get(path, "chat")
        key = scope.get(VOUCHED_KEY) or authenticate(exchange, controls)
        if method == "POST" and path == COUNT_TOKENS:
            chat, _ = await self._parse(exchange, key)
            return await exchange.finish(msgspec.json.encode({"input_tokens": chat.input_tokens}))
        if method == "POST" and path in PROTOCOLS:
            chat, request = await self._parse(exchange, key)
            with exchange.unless_caller_leaves():
                return await self._chat(exchange, key, chat, request, scope.get(ON_DECIDED))
        if method == "POST" and path == choose.PATH:
            return await self._chooser.answer(exchange, key)
        if method == "GET" and (path == "/v1/models" or path.startswith("/v1/models/")):
            listed = listing.models(controls.snapshot, path[len("/v1/models/") :])
            return await exchange.finish(msgspec.json.encode(listed))
        raise GatewayError(404, "unknown_route", f"The gateway has no route {method} {path}.")

    async def _parse(self, exchange: Exchange, key: Key) -> tuple[Chat, Request]:
        given, protocol = hints.from_headers(exchange.request_headers), exchange.protocol
        headers = passed_on(exchange) if protocol == "messages" else None
        return parse(await exchange.body(), given, key, hints.Hints, protocol, headers)

    async def _chat(
        self, exchange: Exchange, key: Key, chat: Chat, request: Request, tell: Tell | None
    ) -> None:
        history = History(self._services.store, chat, request)
        request = await history.recall()
        controls, now = self._controls(), time.time()  # afresh: the body may have taken long to arrive
        if signals := self._services.cooldowns.added_to(controls.signals, now):
            request = replace(request, signals=signals)
        ruling = Ruling(controls.snapshot, request, now)
        record = Record(new_id(now), now, controls.revision, request, ruling.decision)
        call: Call | Tap = Call(record, ruling.explained, chat, key.digest, controls, self._services)
        if request.agent in controls.captures and self._keep:
            call = tapped(call, chat, controls.captures[request.agent], self._keep)
        if tell:
            await tell(record.id)
        await self._execute(exchange, controls, chat, call, history)

    async def _execute(
        self, exchange: Exchange, controls: Controls, chat: Chat, call: Call | Tap, history: History
    ) -> None:
        record = call.record

        async def forward(frames: bytes) -> None:
            if not exchange.streaming:
                exchange.headers = naming(record)
            await exchange.stream(frames)

        try:
            answer = await call.run(forward)
        except ProviderError as error:
            raise errors.failed(error, record) from None
        finally:
            exchange.headers = naming(record)
        if answer is None or record.served_by is None:
            raise errors.refused(record)
        window = controls.snapshot.settings.affinity_window_seconds
        await history.remember(record, record.served_by, answer, window)
        if "streaming" in chat.needs and not exchange.streaming:  # all of it is in its ending
            await exchange.stream(b"")
        await exchange.finish(answer.ending or b"")


def passed_on(exchange: Exchange) -> dict[str, str]:
    return {name.decode(): value.decode("latin-1") for name in PASSED_ON if (value := exchange.header(name))}


def authenticate(exchange: Exchange, controls: Controls) -> Key:
    scheme, _, secret = exchange.header(b"authorization").partition(b" ")
    key = controls.keys.get(key_digest(secret.strip())) if scheme.lower() == b"bearer" else None
    key = key or controls.keys.get(key_digest(exchange.header(b"x-api-key")))
    if key is None:
        message = (
            "The API key is missing, wrong or revoked. Send a Pointsman key as `Authorization: Bearer KEY`."
        )
        raise GatewayError(401, "invalid_api_key", message)
    if not key.may_call:
        raise GatewayError(403, "wrong_role", "Only a caller's or an admin's key may use the gateway.")
    return key


def naming(record: Record) -> Headers:
    headers = [(b"x-pointsman-decision", record.id.encode())]
    if record.hit:
        headers.append((b"x-pointsman-cache", b"similar" if record.hit.similarity else b"hit"))
    return headers + model_headers(record.served_by) if record.served_by else headers


@lru_cache(maxsize=4096)
def model_headers(model_id: str) -> Headers:
    return [
        (b"x-pointsman-model", quote(key_of(model_id), safe=string.punctuation).encode()),
        (b"x-pointsman-provider", provider_of(model_id).encode()),
    ]
