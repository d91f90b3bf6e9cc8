"""`sync`: both directions at once."""

from gitea_sync.cli.flags import Bugs, Common, Writing, with_flag_groups
from gitea_sync.cli.runs import write


@with_flag_groups
def sync(writing: Writing, common: Common, bugs: Bugs = None) -> None:
    """Push and pull, from one plan. This is the cron command.

    \b
    Example:
      gitea-sync sync --quiet --branch main --commit
    """
    write("sync", writing, common, bugs=bugs or ())
