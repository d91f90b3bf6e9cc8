"""`merge-file`: git's merge driver for bug files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Common, with_flag_groups
from gitea_sync.cli.terminal import complain
from gitea_sync.core.state import State
from gitea_sync.errors import UsageError
from gitea_sync.report import Entry, Report

if TYPE_CHECKING:
    from gitea_sync.sync.options import Watcher


@with_flag_groups
def merge_file(
    common: Common,
    base: Annotated[Path, Argument(metavar="BASE", help="The version that both started from.")],
    ours: Annotated[Path, Argument(metavar="OURS", help="Our version. It gets the result.")],
    theirs: Annotated[Path, Argument(metavar="THEIRS", help="Their version.")],
    path: Annotated[
        Path | None, Argument(metavar="[PATH]", help="Where the file is in the checkout.")
    ] = None,
    marker_size: Annotated[
        int, Option(metavar="N", min=1, max=1000, help="The length of conflict markers.")
    ] = 7,
) -> None:
    """Merge three versions of a bug file. Git runs this, once `init` has set it up.

    It needs no server or token. It exits 0 if the merge is clean, and 3 if OURS has a conflict.

    \b
    Example:
      gitea-sync merge-file base.md ours.md theirs.md bugs/bug-1.md
    """
    from gitea_sync.files import atomic, bugfile
    from gitea_sync.local.merging import driver
    from gitea_sync.local.merging.ordinary import Versions

    def job(_: "Watcher") -> Report:
        versions = Versions(*map(_read, (base, ours, theirs)))
        place = path and path.parent.resolve() / path.name
        # Unless a flag says otherwise, the driver finds the config from the file's own place.
        settings = common.settings if common.config or common.dir else None
        result = driver.merge_file(versions, place, settings, marker_size)
        if result.data != versions.ours:
            atomic.replace(ours, versions.ours, result.data)
        report, shown = Report("merge-file"), (path or ours).as_posix()
        if result.conflict:
            bug_id, _issue, _opted_out = bugfile.salvage(shown, versions.ours)
            message = f"{shown}: {result.conflict}"
            report.bugs.append(Entry(bug_id, shown, None, None, State.CONFLICT, message=message))
        return report

    def show(report: Report) -> None:
        for entry in report.bugs:
            complain(f"gitea-sync: {entry.message}")

    execute("merge-file", common, job, show)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}; name three files") from None
