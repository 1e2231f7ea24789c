"""The manners of HTTP that the gateway's own connection class must keep."""

import json
import socket
import time

import pytest

from tests.faults.load import head
from tests.support.install import bearer

BODY = json.dumps({"model": "small", "messages": [{"role": "user", "content": "Hello"}]}).encode()


@pytest.fixture
def line(gateway):
    with (
        socket.create_connection(("127.0.0.1", gateway.http.base_url.port), 15) as connection,
        connection.makefile("rwb", 0) as file,
    ):
        yield file


def asking(gateway, **headers):
    return head(**bearer(gateway.caller), Content_Length=len(BODY), **headers)


def test_a_caller_that_waits_for_leave_to_send_its_body_gets_it(gateway, line):
    line.write(asking(gateway, Expect="100-continue", Connection="close"))
    assert line.readline() == b"HTTP/1.1 100 Continue\r\n"
    line.write(BODY)
    assert b"Hello from small" in line.read()


def test_pipelined_requests_are_all_answered_in_order(gateway, line):
    line.write(asking(gateway) + BODY + head("/healthz", "HEAD") + head("/v1/x", "GET", Connection="close"))
    first, second, third = line.read().split(b"HTTP/1.1 ")[1:]
    assert b"Hello from small" in first and third.startswith(b"401")
    assert second.startswith(b"200") and second.endswith(b"\r\n\r\n")


@pytest.mark.parametrize("pause", [0, 0.1])
def test_an_offer_of_http_2_is_ignored(gateway, line, pause):
    """Java's client makes one by default."""
    offer = {"Upgrade": "h2c", "HTTP2_Settings": "AAEAAEAA"}
    for connection in ("Upgrade, HTTP2-Settings", "Upgrade, close"):
        line.write(asking(gateway, Connection=connection, **offer) + (b"" if pause else BODY))
        time.sleep(pause)
        line.write(BODY if pause else b"")
    assert line.read().count(b"Hello from small") == 2


@pytest.mark.parametrize("sent", [head("localhost:1", "CONNECT"), head("/healthz", "CONNECT"), b"\0\r\n\r\n"])
def test_a_tunnel_or_what_is_not_http_is_refused(line, sent):
    line.write(sent)
    assert line.read().startswith(b"HTTP/1.1 400")
