"""One run's lifetime: its lock, its threads, its log, and what changes while it is under way."""

import os
import pty
import sqlite3
import subprocess
import threading
import time
from contextlib import closing
from unittest import mock

import httpx
import pytest

import gitea_sync
from gitea_sync.errors import BugError
from gitea_sync.files import atomic
from gitea_sync.gitea import client
from gitea_sync.sync.options import Watcher


@pytest.fixture
def workspace(clone, monkeypatch):
    for name, value in clone.env.items():
        monkeypatch.setenv(name, value)
    with gitea_sync.Workspace(gitea_sync.load_settings(cwd=clone.root)) as opened:
        yield opened


def sync(workspace, watcher=None):
    return gitea_sync.apply(workspace, gitea_sync.plan(workspace, gitea_sync.Options()), watcher)


def edit_many(clone, count):
    for number in range(1, count + 1):
        clone.add(number)
    clone.run("push")
    for number in range(1, count + 1):
        clone.replace("None yet.", "Local.", number)


def test_only_the_calling_thread_reports_progress(clone, workspace):
    edit_many(clone, 10)
    calls = []
    sync(workspace, Watcher(progress=lambda *step: calls.append((threading.get_ident(), *step))))
    assert calls == [(threading.get_ident(), "Syncing", done, 10) for done in range(1, 11)]


def test_many_updates_show_one_bar_and_leave_the_report_on_standard_output(clone, wire):
    edit_many(clone, 30)
    wire.requests.clear()

    def slow_until_the_bar_is_due(request, forward):
        if request.is_write and len(wire.writes) <= 10:
            time.sleep(0.1)
        return forward()

    wire.fault = slow_until_the_bar_is_due
    clone.env["TERM"] = "xterm"
    reader, terminal = pty.openpty()
    process = clone.start("push", stderr=terminal, stdin=subprocess.DEVNULL)
    os.close(terminal)
    shown = b""
    with closing(open(reader, "rb", buffering=0)) as screen, pytest.raises(OSError):
        while True:
            shown += screen.read(4096)
    assert "30 pushed" in process.communicate()[0]
    hide_the_cursor = b"\x1b[?25l"
    assert shown.count(hide_the_cursor) == 1 and b"pushed" not in shown


def test_a_bug_whose_id_is_edited_after_the_plan_waits(clone, workspace, tracker):
    for number in (1, 2):
        clone.add(number)
    plan = gitea_sync.plan(workspace, gitea_sync.Options())
    clone.replace('id: "bug-1"', 'id: "bug-7"')
    first, second = gitea_sync.apply(workspace, plan).bugs
    assert (first.action, second.action) == (None, "created")
    assert "next run" in first.message
    assert sync(workspace).bugs[0].id == "bug-7"
    assert len(tracker.issues()) == 2


def test_a_workspace_works_again_after_an_outage(clone, workspace, wire, monkeypatch):
    monkeypatch.setattr(client, "PATIENCE", client.Patience(first_wait=0.005, total=0))
    clone.add(1)
    wire.fault = lambda *_: httpx.Response(503)
    with pytest.raises(gitea_sync.SyncError):
        sync(workspace)
    wire.fault = None
    clone.run("pull")  # The failed run has left the lock.
    assert sync(workspace).bugs[0].action == "created"
    clone.assert_idle()


def test_the_lock_is_held_from_the_plan_to_the_end_of_its_run(clone, workspace):
    plan = gitea_sync.plan(workspace, gitea_sync.Options())
    clone.run("sync", code=75)
    gitea_sync.apply(workspace, plan)
    clone.run("sync")


def test_a_comments_copy_that_cannot_be_written_stops_no_other(linked, tracker):
    linked.add(2)
    linked.run("push")
    (linked.bugs / "comments" / "bug-1.md").mkdir(parents=True)
    for number in (1, 2):
        tracker.comment(number, "Me too.")
    for _ in range(2):
        assert "bugs/comments/bug-1.md: cannot update" in linked.run("sync", code=1).err
    assert "Me too." in linked.read("comments/bug-2.md")
    (linked.bugs / "comments" / "bug-1.md").rmdir()
    linked.run("sync")
    assert "Me too." in linked.read("comments/bug-1.md")


