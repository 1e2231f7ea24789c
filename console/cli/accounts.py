import sys

import click
lazy from axes.utils import reset

from console.cli.base import prepared
lazy from console.accounts.models import ApiKey, User
lazy from console.actions import accounts

password_stdin = click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")


@click.group()
def user() -> None:
    """Manage the people who can sign in."""


@user.command("add")
@click.argument("email")
@click.option("--role", required=True, type=click.Choice(["client_admin", "operator", "analyst"]))
@password_stdin
def add_user(email: str, role: str, password_stdin: bool) -> None:
    """Add a user."""
    with prepared() as actor:
        accounts.add_user(actor, User(email=email, role=role), read_password(password_stdin))
    click.echo(f"Added {email} as {role}.")


@user.command("password")
@click.argument("email")
@password_stdin
def set_password(email: str, password_stdin: bool) -> None:
    """Set a user's password, and lift any lock-out."""
    with prepared() as actor:
        found = User.objects.filter(email=email.lower()).first()
        if found is None:
            raise click.ClickException(f"No user has the email {email}.")
        accounts.set_password(actor, found, read_password(password_stdin))
        reset(username=found.email)
    click.echo(f"Set the password of {email}.")


def read_password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise click.ClickException("There is no terminal to ask for a password on. Use --password-stdin.")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True))


@click.group()
def key() -> None:
    """Manage API keys."""


@key.command("create")
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(["client_admin", "operator", "analyst", "caller"]))
@click.option("--task-class", default="", help="The class of calls that give none.")
@click.option("--agent", default="", help="The agent of every call, whatever its hints say.")
@click.option("--env", default="", help="The env of every call, whatever its hints say.")
def create_key(**fields: str) -> None:
    """Create a key and print it. It is never shown again."""
    with prepared() as actor:
        click.echo(accounts.create_key(actor, ApiKey(**fields)))


@key.command("list")
def list_keys() -> None:
    """List the keys in use: prefix, role and name."""
    with prepared():
        for each in ApiKey.objects.filter(revoked_at=None):
            click.echo(f"{each.prefix}\t{each.role}\t{each.name}")


@key.command("revoke")
@click.argument("name_or_prefix")
def revoke_key(name_or_prefix: str) -> None:
    """Revoke a key."""
    with prepared() as actor:
        found = [k for k in ApiKey.objects.filter(revoked_at=None) if name_or_prefix in (k.name, k.prefix)]
        if len(found) != 1:
            raise click.ClickException(
                f"{len(found)} keys in use match. See `pointsman key list` for prefixes."
            )
        accounts.revoke_key(actor, found[0])
    click.echo(f"Revoked {found[0].name}.")


COMMANDS = [user, key]
