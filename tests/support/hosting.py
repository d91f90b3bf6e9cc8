"""Clones that have a remote: a bare repository on disk, or the real Gitea's own git hosting."""

import os
import shutil
import sys
from pathlib import Path

from tests.support.clone import Clone

PUSH_SCOPES = ("write:issue", "write:repository")


def on_disk(clone):
    """Give the clone a bare `origin`, which is much quicker to push to than Gitea."""
    bare = clone.root.with_name("origin.git")
    clone.git("init", "--quiet", "--bare", str(bare))
    _publish(clone, str(bare))
    return bare


def on_gitea(clone, gitea, tracker):
    """`origin` is Gitea behind the proxy, and git has no credentials for it. Returns an address
    that has them, for people's own pushes."""
    own = f"{gitea.url.replace('//', f'//owner:{gitea.password}@')}/{tracker.repo}.git"
    _publish(clone, own)
    clone.git("remote", "set-url", "origin", f"{clone.wire.url}/{tracker.repo}.git")
    clone.env["GITEA_SYNC_TOKEN"] = gitea.token(scopes=PUSH_SCOPES)
    return own


def _publish(clone, address):
    clone.configure('branch = "main"\n')
    clone.commit()
    clone.git("remote", "add", "origin", address)
    clone.git("push", "--quiet", "--set-upstream", "origin", "main")


def teammate(clone, address, name="mate"):
    root = clone.root.with_name(name)
    clone.git("clone", "--quiet", "--branch", "main", str(address), str(root))
    return Clone(root, clone.env, clone.wire)


def share(clone):
    clone.commit()
    clone.git("pull", "--quiet", "--rebase")
    clone.git("push", "--quiet")


def everything_in(clone):
    """Each file of the checkout and of its repository."""
    return {path: path.read_bytes() for path in clone.root.rglob("*") if path.is_file()}


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def wrap_git(clone, before):
    """From now on, the shell commands `before` run first whenever gitea-sync starts git."""
    git = script(clone.root.with_name("bin") / "git", f'{before}\nexec {shutil.which("git")} "$@"')
    clone.env["PATH"] = f"{git.parent}{os.pathsep}{os.environ['PATH']}"


def with_the_program_on_the_path(monkeypatch):
    """Git finds the merge driver there."""
    folder = Path(sys.executable).parent
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
