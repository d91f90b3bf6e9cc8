"""A note explains the status that it was written for, and no later one."""

import pytest

NOTE = "part 2 still to do"


def status_line(tracker, number=1):
    lines = (line for line in tracker.body(number).split("\n") if line.startswith("> **"))
    return next(lines, "").partition("<!--")[0]


@pytest.mark.parametrize("is_pushed", [True, False])
@pytest.mark.parametrize("reason", [(), ("--note", "all done")])
def test_close_neither_shows_the_old_note_nor_loses_it(clone, tracker, is_pushed, reason):
    clone.add(1, status="partial", status_note=NOTE)
    if is_pushed:
        clone.run("push")
    clone.run("close", "bug-1", *reason)
    clone.run("push")
    assert tracker.state(1) == "closed" and NOTE not in status_line(tracker)
    assert ("all done" in status_line(tracker)) == bool(reason)
    assert NOTE in clone.read()
    clone.assert_idle()


@pytest.mark.parametrize("status", ["fixed", "wontfix", "blocked"])
def test_a_status_that_is_edited_by_hand_leaves_the_note_to_the_footer(clone, tracker, status):
    clone.add(1, status="partial", status_note=NOTE)
    clone.run("push")
    assert status_line(tracker) == f"> **Partial**: {NOTE}"
    for old, new in (("partial", status), ("None yet.", "Done.")):
        clone.replace(old, new)
        clone.run("push")
        assert status_line(tracker) == f"> **{status.capitalize()}**"
    assert f"<code>{NOTE}</code>" in tracker.body(1) and NOTE in clone.read()
    clone.replace(NOTE, "a new reason")
    clone.run("push")
    assert status_line(tracker).endswith(": a new reason")


def test_the_reason_for_a_refused_close_is_shown_once_the_close_lands(clone, tracker):
    clone.add(1, status="partial", status_note=NOTE)
    clone.add(2)
    clone.run("push")
    tracker.block(1, 2)
    clone.replace("partial", "fixed")
    clone.replace(NOTE, "all done")
    clone.run("push", code=1)
    assert status_line(tracker) == f"> **Partial**: {NOTE}"
    tracker.block(1, 2, "DELETE")
    clone.run("push")
    assert status_line(tracker) == "> **Fixed**: all done"
