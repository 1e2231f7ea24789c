"""Programs that read from a running server."""

import asyncio
import json
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from tests.journeys.test_docs import example
from tests.support.install import bearer
from tests.support.rows import days_ago


@pytest.fixture
def call(gateway):
    return gateway.record(gateway.call("big", routing={"task_class": "extraction", "agent": "reader"}))


def with_mcp(gateway, work, mode="auto"):
    async def connected():
        async with (
            httpx2.AsyncClient(headers=bearer(gateway.admin), trust_env=False) as http,
            Client(streamable_http_client(f"{gateway.url}/mcp", http_client=http), mode=mode) as client,
        ):
            await work(client)

    asyncio.run(connected())


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_mcp_tools_answer_as_rest_does(gateway, call, mode):
    questions = [
        ("routing", {"agent": "reader"}, "/routing?agent=reader&limit=10&brief=true"),
        ("routing", {"group_by": "key", "limit": 1, "brief": False}, "/routing?group_by=key&limit=1"),
        ("routing_decision", {"id": call["id"]}, f"/routing/decisions/{call['id']}"),
        ("benchmark", {"task_class": "extraction"}, "/benchmark?task_class=extraction"),
    ]

    async def work(client):
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools] == ["routing", "routing_decision", "benchmark"]
        assert all(tool.annotations.read_only_hint for tool in tools)
        results = await asyncio.gather(*(client.call_tool(name, given) for name, given, _ in questions))
        for result, (*_, path) in zip(results, questions, strict=True):
            by_rest = gateway.api(path, gateway.admin).json()
            assert result.structured_content == json.loads(result.content[0].text) == by_rest

    with_mcp(gateway, work, mode)


def test_an_mcp_tool_says_what_is_wrong(gateway):
    async def work(client):
        for name, arguments, said in (
            ("routing", {"since": "2030-01-02", "until": "2030-01-01"}, "since: It is after"),
            ("routing", {"group_by": "colour"}, "group_by: "),
            ("routing", {"limit": 1001}, "limit: "),
            ("benchmark", {"class": "extraction"}, "class: There is no such field"),
            ("routing_decision", {}, "id: This is required"),
            ("routing_decision", {"id": "0" * 24}, "No decision has this ID"),
        ):
            result = await client.call_tool(name, arguments)
            assert result.is_error and result.content[0].text.startswith(said)
        with pytest.raises(MCPError, match="no such tool"):
            await client.call_tool("change_settings", {})

    with_mcp(gateway, work)


def test_the_manuals_program_prints_the_saving_and_the_latest_sentences(gateway, call):
    def output(since, until):
        program = example("docs/api.md", "python").replace("import httpx", "import httpx2 as httpx")
        for old, new in {
            "http://127.0.0.1:8000": gateway.url,
            "pm_YOUR_KEY": gateway.admin,
            "2026-10-01": str(since),
            "2026-10-31": str(until),
        }.items():
            program = program.replace(old, new)
        return subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()

    summary, latest, *_ = output(days_ago(1), days_ago(0))
    totals = gateway.api("/routing", gateway.admin).json()["totals"]
    assert summary.startswith(f"Routed {totals['routed']} of {totals['decisions']} calls")
    assert latest == call["sentence"]
    assert output(days_ago(9), days_ago(8)) == [
        "Routed 0 of 0 calls and saved $0.00, after $0.00 of escalations"
    ]
