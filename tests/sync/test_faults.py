"""A real Gitea behind a proxy that fails, and runs that are killed or overlap."""

import signal
import threading
import time
from dataclasses import replace
from email.utils import formatdate

import httpx
import pytest

from dev.server import free_port
from gitea_sync.files import atomic
from gitea_sync.gitea import client
from tests.support.faults import once
from tests.support.issues import pushed


def is_create(request):
    return request.is_create


def is_body_write(request):
    return request.is_write and "body" in request.json


def then(reply):
    return lambda forward: forward() and reply


@pytest.mark.parametrize("reply", [httpx.Response(502), httpx.Response(500), None])
def test_a_create_whose_reply_is_lost(clone, tracker, wire, reply):
    clone.add(1)
    once(wire, is_create, then(reply))
    assert clone.json("push").bug()["action"] == "created"
    assert (len(tracker.issues()), clone.file().keys.issue) == (1, 1)


def test_a_create_that_never_arrived_is_not_resent_in_that_run(clone, tracker, wire):
    clone.add(1)
    clone.add(2)
    once(wire, is_create, lambda forward: httpx.Response(504))
    assert [bug["action"] for bug in clone.json("push", code=1).json["bugs"]] == [
        "failed",
        "created",
    ]
    clone.run("push")
    assert len(tracker.issues()) == 2


@pytest.mark.parametrize("route", ["/labels", "/milestones"])
@pytest.mark.parametrize("arrives", [True, False])
def test_a_label_or_a_milestone_is_never_sent_twice(clone, tracker, wire, route, arrives):
    def makes_one(request):
        return request.is_write and request.path.endswith(route)

    clone.add(1, severity="leak", milestone="v1")
    once(wire, makes_one, lambda forward: (arrives and forward(), httpx.Response(504))[1])
    clone.run("push", code=0 if arrives else 1)
    assert sum(map(makes_one, wire.requests)) == 1
    clone.run("push")
    assert (len(tracker.call("GET", route)), len(tracker.issues())) == (1, 1)


def run_and_kill(clone, wire, after_write, number=signal.SIGKILL):
    wire.requests.clear()

    def fault(request, forward):
        response = forward()
        if request.is_write and len(wire.writes) == after_write:
            process.send_signal(number)
        return response

    wire.fault = fault
    process = clone.start("sync")
    process.communicate()
    wire.fault = None
    return process.returncode


def test_killed_after_a_create(clone, tracker, wire):
    clone.add(1)
    assert run_and_kill(clone, wire, 1) == -signal.SIGKILL
    assert clone.json("sync").bug()["action"] == "linked"
    assert len(tracker.issues()) == 1


@pytest.mark.parametrize("write", range(1, 7))
def test_killed_after_each_write_of_an_update(clone, tracker, wire, write):
    clone.add(1, status="partial", severity="leak", component="core")
    clone.run("push")
    clone.replace('"partial"', '"wontfix"')
    clone.replace('"leak"', '"Crash"')
    clone.replace('component: "core"\n', "")
    clone.replace("None yet.", "Never.")
    tracker.label_id("severity/crash")
    tracker.label_id("status/wontfix", exclusive=False)
    wanted = clone.record()
    assert run_and_kill(clone, wire, write) == (-signal.SIGKILL if write <= 5 else 0)
    clone.run("sync")
    assert clone.record() == wanted
    assert (tracker.state(1), tracker.labels(1)) == ("closed", {"status/wontfix", "severity/crash"})
    clone.assert_idle()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_finishes_the_bug_in_hand(clone, tracker, wire, number):
    for bug in range(1, 11):
        clone.add(bug)
    assert run_and_kill(clone, wire, 2, number) == 130
    assert [clone.file(bug).keys.issue for bug in (1, 2, 3)] == [1, 2, None]


@pytest.mark.parametrize("situation", ["create", "push", "merge"])
def test_a_save_while_the_request_is_in_flight(clone, tracker, wire, situation):
    clone.add(1)
    if situation != "create":
        clone.run("push")
    if situation == "merge":
        tracker.replace(1, "stops answering", "stalls")
    clone.replace("None yet.", "First.")
    once(wire, is_body_write, lambda forward: clone.replace("First.", "Second.") or forward())
    clone.run("sync")
    assert "Second." in clone.read()
    clone.run("sync")
    assert "Second." in tracker.body(1)
    assert ("stalls" in clone.read()) == (situation == "merge")
    clone.assert_idle()


