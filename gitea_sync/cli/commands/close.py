"""`close`: give bugs a closed status."""

from typing import Annotated

from typer import Option

from gitea_sync.cli import completion
from gitea_sync.cli.flags import Common, with_flag_groups
from gitea_sync.cli.tracker.frame import SomeBugs
from gitea_sync.cli.tracker.moving import Moving, move


@with_flag_groups
def close(
    bugs: SomeBugs,
    moving: Moving,
    common: Common,
    duplicate_of: Annotated[
        str | None,
        Option(metavar="BUG", help="The bug that they repeat.", autocompletion=completion.bug_ids),
    ] = None,
) -> None:
    """Close bugs in their files, with the folder's own word for it.

    \b
    Example:
      gitea-sync close 1885 --duplicate-of 1740
    """
    move("close", bugs, moving, common, duplicate_of)
