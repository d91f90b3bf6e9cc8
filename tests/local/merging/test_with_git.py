"""Branches that sync with a real Gitea, and git running the driver between them."""

import os
import shlex
import shutil
import subprocess
import sys
import time

import pytest

from gitea_sync import SyncError, load_settings
from gitea_sync.local.merging import driver_setup
from gitea_sync.local.project import Project
from tests.support import bugs
from tests.support.branches import (
    OPEN,
    change,
    every_way,
    merge,
    merge_and_fix,
    merge_main_in,
    push_without_keys,
    rebase,
    squash,
    sync,
)
from tests.support.clone import Clone
from tests.support.driver import PROGRAMS, cleanly, git, install


@pytest.fixture
def offline(tmp_path):
    """Two branches that changed neighbouring lines, in a clone with no server and no driver."""
    clone = Clone.create(tmp_path / "offline", {})
    clone.add(1, note="old")
    clone.write(2, " ".join(bugs.source(2).split()))
    clone.commit()
    clone.git("branch", "topic")
    change(clone, "topic", '"old"', '"new"')
    change(clone, "main", OPEN, 'status: "fixed"')
    return clone


@every_way
def test_the_branch_went_on_after_main_echoed_it(project, tracker, join):
    change(project, "topic", OPEN, 'status: "partial"')
    change(project, "topic", "occurrences: 1", "occurrences: 2")
    sync(project)
    sync(project, "main")
    change(project, "topic", "partial", "fixed")
    change(project, "topic", "occurrences: 2", "occurrences: 3")
    join(project)
    assert (project.record().status, project.record().word("occurrences")) == ("fixed", "3")
    assert project.json("sync").bug()["action"] == "pushed"
    assert tracker.state(1) == "closed"
    project.assert_idle()


@pytest.mark.parametrize("join", [merge, merge_and_fix])
def test_each_side_raised_last_seen(project, join):
    change(project, "topic", 'last_seen: "2026-01-01"', 'last_seen: "2026-03-03"')
    change(project, "main", 'last_seen: "2026-01-01"', 'last_seen: "2026-02-02"')
    join(project)
    assert project.record().word("last_seen") == "2026-03-03"


@pytest.mark.parametrize("join", [merge, rebase])
def test_a_pulled_close_beside_an_edited_note(project, tracker, join):
    tracker.edit(1, state="closed")
    sync(project)
    closed = project.read()
    change(project, "topic", '"new"', '"mine"')
    join(project)
    assert project.read() == closed.replace('"new"', '"mine"')
    assert project.json("sync").bug()["changes"] == ["status_note"]


@pytest.mark.parametrize("join", [merge, rebase, squash])
def test_a_close_that_a_teammate_took_back_is_not_pushed_again(project, tracker, join):
    change(project, "topic", OPEN, 'status: "fixed"')
    sync(project)
    sync(project, "main")
    tracker.edit(1, state="open")
    tracker.replace(1, "None yet.", "Still there.")
    sync(project)
    reopened = project.read()
    join(project)
    assert project.read() == reopened
    project.assert_idle()


@pytest.mark.parametrize("on_the_web", [False, True])
@pytest.mark.parametrize("join", [merge, rebase, None], ids=["merge", "rebase", "on main"])
def test_a_revert_outlasts_a_later_sync(project, tracker, on_the_web, join):
    """The reverted commit has its sync keys too, so the revert brings earlier keys."""
    if on_the_web:
        tracker.replace(1, "None yet.", "Wrong.")
    else:
        project.replace("None yet.", "Wrong.")
    sync(project)
    project.git("branch", "--force", "topic")
    tracker.edit(1, state="closed")
    sync(project)
    if join:
        project.git("checkout", "--quiet", "topic")
        cleanly(project, "revert", "HEAD")
        join(project)
    else:
        cleanly(project, "revert", "HEAD^")
    project.run("sync")
    assert "None yet." in tracker.body(1) and "None yet." in project.read()
    assert tracker.state(1) == "closed"


