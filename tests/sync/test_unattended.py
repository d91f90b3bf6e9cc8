"""The guard, secrets, the log, undo, --branch, --commit and --remind."""

import time
from types import SimpleNamespace

import pytest

from gitea_sync.cli import output
from gitea_sync.core.marker.stored_format import VERSION
from gitea_sync.core.record import digest
from tests.support.hosting import script


def test_the_guard_holds_one_kind_and_lets_the_others_go(linked, tracker):
    linked.configure("max_changes = 2\n")
    for number in (2, 3, 4):
        linked.add(number, status="fixed" if number == 2 else "open", text="@kim, `@code`, @lee")
    tracker.edit(1, state="closed")
    message = linked.run("sync", code=3).err
    assert "create 3 issues (1 of them closed bugs; 2 people would be mentioned)" in message
    assert "--yes" in message and "--limit" in message
    assert (len(tracker.issues()), linked.record().status) == (1, "fixed")
    linked.run("sync", "--limit", 1)
    assert [linked.file(n).keys.issue for n in (2, 3)] == [2, None]


def test_the_guard_counts_updates_but_not_sync_keys(clone, tracker):
    clone.add(1)
    clone.add(2)
    clone.commit()
    clone.run("push")
    clone.discard()
    clone.configure("max_changes = 1\n")
    clone.run("sync")
    for number in (1, 2):
        clone.replace("None yet.", "Oops.", number)
    clone.assert_idle(code=3)
    clone.run("sync", "--yes")
    assert "Oops." in tracker.body(2)


def test_create_open_keeps_old_bugs_local(clone, tracker):
    clone.configure('create = "open"\n')
    clone.add(1, status="fixed")
    clone.add(2)
    assert clone.json("push").json["counts"] == {"skipped": 1, "new": 1}
    clone.replace('"open"', '"fixed"', 2)
    clone.run("push")
    assert tracker.state(1) == "closed"


