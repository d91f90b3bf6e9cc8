"""What `status` adds to a plan: the two sides' names, the bugs in sync and the last run."""

from gitea_sync.cli import output
from gitea_sync.cli.terminal import say
from gitea_sync.core.identity import natural_order
from gitea_sync.core.state import State
from gitea_sync.core.times import moment
from gitea_sync.report import Report
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.plan.steps import Hold, Import


def complete(plan: Plan, *, everything: bool) -> None:
    report, run, folder = plan.report, plan.run, plan.run.project.folder
    for step, entry in plan.work:
        if isinstance(step, Import):
            entry.path = None  # It has no file yet.
    if everything:
        report.unlisted = 0
        for file in sorted(plan.settled, key=lambda file: natural_order(file.id)):
            plan.add(Hold(file.id, file.name, file.issue, State.IN_SYNC))
    report.extra |= {"dir": folder.shown(), "repository": run.repository.url}
    report.extra |= run.connection.store.log(folder.path).last()
    if run.options.offline:
        report.notes.append("Offline: Gitea's side is as it was last seen.")


def show(report: Report, *, long: bool) -> None:
    if "dir" in report.extra:
        say(f"Folder {report.extra['dir']}, repository {report.extra['repository']}")
        success, error = report.extra["last_success"], report.extra["last_error"]
        if success:
            say(f"Last successful run: {success['command']}, {moment(success['time'])}")
        if error:
            is_past = success and success["time"] >= error["time"]
            say(
                f"Last error: {moment(error['time'])}: {error['message']}",
                "dim" if is_past else "red",
            )
        say()
    output.show(report, long=long)
