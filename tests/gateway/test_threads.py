"""Callers of the console that are slow, or leave half-way."""

import socket
import time
from contextlib import ExitStack

import pytest

from console.threads import THREADS
from tests.faults.load import body_for, head
from tests.support.install import bearer

PLOTLY = "/static/plotly/plotly.min.js"
FORM = {"Content_Type": "application/x-www-form-urlencoded", "Cookie": f"csrftoken={'x' * 32}"}


def send_and_stall(gateway, stack, beginnings):
    for sent in beginnings:
        stack.enter_context(socket.create_connection(("127.0.0.1", gateway.http.base_url.port))).sendall(sent)
    time.sleep(0.2)


@pytest.mark.parametrize(
    "sent",
    [
        head("/sign-in/", **FORM, Content_Length=100) + b"username=",
        head("/sign-in/", **FORM, Content_Length=10**6) + b"username=",
        head(PLOTLY, "GET") * 4,  # more than a socket's buffers take
    ],
    ids=["a small form", "a large form", "pipelined downloads"],
)
def test_stalled_callers_leave_threads_for_others_and_free_theirs_when_they_go(gateway, sent):
    with ExitStack() as stack:
        send_and_stall(gateway, stack, [sent] * THREADS)
        assert gateway.http.get("/sign-in/").is_success and gateway.http.get("/static/icons.svg").is_success
        assert gateway.api("/routing/check", gateway.admin, "POST", content=body_for("Hello")).is_success
        if sent.startswith(b"POST"):
            assert gateway.http.get(PLOTLY).is_success
        else:
            assert gateway.api(
                "/routing/check", gateway.admin, "POST", content=body_for("x" * 10**5, "big")
            ).is_success
    assert gateway.http.get(PLOTLY).is_success and "Traceback" not in gateway.log.read_text()


@pytest.mark.parametrize("missing", [1, 10**6])
def test_a_request_that_is_cut_short_changes_nothing(gateway, missing):
    def settings_after(change):
        return gateway.api("/routing/settings", gateway.admin, "PATCH", content=change).json()

    change, before = b'{"default_bar": 0.123}', settings_after(b"{}")
    asking = head(
        "/api/v1/routing/settings", "PATCH", **bearer(gateway.admin), Content_Length=len(change) + missing
    )
    with ExitStack() as stack:
        send_and_stall(gateway, stack, [asking + change])
    time.sleep(0.2)
    assert settings_after(b"{}") == before and "Traceback" not in gateway.log.read_text()
