"""What a checkout says of itself, in every way that git can store one."""

from contextlib import closing

import pytest

from gitea_sync.git.checkout import Checkout
from gitea_sync.git.objects import GitObjects
from tests.support import checkouts


@pytest.fixture(params=["plain", "reftable", "sha256", "worktree"])
def clone(request, tmp_path, monkeypatch):
    """`main` and `topic` have changed one line of bug-1 differently."""
    clone = checkouts.of_kind(request.param, tmp_path, monkeypatch)
    clone.add(1)
    clone.commit()
    clone.git("branch", "topic")
    for branch in ("topic", "main"):
        clone.git("checkout", "--quiet", branch)
        clone.replace("None yet.", f"On {branch}.")
        clone.commit()
    return clone


def test_each_operation_is_seen_to_begin_and_to_end(clone):
    checkout = Checkout(clone.root)
    for operation in ("merge", "rebase", "cherry-pick", "revert"):
        assert (checkout.operation(), checkout.unmerged()) == (None, {})
        clone.git(operation, "topic", check=False)
        assert checkout.operation() == operation
        assert list(checkout.unmerged()) == [clone.path(1)]
        clone.git(operation, "--abort")


def test_git_is_asked_again_only_after_a_change(clone, monkeypatch):
    checkout = Checkout(clone.root)
    assert checkout.branch() == "main" and checkout.operation() is None
    with monkeypatch.context() as patch:
        patch.setattr(Checkout, "start", lambda *_, **__: pytest.fail("git was started"))
        assert checkout.branch() == "main" and checkout.operation() is None
    clone.git("checkout", "--quiet", "topic")
    assert checkout.branch() == "topic"


def test_changes_have_their_commits_and_deletions(clone):
    written = clone.read()
    clone.path(1).unlink()
    clone.commit()
    commits = clone.git("rev-list", "-3", "HEAD").split()
    checkout = Checkout(clone.root)
    with closing(GitObjects(checkout, 10_000)) as objects:
        changes = list(objects.changes(clone.path(1), "HEAD"))
        assert [(c.commit, c.path) for c in changes] == [(c, "bugs/bug-1.md") for c in commits]
        assert (changes[0].blob, objects.blob("HEAD:bugs/bug-1.md")) == ("", None)
        assert objects.blob(changes[1].blob) == written.encode()
    assert checkout.descends("HEAD", ancestor=commits[2])
    assert not checkout.descends("HEAD", ancestor="topic")
