"""`reopen`: give bugs an open status."""

from gitea_sync.cli.flags import Common, SomeBugs, with_flag_groups
from gitea_sync.cli.tracker.closing import StateFlags, close_or_reopen


@with_flag_groups
def reopen(bugs: SomeBugs, flags: StateFlags, common: Common) -> None:
    """Reopen bugs in their files, with the folder's own word for it.

    \b
    Example:
      gitea-sync reopen 1740 --note "back in 2.4"
    """
    close_or_reopen("reopen", bugs, flags, common)
