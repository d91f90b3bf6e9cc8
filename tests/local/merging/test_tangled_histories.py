"""What the driver reads from histories with reverts, side branches and repeated pulls."""

import time

import pytest

from tests.support import bugs
from tests.support.branches import (
    OPEN,
    change,
    merge,
    merge_main_in,
    push_without_keys,
    rebase,
    sync,
)
from tests.support.driver import cleanly, git, install


@pytest.mark.parametrize("first, second", [("main", "other"), ("other", "main")])
def test_a_replayed_revert_has_not_had_the_keys_of_a_branch_beside_it(
    project, tracker, first, second
):
    """Git lists the commits of the two merged branches in either order."""
    project.git("branch", "other")
    project.replace("None yet.", "Wrong.")
    sync(project)
    project.git("checkout", "--quiet", "-B", "topic")
    cleanly(project, "revert", "HEAD")
    change(project, "other", '"new"', '"theirs"')
    sync(project)
    project.git("checkout", "--quiet", first)
    cleanly(project, "merge", second)
    project.git("checkout", "--quiet", "topic")
    cleanly(project, "rebase", first)
    assert project.record().word("status_note") == "theirs" and "None yet." in project.read()


def test_a_rebase_keeps_the_revert_of_a_pull_that_raised_no_revision(project, tracker):
    change(project, "main", '"new"', '"theirs"')
    project.git("checkout", "--quiet", "topic")
    tracker.replace(1, "None yet.", "First.")
    sync(project)
    tracker.replace(1, "stops answering", "stalls")
    sync(project)
    cleanly(project, "revert", "HEAD")
    sync(project, "main")
    rebase(project)
    assert "First." in project.read() and "stalls" not in project.read()


@pytest.mark.parametrize("join", [merge, rebase])
@pytest.mark.parametrize("main_syncs", [False, True])
def test_a_sync_that_never_had_an_edit_is_no_copy_of_its_revert(project, tracker, join, main_syncs):
    project.git("branch", "other")
    change(project, "main", "None yet.", "Wrong.")
    project.git("checkout", "--quiet", "-B", "topic")
    cleanly(project, "revert", "HEAD")
    tracker.edit(1, state="closed")
    sync(project, "other")
    project.git("checkout", "--quiet", "main")
    if main_syncs:
        sync(project)
    cleanly(project, "merge", "other")
    join(project)
    assert "None yet." in project.read() and project.record().status == "fixed"


def test_a_rebase_keeps_an_old_version_that_follows_the_branchs_own_sync(project, tracker):
    project.replace("None yet.", "First.")
    sync(project)
    project.git("branch", "--force", "topic")
    change(project, "main", "First.", "None yet.")
    tracker.edit(1, state="closed")
    sync(project)
    sync(project, "topic")
    project.git("checkout", "HEAD^^", "--", "bugs")
    project.commit()
    change(project, "main", '"new"', '"theirs"')
    sync(project)
    rebase(project)
    assert project.record().status == "open"


@pytest.mark.parametrize("join", [merge, merge_main_in, rebase])
def test_a_revert_that_brings_dropped_keys_back_is_no_sync(project, tracker, join):
    lines = project.read().replace("None yet.", "Wrong.").splitlines(keepends=True)
    project.write(1, "".join(line for line in lines if not line.startswith("gitea_")))
    project.commit()
    project.git("branch", "--force", "topic")
    sync(project)
    project.git("checkout", "--quiet", "topic")
    cleanly(project, "revert", "HEAD")
    join(project)
    if project.run("sync", code=None).code:  # The first push had the same words.
        project.run("resolve", "bug-1", "--local")
    assert "None yet." in project.read() and "None yet." in tracker.body(1)


@pytest.mark.parametrize(("status", "has_keys"), [("open", 1), ("partial", 1), ("partial", 0)])
@pytest.mark.parametrize("join", [merge, merge_main_in, rebase])
def test_a_branch_may_go_back_to_before_the_link(clone, tracker, join, status, has_keys):
    install(clone)
    clone.add(1)
    clone.commit()
    clone.git("branch", "topic")
    for text in ("None yet.", "Wrong."):
        change(clone, "main", "None yet.", text)
        clone.run("push")
        clone.git(*(("commit", "--all", "--message=keys") if has_keys else ("reset", "--hard")))
    sync(clone, "topic")
    assert "Wrong." in clone.read()
    clone.git("checkout", "HEAD^", "--", "bugs")
    clone.replace(OPEN, f'status: "{status}"')
    clone.commit()
    join(clone)
    clone.run("sync")
    assert "None yet." in clone.read() and "None yet." in tracker.body(1)
    assert clone.record().status == status


