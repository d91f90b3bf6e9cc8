"""What a file's history proves: a revert is an edit, and a deleted bug's line has ended."""

import shutil
from functools import partial

import pytest

from gitea_sync.git.checkout import Checkout
from gitea_sync.git.objects import GitObjects
from tests.support import bugs, hosting
from tests.support.clone import Clone

stateless = pytest.mark.parametrize("forget", [False, True], ids=["state", "no state"])


def settle(clone):
    clone.run("sync")
    clone.commit()


def held(clone, bug_id="bug-1", *flags):
    """The message of a hold, in which neither side is written."""
    before = clone.snapshot()
    clone.wire.requests.clear()
    bug = clone.json("sync", *flags, code=3).bug(bug_id)
    assert clone.wire.writes == [] and clone.snapshot() == before
    return bug["message"]


def fix(clone):
    clone.replace("None yet.", "The fix.")
    clone.replace('"open"', '"fixed"')


def assert_fixed(tracker, fixed):
    assert (tracker.state(1) == "closed", "The fix." in tracker.body(1)) == (fixed, fixed)


GOING_BACK = {
    "revert": ["revert", "--no-edit", "HEAD"],
    "checkout": ["checkout", "HEAD~1", "--", "bugs"],
}


@stateless
@pytest.mark.parametrize("way", GOING_BACK)
def test_going_back_is_pushed_and_spares_a_teammates_edit(linked, tracker, way, forget):
    fix(linked)
    settle(linked)
    behind = linked.another()
    linked.git(*GOING_BACK[way])
    tracker.replace(1, "stops answering", "stalls")
    if forget:
        linked.forget()
    for clone in (linked, behind):
        clone.run("sync")
        assert_fixed(tracker, False)
        assert "None yet." in clone.read() and "stalls" in clone.read()
        clone.assert_idle()


def test_a_reverted_merge_and_then_its_revert(linked, tracker):
    linked.git("switch", "--quiet", "--create", "topic")
    fix(linked)
    settle(linked)
    linked.git("switch", "--quiet", "main")
    linked.git("merge", "--no-ff", "--no-edit", "topic")
    for flags, fixed in ((["-m", "1"], False), ([], True)):
        linked.git("revert", "--no-edit", *flags, "HEAD")
        for _ in range(2):  # As a CI job does it, with no write-back.
            linked.forget()
            linked.run("sync")
            assert_fixed(tracker, fixed)
            linked.discard()


@pytest.mark.parametrize("edits_again", [False, True])
def test_a_merge_that_takes_an_old_branchs_file_whole_undoes_nothing(linked, tracker, edits_again):
    linked.git("branch", "topic")
    fix(linked)
    settle(linked)
    tracker.replace(1, "stops answering", "stalls")
    settle(linked)
    linked.git("switch", "--quiet", "topic")
    linked.replace("None yet.", "Another fix.")
    linked.commit()
    linked.git("merge", "--quiet", "--no-edit", "--strategy", "ours", "main")
    if edits_again:
        linked.replace("Another fix.", "A third fix.")
        linked.commit()
    held(linked)
    linked.run("resolve", "bug-1", "--local")
    assert "stalls" in tracker.body(1) and "The fix." not in tracker.body(1)


def test_a_revert_to_before_the_first_push_is_an_edit(clone, tracker):
    clone.add(1)
    clone.commit()
    clone.run("push")
    fix(clone)
    settle(clone)
    clone.git(*GOING_BACK["revert"])
    clone.forget()
    clone.run("sync")
    assert_fixed(tracker, False)


def test_a_reverted_renumbering_takes_its_edit_back(linked, tracker):
    fix(linked)
    linked.run("renumber", "bug-1", "bug-9")
    settle(linked)
    linked.git(*GOING_BACK["revert"])
    linked.forget()
    linked.run("sync")
    assert_fixed(tracker, False)
    assert tracker.issue(1)["title"].startswith("bug-1")


def test_the_job_carries_a_revert(linked, tracker):
    mate = hosting.teammate(linked, hosting.on_disk(linked))
    fix(mate)
    hosting.share(mate)
    linked.run("sync", "--upstream")
    mate.git("pull", "--quiet")
    mate.git("checkout", "HEAD~2", "--", "bugs")
    hosting.share(mate)
    linked.forget()
    linked.run("sync", "--upstream")
    assert_fixed(tracker, False)


