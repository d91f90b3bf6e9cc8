"""Remember the bugs that Gitea keeps failing on, so that they are not sent again on every run."""

from datetime import timedelta
from typing import NamedTuple

from gitea_sync.core.times import moment, timestamp
from gitea_sync.errors import BugError
from gitea_sync.gitea.failures import is_lasting
from gitea_sync.sync.context import Run
from gitea_sync.sync.plan.steps import Import, Writing

_WAITS = (timedelta(0), timedelta(hours=1), timedelta(hours=4), timedelta(days=1))
"""How long a bug waits after one failed run, after two in a row, and so on."""


class _Setback(NamedTuple):
    record_hash: str
    runs: int
    until: str
    cause: str


class Setbacks:
    def __init__(self, run: Run) -> None:
        self._now = run.now
        self._note = run.connection.store.notes.setbacks(run.project.folder.path)
        self._known = {bug_id: _Setback(*values) for bug_id, values in self._note.get().items()}
        self._insists = bool(run.options.bugs) or run.options.full

    def reason_to_wait(self, step: Writing) -> str | None:
        setback = self._of(step)
        if not setback or setback.until <= timestamp(self._now):
            return None
        # A person who has just settled the bug with `resolve` wants it sent now.
        is_chosen = not isinstance(step, Import) and step.choice is not None
        return None if self._insists or is_chosen else _worded(setback)

    def failed(self, step: Writing, fault: BugError) -> str:
        """Returns what to report. It stays the same while the bug waits, so cron mails it once."""
        earlier = self._of(step)
        runs = earlier.runs + 1 if earlier else 1
        if is_lasting(fault):
            runs = len(_WAITS)  # Only an edit can help, so it gets the longest wait at once.
        until = timestamp(self._now + _WAITS[min(runs, len(_WAITS)) - 1])
        self._known[step.id] = setback = _Setback(step.target.hash, runs, until, str(fault))
        self._save()
        return _worded(setback) if runs > 1 else setback.cause

    def passed(self, step: Writing) -> None:
        if self._known.pop(step.id, None):
            self._save()

    def _of(self, step: Writing) -> _Setback | None:
        """An edit may have mended it, so a setback holds for one version of a bug only."""
        setback = self._known.get(step.id)
        return setback if setback and setback.record_hash == step.target.hash else None

    def _save(self) -> None:
        self._note.set({bug_id: list(setback) for bug_id, setback in self._known.items()})


def _worded(setback: _Setback) -> str:
    return (
        f"{setback.cause}. It is sent again when it changes, when a command names it, or after "
        f"{moment(setback.until)}"
    )
