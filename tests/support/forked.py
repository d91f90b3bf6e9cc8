"""Processes that are forked from one that has imported the product, which saves most of a start."""

import multiprocessing
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import gitea_sync


@cache
def _context():
    context = multiprocessing.get_context("forkserver")
    modules = [module.name for module in pkgutil.walk_packages(gitea_sync.__path__, "gitea_sync.")]
    modules.remove("gitea_sync.__main__")
    context.set_forkserver_preload([*modules, __name__, "httpcore"])  # httpx imports it late.
    return context


def _run(script, arguments, cwd, env, outputs):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate(outputs, 1):
        with path.open("wb") as file:
            os.dup2(file.fileno(), number)
    sys.argv = ["gitea-sync", *arguments]
    exec(script or "import gitea_sync.__main__", {})


class Forked:
    """Like the `Popen` of `python -c SCRIPT ARGUMENTS` whose output is read as text."""

    def __init__(self, arguments, cwd, env, script=None):
        self.args, self.returncode = arguments, None
        self._folder = tempfile.TemporaryDirectory()
        self._outputs = [Path(self._folder.name, name) for name in ("out", "err")]
        job = script, arguments, cwd, env, self._outputs
        self._process = _context().Process(target=_run, args=job, daemon=True)
        self._process.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.wait()

    def wait(self, timeout=None):
        self._process.join(timeout)
        self.returncode = self._process.exitcode
        if self.returncode is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def communicate(self, timeout=None):
        self.wait(timeout)
        return tuple(path.read_text() for path in self._outputs)

    def send_signal(self, number):
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)
