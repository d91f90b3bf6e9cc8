"""Edit and sync on `main` and `topic`, and join them in each way that git has."""

import pytest

from tests.support.driver import cleanly, git

OPEN = 'status: "open"'


def sync(clone, branch=None):
    if branch:
        clone.git("checkout", "--quiet", branch)
    clone.run("sync")
    clone.commit()


def change(clone, branch, old, new):
    clone.git("checkout", "--quiet", branch)
    clone.replace(old, new)
    clone.commit()


def merge(clone):
    clone.git("checkout", "--quiet", "main")
    cleanly(clone, "merge", "topic")


def rebase(clone):
    cleanly(clone, "rebase", "main", "topic")
    merge(clone)


def squash(clone):
    clone.git("checkout", "--quiet", "main")
    cleanly(clone, "merge", "--squash", "topic")
    clone.commit()


def merge_and_fix(clone):
    """A clone without the driver."""
    clone.git("config", "--remove-section", "merge.gitea-sync")
    clone.git("checkout", "--quiet", "main")
    assert git(clone, "merge", "topic").returncode == 1
    clone.run("check", "--fix")
    cleanly(clone, "merge", "--continue")


def merge_main_in(clone):
    clone.git("checkout", "--quiet", "topic")
    cleanly(clone, "merge", "main")


def push_without_keys(clone, old, new):
    """The edit is made on `topic`, and reaches Gitea as it does beside a job."""
    change(clone, "topic", old, new)
    clone.run("push")
    clone.discard()


every_way = pytest.mark.parametrize("join", [merge, rebase, merge_and_fix])