def test_a_stash_while_the_request_is_in_flight_reverts_nothing(linked, tracker, wire):
    linked.replace("None yet.", "The fix.")
    once(wire, is_body_write, lambda forward: linked.git("stash") and forward())
    linked.run("push")
    assert linked.json("push", code=3).bug()["state"] == "conflict"  # A stash looks like an undo.
    linked.git("stash", "pop")
    linked.run("push")
    assert "The fix." in tracker.body(1)


def test_a_web_edit_between_two_of_our_writes(linked, tracker, wire):
    linked.replace('"open"', '"fixed"')
    once(wire, lambda r: r.is_write, lambda go: tracker.replace(1, "None yet.", "Web.") or go())
    linked.run("sync")
    assert "Web." in tracker.body(1) and "Web." in linked.read()


def test_a_lost_body_write_is_not_resent_over_a_newer_edit(linked, tracker, wire):
    linked.replace("None yet.", "Local.")
    once(wire, is_body_write, lambda go: go() and tracker.replace(1, "stops", "quits"))
    linked.run("sync")
    assert "Local." in tracker.body(1) and "quits" in tracker.body(1)


def test_a_text_that_the_server_garbles_is_never_pulled(linked, wire):
    def garble(request, forward):
        request.body = request.body.replace(b"Precious", b"???")
        return forward()

    wire.fault = garble
    linked.replace("None yet.", "Precious.")
    for _ in range(2):
        assert "another text" in linked.json("sync", code=1).bug()["message"]
        assert "Precious." in linked.read()
    wire.fault = None
    linked.run("sync")
    linked.assert_idle()


def test_a_failed_second_page_decides_nothing(clone, tracker, wire):
    clone.run("sync")
    for number in range(60):
        tracker.open(f"report {number}")
    clone.add(1)
    login_page = httpx.Response(200, html="<html>Sign in</html>")
    for bad in (httpx.Response(502), httpx.Response(404, json={}), login_page):
        wire.fault = lambda request, forward, bad=bad: (
            bad if "page=2" in request.path else forward()
        )
        clone.assert_idle(code=1)
    wire.fault = None
    assert clone.json("status").json["counts"] == {"new": 1, "remote_only": 60}


@pytest.mark.gitea
def test_a_close_that_a_dependency_blocks(linked, tracker, wire):
    linked.add(2)
    linked.run("push")
    owner, name = tracker.repo.split("/")
    tracker.call("POST", "/issues/1/dependencies", {"index": 2, "owner": owner, "repo": name})
    linked.replace('"open"', '"wontfix"')
    linked.replace("None yet.", "Never.")
    assert "open dependency" in linked.json("sync", code=1).bug()["message"]
    assert "Never." in tracker.body(1) and tracker.labels(1) == set()
    wire.requests.clear()
    linked.run("sync", code=1)
    assert [request.json for request in wire.writes] == [{"state": "closed"}]
    assert linked.record().status == "wontfix"
    tracker.edit(2, state="closed")
    linked.run("sync")
    assert (tracker.state(1), tracker.labels(1)) == ("closed", {"status/wontfix"})


def test_three_runs_at_once(clone, tracker):
    for number in range(1, 11):
        clone.add(number)
    processes = [clone.start("sync", "--quiet") for _ in range(3)]
    assert [process.communicate() for process in processes] == [("", "")] * 3
    assert {process.returncode for process in processes} <= {0, 75}
    assert len(tracker.issues()) == 10


def test_the_lock_dies_with_its_holder(clone, tracker, wire):
    clone.add(1)
    reached, release = threading.Event(), threading.Event()
    once(wire, is_create, lambda forward: reached.set() or (release.wait(30) and None))
    with clone.start("sync") as holder:
        assert reached.wait(30)
        result = clone.run("sync", "--quiet", code=75)
        assert result.out + result.err == ""
        clone.run("status")
        clone.run("diff")
        holder.kill()
    release.set()
    clone.run("sync")
    assert len(tracker.issues()) == 1


