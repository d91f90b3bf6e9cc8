"""Find a program, or fetch it from conda-forge into the user's cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

_INSTALL = """
import asyncio, sys
from rattler import VirtualPackage, install, solve

async def main(spec, name, prefix):
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    own = [record for record in records if record.name.normalized == name]
    await install(own, target_prefix=prefix, show_progress=False)

asyncio.run(main(*sys.argv[1:]))
"""


def find(name: str, version: str = "*") -> Path:
    """Return `$NAME_BIN`, else the program on PATH, else conda-forge's build."""
    variable = f"{name.upper()}_BIN"
    if chosen := os.environ.get(variable):
        if not (found := shutil.which(chosen)):
            raise RuntimeError(f"{variable} is {chosen}, which is not a program")
        return Path(found).absolute()
    if found := shutil.which(name):
        return Path(found).absolute()

    cache = user_cache_path("gitea-sync-dev", ensure_exists=True)
    program = cache / name / "bin" / name
    with FileLock(cache / f"{name}.lock"):
        if not program.exists():
            print(f"Fetching {name} from conda-forge ...", file=sys.stderr)
            # py-rattler can abort at interpreter exit after a good install, so it runs in
            # a child process and is judged by the program alone.
            result = subprocess.run(
                [sys.executable, "-c", _INSTALL, f"{name} {version}", name, str(cache / name)],
                capture_output=True,
                text=True,
            )
            if not program.exists():
                raise RuntimeError(
                    f"could not fetch {name}; install it and set {variable}\n{result.stderr}"
                )
    return program
