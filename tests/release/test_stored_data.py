"""Today's code takes over the files, the issues and the local state that each release left."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from dev import proxy
from dev.release.stage import REPO, SITE
from tests.release.sample import VERSIONS, RecordedGitea, Upgraded
from tests.support import bugs
from tests.support.tracker import Tracker

pytestmark = pytest.mark.parametrize("version", VERSIONS)
with_and_without_state = pytest.mark.parametrize("state", ["old state", "no state"])


@pytest.fixture
def tracker(version):
    return Tracker(RecordedGitea(version), REPO)


@pytest.fixture
def state():
    return "old state"


@pytest.fixture
def clone(version, state, tracker, tmp_path):
    with proxy.before(tracker.gitea.url, transport=tracker.gitea.transport) as wire:
        clone = Upgraded.of(version, tmp_path / "clone", wire)
        if state == "no state":
            clone.forget()
        yield clone


def linked(report):
    return {bug["id"]: (bug["path"], bug["issue"], bug["url"], bug["state"]) for bug in report}


def files_of(clone):
    """By the number of its issue, the name of each bug's file."""
    listed = clone.answer("status --all")["bugs"]
    return {bug["issue"]: bug["path"].removeprefix("bugs/") for bug in listed}


def marker(tracker, number):
    return json.loads(re.match(r"<!-- gitea-sync v\d+ (.*) -->", tracker.body(number))[1])


def sidebar(tracker, number):
    issue = tracker.issue(number)
    values = [issue[key] for key in ("title", "state", "assignees", "milestone", "due_date")]
    return values, tracker.blockers(number)


@with_and_without_state
@pytest.mark.parametrize("flags", [[], ["--full"]], ids=["usual", "full"])
def test_an_upgrade_writes_nothing(clone, tracker, flags):
    """A bug is in sync only if its file and its issue both give the hash in its sync keys."""
    listed = clone.answer("status --all")["bugs"]
    files, words = clone.snapshot(), sidebar(tracker, 7)

    report = clone.json("sync", *flags).json
    assert report["counts"] == {"in_sync": len(listed)}
    assert [warning for warning in report["warnings"] if "comments/bug-1.md" not in warning] == []
    assert (clone.snapshot(), sidebar(tracker, 7)) == (files, words)
    # The release itself still owed issue 7 a marker for what a plain `pull` had taken in.
    assert [bug["issue"] for bug in listed if bug["planned"]] == [7]
    assert [r.path for r in clone.wire.writes if "/issues/7" not in r.path] == []
    clone.assert_idle()


def test_the_other_commands_change_no_file(clone, tracker):
    files, expected = clone.snapshot(), linked(clone.answer("status --all")["bugs"])
    assert {bug[-1] for bug in expected.values()} == {"in_sync"}
    assert linked(clone.json("status", "--all", "--offline").json["bugs"]) == expected
    assert clone.wire.requests == []
    assert linked(clone.json("status", "--all").json["bugs"]) == expected
    for command in ("push", "pull", "check"):
        clone.run(command)
    assert (clone.snapshot(), clone.wire.writes) == (files, [])

    # Only on request does an issue of 0.1 get addresses for its relative links.
    clone.run("push", "--refresh", "bug-1", "bug-7", "bug-8")
    assert f"[the queue]({SITE}/{REPO}/src/branch/main/src/queue.txt" in tracker.body(8)
    assert clone.snapshot() == files


def test_state_from_a_later_release_is_refused(clone):
    with closing(sqlite3.connect(clone.state_file(".sqlite"))) as database:
        database.execute("PRAGMA user_version = 1000")
    assert "from a newer gitea-sync" in clone.run("sync", code=1).err


@pytest.mark.parametrize("state", ["no state"])
def test_the_issues_alone_give_the_records_back(clone):
    """Display changes, addresses and a heading that was left out are all undone."""
    names = [name for name in files_of(clone).values() if name.startswith("bug-")]

    def records():
        shown = {name: clone.shown(f"bugs/{name}") for name in names}
        keys = ("id", "title", "status", "issue", "text", "fields")
        return {name: {key: bug[key] for key in keys} for name, bug in shown.items()}

    clone.run("sync")
    before = records()
    assert before["bug-5.md"]["fields"].pop("host") == "build-seven"
    for name in names:
        clone.path(name).unlink()
    clone.run("pull", "--restore")
    assert records() == before


def test_a_private_mark_that_git_never_had_is_remembered(clone, tracker, version):
    if version.startswith(("0.1.", "0.2.")):
        pytest.skip("this release kept no such memory")
    clone.add(40)
    (bug,) = clone.json("sync", code=3).json["bugs"][-1:]
    assert (bug["id"], bug["state"]) == ("bug-40", "invalid")
    assert "it was marked private" in bug["message"] and len(tracker.issues()) == 13


def entries(log):
    """The runs, without the wording of headings or the choice of lines around a change."""

    def change(one):
        lines = (line for section in one.get("sections", []) for line in section["lines"])
        return one["id"], one["issue"], one["action"], [x for x in lines if x[:1] in ("+", "-")]

    keys = ("id", "command", "folder", "exit_code", "error")
    return [
        ([run[key] for key in keys], run["started"][10:], [*map(change, run["changes"])])
        for run in log["runs"]
    ]


