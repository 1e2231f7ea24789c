"""Hands one Django request to the SDK's streamable HTTP transport.

It runs on an event loop of its own, so it never holds up the gateway's, and nothing outlives the request.
"""

import asyncio
from collections.abc import MutableMapping
from typing import Any

from asgiref.sync import async_to_sync
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from console.api.bodies import body_of, headers_of
from console.api.mcp.tools import server


def answer(request: HttpRequest) -> HttpResponse:
    # Django has checked the host.
    origins = [f"{request.scheme}://{request.get_host()}", *settings.CSRF_TRUSTED_ORIGINS]
    security = TransportSecuritySettings(validate_host=False, allowed_origins=origins)
    scope = {
        "type": "http",
        "method": "POST",
        "path": request.path,
        "query_string": b"",
        "headers": headers_of(request),
    }
    return async_to_sync(exchange)(scope, body_of(request), security)


async def exchange(scope: dict[str, Any], body: bytes, security: TransportSecuritySettings) -> HttpResponse:
    response = HttpResponse(content_type="text/plain; charset=utf-8")
    incoming: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body})

    async def send(message: MutableMapping[str, Any]) -> None:
        response.status_code = message.get("status", response.status_code)
        for name, value in message.get("headers", ()):
            response[name.decode()] = value.decode("latin-1")
        response.write(message.get("body", b""))

    manager = StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, security_settings=security
    )
    async with manager.run():
        await manager.handle_request(scope, incoming.get, send)
    return response
