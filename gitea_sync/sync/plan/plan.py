"""The plan of a run: a step for each bug that needs a look."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from gitea_sync.core import remedies
from gitea_sync.core.body.reading import as_it_stands
from gitea_sync.core.decide.summary import Kind
from gitea_sync.core.identity.ids import natural_order
from gitea_sync.core.state import Basis, State
from gitea_sync.errors import BugError, FileChangedError
from gitea_sync.local.scan import summarise_at
from gitea_sync.report import Entry, Report
from gitea_sync.state.files import FileSummary
from gitea_sync.sync.context import Run
from gitea_sync.sync.options import Options
from gitea_sync.sync.plan import scope
from gitea_sync.sync.plan.fixes import Fixes
from gitea_sync.sync.plan.imports import Importer
from gitea_sync.sync.plan.lookup import Lookup
from gitea_sync.sync.plan.references import misleading_references
from gitea_sync.sync.plan.scope import selected
from gitea_sync.sync.plan.steps import ChangeKind, Choice, Create, Hold, Step, Update, entry_of


class Planner:
    """Plans one bug file. Summaries settle what they can, which is all of an idle run."""

    def __init__(self, run: Run) -> None:
        self.run, self.lookup, self.fixes = run, Lookup(run), Fixes(run)

    def is_settled(self, file: FileSummary) -> bool:
        """The quick test. Where it says yes, `step` would find the bug in sync, needing nothing."""
        run = self.run
        issue = run.mirror.summaries.get(file.issue or 0)
        if issue is None or file.hash != issue.hash or file.opted_out or run.options.refresh:
            return False
        for other in run.mirror.naming(file.id):
            if other is not issue and other.kind == Kind.MARKED and other.claim == file.id:
                return False
        revs = [*map(int, issue.revs.split())]
        return (
            file.keys.are_current(issue.number, file.hash, issue.closed, revs, run.rules.vocabulary)
            and (file.id in issue.ids if revs else self._is_as_imported(file, issue.number))
            and not run.index.duplicate(file, file.issue, str)
            and not self.fixes.concern(file.name)
        )

    def step(self, file: FileSummary, choice: Choice | None = None) -> Hold | Create | Update:
        """The plan for one file, from what it holds now.

        Raises `FileChangedError` if it has changed its id since the folder was read, because all
        that the run knows of duplicates and links goes by the old one.
        """
        if hold := self._held(file, choice):
            return hold
        project = self.run.project
        now, bug = summarise_at(project.folder, file.name, project.settings.private)
        if bug and bug.id != file.id:
            raise FileChangedError
        if hold := self._held(now._replace(id=file.id), choice):
            return hold
        from gitea_sync.sync.plan.inspection import inspect  # An idle run loads no YAML parser.
        from gitea_sync.sync.plan.screening import screened

        assert bug is not None  # A file that cannot be read has been held.
        return screened(self.run, bug, inspect(self.run, self.lookup, self.fixes, bug, choice))

    def again(self, bug_id: str, name: str, choice: Choice | None) -> Hold | Create | Update:
        """The plan for a bug of this run, after its file or its issue may have changed."""
        (file,) = (file for file in self.run.index.by_id[bug_id] if file.name == name)
        return self.step(file, choice)

    def _is_as_imported(self, file: FileSummary, number: int) -> bool:
        return file.rev == 0 and not self.lookup.imported_as(file.id, number)

    def _held(self, file: FileSummary, choice: Choice | None) -> Hold | None:
        def hold(state: State, message: str) -> Hold:
            return Hold(file.id, file.name, file.issue, state, message)

        run, shown = self.run, self.run.project.folder.shown
        if file.opted_out:
            return hold(State.SKIPPED, "gitea_sync is false")
        if file.error:
            return hold(State.INVALID, f"{shown(file.name)}:{file.error}")
        number = choice.link if choice and (choice.recreate or choice.link) else file.issue
        if duplicate := run.index.duplicate(file, number, shown):
            return hold(State.DUPLICATE, duplicate)
        if (
            run.project.settings.create == "open"
            and not (file.issue or choice)
            and run.rules.vocabulary.is_closed(file.status)
            and not self.lookup.claimants(file.id)
            and file.name not in self.lookup.adoption.matches
        ):
            return hold(State.SKIPPED, 'closed before its first push, and create = "open"')
        return None


@dataclass
class Plan:
    """`report` says what was found; applying the plan fills in what was done."""

    options: Options
    report: Report
    planner: Planner
    work: list[tuple[Step, Entry]] = field(default_factory=list)
    settled: list[FileSummary] = field(default_factory=list)
    """Files that are in sync and need nothing."""
    barred: set[ChangeKind] = field(default_factory=set)
    """The kinds of change that the guard has stopped."""

    @property
    def run(self) -> Run:
        return self.planner.run

    def add(self, step: Step) -> Entry:
        entry = entry_of(step, self.run)
        self.work.append((step, entry))
        self.report.bugs.append(entry)
        return entry

    def hold(self, instead: Callable[[Step], Hold | None]) -> None:
        """Put each hold that `instead` returns in the place of its step."""
        for place, (step, entry) in enumerate(self.work):
            if hold := instead(step):
                vars(entry).update(vars(entry_of(hold, self.run)))  # The report has this entry too.
                self.work[place] = hold, entry


def make_plan(run: Run, report: Report) -> Plan:
    plan = Plan(run.options, report, planner := Planner(run))
    planner.lookup.find_pastes()
    files, numbers = run.index.files, list(run.mirror.summaries.keys() - run.index.by_number.keys())
    if run.options.bugs:
        files, numbers = selected(run, planner.lookup)
    unsettled: list[FileSummary] = []
    for file in files:
        (plan.settled if planner.is_settled(file) else unsettled).append(file)
    for file in sorted(unsettled, key=lambda file: natural_order(file.id)):
        _plan_file(plan, file)
    _hold_rivals(plan)

    paired = {step.number for step, _ in plan.work}
    paired |= {n for step, _ in plan.work if isinstance(step, Update) for n in step.writes.twins}
    for step in Importer(run, planner.lookup, report).steps(sorted(set(numbers) - paired)):
        plan.add(step)
    if not run.options.bugs:
        for skip in scope.skips(run):
            plan.add(skip)
        scope.tell(run, report)
    report.unlisted = len(plan.settled)
    if run.project.checkout is None:
        found = ((file.name, file.keys) for file in plan.settled)
        run.connection.store.bases.save_found(run.project.folder.path, found)
    _hold_all_in_another_project(plan)
    _explain_takeover(plan)
    if misleading := misleading_references(run, [step for step, _ in plan.work]):
        report.warn(misleading)
    for warning in planner.fixes.warnings:
        report.warn(warning)
    return plan


def _plan_file(plan: Plan, file: FileSummary) -> None:
    try:
        step = plan.planner.step(file)
    except BugError as error:
        failed = not isinstance(error, FileChangedError)
        step = Hold(file.id, file.name, file.issue, State.SKIPPED, str(error), failed=failed)
    if isinstance(step, Hold) and step.state is State.IN_SYNC:
        plan.settled.append(file)
        _remember_in_sync(plan.run, file, step)
        if step.pairing and step.verdict:
            for problem in step.verdict.remote.blocker_problems(step.pairing.issue, plan.run.rules):
                plan.report.warn(f"{file.id}: {problem}; the file keeps it")
    else:
        plan.add(step)


def _remember_in_sync(run: Run, file: FileSummary, step: Hold) -> None:
    """Keep what the issue's marker does not say, since the file may have come from git."""
    if not (step.pairing and step.verdict):
        return
    issue, marker, remote = step.pairing.issue, step.pairing.body.marker, step.verdict.remote
    if marker is None or remote.stale:
        run.connection.store.bases.save(issue, remote.record, as_it_stands(issue, remote))
    if marker is None and file.rev == 0:
        # With no marker, only a file can tell an imported issue's hash. Idle runs reuse it.
        run.mirror.update([run.mirror.summaries[issue.number]._replace(hash=file.hash)])


