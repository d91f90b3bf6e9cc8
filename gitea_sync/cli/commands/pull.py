"""`pull`: issues to files."""

from typing import Annotated

from typer import Option

from gitea_sync.cli.flags import Bugs, Common, WriteFlags, with_flag_groups
from gitea_sync.cli.runs import write


@with_flag_groups
def pull(
    writing: WriteFlags,
    common: Common,
    bugs: Bugs = None,
    restore: Annotated[bool, Option("--restore", help="Rebuild the files of orphans.")] = False,
) -> None:
    """Update the files from Gitea, and import new issues.

    It never writes to Gitea.

    \b
    Example:
      gitea-sync pull '#42'
    """
    write("pull", writing, common, bugs=bugs or (), restore=restore)
