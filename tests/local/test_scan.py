"""A run with changes reads only the files whose stats cannot vouch for them, and misses no edit."""

import os
import threading
import time
from unittest import mock

import httpx
import pytest

from gitea_sync.errors import LockedError
from gitea_sync.files import bugfile, stats
from gitea_sync.files.folder import Folder
from gitea_sync.local import scan
from gitea_sync.state.lock import RunLock
from tests.sync.test_staleness import World

ALL = set(range(1, 9))


@pytest.fixture
def world(tmp_path, monkeypatch):
    return World(tmp_path, monkeypatch)


def run(world, *job):
    """What was done to each bug, and the numbers of the bug files that were read and parsed."""
    with (
        mock.patch.object(Folder, "read", autospec=True, side_effect=Folder.read) as read,
        mock.patch.object(bugfile, "read", side_effect=bugfile.read) as parse,
    ):
        bugs = world.clone.json(*job).json["bugs"]
    names = [call.args[1] for call in read.mock_calls], [call.args[0] for call in parse.mock_calls]
    numbers = ({n for n in ALL if f"bug-{n}.md" in each} for each in names)
    return {bug["id"]: bug["action"] for bug in bugs}, *numbers


def edit_unseen(world, number):
    """An edit in place that keeps the size, with the mtime put back."""
    path = world.clone.path(number)
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_bytes(path.read_bytes().replace(b"None yet.", b"Some yet."))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, path.stat().st_ino) == (before.st_size, before.st_ino)


@pytest.mark.parametrize("after_an_idle_run", [False, True])
def test_an_edit_of_the_same_size_and_time_is_found_among_others(world, after_an_idle_run):
    assert not after_an_idle_run or world.settle()
    edit_unseen(world, 1)
    world.clone.replace("None yet.", "A longer text.", 2)
    world.team.replace(3, "None yet.", "Theirs.")
    done, read, _ = run(world, "sync")
    assert done == {"bug-1": "pushed", "bug-2": "pushed", "bug-3": "pulled"}
    assert read == {1, 2, 3}
    assert "Some yet." in world.gitea.issues[1]["body"]


@pytest.mark.parametrize("doubt", ["--full", "next day", "just saved", "file system"])
def test_where_a_stat_is_not_trusted_an_edit_that_leaves_it_alone_is_found(
    world, monkeypatch, doubt
):
    edited, before, lstat = str(world.clone.path(1)), world.clone.path(1).lstat(), os.lstat
    edit_unseen(world, 1)
    monkeypatch.setattr(os, "lstat", lambda p, **more: before if p == edited else lstat(p, **more))
    world.clone.replace("None yet.", "A longer text.", 2)
    assert run(world, "sync")[0] == {"bug-2": "pushed"}
    if doubt == "next day":
        tomorrow = time.time_ns() + 86400 * 10**9
        monkeypatch.setattr(time, "time_ns", lambda: tomorrow)
    elif doubt == "just saved":
        monkeypatch.setattr(stats, "SETTLED_NS", 3600 * 10**9)
    elif doubt == "file system":
        monkeypatch.setattr(stats, "keeps_ctime", lambda path: False)
    done, read, parsed = run(world, "sync", *(["--full"] if doubt == "--full" else []))
    assert (done, read) == ({"bug-1": "pushed"}, ALL)
    assert parsed <= {1, 2}


def test_an_edit_that_comes_after_the_stats_is_found_by_the_next_run(world):
    def edit_afterwards(*arguments):
        keys = stats.stat_keys(*arguments)
        edit_unseen(world, 1)
        return keys

    with mock.patch.object(scan, "stat_keys", edit_afterwards):
        assert run(world, "sync")[0] == {}
    assert run(world, "sync")[0] == {"bug-1": "pushed"}


@pytest.mark.parametrize("job", [["sync"], ["sync", "--full"], ["push", "bug-1"]], ids=" ".join)
def test_the_stats_are_taken_once_and_under_the_lock(world, job):
    (state,), others_kept_out = (world.clone.state / "gitea-sync").glob("*.sqlite"), []

    def try_the_lock(*arguments):
        with pytest.raises(LockedError):
            RunLock(state).acquire(patience=0)
        others_kept_out.append(True)
        return stats.stat_keys(*arguments)

    edit_unseen(world, 1)
    with mock.patch.object(scan, "stat_keys", try_the_lock):
        assert run(world, *job)[0] == {"bug-1": "pushed"}
    assert others_kept_out == [True]


def test_the_files_are_read_while_the_run_waits_for_gitea(world):
    was_read, read = threading.Event(), Folder.read

    def slow(request):
        assert was_read.wait(20)
        return world.gitea.handle(request)

    assert world.settle()
    edit_unseen(world, 1)
    world.answer = slow
    with mock.patch.object(Folder, "read", lambda *call: was_read.set() or read(*call)):
        assert world.clone.json("sync").bug()["action"] == "pushed"


def test_a_field_that_becomes_private_is_taken_off_its_issue(world):
    world.clone.add(9, note="Ask the night shift.")
    world.clone.run("sync")
    world.clone.run("sync")
    assert "night shift" in world.gitea.issues[9]["body"]
    world.clone.configure('private_fields = ["note"]\n')
    world.clone.run("sync")
    assert "night shift" not in world.gitea.issues[9]["body"]


def test_a_damaged_cache_hides_no_edit(world):
    edit_unseen(world, 1)
    (cache,) = (world.clone.state / "gitea-sync" / "cache").iterdir()
    cache.write_bytes(b"junk" * 999)
    assert run(world, "sync") == ({"bug-1": "pushed"}, ALL, ALL)


@pytest.mark.parametrize("gitea", ["answers", "fails once"])
@pytest.mark.parametrize("after_an_idle_run", [False, True])
def test_a_file_that_arrives_during_a_run_is_not_imported_again(world, after_an_idle_run, gitea):
    """A shared folder may bring what another machine has imported."""
    other, scanned, arrived = world.clone.another(), threading.Event(), threading.Lock()
    assert not after_an_idle_run or world.settle()
    world.team.open("From a teammate")
    other.run("pull")

    def tell_afterwards(*arguments):
        keys = stats.stat_keys(*arguments)
        scanned.set()
        return keys

    def meanwhile(request):
        assert scanned.wait(20)
        if arrived.acquire(blocking=False):
            world.clone.write("issue-9.md", other.read("issue-9.md"))
            if gitea == "fails once":
                return httpx.Response(503)
        return world.gitea.handle(request)

    world.answer = meanwhile
    with mock.patch.object(scan, "stat_keys", tell_afterwards):
        assert world.clone.json("sync").bug("issue-9")["action"] is None
    assert world.clone.json("sync").json["counts"] == {"in_sync": 9}
