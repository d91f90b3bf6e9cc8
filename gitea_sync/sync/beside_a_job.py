"""A run by hand where a job writes the branch: committed files are the job's to write.

Had both written a file, `git pull` would refuse to overwrite ours. So Gitea is updated at once, and
the sync keys come with the job's commit. That is safe for the reason that a lost write-back is.
"""

from dataclasses import replace

from gitea_sync.core.state import Mode
from gitea_sync.errors import SyncError
from gitea_sync.local.merging import driver_setup
from gitea_sync.local.project import Project
from gitea_sync.report import Report
from gitea_sync.sync.branch import same_command
from gitea_sync.sync.options import Options
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.standing import Standing, standing_of


def limited(
    project: Project, options: Options, standing: Standing, report: Report
) -> tuple[Project, Options]:
    """A file with uncommitted changes must be committed anyway, so it is written as ever.

    Not so without the merge driver: git's own merge would find our keys to clash with the job's.
    """
    checkout, folder = project.checkout, project.folder.path
    assert checkout is not None
    tracked = filter(None, checkout.run("ls-files", "-z", "--", str(folder)).split("\0"))
    left = {checkout.root / name for name in tracked}
    try:
        driver_setup.diagnose(project)
    except SyncError as error:
        report.warn(f"without the merge driver, the job's commits may clash with yours: {error}")
    else:
        left -= checkout.uncommitted(folder)
    names = frozenset(path.relative_to(folder).as_posix() for path in left)
    report.leaves_to_git = True
    if options.mode is Mode.PUSH:
        report.notes.append(f"The job writes the sync keys; use {standing.pull} and `git push`.")
    else:
        note = (
            f"A job syncs {standing.branch} and commits the files, so run {standing.pull} instead."
        )
        if options.bugs and not options.restore:
            now = replace(options, mode=Mode.SYNC, branch=standing.branch, upstream=True)
            note += f" To have it done now, run {same_command(project, now)} before that."
        elif standing.retire:
            note += f" If there is no job any more, say so with `{standing.retire}`."
        report.notes.append(note)
    mode = Mode.PUSH if options.mode.pushes else Mode.PULL
    return replace(project, left_to_job=names), replace(options, mode=mode)


def resolved(plan: Plan) -> None:
    """`resolve` writes committed files as ever, and what it settles the job will hold no more."""
    note = plan.run.connection.store.notes.held(None)
    settled = {entry.id for entry in plan.report.bugs if entry.action and not entry.is_problem}
    note.set({bug: why for bug, why in note.get().items() if bug not in settled})
    if settled and standing_of(plan.run.project).job:
        plan.report.notes.append("Commit that before the next `git pull`, and then `git push`.")
