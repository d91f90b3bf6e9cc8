"""A program that follows a released manual keeps working. manual.toml lists what it may use."""

import inspect
import json
import tomllib
from pathlib import Path

import frontmatter
import pytest

import gitea_sync
from tests.support import hosting

MANUAL = tomllib.loads(Path(__file__).with_name("manual.toml").read_text())


def test_every_command_and_flag_is_still_taken(local):
    """The flags are parsed before `--help` ends the run, so an unknown one gives exit code 2."""
    local.run("sync", "--no-such-flag", "--help", code=2)
    for command, flags in MANUAL["commands"].items():
        words = []
        # A flag that ceased to take a value would leave `--no-such-flag` to be refused. One that
        # began to take a value would swallow `--url`, with the same result.
        for flag in f"{flags} {MANUAL['flags']['common']}".split():
            words += [flag[:-1]] if flag.endswith("=") else [flag, "--url"]
            words += ["--no-such-flag"]
        assert "Usage:" in local.run(command, *words, "--help").out, command

    # Some flags before the command act at once, and one writes to the shell's own files.
    words = local.run("--help").out.replace(",", " ").split()
    assert set(MANUAL["flags"]["before"].split()) <= set(words)


@pytest.mark.parametrize("source", ["file", "environment"])
def test_every_setting_keeps_its_default_and_its_values(source, monkeypatch):
    def loaded(**values):
        with monkeypatch.context() as patch:
            lines = [f"{name} = {json.dumps(value)}" for name, value in values.items()]
            Path("gitea-sync.toml").write_text("\n".join(lines) if source == "file" else "")
            for name, value in values.items() if source == "environment" else ():
                variable = "GITEA_SYNC_" + name.upper().replace(".", "__")
                patch.setenv(variable, value if isinstance(value, str) else json.dumps(value))
            return repr(gitea_sync.load_settings())

    unset = loaded()
    for name, setting in MANUAL["settings"].items():
        if "default" in setting and source == "file":
            assert loaded(**{name: setting["default"]}) == unset, name
        results = {unset, *(loaded(**{name: value}) for value in setting["others"])}
        assert len(results) == 1 + len(setting["others"]), name


def has(data, path):
    """An empty list has no keys, so that it cannot pass for a list of the right items."""
    if path and isinstance(data, list):
        return bool(data) and all(has(item, path) for item in data)
    return not path or (path[0] in data and has(data[path[0]], path[1:]))


def keys_of(command):
    for word in MANUAL["json"]["commands"][command].split():
        yield from MANUAL["json"]["shapes"][word[1:]].split() if word[0] == "+" else [word]


@pytest.mark.gitea
def test_every_command_answers_with_the_keys_that_it_had(clone, tracker):
    asked = set()

    def ask(line, code=0):
        command = line.split()[0]
        answer = clone.json(*line.split(), code=code).json
        assert [key for key in keys_of(command) if not has(answer, key.split("."))] == [], line
        assert (answer["version"], answer["command"]) == (1, command)
        asked.add(command)
        return answer

    def outcomes(line, code=0):
        return [(bug["id"], bug["state"], bug["action"]) for bug in ask(line, code)["bugs"]]

    clone.add(1)
    clone.add(2)
    ask("init")
    assert outcomes("push 1 bugs/bug-2.md") == [(f"bug-{n}", "new", "created") for n in (1, 2)]
    clone.replace("None yet.", "Restart it.")
    tracker.replace(1, "None yet.", "Replace it.")
    tracker.edit(2, state="closed")
    assert outcomes("pull #2") == [("bug-2", "remote_changed", "pulled")]
    assert ("bug-1", "conflict", None) in outcomes("sync", code=3)
    assert ask("status --all --exit-code", code=3)["counts"] == {"in_sync": 1, "conflict": 1}
    assert "bug-1" in [item["id"] for item in ask("inbox --since 1w")["items"]]
    assert ask("diff bug-1")["diffs"]
    assert outcomes("resolve bug-1 --remote") == [("bug-1", "conflict", "pulled")]
    assert [bug["action"] for bug in ask("undo")["bugs"]] == ["undone"]
    assert len(ask("log 2 --patch")["runs"]) == 1
    assert ask("check bugs")["checked"] == 2
    assert any(check.get("warning") for check in ask("doctor")["checks"])
    assert "*/10 * * * * " in ask("schedule cron --every 10")["text"]
    assert clone.json("sync", "--limit", "many", code=2).json["error"]

    for name in ("crash.log", "trace.txt"):
        (clone.root / name).write_text(f"This is {name}.")
    ask("comment bug-1 -m Again. --attach crash.log")
    assert ask("attach bug-1 trace.txt")["attachments"][0]["action"] == "uploaded"
    assert ask("download bug-1 --to saved")["attachments"][0]["action"] == "saved"
    clone.git("commit", "--quiet", "--allow-empty", "--message", "Look into bug-1")
    for line in (
        "activity --since 1d",
        "show bug-1",
        "list --all",
        "search worker",
        "new Rattles --set severity=low",
        "set 3 severity=high",
        "seen 3",
        "close 3",
        "reopen 3",
        "renumber 3 bug-30",
        "report --since 1w",
        "guide",
        "merge-file bugs/bug-1.md bugs/bug-1.md bugs/bug-1.md",
    ):
        ask(line)
    assert clone.json("list", "--count-by", "status").json["counts"] == {"open": 2}
    assert asked == set(MANUAL["commands"])

    hosting.on_disk(clone)
    assert ask("sync --upstream")["commit"]