@stateless
def test_a_reverted_pull_is_pushed_or_held(linked, tracker, forget):
    tracker.replace(1, "None yet.", "Spam.")
    settle(linked)
    linked.git(*GOING_BACK["revert"])
    if forget:
        linked.forget()
        assert "gone back" in held(linked)
    linked.run(*(["resolve", "bug-1", "--local"] if forget else ["sync"]))
    assert "Spam." not in tracker.body(1)
    linked.assert_idle()


def test_pulls_that_go_back_and_forth_are_no_revert(linked, tracker):
    for old, new in [("[ ] send", "[x] send"), ("[x] send", "[ ] send")] * 2:
        tracker.replace(1, old, new)
        settle(linked)
        assert new in linked.read() and new in tracker.body(1)


@pytest.mark.gitea
def test_the_timeline_shows_that_pulled_edits_were_taken_back(linked, tracker):
    for there, back in (
        (partial(tracker.label, 1, "ui"), partial(tracker.unlabel, 1, "ui")),
        *(
            (partial(tracker.edit, 1, **{name: new}), partial(tracker.edit, 1, **{name: old}))
            for name, old, new in (
                ("state", "open", "closed"),
                ("title", linked.record().title, "bug-1: it froze"),
                ("assignees", [], ["mate"]),
            )
        ),
    ):
        for edit in (there, back):
            edit()
            tracker.comment(1, "See above.")
            assert linked.json("pull").bug()["action"] == "pulled"
            linked.commit()


@pytest.mark.parametrize("then", ["--local", "--remote", "pop"])
def test_a_pushed_edit_that_is_stashed_is_held(linked, tracker, then):
    fix(linked)
    linked.run("sync")
    linked.git("stash")
    assert "gone back" in held(linked)
    if then == "pop":
        linked.git("stash", "pop")
    else:
        linked.run("resolve", "bug-1", then)
    linked.assert_idle()
    assert_fixed(tracker, then != "--local")


def test_a_pushed_edit_that_is_committed_on_a_new_branch_leaves_this_one_behind(linked, tracker):
    fix(linked)
    linked.run("sync")
    linked.git("switch", "--quiet", "--create", "topic")
    linked.commit()
    linked.git("switch", "--quiet", "main")
    assert linked.json("sync").bug()["action"] == "pulled"
    assert_fixed(tracker, True)


def test_another_clones_return_to_what_this_one_pushed_is_pulled(linked):
    other = linked.another()
    fix(other)
    settle(other)
    linked.git("pull", "--quiet", str(other.root), "main")
    other.git(*GOING_BACK["revert"])
    settle(other)
    assert linked.json("sync").bug()["action"] == "pulled"


def test_with_no_git_a_copy_that_a_run_found_in_sync_is_behind(linked):
    other = linked.another()
    shutil.rmtree(other.root / ".git")
    other.run("sync")
    fix(linked)
    linked.run("sync")
    assert other.json("sync").bug()["action"] == "pulled"


def test_a_pull_that_is_thrown_away_is_made_again(linked, tracker):
    fix(linked)
    linked.commit()
    tracker.replace(1, "stops answering", "stalls")
    for _ in range(2):
        linked.run("sync")
        assert "stalls" in linked.read()
        linked.discard()


@pytest.mark.parametrize("is_new", [False, True])
def test_an_amended_commit_replaces_the_one_that_was_pushed(clone, tracker, is_new):
    clone.add(1)
    if not is_new:
        settle(clone)
    fix(clone)
    clone.commit()
    clone.run("push")
    clone.discard()
    clone.replace("The fix.", "A better one.")
    clone.git("commit", "--quiet", "--amend", "--all", "--no-edit")
    clone.run("push")
    assert "A better one." in tracker.body(1)


def test_dropped_keys_and_a_status_set_back_with_no_commit_between(clone, tracker):
    clone.add(1)
    clone.run("push")
    clone.replace('"open"', '"fixed"')
    clone.run("push")
    clone.add(1)
    clone.commit()
    held(clone)
    clone.run("resolve", "bug-1", "--local")
    assert tracker.state(1) == "open"


@stateless
def test_with_no_git_an_old_copy_is_held(linked, tracker, forget):
    shutil.rmtree(linked.root / ".git")
    copy = linked.read()
    fix(linked)
    linked.run("sync")
    linked.write(1, copy)
    if forget:
        linked.forget()
    held(linked)
    linked.run("resolve", "bug-1", "--local")
    assert_fixed(tracker, False)
    tracker.replace(1, "None yet.", "Theirs.")
    assert linked.json("sync").bug()["action"] == "pulled"


