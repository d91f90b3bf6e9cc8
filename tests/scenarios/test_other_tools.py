"""Folders that other tools write and edit, from the command line."""

import re
import shlex

from tests.model.test_adoption import TEXT, mirrored

COPY = "bug-1.sync-conflict-20260901-101010-ABCDEFG.md"
NOTE = "evidence/bug-1/notes.md"


def pasted(message):
    return [shlex.split(command) for command in re.findall(r"`gitea-sync ([^`]+)`", message)]


def test_a_mirror_is_linked_and_its_sidecars_are_named_once(clone, tracker):
    tracker.open("Login fails", TEXT.replace("\n", "\r\n"))
    clone.write("open/1-login-fails.md", mirrored())
    clone.write("open/1-login-fails.comments.md", "# Comments\n\n## @mate\n\nMe too.\n")
    clone.write("x.sync-conflict-20260901-101010-ABCDEFG.md", mirrored("Other", "Text."))
    assert "1-login-fails.comments.md" in clone.run("status").out
    said = clone.run("sync", "--quiet").err
    assert "1-login-fails.comments.md" in said and "a conflict copy of x.md" in said
    assert clone.file("open/1-login-fails.md").keys.issue == 1 == len(tracker.issues())
    assert not clone.path("issue-1.md").exists()
    assert clone.run("sync", "--quiet").err == ""
    assert clone.run("sync").out == "1 in sync, 2 skipped.\n"
    assert "file of comments" in clone.run("status", "-v").out
    clone.assert_idle()


def test_both_answers_to_a_doubt_can_be_pasted(clone, tracker):
    for name, title in (("login fails", "Login fails"), ("logo", "Logo")):
        tracker.open(title, TEXT)
        clone.write(f"{name}.md", mirrored(title, f"{TEXT}\n3. Press Enter"))
    held = clone.json("sync", code=3)
    assert len(held.json["bugs"]) == 2
    clone.run("resolve", "--local", "--all")
    clone.run(*pasted(held.bug("login fails")["message"])[0])
    clone.run(*pasted(held.bug("logo")["message"])[1])
    assert clone.json("sync").bug("issue-2")["action"] == "imported"
    assert [clone.file(f"{name}.md").keys.issue for name in ("login fails", "logo")] == [1, 3]
    clone.assert_idle()


def test_a_plain_match_can_be_overruled(clone, tracker):
    tracker.open("Login fails", TEXT)
    clone.write("login.md", mirrored())
    clone.run("resolve", "login", "--recreate")
    assert clone.file("login.md").keys.issue == 2


def test_a_conflict_copy_does_not_hold_its_original(linked, tracker):
    linked.write(COPY, copy := linked.read())
    linked.replace("None yet.", "The fix.")
    assert "a conflict copy of bug-1.md" in linked.run("sync").out
    assert "The fix." in tracker.body(1) and linked.read(COPY) == copy


def test_a_note_is_skipped_until_it_is_pushed_by_its_path(linked, tracker):
    linked.path("evidence").mkdir()
    linked.write(NOTE, "Seen twice.\n")
    linked.write("evidence/bug-1/trace.md", "A trace.\n")
    linked.commit()
    linked.run("push", "bugs/evidence", code=2)
    said = linked.run("sync").out
    assert len(tracker.issues()) == 1
    linked.run(*pasted(said)[0])
    linked.replace("twice", "thrice", NOTE)
    linked.run("sync")
    assert len(tracker.issues()) == 2 and "thrice" in tracker.body(2)

    linked.discard()
    linked.forget()
    linked.run("sync")
    assert linked.file(NOTE).keys.issue == 2 == len(tracker.issues())
