"""Pointsman as its users meet it: the real command, in a data directory of its own."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx2
import openai
import pytest

DATABASE_OF = {}  # by home: what every install there needs in its environment


def eventually(probe, seconds=15):
    """The first truthy result. The limit is there to end a broken test, not to time a working one."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def program(*names):
    """Its path. A user's machine may lack it, but CI must not."""
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Install:
    forks = None  # a quicker way to start commands

    def __init__(self, home, command=(sys.executable, "-m", "console"), **env):
        self.home = home
        self.command = command
        self.env = os.environ | {"POINTSMAN_HOME": str(home)} | DATABASE_OF.get(home, {}) | env
        self.process = None

    def launch(self, arguments, stdin, stdout, stderr):
        """A process in a session of its own, with these paths for its streams."""
        arguments = [*map(str, arguments)]
        for path in (stdout, stderr):
            path.write_text("")
        if self.forks and self.forks.suit(self.env):
            return self.forks.start(arguments, self.env, self.home.parent, [stdin, stdout, stderr])
        with stdin.open() as source, stdout.open("a") as output, stderr.open("a") as errors:
            streams = {"stdin": source, "stdout": output, "stderr": errors}
            command = [*self.command, *arguments]
            return subprocess.Popen(
                command, env=self.env, cwd=self.home.parent, start_new_session=True, **streams
            )

    def run(self, *arguments, stdin="", check=True):
        with tempfile.TemporaryDirectory() as folder:
            source, *outputs = (Path(folder, name) for name in ("stdin", "stdout", "stderr"))
            source.write_text(stdin)
            process = self.launch(arguments, source, *outputs)
            try:
                status = process.wait(180)
            finally:
                process.kill()
            result = subprocess.CompletedProcess(arguments, status, *map(Path.read_text, outputs))
        assert not check or result.returncode == 0, result.stderr
        return result

    def apply(self, config):
        return self.run("config", "apply", "-", stdin=config)

    def key(self, role, *options):
        return self.run("key", "create", role, "--role", role, *options).stdout.strip()

    def start(self, *options):
        self.log = self.home.parent / f"{self.home.name}.log"
        self.process = self.launch(["serve", "--port", "0", *options], Path(os.devnull), self.log, self.log)
        self.url = eventually(lambda: re.search(r"Pointsman is at (\S+),", self.log.read_text()), 60)[1]
        self.http = httpx2.Client(base_url=self.url, timeout=30, trust_env=False)
        assert self.http.get("/healthz").status_code == 200
        return self

    def stop(self):
        self.http.close()
        self.process.terminate()
        return self.process.wait(45)

    def kill(self):
        """The server and its ledger writer at once."""
        if self.process:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self.process = None

    def child(self, module):
        """The ID of the server's process that runs that module."""
        tasks = Path(f"/proc/{self.process.pid}/task").iterdir()
        children = [pid for each in tasks for pid in (each / "children").read_text().split()]
        running = [int(pid) for pid in children if module in Path(f"/proc/{pid}/cmdline").read_text()]
        return running[0] if running else None

    def sdk(self, key):
        return openai.OpenAI(base_url=f"{self.url}/v1", api_key=key, max_retries=0)

    def api(self, path, key, method="GET", **options):
        return self.http.request(method, f"/api/v1{path}", headers=bearer(key), **options)

    def chat(self, key, model="auto", headers=None, **fields):
        body = {"model": model, "messages": [{"role": "user", "content": "Hello"}], **fields}
        return self.http.post("/v1/chat/completions", json=body, headers=bearer(key) | (headers or {}))

    def decision(self, response, key):
        path = f"/routing/decisions/{response.headers['x-pointsman-decision']}"
        return eventually(lambda: (found := self.api(path, key)).is_success and found.json())


def bearer(key):
    return {"Authorization": f"Bearer {key}"}
