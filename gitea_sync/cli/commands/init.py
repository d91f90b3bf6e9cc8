"""`init`: write the config, save the token, and set the merge driver up."""

from typing import Annotated

from typer import Option

from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Common, with_flag_groups


@with_flag_groups
def init(
    common: Common,
    no_git: Annotated[bool, Option("--no-git", help="Do not set the merge driver up.")] = False,
) -> None:
    """Write gitea-sync.toml, save the token, and set git up.

    In a clone, it finds the server, the repository and the bug folder by itself.

    \b
    Example:
      gitea-sync init --url https://git.example.com --repo team/scheduler
    """
    from gitea_sync.cli.setup.init import initialise, show

    execute("init", common, lambda _: initialise(common, git=not no_git), show)
