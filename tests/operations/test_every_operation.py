"""Each command's operation can be called twice, from a thread, in another working directory."""

import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

from gitea_sync import Mode, Options, run
from gitea_sync.cli.commands import BY_NAME
from gitea_sync.operations import editing, finding, looking
from gitea_sync.operations.activity import activity
from gitea_sync.operations.check import check
from gitea_sync.operations.inbox import inbox
from gitea_sync.operations.inputs import Sources
from gitea_sync.operations.log import log, undo
from gitea_sync.operations.merge_file import merge_file
from gitea_sync.operations.report import report
from gitea_sync.operations.resolve import Way, resolve
from gitea_sync.operations.setup.doctor import doctor
from gitea_sync.operations.setup.guide import guide
from gitea_sync.operations.setup.init import init
from gitea_sync.operations.setup.schedule import schedule
from gitea_sync.operations.thread import attach, comment, download
from gitea_sync.sync.options import Watcher

# The settings are loaded for the folder `notes`, and only from there do these paths lead anywhere.
BUG, OTHER, LOG = "../bugs/bug-1.md", "../bugs/bug-2.md", Path("crash.log")
ALL = finding.Filters()

# Each call, and what the JSON of its first result must have.
CALLS = {
    "init": (lambda at: init(at), "Config: wrote"),
    "schedule": (lambda at: schedule(at, "cron", 5, Options()), "sync --quiet"),
    "guide": (lambda at: guide(at), "The bugs are in `bugs"),
    "doctor": (lambda at: doctor(at), "with 2 bugs"),
    "inbox": (lambda at: inbox(at.settings()), '"items": []'),
    "report": (lambda at: report(at.settings()), '"trend"'),
    "status": (lambda at: looking.status(at.settings(), Options(bugs=[BUG])), '"in_sync": 1'),
    "diff": (lambda at: looking.diff(at.settings(), Options(bugs=[OTHER])), '"new": 1'),
    "sync": (lambda at: run(at.settings(), Options(Mode.SYNC, [OTHER])), '"created"'),
    "push": (lambda at: run(at.settings(), Options(Mode.PUSH, [OTHER])), '"created"'),
    "pull": (lambda at: run(at.settings(), Options(Mode.PULL, [BUG])), '"in_sync": 1'),
    "list": (lambda at: finding.list_bugs(at.settings(), ALL), '"total": 2'),
    "show": (lambda at: finding.show(at.settings(), BUG), '"issue": 1'),
    "search": (lambda at: finding.search(at.settings(), "walrus", ALL), '"id": "bug-1"'),
    "new": (lambda at: editing.new(at.settings(), "It hangs"), '"id": "bug-3"'),
    "set": (lambda at: editing.set_fields(at.settings(), BUG, ["a=b"]), '"a": "b"'),
    "close": (lambda at: editing.close_or_reopen(at.settings(), [BUG], True), '"closed": true'),
    "reopen": (lambda at: editing.close_or_reopen(at.settings(), [BUG], False), '"closed": false'),
    "seen": (lambda at: editing.seen(at.settings(), BUG), '"last_seen"'),
    "renumber": (lambda at: editing.renumber(at.settings(), "#1"), '"was": "bug-1"'),
    "activity": (lambda at: activity(at.settings(), [BUG]), '"renamed"'),
    "comment": (lambda at: comment(at, BUG, ["Me too."], [LOG]), '"path": "crash.log"'),
    "attach": (lambda at: attach(at.settings(), BUG, [LOG]), '"path": "crash.log"'),
    "download": (lambda at: download(at.settings(), BUG, Path()), '"present"'),
    "resolve": (
        lambda at: resolve(at.settings(), Options(bugs=[BUG]), Way(local=True), Watcher()),
        "bug-1 is not held",
    ),
    "log": (lambda at: log(at.settings(), BUG), '"pulled"'),
    "undo": (lambda at: undo(at.settings()), '"undone"'),
    "check": (lambda at: check(at.settings(), [Path(BUG)], fix=True), '"checked": 1'),
    "merge-file": (lambda at: merge_file(at, LOG, LOG, Path(BUG)), '"bugs": []'),
}
NEED_GITEA = ("doctor", "activity", "comment", "attach", "download")


def test_every_command_is_called_here():
    assert CALLS.keys() == BY_NAME.keys()


@pytest.mark.parametrize(
    "command",
    [pytest.param(name, marks=[pytest.mark.gitea] * (name in NEED_GITEA)) for name in CALLS],
)
def test_twice_from_a_thread_in_another_directory(command, linked, tracker, capfd):
    (notes := linked.root / "notes").mkdir()
    (notes / LOG).write_text("It crashed.\n")
    tracker.edit(1, title="The walrus sleeps")
    linked.run("pull")
    linked.add(2)
    if command == "download":
        linked.run("attach", "bug-1", notes / LOG)
    call, expected = CALLS[command]
    capfd.readouterr()

    with (
        mock.patch.dict(os.environ, linked.env),
        mock.patch("os.getcwd", side_effect=AssertionError("the working directory was read")),
        ThreadPoolExecutor(1) as thread,
    ):
        first, second = thread.map(call, [Sources(notes)] * 2)

    for result in (first, second):
        assert (result.command, result.error, result.exit_code) == (command, None, 0)
    assert expected in json.dumps(first.to_json())
    assert capfd.readouterr() == ("", "")


def test_a_usage_error_is_in_the_result(linked):
    result = editing.set_fields(Sources(linked.root).settings(), "bug-1")
    assert (result.exit_code, result.value) == (2, None)
    assert result.to_json() == linked.json("set", "bug-1", code=2).json
