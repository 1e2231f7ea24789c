"""Input past each limit in the docs is refused, by a process that has too little memory to take it in."""

import http.client
import json
import socket
import subprocess
from contextlib import closing
from itertools import chain, repeat

import pytest

from console.detached.messages import CHECK_IN_PATH, RECORDS_PATH
from tests.faults.load import PATH, body_for, head
from tests.faults.sizes import only_in_full, size
from tests.support.install import bearer

MIB = 2**20
SERVER_MEGABYTES, COMMAND_MEGABYTES = 200, 500
MOST_CPU_SECONDS = 10

CHOOSE, CHECK = "/api/v1/routing/choose", "/api/v1/routing/check"
GATEWAY = [PATH, "/v1/responses", "/v1/messages", "/v1/messages/count_tokens", CHOOSE]
CONSOLE = [CHECK, "/api/v1/routing/settings", f"/api/v1/routing/decisions/{'0' * 24}/outcome", "/mcp"]


@pytest.fixture(autouse=True)
def capped_server(site):
    before = site.cpu_seconds()
    with site.memory_cap(SERVER_MEGABYTES):
        yield
    assert site.http.get("/healthz").is_success
    assert site.cpu_seconds() - before < MOST_CPU_SECONDS and "MemoryError" not in site.log.read_text()


def refusal(site, path, pieces, secret=None, **headers):
    """It reads the answer to a request that may never end."""
    method = "PATCH" if path.endswith("settings") else "POST"
    headers |= bearer(secret or site.admin) | {"Content_Type": "application/json", "Accept": "*/*"}
    with socket.create_connection(("127.0.0.1", site.port), 30) as connection:
        connection.sendall(head(path, method, **headers))
        for piece in pieces:
            connection.sendall(piece)
        with closing(http.client.HTTPResponse(connection)) as response:
            response.begin()
            error = json.loads(response.read())["error"]
    return response.status, error["code"] if isinstance(error, dict) else error


def refusal_of(site, path, body, secret=None):
    return refusal(site, path, [body], secret, Content_Length=len(body))


@pytest.mark.parametrize("path", size([PATH, CHECK, "/mcp"], GATEWAY + CONSOLE))
def test_a_body_that_is_too_long_too_deep_or_in_too_many_parts(site, path):
    assert refusal(site, path, [], Content_Length=32 * MIB + 1) == (413, "too_large")
    chunks = repeat(b"%x\r\n%b\r\n" % (MIB, b" " * MIB), 33 if path in GATEWAY else 0)
    expected = (413, "too_large") if path in GATEWAY else (411, "length_required")
    assert refusal(site, path, chunks, Transfer_Encoding="chunked") == expected
    for levels in (64, 10**6):
        assert refusal_of(site, path, b'{"a":%b}' % (b"[" * levels + b"]" * levels)) == (400, "too_deep")
    assert refusal_of(site, path, b'{"a":[%b0]}' % (b"[]," * 4 * 10**6)) == (413, "too_large")


@pytest.mark.parametrize("length", size([301], [301, 8 * MIB]))
def test_names_and_hints_that_are_too_long(site, length):
    long = "x" * length
    for path in (PATH, CHECK):
        assert refusal_of(site, path, body_for("Hello", long)) == (400, "invalid_request")
        for hint in ("agent", "env", "conversation_id", "task_class"):
            assert refusal_of(site, path, body_for("Hello", routing={hint: long})) == (400, "invalid_hint")
    for question in ({"model": long}, {"agent": long}, {"providers": [*map(str, range(length // 100 + 98))]}):
        assert refusal_of(site, CHOOSE, json.dumps(question).encode()) == (400, "invalid_request")


def test_too_many_decisions_and_too_large_an_upload(site):
    assert site.api("/routing?limit=1001", site.admin).status_code == 400
    for path in (CHECK_IN_PATH, f"{RECORDS_PATH}/{'0' * 32}/0"):
        assert refusal(site, f"/{path}", [b"x" * 5 * MIB], site.gateway_token, Content_Length=2**40)[0] == 413


@pytest.mark.parametrize(
    ("start", "piece"),
    [
        (b"GET /", b"x"),
        (head()[:-2] + b"X: ", b"x"),
        (head()[:-2], b"X:\r\n"),
        (head(Content_Length=2**40), b"x"),
        (head(Transfer_Encoding="chunked") + b"0\r\n", b"X:\r\n"),
    ],
    ids=["address", "header", "headers", "refused body", "trailers"],
)
def test_a_request_that_never_ends(site, start, piece):
    with socket.create_connection(("127.0.0.1", site.port), 30) as connection, pytest.raises(ConnectionError):
        for data in chain([start], repeat(piece * (MIB // len(piece)), 200)):
            connection.sendall(data)


TASK = b'{"id": "%d", "task_class": "a", "instruction": "b", "check": {"kind": "exact", "expected": "c"}}'
FILES = {
    "endless tasks": ("tasks import", None, "64 MiB"),
    "endless evidence": ("evidence import", None, "32 MiB"),
    "endless configuration": ("config apply", None, "32 MiB"),
    "endless catalogue": ("catalogue refresh", None, "32 MiB"),
    "task lines": ("tasks import", lambda: b"\n".join(TASK % n for n in range(200_001)), "200,000"),
    "task list": ("tasks import", lambda: b"[%b]" % b",".join(TASK % n for n in range(200_001)), "200,000"),
    "empty tasks": ("tasks import", lambda: b"[%b{}]" % (b"{}," * 20 * 10**6), "5,000,000"),
    "task rows": (
        "tasks import",
        lambda: b"id,task_class,instruction,expected\n" + b"".join(b"%d,a,b,c\n" % n for n in range(200_001)),
        "200,000",
    ),
}


@pytest.mark.parametrize(
    "file", ["endless tasks", *(pytest.param(n, marks=only_in_full) for n in [*FILES][1:])]
)
def test_a_file_that_is_too_large(site, tmp_path, file):
    command, content, limit = FILES[file]
    with (path := tmp_path / "file").open("wb") as written:
        written.write(content()) if content else written.truncate(2**40)
    caps = ["prlimit", f"--data={COMMAND_MEGABYTES * MIB}", f"--cpu={MOST_CPU_SECONDS}"]
    result = subprocess.run(
        [*caps, *site.command, *command.split(), path], env=site.env, capture_output=True, text=True
    )
    assert result.returncode == 1 and limit in result.stdout + result.stderr, result.stderr[-2000:]
