"""The kinds of checkout, which keep their refs, objects and state in different places."""

import os
import re
from functools import cache
from pathlib import Path
from unittest import mock

from dev import programs
from gitea_sync.git.checkout import Checkout
from tests.support.clone import Clone

_OWN_ENVIRONMENT = dict(os.environ)


@cache
def _path_with_reftable():
    """Reftable came with git 2.45, so a newer git is fetched where the system's is older."""
    version = re.findall(r"\d+", Checkout(Path()).run("version"))
    if [int(part) for part in version[:2]] >= [2, 45]:
        return os.environ["PATH"]
    with mock.patch.dict(os.environ, _OWN_ENVIRONMENT, clear=True):
        folder = programs.fetch("git", ">=2.45", with_libraries=True)
    return f"{folder}{os.pathsep}{os.environ['PATH']}"


def of_kind(kind, folder, monkeypatch):
    """`kind` is plain, reftable, sha256, worktree or submodule."""
    if kind == "reftable":
        monkeypatch.setenv("GIT_DEFAULT_REF_FORMAT", "reftable")
        monkeypatch.setenv("PATH", _path_with_reftable())
    if kind == "sha256":
        monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    clone = Clone.create(folder / "clone", {})
    assert (clone.root / ".git/reftable").exists() == (kind == "reftable")
    if kind == "worktree":
        clone.git("checkout", "--quiet", "--detach")
        clone.git("worktree", "add", "--quiet", str(folder / "tree"), "main")
        return Clone(folder / "tree", {})
    if kind == "submodule":
        outer = Clone.create(folder / "outer", {})
        outer.git("-c", "protocol.file.allow=always", "submodule", "add", str(clone.root), "inner")
        return Clone(outer.root / "inner", {})
    return clone
