"""Today's code takes over the files, the issues and the local state that the release left."""

import pytest

from tests.support import bugs
from tests.support.likeness import cut_to
from tests.support.release import Release

ONE_LINE = (
    '--- id: "bug-3" status: "open" severity: "low" tags: ["nfs"] --- '
    "# bug-3: links get the wrong time ## Description It follows bug-1. ## Fix None yet."
)


def links_to(tracker, number, target):
    request = {"Mode": "comment", "Context": f"/{tracker.repo}", "Text": tracker.body(number)}
    page = tracker.gitea.admin.post("/markup", json=request).text
    return f'/{tracker.repo}/issues/{target}"' in page


def build_tracker(old, tracker):
    """Run 1 creates, run 2 pulls and imports, and run 3 overwrites the text of issue 2."""
    tracker.label_id("crash")
    fields = {"severity": "high", "tags": ["crash"], "assignees": ["mate"], "milestone": "v1"}
    old.add(1, related=["bug-2"], text=f"Like bug-3, in vector<int>.\n\n{bugs.TEXT}", **fields)
    old.add(2)
    old.write(3, ONE_LINE)
    old.write(4, bugs.source(4, status="fixed", title="Größe → 漢").replace("\n", "\r\n"))
    old.commit()
    old.run("sync")
    old.commit()

    tracker.open("Found on the web", "It rattles.", labels=[tracker.label_id("crash")])
    tracker.comment(1, "Seen again today.")
    tracker.comment(5, "Only when cold.")
    tracker.replace(1, "None yet.", "Restart it.")
    old.run("sync")
    old.commit()

    old.replace("stops answering", "answers slowly", 2)
    old.run("sync")
    old.commit()

    first = tracker.issue(1)
    assert tracker.labels(1) >= {"crash", "severity/high"}
    assert (first["assignees"][0]["login"], first["milestone"]["title"]) == ("mate", "v1")
    assert links_to(tracker, 1, 2) and links_to(tracker, 1, 3)
    assert tracker.state(4) == "closed"
    assert "Restart it." in old.read(1) and "It rattles." in old.read("issue-5.md")
    assert "Seen again today." in old.read("comments/bug-1.md")
    assert "Only when cold." in old.read("comments/issue-5.md")


def test_an_upgrade_rewrites_nothing_and_keeps_the_log(clone, released, tracker):
    old = released(clone)
    build_tracker(old, tracker)
    log = old.json("log", "--patch").json
    assert len(log["runs"]) == 3
    files, issues = clone.snapshot(), tracker.issues()

    clone.wire.requests.clear()
    assert clone.json("status", "--offline", "--exit-code").json["counts"] == {"in_sync": 5}
    for command in ("sync", "sync --full", "push", "pull", "check"):
        report = clone.json(*command.split()).json
        assert (report["bugs"], report["warnings"]) == ([], []), command
    assert clone.wire.writes == []
    assert (clone.snapshot(), tracker.issues()) == (files, issues)
    assert cut_to(log, clone.json("log", "--patch").json) == log

    # A machine that never ran the release has only the files and the markers to go by.
    clone.another().assert_idle()

    clone.run("undo")
    assert "stops answering" in clone.read(2)
    clone.run("undo", 2)
    assert "None yet." in clone.read(1)
    clone.run("sync")
    assert "None yet." in tracker.body(1) and "stops answering" in tracker.body(2)
    assert len(clone.json("log").json["runs"]) > 3
    clone.assert_idle()


def test_edits_that_wait_during_an_upgrade_are_merged(clone, released, tracker):
    build_tracker(released(clone), tracker)
    clone.replace("start the worker", "start two workers", 2)
    tracker.replace(2, "None yet.", "Add a timeout.")
    tracker.edit(3, state="closed")
    tracker.label(1, "severity/low")
    clone.replace("It rattles.", "It rattles loudly.", "issue-5.md")
    tracker.comment(1, "And once more.")
    clone.add(6, text="Worse than bug-2.")
    untouched = clone.read(4), tracker.issue(4)

    clone.run("sync")
    for text in (clone.read(2), tracker.body(2)):
        assert "start two workers" in text and "Add a timeout." in text
    assert clone.record(3).fields["status"] == "fixed"
    assert clone.record(1).fields["severity"] == "low"
    assert "It rattles loudly." in tracker.body(5)
    copy = clone.read("comments/bug-1.md")
    assert (copy.count("Seen again today."), copy.count("And once more.")) == (1, 1)
    assert len(tracker.issues()) == 6 and links_to(tracker, 6, 2)
    assert (clone.read(4), tracker.issue(4)) == untouched
    clone.assert_idle()


def test_a_history_without_the_release_fails_with_the_remedy(tmp_path):
    with pytest.raises(pytest.fail.Exception, match="git fetch --unshallow"):
        Release.installed_in(tmp_path / "release", commit="0" * 40)
