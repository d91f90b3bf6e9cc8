"""End a git that is waiting on the network for too long, and whatever it has started."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gitea_sync.git.process import GitError


def run_until_silent(
    root: Path, arguments: Sequence[str], env: Mapping[str, str], patience: float
) -> tuple[int | None, str, str]:
    """Run git, and return its exit code, its output and its errors.

    Git is ended once it has written nothing to standard error for `patience` seconds. The exit
    code is then None.
    """
    # These are files and not pipes, which an ssh that stays for later connections would hold open.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            process = subprocess.Popen(
                ["git", *arguments],
                cwd=root,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                start_new_session=True,  # With no terminal, nothing can ask for a passphrase.
            )
        except OSError as error:
            raise GitError.cannot_start(error) from None
        try:
            code = _wait(process, errors.fileno(), patience)
        finally:
            end_with_children(process, at_once=True)
            process.wait()
        output.seek(0)
        errors.seek(0)
        return code, os.fsdecode(output.read()), os.fsdecode(errors.read()).replace("\r", "\n")


def end_with_children(process: "subprocess.Popen[bytes]", *, at_once: bool = False) -> None:
    """End a git that has a session of its own, and any ssh, helper or fetch in that session.

    Unless it is ended `at_once`, git gets to remove its lock files first.
    """
    if process.poll() is None:
        with suppress(OSError):
            if hasattr(os, "killpg"):
                os.killpg(process.pid, signal.SIGKILL if at_once else signal.SIGTERM)
            else:
                process.terminate()  # Windows has no process groups, and only this one way.


def _wait(process: "subprocess.Popen[bytes]", errors: int, patience: float) -> int | None:
    """`errors` is the descriptor of the file that git reports its progress to."""
    last_heard, size = time.monotonic(), 0
    while time.monotonic() - last_heard < patience:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(0.05)
        if (new_size := os.fstat(errors).st_size) != size:
            last_heard, size = time.monotonic(), new_size
    return None