def test_a_link_out_of_the_project_is_not_fixed_by_name(clone, tmp_path):
    (outside := tmp_path / "outside.md").write_text(folded := '--- id: "x" --- # Title ## Fix No')
    clone.path("link.md").symlink_to(outside)
    assert "outside the project" in clone.run("check", "--fix", "bugs/link.md", code=3).out
    assert outside.read_text() == folded


def test_status_beside_a_sync_never_replaces_newer_rows(linked, tracker, wire):
    tracker.replace(1, "None yet.", "Older.")
    listed, resume = threading.Event(), threading.Event()

    def hold_the_first_listing(request, forward):
        response = forward()
        if "since=" in request.path and not listed.is_set():
            listed.set()
            resume.wait(30)
        return response

    wire.fault = hold_the_first_listing
    status = linked.start("status", "--json")
    assert listed.wait(30)
    tracker.replace(1, "Older.", "Newer.")
    linked.run("sync")
    resume.set()
    status.communicate()
    assert status.returncode == 0
    assert linked.json("status", "--offline").json["counts"] == {"in_sync": 1}


def test_the_undo_entry_stays_if_a_part_of_the_write_landed(linked, tracker, wire):
    linked.replace('status: "open"', 'status: "wontfix"')
    refusal = httpx.Response(422, json={"message": "no"})
    wire.fault = lambda request, forward: refusal if "body" in request.json else forward()
    linked.run("push", code=1)
    assert (tracker.state(1), tracker.labels(1)) == ("closed", {"status/wontfix"})
    assert linked.json("undo").bug()["action"] == "undone"
    assert linked.record().status == "open"


def test_a_pull_that_could_not_write_is_not_what_undo_takes_back(linked, tracker):
    linked.replace("None yet.", "Local.")
    linked.run("push")
    tracker.admin("PATCH", "/issues/1", {"title": "bug-1: From the web"})
    with mock.patch.object(atomic, "replace", side_effect=BugError("the disk is full")):
        linked.run("pull", code=1)
    assert linked.json("undo").bug()["action"] == "undone"
    assert "Local." not in linked.read()


def test_the_undo_entry_goes_if_nothing_landed(linked, wire):
    linked.replace("None yet.", "Local.")
    refusal = httpx.Response(422, json={"message": "no"})
    wire.fault = lambda request, forward: refusal if request.is_write else forward()
    linked.run("push", code=1)
    assert "no logged run has overwritten" in linked.run("undo", code=2).err


@pytest.fixture
def logged(linked, tracker):
    tracker.replace(1, "None yet.", "From the web.")
    linked.run("sync")
    return linked


def test_an_undo_that_could_not_write_can_be_given_again(logged, monkeypatch):
    def full(*arguments):
        raise BugError("the disk is full")

    with monkeypatch.context() as patched:
        patched.setattr(atomic, "replace", full)
        assert logged.json("undo", code=1).bug()["action"] == "failed"
    assert logged.json("undo").bug()["action"] == "undone"
    assert "None yet." in logged.read()


def test_a_missing_table_is_an_error_and_costs_nothing(logged):
    (state,) = logged.state.glob("gitea-sync/127*.sqlite")
    with closing(sqlite3.connect(state)) as database:
        database.execute("DROP TABLE summaries")
    error = logged.run("sync", code=1).err
    assert "no such table" in error and f"{state}, delete that file" in error
    assert not state.with_suffix(".damaged").exists()
    state.unlink()
    logged.run("undo")
    assert "None yet." in logged.read()


def test_damaged_caches_do_not_cost_the_log(logged):
    (state,) = logged.state.glob("gitea-sync/127*.sqlite")
    state.write_bytes(b"junk" * 99)
    assert "damaged" in logged.run("sync").err
    logged.run("undo")
    assert "None yet." in logged.read()


def test_a_damaged_log_does_not_stop_syncing(logged):
    (log,) = logged.state.rglob("*.runs")
    log.write_bytes(b"junk" * 99)
    logged.replace("From the web.", "Local.")
    result = logged.json("sync")
    assert result.bug()["action"] == "pushed" and "damaged" in result.err