def test_a_revert_of_a_revert(project):
    project.replace("None yet.", "Right after all.")
    sync(project)
    cleanly(project, "revert", "HEAD")
    sync(project)
    cleanly(project, "revert", "HEAD^")
    project.run("sync")
    assert "Right after all." in project.read()


@pytest.mark.parametrize("join", [merge, rebase])
def test_a_revert_outlasts_a_copy_of_the_edit_on_the_other_branch(project, tracker, join):
    project.git("checkout", "--quiet", "topic")
    project.replace("None yet.", "Wrong.")
    sync(project)
    cleanly(project, "revert", "HEAD")
    change(project, "topic", '"new"', '"mine"')
    sync(project, "main")
    join(project)
    project.run("sync")
    assert "None yet." in tracker.body(1) and project.record().word("status_note") == "mine"


@pytest.mark.parametrize("join", [merge, merge_main_in, rebase])
@pytest.mark.parametrize("pushes", [1, 2])
def test_an_edit_goes_on_after_main_has_copied_it(project, tracker, join, pushes):
    for old, new in [("None yet.", "First."), ("First.", "Second.")][:pushes]:
        push_without_keys(project, old, new)
    tracker.replace(1, "stops answering", "stalls")
    sync(project, "main")
    change(project, "topic", new, "Last.")
    join(project)
    project.run("sync")
    assert "Last." in tracker.body(1) and "stalls" in tracker.body(1)


@pytest.mark.parametrize("join", [merge, merge_main_in, rebase])
def test_a_copied_edit_is_reverted_on_a_branch_that_has_synced(project, tracker, join):
    tracker.edit(1, state="closed")
    sync(project, "topic")
    push_without_keys(project, "None yet.", "Wrong.")
    cleanly(project, "revert", "HEAD")
    sync(project, "main")
    join(project)
    assert "None yet." in project.read()


@pytest.mark.parametrize("backend", ["--merge", "--apply"])
def test_a_rebase_replays_a_revert_that_returns_to_a_copied_edit(project, tracker, backend):
    push_without_keys(project, "None yet.", "Right.")
    tracker.edit(1, state="closed")
    sync(project, "main")
    change(project, "topic", "Right.", "Wrong.")
    cleanly(project, "revert", "HEAD")
    cleanly(project, "rebase", backend, "main")
    assert "Right." in project.read() and project.record().status == "fixed"


@pytest.mark.parametrize("join", [merge, merge_main_in, rebase])
def test_a_close_that_main_has_copied_and_seen_reopened_stays_open(project, tracker, join):
    push_without_keys(project, OPEN, 'status: "fixed"')
    sync(project, "main")
    tracker.edit(1, state="open")
    sync(project)
    join(project)
    assert project.record().status == "open"


@pytest.mark.parametrize("join", [merge, rebase])
def test_a_close_that_comes_after_a_teammates_close_and_reopen_stays(
    project, tracker, monkeypatch, join
):
    for state in ("closed", "open"):
        tracker.edit(1, state=state)
        sync(project)
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{int(time.time()) + 300} +0000")
    change(project, "topic", OPEN, 'status: "fixed"')
    join(project)
    assert project.record().status == "fixed"


def test_an_inherited_edit_that_history_shows_pushed_is_in_no_doubt(project, tracker):
    change(project, "main", OPEN, 'status: "partial"')
    project.git("branch", "--force", "topic")
    sync(project)
    tracker.edit(1, state="closed")
    sync(project)
    sync(project, "topic")
    change(project, "topic", 'status: "fixed"', 'status: "partial"')
    merge(project)
    project.run("sync")
    assert (project.record().status, tracker.state(1)) == ("partial", "open")


def test_a_rebase_that_puts_the_keys_before_their_edit(project):
    change(project, "topic", OPEN, 'status: "fixed"')
    sync(project)
    before = project.read()
    edit, keys = project.git("rev-parse", "topic^", "topic").split()
    editor = f"sequence.editor=printf 'pick %s\\n' {keys} {edit} >"
    assert "now empty" in git(project, "-c", editor, "rebase", "--interactive", "main").stderr
    cleanly(project, "rebase", "--skip")
    assert project.read() == before