@pytest.mark.parametrize("first", ["topic", "side"])
def test_a_rebase_takes_no_sync_of_a_merged_branch_for_that_of_an_edit(project, tracker, first):
    project.git("branch", "side")
    tracker.edit(1, state="closed")
    sync(project, "main")
    tracker.replace(1, "stops answering", "stalls")
    sync(project, "side")
    change(project, "topic", "None yet.", "Mine.")
    project.git("checkout", "--quiet", first)
    cleanly(project, "merge", "side" if first == "topic" else "topic")
    project.git("checkout", "--quiet", "-B", "topic")
    rebase(project)
    assert "Mine." in project.read() and "stalls" in project.read()


@pytest.mark.parametrize("first", ["topic", "side"])
def test_a_rebase_takes_no_copy_of_a_merged_branch_for_that_of_an_edit(project, first):
    project.git("branch", "side")
    change(project, "topic", "None yet.", "Mine.")
    change(project, "side", "stops answering", "stalls")
    project.run("push")
    project.discard()
    sync(project, "main")
    project.git("checkout", "--quiet", first)
    cleanly(project, "merge", "side" if first == "topic" else "topic")
    project.git("checkout", "--quiet", "-B", "topic")
    rebase(project)
    assert "Mine." in project.read() and "stalls" in project.read()


@pytest.mark.parametrize("is_merged_first", [False, True])
def test_a_rebase_keeps_an_edit_that_was_synced_from_a_file_with_no_keys(clone, is_merged_first):
    install(clone)
    clone.add(1)
    clone.commit()
    clone.git("branch", "topic")
    sync(clone)
    if not is_merged_first:  # The branch has had the keys, and gone back to before them.
        clone.git("checkout", "--quiet", "-B", "topic")
        clone.git("revert", "--no-edit", "HEAD")
        change(clone, "main", OPEN, 'status: "partial"')
    change(clone, "topic", "None yet.", "Mine.")
    sync(clone)
    if is_merged_first:
        merge(clone)
    # No commit shows that the second sync saw the first, so this may stop at a conflict.
    git(clone, "rebase", "HEAD^" if is_merged_first else "main")
    assert "Mine." in clone.read()


def test_a_rebase_after_a_merge_takes_no_pull_for_an_edit(project, tracker):
    tracker.replace(1, "None yet.", "Wrong.")
    tracker.edit(1, state="closed")
    project.git("checkout", "--quiet", "topic")
    project.run("sync")
    change(project, "topic", '"new"', '"mine"')
    sync(project, "main")
    project.git("checkout", "--quiet", "topic")
    cleanly(project, "merge", "main")
    change(project, "main", "Wrong.", "None yet.")
    sync(project)
    rebase(project)
    assert "None yet." in project.read() and '"mine"' in project.read()


def test_a_rebase_keeps_an_old_version_after_two_pulls_of_one_revision(project, tracker):
    project.git("checkout", "--quiet", "topic")
    project.git("tag", "old")
    change(project, "topic", '"new"', '"seen"')
    sync(project)
    project.git("branch", "side")
    tracker.replace(1, "stops answering", "stalls")
    sync(project, "side")
    tracker.replace(1, "None yet.", "Wrong.")
    sync(project, "topic")
    cleanly(project, "merge", "-X", "ours", "side")
    merge(project)
    latest = bugs.parse(project.read()).keys
    change(project, "main", OPEN, 'status: "partial"')
    project.git("checkout", "--quiet", "topic")
    project.git("checkout", "old", "--", "bugs")
    project.commit()
    rebase(project)
    assert bugs.parse(project.read()).keys == latest
    project.run("sync")
    assert "None yet." in project.read() and "None yet." in tracker.body(1)


