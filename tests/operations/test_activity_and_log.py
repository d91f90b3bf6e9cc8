"""`activity`, `log BUG`, `undo --dry-run`, and tracker edits on their way to Gitea."""

import re
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from gitea_sync.gitea.api import Api
from gitea_sync.gitea.client import Reply
from gitea_sync.gitea.timeline import timeline
from tests.support.tracker import a_second_begins


def events(clone, *arguments):
    found = clone.json("activity", *arguments).json["events"]
    assert [event["at"] for event in found] == sorted((e["at"] for e in found), reverse=True)
    return [(event["id"], event["who"], event["what"], event["detail"]) for event in found]


@pytest.mark.gitea
def test_activity_is_the_same_however_many_syncs_have_run(linked, tracker):
    linked.add(2, severity="high", assignees=["mate"], milestone="v1", text="Like bug-1.")
    linked.run("sync")
    linked.run("set", "2", "severity=low", "title=renamed here", "status=partial")
    linked.run("close", "1")
    linked.run("sync")
    assert events(linked) == []

    tracker.edit(1, state="open")
    tracker.comment(1, "It is back.")
    tracker.label(2, "urgent")
    tracker.edit(2, state="closed")
    tracker.open("From the web")
    before = events(linked)
    assert {event[1:] for event in before} == {
        ("mate", "reopened", ""),
        ("mate", "commented", "It is back."),
        ("mate", "labelled", "urgent"),
        ("mate", "closed", ""),
        ("mate", "opened", "From the web"),
    }
    for _ in range(2):
        linked.run("sync")
        assert [event[1:] for event in events(linked)] == [event[1:] for event in before]
    linked.forget()
    linked.wire.requests.clear()
    assert [event[1:] for event in events(linked)] == [event[1:] for event in before]
    assert linked.wire.writes == []
    assert events(linked, "1") == [
        ("bug-1", "mate", "commented", "It is back."),
        ("bug-1", "mate", "reopened", ""),
    ]
    assert ("bug-2", "owner", "labelled", "severity/low") in events(linked, "--all")
    assert "\tbug-1\t#1\tmate\tcommented\tIt is back.\n" in linked.run("activity").out


def test_what_the_syncing_account_does_by_hand_is_shown(linked, tracker):
    tracker.admin("POST", "/issues/1/labels", {"labels": [tracker.label_id("severity/high")]})
    tracker.admin("PATCH", "/issues/1", {"state": "closed"})
    tracker.admin("POST", "/issues/1/comments", {"body": "Done."})
    expected = [
        ("bug-1", "owner", "commented", "Done."),
        ("bug-1", "owner", "closed", ""),
        ("bug-1", "owner", "labelled", "severity/high"),
    ]
    assert events(linked) == expected
    a_second_begins()  # The run log has the machine's time.
    linked.run("sync")
    linked.run("set", "1", "component=core")
    linked.run("sync")
    assert events(linked) == expected


@pytest.mark.gitea
def test_a_milestone_with_a_comma_that_was_set_by_hand_is_shown(linked, tracker):
    milestone = tracker.admin("POST", "/milestones", {"title": "Spring, 2027"})
    tracker.admin("PATCH", "/issues/1", {"milestone": milestone["id"]})
    a_second_begins()
    linked.run("sync")
    linked.run("set", "1", "component=core")
    linked.run("sync")
    assert events(linked) == [("bug-1", "owner", "set the milestone", "Spring, 2027")]


@pytest.mark.gitea
def test_a_dependency_that_was_set_by_hand_is_shown(linked, tracker):
    linked.add(2)
    linked.run("sync")
    owner, repo = tracker.repo.split("/")
    tracker.admin("POST", "/issues/1/dependencies", {"owner": owner, "repo": repo, "index": 2})
    assert [event[:3] for event in events(linked, "1")] == [
        ("bug-1", "owner", "added a dependency")
    ]


def test_another_clones_push_is_syncing_too(linked):
    other = linked.another()
    other.run("close", "1", "--as", "wontfix")
    other.run("sync")
    a_second_begins()
    linked.run("sync")
    assert events(linked) == []


@pytest.mark.gitea
def test_a_closing_commit_is_named(linked, tracker, on_terminal):
    tracker.call("POST", "/contents/a", {"content": "YQ==", "message": "Start"})
    made = tracker.call("POST", "/contents/b", {"content": "YQ==", "message": "A <b>, fixes #1"})
    deadline = time.monotonic() + 60
    while tracker.state(1) == "open" and time.monotonic() < deadline:
        time.sleep(0.2)
    detail = f"{made['commit']['sha'][:10]} A <b>, fixes #1"
    assert events(linked) == [("bug-1", "mate", "closed", detail)]
    assert f"mate closed by commit {detail}" in on_terminal(linked, "activity")


