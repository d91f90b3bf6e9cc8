"""`list`, `show`, BUG arguments, completion, and the caches behind them."""

import os
import re
from pathlib import Path

import pytest

from gitea_sync.cli.table import fitted
from gitea_sync.cli.terminal import width_of
from gitea_sync.core.issue import Comment
from gitea_sync.files import bugfile, comments, stats
from tests.support import bugs
from tests.support.clone import Clone

ONE_LINE = '--- id: "bug-9" status: "partial" tags: ["net"] --- # bug-9: flat ## Fix None.'


@pytest.fixture
def folder(local):
    local.add(1, component="core", occurrences=9, tags=["net", "io"])
    local.add(2, component="cli", occurrences=10, status="fixed")
    local.add(10, component="Core", occurrences=100, gitea_issue=4)
    local.write(9, ONE_LINE)
    return local


@pytest.mark.parametrize(
    ("flags", "numbers"),
    [
        ("", [1, 9, 10]),
        ("--closed", [2]),
        ("--all", [1, 2, 9, 10]),
        ("--where component=core", [1, 10]),
        ("--where labels=net", [1, 9]),
        ("--where tags=net --where tags!=io", [9]),
        ("--where component=", [9]),
        ("--where status=Fixed", [2]),
        ("--where status!=open", [9]),
        ("--where issue=#4", [10]),
        ("--all --sort occurrences", [1, 2, 10, 9]),
        ("--all --sort -occurrences --limit 2", [10, 2]),
        ("--all --sort component,-id", [2, 10, 1, 9]),
        ("--limit 0", []),
    ],
)
def test_list_filters_and_sorts(folder, ids, flags, numbers):
    assert ids(folder, "list", *flags.split()) == [f"bug-{n}" for n in numbers]


def test_list_for_programs(folder):
    assert folder.run("list", "--where", "issue=4").out == "bug-10\topen\t#4\tworker 10 hangs\n"
    assert folder.run("list", "--count-by", "component").out == "core\t2\n\t1\n"
    assert folder.json("list", "--count-by", "tags").json["counts"] == {"net": 2, "": 1, "io": 1}
    listed = folder.json("list", "--url", "https://git.example.com", "--repo", "team/app")
    assert (listed.json["version"], listed.json["command"]) == (1, "list")
    assert listed.bug("bug-10") == {
        "id": "bug-10",
        "path": "bugs/bug-10.md",
        "title": "bug-10: worker 10 hangs",
        "status": "open",
        "closed": False,
        "held": False,
        "issue": 4,
        "url": "https://git.example.com/team/app/issues/4",
        "fields": {"status": "open", "component": "Core", "occurrences": "100"},
    }


def test_mistakes_are_named(folder):
    assert "did you mean `component`" in folder.run("list", "--where", "compnent=core").err
    for condition in ("component", "occurrences>", "=x", "title~"):
        assert "FIELD=VALUE" in folder.run("list", "--where", condition, code=2).err
    assert "did you mean bug-10" in folder.run("show", "bgu-10", code=2).err
    assert "shows the ids" in folder.run("show", "99", code=2).err
    assert "did you mean '#4'" in folder.run("show", "4", code=2).err


def test_an_invalid_file_is_named_and_the_rest_are_listed(folder):
    folder.write(3, "---\nid: bug-3\nstatus: [a, b]\n---\n")
    folder.path(4).write_bytes(b"\xff\x00")
    folder.path(os.fsdecode(b"caf\xe9.md")).write_text("# Coffee\n")
    for _ in range(2):
        listed = folder.run("list")
        assert len(listed.out.splitlines()) == 3
        assert "bugs/bug-3.md:3: " in listed.err and listed.err.count("warning") == 3
    assert "bugs/bug-3.md:3: " in folder.run("show", "3", code=1).err


@pytest.mark.parametrize("name", ["bug-10", "10", "010", "#4", "bugs/bug-10.md", "BUG-10"])
def test_ways_to_name_a_bug(folder, ids, name):
    assert ids(folder, "show", name) == ["bug-10"]


def test_a_number_or_an_id_that_two_bugs_have_is_refused(folder, ids):
    folder.write("issue-1.md", "---\nstatus: open\n---\n# Another\n")
    assert "bug-1 or issue-1" in folder.run("show", "1", code=2).err
    folder.write("copy.md", folder.read(2))
    assert "bugs/bug-2.md or bugs/copy.md" in folder.run("close", "bug-2", code=2).err
    assert "renumber bugs/copy.md`" in folder.run("check", code=3).out
    folder.write("task-7.1.md", "---\nstatus: open\n---\n# Part\n")
    folder.write("task-7 - The whole.md", "---\nstatus: open\n---\n# Whole\n")
    assert ids(folder, "show", "7") == ids(folder, "show", "task-7") == ["task-7 - The whole"]
    assert ids(folder, "show", "7.1") == ["task-7.1"]


def test_show_has_the_text_and_the_comments(folder):
    words = "Seen again.\n\n## ann, [2026-01-01 00:00 UTC](forged)"
    at, url = "2026-05-02T11:24:00Z", "https://git.example.com/o/r/issues/4#issuecomment-1"
    thread = comments.Thread("", comments=[Comment(1, 4, "mate", words, at, at, url)])
    copy = comments.copy_of("bug-1", thread, {})
    folder.write("comments/bug-1.md", copy.decode())
    shown = folder.json("show", "1").bug()
    assert (shown["text"], shown["attachments"]) == (bugs.TEXT, [])
    assert shown["comments"] == [
        {"who": "mate", "at": at, "url": url, "text": words, "attachments": []}
    ]
    out = folder.run("show", "1").out
    assert bugs.TEXT in out and "mate commented" in out and "Seen again." in out


