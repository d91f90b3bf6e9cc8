"""What an idle run costs, in requests and imports, and what it must still find."""

import os
import time

import pytest

from gitea_sync.files import stats


@pytest.fixture
def settled(clone):
    for number in range(1, 16):
        clone.add(number, severity="leak")
    clone.run("sync")
    clone.run("sync")
    return clone


def test_an_idle_run_makes_four_requests_and_status_three(settled, wire):
    settled.assert_idle()
    assert len(wire.requests) == 4
    wire.requests.clear()
    settled.run("status")
    assert len(wire.requests) == 3
    wire.requests.clear()
    assert settled.json("status", "--offline").json["counts"] == {"in_sync": 15}
    assert wire.requests == []


def test_a_text_edit_costs_a_read_and_a_write(settled, wire):
    settled.replace("None yet.", "Local.")
    wire.requests.clear()
    settled.run("push")
    assert [(r.method, r.path.rpartition("/issues")[2]) for r in wire.requests[3:]] == [
        ("GET", "/1"),
        ("PATCH", "/1"),
    ]


@pytest.mark.parametrize(
    ("arguments", "spared"),
    [
        (["sync"], {"yaml", "markdown_it", "tenacity", "frontmatter"}),
        (["--help"], {"httpx", "pydantic_settings", "rich", "yaml", "sqlite3"}),
    ],
)
@pytest.mark.imports
def test_what_is_not_even_imported(settled, arguments, spared):
    settled.env["PYTHONPROFILEIMPORTTIME"] = "1"
    _, log = settled.start(*arguments).communicate()
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in imported and not spared & imported


def test_an_edit_of_the_same_size_and_time_is_found(settled):
    before = settled.path().stat()
    settled.replace("None yet.", "Some yet.")
    os.utime(settled.path(), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert settled.state_of() == "local_changed"


@pytest.mark.imports
def test_an_idle_run_with_held_bugs_parses_nothing_and_still_finds_such_an_edit(
    settled, wire, tracker, monkeypatch
):
    if not stats.keeps_ctime(str(settled.path())):
        pytest.skip("the temporary folder is on a file system whose stats are not trusted")
    monkeypatch.setattr(stats, "SETTLED_NS", 10**8)  # It is still many ticks of the clock.
    script = f"import {stats.__name__} as s; s.SETTLED_NS = 10**8; import gitea_sync.__main__"
    settled.add(16, gitea_sync=False)
    settled.write(17, "---\nid: [\n---\n")
    tracker.comment(1, "Seen here too.")
    settled.run("sync", code=3)
    time.sleep(stats.SETTLED_NS / 1e9)
    settled.env["PYTHONPROFILEIMPORTTIME"] = "1"
    for command, code, requests in (("sync", 3, 4), ("status", 0, 3)):
        planning = settled.start(command, script=script)
        planned, _ = planning.communicate()
        assert planning.returncode == code
        wire.requests.clear()
        out, log = settled.start(command, script=script).communicate()
        imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
        assert "httpx" in imported
        assert not {"pydantic", "yaml"} & imported
        assert (out, len(wire.requests)) == (planned, requests)
    before = settled.path().stat()
    settled.replace("None yet.", "Some yet.")
    os.utime(settled.path(), ns=(before.st_atime_ns, before.st_mtime_ns))
    time.sleep(stats.SETTLED_NS / 1e9)
    assert settled.json("status").bug()["state"] == "local_changed"
    assert settled.json("sync", code=3).bug()["action"] == "pushed"


def test_a_deletion_is_found_beside_a_new_issue(settled, tracker):
    tracker.admin("DELETE", "/issues/1")
    tracker.open("A new one")
    assert settled.state_of() == "missing"
