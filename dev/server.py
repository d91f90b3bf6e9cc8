"""A throwaway Gitea on loopback, for the tests, the demo and the benchmark."""

import getpass
import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from dev import databases, programs

OWNER = "owner"
SYNC_SCOPES = ("write:issue", "read:repository")

_APP_INI = """\
RUN_MODE = prod
RUN_USER = {user}
WORK_PATH = {home}
{as_root}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
{database}
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[log]
LEVEL = Warn
"""
_LEAN_INI = """\
[database]
MAX_IDLE_CONNS = 20
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
"""
_NO_UPDATE_HOOK = "[[ $0 != */update ]] || exit 0"
"""It starts Gitea's program for each ref of a push, only to refuse those under refs/pull."""


@dataclass
class Server:
    """A running Gitea and its administrator, `owner`. All accounts share one password."""

    url: str
    password: str
    admin: httpx.Client
    database: Path
    """The SQLite file, if that is what it runs on."""
    command: list[str]
    """Starts Gitea's program with this server's settings."""
    env: dict[str, str]

    def call(self, method: str, path: str, body: Any = None, *, user: str = OWNER) -> Any:
        response = self.admin.request(method, path, json=body, headers={"Sudo": user})
        if response.is_error:
            raise RuntimeError(f"{method} {path}: {response.status_code} {response.text}")
        return response.json() if response.content else None

    def settle(self) -> None:
        """Wait until Gitea has done what it put off, such as taking in a push."""
        flush = [*self.command, "manager", "flush-queues"]
        subprocess.run(flush, env=self.env, capture_output=True, check=True)

    def add_user(self, login: str) -> None:
        account = {"username": login, "email": f"{login}@example.com", "password": self.password}
        self.call("POST", "/admin/users", {**account, "must_change_password": False})

    def add_repo(self, name: str) -> str:
        return str(self.call("POST", "/user/repos", {"name": name})["full_name"])

    def token(self, login: str = OWNER, scopes: tuple[str, ...] = SYNC_SCOPES) -> str:
        response = self.admin.post(
            f"/users/{login}/tokens",
            json={"name": secrets.token_hex(6), "scopes": scopes},
            auth=(login, self.password),
        )
        return str(response.raise_for_status().json()["sha1"])


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def running(database: str = "sqlite", *, lean: bool = False) -> Iterator[Server]:
    """Start Gitea in a temporary folder; stop it and remove the folder afterwards.

    A `lean` one needs less processor time. It keeps no search index, holds its queues in memory,
    keeps connections to its database open, collects garbage less often and has no update hook.
    """
    program = programs.find("gitea", "1.25.*")
    with (
        tempfile.TemporaryDirectory(prefix="gitea-", ignore_cleanup_errors=True) as folder,
        databases.running(database, Path(folder), free_port()) as section,
    ):
        home, port, password = Path(folder), free_port(), secrets.token_hex(6)
        as_root = "I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true" if databases.is_root() else ""
        config = home / "app.ini"
        config.write_text(
            _APP_INI.format(
                user=getpass.getuser(), home=home, port=port, as_root=as_root, database=section
            )
            + (_LEAN_INI if lean else "")
        )
        gitea = [str(program), "--config", str(config), "--work-path", str(home)]
        env = {**os.environ, "HOME": str(home), "USER": getpass.getuser()}
        if lean:
            (before_each_hook := home / "bashrc").write_text(_NO_UPDATE_HOOK)
            env |= {"GOGC": "400", "BASH_ENV": str(before_each_hook)}
        create = f"admin user create --admin --username {OWNER} --password {password}"
        create += " --email owner@example.com --access-token --must-change-password=false"
        for command in ("migrate", create):
            done = subprocess.run(
                [*gitea, *command.split()], env=env, capture_output=True, text=True
            )
            if done.returncode:
                raise RuntimeError(f"Gitea could not be set up:\n{done.stdout}{done.stderr}")
        token = next(line for line in done.stdout.splitlines() if "token" in line).split()[-1]

        url, log = f"http://127.0.0.1:{port}", home / "web.log"
        headers = {"Authorization": f"token {token}"}
        with (
            log.open("w") as output,
            httpx.Client(
                base_url=f"{url}/api/v1", headers=headers, timeout=60, trust_env=False
            ) as admin,
            subprocess.Popen([*gitea, "web"], env=env, stdout=output, stderr=output) as process,
        ):
            try:
                _wait(admin, process, log)
                yield Server(url, password, admin, home / "gitea.db", gitea, env)
            finally:
                process.kill()


def _wait(admin: httpx.Client, process: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        try:
            admin.get("/version").raise_for_status()
        except httpx.HTTPError:
            time.sleep(0.1)
        else:
            return
    raise RuntimeError(f"Gitea did not start:\n{log.read_text()}")