@pytest.mark.parametrize(
    "leak", ["password: Zq8!vLk2wP", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x", None]
)
def test_secrets_and_git_conflicts_are_held(linked, leak):
    leak = leak or linked.env["GITEA_SYNC_TOKEN"]
    line = linked.read().split("\n").index("None yet.") + 1
    linked.replace("None yet.", leak)
    linked.assert_idle(code=3)
    result = linked.run("sync", "--quiet", code=3)
    assert result.err.startswith(f"bugs/bug-1.md:{line}: ")
    assert leak.split()[-1] not in result.err.replace("text", "")


def test_what_only_resembles_a_secret_or_is_allowed_passes(clone, tracker):
    text = "```\n<<<<<<< HEAD\n>>>>>>> x\n```\n/home/kim/.ssh at " + "9b61fd99" * 5
    clone.add(1, text=text)
    clone.add(2, text="password: Zq8!vLk2wP", gitea_allow_secrets=True)
    clone.run("push")
    assert len(tracker.issues()) == 2


def test_undo_a_pull(linked, tracker):
    original = linked.record()
    tracker.edit(1, body=tracker.body(1).partition("## Steps")[0], state="closed")
    linked.run("sync")
    assert "-None yet." in linked.run("log", "--patch").out
    linked.run("undo")
    assert linked.record() == original
    linked.run("sync")
    assert tracker.state(1) == "open" and "None yet." in tracker.body(1)


def test_undo_a_push_skips_what_changed_since(linked):
    linked.add(2)
    linked.run("push")
    for number in (1, 2):
        linked.replace("None yet.", "Oops.", number)
    linked.run("push")
    linked.replace("Oops.", "Better.", 2)
    run = linked.json("log").json["runs"][0]["id"]
    assert linked.json("undo", run).json["counts"] == {"local_changed": 1, "skipped": 1}
    assert "None yet." in linked.read(1) and "Better." in linked.read(2)


@pytest.mark.gitea
def test_status_shows_the_last_success_and_the_last_error(linked):
    token, linked.env["GITEA_SYNC_TOKEN"] = linked.env["GITEA_SYNC_TOKEN"], "revoked-token"
    linked.run("sync", code=1)
    linked.env["GITEA_SYNC_TOKEN"] = token
    shown = linked.run("status").out
    assert "Last successful run: push" in shown and "does not accept the token" in shown


def test_branch_limits_a_run_to_one_branch(clone, wire):
    clone.add(1)
    assert clone.run("sync", "--quiet", "--branch", "release").out == ""
    assert wire.requests == []
    clone.run("sync", "--branch", "main")
    assert len(wire.writes) == 1


def test_commit_takes_only_the_runs_own_work(linked, tracker):
    linked.add(2)
    linked.run("push")
    linked.commit()
    linked.replace("None yet.", "Unfinished.", 2)
    (linked.root / "staged.txt").write_text("mine")
    linked.git("add", "staged.txt")
    tracker.edit(1, state="closed")
    tracker.comment(1, "Done.")
    tracker.open("From the web")
    linked.run("sync", "--commit")
    assert linked.git("show", "--name-only", "--format=").split() == [
        "bugs/bug-1.md",
        "bugs/comments/bug-1.md",
        "bugs/issue-3.md",
    ]
    assert linked.git("status", "--short").splitlines() == [" M bugs/bug-2.md", "A  staged.txt"]
    assert linked.git("log", "-1", "--format=%an, %cn") == "gitea-sync, Test\n"


def test_a_title_cannot_act_on_the_terminal(linked, tracker):
    tracker.edit(1, title="\x1b[2J[bold]x\x07\x9b")
    shown = linked.run("diff").out
    assert r"\x1b[2J[bold]x\x07\x9b" in shown and "\x1b" not in shown


@pytest.mark.parametrize("path", ["../evil.md", "/tmp/evil.md", ".git/hooks/evil.md", "evil.sh"])
def test_a_forged_marker_cannot_choose_a_path(linked, tracker, path):
    first = tracker.body(1).split("\n")[0]
    payload = first[first.index("{") : first.index(',"sum"')]
    payload = payload.replace('"bug-1.md"', f'"{path}"').replace('"id":"bug-1"', '"id":"../../x"')
    tracker.open("t", f'<!-- gitea-sync v{VERSION} {payload},"sum":"{digest(payload)}"}} -->')
    linked.run("pull", "--restore")
    assert linked.git("status", "--short").split() == ["??", "bugs/x.md"]


def test_a_commit_that_failed_is_made_by_the_next_run(linked, tracker):
    (linked.root / ".git" / "info" / "exclude").write_text("comments/\n")
    (lock := linked.root / ".git" / "index.lock").touch()
    tracker.edit(1, state="closed")
    tracker.comment(1, "Done.")
    assert "index.lock" in linked.run("sync", "--commit", code=1).err
    lock.unlink()
    linked.run("sync", "--commit")
    assert linked.git("status", "--short") == ""


def test_what_a_run_without_commit_wrote_is_committed_later(linked, tracker):
    for number in (2, 3):
        linked.add(number)
    linked.run("push")
    linked.commit()
    linked.replace("None yet.", "Unfinished, before.", 2)
    for number in (1, 2, 3):
        tracker.edit(number, state="closed")
    linked.run("sync")
    tracker.comment(1, "Done.")
    linked.run("sync")
    linked.replace("None yet.", "Unfinished, after.", 3)
    linked.run("sync", "--commit")
    assert linked.git("status", "--short").split() == ["M", "bugs/bug-2.md", "M", "bugs/bug-3.md"]


def test_a_deletion_that_a_hook_refused_is_committed_later(linked, tracker):
    comment = tracker.comment(1, "Done.")
    linked.run("sync", "--commit")
    tracker.call("DELETE", f"/issues/comments/{comment}")
    hook = script(linked.root / ".git" / "hooks" / "pre-commit", "echo not now >&2; exit 1")
    assert "not now" in linked.run("sync", "--commit", code=1).err
    assert linked.git("status", "--short") == " D bugs/comments/bug-1.md\n"
    hook.unlink()
    linked.run("sync", "--commit")
    assert linked.git("status", "--short") == ""


def test_a_standing_problem_is_printed_once_a_day(linked, monkeypatch):
    def mail(code=3):
        return linked.run("sync", "--quiet", "--remind", 24, code=code).err.splitlines()

    broken = "---\nid: a\nid: b\n---\n"
    linked.write(2, broken)
    assert len(mail()) == 1 and mail() == []
    assert linked.run("sync", "--quiet", code=3).err.startswith("bugs/bug-2.md")
    linked.write(3, broken.replace("id", "key"))
    assert [line[:13] for line in mail()] == ["bugs/bug-3.md"]

    # An outage says nothing of the bugs, so they are no news when it is over.
    linked.configure("nonsense = 1\n")
    assert len(mail(code=2)) == 1 and mail(code=2) == []
    linked.configure("")
    assert mail() == []

    tomorrow = time.time() + 24 * 3600
    monkeypatch.setattr(output, "time", SimpleNamespace(time=lambda: tomorrow))
    assert len(mail()) == 2 and mail() == []
    linked.path(2).unlink()
    assert mail() == []
    linked.write(2, broken)
    assert len(mail()) == 1
