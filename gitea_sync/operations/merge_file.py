"""`merge-file`: what git runs to merge a bug file."""

from pathlib import Path

from gitea_sync.core.state import State
from gitea_sync.files import atomic, bugfile, conflicts
from gitea_sync.files.encoding import read_given
from gitea_sync.local.merging.driver import Driver, Versions
from gitea_sync.operations.inputs import Sources
from gitea_sync.report import Entry, Report
from gitea_sync.settings import loading


def merge_file(
    sources: Sources,
    base: Path,
    ours: Path,
    theirs: Path,
    path: Path | None = None,
    marker_size: int = conflicts.SIZE,
) -> Report:
    """`ours` gets the result. `path` is where the file is in the checkout."""
    cwd = sources.cwd
    with Report("merge-file") as report:
        versions = Versions(*(read_given(cwd / version) for version in (base, ours, theirs)))
        place = path and (cwd / path).parent.resolve() / path.name
        if place and not (sources.config or sources.dir):
            # Git runs the driver at the top of the checkout, and the project may lie below that.
            config = loading.find(place.parent)
            folder = next(folder for folder in (config or place).parents if folder.is_dir())
            sources = Sources(folder, config=config)
        merged = Driver(versions, place, sources.settings(), marker_size).result()
        if merged.data != versions.ours:
            atomic.replace(cwd / ours, versions.ours, merged.data)
        if merged.conflict:
            shown = (path or ours).as_posix()
            bug_id = bugfile.salvage(shown, versions.ours)[0]
            message = f"{shown}: {merged.conflict}"
            report.bugs.append(Entry(bug_id, shown, None, None, State.CONFLICT, message=message))
    return report
