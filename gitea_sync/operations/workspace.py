"""A project with its connection, and runs on them. This is the Python API of the manual."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import ParamSpec, TypeVar

import httpx

from gitea_sync.errors import DamagedStateError, LockedError, SyncError, UsageError
from gitea_sync.local.project import Project
from gitea_sync.report import Report
from gitea_sync.settings.declared import Settings
from gitea_sync.state.database import set_aside
from gitea_sync.state.runlog import RunLog
from gitea_sync.sync.branch import bound_to_branch
from gitea_sync.sync.connection import Connection
from gitea_sync.sync.options import Options, Watcher
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.run import begin, finish
from gitea_sync.sync.upstream.job import sync_upstream

_STATE_FILES = 2
_Arguments = ParamSpec("_Arguments")
_Report = TypeVar("_Report", bound=Report)


class Workspace(Connection):
    """One bug folder and one repository. It can be used for any number of runs."""

    @cached_property
    def project(self) -> Project:
        return Project.of(self.settings)

    def log(self, command: str = "") -> RunLog:
        return self.store.log(self.project.logged_as, command)


def rebuilding(operation: Callable[_Arguments, _Report]) -> Callable[_Arguments, _Report]:
    """For an operation that uses the local state: set a damaged file aside, and begin again."""

    @wraps(operation)
    def tried(*arguments: _Arguments.args, **options: _Arguments.kwargs) -> _Report:
        report, warnings = operation(*arguments, **options), list[str]()
        with report:
            while isinstance(report.error, DamagedStateError) and len(warnings) < _STATE_FILES:
                kept = set_aside(report.error.path)
                warnings += [f"the local state was damaged and is rebuilt; the old one is {kept}"]
                report = operation(*arguments, **options)
        report.warnings[:0] = warnings
        return report

    return tried


def plan(workspace: Workspace, options: Options, report: Report | None = None) -> Plan:
    """Read both sides and decide. Unless it is a dry run, this holds the lock until `apply`."""
    report = report or Report(options.mode.value, options.dry_run)
    return begin(workspace.project, workspace, options, report)


def apply(workspace: Workspace, plan: Plan, watcher: Watcher | None = None) -> Report:
    """Carry out a plan. A failure on the way ends up in the report, beside what was done."""
    return finish(plan, watcher or Watcher())


@rebuilding
def run(
    settings: Settings,
    options: Options,
    watcher: Watcher | None = None,
    *,
    transport: httpx.BaseTransport | None = None,
) -> Report:
    """Plan and apply. Whatever goes wrong is in the report, not raised."""
    report = Report(options.mode.value, options.dry_run)
    with report, Workspace(settings, transport=transport) as workspace:
        project, watcher = workspace.project, watcher or Watcher()
        try:
            if options.upstream:
                sync_upstream(project, workspace, options, watcher, report)
            elif bound_to_branch(project, options, report):  # Otherwise Gitea is not even asked.
                finish(plan(workspace, options, report), watcher)
        except (DamagedStateError, LockedError):
            raise
        except SyncError as error:
            # A run that ends before it writes is logged too, for `status` and `doctor` to show.
            is_mistyped = bool(options.bugs) and isinstance(error, UsageError)
            if not (options.dry_run or is_mistyped):
                workspace.log(report.command).finish(Report(report.command, error=error))
            raise
    return report
