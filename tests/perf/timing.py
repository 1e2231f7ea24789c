"""Times whole commands and whole responses, on installs of several sizes."""

import statistics
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from tests.support.forms import Fields
from tests.support.install import Install
from tests.support.provider import ScriptedProvider
from tests.support.rows import PASSWORD


def median_ms(act, times):
    def once():
        began = time.perf_counter()
        act()
        return (time.perf_counter() - began) * 1000

    return statistics.median(once() for _ in range(times))


def signed_in(install):
    """Starts the server, and gives the makers of an admin's GET and POST."""
    user = ("user", "add", "a@example.com", "--role", "client_admin", "--password-stdin")
    install.run(*user, stdin=PASSWORD, check=False)  # an install that was kept has it already
    http = install.start().http
    form = Fields(http.get("/sign-in/").text).values
    http.post("/sign-in/", data=form | {"username": "a@example.com", "password": PASSWORD})
    htmx = {"HX-Request": "true", "X-CSRFToken": http.cookies["pointsman_csrf"]}

    def get(path, headers=None):
        return lambda: http.get(path, headers=headers).raise_for_status()

    def post(path, **data):
        return lambda: http.post(path, data=data, headers=htmx).raise_for_status()

    return get, post


def print_table(noun, sizes, measures):
    """`measures` yields a name, what to do, and how often."""
    upstream, results = ScriptedProvider(), defaultdict(list)
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            install = Install(Path(folder) / "home")
            try:
                for name, act, times in measures(install, upstream, size):
                    results[name].append(f"{median_ms(act, times):,.0f}")
            finally:
                install.kill()
    print(f"| ms, by number of {noun} |", " | ".join(f"{size:,}" for size in sizes), "|")
    print("|---" * (len(sizes) + 1) + "|")
    for name, figures in results.items():
        print("|", " | ".join([name, *figures]), "|")
