"""A program that was written against the release gives the same results with today's code."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.likeness import comparable, cut_to
from tests.support.release import ROOT

PROGRAM = Path(__file__).with_name("programs") / "use_the_api.py"


def output_of(python, clone):
    for number in (1, 2, 3):
        clone.add(number)
    env = {**os.environ, **clone.env, "PYTHONPATH": str(ROOT)}
    done = subprocess.run(
        [*python, PROGRAM], cwd=clone.root, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return comparable(done.stdout, clone)


def assert_takes_the_same_calls(name, old, new):
    """Parameters keep their names, places and defaults. New ones are optional."""
    by_name = {parameter["name"]: parameter for parameter in new}
    for place, parameter in enumerate(old):
        if parameter["kind"] == "KEYWORD_ONLY":
            now = {**by_name.pop(parameter["name"], {}), "kind": "KEYWORD_ONLY"}
        else:
            now = by_name.pop(new[place]["name"]) if new[place:] else {}
        assert cut_to(parameter, now) == parameter, name
    for added in by_name.values():
        assert "default" in added or added["kind"].startswith("VAR_"), name


def test_a_program_that_uses_every_exported_name(release, survey, clone, twin):
    old, new = output_of(release.python, twin), output_of([sys.executable], clone)
    assert Path(old["package"]).is_relative_to(release.folder)
    assert Path(new["package"]).is_relative_to(ROOT / "gitea_sync")
    assert set(survey["exports"]) <= set(old["names"])

    for name, parameters in old["signatures"].items():
        assert_takes_the_same_calls(name, parameters, new["signatures"][name])
    for part, results in old["results"].items():
        assert cut_to(results, new["results"][part]) == results, part

    # Two programs that fail alike would be equal too.
    steps, runs = old["results"]["workspace"], old["results"]["run"]
    assert (steps["planned"]["creates"], steps["applied"]["creates"], runs["creates"]) == (0, 2, 1)
    assert steps["again"]["bugs"][0]["action"] == "pushed"
    assert [steps[name]["exit_code"] for name in ("no token", "locked")] == [2, 75]
    assert [runs[name]["exit_code"] for name in ("whole", "no repository")] == [3, 1]
    model = old["results"]["model"]
    assert (model["errors"][0][0][0], model["subclass"]["max_changes"]) == ("greater_than_equal", 5)
