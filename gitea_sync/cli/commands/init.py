"""`init`: write the config, and save the token."""

from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Common, with_flag_groups


@with_flag_groups
def init(common: Common) -> None:
    """Write gitea-sync.toml, and save the token.

    In a clone, it finds the server, the repository and the bug folder by itself.

    \b
    Example:
      gitea-sync init --url https://git.example.com --repo team/scheduler
    """
    from gitea_sync.cli.setup.init import initialise, show

    execute("init", common, lambda _: initialise(common), show)
