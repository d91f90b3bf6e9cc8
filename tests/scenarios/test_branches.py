"""Old branches, other clones, and write-backs that get lost."""

import pytest

from tests.support.clone import Clone


@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("where", ["branch", "clone"])
def test_an_old_version_does_not_revert(linked, tracker, where, edited):
    linked.git("branch", "old")
    old = linked.another() if where == "clone" else linked
    linked.replace('"open"', '"fixed"')
    linked.replace("None yet.", "The fix.")
    linked.run("push")
    linked.commit()
    linked.git("checkout", "--quiet", "old")
    if edited:
        old.replace("stops answering", "stalls")
    old.run("push")
    assert tracker.state(1) == "closed"
    assert "The fix." in tracker.body(1)
    assert ("stalls" in tracker.body(1)) == edited


@pytest.mark.parametrize("command", ["push", "pull", "sync"])
@pytest.mark.parametrize("where", ["worktree", "clone"])
def test_a_checkout_without_the_keys_is_linked(clone, tracker, where, command):
    clone.add(1)
    clone.commit()
    other = clone.another()
    if where == "worktree":
        clone.git("worktree", "add", "--quiet", "../tree")
        other = Clone(clone.root.with_name("tree"), clone.env, clone.wire)
    clone.run("push")
    tracker.edit(1, title="retitled since")
    other.run(command)
    assert other.file().keys.issue == 1
    assert [issue["title"] for issue in tracker.issues()] == ["retitled since"]
    other.run("sync")
    assert other.record().title == "bug-1: retitled since"


def ci_job(clone):
    clone.commit()
    clone.run("push")
    clone.discard()
    clone.forget()


def test_a_ci_job_does_not_close_again_what_a_person_reopened(linked, tracker):
    linked.replace('"open"', '"fixed"')
    ci_job(linked)
    tracker.edit(1, state="open")
    ci_job(linked)
    linked.replace("None yet.", "A later commit.")
    ci_job(linked)
    assert tracker.state(1) == "open"
    assert "A later commit." in tracker.body(1)


def test_a_ci_job_carries_a_revert(linked, tracker):
    linked.replace('"open"', '"fixed"')
    ci_job(linked)
    linked.replace('"fixed"', '"open"')
    ci_job(linked)
    assert tracker.state(1) == "open"


def test_two_branches_without_write_backs_do_not_take_turns(linked, tracker):
    other = linked.another()
    linked.replace('"open"', '"fixed"')
    other.replace("None yet.", "Other.")
    ci_job(linked)
    ci_job(other)
    tracker.edit(1, state="open")
    linked.wire.requests.clear()
    ci_job(linked)
    ci_job(other)
    assert linked.wire.writes == []


def test_an_editor_that_drops_the_new_keys_is_no_conflict(linked, tracker):
    buffer = linked.read() + "one\n"
    linked.write(1, buffer)
    linked.run("push")
    linked.write(1, buffer + "two\n")
    linked.run("push")
    assert "one\ntwo" in tracker.body(1)


def test_other_label_settings_do_not_ping_pong(linked):
    other = linked.another()
    other.configure('[labels]\nscoped = []\ntags = "all"\n')
    other.replace('status: "open"', 'status: "partial"\ntags: ["x"]')
    other.run("sync")
    linked.run("sync")
    other.assert_idle()
    linked.assert_idle()


def test_nothing_is_written_during_a_merge(linked, tracker):
    linked.git("checkout", "--quiet", "-b", "topic")
    linked.add(2)
    linked.commit()
    linked.git("checkout", "--quiet", "main")
    linked.git("merge", "--no-commit", "--no-ff", "topic")
    tracker.edit(1, state="closed")
    linked.assert_idle(code=3)
    assert "git merge" in linked.run("sync", "--quiet", code=3).err


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_check_fix_keeps_the_higher_revision(linked, style):
    linked.git("checkout", "--quiet", "-b", "topic")
    linked.git("checkout", "--quiet", "main")
    linked.replace("None yet.", "Main.")
    linked.run("sync")
    linked.commit()
    linked.git("checkout", "--quiet", "topic")
    linked.replace("stops answering", "stalls")
    linked.run("sync")
    linked.commit()
    newest = linked.read()
    linked.git("checkout", "--quiet", "main")
    linked.git("-c", f"merge.conflictStyle={style}", "merge", "topic", check=False)
    assert "git conflict" in linked.run("check", code=3).out
    linked.run("check", "--fix")
    assert linked.read() == newest