@pytest.mark.parametrize("killed", [False, True])
def test_two_machines_create_at_once(clone, tracker, wire, killed):
    numbers = range(1, 11)
    for number in numbers:
        clone.add(number)
    clone.commit()
    other = clone.another()

    def the_other_is_first(forward):
        other.start("sync").communicate()
        response = forward()
        if killed:
            process.kill()
        return response

    once(wire, is_create, the_other_is_first)
    process = clone.start("sync")
    process.communicate()
    if killed:
        clone.run("sync")
    assert [issue["state"] for issue in tracker.issues()] == ["open"] * 10 + ["closed"]
    assert [clone.read(n) for n in numbers] == [other.read(n) for n in numbers]
    clone.configure('[import]\nissues = "all"\n')
    clone.assert_idle()
    other.assert_idle()


def test_twins_that_differ_are_held(linked, tracker):
    tracker.open("bug-1: worker 1 hangs", pushed(replace(linked.record(), text="Mine."))[1].body)
    assert linked.json("sync", code=3).bug()["state"] == "duplicate"
    linked.run("resolve", "bug-1", "--link", 1)
    linked.assert_idle()


@pytest.mark.parametrize("skew", [-600, 0, 600])
def test_an_edit_is_found_whatever_the_clock_says(linked, tracker, wire, skew):
    def restamp(request, forward):
        response = forward()
        response.headers["date"] = formatdate(time.time() + skew, usegmt=True)
        return response

    wire.fault = restamp
    for word in ("one", "two", "three"):
        linked.run("sync")
        tracker.edit(1, title=f"bug-1: {word}")
        linked.run("sync")
        assert linked.record().title == f"bug-1: {word}"


@pytest.mark.parametrize("headers", [{"Retry-After": "7"}, {"RateLimit": '"baseline";r=0;t=7'}])
def test_a_rate_limit_is_waited_out(clone, tracker, wire, monkeypatch, headers):
    waits = []
    monkeypatch.setattr(client.Client, "_sleep", lambda self, seconds: waits.append(seconds))
    clone.add(1)
    once(wire, is_create, lambda forward: httpx.Response(429, headers=headers))
    clone.run("push")
    assert len(tracker.issues()) == 1
    assert len(waits) == 1 and 7 <= waits[0] < 8


def test_a_hanging_server_ends_the_run_and_not_once_per_bug(clone, wire, monkeypatch):
    for number in range(1, 21):
        clone.add(number)
    monkeypatch.setattr(client, "PATIENCE", client.Patience(answer=2, first_wait=0, total=3))
    over = threading.Event()
    wire.fault = lambda request, forward: (
        (over.wait(30) and None) if request.is_write else forward()
    )
    assert "keeps failing" in clone.run("push", code=1).err
    over.set()
    assert len(wire.writes) <= 2


def test_one_bugs_failure_is_its_own(clone, wire):
    for number in range(1, 10):
        clone.add(number)
    wire.fault = lambda request, go: httpx.Response(500) if b"bug-2" in request.body else go()
    actions = [bug["action"] for bug in clone.json("push", code=1).json["bugs"]]
    assert actions == ["created", "failed", *["created"] * 7]


@pytest.mark.parametrize("route", ["/issues/1", "/issues/1/labels"])
def test_a_passing_500_is_overcome_in_the_same_run(linked, tracker, wire, route):
    linked.replace('"open"', '"wontfix"')
    once(wire, lambda r: r.is_write and r.path.endswith(route), lambda go: httpx.Response(500))
    linked.run("push")
    assert (tracker.state(1), tracker.labels(1)) == ("closed", {"status/wontfix"})


def test_a_lasting_500_is_reported_and_tried_again_by_each_run(linked, tracker, wire):
    wire.fault = lambda request, forward: httpx.Response(500) if request.is_write else forward()
    linked.replace("None yet.", "Local.")
    for _ in range(2):
        wire.requests.clear()
        assert "server's log" in linked.json("sync", code=1).bug()["message"]
        assert len(wire.writes) == 4
    wire.fault = None
    linked.run("sync")
    assert "Local." in tracker.body(1)


def test_a_full_disk_leaves_files_whole_and_creates_nothing(linked, tracker, monkeypatch):
    opened = atomic.Path.open

    def full(path, mode="r", *arguments, **options):
        if mode == "xb":
            raise OSError(28, "No space left on device")
        return opened(path, mode, *arguments, **options)

    linked.add(2)
    tracker.edit(1, state="closed")
    monkeypatch.setattr(atomic.Path, "open", full)
    linked.assert_idle(code=1)
    assert "No space left" in linked.json("sync", code=1).bug("bug-2")["message"]


