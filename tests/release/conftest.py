import json
import subprocess
from pathlib import Path

import pytest

from tests.support.clone import Clone
from tests.support.tracker import Tracker


@pytest.fixture(scope="session")
def survey(release, tmp_path_factory):
    """The names, commands, flags and settings of the release, as it lists them itself."""
    program = Path(__file__).with_name("programs") / "survey.py"
    folder = tmp_path_factory.mktemp("survey")
    done = subprocess.run(
        [*release.python, program], cwd=folder, env={}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def twin(clone, gitea, tmp_path):
    """A second project like `clone`, with a repository of its own, for the other version."""
    env = {**clone.env, "GITEA_SYNC_REPO": Tracker.create(gitea).repo}
    return Clone.create(tmp_path / "twin", env, clone.wire)
