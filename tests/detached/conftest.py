import asyncio
import queue
import shlex
from concurrent.futures import Future

import httpx2
import pytest
from django.test import Client

from console.actions import gateways
from console.detached.follower import Follower
from console.detached.link import Rejected
from console.detached.signing import Verifier
from console.fleet.models import DetachedGateway
from console.gateway.app import Gateway
from routing.execution.services import Services
from routing.execution.store import MemoryShelf, MemoryStore
from routing.ledger.spool import Spool
from tests.support.install import bearer


class Remote:
    """A detached gateway on the rig's loop. The test's thread, which has the data, answers it."""

    def __init__(self, rig, folder, name):
        folder.mkdir()
        self.rig, self.folder, self.spool = rig, folder, None
        self.register(name)
        self.requests = queue.Queue()
        self.between = lambda path, body, console: console(path, body)  # the network

    def register(self, name):
        self.row = DetachedGateway(name=name)
        given = dict(line.split("=", 1) for line in shlex.split(gateways.add("test", self.row)))
        self.env = {variable: value or "its-own-secret" for variable, value in given.items()}

    def start(self):
        if self.spool:
            self.spool.close()
        verifier = Verifier(self.env["POINTSMAN_CONSOLE_KEY"], self.env["POINTSMAN_GATEWAY_TOKEN"])
        self.follower = Follower(self.folder, verifier, self.env)
        self.spool = Spool(self.folder / "spool")
        state = self.follower.meter, MemoryStore(), MemoryShelf()
        app = Gateway(self.follower.current, Services(self.rig.services.upstream, self.spool, *state))
        self.http = httpx2.AsyncClient(transport=httpx2.ASGITransport(app), base_url="http://gateway")
        return self

    def call(self, model="small", **fields):
        body = {"model": model, "messages": [{"role": "user", "content": "Hello"}], **fields}
        return self.rig.wait(self.http.post("/v1/chat/completions", json=body, headers=bearer(self.rig.key)))

    def request(self, path, body):
        headers = bearer(self.env["POINTSMAN_GATEWAY_TOKEN"])
        return Client(enforce_csrf_checks=True).post(f"/{path}", body, "text/plain", headers=headers)

    def console(self, path, body):
        response = self.request(path, body)
        if response.status_code != 200:
            raise Rejected(response.status_code, response.content)
        return response.content

    async def post(self, path, body, seconds):
        self.requests.put((path, body, answer := Future()))
        return await asyncio.wrap_future(answer)

    def _wait(self, coroutine):
        outcome = asyncio.run_coroutine_threadsafe(coroutine, self.rig._loop)
        outcome.add_done_callback(lambda _: self.requests.put(None))
        for path, body, answer in iter(self.requests.get, None):
            try:
                answer.set_result(self.between(path, body, self.console))
            except Exception as error:
                answer.set_exception(error)
        return outcome.result()

    def check_in(self):
        self._wait(self.follower.check_in(self))

    def deliver(self):
        self._wait(self.follower.outbox.deliver(self))

    def chore(self, name, work):
        return self._wait(self.follower.carry_out(name, lambda: work(self)))


@pytest.fixture
def remotes(rig, tmp_path):
    made = []

    def make(name):
        made.append(remote := Remote(rig, tmp_path / name, name).start())
        remote.check_in()
        return remote

    yield make
    for remote in made:
        remote.spool.close()


@pytest.fixture
def remote(remotes):
    return remotes("eu")