def test_a_shallow_clone_holds_a_revert(linked):
    fix(linked)
    settle(linked)
    linked.git(*GOING_BACK["revert"])
    linked.git("clone", "--quiet", "--depth=1", linked.root.as_uri(), "../shallow")
    shallow = Clone(linked.root.with_name("shallow"), linked.env, linked.wire)
    assert "too little history" in held(shallow)


@stateless
@pytest.mark.parametrize("deletion", ["committed", "in the same commit", "not committed"])
@pytest.mark.parametrize("text", [bugs.TEXT, f"{bugs.TEXT}\nMore."])
def test_another_bug_under_a_deleted_ones_name_is_held(linked, tracker, deletion, text, forget):
    linked.path().unlink()
    if deletion == "committed":
        linked.commit()
    linked.add(1, title="bug-1: the logo is blurry", text=text)
    if deletion != "not committed":
        linked.commit()
    if forget:
        linked.forget()
    assert "renumber" in held(linked)
    linked.run("resolve", "--local", "--all")
    linked.run("renumber", "bug-1", "bug-2")
    linked.run("sync")
    assert [issue["title"][-6:] for issue in tracker.issues()] == [" hangs", "blurry"]


def test_a_deleted_bug_that_is_restored_goes_on(linked, tracker):
    fix(linked)
    settle(linked)
    linked.path().unlink()
    linked.commit()
    linked.git("checkout", "HEAD~2", "--", "bugs")
    linked.commit()
    linked.run("sync")
    assert_fixed(tracker, False)


def test_a_deleted_import_is_looked_up_in_history_once(linked, tracker, monkeypatch):
    tracker.open("From the web")
    settle(linked)
    linked.path("issue-2.md").unlink()
    linked.commit()
    linked.forget()
    linked.assert_idle()
    monkeypatch.delattr(GitObjects, "changes")
    linked.assert_idle()


def test_history_is_listed_once_and_only_if_a_bug_differs(clone, tracker, monkeypatch):
    for number in range(1, 7):
        clone.add(number)
    tracker.open("From the web")
    settle(clone)
    started, start = [], Checkout.start

    def noted(checkout, *arguments, **options):
        started.append("new commits" if "--reverse" in arguments else arguments[0])
        return start(checkout, *arguments, **options)

    monkeypatch.setattr(Checkout, "start", noted)
    for _ in range(2):
        clone.assert_idle()
        clone.assert_idle()
        clone.forget()
    assert not {"log", "rev-list", "diff-tree"} & {*started}
    assert started.count("new commits") == 2  # After the commit, and with no local state.
    for number in range(1, 7):
        clone.replace("None yet.", "Local.", number)
        tracker.replace(number + 1, "stops answering", "stalls")
    assert clone.json("sync").json["counts"] == {"both_changed": 6, "in_sync": 1}
    assert started.count("rev-list") == 2  # HEAD, and the other branches for private marks.


@pytest.fixture
def swallowed(linked):
    """A close is pushed without its keys and reverted, and a merge brings another clone's copy.

    The latest commit to the file on the revert's side is a draft, which a merge has turned down.
    """
    other = linked.another()
    linked.run("close", "bug-1")
    linked.commit()
    linked.run("push")
    linked.discard()
    other.run("sync")
    other.commit()
    linked.git("revert", "--no-edit", "HEAD")
    linked.git("checkout", "--quiet", "-b", "draft")
    linked.replace("stops answering", "stalls")
    linked.commit()
    linked.git("checkout", "--quiet", "main")
    linked.git("merge", "--quiet", "--no-ff", "--no-edit", "--strategy=ours", "draft")
    linked.git("pull", "--no-rebase", "--no-edit", str(other.root))
    assert linked.record().status == "fixed"
    return linked


@pytest.mark.parametrize("forget", [False, True])
@pytest.mark.parametrize("flags", [(), ("--commit",)])
def test_a_revert_that_a_merge_swallows_is_made_again(swallowed, tracker, forget, flags):
    tracker.replace(1, "None yet.", "From the web.")
    before = swallowed.snapshot()
    swallowed.run("sync", "--dry-run")
    assert swallowed.snapshot() == before
    if forget:
        swallowed.forget()
    assert "swallowed a revert" in swallowed.run("sync", *flags).out
    assert (swallowed.record().status, tracker.state(1)) == ("open", "open")
    assert "From the web." in swallowed.read() and "stalls" not in swallowed.read()
    swallowed.assert_idle()


