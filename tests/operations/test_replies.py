"""Replies and attachments, in both directions, and words that are typed into a copy."""

import re
import shlex

import httpx
import pytest

from gitea_sync.state.lock import RunLock

COPY = "comments/bug-1.md"
KEY = "AKIA" + "Q3ZJ7T5WN2XK4M6B"


def bodies(tracker):
    return [comment["body"] for comment in tracker.comments(1)]


def names(holder):
    return [asset["name"] for asset in holder["assets"]]


def remedy(result):
    return shlex.split(re.search(r"`gitea-sync (comment [^`]*)`", result.json["error"])[1])


@pytest.mark.gitea
def test_attachments_are_named_in_the_copy_and_by_show(linked, tracker):
    bug = linked.snapshot()[linked.path()]
    log = tracker.attach(1, "back [trace].log", b"x" * 1234)
    linked.run("sync")
    assert f"[back \\[trace\\].log](<{log['browser_download_url']}>), 1,234 bytes" in linked.read(
        COPY
    )
    comment = tracker.comment(1, f"See ![this](/attachments/{log['uuid']})")
    shot = tracker.attach(1, "shot.png", b"png", comment)
    linked.run("sync")
    assert httpx.get(re.search(r"!\[this\]\((.*)\)", linked.read(COPY))[1]).content == b"x" * 1234
    shown = linked.json("show", "bug-1").bug()
    assert [(one["name"], one["size"]) for one in shown["attachments"]] == [
        ("back [trace].log", 1234),
        ("shot.png", 3),
    ]
    assert shown["comments"][0]["attachments"][0]["url"] == shot["browser_download_url"]
    assert "shot.png" in linked.run("show", "bug-1").out
    assert "shot.png" in linked.run("activity").out
    linked.assert_idle()
    assert len(linked.wire.requests) == 4
    assert linked.snapshot()[linked.path()] == bug

    tracker.call("DELETE", f"/issues/1/assets/{log['id']}")
    linked.run("sync", "--full")
    assert "trace" not in linked.read(COPY)


@pytest.mark.parametrize("has_state", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("> two\n", "> two\n\nMy reply.\n\n> one\n\nMore.\n", "My reply.\n\n> one\n\nMore."),
        ("> one\n", "> one\nIn between.\n", "In between."),
        ("> one\n", "> one, and my words\n", "> one, and my words"),
        (" -->\n", " --> Up here.\n", "Up here."),
    ],
)
def test_typed_words_stay(linked, tracker, old, new, words, has_state):
    tracker.comment(1, "one\ntwo")
    linked.run("sync")
    linked.replace(old, new, COPY)
    if not has_state:
        linked.forget()
    assert "gitea-sync comment bug-1" in linked.run("sync").err
    typed, later = linked.read(COPY), tracker.comment(1, "Later")
    linked.run("sync")
    assert linked.read(COPY).startswith(typed) and linked.read(COPY).endswith("> Later\n")
    linked.assert_idle()
    for comment in tracker.comments(1):
        tracker.call("DELETE", f"/issues/comments/{comment['id']}")
    assert "gitea-sync comment bug-1" in linked.run("sync").err
    assert words.split("\n")[0] in linked.read(COPY) and str(later) + ")" not in linked.read(COPY)


def test_the_remedy_for_typed_words_makes_them_a_comment(linked, tracker):
    tracker.comment(1, "Why?")
    linked.run("sync")
    linked.write(COPY, linked.read(COPY) + "\nBecause.\n")
    assert "delete the file" in linked.run("comment", "bug-1", "-m", "Because.").err
    linked.path(COPY).unlink()
    assert linked.run("sync").err == ""
    assert linked.read(COPY).count("Because.") == 1 and "> Because." in linked.read(COPY)
    linked.assert_idle()


def test_a_copy_follows_a_new_id_with_what_was_typed(linked, tracker):
    tracker.comment(1, "Hello")
    linked.run("sync")
    linked.write("comments/saved.md", linked.read(COPY))
    linked.write(COPY, linked.read(COPY) + "\nMine.\n")
    linked.replace('"bug-1"', '"bug-5"')
    linked.run("sync")
    assert {path.name for path in linked.path("comments").iterdir()} == {"bug-5.md", "saved.md"}
    copy = linked.read("comments/bug-5.md")
    assert "> Hello\n\nMine.\n" in copy and "bug-1" not in copy
    linked.assert_idle()


def test_a_comment_from_a_flag_a_file_and_the_editor(linked, tracker, monkeypatch):
    bug = linked.snapshot()[linked.path()]
    (linked.root / "note.md").write_bytes(b"Two\r\nlines\r\n")
    assert "#issuecomment-" in linked.run("comment", "1", "-m", "Same").out
    linked.run("comment", "#1", "-m", "Same")
    linked.run("comment", "bug-1", "--body-file", "note.md")
    linked.run("comment", "bug-1", code=2)
    linked.run("comment", "bug-1", "-m", " ", code=2)
    monkeypatch.setenv("EDITOR", "cp note.md")
    linked.run("comment", "bug-1")
    assert bodies(tracker) == ["Same", "Same", "Two\nlines", "Two\nlines"]
    assert linked.read(COPY).count("## owner, ") == 4
    assert linked.snapshot()[linked.path()] == bug
    assert not list(linked.state.rglob("comment-*.md"))
    linked.assert_idle()


