"""Starts `python -m console` as a fork of an interpreter that has already imported the libraries.

Each command still has a process, an environment and streams of its own, and loads Django's settings itself.
"""

import contextlib
import gc
import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

# None of these may read Django's settings, or a variable that tests change.
PRELOADED = (
    *("a2wsgi", "bs4", "click", "cryptography.fernet", "environ", "jsonschema", "psycopg", "redis.asyncio"),
    *("rich.console", "rich.table", "tomli_w", "tomllib", "uvicorn", "uvloop", "whitenoise"),
    *("django.core.management", "django.db.migrations.executor", "django.test", "django_stubs_ext"),
    *("benchmark.suite", "console.cli", "console.lifespan", "routing.options"),
)
READ_AT_START = ("PYTHON", "LANG", "LC_", "SSL_", "TZ")


def read_at_start(env):
    return {name: value for name, value in env.items() if name.startswith(READ_AT_START)}


class Forks:
    def __init__(self, folder):
        self._folder, self._env, self._turn = folder, read_at_start(os.environ), threading.Lock()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        command = [sys.executable, "-P", __file__, folder]
        # Ctrl-C must leave it to report the ends of its forks. It ends with its input.
        self._parent = subprocess.Popen(command, text=True, start_new_session=True, **pipes)

    def suit(self, env):
        return read_at_start(env) == self._env

    def start(self, arguments, env, cwd, streams):
        """In a session of its own. The streams are the paths of its input, output and errors."""
        with self._turn:
            print(
                json.dumps([arguments, env, cwd, streams], default=str), file=self._parent.stdin, flush=True
            )
            return Fork(int(self._parent.stdout.readline()), self._folder)

    def close(self):
        self._parent.kill()
        self._parent.communicate()


class Fork:
    """As much of `subprocess.Popen` as tests use."""

    def __init__(self, pid, folder):
        self.pid, self.returncode, self._status = pid, None, folder / str(pid)

    def poll(self):
        if self.returncode is None and self._status.exists() and (status := self._status.read_text()):
            self.returncode = int(status)
            self._status.unlink()
        return self.returncode

    def wait(self, timeout=None):
        began = time.monotonic()
        while self.poll() is None:
            if timeout is not None and time.monotonic() > began + timeout:
                raise subprocess.TimeoutExpired("pointsman", timeout)
            time.sleep(0.01)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def become_command(arguments, env, cwd, streams):
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.argv[1:] = arguments
    runpy.run_module("console", run_name="__main__", alter_sys=True)


def note_statuses(folder):
    with contextlib.suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            Path(folder, str(ended[0])).write_text(str(os.waitstatus_to_exitcode(ended[1])))


def main(folder):
    gc.disable()
    for module in PRELOADED:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, lambda *_: note_statuses(folder))
    for order in os.fdopen(os.dup(0)):
        if not (child := os.fork()):
            become_command(*json.loads(order))
            return
        print(child, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