@pytest.mark.parametrize("is_kept", [False, True])
def test_a_swallowed_revert_is_made_only_once(swallowed, tracker, is_kept):
    swallowed.run("sync")
    tracker.edit(1, state="closed")
    swallowed.run("sync")
    swallowed.commit() if is_kept else swallowed.discard()
    swallowed.forget()
    swallowed.run("sync")
    assert (swallowed.record().status, tracker.state(1)) == ("fixed", "closed")


@pytest.mark.parametrize("edits_too, is_pushed", [(True, False), (True, True), (False, False)])
def test_a_swallowed_revert_of_a_sync_is_made_again_or_held(linked, tracker, edits_too, is_pushed):
    """No push sent what the commit has. A pull alone leaves no sign that it was reverted."""
    other = linked.another()
    tracker.replace(1, "None yet.", "From the web.")
    if edits_too:
        linked.replace("stops answering", "stalls")
    settle(linked)
    other.run("sync")
    other.git("commit", "--quiet", "--all", "--message", "copy")
    linked.git("revert", "--no-edit", "HEAD")
    if is_pushed:
        linked.run("push")
        linked.discard()
    linked.git("pull", "--no-rebase", "--no-edit", str(other.root))
    linked.run("sync", code=0 if edits_too else 3)
    assert "None yet." in linked.read() and "stalls" not in linked.read() + tracker.body(1)
    assert ("From the web." in linked.read()) == ("From the web." in tracker.body(1)) != edits_too


def test_a_swallowed_revert_that_another_clone_has_pushed_is_pulled(linked, tracker):
    other = linked.another()
    linked.replace("None yet.", "Wrong.")
    settle(linked)
    other.run("sync")
    other.git("commit", "--quiet", "--all", "--message", "copy")
    linked.git("revert", "--no-edit", "HEAD")
    linked.git("pull", "--no-rebase", "--no-edit", str(other.root))
    other.git("pull", str(linked.root))
    other.run("sync")
    linked.run("sync", "bug-1")
    assert "None yet." in tracker.body(1) and "None yet." in linked.read()


@pytest.mark.parametrize("raises_the_revision", [False, True])
@pytest.mark.parametrize("is_pushed", [False, True])
def test_a_pull_that_is_rebased_onto_its_revert_is_held(
    linked, tracker, raises_the_revision, is_pushed
):
    other = linked.another()
    tracker.replace(1, "None yet.", "Wrong.")
    if raises_the_revision:
        tracker.edit(1, state="closed")
    settle(linked)
    other.run("sync")
    other.add(2)
    other.commit_long_ago()
    linked.git("revert", "--no-edit", "HEAD")
    if is_pushed:
        linked.run("push")
        linked.discard()
    other.git("pull", "--quiet", "--rebase", str(linked.root))
    # One of the two has run since the revert, and the other has not.
    linked.git("pull", "--quiet", str(other.root))
    linked.run("sync", code=3)
    other.run("sync", code=3)
    assert "None yet." in other.read() and ("None yet." in tracker.body(1)) == is_pushed


@pytest.mark.parametrize("way", ["--rebase", "--no-rebase"])
def test_an_edit_that_arrives_after_the_revert_of_its_copy_is_held(linked, way):
    other = linked.another()
    other.replace("None yet.", "Wrong.")
    other.commit_long_ago()
    other.run("push")
    other.discard()
    settle(linked)
    linked.git("revert", "--no-edit", "HEAD")
    other.git("pull", "--quiet", "--no-edit", way, str(linked.root))
    other.run("sync", code=3)
    assert "<<<<<<< the revert\nNone yet.\n=======\nWrong.\n" in other.read()


def test_a_swallowed_revert_of_a_push_that_was_rebased_is_held(linked):
    other = linked.another()
    linked.replace("None yet.", "Wrong.")
    linked.commit_long_ago()
    linked.run("push")
    linked.discard()
    linked.git("revert", "--no-edit", "HEAD")
    other.replace('"open"', '"partial"')
    other.commit()
    linked.git("pull", "--quiet", "--rebase", str(other.root))
    settle(other)
    linked.git("pull", "--quiet", "--no-rebase", "--no-edit", str(other.root))
    assert "None yet." not in linked.read()
    linked.run("sync", code=3)
    assert "<<<<<<< the revert\nNone yet.\n=======\nWrong.\n" in linked.read()