def test_the_log_is_kept(clone):
    for line in ("log", "log --patch"):
        assert entries(clone.json(*line.split()).json) == entries(clone.answer(line))
    assert "+The worker answers slowly." in clone.run("log", "bug-2", "--patch").out
    assert clone.json("status").json["last_success"] == clone.answer("status --all")["last_success"]

    old = entries(clone.answer("log --patch"))
    clone.replace("None yet.", "Restart it.", 2)
    clone.run("sync")
    assert entries(clone.json("log", "--patch").json)[1:] == old


def test_undo_puts_back_what_the_release_overwrote(clone, tracker):
    def run_that(action, bug_id):
        runs = clone.answer("log")["runs"]
        done = {(c["action"], c["id"]): run["id"] for run in runs for c in run["changes"]}
        return done[action, bug_id]

    clone.run("undo")  # The last run pushed bug-2.
    clone.run("undo", run_that("pulled", "bug-1"))
    clone.run("undo", run_that("pulled", "bug-6"))  # It was a `resolve --remote`.
    clone.run("sync")
    for number, words in {2: "stops answering", 1: "None yet.", 6: "Mend it."}.items():
        assert words in clone.read(number) and words in tracker.body(number)
    clone.assert_idle()


@pytest.mark.parametrize(("side", "state"), [("file", "old state"), ("issue", "no state")])
def test_a_later_edit_changes_just_those_words(clone, tracker, side):
    names = files_of(clone)
    del names[3]  # A pull would unfold this one-line file.
    typed = "a big job like bug-2, with --sim=<file>"
    wanted = {n: clone.read(name).replace("a job", typed) for n, name in names.items()}
    sidebars, markers = {n: sidebar(tracker, n) for n in names}, {}
    for number, name in names.items():
        if name.startswith("bug-") and number != 7:
            markers[number] = marker(tracker, number)
        if side == "file":
            clone.write(name, wanted[number])
        else:
            tracker.replace(number, "a job", typed)
    clone.configure("")  # The markers remember the private key and the sidebar's keys.

    clone.run("sync")
    for number, name in names.items():
        assert bugs.without_keys(clone.read(name)) == bugs.without_keys(wanted[number])
        assert tracker.body(number).count("a big job") == 1
        assert sidebar(tracker, number) == sidebars[number]
    assert "build-seven" not in tracker.body(5)
    for number, old in markers.items():
        new = marker(tracker, number)
        for key in ("id", "path", "title", "fields", "put", "withheld", "aliases", "old_note"):
            assert new.get(key) == old.get(key), (number, key)
        assert new["rev"] >= old["rev"] and set(old.get("revs", [])) <= set(new.get("revs", []))
    clone.assert_idle()


def test_what_is_typed_in_our_spelling_is_kept(clone, tracker):
    """Issue 1 has display changes, and a marker of 0.1 does not say which were sent."""
    typed = "See [log](<https://git.example.com/a/b/issues/9>), `&#060;` and `<span>#</span>`."
    wanted = bugs.without_keys(clone.read(1)).replace("Restart it.", typed)
    tracker.replace(1, "Restart it.", typed)
    clone.run("sync")
    assert bugs.without_keys(clone.read(1)) == wanted and typed in tracker.body(1)


def test_a_merge_finds_the_base_that_the_release_stored(clone, tracker):
    names = files_of(clone)
    del names[3]
    for number, name in names.items():
        clone.replace("## Description", "## What happens", name)
        tracker.replace(number, "a job", "a big job")
    # Git must not have the base either.
    clone.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    clone.git("reflog", "expire", "--expire=now", "--all")

    report = clone.json("sync").json
    assert {bug["issue"] for bug in report["bugs"] if bug["action"] == "merged"} == set(names)
    for number, name in names.items():
        for text in (clone.read(name), tracker.body(number)):
            assert (text.count("## What happens"), text.count("a big job")) == (1, 1)
    clone.assert_idle()


def test_the_sidebar_and_the_comments_go_on(clone, tracker):
    copy = clone.read("comments/bug-1.md")
    untouched = clone.read(4), tracker.issue(4)
    tracker.label(1, "severity/low")
    tracker.unlabel(13, "crash")
    tracker.edit(3, state="closed")
    tracker.edit(7, title="It freezes")
    tracker.comment(1, "And once more.")
    clone.add(20, text="Worse than bug-2.")

    clone.run("sync")
    assert clone.shown("bug-1")["fields"]["severity"] == "low"
    assert not clone.shown("issue-13")["fields"].get("tags")
    assert clone.shown("bug-3")["status"] == "fixed"
    assert "title: It freezes\n" in clone.read(7)
    assert len(tracker.issues()) == 14 and f"{SITE}/{REPO}/issues/2" in tracker.body(14)
    assert (clone.read(4), tracker.issue(4)) == untouched
    # Only the notice in its first line may change. Attachments and typed words stay in place.
    kept, _, added = clone.read("comments/bug-1.md").partition("\n")[2].rpartition("\n## ")
    assert kept == copy.partition("\n")[2] and added.endswith("> And once more.\n")
    clone.assert_idle()


def test_copies_of_comments_are_read_whole(clone, tracker):
    bug, comments = clone.shown("bug-1"), tracker.comments(1)
    assert [(c["who"], c["url"], c["text"]) for c in bug["comments"]] == [
        ("mate", c["html_url"], c["body"]) for c in comments
    ]
    assert [(a["name"], a["size"], a["url"]) for a in bug["attachments"]] == [
        (a["name"], a["size"], a["browser_download_url"])
        for owner in (tracker.issue(1), *comments)
        for a in owner["assets"]
    ]