@pytest.mark.parametrize(
    "damage", [lambda data: b"junk" * 99, lambda data: data[:4096] + b"x" * 60000]
)
def test_a_damaged_state_is_set_aside(linked, damage):
    (state,) = (p for p in linked.state.rglob("*.sqlite") if p.parent.name != "cache")
    assert state.stat().st_mode & 0o777 == 0o600
    state.write_bytes(damage(state.read_bytes()))
    assert "damaged" in linked.run("sync").err
    assert state.with_suffix(".damaged").exists()
    linked.assert_idle()


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"archived": True}, "is archived"), ({"has_issues": False}, "issues turned off")],
)
@pytest.mark.gitea
def test_a_repository_that_cannot_be_written_is_refused(linked, tracker, change, cause):
    tracker.admin("PATCH", "", change)
    linked.replace("None yet.", "Local.")
    linked.assert_idle(code=1)
    assert cause in linked.run("push", code=1).err


@pytest.mark.gitea
def test_a_renamed_repository_is_named(linked, tracker):
    renamed = tracker.admin("PATCH", "", {"name": tracker.repo.split("/")[1] + "x"})["full_name"]
    assert f'repo = "{renamed}"' in linked.run("sync", code=1).err


@pytest.mark.gitea
def test_a_recreated_repository_resets_the_mirror(linked, tracker, gitea):
    linked.run("sync")
    tracker.admin("DELETE", "")
    gitea.add_repo(tracker.repo.split("/")[1])
    tracker.open("Something else", user="owner")
    result = linked.json("sync", code=3)
    assert result.bug()["state"] == "mismatch" and "created anew" in result.json["warnings"][0]


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("URL", lambda gitea: f"http://127.0.0.1:{free_port()}", "cannot reach"),
        ("URL", lambda gitea: f"{gitea.url}/wrong/path", "does not answer like Gitea"),
        ("URL", lambda gitea: gitea.url.replace("http", "https"), "http or https"),
        ("REPO", lambda gitea: "owner/nothing", "missing on"),
        ("TOKEN", lambda gitea: "0123456789abcdef" * 2 + "\n", "does not accept the token"),
        ("TOKEN", lambda gitea: gitea.token(scopes=("write:issue",)), "read:repository"),
        (
            "TOKEN",
            lambda gitea: gitea.token(scopes=("read:issue", "read:repository")),
            "write:issue",
        ),
        ("TOKEN", lambda gitea: gitea.token("stranger"), "cannot write"),
    ],
)
@pytest.mark.gitea
def test_a_wrong_setting_gets_one_line(clone, gitea, name, value, cause):
    clone.add(1)
    clone.env[f"GITEA_SYNC_{name}"] = value(gitea)
    result = clone.run("push", "--quiet", code=1)
    assert cause in result.err and result.err.count("\n") == 1 and result.out == ""
    assert cause in clone.json("push", code=1).json["error"]


def test_the_token_is_in_no_output_and_no_log(linked, wire, monkeypatch):
    token = linked.env["GITEA_SYNC_TOKEN"]
    results = [linked.run("sync", "--verbose")]
    wire.fault = lambda *_: httpx.Response(500, json={"message": f"bad token {token}"})
    results.append(linked.run("sync", "--verbose", code=1))
    wire.fault = None
    monkeypatch.setattr("gitea_sync.sync.run.scan", lambda *_, **__: {}[token])
    results.append(crashed := linked.run("sync", "--full", code=1))
    assert crashed.err.count("\n") == 1 and "crash.log" in crashed.err
    assert not any(token in result.out + result.err for result in results)
    assert not any(token.encode() in p.read_bytes() for p in linked.state.rglob("*") if p.is_file())


def test_a_new_issue_is_remembered_though_its_close_is_refused(clone, tracker, wire):
    def left_open_then_refused(request, forward):
        if request.is_create:
            return httpx.Response(201, json={**forward().json(), "state": "open"})
        return httpx.Response(422, json={"message": "no"}) if request.is_write else forward()

    clone.add(status="fixed")
    wire.fault = left_open_then_refused
    clone.run("push", code=1)
    assert "whether this is an issue that" in clone.json("status", "--offline").bug()["message"]
    wire.fault = None
    clone.run("sync")
    assert (len(tracker.issues()), clone.file().keys.issue) == (1, 1)
