"""A throwaway PostgreSQL or MySQL on loopback, for the throwaway Gitea to keep its data in."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dev import programs

KINDS = ("sqlite", "postgres", "mysql")

_SQLITE = """\
DB_TYPE = sqlite3
PATH = {home}/gitea.db
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000"""
_SERVED = """\
DB_TYPE = {kind}
HOST = 127.0.0.1:{port}
NAME = {name}
USER = gitea
PASSWD = {password}
SSL_MODE = disable"""


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


@contextmanager
def running(kind: str, home: Path, port: int) -> Iterator[str]:
    """Start a database, and yield the `[database]` section of Gitea's settings for it.

    SQLite's file goes into Gitea's `home`. A server gets a folder that its own account can enter.
    """
    if kind == "sqlite":
        yield _SQLITE.format(home=home)
        return
    start, name = {"postgres": (_postgres, "postgres"), "mysql": (_mysql, "gitea")}[kind]
    password = secrets.token_hex(12)
    with (
        tempfile.TemporaryDirectory(prefix=f"{kind}-", ignore_cleanup_errors=True) as folder,
        start(Path(folder), port, password),
    ):
        yield _SERVED.format(kind=kind, port=port, name=name, password=password)


@contextmanager
def _postgres(home: Path, port: int, password: str) -> Iterator[None]:
    """PostgreSQL refuses to run as root, so root hands it to the account `nobody`."""
    folder = programs.fetch("postgresql", "18.*", with_libraries=True, for_all=is_root())
    (secret := home / "password").write_text(password)
    account: dict[str, Any] = {}
    if is_root():
        import pwd

        nobody = pwd.getpwnam("nobody")
        account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        for path in (home, secret):
            shutil.chown(path, nobody.pw_uid)
    options = "-D data -U gitea -A scram-sha-256 --pwfile password -E UTF8 --locale C --no-sync"
    _prepare([folder / "initdb", *options.split()], home, **account)
    options = f"-D data -h 127.0.0.1 -p {port} -c fsync=off -c unix_socket_directories="

    def is_ready() -> bool:
        ask = [str(folder / "pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
        return subprocess.run(ask).returncode == 0

    # Unlike a kill, SIGQUIT makes it stop its own children and free its shared memory.
    with _serving(
        [folder / "postgres", *options.split()], home, is_ready, signal.SIGQUIT, **account
    ):
        yield


@contextmanager
def _mysql(home: Path, port: int, password: str) -> Iterator[None]:
    folder = programs.fetch("mysql-server", "9.*", with_libraries=True)
    (script := home / "setup.sql").write_text(
        "CREATE DATABASE gitea CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;\n"
        f"CREATE USER gitea@'127.0.0.1' IDENTIFIED BY '{password}';\n"
        "GRANT ALL ON gitea.* TO gitea@'127.0.0.1';\n"
    )
    mysqld: list[object] = [folder / "mysqld", "--no-defaults", f"--datadir={home / 'data'}"]
    mysqld += ["--user=root"] if is_root() else []
    mysqld += ["--skip-log-bin", "--innodb-flush-log-at-trx-commit=0", "--innodb-doublewrite=OFF"]
    mysqld += ["--innodb-flush-method=nosync", "--performance-schema=OFF"]
    _prepare([*mysqld, "--initialize", f"--init-file={script}"], home)
    mysqld += ["--bind-address=127.0.0.1", f"--port={port}", "--mysqlx=OFF", "--socket="]

    def is_ready() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with _serving([*mysqld, "--skip-name-resolve"], home, is_ready, signal.SIGKILL):
        yield


def _prepare(command: Sequence[object], home: Path, **account: Any) -> None:
    words = list(map(str, command))
    done = subprocess.run(words, cwd=home, capture_output=True, text=True, **account)
    if done.returncode:
        raise RuntimeError(f"the database could not be set up:\n{done.stdout}{done.stderr}")


@contextmanager
def _serving(
    command: Sequence[object], home: Path, is_ready: Callable[[], bool], stop: int, **account: Any
) -> Iterator[None]:
    words, log, deadline = list(map(str, command)), home / "log", time.monotonic() + 120
    with (
        log.open("w") as output,
        subprocess.Popen(words, cwd=home, stdout=output, stderr=output, **account) as process,
    ):
        try:
            while not is_ready():
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the database did not start:\n{log.read_text()}")
                time.sleep(0.1)
            yield
        finally:
            process.send_signal(stop)
