import os
import resource
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import reduce

import click
lazy import uvicorn
lazy from django.conf import settings
lazy from uvicorn.supervisors import Multiprocess

from console.cli.base import prepared
lazy from console import locks
lazy from console.actions.accounts import setup_token
lazy from console.children import supervised
lazy from console.connection import DRAIN_SECONDS, Connection
lazy from console.readiness import LINGER, redis_trouble
lazy from routing.ledger import spools
lazy from routing.ledger.sharing import SharingWriter

BACKLOG = 4096


def server_options[Command: Callable[..., None]](linger: int) -> Callable[[Command], Command]:
    options = [
        click.option("--host", default="127.0.0.1", show_default=True),
        click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535)),
        click.option(
            "--workers", default=1, type=click.IntRange(1), help="Server processes. Several need REDIS_URL."
        ),
        click.option(
            "--linger",
            default=linger,
            show_default=True,
            type=click.IntRange(0, 3600),
            help="Seconds after SIGTERM in which calls are still taken while /readyz says no.",
        ),
    ]
    return lambda command: reduce(lambda so_far, option: option(so_far), reversed(options), command)


@click.command()
@server_options(linger=0)
def serve(host: str, port: int, workers: int, linger: int) -> None:
    """Serve the console and the gateway, with the worker and the scheduler."""
    with prepared():
        serve_beside(background_work(), host, port, workers, linger)


def serve_beside(
    children: AbstractContextManager[None], host: str, port: int, workers: int, linger: int
) -> None:
    os.environ[LINGER] = str(linger)
    with shared_state(workers), listen(host, port) as listener, children:
        announce(host, listener.getsockname()[1])
        run(listener, workers)


@contextmanager
def background_work() -> Iterator[None]:
    with ledger_writer(), supervised("console.worker_process", "worker", "worker", "scheduler"):
        yield


def ledger_writer() -> AbstractContextManager[None]:
    return supervised("console.writer_process", "ledger's writer")


@contextmanager
def shared_state(workers: int) -> Iterator[None]:
    """Without Redis a gateway's state is in its memory, so there must be only one."""
    check_redis()
    if workers > 1 and not settings.REDIS_URL:
        raise click.ClickException("Several workers share their state through Redis. Set REDIS_URL.")
    try:
        with locks.held(locks.SERVING, shared=bool(settings.REDIS_URL)):
            # With no other server running, any other spool has been left behind.
            warn_of(spools.unheard(settings.SPOOL_DIR, spools.SILENT_SECONDS if settings.REDIS_URL else 0))
            if settings.REDIS_URL:
                share_spend_so_far()
            yield
    except locks.Taken:
        where = "this database" if settings.DATABASE_URL else settings.HOME
        message = f"A server is already running on {where}. Several need Redis: set REDIS_URL for each."
        raise click.ClickException(message) from None


def share_spend_so_far() -> None:
    """Or a new server would be ready, and yet refuse calls under a budget until its writer had started."""
    SharingWriter(settings.SPOOL_DIR, settings.REDIS_URL).drain_until_shared()


def check_redis() -> None:
    if settings.REDIS_URL and (trouble := redis_trouble(settings.REDIS_URL)):
        raise click.ClickException(f"Redis at REDIS_URL cannot be used: {trouble}")


def warn_of(machines: list[str]) -> None:
    if machines:
        click.echo(
            f"Warning: the spool of {', '.join(machines)} may have records that the ledger lacks. Start a "
            "server on its home, or run `pointsman drain` there.",
            err=True,
        )


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}:{port}: {error.strerror}") from None


def announce(host: str, port: int) -> None:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    url = settings.PUBLIC_URL or f"http://{reachable}:{port}"
    click.echo(f"Pointsman is at {url}, its gateway at {url}/v1 and its data in {settings.HOME}")
    if token := setup_token():
        click.echo(f"Create the first admin with this one-time link: {url}/setup/{token}/")


def run(
    listener: socket.socket, workers: int, app: str | Callable[[], object] = "console.asgi:Application"
) -> None:
    class Workers(Multiprocess):
        def terminate_all(self) -> None:
            listener.close()  # or callers would queue on it, unanswered, once the workers had closed theirs
            super().terminate_all()

    # Each stream holds two sockets, and the usual soft limit is 1,024.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    # uvicorn raises the signal again once it has drained; the writer must still be waited for.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    config = uvicorn.Config(
        app,
        factory=True,
        workers=workers,
        lifespan="on",
        http=Connection,
        ws="none",
        backlog=BACKLOG,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than clients and load balancers keep theirs
        timeout_worker_healthcheck=60,  # on a busy machine a slow start is no reason to begin again
        timeout_graceful_shutdown=DRAIN_SECONDS + 3,  # a last resort: each connection ends itself
    )
    if workers > 1:
        Workers(config, sockets=[listener]).run()
        return
    server = uvicorn.Server(config)
    server.run([listener])
    if not server.started:
        raise click.ClickException("The server could not start.")
