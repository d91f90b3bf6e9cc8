"""`doctor`: find what keeps a run from working."""

from typing import Annotated

from typer import Option

from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Common, with_flag_groups


@with_flag_groups
def doctor(
    common: Common,
    upstream: Annotated[
        bool, Option("--upstream", help="Fail if `sync --upstream` could not push.")
    ] = False,
) -> None:
    """Test each link from the config to the git push.

    \b
    Example:
      gitea-sync doctor
    """
    from gitea_sync.cli.setup.doctor import examine, show

    execute("doctor", common, lambda _: examine(common, upstream=upstream), show)
