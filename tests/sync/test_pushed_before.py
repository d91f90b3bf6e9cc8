"""An edit whose sync keys never reached git is not pushed again over a teammate's answer."""

import pytest

from gitea_sync.core.marker.revisions import MAX_ACCEPTED
from tests.support import hosting


def close_with_no_write_back(clone):
    clone.replace('"open"', '"fixed"')
    clone.commit()
    clone.run("push")
    clone.discard()


@pytest.mark.parametrize("way", ["rebase", "merge"])
@pytest.mark.parametrize("main_synced", ["before", "between", "after"])
def test_a_close_that_git_carries_onto_later_keys(linked, tracker, monkeypatch, way, main_synced):
    main = linked.another()

    def sync_main(moment):
        if moment == main_synced or (moment, main_synced) == ("after", "between"):
            main.write(1, f"{main.read()}\n{moment}\n")
            main.run("sync")
            main.commit()

    sync_main("before")
    with monkeypatch.context() as earlier:
        earlier.setenv("GIT_AUTHOR_DATE", "2020-01-01T00:00:00Z")
        close_with_no_write_back(linked)
    sync_main("between")
    tracker.edit(1, state="open")
    sync_main("after")
    monkeypatch.setattr("gitea_sync.sync.plan.past._CLOCKS_AGREE", 10**9)
    flag = "--rebase" if way == "rebase" else "--no-rebase"
    linked.git("pull", "--quiet", "--no-edit", flag, str(main.root), "main")
    for clone in (linked.another("third"), linked):
        if clone.run("sync", code=None).code:
            clone.run("resolve", "bug-1", "--remote")
        assert (tracker.state(1), clone.record().status) == ("open", "open")
        clone.assert_idle()


@pytest.mark.parametrize("key", ["steps", "tags"])
def test_an_item_that_was_pushed_and_removed_is_not_read_into_the_issue(clone, key):
    clone.write(1, f"---\nid: bug-1\n{key}: [build]\nstatus: open\nnote: a\n---\n# Hangs\n")
    clone.run("sync")
    clone.commit()
    main = clone.another()
    clone.replace("[build]", "[build, ship]")
    clone.commit()
    clone.run("push")
    clone.discard()
    main.run("sync")
    main.replace(", ship]", "]")
    main.run("sync")
    main.commit()
    clone.git("pull", "--quiet", "--no-edit", "--no-rebase", str(main.root), "main")
    assert "pushed before" in clone.json("sync", code=3).bug()["message"]


def test_a_push_from_before_a_line_was_written_has_not_removed_it(linked, tracker):
    main = linked.another()
    close_with_no_write_back(linked)
    main.write(1, f"{main.read()}\nWrong.\n")
    main.run("sync")
    main.commit()
    linked.git("pull", "--quiet", "--no-edit", "--no-rebase", "-X", "theirs", str(main.root))
    linked.replace("\nWrong.\n", "")
    linked.commit()
    linked.run("sync")
    assert "Wrong." not in tracker.body(1) and tracker.state(1) == "closed"


def test_a_close_that_the_marker_no_longer_lists_is_held(linked, tracker):
    main = linked.another()
    close_with_no_write_back(linked)
    tracker.edit(1, state="open")
    for line in range(MAX_ACCEPTED):
        main.write(1, f"{main.read()}{line}\n")
        main.run("sync")
    linked.forget()
    assert "pushed before" in linked.json("sync", code=3).bug()["message"]
    linked.run("resolve", "bug-1", "--remote")
    assert (tracker.state(1), linked.record().status) == ("open", "open")


def test_the_job_does_not_close_again_after_a_rebase(linked, tracker):
    origin = hosting.on_disk(linked)
    mate = hosting.teammate(linked, origin)
    close_with_no_write_back(mate)
    tracker.edit(1, state="open")
    tracker.replace(1, "None yet.", "Not fixed.")
    linked.run("sync", "--upstream")
    hosting.share(mate)
    assert "pushed before" in linked.json("sync", "--upstream", code=3).bug()["message"]
    assert tracker.state(1) == "open"


@pytest.mark.parametrize("keys", ["with the edit", "after it"])
def test_a_bug_can_be_closed_a_second_time(linked, tracker, keys):
    for _ in range(3):
        linked.replace(
            "status: " + linked.read().split("status: ")[1].split("\n")[0], "status: fixed"
        )
        if keys == "after it":
            linked.commit()
        linked.run("sync")
        linked.commit()
        assert tracker.state(1) == "closed"
        tracker.edit(1, state="open")
        linked.run("sync")
        linked.commit()


def test_a_commit_that_was_replaced_before_any_push_is_never_pushed(linked, tracker):
    linked.replace("stops answering", "is haunted")
    linked.commit()
    stale = linked.another()
    linked.replace("is haunted", "stops answering")
    linked.replace("None yet.", "The fix.")
    linked.run("sync")
    stale.run("sync")
    assert "haunted" not in tracker.body(1) + stale.read()


@pytest.mark.parametrize("side", ["--local", "--remote"])
def test_an_edit_that_was_reverted_here_and_pushed_from_elsewhere_is_held(linked, tracker, side):
    other = linked.another()
    other.replace("None yet.", "The fix.")
    other.run("sync")
    other.commit()
    linked.replace("worker 1 hangs", "it is haunted")
    linked.commit()
    other.git("pull", "--quiet", "--rebase")
    linked.git("revert", "--no-edit", "HEAD")
    linked.run("sync")
    other.run("push")
    linked.assert_idle(code=3)
    linked.run("resolve", "bug-1", side)
    assert ("haunted" in tracker.issue(1)["title"]) == (side == "--remote")
    linked.assert_idle()


def test_a_deleted_marker_does_not_let_a_close_through_again(linked, tracker):
    close_with_no_write_back(linked)
    tracker.edit(1, state="open")
    tracker.delete_marker(1)
    linked.forget()
    linked.assert_idle(code=3)
    linked.run("resolve", "bug-1", "--remote")
    assert (tracker.state(1), linked.record().status) == ("open", "open")


@pytest.mark.parametrize("side", ["--local", "--remote"])
def test_a_label_that_goes_with_the_marker_is_not_put_back_unasked(clone, tracker, side):
    clone.add(1, severity="high")
    clone.run("push")
    tracker.delete_marker(1)
    tracker.unlabel(1, "severity/high")
    clone.assert_idle(code=3)
    clone.run("resolve", "bug-1", side)
    assert bool(tracker.labels(1)) == ("high" in clone.read()) == (side == "--local")
    clone.assert_idle()
