"""What a TLS proxy or a load balancer meets."""

import asyncio
import os
import runpy
import shutil
import signal
import socket
import subprocess
import sys
from types import SimpleNamespace

import httpx2
import pytest
from django.http.request import split_domain_port, validate_host
from uvicorn.supervisors import Multiprocess

import console.settings
from console import readiness
from console.asgi import Application
from console.cli import serve


@pytest.fixture
def get(monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")  # the app changes it
    monkeypatch.setattr(Application, "_gateway", None, raising=False)  # it is not started

    def from_a_new_server(path, **headers):
        http = httpx2.AsyncClient(transport=httpx2.ASGITransport(Application()), base_url="http://localhost")
        return asyncio.run(http.get(path, headers=headers))

    return from_a_new_server


def test_with_an_https_address_the_deployment_checks_pass(request):
    command = [sys.executable, request.config.rootpath / "manage.py", "check", "--deploy"]
    env = os.environ | {"POINTSMAN_URL": "https://router.example.com"}
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert "identified no issues" in result.stdout, result.stderr


@pytest.mark.parametrize("host", ["Router.example.com", "[2001:db8::1]:8000"])
def test_the_public_address_is_an_allowed_host(host, monkeypatch):
    monkeypatch.setenv("POINTSMAN_URL", f"http://{host}")
    assert validate_host(
        split_domain_port(host)[0], runpy.run_path(console.settings.__file__)["ALLOWED_HOSTS"]
    )


def test_only_a_proxy_that_says_http_is_redirected(get, settings):
    settings.SECURE_SSL_REDIRECT = True
    assert get("/static/console.js").status_code == 200
    assert get("/static/console.js", **{"X-Forwarded-Proto": "http"}).status_code == 301


def test_a_full_disk_takes_a_server_out_and_a_lost_database_does_not(get, monkeypatch):
    monkeypatch.setattr(readiness, "database_answers", lambda: False)
    for free, code, status in ((2**30, 200, "ready"), (0, 503, "disk_full")):
        monkeypatch.setattr(shutil, "disk_usage", lambda _, free=free: SimpleNamespace(free=free))
        reply = get("/readyz")
        assert (reply.status_code, reply.json()) == (code, {"status": status, "database": "away"})


def test_the_parent_of_several_workers_stops_listening_before_it_waits_for_them(monkeypatch):
    def while_they_finish(_):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(address).close()
        waited.append(True)

    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(Multiprocess, "init_processes", Multiprocess.handle_term)
    monkeypatch.setattr(Multiprocess, "join_all", while_they_finish)
    with serve.listen("127.0.0.1", 0) as listener:
        address, waited = listener.getsockname(), []
        serve.run(listener, workers=2)
    assert waited
