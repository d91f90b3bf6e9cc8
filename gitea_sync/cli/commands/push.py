"""`push`: files to issues."""

from typing import Annotated

from typer import Option

from gitea_sync.cli.flags import Bugs, Common, WriteFlags, with_flag_groups
from gitea_sync.cli.runs import write


@with_flag_groups
def push(
    writing: WriteFlags,
    common: Common,
    bugs: Bugs = None,
    refresh: Annotated[
        bool, Option("--refresh", help="Redraw issues after a change of settings.")
    ] = False,
) -> None:
    """Create and update issues from the files.

    Where both sides changed, the merge goes into the file too.

    \b
    Example:
      gitea-sync push --dry-run
    """
    write("push", writing, common, bugs=bugs or (), refresh=refresh)
