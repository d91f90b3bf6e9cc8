"""Two clones and a teammate at work, with runs killed and requests failing: `make soak`.

Each edit adds a line or a tag that occurs nowhere else. At the end, each must be on Gitea and
in both clones, or its bug must be reported as a conflict.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from dev import proxy, server

_SECTIONS = 8
_FAILING = 0.2
_KILLED = 0.3


class Soak:
    def __init__(self, gitea: server.Server, wire: proxy.Proxy, folder: Path, seed: int) -> None:
        self.gitea, self.wire, self.rng = gitea, wire, random.Random(seed)
        self.repo = gitea.add_repo("soak")
        self.clones = [folder / "one", folder / "two"]
        self.env = {**os.environ, "GITEA_SYNC_URL": wire.url, "GITEA_SYNC_REPO": self.repo}
        self.env["GITEA_SYNC_TOKEN"] = gitea.token()
        self.edits: dict[int, list[str]] = defaultdict(list)
        self.tally = Counter[str]()

    def set_up(self, bugs: int) -> None:
        first, second = self.clones
        (first / "bugs").mkdir(parents=True)
        text = "".join(f"\n## Part {part}\nSome words.\n" for part in range(_SECTIONS))
        for bug in range(1, bugs + 1):
            source = (
                f'---\nid: "bug-{bug}"\nstatus: "open"\ntags: ["a"]\n---\n\n# bug-{bug}: t\n{text}'
            )
            (first / "bugs" / f"bug-{bug}.md").write_text(source)
        identity = "-c user.name=soak -c user.email=soak@example.com"
        for command in ("init -q", "add .", f"{identity} commit -qm bugs", f"clone -q . {second}"):
            subprocess.run(["git", *command.split()], cwd=first, check=True)

    def edit(self, bug: int) -> None:
        word, heading = f"edit{self.tally['edits']}x", f"## Part {self.rng.randrange(_SECTIONS)}\n"
        path = self.rng.choice(self.clones) / "bugs" / f"bug-{bug}.md"
        source = path.read_text()
        number = re.search(r"gitea_issue: (\d+)", source)
        issue = f"/repos/{self.repo}/issues/{number[1]}" if number else None
        kind = self.rng.choice(
            ["line", "tag", "web line", "web label"] if issue else ["line", "tag"]
        )
        if kind == "line":
            path.write_text(source.replace(heading, f"{heading}{word}\n"))
        elif kind == "tag":
            path.write_text(source.replace("tags: [", f'tags: ["{word}", '))
        elif issue and kind == "web line":
            body = self.gitea.call("GET", issue)["body"]
            if heading not in body:
                return  # A twin that has been closed.
            state = self.rng.choice(["open", "closed"])
            values = {"body": body.replace(heading, f"{heading}{word}\n"), "state": state}
            self.gitea.call("PATCH", issue, values)
        else:
            label = self.gitea.call(
                "POST", f"/repos/{self.repo}/labels", {"name": word, "color": "fff"}
            )
            self.gitea.call("POST", f"{issue}/labels", {"labels": [label["id"]]})
        self.edits[bug].append(word)
        self.tally["edits"] += 1

    def start(self, clone: Path) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-m", "gitea_sync", "sync", "--yes", "--json"]
        env = {**self.env, "XDG_STATE_HOME": f"{clone}-state"}
        return subprocess.Popen(command, cwd=clone, env=env, stdout=subprocess.PIPE)

    def rough_run(self) -> None:
        process = self.start(self.rng.choice(self.clones))
        with suppress(subprocess.TimeoutExpired):
            doomed = self.rng.random() < _KILLED
            output, _ = process.communicate(timeout=self.rng.uniform(0.3, 2.5) if doomed else 300)
            if "unexpected" in json.loads(output).get("error", ""):
                raise SystemExit(output.decode())
        process.kill()
        self.tally[f"runs ending in {process.wait()}"] += 1

    def fault(self, request: proxy.Request, forward: proxy.Forward) -> httpx.Response | None:
        self.tally["requests"] += 1
        if self.rng.random() >= _FAILING:
            return forward()
        self.tally["failed requests"] += 1
        if self.rng.random() < 0.5:
            forward()
        return self.rng.choice([None, httpx.Response(502), httpx.Response(503)])

    def verify(self) -> list[str]:
        reports = [json.loads(self.start(clone).communicate()[0]) for clone in self.clones * 2]
        entries = [entry for report in reports[2:] for entry in report["bugs"]]
        conflicts = {entry["id"] for entry in entries if entry["state"] == "conflict"}
        problems = [
            f"{e['id']}: {e['message']}"
            for e in entries
            if e["state"] in ("duplicate", "invalid", "missing", "mismatch")
        ]
        issues: dict[str, list[Any]] = defaultdict(list)
        page = 1
        while batch := self.gitea.call("GET", f"/repos/{self.repo}/issues?state=all&page={page}"):
            page += 1
            for issue in batch:
                issues[issue["title"].partition(":")[0]].append(issue)
        for path in (self.clones[0] / "bugs").glob("bug-*.md"):
            bug = path.stem
            if len(issues[bug]) != 1:
                problems.append(f"{bug} has {len(issues[bug])} issues")
            places = [
                str(issues[bug]),
                *((c / "bugs" / path.name).read_text() for c in self.clones),
            ]
            enough = any if bug in conflicts else all
            for word in self.edits[int(bug.removeprefix("bug-"))]:
                if not enough(word in place for place in places):
                    problems.append(f"{bug} lost {word}")
        self.tally["issues"], self.tally["conflicts"] = (
            sum(map(len, issues.values())),
            len(conflicts),
        )
        return problems


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bugs", type=int, default=200)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with (
        server.running() as gitea,
        proxy.before(gitea.url) as wire,
        tempfile.TemporaryDirectory() as folder,
    ):
        soak = Soak(gitea, wire, Path(folder), options.seed)
        soak.set_up(options.bugs)
        wire.fault = soak.fault
        for _ in range(options.runs):
            soak.rough_run()
            for _ in range(3):
                soak.edit(soak.rng.randint(1, options.bugs))
        wire.fault = None
        problems = soak.verify()
    print(*(f"{name}: {count}" for name, count in sorted(soak.tally.items())), sep="\n")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
