"""The plan of a run: a step for each bug that needs a look."""

import re
from collections import defaultdict
from collections.abc import Iterator

from gitea_sync.core import remedies
from gitea_sync.core.body.prose import decorate, without_code
from gitea_sync.core.body.reading import as_it_stands
from gitea_sync.core.decide.summary import Kind
from gitea_sync.core.identity.ids import leading_number, natural_order, number_in
from gitea_sync.core.state import Basis, State
from gitea_sync.errors import BugError, FileChangedError
from gitea_sync.local.scan import summarise_at
from gitea_sync.report import Entry, Report
from gitea_sync.state.files import FileSummary
from gitea_sync.sync.context import Run
from gitea_sync.sync.plan import scope
from gitea_sync.sync.plan.fixes import Fixes
from gitea_sync.sync.plan.imports import Importer
from gitea_sync.sync.plan.lookup import Lookup
from gitea_sync.sync.plan.steps import ChangeKind, Choice, Create, Hold, Step, Update, entry_of

# With the `#` first, the search skips from one to the next.
_REFERENCE = re.compile(r"#(?<![^\s(\[]#)([0-9]{1,15})(?![\w-])")
_NAMED = 3


class Plan:
    """`report` says what was found; applying the plan fills in what was done.

    Summaries settle what they can, which is all of an idle run.
    """

    def __init__(self, run: Run) -> None:
        self.run, self.options, self.report = run, run.options, run.report
        self.lookup, self.fixes = Lookup(run), Fixes(run)
        self.work: list[tuple[Step, Entry]] = []
        self.settled: list[FileSummary] = []
        """Files that are in sync and need nothing."""
        self.barred: set[ChangeKind] = set()
        """The kinds of change that the guard has stopped."""

    def add(self, step: Step) -> Entry:
        entry = entry_of(step, self.run)
        self.work.append((step, entry))
        self.report.bugs.append(entry)
        return entry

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
        is_as_imported = file.rev == 0 and not self.lookup.imported_as(file.id, issue.number)
        return (
            file.keys.are_current(issue.number, file.hash, issue.closed, revs, run.rules.vocabulary)
            and (file.id in issue.ids if revs else is_as_imported)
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

    def again(self, name: str, choice: Choice | None) -> Hold | Create | Update:
        """The plan for a bug of this run, after its file or its issue may have changed."""
        return self.step(self.run.index.by_name[name], choice)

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
            and not self.lookup.naming(file.id)
            and file.name not in self.lookup.adoption.matches
        ):
            return hold(State.SKIPPED, 'closed before its first push, and create = "open"')
        return None


def make_plan(run: Run) -> Plan:
    plan, report = Plan(run), run.report
    plan.lookup.find_pastes()
    files, numbers = run.index.files, list(run.mirror.summaries.keys() - run.index.by_number.keys())
    if run.options.bugs:
        files, numbers = scope.selected(run, plan.lookup)
    unsettled: list[FileSummary] = []
    for file in files:
        (plan.settled if plan.is_settled(file) else unsettled).append(file)
    unsettled.sort(key=lambda file: natural_order(file.id))
    steps = [*_rivals_held(run, [step for file in unsettled if (step := _step_for(plan, file))])]

    paired = {step.number for step in steps}
    paired |= {n for step in steps if isinstance(step, Update) for n in step.writes.twins}
    steps += Importer(run, plan.lookup).steps(sorted(set(numbers) - paired))
    if not run.options.bugs:
        steps += scope.skips(run)
    if not (run.options.bugs or plan.settled) and _is_another_project(run, steps):
        message = f"it waits, since {run.repository.name} seems to be another project's"
        steps = [
            Hold(s.id, s.name if isinstance(s, Create) else None, s.number, s.state, message)
            if s.action
            else s
            for s in steps
        ]
    for step in steps:
        plan.add(step)
    report.unlisted = len(plan.settled)
    if run.project.checkout is None:
        found = ((file.name, file.keys) for file in plan.settled)
        run.connection.store.bases.save_found(run.project.folder.path, found)
    _explain_takeover(steps, report)
    _warn_of_references(run, steps)
    return plan


