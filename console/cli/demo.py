import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import click

from console.cli import serve
from console.cli.base import prepared
lazy from console.demo import story, welcome
lazy from console.demo.providers import Providers
lazy from console.lifespan import calm_the_collector

HOST = "127.0.0.1"
FOREIGN = ("POINTSMAN_", "REDIS_URL", "DATABASE_URL", "CELERY_")


@click.command()
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def demo(port: int) -> None:
    """Try it all on simulated providers, in a throw-away home."""
    with serve.listen(HOST, port) as listener, throw_away_home() as home, prepared("console.demo.settings"):
        click.echo(f"Setting up in {home}, which is deleted at exit.")
        calm_the_collector()
        with Providers() as providers:
            story.play(providers, lambda step: click.echo(f"  {step}"))
            end_in_order()
            with serve.background_work():
                click.echo(welcome.message(f"http://{HOST}:{listener.getsockname()[1]}"))
                serve.run(listener, workers=1)


@contextmanager
def throw_away_home() -> Iterator[str]:
    """Nothing in the environment may lead this process or its children to real data, or off the machine."""
    for name in list(os.environ):
        if name.startswith(FOREIGN) or name.lower().endswith("_proxy"):
            del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="pointsman-demo-") as home:
        os.environ["POINTSMAN_HOME"] = home
        end_at_once(home)
        yield home


def end_at_once(home: str) -> None:
    """While the past is played nothing needs finishing, and an exception could land inside any task."""

    def end(number: int, _: object) -> None:
        shutil.rmtree(home, ignore_errors=True)
        os._exit(128 + number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, end)


def end_in_order() -> None:
    """A server's children must be waited for. A closed terminal ends it as `kill` does."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
