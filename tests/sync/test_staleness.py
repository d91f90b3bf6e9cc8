"""What earlier runs left in the caches hides no change.

A seeded walk makes every kind of change once. After each, a run that goes by the caches must find
what one finds that reads every file and every issue.
"""

import os
import random
import shutil
import signal
import threading
from datetime import timedelta
from unittest import mock

import httpx
import pytest

from gitea_sync import redaction
from gitea_sync.files import stats
from gitea_sync.operations import workspace
from tests.support import hosting
from tests.support.clone import Clone
from tests.support.fake_gitea import REPO, URL, FakeGitea
from tests.support.tracker import Tracker

ENV = {"GITEA_SYNC_URL": URL, "GITEA_SYNC_REPO": REPO, "GITEA_SYNC_TOKEN": FakeGitea.sync_token}
SEEDS = range(40 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 1)


class Gitea(FakeGitea):
    def get_collaborators_stranger_permission(self):
        return {"permission": "read"}


class World:
    def __init__(self, root, monkeypatch):
        self.gitea, self.clone = Gitea(), Clone.create(root / "clone", ENV)
        self.team, self.requests, self.twin = Tracker(self.gitea, REPO), [], root / "twin-state"
        self.answer = self.gitea.handle
        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda _, r: self._handle(r))
        monkeypatch.setattr(stats, "SETTLED_NS", 0)
        monkeypatch.setattr(stats, "keeps_ctime", lambda path: True)
        for number in range(1, 9):
            self.clone.add(number)
        self.clone.run("sync")
        self.team.comment(1, "Seen here too.")
        self.clone.run("sync")
        self.clone.commit()

    def _handle(self, request):
        self.requests.append(request)
        return self.answer(request)

    def check(self):
        shutil.rmtree(self.twin, ignore_errors=True)
        shutil.copytree(self.clone.state, self.twin)
        quick = self.clone.json("status", "--all").json
        with mock.patch.dict(self.clone.env, XDG_STATE_HOME=str(self.twin)):
            assert self.clone.json("status", "--all", "--full").json == quick

    def settle(self, job=("sync",), clone=None):
        """Whether the job comes to do nothing."""
        for _ in range(5):
            result = (clone or self.clone).json(*job, code=None)
            assert "unexpected" not in result.err
            if not any(bug["action"] for bug in result.json["bugs"]):
                return True
        return False


@pytest.fixture
def world(tmp_path, monkeypatch):
    return World(tmp_path, monkeypatch)


def edit_keeping_size_and_time(w):
    before = w.clone.path(1).stat()
    w.clone.replace("None yet.", "Some yet.")
    os.utime(w.clone.path(1), ns=(before.st_atime_ns, before.st_mtime_ns))


def edit_an_issue_within_its_second(w):
    updated_at = w.team.edit(2, title="bug-2: first")["updated_at"]
    w.settle()
    w.gitea.issues[2] |= {"title": "bug-2: second", "updated_at": updated_at}


def clash(w):
    w.clone.replace("None yet.", "Mine.", 3)
    w.team.replace(3, "None yet.", "Theirs.")


def delete_an_issue(w):
    w.team.admin("DELETE", "/issues/4")


def delete_an_issue_beside_a_new_one(w):
    w.team.admin("DELETE", "/issues/5")
    w.team.open("From a stranger", user="stranger")


def delete_a_file(w):
    w.clone.path(6).unlink()


def add_files_that_are_held_or_skipped(w):
    w.clone.write(20, "---\nid: bug-20\nid: twice\n---\n\n# Broken\n")
    w.clone.add(21, gitea_sync=False)
    w.clone.write("notes.md", "# Not a bug\n")


def use_an_unknown_status(w):
    w.clone.replace('"open"', '"pondering"', 7)


def open_an_issue(w):
    w.team.open("From a teammate")


def comment(w):
    w.team.comment(2, "A question.")


