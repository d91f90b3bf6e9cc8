"""Read both sides and make the plan."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from gitea_sync.core.identity import natural_order
from gitea_sync.core.record import word_key
from gitea_sync.core.state import Basis, State
from gitea_sync.errors import BugError
from gitea_sync.local.scan import FileSummary, scan
from gitea_sync.report import Action, Report
from gitea_sync.sync.options import Options
from gitea_sync.sync.plan.imports import Strays
from gitea_sync.sync.plan.index import Index
from gitea_sync.sync.plan.planner import Planner
from gitea_sync.sync.plan.steps import Plan, Step
from gitea_sync.sync.workspace import Workspace


def gather(workspace: Workspace, options: Options, report: Report) -> Plan:
    folder, private = workspace.folder, workspace.settings.private
    with ThreadPoolExecutor(1) as pool:  # The files are read while Gitea is waited for.
        scanning = pool.submit(scan, folder, folder.names(), workspace.store, private)
        if options.offline:
            workspace.go_offline()
        else:
            _refresh(workspace, options)
        files = scanning.result()
    _learn_statuses(workspace, files, report)
    index = Index(workspace, files)
    plan = Plan(options, report, Planner(workspace, index, options))

    numbers = list(workspace.mirror.summaries.keys() - index.by_number.keys())
    if options.bugs:
        files, numbers = index.select(options.bugs)
    unsettled: list[FileSummary] = []
    for file in files:
        (plan.settled if plan.planner.is_settled(file) else unsettled).append(file)
    for file in sorted(unsettled, key=lambda file: natural_order(file.id)):
        _plan_file(plan, file)
    paired = {number for step, _ in plan.work for number in (step.number, *step.twins)}
    strays = sorted(set(numbers) - paired)
    for step in Strays(plan.planner).steps(strays, named=bool(options.bugs)):
        plan.add(step)
    report.unlisted = len(plan.settled)
    _explain_takeover(plan)
    return plan


def _refresh(workspace: Workspace, options: Options) -> None:
    workspace.connect()
    if options.mode.pushes and not options.dry_run:
        workspace.require_writable()
    mirror = workspace.mirror
    mirror.refresh(workspace.api, workspace.now, full=options.full)
    if mirror.listed_in_full or mirror.changed:
        workspace.forget_answers("" if mirror.listed_in_full else "member")


def _plan_file(plan: Plan, file: FileSummary) -> None:
    try:
        step = plan.planner.step(file)
    except BugError as error:
        entry = plan.add(Step(file.id, file.name, file.issue, State.SKIPPED, str(error)))
        entry.action = Action.FAILED
        return
    if step.state is not State.IN_SYNC or step.action:
        if step.creates:
            step.file = None  # It is read again when its turn comes; a first push may be huge.
        plan.add(step)
        return
    plan.settled.append(file)
    mirror = plan.planner.workspace.mirror
    if step.number and step.body and not step.body.marker and file.rev == 0:
        # With no marker, only a file can tell an imported issue's hash. Idle runs reuse it.
        mirror.update([mirror.summaries[step.number]._replace(hash=file.hash)])


def _learn_statuses(workspace: Workspace, files: list[FileSummary], report: Report) -> None:
    counts = Counter(file.status for file in files if not file.opted_out)
    workspace.vocabulary = vocabulary = workspace.settings.status.vocabulary(counts.elements())
    unknown = {word_key(word): word for word in counts if not vocabulary.knows(word)}
    for word in unknown.values():
        report.warn(
            f'the status "{word}" is unknown, and counts as open; add it to status.open, or to '
            "status.closed and run `gitea-sync push --refresh`"
        )


def _explain_takeover(plan: Plan) -> None:
    met = [s for s, _ in plan.work if s.verdict and s.verdict.basis is Basis.FIRST_CONTACT]
    held = sum(step.state is State.CONFLICT for step in met)
    if not met:
        return
    note = (
        f"First contact with {len(met)} of the issues: they have no gitea-sync marker, and "
        "nothing tells which side changed. This is a one-time step. Closes, labels and assignees "
        "set on Gitea are kept, and the file's title and text win where nothing would be lost."
    )
    if held:
        note += (
            f" For the {held} in conflict, `gitea-sync resolve --local --all` lets the files win; "
            "`gitea-sync log --patch` keeps what that replaces."
        )
    plan.report.notes.append(note)
