"""What happens while a run waits for Gitea: Ctrl-C, a teammate's edit, or a command."""

import signal
import threading
from dataclasses import replace
from itertools import product

import httpx
import pytest

from gitea_sync.sync.apply import issue as issue_writes
from tests.support.faults import once


def is_read_of(ending):
    return lambda request: not request.is_write and request.path.partition("?")[0].endswith(ending)


@pytest.mark.parametrize(
    "matches",
    [
        is_read_of("/issues"),
        lambda request: "/issues?" in request.path and "page=2" in request.path,
        is_read_of("/dependencies"),
        is_read_of("/issues/1"),
        is_read_of("/labels"),
        is_read_of("/comments"),
    ],
    ids=["listing", "pages", "blockers", "before a write", "labels", "comments"],
)
def test_ctrl_c_does_not_wait_for_a_read(linked, tracker, wire, matches):
    for number in range(55):
        tracker.open(f"report {number}", user="stranger")
    linked.configure('[fields]\nblocked_by = "blocked_by"\n')
    linked.replace('"open"', '"wontfix"')
    over = threading.Event()

    def hang(forward):
        process.send_signal(signal.SIGINT)
        over.wait(60)

    once(wire, matches, hang)
    process = linked.start("sync", "--full")
    try:
        _, errors = process.communicate(timeout=15)  # A request is given 20 s.
    finally:
        over.set()
        process.kill()
    assert process.returncode == 130 and "Traceback" not in errors
    linked.run("sync")
    assert (tracker.state(1), tracker.labels(1)) == ("closed", {"status/wontfix"})


def test_ctrl_c_waits_for_a_slow_write_and_records_it(clone, wire):
    def slow(forward):
        process.send_signal(signal.SIGINT)
        threading.Event().wait(1)
        return forward()

    clone.add(1)
    clone.add(2)
    once(wire, lambda request: request.is_create, slow)
    process = clone.start("sync")
    process.communicate()
    assert process.returncode == 130
    assert [clone.file(bug).keys.issue for bug in (1, 2)] == [1, None]


def refused(status, edit):
    return lambda forward: (edit(), httpx.Response(status))[1]


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_retried_text_keeps_an_edit_made_in_the_pause(linked, tracker, wire, status):
    linked.replace("None yet.", "Local.")
    edit = refused(status, lambda: tracker.replace(1, "stops", "quits"))
    once(wire, lambda request: request.is_write, edit)
    assert linked.json("sync").bug()["action"] == "merged"
    for text in (tracker.body(1), linked.read()):
        assert "Local." in text and "quits" in text


def test_a_clash_made_in_the_pause_is_held(linked, tracker, wire):
    linked.replace("None yet.", "Local.")
    edit = refused(429, lambda: tracker.replace(1, "None yet.", "Theirs."))
    once(wire, lambda request: request.is_write, edit)
    assert linked.json("sync", code=3).bug()["state"] == "conflict"
    assert "Theirs." in tracker.body(1) and "Local." in linked.read()


@pytest.mark.parametrize("status", [429, 503])
def test_retried_assignees_keep_one_added_in_the_pause(linked, tracker, wire, status):
    linked.replace("\nstatus:", "\nassignees: [owner]\nstatus:")
    edit = refused(status, lambda: tracker.edit(1, assignees=["mate"]))
    once(wire, lambda request: request.is_write, edit)
    linked.run("sync")
    assert {user["login"] for user in tracker.issue(1)["assignees"]} == {"mate", "owner"}


def test_a_retried_label_does_not_push_out_one_picked_in_the_pause(linked, tracker, wire):
    theirs = tracker.label_id("severity/crash")
    linked.replace("\nstatus:", "\nseverity: leak\nstatus:")
    edit = refused(429, lambda: tracker.call("POST", "/issues/1/labels", {"labels": [theirs]}))
    once(wire, lambda request: request.is_write and request.path.endswith("1/labels"), edit)
    assert linked.json("sync", code=3).bug()["state"] == "conflict"
    assert tracker.labels(1) == {"severity/crash"}


def test_a_retried_title_does_not_replace_one_typed_in_the_pause(linked, tracker, wire):
    linked.replace("worker 1 hangs", "worker 1 stalls")
    edit = refused(429, lambda: tracker.edit(1, title="bug-1: theirs"))
    once(wire, lambda request: request.is_write, edit)
    assert linked.json("sync", code=3).bug()["state"] == "conflict"
    assert tracker.issue(1)["title"] == "bug-1: theirs"


def next_second(tracker):
    """The issue is touched in this second and in a later one."""
    seconds = set()
    while len(seconds) < 2:
        if seconds:
            tracker.next_second()
        tracker.call("DELETE", f"/issues/comments/{tracker.comment(1, 'tick')}")
        seconds.add(tracker.issue(1)["updated_at"])


def take_back(tracker, labels):
    for blocker in tracker.call("GET", "/issues/1/dependencies"):
        owner, name = tracker.repo.split("/")
        which = {"index": blocker["number"], "owner": owner, "repo": name}
        tracker.call("DELETE", "/issues/1/dependencies", which)
    tracker.edit(1, state="open", assignees=[], milestone=0, unset_due_date=True)
    for name in tracker.labels(1) - labels:
        tracker.unlabel(1, name)


EDITS = ["status=fixed", "assignees=mate", "milestone=v2", "type=a", "due=2030-01-02"]