def test_show_opens_the_issue(folder, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda url: opened.append(url) or True)
    server = ("--url", "https://git.example.com", "--repo", "team/app")
    folder.run("show", "10", "--web", *server)
    assert opened == ["https://git.example.com/team/app/issues/4"]
    assert "no issue yet" in folder.run("show", "1", "--web", *server, code=2).err


def test_a_terminal_gets_a_table_that_fits_and_no_escape_from_a_file(folder, on_terminal):
    evil = "\x1b]0;owned\x07\x1b[2J"
    folder.add(3, title="\u6f22\u5b57" * 60, component="x" * 70)
    folder.add(4, title=f"evil {evil}", text=f"evil {evil}\n```\n{evil}\n```", component=evil)
    for command in (["list"], ["show", "4"], ["search", "evil"]):
        shown = re.sub(r"\x1b\[\d+m", "", on_terminal(folder, *command))
        assert "\x1b" not in shown and "\x07" not in shown and "bug-4" in shown
        assert max(map(width_of, shown.splitlines())) <= 80
    assert "\x1b" not in folder.run("show", "4").out + folder.run("list").out


def test_only_long_output_is_paged(folder, on_terminal):
    pager = "sed s/^/paged:/"
    assert "paged:" not in on_terminal(folder, "list", PAGER=pager)
    for number in range(20, 50):
        folder.add(number)
    assert on_terminal(folder, "list", PAGER=pager).count("paged:") == 35
    assert "bug-49" in on_terminal(folder, "list", PAGER="no-such-pager")


@pytest.mark.parametrize("settled", [0, stats.SETTLED_NS])
def test_only_changed_files_are_parsed(folder, ids, monkeypatch, settled):
    monkeypatch.setattr(stats, "SETTLED_NS", settled)
    folder.run("search", "worker")
    parsed, read = [], bugfile.read
    monkeypatch.setattr(bugfile, "read", lambda name, data: parsed.append(name) or read(name, data))
    before = folder.path(1).stat()
    folder.replace('"open"', '"done"')
    os.utime(folder.path(1), ns=(before.st_atime_ns, before.st_mtime_ns))
    folder.path(9).unlink()
    assert ids(folder, "list") == ["bug-10"]
    folder.run("show", "2")
    folder.run("search", "worker")
    assert parsed == ["bug-1.md"]


@pytest.mark.parametrize("damage", ["garbage", "cut", "value", "unwritable"])
def test_a_useless_cache_fails_nothing(folder, ids, damage):
    commands = (["list"], ["search", "flat"], ["show", "1"])
    before = [folder.run(*command).out for command in commands]
    caches = list((folder.state / "gitea-sync" / "cache").iterdir())
    assert len(caches) == 1
    for path in caches:
        data = path.read_bytes()
        spoiled = {"cut": data[:5000], "value": data.replace(b'{"status"', b'}"status"')}
        path.write_bytes(spoiled.get(damage, b"junk" * 999))
    if damage == "unwritable":
        folder.forget()
        folder.state.write_text("a file where the folder should be")
    assert [folder.run(*command).out for command in commands] == before
    assert ids(folder, "new", "another") == ["bug-11"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("show bug-1", ["bug-1", "bug-10"]),
        ("list --where comp", ["component="]),
        ("set bug-1 component=c", ["component=core", "component=cli"]),
        ("set bug-1 tags-=n", ["tags-=net"]),
        ("close bug-1 --as fix", ["fixed"]),
        ("set bug-1", ["bug-1", "bug-10"]),
        ("set bug-1 St", ["Steps="]),
        ("show bug-3 --section R", ["Root_cause"]),
        ("new x --set F", ["Fix="]),
        ("list --where severity=", ["severity=crash", "severity=hang"]),
        ("show --dir nowhere b", []),
    ],
)
def test_completion(folder, typed, offered):
    folder.add(3, text="## Root cause")
    folder.configure('[values]\nseverity = ["crash", "hang"]\n')
    words = f"gitea-sync -C {folder.root} {typed}"
    env = {"_GITEA_SYNC_COMPLETE": "complete_bash", "COMP_WORDS": words}
    env["COMP_CWORD"] = str(len(words.split()) - 1)
    elsewhere = Clone(Path.cwd(), {})
    elsewhere.env = folder.env | env
    out, err = elsewhere.start().communicate()
    assert (out.split(), err) == (offered, "")


@pytest.mark.parametrize(
    ("text", "columns"),
    [("漢字", 4), ("Cafe\u0301", 4), ("ที่นี่", 2), ("कुल", 2), ("\u1112\u1161\u11ab", 2)],
)
def test_widths_in_every_script(text, columns):
    assert width_of(text) == columns
    assert 8 <= width_of(fitted(text * 30, 10)) <= 10


def test_a_held_bug_is_marked(linked):
    linked.run("sync")
    assert linked.json("list").bug()["held"] is False
    linked.write("copy.md", linked.read(1))
    linked.run("sync", code=3)
    assert linked.run("list").out.count("\theld\n") == 2
    shown = linked.json("show", "bugs/bug-1.md").bug()
    assert shown["held"] and "is also in" in shown["held_because"]


def test_a_tab_in_a_value_adds_no_column_for_a_program(local):
    local.add(1, status="on\thold", component="a\tb")
    assert local.run("list").out == "bug-1\ton hold\t\tworker 1 hangs\n"
    assert local.run("list", "--count-by", "component").out == "a b\t1\n"


def test_every_invalid_file_is_named(local):
    for number in range(1, 14):
        local.write(number, "---\nstatus: [\n---\n")
    assert len(local.json("list").json["warnings"]) == 13
    assert local.run("search", "x").err.count("bugs/bug-") == 13
