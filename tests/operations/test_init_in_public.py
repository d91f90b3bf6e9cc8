"""`init` where the tracker is public."""

import tomllib

import pytest

from gitea_sync.operations.inputs import Sources
from gitea_sync.operations.setup.init import Questions, init
from tests.support.tracker import Tracker


@pytest.mark.gitea
def test_a_private_repository_gets_a_public_tracker_only_with_a_yes(
    clone, gitea, tracker, monkeypatch
):
    code = gitea.call("POST", "/user/repos", {"name": tracker.repo[-8:], "private": True})
    clone.git("remote", "add", "origin", f"{gitea.url}/{code['full_name']}.git")
    config = clone.root / "gitea-sync.toml"
    assert "allow_public" in clone.run("init", "--no-git", code=3).err and not config.exists()

    for name, value in clone.env.items():
        monkeypatch.setenv(name, value)
    for answer, exit_code in (("", 3), ("y", 0)):
        questions = Questions(lambda _, answer=answer: answer, input)
        assert init(Sources(clone.root), git=False, questions=questions).exit_code == exit_code
    assert tomllib.loads(config.read_text())["allow_public"] is True


@pytest.mark.gitea
def test_a_limited_tracker_is_no_place_for_a_private_repository_either(clone, gitea, tracker):
    gitea.call("POST", "/orgs", {"username": (name := tracker.repo[-8:]), "visibility": "limited"})
    clone.env["GITEA_SYNC_REPO"] = Tracker.create(gitea, name).repo
    clone.git("remote", "add", "origin", "git@forge.example:team/app.git")
    assert "Anyone who is signed in can read" in clone.run("init", "--no-git").out
    tracker.admin("PATCH", "", {"private": True})
    clone.git("remote", "set-url", "origin", f"{clone.wire.url}/{tracker.repo}.git")
    assert "allow_public" in clone.run("init", "--no-git", code=3).err


@pytest.mark.gitea
def test_it_says_so_where_gitea_cannot_tell(clone):
    clone.git("remote", "add", "origin", "git@forge.example:team/app.git")
    assert "Anyone can read the issues" in clone.run("init", "--no-git").out
