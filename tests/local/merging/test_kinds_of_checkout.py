"""The driver finds the operation and the history wherever git keeps them."""

import pytest

from tests.support import bugs, checkouts
from tests.support.driver import cleanly, edited, git, install, synced

OPEN = synced(bugs.source(1), 1)
FIXED = edited(OPEN, '"open"', '"fixed"')


@pytest.fixture(params=["worktree", "submodule", "sha256", "reftable"])
def checkout(request, tmp_path, monkeypatch):
    clone = checkouts.of_kind(request.param, tmp_path, monkeypatch)
    install(clone)
    return clone


def commit(clone, *texts):
    for text in texts:
        clone.write(1, text)
        clone.commit()


@pytest.mark.parametrize("way", ["merge", "rebase", "check --fix"])
def test_only_history_shows_that_a_close_was_taken_back(checkout, way):
    reopened = synced(edited(OPEN, "None yet.", "Still there."), 3)
    commit(checkout, OPEN)
    checkout.git("branch", "topic")
    commit(checkout, synced(FIXED, 2), reopened)
    checkout.git("checkout", "--quiet", "topic")
    commit(checkout, FIXED, synced(FIXED, 2))
    if way == "check --fix":
        checkout.git("config", "--remove-section", "merge.gitea-sync")
        assert git(checkout, "merge", "main").returncode
        checkout.run("check", "--fix")
    else:
        cleanly(checkout, way, "main")
    assert checkout.read() == reopened
