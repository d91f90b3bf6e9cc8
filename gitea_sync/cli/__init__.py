"""The command line. Commands import what they need when they run, so `--help` is quick."""

# ruff: noqa: E402
import gc

# A run is short and keeps most of what it makes, so collecting is mostly wasted time, above all
# during the imports below and at exit.
gc.set_threshold(200_000, 20, 100)

import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command

from gitea_sync.cli import commands
from gitea_sync.cli.boundary import Command, answer_usage_error, execute
from gitea_sync.cli.terminal import without_tokens
from gitea_sync.version import __version__


class CommandGroup(TyperGroup):
    """Typer's versions take their contexts and formatters from different packages, hence `Any`."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands: Any = dict.fromkeys(sorted(commands.BY_NAME))  # Typer lists the keys.

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        """Building every command would take longer than most of them run."""
        if cmd_name not in self.commands:
            return None
        alone = typer.Typer(add_completion=False, rich_markup_mode=None)
        alone.command(cmd_name)(_for_typer(cmd_name, commands.BY_NAME[cmd_name]))
        return get_command(alone)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, commands.BY_NAME))
        for heading, group in commands.GROUPS.items():
            # Each has the first sentence of its help, whole. A narrow terminal wraps it.
            names = [*map(commands.name_of, group)]
            helps = {name: self.get_command(ctx, name).get_short_help_str(200) for name in names}
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), help) for name, help in helps.items()])


def _for_typer(name: str, command: Callable[..., Command]) -> Callable[..., None]:
    """Show each dataclass parameter as that dataclass's own fields."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}
    members = {key: inspect.signature(group).parameters for key, group in groups.items()}
    flat = [p for p in own if p.name not in groups]
    flat += [p for group in members.values() for p in group.values()]

    def run(**flags: Any) -> None:
        values = dict(flags)
        for key, group in groups.items():
            values[key] = group(**{member: values.pop(member) for member in members[key]})
        execute(name, values["common"], command(**values), flags)

    # After a line of `\b`, Typer does not rewrap the paragraph.
    run.__doc__ = (inspect.getdoc(command) or "").replace("\nExample: ", "\n\b\nExample:\n  ")
    vars(run)["__signature__"] = inspect.Signature(flat)
    return run


app = typer.Typer(
    name="gitea-sync",
    cls=CommandGroup,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"gitea-sync {__version__}")
        raise typer.Exit


@app.callback()
def _start(
    directory: Annotated[
        Path | None,
        typer.Option("-C", metavar="DIR", exists=True, file_okay=False, help="Run as if in DIR."),
    ] = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Keep a folder of Markdown bug files and a Gitea repository's issues in step.

    Start with `gitea-sync init`, look with `gitea-sync status`, then run `gitea-sync sync`.
    """
    if directory:
        os.chdir(directory)


def main() -> None:
    # A thread whose reply has arrived should not wait long for one that is parsing.
    sys.setswitchinterval(0.0005)
    try:
        invoke(sys.argv[1:])
    finally:
        gc.freeze()


def invoke(arguments: list[str]) -> None:
    with without_tokens(), answer_usage_error(arguments):
        app(arguments, prog_name="gitea-sync")