def test_a_cherry_pick_of_the_keys_alone_does_not_take_the_edit_back(project, tracker):
    change(project, "topic", OPEN, 'status: "fixed"')
    sync(project)
    change(project, "main", "None yet.", "Mine.")
    cleanly(project, "cherry-pick", "topic")
    project.run("sync")
    assert tracker.state(1) == "closed" and "Mine." in tracker.body(1)


def test_a_cherry_pick_and_a_stash(project, tracker):
    change(project, "topic", '"new"', '"picked"')
    project.git("checkout", "--quiet", "main")
    project.replace("occurrences: 1", "occurrences: 2")
    project.run("sync")
    project.replace("occurrences: 2", "occurrences: 3")
    project.git("stash", "--quiet")
    project.forget()  # Or else the bug is held, as it lacks what this checkout has pushed.
    tracker.edit(1, state="closed")
    sync(project)
    cleanly(project, "cherry-pick", "topic")
    cleanly(project, "stash", "pop")
    record = project.record()
    assert [*map(record.word, ("status", "status_note", "occurrences"))] == ["fixed", "picked", "3"]
    assert project.json("sync").bug()["action"] == "pushed"


def test_a_stashed_pull_does_not_bring_back_what_was_undone_since(project, tracker):
    tracker.replace(1, "None yet.", "Wrong.")
    sync(project, "main")
    project.git("checkout", "--quiet", "topic")
    project.run("sync")
    project.git("stash", "--quiet")
    change(project, "main", "Wrong.", "None yet.")
    sync(project)
    cleanly(project, "stash", "pop")
    assert "None yet." in project.read()
    project.assert_idle()


def test_a_synced_record_is_found_in_the_other_branch(project, tracker):
    project.git("checkout", "--quiet", "topic")
    project.replace('"new"', '"first"')
    project.run("sync")
    change(project, "topic", '"first"', '"third"')
    sync(project, "main")
    tracker.edit(1, state="closed")
    sync(project)
    change(project, "main", '"first"', '"third"')
    change(project, "topic", "None yet.", "Mine.")
    merge(project)
    record = project.record()
    assert (record.status, record.word("status_note")) == ("fixed", "third")
    assert "Mine." in record.text


@pytest.mark.parametrize("join", [merge, rebase])
def test_private_fields_keep_gits_base(project, tracker, join):
    project.configure('private_fields = ["customer", "price"]\n')
    change(project, "main", OPEN, f"{OPEN}\ncustomer: a\nprice: 1")
    project.git("branch", "--force", "topic")
    change(project, "topic", "customer: a", "customer: b")
    change(project, "topic", '"new"', '"mine"')
    sync(project)
    change(project, "main", "price: 1", "price: 2")
    tracker.edit(1, state="closed")
    sync(project)
    join(project)
    assert 'status: "fixed"\ncustomer: b\nprice: 2\n' in project.read()
    project.assert_idle()


@every_way
def test_copies_and_imports_that_both_branches_got(project, tracker, monkeypatch, join):
    first = tracker.comment(1, "First.")
    web = tracker.open("Found on the web", "It rattles.")
    sync(project, "topic")
    project.replace("It rattles.", "It rattles.\n\nMine.", f"issue-{web}.md")
    project.commit()
    tracker.call("PATCH", f"/issues/comments/{first}", {"body": "First, reworded."})
    tracker.comment(1, "Second.")
    tracker.edit(web, title="Retitled")
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{int(time.time()) + 300} +0000")
    main = project.another()
    main.git("checkout", "--quiet", "main")
    sync(main)
    project.git("fetch", "--quiet", str(main.root), "main:main")
    join(project)
    assert project.read("comments/bug-1.md") == main.read("comments/bug-1.md")
    record = project.record(f"issue-{web}.md")
    assert (record.title, record.text) == ("Retitled", "It rattles.\n\nMine.")
    project.run("sync")
    assert "Mine." in tracker.body(web) and tracker.issue(web)["title"] == "Retitled"


