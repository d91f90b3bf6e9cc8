"""The guard: a run that would change more than `max_changes` of a kind waits for a yes."""

from collections.abc import Sequence
from enum import Enum

from gitea_sync.core.prose import people_mentioned
from gitea_sync.core.status import Vocabulary
from gitea_sync.sync.plan.steps import Step


class ChangeKind(Enum):
    CREATES = "create {} issues"
    ISSUE_UPDATES = "update {} issues"
    FILE_UPDATES = "write {} files"


def changes_of(step: Step) -> set[ChangeKind]:
    applies = (step.creates, step.changes_issue, step.changes_file)
    return {change for change, applying in zip(ChangeKind, applies, strict=True) if applying}


def excessive(steps: Sequence[Step], limit: int, vocabulary: Vocabulary) -> dict[ChangeKind, str]:
    """Each kind of change that is over the limit, with what it would do."""
    found = {}
    for change in ChangeKind:
        counted = [step for step in steps if change in changes_of(step)]
        if len(counted) > limit:
            found[change] = _described(change, counted, limit, vocabulary)
    return found


def ways_forward(change: ChangeKind) -> str:
    if change is ChangeKind.CREATES:
        return 'Pass --yes to go ahead or --limit N to do a part, or set create = "open"'
    return "Look with `gitea-sync diff`, then pass --yes to go ahead, or name the bugs"


def _described(change: ChangeKind, steps: list[Step], limit: int, vocabulary: Vocabulary) -> str:
    records = [step.target for step in steps if step.target]
    details = (
        f"{sum(vocabulary.is_closed(record.status) for record in records)} of them closed bugs"
    )
    if change is ChangeKind.CREATES:
        texts = (f"{record.word('status_note')}\n\n{record.text}" for record in records)
        people = len(set().union(*map(people_mentioned, texts)))
        details += f"; {people} {'person' if people == 1 else 'people'} would be mentioned"
    return f"this would {change.value.format(len(steps))} ({details}), and max_changes is {limit}"
