import fcntl
import resource
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import click

from console.cli.base import prepared

DRAIN_SECONDS = 30
BACKLOG = 4096


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--workers", default=1, type=click.IntRange(1), help="Server processes. Several need REDIS_URL."
)
def serve(host: str, port: int, workers: int) -> None:
    """Serve the console and the gateway, with the worker and the scheduler."""
    with prepared(), shared_state(workers), listen(host, port) as listener, background_work():
        announce(host, listener.getsockname()[1])
        run(listener, workers)


@contextmanager
def background_work() -> Iterator[None]:
    from console.children import supervised

    with (
        supervised("console.writer_process", "ledger's writer"),
        supervised("console.worker_process", "worker"),
    ):
        yield


@contextmanager
def shared_state(workers: int) -> Iterator[None]:
    """Without Redis a gateway's state is in its memory, so there must be only one."""
    from django.conf import settings

    if settings.REDIS_URL:
        import redis

        try:
            redis.Redis.from_url(settings.REDIS_URL, socket_connect_timeout=5).ping()
        except (redis.RedisError, ValueError) as error:
            raise click.ClickException(f"Redis at REDIS_URL cannot be used: {error}") from None
    elif workers > 1:
        raise click.ClickException("Several workers share their state through Redis. Set REDIS_URL.")
    with (settings.HOME / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, (fcntl.LOCK_SH if settings.REDIS_URL else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            message = (
                f"A server is already running on {settings.HOME}. Several need Redis: set REDIS_URL for each."
            )
            raise click.ClickException(message) from None
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        raise click.ClickException(f"Cannot listen on {host}:{port}: {error.strerror}") from None


def announce(host: str, port: int) -> None:
    from django.conf import settings

    from console.actions.accounts import setup_token

    reachable = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    url = settings.PUBLIC_URL or f"http://{reachable}:{port}"
    click.echo(f"Pointsman is at {url}, its gateway at {url}/v1 and its data in {settings.HOME}")
    if token := setup_token():
        click.echo(f"Create the first admin with this one-time link: {url}/setup/{token}/")


def run(
    listener: socket.socket, workers: int, app: str | Callable[[], object] = "console.asgi:Application"
) -> None:
    import uvicorn
    from uvicorn.supervisors import Multiprocess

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
        ws="none",
        backlog=BACKLOG,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than clients and load balancers keep theirs
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    if workers > 1:
        Multiprocess(config, sockets=[listener]).run()
        return
    server = uvicorn.Server(config)
    server.run([listener])
    if not server.started:
        raise click.ClickException("The server could not start.")
