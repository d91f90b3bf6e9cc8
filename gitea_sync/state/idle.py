"""What idle runs found, each kept for as long as nothing else in the local state changes.

The *generation* counts those changes. Triggers raise it (see `migrations`), so it is right
whichever code writes, and wherever a run is killed.
"""

import json
from dataclasses import asdict
from typing import NamedTuple

from gitea_sync.core.state import State
from gitea_sync.report import Action, Entry, Report
from gitea_sync.state.database import Database


class IdleRun(NamedTuple):
    local: str
    """One digest of the files' stats, git's HEAD and the token, as they were."""
    expires: float
    """When the daily listing of all issues is due, by this machine's clock."""
    issues: int
    comments: int
    """How many the issues say that they have."""
    last_edits: list[str]
    """The latest `updated_at`s, for the cursor."""
    report: Report


class IdleRuns:
    def __init__(self, database: Database) -> None:
        self._database = database

    def generation(self) -> int:
        return int(self._database.query("SELECT number FROM generation")[0][0])

    def get(self, job: str, generation: int) -> IdleRun | None:
        sql = "SELECT run FROM idle_runs WHERE job = ? AND generation = ?"
        for (text,) in self._database.query(sql, job, generation):
            with self._database.decoding():
                *values, report = json.loads(text)
                report["bugs"] = [_entry(Entry(**entry)) for entry in report["bugs"]]
                return IdleRun._make([*values, Report(**report)])
        return None

    def keep(self, job: str, generation: int, run: IdleRun) -> None:
        text = json.dumps([*run[:-1], asdict(run.report)])
        with self._database.transaction():
            self._database.query("DELETE FROM idle_runs WHERE generation < ?", generation)
            self._database.insert("idle_runs", [(job, generation, text)])


def _entry(entry: Entry) -> Entry:
    entry.state, entry.planned = State(entry.state), entry.planned and Action(entry.planned)
    return entry
