"""Start a real Gitea, fill it, and print the tables in docs/performance.md."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from dev import programs, server
from dev.bench import bare, corpus, growth
from dev.bench.preload import preload
from dev.bench.timing import Sample, print_heading, print_row, timed

_IMPORTS = "import typer, httpx, tenacity, pydantic_settings, frontmatter"
_CHANGED = 10


class Bench:
    def __init__(self, gitea: server.Server, folder: Path, rounds: int) -> None:
        self._gitea, self._folder, self._rounds = gitea, folder, range(rounds)
        self._env = {k: v for k, v in os.environ.items() if not k.startswith("GITEA_SYNC")}
        self._env |= {"GITEA_SYNC_URL": gitea.url, "GITEA_SYNC_TOKEN": gitea.token()}
        self._env |= {"XDG_STATE_HOME": str(folder / "state"), "XDG_CONFIG_HOME": str(folder)}
        self._env.pop("PYTHONDONTWRITEBYTECODE", None)
        self._program = Path(sys.executable).with_name("gitea-sync")
        self._repos = 0

    def start_up(self) -> None:
        for flag in ("--help", "--version"):
            pairs = [(self._time(self._program, flag), self._imports()) for _ in self._rounds]
            print_row(f"`{flag}`", pairs, 0.7)

    def first_push(self, count: int, rounds: int, *, referring: bool = False) -> str:
        pairs = []
        for _ in range(rounds):
            repo = self._new_project(count, referring=referring)
            pairs.append((self._ours(repo, "push", "--yes"), self._bare_creates(repo)))
        case = f"first push, {count:,} bugs" + (" that refer to each other" if referring else "")
        print_row(case, pairs, None if referring else 1.15)
        return repo

    def preloaded(self, count: int) -> str:
        repo = self._new_project(count)
        preload(self._gitea, repo, self._folder / repo / "bugs", count)
        self._ours(repo, "sync")
        return repo

    def idle(self, repo: str, count: int, target: float) -> None:
        self._settle(repo)
        for command in ("sync", "status"):
            pairs = [(self._ours(repo, command), self._imports()) for _ in self._rounds]
            print_row(f"idle `{command}`, {count:,} bugs", pairs, target)

    def changed(self, repo: str, count: int) -> None:
        pairs = []
        for turn in self._rounds:
            self._settle(repo)
            idle = self._ours(repo, "sync")
            first = turn * 2 * _CHANGED
            numbers = [(first + offset) % count + 1 for offset in range(2 * _CHANGED)]
            requests = self._edit_issues(repo, numbers[:_CHANGED])
            for number in numbers[_CHANGED:]:
                path = self._folder / repo / "bugs" / f"bug-{number}.md"
                path.write_text(f"{path.read_text()}\nOne more finding.\n")
            pairs.append((self._ours(repo, "sync"), Sample(idle.seconds + requests)))
        print_row(f"{_CHANGED} changed on each side, of {count:,}", pairs, 1.25)

    def cold(self, repo: str, count: int) -> None:
        pairs, tea_pairs = [], []
        tea = self._tea_listing(repo, count)
        for _ in self._rounds[:5]:
            shutil.rmtree(self._folder / "state")
            ours = self._ours(repo, "status")
            listing = self._time(sys.executable, bare.__file__, "list", repo)
            pairs.append((ours, listing))
            tea_pairs.append((self._time("/bin/sh", "-ec", tea), listing))
        print_row(f"`status` with no local state, {count:,} bugs", pairs, 1.25)
        print_row(f"for comparison: `tea issues list`, all {count:,}", tea_pairs, None)

    def _tea_listing(self, repo: str, count: int) -> str:
        tea, token = programs.find("tea"), self._gitea.token(scopes=("all",))
        login = ["login", "add", "--name", "bench", "--url", self._gitea.url, "--token", token]
        env = {**self._env, "HOME": str(self._folder)}
        subprocess.run([tea, *login], env=env, cwd=self._folder, check=True, capture_output=True)
        listing = f"'{tea}' issues list --login bench --repo {repo} --state all --limit 50"
        return "\n".join(f"{listing} --page {page + 1}" for page in range(-(-count // 50)))

    def _edit_issues(self, repo: str, numbers: list[int]) -> float:
        """A read and a write for each, then their listing: the requests that our run adds."""
        since = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        headers = {"Authorization": f"token {self._env['GITEA_SYNC_TOKEN']}"}
        client, path, started = self._gitea.admin, f"/repos/{repo}/issues", time.perf_counter()
        for number in numbers:
            body = client.get(f"{path}/{number}", headers=headers).json()["body"]
            edited = {"body": body.replace("## Fix\n", "## Fix\nSeen again.\n")}
            client.patch(f"{path}/{number}", json=edited, headers=headers).raise_for_status()
        query = {"state": "all", "type": "issues", "since": since}
        client.get(path, params=query, headers=headers).raise_for_status()
        return time.perf_counter() - started

    def _bare_creates(self, pushed: str) -> Sample:
        """Create again, in a new repository, the very issues that a push made."""
        call, repo, creates = self._gitea.call, self._new_repo(), self._folder / "creates.jsonl"
        label_ids = {
            label["name"]: call("POST", f"/repos/{repo}/labels", label)["id"]
            for label in call("GET", f"/repos/{pushed}/labels")
        }
        with creates.open("w") as lines:
            page = 1
            while issues := call("GET", f"/repos/{pushed}/issues?state=all&limit=50&page={page}"):
                page += 1
                for issue in issues:
                    values = {"title": issue["title"], "body": issue["body"]}
                    values["closed"] = issue["state"] == "closed"
                    values["labels"] = [label_ids[label["name"]] for label in issue["labels"]]
                    print(json.dumps(values), file=lines)
        return self._time(sys.executable, bare.__file__, "create", repo, creates)

    def _settle(self, repo: str) -> None:
        """As under cron: the last edit is some seconds old, and a run has seen it."""
        time.sleep(4)
        self._ours(repo, "sync")

    def _new_project(self, count: int, *, referring: bool = False) -> str:
        repo = self._new_repo()
        corpus.write(self._folder / repo / "bugs", count, referring=referring)
        subprocess.run(["git", "init", "--quiet", self._folder / repo], check=True)
        return repo

    def _new_repo(self) -> str:
        self._repos += 1
        return self._gitea.add_repo(f"bench{self._repos}")

    def _ours(self, repo: str, *command: str) -> Sample:
        return self._time(self._program, "-C", self._folder / repo, *command, "--repo", repo, "-v")

    def _imports(self) -> Sample:
        return self._time(sys.executable, "-c", _IMPORTS)

    def _time(self, *command: str | Path) -> Sample:
        return timed(command, self._env)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bugs", type=int, default=2000)
    parser.add_argument("--many", type=int, default=20000, help="0 leaves the large cases out")
    parser.add_argument("--referring", type=int, default=2000, help="0 leaves that case out")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--push-rounds", type=int, default=3)
    parser.add_argument("--growth", action="store_true", help="only the growth tables; no server")
    options = parser.parse_args()
    if not options.growth:
        _print_comparisons(options)
        print()
    growth.print_tables()


def _print_comparisons(options: argparse.Namespace) -> None:
    with server.running() as gitea, tempfile.TemporaryDirectory() as folder:
        version = gitea.call("GET", "/version")["version"]
        print(f"{os.cpu_count()} cores, Python {platform.python_version()}, Gitea {version}\n")
        bench = Bench(gitea, Path(folder), options.rounds)
        print_heading()
        bench.start_up()
        repo = bench.first_push(options.bugs, options.push_rounds)
        bench.idle(repo, options.bugs, 1.6)
        bench.changed(repo, options.bugs)
        bench.cold(repo, options.bugs)
        if options.many:
            repo = bench.preloaded(options.many)
            bench.idle(repo, options.many, 3.5)
            bench.changed(repo, options.many)
        if options.referring:
            bench.first_push(options.referring, 1, referring=True)


if __name__ == "__main__":
    main()