@pytest.mark.parametrize(("status", "edit"), [*product([429, 403], EDITS), (403, "after=bug-2")])
def test_what_we_set_and_a_teammate_takes_back_before_the_marker_is_held(
    linked, tracker, wire, status, edit
):
    linked.configure('[fields]\ndue = "due"\nblocked_by = "after"\n')
    linked.add(2)
    linked.run("push")
    next_second(tracker)
    labels, name = tracker.labels(1), edit.partition("=")[0]
    linked.run("set", "bug-1", edit)
    linked.replace("None yet.", "Local.")
    value = linked.record().fields[name]
    undo = refused(status, lambda: take_back(tracker, labels))
    once(wire, lambda request: b'"body"' in request.body, undo)
    linked.run("sync", code=None)
    linked.forget()  # As after `kill -9`, or on another machine.
    linked.assert_idle(code=3)
    assert linked.json("status", code=None).bug()["changes"] == [name]
    linked.run("resolve", "bug-1", "--remote")
    issue = tracker.issue(1)
    assert (issue["state"], issue["milestone"], tracker.labels(1)) == ("open", None, labels)
    assert not issue["assignees"] and not issue["due_date"] and "Local." in issue["body"]
    assert linked.record().fields.get(name) != value
    linked.assert_idle()


def undated(value, times=None, **changes):
    """In place of `replace`, it keeps `at` out of the markers that are written."""
    return replace(value, **changes)


def test_a_half_push_in_the_second_of_the_last_push_is_held(linked, tracker, wire):
    def all_in_one_second(request, forward):
        response = forward()
        if "/timeline" not in request.path:
            return response
        made = tracker.issue(1)["created_at"]
        events = [
            e | {"created_at": made} if e["type"] == "close" else e for e in response.json() or ()
        ]
        return httpx.Response(200, json=events)

    next_second(tracker)
    linked.run("close", "bug-1")
    undo = refused(403, lambda: tracker.edit(1, state="open"))
    once(wire, lambda request: b'"body"' in request.body, undo)
    linked.run("sync", code=1)
    wire.fault = all_in_one_second
    linked.assert_idle(code=3)


def test_a_half_push_that_another_machine_saw_come_and_go_is_held(linked, tracker, wire):
    other = linked.another()
    next_second(tracker)
    linked.run("close", "bug-1")
    once(wire, lambda request: b'"body"' in request.body, lambda forward: httpx.Response(403))
    linked.run("sync", code=1)
    other.run("sync")
    tracker.edit(1, state="open")
    other.run("sync")
    assert "undone on Gitea" in linked.json("sync", code=3).bug()["message"]
    linked.run("resolve", "bug-1", "--local")
    assert tracker.state(1) == "closed"
    linked.assert_idle()


@pytest.mark.parametrize("closer", ["file", "web"])
def test_a_close_after_a_reopen_that_the_file_has_seen_is_pushed(linked, tracker, closer):
    next_second(tracker)
    linked.run("close", "bug-1") if closer == "file" else tracker.edit(1, state="closed")
    linked.run("sync")
    tracker.edit(1, state="open")
    linked.run("pull" if closer == "file" else "sync")
    linked.run("close", "bug-1")
    linked.forget()
    linked.run("sync")
    assert tracker.state(1) == "closed"


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_close_after_a_teammates_own_close_and_reopen_is_pushed(linked, tracker, is_imported):
    number = tracker.open("Found on the web") if is_imported else 1
    linked.run("sync")
    next_second(tracker)
    for state in ("closed", "open"):
        tracker.edit(number, state=state)
    linked.run("close", f"#{number}")
    linked.run("sync")
    assert tracker.state(number) == "closed"


@pytest.mark.parametrize("dies", [False, True])
def test_git_dates_an_edit_where_an_earlier_release_wrote_the_marker(
    linked, tracker, wire, monkeypatch, dies
):
    next_second(tracker)
    with monkeypatch.context() as earlier:
        earlier.setattr(issue_writes, "replace", undated)
        for verb in ("close", "reopen"):
            linked.run(verb, "bug-1")
            linked.run("sync")
    assert '"at":' not in tracker.body(1)
    monkeypatch.setenv("GIT_AUTHOR_DATE", tracker.issue(1)["updated_at"])
    linked.commit()
    next_second(tracker)
    linked.run("close", "bug-1")
    if dies:
        undo = refused(403, lambda: tracker.edit(1, state="open"))
        once(wire, lambda request: b'"body"' in request.body, undo)
        linked.run("sync", code=1)
    linked.run("sync", code=3 if dies else 0)
    assert tracker.state(1) == ("open" if dies else "closed")


def test_no_other_request_stands_between_a_read_and_its_write(linked, tracker, wire):
    linked.replace("\nstatus:", "\nassignees: [owner]\nstatus:")
    once(wire, is_read_of("/assignees"), refused(429, lambda: tracker.edit(1, assignees=["mate"])))
    linked.run("sync")
    assert {user["login"] for user in tracker.issue(1)["assignees"]} == {"mate", "owner"}


@pytest.mark.parametrize("way_back", ["reopen", "reopen and commit", "the same bytes"])
def test_a_reopen_while_the_close_is_in_flight_stays(linked, tracker, wire, way_back):
    def go_back(forward):
        if way_back == "the same bytes":
            linked.write(1, before)
        else:
            linked.start("reopen", "bug-1").communicate()
        if way_back == "reopen and commit":
            linked.commit()
        return forward()

    before = linked.read()
    linked.run("close", "bug-1")
    once(wire, lambda request: request.is_write, go_back)
    linked.run("sync")
    linked.run("sync")
    assert (linked.record().status, tracker.state(1)) == ("open", "open")
    linked.assert_idle()
