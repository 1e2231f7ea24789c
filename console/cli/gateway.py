import asyncio
import fcntl
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click

from console import home
from console.cli.base import prepared
from console.cli.serve import listen, run
lazy from console.actions import gateways
lazy from console.detached.follower import Follower
lazy from console.detached.link import HttpLink
lazy from console.detached.messages import Trouble
lazy from console.detached.server import Detached
lazy from console.detached.signing import Verifier
lazy from console.fleet.models import DetachedGateway
lazy from models_registry.proxies import LOOPBACK

ADDRESS = r"(https?)://([\w.-]+|\[[0-9a-fA-F:]+\])(:\d{1,5})?"


@click.group(invoke_without_command=True)
@click.option("--console", "url", metavar="URL", help="The console to obey.")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", default=8001, show_default=True, type=click.IntRange(0, 65535))
@click.option("--allow-http", is_flag=True, help="Reach a console on another machine without TLS.")
@click.pass_context
def gateway(context: click.Context, url: str | None, host: str, port: int, allow_http: bool) -> None:
    """Run a detached gateway. Its commands are for the console's machine.

    It needs POINTSMAN_GATEWAY_TOKEN and POINTSMAN_CONSOLE_KEY, and for each provider
    POINTSMAN_PROVIDER_NAME and POINTSMAN_KEY_NAME. `gateway add` prints them.
    """
    if context.invoked_subcommand:
        return
    url = console_address(url, allow_http)
    token = setting("POINTSMAN_GATEWAY_TOKEN", "pmg_[0-9a-f]{48}")
    verifier = Verifier(setting("POINTSMAN_CONSOLE_KEY", "[0-9a-f]{64}"), token)
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    logging.getLogger("console.detached").setLevel(logging.INFO)
    try:
        with own_folder() as folder, listen(host, port) as listener:
            app = Detached(Follower(folder, verifier, os.environ), partial(HttpLink, url, token))
            asyncio.run(app.greet())
            address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            click.echo(
                f"The gateway is at http://{address}/v1, its console at {url} and its data in {folder}"
            )
            run(listener, 1, lambda: app)
    except (Trouble, OSError) as error:
        raise click.ClickException(str(error)) from None


def console_address(url: str | None, allow_http: bool) -> str:
    if not (found := re.fullmatch(ADDRESS, (url or "").rstrip("/"))):
        raise click.ClickException("Give the console's address, as in --console https://router.example.com")
    if found[1] == "http" and found[2].strip("[]") not in LOOPBACK and not allow_http:
        raise click.ClickException(
            "Over http, the token would travel unencrypted. Use https or --allow-http."
        )
    return found[0]


def setting(name: str, pattern: str) -> str:
    if not re.fullmatch(pattern, value := os.environ.get(name, "").strip()):
        raise click.ClickException(
            f"Set {name} to the value that the console gave when the gateway was added."
        )
    return value


@contextmanager
def own_folder() -> Iterator[Path]:
    os.umask(0o077)
    folder = home.prepare() / "gateway"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            message = f"A gateway is already running on {folder}. Give each its own POINTSMAN_HOME."
            raise click.ClickException(message) from None
        yield folder


@gateway.command("add")
@click.argument("name")
def add_gateway(name: str) -> None:
    """Register a gateway and print its environment. The token is never shown again."""
    with prepared() as actor:
        click.echo(gateways.add(actor, DetachedGateway(name=name)))


@gateway.command("list")
def list_gateways() -> None:
    """List the gateways: name, status, version, last contact and notes."""
    with prepared():
        for each, _, label, notes in gateways.standings():
            seen = each.seen_at.isoformat(timespec="seconds") if each.seen_at else "never"
            cells = (each.name, label, each.report.version or "-", seen, " ".join(notes))
            click.echo("\t".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", cell) for cell in cells))


@gateway.command("revoke")
@click.argument("name")
def revoke_gateway(name: str) -> None:
    """Revoke a gateway. It refuses every call as soon as it hears."""
    with prepared() as actor:
        if not (found := DetachedGateway.objects.filter(name=name, revoked_at=None).first()):
            raise click.ClickException(f"No gateway in use is named {name}.")
        gateways.revoke(actor, found)
    click.echo(f"Revoked {name}.")
