"""`close`: give bugs a closed status."""

from typing import Annotated

from typer import Option

from gitea_sync.cli import completion
from gitea_sync.cli.flags import Common, SomeBugs, with_flag_groups
from gitea_sync.cli.tracker.closing import StateFlags, close_or_reopen


@with_flag_groups
def close(
    bugs: SomeBugs,
    flags: StateFlags,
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
    close_or_reopen("close", bugs, flags, common, duplicate_of)
