"""Turns a chat request's bytes into something to route, or into a clear error."""

from typing import Any, get_args

import msgspec

from console.gateway import hints
from console.gateway.controls import Key
from console.gateway.errors import GatewayError
from models_registry.adapters.base import MALFORMED, Origin, ProtocolName
from models_registry.adapters.clients import AS_CHAT
from models_registry.adapters.clients.responses_request import Unusable
from routing.execution.chat import Chat
from routing.scoring.request import Request
from routing.scoring.snapshot import Strategy, Tier

MAX_BODY_BYTES = 32 * 2**20
MAX_DEPTH = 64
MAX_ITEMS = 2_000_000
QUICKLY_COUNTED = 4096  # bytes

CHOICES = {
    "$.strategy": ", ".join(get_args(Strategy)),
    "$.quality": ", ".join(get_args(Tier)),
    "$.task_class": "letters, digits, - and _, up to 64 of them",
    "$.escalate_from": "the X-Pointsman-Decision header of the earlier reply",
    "unknown field": ", ".join(hints.Hints.__struct_fields__),
}


def parse(
    raw: bytes | bytearray,
    header_hints: dict[str, Any],
    key: Key,
    schema: type[hints.Hints] = hints.Hints,
    protocol: ProtocolName = "chat",
    headers: dict[str, str] | None = None,
) -> tuple[Chat, Request]:
    body = decode(raw)
    if body.get("fallbacks") or body.get("models"):
        message = "A provider's own fall-backs would pass fences and caps by. Pointsman fails over by itself."
        raise GatewayError(400, "unsupported", message)
    body_hints = body.pop("routing", None)
    if body_hints is not None and not isinstance(body_hints, dict):
        raise GatewayError(400, "invalid_hint", "`routing` must be an object.", "routing")
    try:
        if body_hints:
            given = hints.read(header_hints | body_hints, schema)
        else:
            given = hints.read_texts(tuple(header_hints.items()), schema)
    except msgspec.ValidationError as error:
        advice = "".join(f" Use {choices}." for place, choices in CHOICES.items() if place in str(error))
        raise GatewayError(400, "invalid_hint", f"Bad routing hint: {error}.{advice}", "routing") from None
    try:
        origin = None if protocol == "chat" else Origin(protocol, body, headers or {})
        chat = Chat.read(AS_CHAT[protocol](origin) if origin else body, len(raw), origin)
    except Unusable as error:
        raise GatewayError(400, "unsupported", str(error)) from None
    except msgspec.ValidationError as error:
        raise GatewayError(400, "invalid_request", f"Bad request: {error}.") from None
    except MALFORMED as error:
        fault = f"it lacks the field {error}" if isinstance(error, KeyError) else "a field has the wrong type"
        raise GatewayError(400, "invalid_request", f"Bad {protocol} request: {fault}.") from None
    return chat, hints.request_for(chat, given, key)


def decode(raw: bytes | bytearray) -> dict[str, Any]:
    # Counted before decoding, because each of them costs far more memory than its bytes.
    if len(raw) > MAX_ITEMS and sum(map(raw.count, b"[{,")) > MAX_ITEMS:
        raise GatewayError(413, "too_large", f"The body has more than {MAX_ITEMS:,} commas and brackets.")
    try:
        body = msgspec.json.decode(raw)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise GatewayError(400, "invalid_json", f"The body is not valid JSON: {error}.") from None
    if not isinstance(body, dict):
        raise GatewayError(400, "invalid_json", "The body must be a JSON object.")
    if len(raw) < QUICKLY_COUNTED and raw.count(b"{") + raw.count(b"[") <= MAX_DEPTH:
        return body

    level: list[Any] = [body]
    for _ in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) in (dict, list)
        ]
        if not level:
            return body
    raise too_deep()


def too_deep() -> GatewayError:
    return GatewayError(400, "too_deep", f"The body is nested more than {MAX_DEPTH} levels deep.")


def too_large() -> GatewayError:
    return GatewayError(413, "too_large", f"The body is larger than {MAX_BODY_BYTES >> 20} MiB.")