def test_a_long_timeline_and_since(linked, tracker):
    for number in range(53):
        tracker.comment(1, f"comment {number}")
    assert [event[3] for event in events(linked)] == [f"comment {n}" for n in range(53)][::-1]
    for since in ("3h", "yesterday", "2020-01-01", "9999w"):
        assert len(events(linked, "--since", since)) == 53
    assert events(linked, "--since", f"{datetime.now(UTC) + timedelta(days=2):%Y-%m-%d}") == []
    for since in ("soon", "9" * 30 + "d"):
        assert "--since takes" in linked.run("activity", "--since", since, code=2).err


@pytest.mark.parametrize("pages", [True, False])
def test_the_timeline_ends_whether_or_not_the_server_pages(pages):
    at = "2026-01-01T00:00:00Z"
    items = [{"id": n, "type": "something_new", "created_at": at, "user": None} for n in range(60)]

    def get(path, query, anonymous):
        end = query["page"] * query["limit"]
        return Reply(items[end - query["limit"] : end] if pages else items, None, datetime.now(UTC))

    found = timeline(Api(SimpleNamespace(get=get, url="http://gitea.test"), "a/b"), 1, at)
    assert [(event.who, event.what) for event in found] == [("Ghost", "something new")] * 60


def test_bare_numbers_name_bugs_to_the_syncing_commands(clone, tracker):
    clone.add(7)
    clone.add(17)
    clone.run("push", "17")
    assert [issue["title"] for issue in tracker.issues()] == ["bug-17: worker 17 hangs"]
    assert "did you mean '#1'" in clone.run("push", "1", code=2).err


def test_the_log_of_one_bug_and_a_dry_undo(linked, tracker):
    linked.add(2)
    linked.run("sync")
    tracker.edit(1, state="closed")
    linked.run("sync")

    def logged(which):
        runs = linked.json("log", which).json["runs"]
        return [(run["id"], c["id"], c["action"]) for run in runs for c in run["changes"]]

    assert logged("bug-1") == logged("#1") == [(3, "bug-1", "pulled"), (1, "bug-1", "created")]
    assert logged("2") == logged("bugs/bug-2.md") == [(2, "bug-2", "created")]
    assert logged("3") == [(3, "bug-1", "pulled")]
    assert "+status" in linked.run("log", "bug-1", "--patch").out
    linked.run("log", "bug-9", code=2)
    linked.run("log", "0", code=2)

    before, log = linked.snapshot(), linked.run("log").out
    assert linked.json("undo", "--dry-run").bug()["planned"] == "undone"
    assert "Would put back" in linked.run("undo", "-n").out
    assert (linked.snapshot(), linked.run("log").out) == (before, log)
    linked.run("undo")
    assert linked.record().status == "open"


def test_the_log_of_a_number_that_is_no_run(linked):
    linked.add(21)
    linked.write("22.md", "---\nstatus: open\n---\n# It hangs\n")
    assert "no run 23; `gitea-sync log` lists them" in linked.run("log", "23", code=2).err
    for suggested in ("bug-21", "bugs/22.md"):
        assert "No run has changed" in linked.run("log", suggested).out
    assert linked.run("log", "1").out.startswith("Run 1 ")


def test_a_renumbered_bug_keeps_its_issue_and_its_history(linked, tracker):
    linked.add(2, related=["bug-1"], text="After bug-1.")
    tracker.comment(1, "Me too.")
    linked.run("sync")
    linked.commit()
    linked.run("renumber", "1", "9")
    linked.run("sync")
    titles = [issue["title"] for issue in tracker.issues()]
    assert titles == ["bug-9: worker 1 hangs", "bug-2: worker 2 hangs"]
    assert "After [bug-9]" in tracker.body(2) and linked.file(9).keys.issue == 1
    assert [path.name for path in (linked.bugs / "comments").iterdir()] == ["bug-9.md"]
    assert linked.json("show", "9").bug("bug-9")["comments"][0]["text"] == "Me too."
    assert "bug-1 #1 created" in linked.run("log", "bug-9").out
    assert events(linked) == [("bug-9", "mate", "commented", "Me too.")]
    linked.assert_idle()

    linked.git("branch", "old")
    linked.commit()
    linked.run("renumber", "2", "1")
    linked.run("sync")
    assert [issue["title"][:5] for issue in tracker.issues()] == ["bug-9", "bug-1"]
    linked.assert_idle()


def test_the_command_that_a_clash_names_settles_it(linked, tracker):
    other = linked.another()
    other.run("new", "Theirs")
    other.run("push")
    linked.run("new", "Mine, and quite another matter")
    message = linked.json("sync", code=3).bug("bug-2")["message"]
    linked.run(*re.search(r"`gitea-sync (renumber [^`]+)`", message)[1].split())
    linked.run("sync")
    titles = [issue["title"] for issue in tracker.issues()]
    assert titles[1:] == ["bug-2: Theirs", "bug-3: Mine, and quite another matter"]
