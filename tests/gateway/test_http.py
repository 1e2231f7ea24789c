"""The manners of HTTP that the gateway's own connection class must keep."""

import json
import socket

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
