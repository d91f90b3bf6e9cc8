"""A checkout with a bug folder, and gitea-sync run in it as a user would."""

import io
import json
import os
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from gitea_sync.cli import invoke
from tests.support import bugs
from tests.support.forked import Forked

_REPOSITORIES = {}


def _set_up_of_git():
    variables = (item for item in os.environ.items() if item[0].startswith(("GIT_", "PATH")))
    config = Path.home() / ".gitconfig"
    return frozenset(variables), config.exists() and config.read_bytes()


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    def bug(self, bug_id="bug-1"):
        return next(bug for bug in self.json["bugs"] if bug["id"] == bug_id)


class Clone:
    """Each clone stands for a machine: it has a local state of its own."""

    may_fork = True
    """With `--real`, every process starts afresh."""

    def __init__(self, root, env, wire=None):
        self.root, self.wire, self.bugs = root, wire, root / "bugs"
        self.state = root.with_name(f"{root.name}-state")
        self.env = {**env, "XDG_STATE_HOME": str(self.state)}

    @classmethod
    def create(cls, root, env, wire=None):
        """A repository with one commit. Git makes one for each way that it is set up, and the
        others are copies, which saves three starts of git in nearly every test."""
        clone = cls(root, env, wire)
        root.mkdir(parents=True, exist_ok=True)
        assert not os.listdir(root)
        clone.bugs.mkdir()
        (clone.bugs / "README.md").write_text("One file for each bug.\n")
        if (set_up := _set_up_of_git()) in _REPOSITORIES:
            for name, data in _REPOSITORIES[set_up].items():
                (root / name).mkdir() if data is None else (root / name).write_bytes(data)
            return clone
        clone.git("init", "--quiet")
        clone.commit()
        _REPOSITORIES[set_up] = {
            path.relative_to(root): None if path.is_dir() else path.read_bytes()
            for path in (root / ".git", *sorted((root / ".git").rglob("*")))
            if path.suffix != ".sample"
        }
        return clone

    def another(self, name="other"):
        self.git("clone", "--quiet", ".", str(self.root.with_name(name)))
        return Clone(self.root.with_name(name), self.env, self.wire)

    def git(self, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout

    def commit(self):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "work")

    def commit_long_ago(self):
        """Its author's time is old, so a rebase of it shows even within the same second."""
        with mock.patch.dict(os.environ, GIT_AUTHOR_DATE="2020-01-01T00:00:00Z"):
            self.commit()

    def discard(self):
        self.git("reset", "--quiet", "--hard")

    def forget(self):
        shutil.rmtree(self.state, ignore_errors=True)

    def configure(self, toml):
        (self.root / "gitea-sync.toml").write_text(toml)

    def path(self, number=1):
        return self.bugs / (f"bug-{number}.md" if isinstance(number, int) else number)

    def add(self, number=1, **parts):
        self.write(number, bugs.source(number, **parts))

    def write(self, number, text):
        self.path(number).parent.mkdir(exist_ok=True)
        self.path(number).write_bytes(text.encode())

    def read(self, number=1):
        return self.path(number).read_bytes().decode()

    def file(self, number=1):
        return bugs.parse(self.read(number), self.path(number).name)

    def record(self, number=1):
        return self.file(number).record

    def replace(self, old, new, number=1):
        assert old in self.read(number)
        self.write(number, self.read(number).replace(old, new, 1))

    def snapshot(self):
        files = (path for path in self.bugs.rglob("*") if path.is_file())
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    def run(self, *arguments, code=0):
        out, err = io.StringIO(), io.StringIO()
        with (
            mock.patch.dict(os.environ, self.env),
            chdir(self.root),
            redirect_stdout(out),
            redirect_stderr(err),
            pytest.raises(SystemExit) as end,
        ):
            invoke([str(argument) for argument in arguments])
        result = Result(end.value.code, out.getvalue(), err.getvalue())
        assert code is None or result.code == code, result.out + result.err + self._crash()
        return result

    def json(self, *arguments, code=0):
        return self.run(*arguments, "--json", code=code)

    def state_of(self, bug_id="bug-1"):
        return self.json("status", "--all").bug(bug_id)["state"]

    def start(self, *arguments, script=None, **options):
        """Another process. It is a new Python only if it has options, or variables for Python."""
        env = {**os.environ, **self.env}
        if self.may_fork and not options and not any(n.startswith("PYTHON") for n in self.env):
            return Forked(arguments, self.root, env, script)
        return subprocess.Popen(
            [sys.executable, *(("-c", script) if script else ("-m", "gitea_sync")), *arguments],
            cwd=self.root,
            env=env,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options},
        )

    def assert_idle(self, code=0):
        """A sync writes nothing on either side."""
        before = self.snapshot()
        self.wire.requests.clear()
        self.run("sync", code=code)
        assert self.wire.writes == []
        assert self.snapshot() == before

    def _crash(self):
        log = self.state / "gitea-sync" / "crash.log"
        return log.read_text() if log.exists() else ""
