"""Other tools' spellings change no hash, and the release never misreads what is made of them."""

from tests.release.test_turns import share
from tests.support import bugs

NOTE = """\
---
title: It hangs
status: open
assignee: ['@mate']
tags: ["#regression"]
updated: "2026-03-01T09:00"
---

# It hangs

It stops.
"""
PLAIN = NOTE.replace("# It hangs\n\n", "")


def assigned(tracker):
    return [user["login"] for user in tracker.issue(1)["assignees"] or []]


def test_an_upgrade_writes_nothing_and_keeps_the_hashes(clone, released, tracker):
    tracker.label_id("regression")
    clone.write(1, NOTE)
    clone.write(2, NOTE.replace("It hangs", "It rattles"))
    old = released(clone)
    old.run("sync")
    # What a plain pull has taken in is in no marker yet.
    tracker.edit(2, title="It rattles loudly")
    tracker.label(2, "ui")
    old.run("pull")
    before = clone.snapshot()
    clone.run("pull")
    assert clone.snapshot() == before
    assert [clone.file(n).record.hash for n in (1, 2)] == [clone.file(n).keys.hash for n in (1, 2)]

    body = tracker.body(1)
    clone.run("sync")
    assert (clone.snapshot(), tracker.body(1)) == (before, body)
    clone.assert_idle()

    tracker.edit(1, title="It freezes")
    clone.run("sync")
    assert bugs.without_keys(clone.read()) == NOTE.replace("It hangs", "It freezes")
    assert "# It" not in tracker.body(1).partition("\n")[2]
    clone.assert_idle()


def test_the_release_refuses_a_hidden_heading_and_a_bound_assignee(clone, released, tracker):
    clone.configure('[fields]\nassignees = "assignee"\n')
    clone.write(1, PLAIN)
    clone.write(2, NOTE.replace("['@mate']", "[]").replace("It hangs", "It rattles"))
    clone.run("sync")
    clone.configure("")
    clone.commit()
    old = released(clone.another())
    old.replace("It stops.", "It stops dead.")
    for _ in ("with its marker", "without"):
        before, issues = old.snapshot(), tracker.issues()
        assert {bug["state"] for bug in old.json("sync", code=3).json["bugs"]} == {"mismatch"}
        assert (old.snapshot(), tracker.issues()) == (before, issues)
        assert assigned(tracker) == ["mate"]
        tracker.delete_marker(2)


def test_the_versions_take_turns_on_stamps_and_hashtags(clone, released, tracker):
    tracker.label_id("regression")
    clone.write(1, PLAIN)
    clone.run("sync")
    clone.commit()
    old = released(clone.another())
    old.assert_idle()

    clone.replace("It stops.", "It stops dead.")
    clone.replace("09:00", "10:00")
    tracker.label(1, "ui")
    clone.run("sync")
    old.run("sync")
    assert old.read() == clone.read() and '["#regression", "#ui"]' in old.read()
    share(clone, old)

    old.replace("10:00", "11:00")
    old.run("sync")  # To the release, a stamp is an edit.
    clone.replace("10:00", "10:30")
    clone.replace("status: open", "status: fixed")
    clone.run("sync")
    old.run("sync")
    assert old.read() == clone.read() and "11:00" in old.read()
    assert (tracker.state(1), tracker.labels(1)) == ("closed", {"regression", "ui"})
    for machine in (clone, old):
        machine.assert_idle()
