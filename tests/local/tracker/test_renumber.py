import signal
from itertools import count

import pytest

from gitea_sync.errors import BugError
from gitea_sync.files import atomic, comments
from gitea_sync.local.tracker import renumber, saving
from gitea_sync.state.database import state_path
from gitea_sync.state.lock import RunLock

MENTIONS = "See @, (@), `@`, _@_, @/bug-3, [x](@.md) and @."
OTHERS = "bug-10 bug-1.2 bug-1-b debug-1 bug-1_x https://example.com/bug-1"


def contents(clone):
    return {path: data for path, (data, _) in clone.snapshot().items()}


@pytest.fixture
def folder(local):
    local.add(1, gitea_issue=4, gitea_synced_hash="bug-1")
    local.add(
        2, text=f"{MENTIONS.replace('@', 'bug-1')} Bug-1 {OTHERS}", related=["bug-1", "bug-10"]
    )
    local.write(10, '--- id: "bug-10" related: ["bug-1"] --- # bug-10: like bug-1 ## Fix None.')
    local.write("comments/bug-1.md", f"{comments.NOTICE}\n\n# Comments on bug-1\n")
    return local


def test_every_mention_follows_and_nothing_else_changes(folder):
    own, flat, before = folder.read(1), folder.read(10), folder.snapshot()
    tried = folder.json("renumber", "1", "--dry-run").json
    assert folder.snapshot() == before
    done = folder.json("renumber", "1").json
    assert (tried["bugs"], tried["files"]) == (done["bugs"], done["files"])
    assert not folder.path(1).exists() and not folder.path("comments/bug-1.md").exists()
    assert folder.read(11) == own.replace('id: "bug-1"', 'id: "bug-11"').replace(
        "# bug-1", "# bug-11"
    )
    assert folder.record(2).text == f"{MENTIONS.replace('@', 'bug-11')} Bug-11 {OTHERS}"
    assert folder.record(2).words("related") == ["bug-11", "bug-10"]
    assert folder.read(10) == flat.replace('"bug-1"', '"bug-11"').replace("bug-1 ", "bug-11 ")
    assert folder.read("comments/bug-11.md") == f"{comments.NOTICE}\n\n# Comments on bug-11\n"


@pytest.mark.parametrize("new", ["bug-2", "BUG-10", "2", "bug-1", "../x", "a b", "README"])
def test_an_id_that_cannot_be_had(folder, new):
    before = folder.snapshot()
    folder.run("renumber", "bug-1", new, code=2)
    assert folder.snapshot() == before


@pytest.mark.parametrize("failing", range(4))
def test_a_failure_takes_everything_back(folder, monkeypatch, failing):
    before, replace, calls = contents(folder), atomic.replace, iter(range(99))

    def unreliable(*arguments):
        if next(calls) == failing:
            raise BugError("the disk is full")
        replace(*arguments)

    monkeypatch.setattr(atomic, "replace", unreliable)
    assert "Nothing was changed" in folder.run("renumber", "1", code=1).err
    assert contents(folder) == before


@pytest.mark.parametrize("after", range(6))
def test_ctrl_c_takes_everything_back(folder, monkeypatch, after):
    before, calls = contents(folder), count()

    def interrupted(write):
        def counted(*arguments):
            write(*arguments)
            if next(calls) == after:
                raise KeyboardInterrupt

        return counted

    monkeypatch.setattr(atomic, "replace", interrupted(atomic.replace))
    monkeypatch.setattr(saving, "_move", interrupted(saving._move))
    folder.run("renumber", "1", code=130)
    assert contents(folder) == before


KILLED_AT = """
import os, signal, sys
from gitea_sync.cli import invoke
from gitea_sync.files import atomic
from gitea_sync.local.tracker import saving

steps = iter(range(int(sys.argv[1])))

def fatal(write):
    def counted(*arguments):
        if next(steps, None) is None:
            os.kill(os.getpid(), signal.SIGKILL)
        write(*arguments)
    return counted

atomic.replace, saving._move = fatal(atomic.replace), fatal(saving._move)
invoke(sys.argv[2:])
"""


