"""What comes from Gitea gets no more power than its author has there, and is never altered."""

import time
from dataclasses import replace
from email.utils import formatdate

import pytest

from gitea_sync.core.body import parts
from gitea_sync.core.marker import stored_format


def forge(tracker, number, user="mate", **changes):
    """Edit a marker, and give it the right sum."""
    text = tracker.body(number)
    old = parts.split(text).marker
    new = replace(old, **{name: change(old) for name, change in changes.items()})
    values = {"body": stored_format.encode(new) + "\n" + text.partition("\n")[2]}
    tracker.call("PATCH", f"/issues/{number}", values, user)


@pytest.fixture
def outsiders(clone, tracker):
    """A stranger's issue, imported and then given a marker by a push."""
    tracker.open("It crashes", "Always.", user="stranger")
    clone.run("pull", "#1")
    clone.replace('status: "open"', 'status: "open"\nseverity: "low"\nowner: "us"', "issue-1.md")
    clone.run("push")
    return clone


FORGED = {"severity": "critical", "assignees": ["mate"], "milestone": "now", "owner": "me"}


@pytest.mark.gitea
def test_an_outsiders_marker_sets_no_field(outsiders, tracker):
    before = outsiders.record("issue-1.md")
    forge(tracker, 1, "stranger", outline=lambda old: old.outline.with_fields(FORGED))
    outsiders.forget()
    outsiders.assert_idle()

    # What the author may edit, and what members do, still arrives.
    tracker.call("PATCH", "/issues/1", {"title": "It burns", "state": "closed"}, "stranger")
    tracker.label(1, "severity/high")
    outsiders.run("sync")
    after = before.with_fields({"status": "fixed", "severity": "high"})
    assert outsiders.record("issue-1.md") == replace(after, title="It burns")
    issue = tracker.issue(1)
    assert (issue["assignees"], issue["milestone"]) == (None, None)
    outsiders.assert_idle()


@pytest.mark.gitea
def test_an_outsiders_marker_is_not_believed_in_a_restore(outsiders, tracker):
    forge(tracker, 1, "stranger", outline=lambda old: old.outline.with_fields(FORGED))
    outsiders.path("issue-1.md").unlink()
    outsiders.run("pull", "--restore", "#1")
    record = outsiders.record("issue-1.md")
    assert record.word("severity") == "low" and not {"assignees", "milestone"} & {*record.fields}


def test_a_members_change_to_an_outsiders_issue_reaches_other_clones(outsiders):
    outsiders.commit()
    other = outsiders.another()
    outsiders.replace('severity: "low"', 'assignees: ["mate"]', "issue-1.md")
    outsiders.run("sync")
    other.run("sync")
    record = other.record("issue-1.md")
    assert (record.word("severity"), record.words("assignees")) == ("unknown", ["mate"])
    outsiders.assert_idle()
    other.assert_idle()


TYPED = [
    "[upstream](<https://elsewhere.example/x/y/issues/12>)",
    "[bug-2](<https://elsewhere.example/x/y/issues/2>)",
    "`&#060;` and `<span>#</span>`",
]


def test_what_is_typed_in_our_spelling_is_kept(clone, tracker):
    text = "Like bug-2, with --sim=<file>.\n\nThe end."
    clone.add(1, text=text)
    clone.add(2)
    other = clone.another()
    clone.run("push")
    tracker.replace(1, "The end.", " ".join(TYPED))
    clone.run("sync")
    assert clone.record().text == text.replace("The end.", " ".join(TYPED))
    clone.assert_idle()
    assert " ".join(TYPED) in tracker.body(1)
    other.run("pull", "--restore")
    assert other.record() == clone.record()


def test_a_link_typed_into_an_imported_issue_is_kept(clone, tracker):
    tracker.open("It crashes", "Always.")
    clone.run("sync")
    tracker.edit(1, body=TYPED[1])
    clone.run("sync")
    assert clone.record("issue-1.md").text == TYPED[1]


def test_a_date_that_is_an_hour_ahead_hides_no_edit_or_comment(linked, tracker, wire, monkeypatch):
    def restamp(request, forward):
        response = forward()
        response.headers["date"] = formatdate(time.time() + 3600, usegmt=True)
        return response

    monkeypatch.setattr("gitea_sync.sync.mirror.issues.FEW_COMMENTS", 0)
    linked.add(2)  # The newest issue is fetched for the count, whatever the cursor.
    comment = tracker.comment(1, "Zero.")
    wire.fault = restamp
    for word in ("one", "two"):
        linked.run("sync")
        tracker.edit(1, title=f"bug-1: {word}")
        tracker.call("PATCH", f"/issues/comments/{comment}", {"body": word})
        linked.run("sync")
        assert linked.record().title == f"bug-1: {word}"
        assert f"> {word}" in linked.read("comments/bug-1.md")


@pytest.mark.parametrize("path", ["\u6f22" * 100 + ".md", "a/" * 100 + "../x.md", "README.md/x.md"])
def test_a_path_that_cannot_be_written_stops_no_restore(linked, tracker, path):
    linked.add(2)
    linked.run("push")
    forge(tracker, 1, lineage=lambda old: replace(old.lineage, path=path))
    for number in (1, 2):
        linked.path(number).unlink()
    linked.run("pull", "--restore")
    assert [linked.file(number).keys.issue for number in (1, 2)] == [1, 2]


@pytest.mark.gitea
def test_a_restore_says_what_it_leaves_when_the_pusher_has_left_the_team(clone, tracker, gitea):
    own = clone.env["GITEA_SYNC_TOKEN"]
    clone.env["GITEA_SYNC_TOKEN"] = gitea.token("mate")
    clone.add(1, severity="high", occurrences=3)
    clone.run("push")
    before = clone.record()
    clone.path().unlink()
    tracker.admin("DELETE", "/collaborators/mate")
    clone.env["GITEA_SYNC_TOKEN"] = own
    assert "gitea-sync pull --restore '#1'" in clone.run("pull", "--restore", code=3).err
    clone.run("pull", "--restore", "#1")
    assert clone.record() == before


@pytest.mark.gitea
@pytest.mark.parametrize("where", ["the file", "the web"])
@pytest.mark.parametrize("forget", [False, True])
def test_an_outsiders_rewrite_keeps_the_teams_words(clone, tracker, where, forget):
    def outsider_writes(text):
        tracker.call("PATCH", "/issues/1", {"body": text}, "stranger")
        if forget:
            clone.forget()

    name = "issue-1.md"
    tracker.open("It crashes", "Alwyas.", user="stranger")
    clone.run("pull", "#1")
    clone.commit()
    if where == "the file":
        clone.write(name, clone.read(name) + "\nThe cause is a race.\n")
    else:
        tracker.edit(1, body="Alwyas.\n\nThe cause is a race.")
    clone.run("sync")
    clone.commit()
    outsider_writes(tracker.body(1).replace("Alwyas", "Always"))
    assert clone.json("sync").bug("issue-1")["action"] == "pulled"
    outsider_writes("Never mind.")
    assert "not a member" in clone.json("sync", code=3).bug("issue-1")["message"]
    assert "a race" in clone.read(name)
    clone.run("resolve", "issue-1", "--local")
    assert "a race" in tracker.body(1)
    clone.assert_idle()
