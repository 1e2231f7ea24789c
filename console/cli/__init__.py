"""The `pointsman` command. Its imports are lazy, as models need Django set up and `--help` does not."""

import sys

import click

from console.cli import accounts, backup, benchmark, demo, files, gateway, roles, serve, tasks


@click.group(
    commands=[serve.serve, demo.demo, benchmark.benchmark, tasks.tasks, *files.COMMANDS, *accounts.COMMANDS]
)
@click.version_option(package_name="pointsman")
def pointsman() -> None:
    """Routes LLM calls to the cheapest model that is proven good enough. State lives in POINTSMAN_HOME."""


for command in (gateway.gateway, *roles.COMMANDS, *backup.COMMANDS):
    pointsman.add_command(command)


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