@pytest.mark.parametrize("join", [merge, merge_main_in, rebase])
def test_a_reverted_merge_takes_back_a_pull_of_the_same_revision(project, tracker, join):
    change(project, "topic", '"new"', '"seen"')
    sync(project)
    tracker.replace(1, "None yet.", "Wrong.")
    sync(project, "main")
    project.git("checkout", "--quiet", "topic")
    cleanly(project, "merge", "main")
    merge(project)
    change(project, "main", OPEN, 'status: "partial"')
    sync(project)
    project.git("checkout", "--quiet", "topic")
    cleanly(project, "revert", "--mainline=1", "HEAD")
    join(project)
    assert "None yet." in project.read() and project.record().status == "partial"


def test_a_replayed_commit_does_not_date_the_keys_that_it_is_given(project, tracker, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_AUTHOR_DATE", "2020-01-01T00:00:00Z")
        change(project, "topic", '"new"', '"mine"')
    tracker.replace(1, "stops answering", "stalls")
    sync(project, "main")
    project.git("checkout", "--quiet", "topic")
    project.run("pull")
    project.add(2)
    project.commit()
    tracker.replace(1, "None yet.", "Later.")
    sync(project, "main")
    rebase(project)
    assert "Later." in project.read() and '"mine"' in project.read()


def test_a_rebase_keeps_a_revert_whose_sync_came_before_the_edit_was_pushed(clone, tracker):
    install(clone)
    clone.add(1)
    clone.commit()
    clone.run("push")
    clone.discard()
    change(clone, "main", "None yet.", "Wrong.")
    clone.git("checkout", "--quiet", "-b", "topic")
    clone.git("revert", "--no-edit", "HEAD")
    sync(clone)
    sync(clone, "main")
    assert "Wrong." in tracker.body(1)
    rebase(clone)
    assert "None yet." in clone.read()


def test_a_pull_that_is_committed_late_is_not_the_later_one(project, tracker, monkeypatch):
    for old, new in [("None yet.", "First."), ("stops answering", "stalls")]:
        tracker.replace(1, old, new)
        sync(project)
    monkeypatch.setenv("GIT_AUTHOR_DATE", f"{int(time.time()) + 300} +0000")
    project.git("checkout", "--quiet", "topic")
    project.git("checkout", "main^", "--", "bugs")
    project.commit()
    merge_main_in(project)
    assert "stalls" in project.read()


def test_an_undone_edit_is_held_though_a_later_commit_beside_it_has_the_base(project, tracker):
    project.git("branch", "side")
    project.git("checkout", "--quiet", "topic")
    push_without_keys(project, OPEN, 'status: "fixed"')
    tracker.edit(1, state="open")
    sync(project, "side")
    project.git("checkout", "--quiet", "topic")
    cleanly(project, "merge", "side")
    with pytest.MonkeyPatch.context() as later:
        later.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 30} +0000")
        project.git("checkout", "--quiet", "main")
        project.git("checkout", "side", "--", "bugs")
        project.commit()
    merge(project)
    project.run("sync", code=3)
    assert tracker.state(1) == "open"


@pytest.mark.parametrize("join", [merge, merge_main_in, rebase])
def test_older_keys_from_before_the_fork_are_no_edit_of_it(project, tracker, join):
    change(project, "topic", '"new"', '"mine"')
    sync(project)
    project.git("checkout", "--quiet", "main")
    project.replace("None yet.", "Wrong.")
    sync(project)
    project.git("checkout", "--quiet", "topic")
    cleanly(project, "merge", "main")
    change(project, "topic", OPEN, 'status: "partial"')
    change(project, "main", "Wrong.", "None yet.")
    sync(project)
    join(project)
    assert "None yet." in project.read() and project.record().status == "partial"


@pytest.mark.parametrize("is_the_top_one", [True, False])
def test_a_stashed_pull_is_no_revert_of_its_revert(project, tracker, is_the_top_one):
    tracker.replace(1, "None yet.", "Wrong.")
    project.git("checkout", "--quiet", "topic")
    project.run("sync")
    project.git("stash", "--quiet")
    sync(project, "main")
    cleanly(project, "revert", "HEAD")
    sync(project)
    if not is_the_top_one:
        project.replace('"new"', '"draft"')
        project.git("stash", "--quiet")
    cleanly(project, "stash", "pop", "stash@{0}" if is_the_top_one else "stash@{1}")
    project.assert_idle()
    assert "None yet." in project.read()
