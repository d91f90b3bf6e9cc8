"""`inbox`, on the job's machine and on another."""

import re
import shlex
import time
from datetime import timedelta

import httpx

from gitea_sync.gitea import client
from gitea_sync.sync.mirror import cursor
from tests.support.hosting import share, teammate

JOB = ("sync", "--upstream", "--quiet")


def items(*machines, flags=()):
    """They must be the same on every machine."""
    first, *others = (machine.json("inbox", *flags).json["items"] for machine in machines)
    assert others == [first] * len(others)
    return first


def kinds(*machines, flags=()):
    return [(item["kind"], item["id"], item["issue"]) for item in items(*machines, flags=flags)]


def command_in(item):
    return shlex.split(re.findall("`gitea-sync (.*?)`", item["detail"])[-1])


def test_an_empty_inbox_is_silent_when_quiet_and_writes_nothing(clone, mate, wire):
    before = mate.snapshot()
    wire.requests.clear()
    assert mate.run("inbox").out == "Nothing needs you.\n"
    quiet = mate.run("inbox", "--quiet")
    assert quiet.out + quiet.err == "" and wire.writes == [] and mate.snapshot() == before


def test_a_bug_that_the_job_holds_shows_everywhere_until_it_is_resolved(clone, mate, tracker):
    tracker.replace(1, "None yet.", "From the web.")
    mate.replace("None yet.", "From the file.")
    share(mate)
    clone.run(*JOB, code=3)
    assert [bug["id"] for bug in clone.json("list").json["bugs"] if bug["held"]] == ["bug-1"]
    assert kinds(clone, mate) == [("held", "bug-1", 1)]
    assert "gitea-sync resolve bug-1" in mate.run("inbox", "--quiet").out
    assert mate.json("show", "bug-1").bug()["held"]
    assert "git push" in mate.run("resolve", "bug-1", "--remote").out
    assert not mate.json("show", "bug-1").bug()["held"]
    share(mate)
    assert kinds(clone, mate) == []


def test_a_mark_goes_once_the_job_is_known_to_hold_nothing(clone, mate):
    mate.write(1, "---\nid: [\n---\n")
    share(mate)
    mate.git("reset", "--quiet", "--hard", "HEAD~")
    assert kinds(mate) == [("held", "bug-1", None)] and mate.json("show", "bug-1").bug()["held"]
    mate.git("push", "--quiet", "--force")
    mate.run("status")
    assert not mate.json("show", "bug-1").bug()["held"]


def test_a_bug_that_is_held_only_here(mate):
    mate.write(2, "---\nid: [\n---\n")
    assert kinds(mate) == [("held", "bug-2", None)]


def test_the_guard(clone, mate, tracker):
    mate.configure('branch = "main"\nmax_changes = 0\n')
    mate.add(2)
    share(mate)
    (item,) = items(clone, mate)
    assert item["kind"] == "waiting" and command_in(item) == ["sync", "--upstream", "--yes"]
    mate.run(*command_in(item))
    assert kinds(clone, mate) == [] and len(tracker.issues()) == 2


def test_work_waits_for_a_job_that_has_not_been_heard_of_for_an_hour(clone, origin, monkeypatch):
    with monkeypatch.context() as past:
        past.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")
        clone.run(*JOB)
    mate = teammate(clone, origin)
    assert kinds(clone, mate) == []
    mate.add(2)
    share(mate)
    (item,) = items(clone, mate)
    assert (item["kind"], item["at"]) == ("waiting", "2001-01-01T00:00:00Z")
    mate.run(*command_in(item))
    mate.add(3)
    share(mate)
    assert kinds(clone, mate) == []


def test_an_old_commit_that_was_just_pushed_is_not_overdue(clone, mate, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")
    mate.add(2)
    share(mate)
    assert kinds(clone, mate) == []


def test_a_job_that_fails(clone, mate, wire):
    wire.fault = lambda *_: httpx.Response(401, json={"message": "no"})
    clone.run(*JOB, code=1)
    wire.fault = None
    assert kinds(clone) == kinds(mate) == [("waiting", None, None)]
    assert (
        "token" in items(clone)[0]["detail"] and "job's last run failed" in mate.run("status").out
    )
    clone.run(*JOB)
    assert kinds(clone, mate) == []


def test_replies_assignments_and_outsiders(clone, mate, tracker):
    mate.add(2, assignees=["owner"])
    mate.add(3, assignees=["owner"], status="fixed")
    mate.add(4, assignees=["mate"])
    share(mate)
    clone.run(*JOB)
    tracker.comment(1, "Which version?")
    tracker.comment(4, "Closing this.")
    tracker.edit(4, state="closed")
    tracker.open("From outside", user="stranger")
    tracker.open("From the team")
    reply, _, new = items(clone, mate)
    assert kinds(mate) == [("reply", "bug-1", 1), ("assigned", "bug-2", 2), ("new", None, 5)]
    assert (reply["who"], new["who"]) == ("mate", "stranger") and "Which version?" in reply[
        "detail"
    ]
    assert kinds(mate, flags=["--since", "2999-01-01"]) == [("assigned", "bug-2", 2)]

    mate.run(*command_in(reply))
    mate.run(*command_in(new))
    tracker.next_second()  # A comment in the second of the close counts as its reason.
    tracker.comment(3, "It is back.")
    assert kinds(clone, mate) == [("reply", "bug-3", 3), ("assigned", "bug-2", 2)]


def test_offline_and_with_gitea_down_it_says_how_old_it_is(linked, tracker, wire, monkeypatch):
    tracker.comment(1, "Which version?")
    online = items(linked)
    assert [item["kind"] for item in online] == ["reply"]
    wire.requests.clear()
    assert items(linked, flags=["--offline"]) == online and wire.requests == []
    monkeypatch.setattr(client, "PATIENCE", client.Patience(first_wait=0.005, total=0))
    wire.fault = lambda *_: httpx.Response(503)
    assert items(linked) == online
    assert re.search(r"known of Gitea at \d{4}-", linked.run("inbox").out)


def test_requests_do_not_grow_with_the_comments(linked, tracker, wire, monkeypatch):
    def requests():
        items(linked)
        wire.requests.clear()
        items(linked)
        return len(wire.requests)

    few = requests()
    for number in range(120):
        tracker.comment(1, f"Comment {number}.")
    # The newest comments are listed again, so these must first become old ones.
    for margin in ("OVERLAP", "_IN_FLIGHT"):
        monkeypatch.setattr(cursor, margin, timedelta())
    time.sleep(1.1)
    tracker.comment(1, "The newest.")
    assert requests() == few
