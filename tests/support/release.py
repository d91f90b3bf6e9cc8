"""The first release, installed from this repository's history, and clones that run it."""

import io
import os
import subprocess
import sysconfig
import venv
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.clone import Clone, Result

COMMIT = "1772a09"
ROOT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Release:
    """`folder` holds the commit's source and a virtual environment with it installed."""

    folder: Path

    @property
    def source(self):
        return self.folder / "source"

    @property
    def python(self):
        """The command that starts a Python which imports the release as `gitea_sync`."""
        # -I keeps PYTHONPATH and the working directory, and so today's code, off the path.
        return [str(self.folder / "venv" / "bin" / "python"), "-I"]

    @property
    def program(self):
        return [*self.python, str(self.folder / "venv" / "bin" / "gitea-sync")]

    @classmethod
    def installed_in(cls, folder, commit=COMMIT):
        """Parallel test workers may name the same folder; the first to come installs."""
        release = cls(folder)
        folder.mkdir(exist_ok=True)
        with FileLock(folder / "lock"):
            if not (folder / "ready").exists():
                release._unpack(commit)
                release._install()
                release._prove()
                (folder / "ready").touch()
        return release

    def _unpack(self, commit):
        command = ["git", "archive", "--format=zip", commit]
        archive = subprocess.run(command, cwd=ROOT, capture_output=True)
        if archive.returncode:
            pytest.fail(
                f"the released commit {commit} cannot be read from {ROOT}; these tests need a git "
                "clone with its whole history, so run `git fetch --unshallow` in a shallow one\n"
                + archive.stderr.decode(),
                pytrace=False,
            )
        zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(self.source)

    def _install(self):
        """Today's dependencies are borrowed, so pip fetches only those that were dropped since."""
        venv.create(self.folder / "venv", clear=True, symlinks=True)
        (packages,) = self.folder.glob("venv/lib/*/site-packages")
        (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib") + "\n")
        _output_of(*self.python, "-m", "pip", "install", "--quiet", self.source)

    def _prove(self):
        """The package that gets imported is that of the commit, byte for byte."""
        where = _output_of(*self.python, "-c", "import gitea_sync; print(*gitea_sync.__path__)")
        imported = Path(where.strip())
        assert imported.is_relative_to(self.folder), f"the release's Python imports {imported}"
        assert _modules(imported) == _modules(self.source / "src" / "gitea_sync")


class ReleasedClone(Clone):
    """The checkout and local state of `clone`, with the release in place of today's code."""

    def __init__(self, clone, release):
        vars(self).update(vars(clone))
        self.release = release

    def run(self, *arguments, code=0):
        with self.start(*arguments) as process:
            out, err = process.communicate()
        assert code is None or process.returncode == code, out + err + self._crash()
        return Result(process.returncode, out, err)

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [*self.release.program, *map(str, arguments)],
            cwd=self.root,
            env={**os.environ, **self.env},
            **{**pipes, "text": True, **options},
        )


def _modules(package):
    return {path.relative_to(package): path.read_bytes() for path in package.rglob("*.py")}


def _output_of(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