@pytest.mark.parametrize("with_driver", [True, False])
def test_two_bugs_under_one_name_are_never_blended(offline, with_driver):
    for branch in ("topic", "main"):
        offline.git("checkout", "--quiet", branch)
        offline.add(4, title=f"Found on {branch}")
        offline.add(5 if branch == "topic" else 3)
        offline.commit()
    if with_driver:
        install(offline)
    said = git(offline, "merge", "topic").stderr
    said = said if with_driver else offline.run("check", "--fix", code=3).out
    assert "`gitea-sync renumber bug-4 bug-6`" in said
    assert offline.git("diff", "--name-only", "--diff-filter=U") == "bugs/bug-4.md\n"
    ours, theirs = (bugs.source(4, title=f"Found on {branch}") for branch in ("main", "topic"))
    assert offline.read(4) == f"<<<<<<< ours\n{ours}=======\n{theirs}>>>>>>> theirs\n"


def test_a_bug_that_reached_main_by_a_squash_is_one_bug(project):
    project.git("checkout", "--quiet", "topic")
    project.add(2)
    project.commit()
    squash(project)
    sync(project)
    project.git("checkout", "--quiet", "topic")
    project.replace(OPEN, 'status: "fixed"', 2)
    project.commit()
    merge(project)
    assert (project.record(2).status, project.file(2).keys.issue) == ("fixed", 2)


