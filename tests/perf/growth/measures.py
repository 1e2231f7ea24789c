"""Each part sets up an install at a scale of 1 or 10, and yields what to time on it."""

import subprocess
import sys
import time
from functools import partial

import tomli_w

from tests.perf.growth import inputs
from tests.perf.timing import signed_in
from tests.support import vendors
from tests.support.forms import Fields
from tests.support.install import bearer, eventually
from tests.support.provider import stream
from tests.support.rows import PASSWORD, model, provider

PATHS = {"chat": "/v1/chat/completions", "messages": "/v1/messages", "responses": "/v1/responses"}
# Between them, every API and every provider's protocol.
PAIRS = (("messages", "chat"), ("responses", "messages"), ("chat", "responses"), ("chat", "converse"))


def command(install, line, content=None):
    """The function that runs it. `content` is the file that it is given."""
    arguments = line.split()
    if content is not None:
        arguments.append(path := install.home.with_name("input"))
        path.write_bytes(content)
    return partial(install.run, *arguments, stdin=PASSWORD)


def mcp(install, key, tool, **arguments):
    call = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": tool, "arguments": arguments},
    }
    headers = bearer(key) | {"Accept": "application/json, text/event-stream"}

    def ask():
        assert not install.http.post("/mcp", json=call, headers=headers).json()["result"]["isError"]

    return ask


def tasks(install, upstream, scale):
    install.run("key", "list")
    count, in_excel = 10_000 * scale, 1000 * scale
    size, sheet = f"{count:,} tasks", inputs.tasks_csv(count)
    yield "`tasks import`, CSV", size, command(install, "tasks import", sheet), 1
    yield "`tasks export --format csv`", size, command(install, "tasks export --format csv"), 1
    book = inputs.tasks_xlsx(in_excel)
    yield "`tasks import`, .xlsx", f"{in_excel:,} tasks", command(install, "tasks import", book), 1
    yield "`tasks remove`", f"{in_excel:,} tasks", command(install, "tasks remove from_excel"), 1


def models(install, upstream, scale):
    upstream.listing = keys = [f"maker-{number % 37}/model-{number}" for number in range(500 * scale)]
    install.apply(tomli_w.dumps({"providers": [provider(base_url=upstream.url)]}))
    size = f"{len(keys):,} models"
    yield "`catalogue refresh`", size, command(install, "catalogue refresh", inputs.catalogue(keys)), 1
    yield "`discover`", size, command(install, "discover local"), 1
    yield "`config export`", size, command(install, "config export"), 1
    scored = [f"scored-{number}" for number in range(50 * scale)]
    rows = [model(key, (number + 1) / 50, (number + 1) / 10) for number, key in enumerate(scored)]
    config = tomli_w.dumps({"models": rows, "routing": {"default_bar": 0.8}}).encode()
    yield "`config apply`, all new", f"{len(rows)} models", command(install, "config apply", config), 1
    size = f"{len(scored) * len(inputs.CLASSES):,} scores"
    yield "`evidence import`", size, command(install, "evidence import", inputs.evidence(scored)), 1
    yield "`evidence export`", size, command(install, "evidence export"), 1
    yield "`benchmark league`", size, command(install, "benchmark league"), 1
    key, (get, _) = install.key("analyst"), signed_in(install)
    yield "League table", size, get("/league/"), 3
    yield "League tables as CSV", size, get("/api/v1/benchmark?format=csv"), 3
    yield "MCP `benchmark`", size, mcp(install, key, "benchmark"), 3


def ledger(install, upstream, scale):
    keys, count, agents = [f"m{number}" for number in range(24)], 3000 * scale, 200 * scale
    rows = [model(key, (number + 1) / 4, number + 1) for number, key in enumerate(keys)]
    routing = {"mode": "on", "default_bar": 0.8, "health_check_seconds": 0}
    install.apply(tomli_w.dumps({"providers": [provider()], "models": rows, "routing": routing}))
    command(install, "evidence import", inputs.evidence(keys))()
    fill = f"from tests.perf.growth.inputs import record_calls; record_calls({count}, {agents})"
    subprocess.run([sys.executable, "-c", fill], env=install.env, check=True)

    size = f"{count:,} calls"
    for name, rest in {
        "--help": "",
        "user add": "b@example.com --role analyst --password-stdin",
        "key create": "app --role caller",
        "gateway add": "edge",
    }.items():
        yield f"`{name}`", size, command(install, f"{name} {rest}"), 1
    yield "`serve`, until it answers", size, install.start, 1
    install.kill()

    key, (get, _), http = install.key("analyst"), signed_in(install), install.http
    yield "Decisions as CSV", size, get("/api/v1/routing?format=csv"), 1
    decision = http.get("/api/v1/routing?limit=1").json()["decisions"][0]["id"]
    yield "MCP `routing_decision`", size, mcp(install, key, "routing_decision", id=decision), 5
    form = Fields(http.get("/routing/").text).values | {"default_bar": 0.88, "backtest": ""}

    def backtest():
        page = http.post("/routing/", data=form).headers["location"]
        while "<progress" in http.get(page, headers={"HX-Request": "true"}).text:
            time.sleep(0.1)
        assert f"{count:,}" in http.get(page).text

    yield "A backtest of a higher bar", size, backtest, 1
    size = f"{count:,} calls, {agents} agents"
    yield "`GET /api/v1/routing`", size, get("/api/v1/routing"), 5
    yield "… by agent, as CSV", size, get("/api/v1/routing?group_by=agent&format=csv"), 3
    yield "MCP `routing`", size, mcp(install, key, "routing"), 5


def protocols(install, upstream, scale):
    install.env["VENDOR_KEY"], keyed = "secret", {"api_key_env": "VENDOR_KEY"}
    providers = [
        provider("chat", upstream.url),
        provider("responses", upstream.url, kind="openai", **keyed),
        provider("messages", upstream.origin, kind="anthropic", **keyed),
        provider("converse", upstream.origin, kind="bedrock", region="eu-west-1", **keyed),
    ]
    rows = [model(wire, provider=wire, context=10**6) for wire in vendors.WIRES]
    rows[list(vendors.WIRES).index("responses")]["traits"] = ["responses_only"]
    install.apply(
        tomli_w.dumps({"providers": providers, "models": rows, "routing": {"health_check_seconds": 0}})
    )
    turns, chunks = 50 * scale, 500 * scale
    script = vendors.Script([f"word{number} " for number in range(chunks)])
    for wire, path in {"converse": "/model/.*", **PATHS}.items():
        reply = stream(b"".join(vendors.WIRES[wire](script, wire)[1]))  # ready, so that it takes no time
        upstream.routes[path] = lambda request, raw, reply=reply: reply
    headers = bearer(install.key("caller"))
    http = install.start().http
    eventually(lambda: http.get("/v1/models", headers=headers).is_success)

    def call(path, body):
        assert script.text[-1] in http.post(path, json=body, headers=headers).raise_for_status().text

    for api, wire in PAIRS:
        body = inputs.conversation(api, turns) | {"model": wire, "stream": True}
        name = f"A streamed call, {api} to {wire}"
        yield name, f"{turns} tool calls, {chunks} chunks", partial(call, PATHS[api], body), 9


PARTS = {part.__name__: part for part in (tasks, models, ledger, protocols)}
