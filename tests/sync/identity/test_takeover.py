"""Files that an earlier script linked: foreign hashes, and issues with no marker."""

import pytest

from tests.support import bugs


def linked_by_a_script(clone, tracker, number, body=bugs.TEXT, **fields):
    issue = tracker.open(f"bug-{number}: worker {number} hangs", body, user="owner")
    keys = {
        "gitea_issue": issue,
        "gitea_synced_status": "open",
        "gitea_synced_hash": "097b7ddb90dd",
    }
    clone.add(number, **fields, **keys)


def test_more_files_than_the_guard_allows_take_one_sync_and_one_resolve(clone, tracker):
    for number in range(1, 61):
        table = "| status | open |\n\n" if number % 10 == 0 else ""
        linked_by_a_script(clone, tracker, number, table + bugs.TEXT, severity="leak")
    tracker.edit(1, state="closed")
    tracker.edit(10, state="closed", assignees=["mate"])
    tracker.label(10, "customer")
    tracker.label(2, "severity/crash")

    result = clone.json("sync", code=3)
    assert result.json["counts"]["conflict"] == 6
    assert "one-time" in result.json["notes"][0] and "--local --all" in result.json["notes"][0]
    clone.run("resolve", "--local", "--all")
    clone.assert_idle()

    issues = tracker.issues()
    assert len(issues) == 60 and all("gitea-sync v2" in issue["body"] for issue in issues)
    assert [issue["number"] for issue in issues if issue["state"] == "closed"] == [1, 10]
    assert tracker.labels(10) == {"customer", "severity/leak"}
    assert tracker.labels(2) == {"severity/crash"}
    assert issues[9]["assignee"]["login"] == "mate"
    assert clone.record(10).fields == {
        "status": "fixed",
        "severity": "leak",
        "tags": ["customer"],
        "assignees": ["mate"],
    }
    assert "-| status | open |" in clone.run("log", "--patch").out


def test_the_file_wins_where_the_issue_has_only_its_past(clone, tracker):
    linked_by_a_script(clone, tracker, 1)
    clone.commit()
    clone.replace("None yet.", "The fix.")
    clone.replace('status: "open"', 'status: "fixed"')
    clone.run("sync")
    assert tracker.state(1) == "closed" and "The fix." in tracker.body(1)
    clone.assert_idle()


def test_without_a_synced_status_differing_states_clash(clone, tracker):
    tracker.open("bug-1: worker 1 hangs", bugs.TEXT)
    clone.add(1, status="fixed", gitea_issue="#1")
    assert clone.json("sync", code=3).bug()["changes"] == ["status"]


def test_pull_first_and_push_later(clone, tracker):
    linked_by_a_script(clone, tracker, 1, severity="leak")
    clone.commit()
    clone.write(1, clone.read() + "More.\n")
    tracker.edit(1, state="closed")
    clone.run("pull")
    assert clone.record().status == "fixed"
    clone.run("push")
    assert "More." in tracker.body(1) and tracker.labels(1) == {"severity/leak"}
    clone.assert_idle()


def test_an_unlinked_file_finds_its_issue_by_title(clone, tracker):
    tracker.open("bug-1: worker 1 hangs", bugs.TEXT)
    tracker.open("bug-2: its file is on another branch")
    clone.add(1)
    assert clone.json("sync").bug("bug-2")["state"] == "orphan"
    assert (clone.file().keys.issue, len(tracker.issues())) == (1, 2)


def test_what_is_removed_after_a_first_pull_stays_removed(clone, tracker):
    linked_by_a_script(clone, tracker, 1)
    tracker.label(1, "ui")
    tracker.edit(1, assignees=["mate"])
    clone.run("pull")
    tracker.unlabel(1, "ui")
    tracker.edit(1, assignees=[])
    clone.run("sync")
    assert (tracker.labels(1), tracker.issue(1)["assignees"]) == (set(), None)
    assert clone.record().fields == {"status": "open", "tags": [], "assignees": []}


@pytest.mark.parametrize("committed", [True, False])
def test_a_line_that_was_deleted_on_the_web_is_not_put_back(clone, tracker, committed):
    linked_by_a_script(clone, tracker, 1)
    if committed:
        clone.commit()
    tracker.next_second()
    tracker.replace(1, "- [ ] send a job\n", "")
    assert clone.json("sync", code=3).bug()["changes"] == ["text"]
    clone.run("resolve", "--remote", "--all")
    assert "send a job" not in tracker.body(1) + clone.read()