@pytest.mark.parametrize("operation", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_check_fix_touches_the_conflicted_files_alone(offline, operation, style):
    offline.git("config", "merge.conflictStyle", style)
    offline.git("config", "core.autocrlf", str(style == "diff3"))
    folded = offline.read(2)
    assert git(offline, operation, "topic").returncode == 1
    assert "bugs/bug-1.md: merged" in offline.run("check", "--fix").out
    offline.run("check", "--fix")
    cleanly(offline, operation, "--continue")
    assert offline.git("show", "HEAD:bugs/bug-1.md") == bugs.source(1, status="fixed", note="new")
    assert offline.read(2) == folded


def test_check_fix_keeps_what_a_person_did_since(offline):
    git(offline, "merge", "topic")
    offline.replace("None yet.", "Typed during the merge.")
    before = offline.read()
    assert "git conflict" in offline.run("check", "--fix", code=3).out
    assert offline.read() == before


def test_check_fix_narrows_a_true_clash(offline):
    change(offline, "main", '"old"', '"other"')
    git(offline, "merge", "topic")
    for _ in range(2):
        assert "bugs/bug-1.md:4: both sides" in offline.run("check", "--fix", code=3).out
    assert '"fixed"\n<<<<<<< ours\nnote: "other"\n=======\nnote: "new"\n>>>>>>>' in offline.read()


@pytest.mark.parametrize("program", [None, "exit 2", "exit 1"], ids=["absent", "old", "broken"])
def test_without_a_working_program_git_merges_as_ever(offline, tmp_path, program):
    install(offline)
    (folder := tmp_path / "bin").mkdir()
    (folder / "git").symlink_to(shutil.which("git"))
    if program:
        (folder / "gitea-sync").write_text(f"#!/bin/sh\n{program}\n")
        (folder / "gitea-sync").chmod(0o755)
    assert git(offline, "merge", "topic", path=str(folder)).returncode == 1
    assert '"fixed"\nnote: "old"\n=======\nstatus: "open"\nnote: "new"\n>>>>>>>' in offline.read()
    offline.git("merge", "--abort")
    offline.git("branch", "--force", "topic", "main^")
    change(offline, "topic", "None yet.", "Far away.")
    assert git(offline, "merge", "main", path=str(folder)).returncode == 0
    assert offline.record().status == "fixed"


@pytest.mark.parametrize("folder", ["bugs", ".", "docs/my [old] bugs", "#1"])
def test_setting_up(tmp_path, monkeypatch, folder):
    clone = Clone.create(tmp_path / "clone", {})
    (clone.root / ".gitattributes").write_bytes(b"*.c text\r\n*.h text")
    project = Project.of(load_settings(cwd=clone.root, dir=folder))
    with pytest.raises(SyncError, match="gitea-sync init"):
        driver_setup.diagnose(project)
    assert len(driver_setup.install(project)) == 2
    assert driver_setup.install(project) == []
    assert (clone.root / ".gitattributes").read_bytes().startswith(b"*.c text\r\n*.h text\r\n")
    assert clone.git("check-attr", "merge", f"{folder}/old/a.md").endswith(": gitea-sync\n")

    (programs := tmp_path / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(programs))
    with pytest.raises(SyncError, match="not on the PATH"):
        driver_setup.diagnose(project)
    monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{PROGRAMS}")
    assert "merge-file" in driver_setup.diagnose(project)
    clone.commit()
    with pytest.raises(SyncError, match="not set up in this clone"):
        driver_setup.diagnose(Project.of(load_settings(cwd=clone.another().root, dir=folder)))


@pytest.mark.imports
def test_the_command_is_light_and_says_what_is_wrong(offline):
    offline.configure('url = "https://gitea.invalid"\n')
    for name, revision in (("base", "main^"), ("ours", "main"), ("theirs", "topic")):
        (offline.root / name).write_text(offline.git("show", f"{revision}:bugs/bug-1.md"))
    command = shlex.split("-X importtime -m gitea_sync merge-file base ours theirs bugs/bug-1.md")
    ours = (offline.root / "ours").read_text()
    for _ in range(2):  # The first run validates the settings.
        (offline.root / "ours").write_text(ours)
        done = subprocess.run(
            [sys.executable, *command], cwd=offline.root, capture_output=True, text=True
        )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "yaml" in imported and not {"httpx", "pydantic_settings"} & imported
    assert (done.returncode, done.stdout) == (0, "")
    assert (offline.root / "ours").read_text() == bugs.source(1, status="fixed", note="new")
    assert "nowhere: No such" in offline.run("merge-file", "base", "ours", "nowhere", code=2).err


def test_ten_branches_that_each_sync(clone, tracker):
    """Each edits one bug twice, main is synced in between, and teammates work on the same bugs."""
    install(clone)
    for number in range(1, 11):
        clone.add(number, status_note="new", occurrences=1)
    sync(clone)
    for number in range(1, 11):
        clone.git("checkout", "--quiet", "-b", f"b{number}", "main")
        for old, new, count in (("open", "partial", 2), ("partial", "fixed", 3)):
            clone.git("checkout", "--quiet", f"b{number}")
            clone.replace(f'status: "{old}"', f'status: "{new}"', number)
            clone.replace(f"occurrences: {count - 1}", f"occurrences: {count}", number)
            clone.commit()
            if count == 2 or number % 3:
                clone.run("sync", "--commit")
            tracker.comment(number, f"Comment {count}.")
            tracker.label(number % 10 + 1, f"tag-{number}-{count}")
            if count == 2:
                tracker.replace(number, "None yet.", "A teammate's idea.")
            elif number % 5 == 1:
                tracker.open(f"Found on the web {number}")
            clone.git("checkout", "--quiet", "main")
            clone.run("sync", "--commit")
    for number in range(1, 11):
        if number % 2:
            cleanly(clone, "rebase", "main", f"b{number}")
            clone.git("checkout", "--quiet", "main")
        cleanly(clone, "merge", f"b{number}")
        clone.run("sync", "--commit")
        assert clone.git("status", "--porcelain") == ""
    for number in range(1, 11):
        record = clone.record(number)
        assert (record.status, record.word("occurrences")) == ("fixed", "3")
        assert "teammate's idea" in record.text and len(record.words("tags")) == 2
        assert tracker.state(number) == "closed"
    assert len(tracker.issues()) == 12
    clone.assert_idle()