def _step_for(plan: Plan, file: FileSummary) -> Step | None:
    """None if a closer look finds the bug settled after all."""
    try:
        step = plan.step(file)
    except BugError as error:
        failed = not isinstance(error, FileChangedError)
        return Hold(file.id, file.name, file.issue, State.SKIPPED, str(error), failed=failed)
    if not (isinstance(step, Hold) and step.state is State.IN_SYNC):
        return step
    assert step.pairing and step.verdict
    plan.settled.append(file)
    run, issue, remote = plan.run, step.pairing.issue, step.verdict.remote
    # What the issue's marker does not say is kept, since the file may have come from git.
    if (marker := step.pairing.body.marker) is None or remote.stale:
        run.connection.store.bases.save(issue, remote.record, as_it_stands(issue, remote))
    if marker is None and file.rev == 0:
        # With no marker, only a file can tell an imported issue's hash. Idle runs reuse it.
        run.mirror.update([run.mirror.summaries[issue.number]._replace(hash=file.hash)])
    for problem in remote.blocker_problems(issue, run.rules):
        run.file_keeps(file.id, problem)
    return None


def _rivals_held(run: Run, steps: list[Step]) -> Iterator[Step]:
    """Each file is planned alone, so two that have no keys may have found the same issue."""
    finders = defaultdict[int | None, list[str]](list)
    for step in steps:
        if isinstance(step, Update) and not step.file.keys.issue:
            finders[step.number].append(step.name)
    for step in steps:
        if len(rivals := finders[step.number]) > 1 and step.name in rivals:
            names = " and ".join(map(run.project.folder.shown, rivals))
            message = (
                f"#{step.number} matches {names}; if one is a copy, delete it. If this one is that "
                f"bug, run {remedies.command('resolve', step.id, f'--link {step.number}')}"
            )
            step = Hold(step.id, step.name, step.number, State.DUPLICATE, message)
        yield step


def _is_another_project(run: Run, steps: list[Step]) -> bool:
    """The sign is that a link which gitea-sync made leads to another bug, and no link is right."""
    mismatched = {step.name for step in steps if step.state is State.MISMATCH}
    is_foreign = mismatched and any(f.rev for f in run.index.files if f.name in mismatched)
    return bool(is_foreign) and not any(isinstance(s, Hold | Update) and s.pairing for s in steps)


def _explain_takeover(steps: list[Step], report: Report) -> None:
    verdicts = (step.verdict for step in steps if isinstance(step, Hold | Update))
    if met := sum(bool(verdict and verdict.basis is Basis.FIRST_CONTACT) for verdict in verdicts):
        report.notes.append(
            f"First contact with {met} of the issues: they have no gitea-sync marker, and nothing "
            "tells which side changed. This is a one-time step. Closes, labels and assignees set "
            "on Gitea are kept, and the file's title and text win where nothing would be lost. If "
            "many conflict, `gitea-sync resolve --local --all` lets the files win (use --remote if "
            "they are an older copy of Gitea); `gitea-sync log --patch` keeps what that replaces."
        )


def _warn_of_references(run: Run, steps: list[Step]) -> None:
    """Warn of a `#2` in a new bug where bug 2 is not issue 2.

    The text is sent as it is, because teammates write `#2` too, and mean the issue.
    """
    if not (creates := [step for step in steps if isinstance(step, Create)]):
        return
    issues = {step.name: step.number for step in steps if step.name}
    issues |= {step.name: number for number, step in enumerate(creates, run.mirror.newest + 1)}
    # Once a folder is on Gitea, its authors know `bug-2` from `#2`. Bare numbers stay ambiguous.
    is_first = not any(file.rev for file in run.index.files)
    files = (file for file in run.index.files if is_first or leading_number(file.id))
    numbers = [(number_in(file.id), str(file.issue or issues.get(file.name))) for file in files]
    wrong = {bug for bug, _ in numbers} - {bug for bug, issue in numbers if bug == issue}
    found = []
    for step in creates:
        if wrong.intersection(_REFERENCE.findall(text := step.target.text)):
            linked = _REFERENCE.findall(without_code(decorate(text, {}) or text))
            found += [f"#{digits} in {step.id}" for digits in sorted({*linked}) if digits in wrong]
    if not found:
        return
    more = f" and {len(found) - _NAMED} more" if found[_NAMED:] else ""
    run.report.warn(
        f"{', '.join(found[:_NAMED])}{more} will lead to Gitea's issue of that number, which is "
        "another bug. Where the bug of that number is meant, link to its file: [bug-2](bug-2.md)"
    )