def edit_a_comment(w):
    number = w.team.comment(8, "A first thought.")
    w.settle()
    w.team.call("PATCH", f"/issues/comments/{number}", {"body": "A second thought."})


def delete_a_comment(w):
    number = w.team.comment(8, "A mistake.")
    w.settle()
    w.team.call("DELETE", f"/issues/comments/{number}")


def delete_a_copy_of_comments(w):
    w.clone.path("comments/bug-1.md").unlink()


def change_the_settings(w):
    w.clone.add(23, status="brewing")
    w.settle()
    w.clone.configure('status.open = ["open", "brewing"]\n')


def switch_branches(w):
    w.clone.commit()
    w.clone.git("switch", "--quiet", "--create", "topic")
    w.clone.add(22)
    w.settle()
    w.clone.commit()
    w.clone.git("switch", "--quiet", "-")


def sync_in_a_worktree(w):
    w.clone.commit()
    w.clone.git("worktree", "add", "--quiet", "--detach", "../worktree")
    other = Clone(w.clone.root.with_name("worktree"), ENV)
    other.state, other.env = w.clone.state, w.clone.env
    w.settle()
    other.replace("start the worker", "start two workers", 8)
    w.settle(clone=other)


def kill_a_run_after_its_write(w):
    def dying(request):
        response = w.gitea.handle(request)
        if request.method == "PATCH":
            raise KeyboardInterrupt
        return response

    w.clone.replace("send a job", "send a big job", 1)
    with mock.patch.object(w, "answer", dying):
        w.clone.run("sync", code=130)


def let_an_hour_pass(w):
    w.gitea.now += timedelta(hours=1)


def change_the_repository(w):
    described = w.gitea.get()
    w.gitea.get = lambda: {**described, "default_branch": "trunk"}


MOVES = (
    edit_keeping_size_and_time,
    edit_an_issue_within_its_second,
    clash,
    delete_an_issue,
    delete_an_issue_beside_a_new_one,
    delete_a_file,
    add_files_that_are_held_or_skipped,
    use_an_unknown_status,
    open_an_issue,
    comment,
    edit_a_comment,
    delete_a_comment,
    delete_a_copy_of_comments,
    change_the_settings,
    switch_branches,
    sync_in_a_worktree,
    kill_a_run_after_its_write,
    let_an_hour_pass,
    change_the_repository,
)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_caches_hide_no_change(world, seed):
    for move in random.Random(seed).sample(MOVES, len(MOVES)):
        assert world.settle(), f"still writing before {move.__name__}"
        move(world)
        world.check()


def test_among_many_comments_an_edited_one_is_found(world, monkeypatch):
    monkeypatch.setattr("gitea_sync.sync.mirror.issues.FEW_COMMENTS", 0)
    edit_a_comment(world)
    world.clone.run("sync")
    assert "A second thought." in world.clone.read("comments/bug-8.md")
    assert world.settle()


def test_a_commit_may_give_a_held_bug_its_base(world):
    clone, base = world.clone, world.clone.read(1)
    clone.git("switch", "--quiet", "--orphan", "no-history")
    clone.git("checkout", "main", "--", ".")
    clone.write(1, base.replace("send a job", "send two jobs"))
    world.team.replace(1, "None yet.", "Theirs.")
    other = clone.another()
    other.git("fetch", "--quiet", "origin")
    other.git("checkout", "--quiet", "origin/main")
    other.run("sync")
    clone.forget()
    clone.run("status")
    assert world.settle(["status"])
    assert clone.json("status").bug()["state"] == "conflict"
    clone.git("symbolic-ref", "HEAD", "refs/heads/main")
    assert clone.json("status").bug()["state"] == "both_changed"


def test_a_file_that_could_not_be_read_is_tried_again(world):
    def failing(path, *more, really=os.open):
        if str(path).endswith("bug-1.md"):
            raise OSError(5, "Input/output error")
        return really(path, *more)

    world.clone.add(9, gitea_sync=False)
    world.clone.write(1, world.clone.read(1))  # Only a file with a new stat is read.
    with mock.patch.object(os, "open", failing):
        for _ in range(3):
            assert world.clone.json("status").bug()["state"] == "invalid"
    assert "invalid" not in world.clone.json("status").json["counts"]


