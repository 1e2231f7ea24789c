"""The gateways that are compared, each on one core, and the mock and the load that share the other."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import httpx2
import tomli_w

from tests.support.install import Install, bearer, eventually, free_port
from tests.support.provider import DONE, USAGE, chunk, completion, frame
from tests.support.rows import model, provider, score

GATEWAY_CORE, LOAD_CORE = ["taskset", "-c", "0"], ["taskset", "-c", "1"]
MODELS, POLICIES = 24, 50
KINDS = ("plain", "stream")
SLOW_SECONDS = 30
SENTENCE = "The invoice of 3 March lists 14 items, and two of them were returned unopened. "
LIMITS = {"daily_usd": 900_000, "monthly_usd": 900_000, "requests_per_minute": 1_000_000}
ACTIONS = [
    {"deny_providers": ["spare"]},
    {"max_cost_usd": 5},
    {"preferred_tier": "economy"},
    {"cache": False},
]
LITELLM_OFFLINE = {
    **{
        f"LITELLM_LOCAL_{name}": "True"
        for name in (
            "MODEL_COST_MAP",
            "ANTHROPIC_BETA_HEADERS",
            "AUTOROUTER_PRESETS",
            "BLOG_POSTS",
            "POLICY_TEMPLATES",
        )
    },
    "LITELLM_TELEMETRY_DISABLED": "true",
    "LITELLM_LOG": "ERROR",
    "HF_HUB_OFFLINE": "1",
    "AWS_EC2_METADATA_DISABLED": "true",
}
REPORT = """
function done(summary, latency)
  local e = summary.errors
  print("RESULT", summary.requests, summary.duration, latency:percentile(50), latency:percentile(99),
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Target(NamedTuple):
    url: str
    headers: dict
    model: str = f"m{MODELS - 1}"


class Result(NamedTuple):
    calls: float
    rate: float
    p50_ms: float
    p99_ms: float
    cpu_ms: float  # of the gateways' core, for each call


@contextmanager
def running(command, port, **options):
    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    ) as process:
        try:
            eventually(listening, 180)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def mock(folder):
    """nginx, with a reply under /plain and a stream under /stream. Under /slow both drip."""
    port = free_port()
    stream = chunk(role="assistant") + chunk(content="word ") * 50 + chunk("stop")
    stream += frame({"choices": [], "usage": USAGE}) + DONE
    (folder / "stream").write_bytes(stream)
    (folder / "plain").write_text(json.dumps(completion(content="word " * 50)))
    places = "".join(
        f"location {prefix}/{name}/ {{ error_page 405 =200 {prefix}/{name}; return 405; }}"
        f"location = {prefix}/{name} {{ default_type {kind}; limit_rate {rate}; alias {folder}/{name}; }}"
        for prefix, rate in (("", 0), ("/slow", len(stream) // SLOW_SECONDS))
        for name, kind in zip(KINDS, ("application/json", "text/event-stream"), strict=True)
    )
    temporary = "".join(
        f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; events {{ worker_connections 12000; }}"
        f"http {{ access_log off; keepalive_requests 1000000; postpone_output 0; {temporary}"
        f"server {{ listen 127.0.0.1:{port} backlog=8192; {places}"
        f"location ~ /models$ {{ return 200 '[]'; }} }} }}"
    )
    return running([*LOAD_CORE, "nginx", "-e", "stderr", "-c", folder / "nginx.conf"], port)


def paced_mock(folder):
    port = free_port()
    return running([*LOAD_CORE, sys.executable, "-m", "tests.perf.paced", str(port), folder / "stream"], port)


@contextmanager
def portkey(package, mock_url):
    """Each contender gives a function from the kind of reply to its `Target`."""
    port = free_port()
    script = package / "node_modules/@portkey-ai/gateway/build/start-server.js"
    preload = Path(__file__).with_name("loopback.cjs")
    env = os.environ | {"NODE_ENV": "production", "TRUSTED_CUSTOM_HOSTS": "127.0.0.1"}
    command = [*GATEWAY_CORE, "node", "-r", preload, script, f"--port={port}", "--headless"]
    with running(command, port, env=env) as url:
        headers = bearer("any") | {"x-portkey-provider": "openai"}
        yield lambda kind: Target(f"{url}/v1", headers | {"x-portkey-custom-host": f"{mock_url}/{kind}"})


@contextmanager
def litellm(environment, folder, mock_url):
    port, key = free_port(), "sk-only-for-this-benchmark"
    config = {
        "model_list": [
            {
                "model_name": kind,
                "litellm_params": {"model": "openai/m", "api_base": f"{mock_url}/{kind}", "api_key": "any"},
            }
            for kind in KINDS
        ],
        "litellm_settings": {"telemetry": False, "disable_hf_tokenizer_download": True},
        "general_settings": {"master_key": key},
    }
    (folder / "litellm.yaml").write_text(json.dumps(config))
    options = [
        "--config",
        folder / "litellm.yaml",
        "--host",
        "127.0.0.1",
        f"--port={port}",
        "--num_workers=1",
    ]
    command = [*GATEWAY_CORE, environment / "bin/litellm", *options]
    with running(command, port, env=os.environ | LITELLM_OFFLINE, cwd=folder) as url:
        yield lambda kind: Target(f"{url}/v1", bearer(key), kind)


def controls(applying):
    """Policies of which so many apply, and a budget for the key and for the workspace."""
    policies = [
        {
            "name": f"policy {n}",
            "when": {"key": "client_admin", "agent": "bench" if n < applying else f"agent {n}"},
        }
        | ACTIONS[n % len(ACTIONS)]
        for n in range(POLICIES)
    ]
    return {"policies": policies, "budgets": [LIMITS, {"key": "client_admin"} | LIMITS]}


class Pointsman(Install):
    def __call__(self, kind):
        hints = {"X-Pointsman-Task-Class": kind, "X-Pointsman-Agent": "bench"}
        return Target(f"{self.url}/v1", bearer(self.admin) | hints)

    @contextmanager
    def stopped(self):
        """Or its background work would share the core with a peer."""
        os.killpg(self.process.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.killpg(self.process.pid, signal.SIGCONT)

    def totals(self):
        return self.api("/routing?limit=0", self.admin).json()["totals"]

    def resident_mb(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s*(\d+)", status)[1]) * 1024 / 1e6


@contextmanager
def pointsman(home, mock_url, tables):
    """Auth, evidence routing over 24 models and the ledger are on. The writer shares the gateway's core."""
    install = Pointsman(home, [*GATEWAY_CORE, sys.executable, "-m", "console"])
    # The class decides which half of the mock answers: only that half's models clear its bar.
    models = [model(f"m{n}", n + 1, 2 * n + 2, KINDS[n % 2]) for n in range(MODELS)]
    providers = [provider(kind, f"{mock_url}/{kind}") for kind in (*KINDS, "spare")]
    config = {"providers": providers, "models": models, "routing": {"mode": "on", "default_bar": 0.8}}
    install.apply(tomli_w.dumps(config | tables))
    scores = [
        score(each["key"], 0.95 if each["provider"] == kind else 0.5, task_class=kind)
        for each in models
        for kind in KINDS
    ]
    install.run("evidence", "import", "-", stdin=json.dumps({"scores": scores}))
    install.admin = install.key("client_admin")
    try:
        yield install
    finally:
        install.kill()


def request_of(target, size, kind):
    messages = [{"role": "user", "content": (SENTENCE * size)[:size]}]
    return {"model": target.model, "messages": messages, "stream": kind == "stream"}


def load(folder, contender, kind, size, connections, seconds):
    target = contender(kind)
    url, body = f"{target.url}/chat/completions", request_of(target, size, kind)
    reply = httpx2.post(url, json=body, headers=target.headers, trust_env=False, timeout=60)
    assert reply.is_success and "word" in reply.text and (kind == "plain" or "[DONE]" in reply.text), (
        reply.text
    )
    script = folder / "request.lua"
    script.write_text(f'wrk.method = "POST"\nwrk.body = [==[{json.dumps(body)}]==]\n{REPORT}')
    flags = [f"-H{name}: {value}" for name, value in target.headers.items()]
    flags += ["-HContent-Type: application/json", f"-c{connections}", f"-d{seconds}s", "--timeout=30s"]
    command = [*LOAD_CORE, "wrk", "-t1", "-s", script, *flags, url]
    idle_before = idle_seconds()
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    idle = idle_seconds() - idle_before
    calls, microseconds, p50, p99, errors = map(float, re.search("RESULT(.*)", output)[1].split())
    assert not errors, output
    return Result(
        calls, calls / microseconds * 1e6, p50 / 1000, p99 / 1000, (microseconds / 1e3 - idle * 1e3) / calls
    )


def idle_seconds():
    ticks = re.search(r"^cpu0 (.*)", Path("/proc/stat").read_text(), re.MULTILINE)[1].split()
    return (int(ticks[3]) + int(ticks[4])) / os.sysconf("SC_CLK_TCK")