@pytest.mark.parametrize(
    ("old", "other", "front"),
    [
        ("bug-1", "bug-2", "---\nid: {}\n---\n"),
        ("bug-1", "bug-2", ""),
        ("t-a1bx", "t-c3dy", "---\nid: {}\n---\n"),
    ],
    ids=["counted", "named by the file", "random"],
)
def test_the_same_command_finishes_one_that_was_killed(local, ids, old, other, front):
    def files(bug_id):
        return {
            local.path(f"{bug_id}.md"): f"{front.format(bug_id)}# {bug_id}: it hangs\n",
            local.path(f"{other}.md"): f"{front.format(other)}# Like {bug_id}\n",
            local.path(f"comments/{bug_id}.md"): f"{comments.NOTICE}\n\n# Comments on {bug_id}\n",
        }

    for steps in count():
        for path in local.snapshot():
            path.unlink()
        for path, text in files(old).items():
            local.write(str(path), text)
        code = local.start(str(steps), "renumber", old, script=KILLED_AT).wait()
        if code != -signal.SIGKILL:
            break
        (new,) = ids(local, "renumber", old)
        assert {path: data.decode() for path, data in contents(local).items()} == files(new), steps
    assert (code, steps) == (0, 5)


def test_a_file_that_is_saved_meanwhile_keeps_that_edit(folder, monkeypatch):
    replace = atomic.replace

    def overtaken(*arguments):
        monkeypatch.setattr(atomic, "replace", replace)
        folder.replace("hangs", "stalls")
        replace(*arguments)

    monkeypatch.setattr(atomic, "replace", overtaken)
    folder.run("renumber", "1", "20")
    assert folder.record(20).title == "bug-20: worker 1 stalls"
    assert folder.record(2).words("related") == ["bug-20", "bug-10"]


def test_where_two_bugs_share_the_id_mentions_stay_with_the_other(folder):
    folder.write("bug-1-mine.md", "---\nid: bug-1\n---\n# bug-1: mine\n")
    before = folder.read(2)
    assert "bugs/bug-2.md mentions bug-1" in folder.run("renumber", "bugs/bug-1-mine.md").err
    assert folder.read("bug-11-mine.md") == "---\nid: bug-11\n---\n# bug-11: mine\n"
    assert folder.read(2) == before and folder.path("comments/bug-1.md").exists()


def test_an_id_that_is_a_plain_number_changes_only_where_it_means_the_bug(local):
    local.write("12.md", "---\nid: 12\noccurrences: 12\n---\n# 12: waits 12 s\n")
    local.write("13.md", "---\nid: 13\nrelated: [12]\n---\nAll 12 of [them](12.md).\n")
    local.run("renumber", "12")
    assert local.read("14.md") == "---\nid: 14\noccurrences: 12\n---\n# 14: waits 12 s\n"
    assert local.read("13.md") == "---\nid: 13\nrelated: [14]\n---\nAll 12 of [them](14.md).\n"


def test_names_with_words_keep_them(local):
    local.write("task-1 - Roof.md", "---\nid: TASK-1\n---\n")
    local.write("task-2 - Wall.md", "---\nid: TASK-2\n---\n[TASK-1](task-1%20-%20Roof.md)\n")
    local.run("renumber", "1")
    assert local.read("task-3 - Roof.md") == "---\nid: TASK-3\n---\n"
    assert local.record("task-2 - Wall.md").text == "[TASK-3](task-3%20-%20Roof.md)"


def test_an_id_that_is_the_files_name(local, ids):
    local.write("t-1-roof.md", "# Roof\n")
    local.write("t-2-wall.md", "After t-1, or t-1-roof.\n")
    assert ids(local, "renumber", "t-1") == ["t-3-roof"]
    assert local.read("t-2-wall.md") == "After t-3, or t-3-roof.\n"


def test_it_waits_for_a_running_sync(folder, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(folder.state))
    monkeypatch.setattr(renumber, "PATIENCE_SECONDS", 0.1)
    server = ("--url", "https://git.example.com", "--repo", "team/app")
    lock = RunLock(state_path(server[1], server[3]))
    lock.acquire()
    folder.run("renumber", "1", *server, code=75)
    lock.release()
    folder.run("renumber", "1", *server)


def test_an_id_on_another_branch_is_refused_but_one_given_up_is_not(folder):
    folder.commit()
    folder.git("switch", "--quiet", "--create", "topic")
    folder.add(30)
    folder.commit()
    folder.git("switch", "--quiet", "main")
    assert "renumber bug-1 bug-31" in folder.run("renumber", "1", "30", code=2).err
    before = contents(folder)
    folder.run("renumber", "1")
    folder.run("renumber", "31", "1")
    assert contents(folder) == before


def test_mentions_in_scripts_without_spaces_follow(local):
    local.add(1)
    local.add(2, text="这个问题和bug-1是一样的。見 https://example.com/bug-1。bug-1と同じ")
    local.run("renumber", "1")
    assert (
        local.record(2).text == "这个问题和bug-3是一样的。見 https://example.com/bug-1。bug-3と同じ"
    )