def test_the_renumbering_that_a_hold_suggests_follows_other_worktrees(world):
    other = world.clone.another()
    other.add(9, title="The logo is ugly", text="Draw it again.")
    other.run("sync")
    world.clone.add(9)
    world.clone.git("worktree", "add", "--quiet", "--detach", "../worktree")
    assert "`gitea-sync renumber bug-9`" in world.clone.json("status").bug("bug-9")["message"]
    Clone(world.clone.root.with_name("worktree"), ENV).add(10)
    world.clone.run("renumber", "bug-9")
    assert world.clone.json("status").bug("bug-11")["state"] == "new"


def test_the_upstream_job_is_idle_until_the_branch_moves(world):
    origin, job = hosting.on_disk(world.clone), ["sync", "--upstream"]
    mate = hosting.teammate(world.clone, origin)
    for _ in range(2):
        assert world.clone.json(*job).json["counts"] == {"in_sync": 8}
    mate.replace("None yet.", "Some yet.")
    hosting.share(mate)
    assert world.clone.json(*job).bug()["action"] == "pushed"


def test_a_failed_request_is_repeated_and_a_refusal_is_remembered(world):
    assert world.settle()
    failures = iter([httpx.Response(503)])
    world.answer = lambda request: next(failures, None) or world.gitea.handle(request)
    assert world.clone.json("sync").json["counts"] == {"in_sync": 8}
    world.answer = lambda request: httpx.Response(401, json={"message": "no"})
    assert "token" in world.clone.run("sync", code=1).err
    world.answer = world.gitea.handle
    assert "token" in world.clone.json("status").json["last_error"]["message"]


def test_a_bug_that_was_held_for_a_token_is_sent_once_that_is_replaced(world, monkeypatch):
    monkeypatch.setattr(redaction, "_seen", set())
    world.clone.replace("None yet.", "It said opensesame99.")
    with mock.patch.dict(world.clone.env, GITEA_TOKEN="opensesame99"):
        assert world.settle()
        assert "has the Gitea token" in world.clone.json("sync", code=3).bug()["message"]
    monkeypatch.setattr(redaction, "_seen", set())  # As in a new process.
    assert world.clone.json("sync").bug()["action"] == "pushed"


def test_a_run_that_met_another_branch_for_a_moment_is_not_repeated(world):
    def on_a_topic_branch(*arguments, begin=workspace.begin):
        world.clone.git("switch", "--quiet", "--create", "topic")
        plan = begin(*arguments)
        world.clone.git("switch", "--quiet", "main")
        return plan

    world.clone.configure('branch = "main"\n')
    assert world.settle(["push"])
    world.clone.replace("None yet.", "Some yet.")
    with mock.patch.object(workspace, "begin", on_a_topic_branch):
        assert "Nothing done" in world.clone.run("push").out
    assert world.clone.json("push").bug()["action"] == "pushed"


def test_a_link_that_leaves_the_project_is_noticed(world):
    inside, outside = world.clone.root / "notes", world.clone.root.with_name("notes")
    inside.mkdir()
    world.clone.path(1).rename(inside / "bug-1.md")
    world.clone.path(1).symlink_to(inside / "bug-1.md")
    assert world.settle(["status"])
    world.clone.run("check")
    inside.rename(outside)
    inside.symlink_to(outside)
    assert "outside the project" in world.clone.run("status").out
    assert "outside the project" in world.clone.run("check", code=3).out


def test_ctrl_c_does_not_wait_for_a_server_that_hangs(world):
    answers, answered = threading.Event(), []

    def hanging(request):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        answers.wait(20)
        answered.append(request)
        return httpx.Response(503)

    assert world.settle(["status"])
    world.answer = hanging
    world.clone.run("status", code=130)
    assert not answered
    answers.set()
