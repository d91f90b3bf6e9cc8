"""The work of a run grows in proportion to what it has to do. Work is counted, and not timed."""

import cProfile
import pstats

from gitea_sync.state.database import Database
from tests.support import hosting


def test_importing_issues(clone, tracker, monkeypatch):
    stored, insert = [], Database.insert

    def counting(database, table, rows):
        rows = list(rows)
        stored.extend(len(value) for row in rows for value in row if isinstance(value, str))
        insert(database, table, rows)

    def work_for_each(count):
        for number in range(count):
            tracker.open(f"report {number:03}")
        stored.clear()
        with cProfile.Profile() as profile:
            clone.run("pull", "--yes")
        return pstats.Stats(profile).total_calls / count, sum(stored) / count

    monkeypatch.setattr(Database, "insert", counting)
    work_for_each(1)  # This one pays for the modules.
    (calls, size), (more_calls, larger_size) = work_for_each(15), work_for_each(150)
    assert len(list(clone.bugs.glob("issue-*.md"))) == 166
    assert more_calls < 1.1 * calls and larger_size < 1.1 * size


def test_the_job_asks_about_ignore_rules_once_for_all_imports(clone, tracker, tmp_path):
    hosting.on_disk(clone)
    (clone.root / ".gitignore").write_text("bugs/issue-?.md\n")
    for number in range(20):
        tracker.open(f"report {number:03}")
    hosting.wrap_git(clone, f'case "$*" in *check-ignore*) echo >> {tmp_path}/asked;; esac')
    assert clone.json("sync", "--upstream").json["counts"]["skipped"] == 9
    assert len((tmp_path / "asked").read_text()) < 10
