"""The command line's entry point."""

import pkgutil
from importlib import import_module
from typing import Annotated

import typer

from retold.cli import commands


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"retold {version('retold')}")
        raise typer.Exit


def _retold(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """See how text spreads: near copies, travelling passages, and who had them first."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_retold,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for module in pkgutil.iter_modules(commands.__path__):
        command = getattr(import_module(f"{commands.__name__}.{module.name}"), module.name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=module.name)
        else:
            app.command()(command)
    return app


def main() -> None:
    build_app()(prog_name="retold")
