"""`doctor`: find what keeps a run from working."""

from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Common, with_flag_groups


@with_flag_groups
def doctor(common: Common) -> None:
    """Test each link from the config to write access.

    \b
    Example:
      gitea-sync doctor
    """
    from gitea_sync.cli.setup.doctor import examine, show

    execute("doctor", common, lambda _: examine(common), show)
