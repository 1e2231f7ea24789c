"""Callers that never stop, and the check of what they were told against the ledger and the provider."""

import http.client
import json
import socket
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

import pytest

from tests.faults.site import BUDGET_CALLS, CALL_USD
from tests.faults.sizes import CALLERS, OUTAGE_SECONDS, size
from tests.support.install import bearer, eventually

PATH = "/v1/chat/completions"
PAUSE_SECONDS = size(0.1, 0.01)
WAIT_SECONDS = 90


class Result(NamedTuple):
    outcome: str  # "ok", "cut", or an error's code
    decision: str | None
    seconds: float


def body_for(text, model="small", **fields):
    messages = [{"role": "user", "content": text}]
    return json.dumps({"model": model, "messages": messages, "max_tokens": 20, **fields}).encode()


def head(path=PATH, method="POST", **headers):
    lines = [f"{name.replace('_', '-')}: {value}" for name, value in headers.items()]
    return "\r\n".join([f"{method} {path} HTTP/1.1", "Host: localhost", *lines, "", ""]).encode()


def begin(site, key, body):
    """A call whose answer nobody reads."""
    connection = socket.create_connection(("127.0.0.1", site.port))
    connection.sendall(head(**bearer(key.secret), Content_Length=len(body)) + body)
    return connection


class Load:
    """Each call's text is its key's name, by which the provider's calls are counted."""

    def __init__(self, site, upstream):
        self.site, self._upstream, self.results = site, upstream, {}
        self._pool, self._callers, self._hung = ThreadPoolExecutor(100), {}, []

    def add(self, key):
        self.results[key], stop = [], threading.Event()
        self._callers[key] = stop, [self._pool.submit(self._call, key, n, stop) for n in range(CALLERS)]
        return key

    def hang(self, key, count):
        """Calls that the provider has taken and does not answer."""
        wanted = self.billed(key) + count
        self._hung += [begin(self.site, key, body_for(key.name, "slow")) for _ in range(count)]
        eventually(lambda: self.billed(key) >= wanted)

    def stop(self, key):
        stop, callers = self._callers[key]
        stop.set()
        for caller in callers:
            caller.result()

    def close(self):
        for key in self._callers:
            self.stop(key)
        for connection in self._hung:
            connection.close()
        self._pool.shutdown()

    def outcomes(self, key, since=0):
        return Counter(result.outcome for result in self.results[key][since:])

    def see(self, key, outcome, count=10):
        since = len(self.results[key])
        eventually(lambda: self.outcomes(key, since)[outcome] >= count, WAIT_SECONDS)

    def flow_through_outage(self, key):
        end = time.monotonic() + OUTAGE_SECONDS
        self.see(key, "ok", 30)
        while time.monotonic() < end:
            self.see(key, "ok")

    def billed(self, key):
        return sum(call["messages"][-1]["content"] == key.name for call in list(self._upstream.calls))

    def audit(self, key, hanging=0):
        """Ends a key's calls. A budget is first used to its end, to show that no reservation has leaked."""
        site = self.site
        if key.capped:
            eventually(lambda: site.calls_paid(key) + hanging >= BUDGET_CALLS, WAIT_SECONDS)
            self.see(key, "budget_exceeded", CALLERS)
        else:
            self.see(key, "ok", 1)
        self.stop(key)
        answered = {result.decision for result in self.results[key] if result.outcome == "ok"}

        def settled():
            totals, records = site.totals(key), site.records(key)
            stored = {each["id"] for each in records if each["status"] == "ok"}
            paid = site.calls_paid(key) + hanging >= self.billed(key)
            return answered <= stored and paid and totals == site.totals(key) and (totals, records)

        totals, records = eventually(settled, WAIT_SECONDS)
        assert answered and totals["decisions"] == len(records) == len({each["id"] for each in records})
        assert totals["cost_usd"] == pytest.approx(sum(float(each["cost_usd"]) for each in records))
        if key.capped:
            assert self.billed(key) <= round(totals["cost_usd"] / CALL_USD) + hanging == BUDGET_CALLS
        return records

    def _call(self, key, number, stop):
        body = body_for(key.name, stream=bool(number % 2), routing={"conversation_id": str(number)})
        with closing(http.client.HTTPConnection("127.0.0.1", self.site.port, timeout=30)) as connection:
            while not stop.wait(PAUSE_SECONDS):
                began, decision = time.monotonic(), None
                try:
                    connection.request("POST", PATH, body, bearer(key.secret))
                    response = connection.getresponse()
                    decision, outcome = response.getheader("x-pointsman-decision"), outcome_of(response)
                except OSError, http.client.HTTPException:
                    connection.close()
                    outcome = "cut"
                self.results[key].append(Result(outcome, decision, time.monotonic() - began))


def outcome_of(response):
    """Of a stream, only its end is kept."""
    end, deadline = b"", time.monotonic() + size(1, 10) * WAIT_SECONDS
    while piece := response.read1(2**20):
        assert time.monotonic() < deadline, "it never ended"
        end = end[-2000:] + piece
    response.close()
    if response.length or not end:
        return "cut"
    last = end.strip().rpartition(b"data: ")[2]
    return "ok" if last == b"[DONE]" else json.loads(last).get("error", {"code": "ok"})["code"]