def _hold_rivals(plan: Plan) -> None:
    """Each file is planned alone, so two that have no keys may have found the same issue."""
    finders = defaultdict[int | None, list[str]](list)
    for step, _ in plan.work:
        if isinstance(step, Update) and not step.file.keys.issue:
            finders[step.number].append(step.name)

    def held(step: Step) -> Hold | None:
        if len(rivals := finders[step.number]) < 2 or step.name not in rivals:
            return None
        names = " and ".join(map(plan.run.project.folder.shown, rivals))
        message = (
            f"#{step.number} matches {names}; if one is a copy, delete it. If this one is that "
            f"bug, run {remedies.resolve(step.id, f'--link {step.number}')}"
        )
        return Hold(step.id, step.name, step.number, State.DUPLICATE, message)

    plan.hold(held)


def _hold_all_in_another_project(plan: Plan) -> None:
    """Create and import nothing if the settings seem to name another project's repository.

    The sign is that a link which gitea-sync made leads to another bug, and that no link is right.
    """
    steps = [step for step, _ in plan.work]
    mismatched = {step.name for step in steps if step.state is State.MISMATCH}
    is_foreign = mismatched and any(f.rev for f in plan.run.index.files if f.name in mismatched)
    paired = (isinstance(s, Update) or (isinstance(s, Hold) and s.pairing) for s in steps)
    if not is_foreign or plan.options.bugs or plan.settled or any(paired):
        return
    message = f"it waits, since {plan.run.repository.name} seems to be another project's"

    def held(step: Step) -> Hold | None:
        name = step.name if isinstance(step, Create) else None
        return Hold(step.id, name, step.number, step.state, message) if step.action else None

    plan.hold(held)


def _explain_takeover(plan: Plan) -> None:
    verdicts = (step.verdict for step, _ in plan.work if isinstance(step, Hold | Update))
    met = [verdict for verdict in verdicts if verdict and verdict.basis is Basis.FIRST_CONTACT]
    held = sum(verdict.state is State.CONFLICT for verdict in met)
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
        if any(isinstance(s, Hold) and s.pairing and s.pairing.adopted for s, _ in plan.work):
            note += " If the files are an older copy of Gitea, use --remote in place of --local."
    plan.report.notes.append(note)
