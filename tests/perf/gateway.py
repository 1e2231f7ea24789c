"""Pointsman beside Portkey, each on one core, against the same instant mock. See docs/performance.md."""

import argparse
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx2
import tomli_w

from tests.support.install import Install, bearer, eventually, free_port
from tests.support.provider import DONE, USAGE, chunk, completion, frame
from tests.support.rows import model, provider, score

GATEWAY_CORE, LOAD_CORE = ["taskset", "-c", "0"], ["taskset", "-c", "1"]
MODELS = 24
SENTENCE = "The invoice of 3 March lists 14 items, and two of them were returned unopened. "
# Each is a prompt's size, whether it is streamed, and how many connections there are.
CASES = {
    "Requests/s, 1 KB": (1_000, False, 32),
    "Requests/s, 100 KB": (100_000, False, 32),
    "Streams/s, 50 chunks": (1_000, True, 32),
    "Added p50 ms, 1 KB": (1_000, False, 1),
}
REPORT = """
function done(summary, latency)
  local e = summary.errors
  print("RESULT", summary.requests, summary.duration, latency:percentile(50),
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""


@contextmanager
def running(command, port, **options):
    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as process:
        try:
            eventually(listening, 60)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def mock(folder):
    """nginx, with a plain reply under /plain and a stream under /stream."""
    port = free_port()
    stream = chunk(role="assistant") + chunk(content="word ") * 50 + chunk("stop")
    (folder / "stream").write_bytes(stream + frame({"choices": [], "usage": USAGE}) + DONE)
    (folder / "plain").write_text(json.dumps(completion(content="word " * 50)))
    places = "".join(
        f"location /{name}/ {{ error_page 405 =200 /{name}; return 405; }}"
        f"location = /{name} {{ default_type {kind}; root {folder}; }}"
        for name, kind in (("plain", "application/json"), ("stream", "text/event-stream"))
    )
    temporary = "".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{}}"
        f"http {{ access_log off; keepalive_requests 1000000; {temporary}"
        f"server {{ listen 127.0.0.1:{port}; {places} location ~ /models$ {{ return 200 '[]'; }} }} }}"
    )
    return running([*LOAD_CORE, "nginx", "-e", "stderr", "-c", folder / "nginx.conf"], port)


def portkey(package):
    port = free_port()
    script = package / "node_modules/@portkey-ai/gateway/build/start-server.js"
    preload = Path(__file__).with_name("loopback.cjs")
    env = os.environ | {"NODE_ENV": "production", "TRUSTED_CUSTOM_HOSTS": "127.0.0.1"}
    return running(
        [*GATEWAY_CORE, "node", "-r", preload, script, f"--port={port}", "--headless"], port, env=env
    )


@contextmanager
def pointsman(home, mock_url, **more):
    """Auth, evidence routing over 24 models and the ledger are on. The writer shares the gateway's core."""
    install = Install(home, [*GATEWAY_CORE, sys.executable, "-m", "console"])
    kinds = ("plain", "stream")
    # The class decides which half of the mock answers: only that half's models clear its bar.
    models = [model(f"m{n}", n + 1, 2 * n + 2, kinds[n % 2]) for n in range(MODELS)]
    config = {"providers": [provider(kind, f"{mock_url}/{kind}") for kind in kinds], "models": models}
    install.apply(tomli_w.dumps(config | {"routing": {"mode": "on", "default_bar": 0.8}} | more))
    scores = [
        score(each["key"], 0.95 if each["provider"] == kind else 0.5, task_class=kind)
        for each in models
        for kind in kinds
    ]
    install.run("evidence", "import", "-", stdin=json.dumps({"scores": scores}))
    install.admin = install.key("client_admin")
    try:
        yield install.start()
    finally:
        install.kill()


def request_of(size, streamed):
    messages = [{"role": "user", "content": (SENTENCE * size)[:size]}]
    return {"model": f"m{MODELS - 1}", "messages": messages, "stream": streamed}


def load(folder, url, headers, body, connections, seconds):
    """Calls answered, calls a second, and the median latency in ms."""
    reply = httpx2.post(url, json=body, headers=headers, trust_env=False)
    assert reply.is_success and "word" in reply.text and (not body["stream"] or "[DONE]" in reply.text), (
        reply.text
    )
    script = folder / "request.lua"
    script.write_text(f'wrk.method = "POST"\nwrk.body = [==[{json.dumps(body)}]==]\n{REPORT}')
    flags = [f"-H{name}: {value}" for name, value in (headers | {"Content-Type": "application/json"}).items()]
    command = [*LOAD_CORE, "wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "-s", script, *flags, url]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    calls, microseconds, p50, errors = map(float, re.search("RESULT(.*)", output)[1].split())
    assert not errors, output
    return calls, calls / microseconds * 1e6, p50 / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--portkey", type=Path, required=True, help="the folder that Portkey is installed in")
    parser.add_argument("--seconds", type=int, default=8)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        mock_url = stack.enter_context(mock(folder))
        peer_url = stack.enter_context(portkey(options.portkey))
        ours = stack.enter_context(pointsman(folder / "home", mock_url))
        answered, longest_lag = 0, 0.0

        def recorded():
            return ours.api("/routing?limit=0", ours.admin).json()["totals"]

        print("| Measure | Pointsman | Portkey | Ratio |\n|---|---|---|---|")
        for name, (size, streamed, connections) in CASES.items():
            kind = "stream" if streamed else "plain"
            body = request_of(size, streamed)
            to_peer = {"x-portkey-provider": "openai", "x-portkey-custom-host": f"{mock_url}/{kind}"}
            targets = [
                (f"{ours.url}/v1", bearer(ours.admin) | {"X-Pointsman-Task-Class": kind}),
                (f"{peer_url}/v1", bearer("any") | to_peer),
                (f"{mock_url}/{kind}", {}),
            ]
            rounds = []
            for _ in range(options.rounds + 1):  # the first only warms up
                results = []
                for url, headers in targets[: 3 if connections == 1 else 2]:
                    results.append(
                        load(folder, f"{url}/chat/completions", headers, body, connections, options.seconds)
                    )
                    if len(results) == 1:
                        answered, ended = answered + results[0][0], time.monotonic()
                        eventually(lambda: recorded()["decisions"] >= answered)  # noqa: B023
                        longest_lag = max(longest_lag, time.monotonic() - ended)
                rounds.append(
                    [rate if connections > 1 else p50 - results[2][2] for _, rate, p50 in results[:2]]
                )
            own, peer = map(statistics.median, zip(*rounds[1:], strict=True))
            digits = 0 if connections > 1 else 2
            print(f"| {name} | {own:,.{digits}f} | {peer:,.{digits}f} | {own / peer:.2f}× |", flush=True)

        totals = recorded()
        assert totals["routed"] == totals["decisions"]
        print(
            f"\nThe ledger holds {totals['decisions']:,} calls, and was at most {longest_lag:.1f} s behind."
        )


if __name__ == "__main__":
    main()
