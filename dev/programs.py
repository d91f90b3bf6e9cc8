"""Find a program, or fetch it from conda-forge into the user's cache."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import site_cache_path, user_cache_path

_INSTALL = """
import asyncio, pathlib, sys
from rattler import VirtualPackage, install, solve

async def main(spec, only, prefix, receipt):
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    wanted = [record for record in records if only in ("", record.name.normalized)]
    await install(wanted, target_prefix=prefix, show_progress=False)
    pathlib.Path(receipt).touch()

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
    try:
        return fetch(name, version, with_libraries=False) / name
    except RuntimeError as error:
        raise RuntimeError(f"install {name} and set {variable}: {error}") from None


def fetch(package: str, version: str, *, with_libraries: bool, for_all: bool = False) -> Path:
    """The folder with the programs of a package from conda-forge, which is fetched only once.

    `for_all` puts it in the machine's cache, since other accounts cannot enter root's home.
    """
    cache = (site_cache_path if for_all else user_cache_path)("gitea-sync-dev")
    if not cache.exists():
        cache.mkdir(parents=True, exist_ok=True)
        cache.chmod(0o755)
    prefix, receipt = cache / package, cache / f"{package}.fetched"
    with FileLock(cache / f"{package}.lock"):
        if not (receipt.exists() and prefix.exists()):
            print(f"Fetching {package} from conda-forge ...", file=sys.stderr)
            receipt.unlink(missing_ok=True)
            # py-rattler can abort at interpreter exit after a good install, so it runs in
            # a child process and is judged by the receipt alone.
            spec, only = f"{package} {version}", "" if with_libraries else package
            result = subprocess.run(
                [sys.executable, "-c", _INSTALL, spec, only, str(prefix), str(receipt)],
                capture_output=True,
                text=True,
                umask=0o022,
            )
            if not receipt.exists():
                raise RuntimeError(f"could not fetch {package}\n{result.stderr}")
    return prefix / "bin"
