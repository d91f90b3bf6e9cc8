"""Local state 1 to 2, on files made with the released schema."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from gitea_sync.core.issue import Meaning
from gitea_sync.core.record import Record
from gitea_sync.errors import SyncError
from gitea_sync.state import migrations
from gitea_sync.state.database import Database, record_column
from gitea_sync.state.store import Store

PATH, FOLDER = Path("state.sqlite"), Path("/bugs")
BEFORE, AFTER = Record("t", "before"), Record("t", "after")


def version_1(run=7, started="2026-01-01T00:00:00Z"):
    with closing(Database(PATH, migrations.CACHES[:1])) as old:
        old.insert("runs", [(run, started, "sync", str(FOLDER), 0, None)])
        versions = (record_column(BEFORE), None, record_column(AFTER), None)
        old.insert("changes", [(run, "bug-1", "bug-1.md", 1, "pulled", *versions)])
        success = json.dumps({"time": started, "command": "sync"})
        old.insert("meta", [(f"success in {FOLDER}", success), ("cursor", '"then"')])
        seen = {"title": "t", "closed": False, "labels": {"4": ["tags", "ui"]}}
        seen |= {"assignees": ["mate"], "milestone": 2}
        old.insert("bases", [(1, AFTER.hash, record_column(AFTER), 0, json.dumps(seen))])


def logged():
    with closing(Store(PATH)) as store:
        log = store.log(FOLDER)
        return {run.id: [c.file_before for c in log.changes(run)] for run in log.runs(None)}


def test_everything_is_kept():
    version_1()
    assert logged() == {7: [BEFORE]}
    with closing(Store(PATH)) as store:
        assert store.log(FOLDER).last("success")["command"] == "sync"
        assert store.notes.cursor.get() == "then"
        assert store.bases.record(1, AFTER.hash) == AFTER
        snapshot = store.bases.snapshot(1, AFTER.hash)
    assert (snapshot.title, snapshot.labels) == ("t", {4: Meaning("tags", "ui")})
    assert snapshot.sidebar.to_json() == {"assignees": ("mate",), "milestone": 2}


def test_a_crash_after_the_log_was_copied_loses_and_doubles_nothing(monkeypatch):
    version_1()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(migrations, "_recode_snapshots", lambda caches: 1 / 0)
        Store(PATH)
    assert logged() == {7: [BEFORE]}


def test_runs_from_a_spell_with_the_release_follow_the_others():
    version_1()
    logged()
    PATH.unlink()
    version_1(run=1, started="2026-02-02T00:00:00Z")
    assert logged() == {8: [BEFORE], 7: [BEFORE]}


def test_a_newer_format_is_refused_and_left_alone():
    Database(PATH, [*migrations.CACHES, lambda database: None]).close()
    before = PATH.read_bytes()
    with pytest.raises(SyncError, match="from a newer gitea-sync"):
        Store(PATH)
    assert PATH.read_bytes() == before
