"""Who reaches /mcp and /metrics."""

import subprocess
import sys

import pytest

LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def ask(client, path, headers):
    if path == "/metrics":
        return client.get(path, headers=headers)
    accept = {"Accept": "application/json, text/event-stream"}
    return client.post(path, LIST_TOOLS, "application/json", headers=accept | headers)


@pytest.mark.parametrize("path", ["/mcp", "/mcp/", "/metrics"])
def test_they_need_a_readers_key_and_a_session_will_not_do(admin, key_for, path):
    admin.handler.enforce_csrf_checks = True
    for headers in ({}, {"Authorization": "Bearer wrong"}):
        response = ask(admin, path, headers)
        assert (response.status_code, response["WWW-Authenticate"]) == (401, "Bearer")
    roles = ("client_admin", "operator", "analyst", "caller")
    assert [ask(admin, path, key_for(role)).status_code for role in roles] == [200, 200, 200, 403]


def test_mcp_accepts_the_consoles_hosts_and_no_other_sites_pages(client, key_for, settings):
    settings.ALLOWED_HOSTS, key = ["router.example.com"], key_for("analyst")
    ours = key | {"Host": "router.example.com:8000"}
    assert len(ask(client, "/mcp", ours).json()["result"]["tools"]) == 3
    assert ask(client, "/mcp", ours | {"Origin": "http://router.example.com:8000"}).status_code == 200
    assert ask(client, "/mcp", ours | {"Origin": "http://other.example.com"}).status_code == 403
    assert ask(client, "/mcp", key | {"Host": "other.example.com"}).status_code == 400
    assert client.get("/mcp", headers=ours).status_code == 405


def test_the_server_imports_neither_library_until_it_is_used(install):
    program = "import sys, console.asgi; console.asgi.Application(); import console.urls; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], env=install.env, text=True).split()
    assert {"console.api.urls", "mcp", "prometheus_client"}.intersection(modules) == {"console.api.urls"}
