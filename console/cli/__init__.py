"""The `pointsman` command. Each command imports what it needs once Django is ready, so `--help` is quick."""

import sys

import click

from console.cli import accounts, benchmark, demo, files, gateway, serve, tasks


@click.group(
    commands=[serve.serve, demo.demo, benchmark.benchmark, tasks.tasks, *files.COMMANDS, *accounts.COMMANDS]
)
@click.version_option(package_name="pointsman")
def pointsman() -> None:
    """Routes LLM calls to the cheapest model that is proven good enough. State lives in POINTSMAN_HOME."""


pointsman.add_command(gateway.gateway)


def main() -> None:
    try:
        pointsman(standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        click.echo(f"Error: {' '.join(error.format_message().split())}", err=True)
        sys.exit(error.exit_code)
    except click.Abort:
        sys.exit(130)