@pytest.mark.gitea
def test_a_comment_and_its_file_land_once_though_every_reply_is_lost(linked, tracker, wire):
    (linked.root / "a.log").write_text("log")
    tracker.comment(1, "Hello")
    wire.fault = lambda request, forward: (forward(), None)[request.is_write]
    linked.run("comment", "bug-1", "-m", "Hello", "--attach", "a.log")
    assert [(c["body"], names(c)) for c in tracker.comments(1)] == [
        ("Hello", []),
        ("Hello", ["a.log"]),
    ]


@pytest.mark.parametrize("lands_late", [True, False])
def test_a_comment_that_is_not_confirmed_is_kept(linked, tracker, wire, lands_late):
    wire.fault = lambda request, forward: None if request.is_write else forward()
    failed = linked.json("comment", "bug-1", "-m", "Hello", code=1)
    wire.fault = None
    if lands_late:
        tracker.admin("POST", "/issues/1/comments", {"body": "Hello"})
    linked.run(*remedy(failed))
    assert bodies(tracker) == ["Hello"]


def test_a_comment_waits_for_its_issue_and_never_carries_a_secret(linked, tracker):
    linked.add(2)
    failed = linked.json("comment", "bug-2", "-m", "Early", code=2)
    linked.run("push")
    linked.run(*remedy(failed))
    assert tracker.comments(2)[0]["body"] == "Early"
    for secret in (KEY, linked.env["GITEA_SYNC_TOKEN"]):
        refused = linked.run("comment", "bug-1", "-m", f"Try\n{secret}", code=3)
        assert secret not in refused.out + refused.err
    assert bodies(tracker) == []
    linked.run("comment", "bug-1", "-m", f"{KEY} <!-- gitea-sync: allow -->")


def test_no_comment_goes_to_another_bugs_issue(linked, tracker):
    linked.add(2, gitea_issue=tracker.open("Something else"))
    tracker.admin("DELETE", "/issues/2")
    assert "missing" in linked.run("comment", "bug-2", "-m", "Hello", code=1).err


def test_a_comment_does_not_wait_for_a_run(linked, tracker):
    (state,) = linked.state.rglob("*.runs")
    (lock := RunLock(state)).acquire()
    assert "next sync" in linked.run("comment", "bug-1", "-m", "Hello").out
    lock.release()
    assert bodies(tracker) == ["Hello"]


@pytest.mark.gitea
def test_attach_uploads_each_content_once(linked, tracker):
    for content in ("one", "one", "two", "two"):
        (linked.root / 'a "b".log').write_text(content)
        linked.run("attach", "bug-1", 'a "b".log', 'a "b".log')
    assert names(tracker.issue(1)) == ['a "b".log'] * 2
    assert linked.read(COPY).count("- Attached") == 2
    (linked.root / "ok.txt").write_text("ok")
    (linked.root / "main.c").write_text("int")
    linked.run("attach", "bug-1", "ok.txt", "absent.txt", code=2)
    assert len(names(tracker.issue(1))) == 2
    assert "main.c cannot" in linked.run("attach", "bug-1", "ok.txt", "main.c", code=2).err
    assert len(names(tracker.issue(1))) == 2
    linked.assert_idle()


@pytest.mark.gitea
def test_download_stays_in_its_folder_and_overwrites_nothing(linked, tracker, tmp_path):
    tracker.admin("PATCH", "", {"private": True})
    tracker.attach(1, "a.log", b"first")
    tracker.attach(1, "a.log", b"second", tracker.comment(1, "More"))
    tracker.attach(1, "../../.up.log", b"up")
    tracker.attach(1, "link.log", b"link")
    tracker.attach(1, "big.log", b"x" * (2**20 + 1))
    (to := tmp_path / "to").mkdir()
    (to / "a.log").write_bytes(b"mine")
    (to / "link.log").symlink_to(tmp_path / "outside")
    for _ in range(2):
        assert "--max-size 2" in linked.run("download", "1", "--to", to, "--max-size=1", code=1).err
    assert {path.name: path.read_bytes() for path in to.iterdir() if path.exists()} == {
        "a.log": b"mine",
        "a-2.log": b"first",
        "a-3.log": b"second",
        "up.log": b"up",
        "link-2.log": b"link",
    }
    assert not (tmp_path / "outside").exists()
    linked.run("download", "1", "--to", to)
    assert (to / "big.log").stat().st_size == 2**20 + 1


@pytest.mark.gitea
def test_download_follows_a_redirect_without_the_token(linked, gitea, tracker, wire, tmp_path):
    tracker.attach(1, "a.log", b"first")

    def to_storage(request, forward):
        if request.path.startswith("/attachments/"):
            return httpx.Response(302, headers={"Location": gitea.url + request.path})
        return forward()

    wire.fault = to_storage
    linked.run("download", "1", "--to", tmp_path / "public")
    assert (tmp_path / "public" / "a.log").read_bytes() == b"first"
    tracker.admin("PATCH", "", {"private": True})
    linked.run("download", "1", "--to", tmp_path / "private", code=1)
    assert list((tmp_path / "private").iterdir()) == []


@pytest.mark.parametrize("sent", [b"fir", b"first, and far more"])
@pytest.mark.gitea
def test_a_download_of_another_size_is_not_saved(linked, tracker, wire, tmp_path, sent):
    tracker.attach(1, "a.log", b"first")
    wire.fault = lambda request, forward: (
        httpx.Response(200, content=sent) if "/attachments/" in request.path else forward()
    )
    linked.run("download", "1", "--to", tmp_path / "to", code=1)
    assert list((tmp_path / "to").iterdir()) == []


def test_a_comment_that_is_not_utf_8_is_refused(linked, tracker):
    assert "UTF-8" in linked.run("comment", "bug-1", "-m", "caf\udce9", code=2).err
    assert bodies(tracker) == []
