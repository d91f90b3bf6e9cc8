"""The guard: a run that would change more than `max_changes` of a kind waits for a yes."""

from gitea_sync.core.body.prose import people_mentioned
from gitea_sync.core.record import Record
from gitea_sync.report import Entry
from gitea_sync.sync.branch import same_command
from gitea_sync.sync.context import Run
from gitea_sync.sync.options import Watcher
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.plan.steps import ChangeKind, Create, Hold, Writing

_STRAYS = 2
"""So many files with no known status are no sign of a misread tracker, and get a warning."""


def admitted(plan: Plan, watcher: Watcher) -> list[tuple[Writing, Entry]]:
    """The work that may go ahead. The kinds of change that may not are entered in the plan.

    It also applies `--limit`, and enters in the report whatever has to wait.
    """
    options, report, run = plan.options, plan.report, plan.run
    work = [(step, entry) for step, entry in plan.work if not isinstance(step, Hold)]
    if options.limit is not None:
        later = [entry for step, entry in work if isinstance(step, Create)][options.limit :]
        for entry in later:
            entry.planned = None
        work = [(step, entry) for step, entry in work if entry.planned]
        if later:
            report.notes.append(f"--limit leaves {len(later)} new for a later run.")
    plan.barred = barred = set()
    for change in () if options.yes else ChangeKind:
        records = [step.target for step, _ in work if change in step.kinds]
        cause = _objection(change, records, run)
        if cause and (options.dry_run or not watcher.confirm(cause)):
            barred.add(change)
            yes = same_command(run.project, options, "--yes")
            ways = f"Look with `gitea-sync diff`, then run {yes} to go ahead, or name the bugs"
            if change is ChangeKind.CREATES:
                ways = f'Run {yes} to go ahead, or --limit N to do a part, or set create = "open"'
            report.waiting.append(f"{cause}. {ways}")
    return [item for item in work if not item[0].kinds & barred]


def _objection(change: ChangeKind, records: list[Record], run: Run) -> str | None:
    vocabulary, limit = run.rules.vocabulary, run.project.settings.max_changes
    if change is ChangeKind.CREATES and not run.index.by_number:
        # A tracker whose statuses cannot be read must not be created all open.
        unread = [r.status for r in records if not (r.status and vocabulary.knows(r.status))]
        if len(unread) > _STRAYS:
            words = ", ".join(sorted({f'"{word}"' if word else "none" for word in unread})[:5])
            return (
                f"this would create {len(records)} issues, {len(unread)} of them as open because "
                f"their status is missing or unknown ({words}); give each file a `status`, or add "
                "the words to status.open or status.closed"
            )
    if len(records) <= limit:
        return None
    still_open = [record for record in records if not vocabulary.is_closed(record.status)]
    details = f"{len(records) - len(still_open)} of them closed bugs"
    if change is ChangeKind.CREATES:  # A bug that is created closed notifies nobody.
        texts = (f"{record.word('status_note')}\n\n{record.text}" for record in still_open)
        people = len(set().union(*map(people_mentioned, texts)))
        details += f"; {people} {'person' if people == 1 else 'people'} would be mentioned"
    return f"this would {change.value.format(len(records))} ({details}), and max_changes is {limit}"
