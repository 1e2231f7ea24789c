"""The gateway, the ledger and the database in the test's own process, so that each test sets its own up."""

import asyncio
import threading
import time
from datetime import UTC, datetime

import anthropic
import httpx2
import openai
import pytest
from django.test import Client
from msgspec.structs import replace

from console import keeper
from console.accounts.models import ApiKey
from console.actions import accounts
from console.feed import read_controls
from console.gateway.app import Gateway
from console.lifespan import tend_cache
from models_registry.adapters.upstream import Upstream
from routing import signals
from routing.execution import redis_meter, redis_store
from routing.execution.meter import MemoryMeter
from routing.execution.services import Services
from routing.execution.store import MemoryShelf, MemoryStore
from routing.ledger import queries
from routing.ledger.spool import Spool
from routing.ledger.writer import Writer
from tests.support.actions import apply, import_scores
from tests.support.install import bearer
from tests.support.rows import model, provider, score

MOVED = {"task_class": "extraction"}
in_memory_and_in_redis = pytest.mark.parametrize("rig", ["memory", "redis"], indirect=True)


class Rig:
    """A call costs 140 µ$ on small, 280 on mid and 1,400 on big. The first two are proven in extraction."""

    def __init__(self, folder, upstream, redis=None):
        self.redis, self._writer, self._spool = redis, Writer(folder), Spool(folder)
        self.overheard = []
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        tiers = {"quality_tier": 3, "latency_tier": 3}
        apply(
            providers=[provider("local", upstream.url), provider("far", upstream.url)],
            models=[
                model("small", 1, 2, **tiers),
                model("mid", 2, 4, **tiers),
                model("big", 10, 20, "far", **tiers),
            ],
            routing={"mode": "on", "default_bar": 0.8, "reference_model": "big"},
        )
        import_scores(score("small"), score("mid"))
        self.admin, self.key = self.new_key("admin", "client_admin"), self.new_key("app")
        self.wait(self._start())
        self.refresh()

    async def _start(self):
        if self.redis:
            client = redis_store.connect(self.redis.url)
            state = (
                redis_meter.RedisMeter(client),
                redis_store.RedisStore(client),
                redis_store.RedisShelf(client),
            )
        else:
            state = MemoryMeter({}), MemoryStore(), MemoryShelf()
        self.services = Services(Upstream(), self._spool, *state)
        gateway = Gateway(lambda: self._controls, self.services, self.overheard.append)
        self._http = httpx2.AsyncClient(transport=httpx2.ASGITransport(gateway), base_url="http://gateway")
        self._tending = asyncio.create_task(tend_cache(lambda: self._controls, self.services.shelf))

    async def _stop(self):
        self._tending.cancel()
        await asyncio.wait([self._tending])
        await self.services.upstream.__aexit__()

    def close(self):
        self.wait(self._stop())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._spool.close()

    def wait(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result(30)

    def new_key(self, name, role="caller", **fields):
        secret = accounts.create_key("test", ApiKey(name=name, role=role, **fields))
        self._controls = read_controls()
        return secret

    def apply(self, **tables):
        apply(**tables)
        self.refresh()

    def refresh(self):
        """What the writer, the keeper and the feed do by themselves in a server."""
        self._writer.drain()
        while self.overheard:
            keeper.keep(self.overheard.pop(0))
        if self.redis:
            copier = redis_meter.Copier(
                self.redis.url, queries.needing_no_hold, queries.spend_since_yesterday
            )
            copier.copy(redis_meter.Drained())
        controls = read_controls()
        self._controls = replace(controls, signals=signals.for_decisions(controls.snapshot, time.time()))

    def begin(self, name="auto", text="Hello", key=None, **fields):
        body = {"model": name, "messages": [{"role": "user", "content": text}], **fields}
        request = self._http.post("/v1/chat/completions", json=body, headers=bearer(key or self.key))
        return asyncio.run_coroutine_threadsafe(request, self._loop)

    def call(self, *arguments, **fields):
        return self.begin(*arguments, **fields).result(30)

    def post(self, path, body, headers=None):
        """To the gateway, where `api` goes to Django."""
        headers = bearer(self.key) if headers is None else headers
        return self.wait(self._http.post(path, json=body, headers=headers))

    def sdks(self):
        """The official clients, which check every answer against their own types."""

        def forward(request):
            reply = self.wait(
                self._http.request(
                    request.method, request.url, headers=request.headers, content=request.read()
                )
            )
            self.last = reply
            return httpx2.Response(reply.status_code, headers=reply.headers, content=reply.content)

        shared = {"api_key": self.key, "max_retries": 0, "_strict_response_validation": True}
        shared["http_client"] = httpx2.Client(transport=httpx2.MockTransport(forward))
        return openai.OpenAI(base_url="http://gateway/v1", **shared), anthropic.Anthropic(
            base_url="http://gateway", **shared
        )

    def api(self, path, body=None, key=None):
        client, url = Client(headers=bearer(key or self.admin)), f"/api/v1{path}"
        return client.get(url) if body is None else client.post(url, body, "application/json")

    def record(self, response):
        self.refresh()
        return self.api(f"/routing/decisions/{decision_of(response)}").json()

    def spent(self, key="app"):
        self.refresh()
        today = datetime.now(UTC).date()
        return queries.spend(today)[key, today.isoformat()] / 1e12


def decision_of(response):
    return response.headers["x-pointsman-decision"]


def served(response):
    return response.headers["x-pointsman-model"]


def refusal(response):
    return response.status_code, response.json()["error"]["code"]
