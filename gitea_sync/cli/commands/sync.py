"""`sync`: both directions at once."""

from gitea_sync.cli.flags import Bugs, Common, Upstream, WriteFlags, with_flag_groups
from gitea_sync.cli.runs import write


@with_flag_groups
def sync(
    writing: WriteFlags, common: Common, bugs: Bugs = None, upstream: Upstream = False
) -> None:
    """Push and pull, from one plan. This is the cron command.

    \b
    Example:
      gitea-sync sync --upstream --quiet --remind 24
    """
    write("sync", writing, common, bugs=bugs or (), upstream=upstream)
