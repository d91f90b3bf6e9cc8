"""A released commit, installed from git's history, and a project for it on a throwaway Gitea."""

import io
import os
import re
import shlex
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from dev import proxy, server

ROOT = Path(__file__).parents[2]
REPO = f"{server.OWNER}/repo"
TEAMMATE = "mate"
SITE = "https://gitea.invalid"
"""What Gitea seems to call itself. Nothing connects to it.

Markers, seals and links hold checksums of addresses, so no placeholder could stand for those.
"""


def under_fixed_address(response: httpx.Response, address: str) -> httpx.Response:
    """The reply of the server at `address`, had its public address been `SITE`."""
    content = response.content.replace(address.encode(), SITE.encode())
    # An ssh address has the account under which this machine runs Gitea.
    content = re.sub(rb'(?<="ssh_url":")[^:"]*', b"git@gitea.invalid", content)
    headers = {k: v for k, v in response.headers.items() if k != "content-encoding"}
    return httpx.Response(response.status_code, headers=headers, content=content)


@dataclass
class Stage:
    gitea: server.Server
    project: Path
    env: dict[str, str]

    @classmethod
    def set_up(cls, commit: str, gitea: server.Server, wire: proxy.Proxy, folder: Path) -> "Stage":
        """The release runs on today's dependencies, with `folder` as its home."""
        command = ["git", "archive", "--format=zip", commit]
        archive = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout
        zipfile.ZipFile(io.BytesIO(archive)).extractall(folder / "source")
        package = next((folder / "source").glob("**/gitea_sync/__main__.py")).parent

        gitea.add_user(TEAMMATE)
        gitea.add_repo(REPO.partition("/")[2])
        gitea.call("PUT", f"/repos/{REPO}/collaborators/{TEAMMATE}", {"permission": "write"})
        (folder / ".gitconfig").write_text("[user]\nname = Owner\nemail = owner@example.com\n")
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHONPATH": str(package.parent),
            "XDG_STATE_HOME": str(folder / "state"),
            "GITEA_SYNC_URL": wire.url,
            "GITEA_SYNC_REPO": REPO,
            "GITEA_SYNC_TOKEN": gitea.token(),
        }
        stage = cls(gitea, folder / "project", env)
        stage.project.mkdir()
        stage._start("git", "init", "--initial-branch", "main")
        imported = stage._start(sys.executable, "-c", "import gitea_sync as g; print(*g.__path__)")
        if Path(imported.strip()) != package:
            raise RuntimeError(f"Python imports {imported.strip()}, and not the release")
        return stage

    @property
    def state(self) -> Path:
        return Path(self.env["XDG_STATE_HOME"], "gitea-sync")

    def run(self, line: str, code: int = 0, **env: str) -> str:
        """Run the release, and return what it prints."""
        return self._start(sys.executable, "-m", "gitea_sync", *shlex.split(line), code=code, **env)

    def publish(self) -> None:
        """Commit everything, and push it to Gitea, where links look for their targets."""
        login = self.gitea.url.replace("//", f"//{server.OWNER}:{self.gitea.password}@")
        self._start("git", "add", "--all")
        self._start("git", "commit", "--allow-empty", "--message", "Work on the bugs")
        self._start("git", "push", f"{login}/{REPO}.git", "main")

    def write(self, path: str, text: str) -> None:
        (self.project / path).parent.mkdir(parents=True, exist_ok=True)
        (self.project / path).write_bytes(text.encode())

    def edit_file(self, name: str, old: str, new: str) -> None:
        text = (self.project / "bugs" / f"{name}.md").read_bytes().decode()
        self.write(f"bugs/{name}.md", _last_replaced(text, old, new))

    def web(self, method: str, path: str, body: Any = None) -> Any:
        """What a teammate does in the repository."""
        return self.gitea.call(method, f"/repos/{REPO}{path}", body, user=TEAMMATE)

    def edit_issue(self, number: int, old: str, new: str) -> None:
        body = self.web("GET", f"/issues/{number}")["body"]
        self.web("PATCH", f"/issues/{number}", {"body": _last_replaced(body, old, new)})

    def attach(self, owner: str, name: str) -> None:
        self.gitea.admin.post(
            f"/repos/{REPO}/issues/{owner}/assets",
            files={"attachment": (name, b"It stopped here.\n")},
            headers={"Sudo": TEAMMATE},
        ).raise_for_status()

    def _start(self, *command: str, code: int = 0, **env: str) -> str:
        done = subprocess.run(
            command, cwd=self.project, env=self.env | env, capture_output=True, text=True
        )
        if done.returncode != code:
            raise RuntimeError(f"exit code {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout


def _last_replaced(text: str, old: str, new: str) -> str:
    """The last, since an issue's marker comes first and may hold the same words."""
    before, after = text.rsplit(old, 1)
    return before + new + after