def test_rebased_pulls_are_no_reverts_of_each_other(linked, tracker, monkeypatch):
    other = linked.another()
    monkeypatch.setenv("GIT_AUTHOR_DATE", "2020-01-01T00:00:00Z")
    for old, new in [("None yet.", "First."), ("First.", "Second."), ("Second.", "First.")]:
        tracker.replace(1, old, new)
        settle(linked)
    other.git("pull", "--quiet", str(linked.root))
    other.assert_idle()


def test_a_pull_that_a_merge_dropped_is_no_swallowed_revert(linked, tracker):
    other = linked.another()
    linked.git("checkout", "--quiet", "-b", "dropped")
    for old, new in [("None yet.", "First."), ("stops answering", "stalls")]:
        tracker.replace(1, old, new)
        settle(linked)
    linked.git("checkout", "--quiet", "main")
    linked.git("merge", "--quiet", "--no-ff", "--no-edit", "--strategy=ours", "dropped")
    other.run("sync")
    other.git("commit", "--quiet", "--all", "--message", "copy")
    linked.git("pull", "--no-rebase", "--no-edit", str(other.root))
    linked.assert_idle()
    assert "stalls" in linked.read()


@pytest.mark.parametrize("reverted", ["before the merge", "after"])
def test_a_reverted_pull_is_found_beside_the_same_pull_on_a_merged_branch(
    linked, tracker, monkeypatch, reverted
):
    other = linked.another()
    for old, new in [("None yet.", "First."), ("First.", "Wrong.")]:
        tracker.replace(1, old, new)
        settle(linked)
    pull = linked.git("rev-parse", "HEAD").strip()
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z")
    other.run("sync")
    other.git("commit", "--quiet", "--all", "--message", "copy")
    other.git("pull", "--no-rebase", "--no-edit", str(linked.root))
    if reverted == "after":
        linked.git("pull", str(other.root))
    monkeypatch.delenv("GIT_COMMITTER_DATE")
    linked.git("revert", "--no-edit", pull)
    linked.git("pull", "--no-rebase", "--no-edit", str(other.root))
    linked.run("sync")
    assert "First." in linked.read() and "First." in tracker.body(1)


def test_a_reverted_merge_takes_back_the_pull_of_a_branch_that_forked_early(
    linked, tracker, monkeypatch
):
    other = linked.another()
    tracker.replace(1, "None yet.", "First.")
    settle(linked)
    tracker.replace(1, "stops answering", "stalls")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z")
    other.run("sync")
    other.git("commit", "--quiet", "--all", "--message", "copy")
    linked.git("pull", "--no-rebase", "--no-edit", "-X", "theirs", str(other.root))
    linked.git("revert", "--no-edit", "--mainline=1", "HEAD")
    other.git("pull", str(linked.root))
    other.run("sync")
    assert "stalls" not in other.read() + tracker.body(1) and "First." in tracker.body(1)


def test_an_old_version_of_a_merged_branch_is_no_base(linked, tracker, monkeypatch):
    """A revert is pushed. A clone that has not made it has its text in a commit of a later date."""
    other = linked.another()
    linked.replace("None yet.", "Wrong.")
    settle(linked)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2099-01-01T00:00:00Z")
    for old, new in [("None yet.", "Draft."), ("Draft.", "None yet.")]:
        other.replace(old, new)
        other.commit()
    other.git("pull", "--no-rebase", "--no-edit", str(linked.root))
    linked.git("revert", "--no-edit", "HEAD")
    linked.run("sync")
    assert other.json("sync").bug()["action"] == "pulled"
    assert "None yet." in tracker.body(1)


@pytest.mark.parametrize("edits_again", [False, True])
def test_a_merge_that_drops_a_pull_is_no_revert_of_it(linked, tracker, edits_again):
    linked.git("branch", "other")
    tracker.replace(1, "None yet.", "From the web.")
    settle(linked)
    linked.git("checkout", "--quiet", "other")
    linked.git("merge", "--quiet", "--no-ff", "--no-edit", "--strategy=ours", "main")
    if edits_again:
        linked.replace("stops answering", "stalls")
        linked.commit()
    linked.run("sync")
    for text in (linked.read(), tracker.body(1)):
        assert "From the web." in text and ("stalls" in text) == edits_again