def test_the_python_names_take_the_same_calls():
    python = MANUAL["python"]
    assert [name for name in python["names"].split() if not hasattr(gitea_sync, name)] == []
    assert set(python["states"].split()) <= set(gitea_sync.State)
    assert set(python["actions"].split()) <= set(gitea_sync.Action)
    for name, parameters in python["parameters"].items():
        signature = inspect.signature(getattr(gitea_sync, name))
        placed, _, named = (part.split() for part in parameters.partition("*"))
        bound = signature.bind(*placed, **{word: word for word in named})
        assert bound.arguments == {word: word for word in placed + named}, name


def test_the_python_example(clone, tracker, monkeypatch):
    for name, value in clone.env.items():
        monkeypatch.setenv(name, value)
    clone.add(1)
    options = gitea_sync.Options(gitea_sync.Mode.SYNC)

    settings = gitea_sync.load_settings(cwd=str(clone.root))
    with gitea_sync.Workspace(settings) as workspace:
        plan = gitea_sync.plan(workspace, options)
        assert [(bug.id, bug.state, bug.planned) for bug in plan.report.bugs] == [
            ("bug-1", "new", "created")
        ]
        assert tracker.issues() == []
        report = gitea_sync.apply(workspace, plan)
    assert isinstance(settings, gitea_sync.Settings) and isinstance(plan, gitea_sync.Plan)
    assert isinstance(report, gitea_sync.Report) and isinstance(report.bugs[0], gitea_sync.Entry)
    assert (report.exit_code, len(tracker.issues())) == (0, 1)

    clone.write(2, "---\nid: bug-2\nid: bug-3\n---\n\n# Two ids\n")
    report = gitea_sync.run(settings, options)
    assert report.exit_code == 3
    assert json.loads(json.dumps(report.to_json())) == clone.json("sync", code=3).json

    clone.configure('branch = "other"\n')
    with gitea_sync.Workspace(gitea_sync.load_settings(cwd=clone.root)) as workspace:
        assert gitea_sync.plan(workspace, options).report.bugs == []

    clone.configure("")
    monkeypatch.delenv("GITEA_SYNC_TOKEN")
    with gitea_sync.Workspace(settings) as workspace, pytest.raises(gitea_sync.SyncError):
        gitea_sync.plan(workspace, options)
    report = gitea_sync.run(settings, options)
    assert report.exit_code == 2 and report.to_json()["error"]

    clone.configure('colour = "red"\n')
    with pytest.raises(gitea_sync.SyncError):
        gitea_sync.load_settings(cwd=clone.root)


def test_the_handler_reads_files_as_the_commands_do():
    text = '--- id: "bug-9" occurrences: 01 tags: ["a", "b"] --- # bug-9: one line ## Fix None.'
    fields, body = frontmatter.parse(text, handler=gitea_sync.BugHandler())
    assert fields == {"id": "bug-9", "occurrences": "01", "tags": ["a", "b"]}
    assert body.startswith("# bug-9: one line\n") and body.endswith("None.")
