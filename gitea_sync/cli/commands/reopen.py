"""`reopen`: give bugs an open status."""

from gitea_sync.cli.flags import Common, with_flag_groups
from gitea_sync.cli.tracker.frame import SomeBugs
from gitea_sync.cli.tracker.moving import Moving, move


@with_flag_groups
def reopen(bugs: SomeBugs, moving: Moving, common: Common) -> None:
    """Reopen bugs in their files, with the folder's own word for it.

    \b
    Example:
      gitea-sync reopen 1740 --note "back in 2.4"
    """
    move("reopen", bugs, moving, common)
