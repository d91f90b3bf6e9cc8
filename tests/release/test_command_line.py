"""Scripts and config files that were written for the release keep working."""

import json
import shutil
from functools import reduce
from pathlib import Path

import gitea_sync
from tests.support.likeness import comparable, cut_to
from tests.support.tracker import Tracker


def test_every_command_and_flag_is_still_taken(survey, clone):
    """The flags are parsed before `--help` ends the run, so an unknown one gives exit code 2."""
    assert "sync" in survey["commands"] and "--dry-run" in survey["commands"]["sync"]
    for command, flags in survey["commands"].items():
        clone.run(command, "--no-such-flag", "--help", code=2)
        # A flag that ceased to take a value would refuse `=1`. One that began to take a value
        # would swallow the next word, `--url`, whose own value would then be an unknown flag.
        words = [f"{flag}=1" for flag, takes_a_value in flags.items() if takes_a_value]
        for switch in (flag for flag, takes_a_value in flags.items() if not takes_a_value):
            words += [switch, "--url", "--no-such-flag"]
        assert "Usage:" in clone.run(command, *words, "--help").out, command

    # Some flags before the command act at once, and one writes to the shell's own files.
    words = clone.run("-h").out.replace(",", " ").split()
    assert set(survey["flags"]) <= set(words)


def setting(name):
    path = name.replace("import.", "import_.").split(".")
    value = reduce(getattr, path, gitea_sync.load_settings())
    return json.loads(json.dumps(value, default=str))


def test_every_setting_keeps_its_default_and_its_values(survey, monkeypatch):
    file = Path("gitea-sync.toml")
    assert "labels.tags" in survey["values"]
    for name, values in survey["values"].items():
        assert any(value != survey["defaults"][name] for value in values), name
        for value in values:
            file.write_text(f"{name} = {json.dumps(value)}")
            assert setting(name) == value, name
            file.write_text("")
            with monkeypatch.context() as patch:
                variable = "GITEA_SYNC_" + name.upper().replace(".", "__")
                patch.setenv(variable, value if isinstance(value, str) else json.dumps(value))
                assert setting(name) == value, variable


def test_the_defaults_and_the_example_config_mean_the_same(survey, release):
    defaults = survey["defaults"] | {"dir": str(Path("bugs").resolve())}
    assert {name: setting(name) for name in defaults} == defaults
    shutil.copy(release.source / "config.example.toml", "gitea-sync.toml")
    assert {name: setting(name) for name in defaults} == defaults


def session(clone, gitea):
    """Every command once or more, with the exit code and the JSON of each."""
    tracker, answers = Tracker(gitea, clone.env["GITEA_SYNC_REPO"]), {}

    def ask(line, code=0):
        answers[line] = comparable(clone.json(*line.split(), code=code).out, clone)
        return answers[line]

    clone.add(1)
    clone.add(2)
    ask("init")
    ask("push bug-1 bugs/bug-2.md")
    clone.replace("None yet.", "Restart it.")
    tracker.replace(1, "None yet.", "Replace it.")
    tracker.edit(2, state="closed")
    ask("pull #2")
    ask("sync", code=3)
    ask("status --all --exit-code", code=3)
    ask("diff bug-1")
    ask("resolve bug-1 --remote")
    ask("undo")
    ask("log 2 --patch")
    ask("check bugs")
    # New checks may come anywhere in the list, and the cron line names the installed program.
    doctor = ask("doctor")
    doctor["checks"] = {check["name"]: check for check in doctor["checks"]}
    assert "*/10 * * * * " in ask("schedule cron --every 10").pop("text")
    ask("sync --limit many", code=2)
    return answers


def test_every_command_answers_as_it_did(survey, released, clone, twin, gitea):
    old, new = session(released(twin), gitea), session(clone, gitea)
    assert {line.split()[0] for line in old} == set(survey["commands"])
    for line, answer in old.items():
        assert cut_to(answer, new[line]) == answer, line
