"""The rounds of the soak, its weather, and the verdict."""

import argparse
import os
import random
import re
import signal
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx

from dev import proxy, server
from dev.soak import __doc__ as about
from dev.soak import machines
from dev.soak.machines import FAILING, Machine
from dev.soak.people import People, source

_KILLED = 0.3
_EDITS_PER_RUN = 3
_JOB = ("sync", "--upstream")


class Soak:
    def __init__(
        self, gitea: server.Server, wire: proxy.Proxy, folder: Path, bugs: int, seed: int
    ) -> None:
        self.gitea, self.wire, self.folder, self.bugs = gitea, wire, folder, bugs
        self.rng, self.weather = random.Random(seed), random.Random(seed + 1)
        self.repo = gitea.add_repo("soak")
        self.tally = Counter({"bugs held, needless": 0, "git conflicts, needless": 0})
        self.problems: list[str] = []
        settings = {"GITEA_SYNC_URL": wire.url, "GITEA_SYNC_REPO": self.repo}
        settings["GITEA_SYNC_TOKEN"] = gitea.token()
        sources = {bug: source(bug) for bug in range(1, bugs + 1)}
        self.machines = machines.set_up(folder, settings, sources, self.tally)
        self.people = People(gitea, self.repo, bugs, self.rng, self.tally, self._sync_to_the_end)
        self._usual_seconds, self._runners = 1.0, 0

    def between_runs(self) -> None:
        people = self.people
        for _ in range(_EDITS_PER_RUN):
            people.edit(self.machines)
        for chance, act in (
            (0.3, people.use_git),
            (0.05, people.stash),
            (0.1, people.revert),
            (0.06, people.check_out_an_old_version),
        ):
            if self.rng.random() < chance:
                act(self.rng.choice(self.machines))
        if self.rng.random() < 0.05:
            editor = self.rng.randrange(2)
            people.work_on_the_side(self.machines[editor], editor)
        if self.rng.random() < 0.02:
            people.delete_a_bug_and_file_another(self.machines[0])
        if self.rng.random() < 0.03:
            self.force_push()

    def _sync_to_the_end(self, machine: Machine) -> None:
        self._runners = 1
        while True:
            (process := machine.start("sync", "--branch", machine.branch, "--yes")).join(300)
            self._judge(machine, process.exitcode)
            self.tally["runs by people"] += 1
            if process.exitcode in (0, 3):
                return

    def force_push(self) -> None:
        """Take the job's last commit off the branch."""
        git = ("-C", str(self.folder / "origin.git"))
        if "[skip ci]" in self.machines[0].git(*git, "log", "-1", "--format=%s", "main").stdout:
            self.machines[0].git(*git, "update-ref", "refs/heads/main", "main~")
            self.tally["force-pushes"] += 1

    def rough_round(self, most: int) -> None:
        """One run, or two jobs at once. A person may be pushing meanwhile."""
        machine, other = self.rng.sample(self.machines, 2)
        kind = self.rng.choices(["job", "two jobs", "race", "person"], [50, 10, 20, 20])[0]
        # Two machines that create one bug at once make a twin, which `verify` would count.
        if kind == "two jobs" and (most < 2 or not self._all_are_linked()):
            kind = "job"
        arguments = ("sync", "--branch", machine.branch) if kind == "person" else _JOB
        runners = [machine, other] if kind == "two jobs" else [machine]
        self._runners = len(runners)
        before, began = machine.git("status", "--porcelain", "-b").stdout, time.monotonic()
        processes = [runner.start(*arguments, "--yes", faults=True) for runner in runners]
        timers = [self._doom(process) for process in processes if self.rng.random() < _KILLED]
        if kind == "race":
            self.people.share(other)
        for runner, process in zip(runners, processes, strict=True):
            process.join(300)
            self._judge(runner, process.exitcode)
            self.tally["runs by people" if kind == "person" else "runs by jobs"] += 1
        for timer in timers:
            timer.cancel()
        if kind == "job" and not timers:
            self._usual_seconds += (time.monotonic() - began - self._usual_seconds) / 4
        if kind != "person" and machine.git("status", "--porcelain", "-b").stdout != before:
            self.problems.append("a job changed the checkout that it was started in")
        self.wire.requests.clear()

    def _all_are_linked(self) -> bool:
        paths = (self.machines[0].path(bug) for bug in range(1, self.bugs + 1))
        return all("gitea_issue" in path.read_text() for path in paths)

    def _doom(self, process: Any) -> threading.Timer:
        """Half of the kills take the run's git processes along, and half leave them running."""
        kill = self.rng.choice([os.kill, os.killpg])

        def strike() -> None:
            with suppress(ProcessLookupError):
                if process.is_alive():
                    kill(process.pid, signal.SIGKILL)

        (timer := threading.Timer(self.rng.uniform(0, self._usual_seconds), strike)).start()
        return timer

    def _judge(self, machine: Machine, code: int | None) -> None:
        if code is None:
            raise SystemExit("a run hangs")
        self.tally["runs killed" if code < 0 else f"runs ending in {code}"] += 1
        self.tally["runs"] += 1
        error = machine.report().get("error", "") if code > 0 else ""
        if "a fault in gitea-sync" in error or code == 2:
            raise SystemExit(error)

    def fault(self, request: proxy.Request, forward: proxy.Forward) -> httpx.Response | None:
        self.tally["requests"] += 1
        if self.weather.random() >= FAILING:
            return forward()
        self.tally["requests failed"] += 1
        if self.weather.random() < 0.5:
            forward()
        elif request.method == "PATCH" and "body" in request.json and self._runners == 1:
            # A second run could be between its last read and its write, which no client can guard.
            self.tally["web edits before a retry"] += 1
            self.people.edit_on_the_web(int(re.findall(r"\d+", request.path)[-1]), self.weather)
            return httpx.Response(429)
        return self.weather.choice([None, httpx.Response(502), httpx.Response(503)])

    def verify(self) -> None:
        for machine in self.machines:
            self.people.share(machine)
        for machine in self.machines * 2:
            machine.run(*_JOB, "--yes")
        self.wire.requests.clear()
        reports = [machine.run(*_JOB) for machine in self.machines]
        self.problems += [report["error"] for report in reports if "error" in report]
        if self.wire.writes or any("commit" in report for report in reports):
            self.problems.append("the jobs do not settle")
        for machine in self.machines:
            machine.git("pull", "-q", "--ff-only")
        entries = [entry for report in reports for entry in report["bugs"]]
        issues = self._issues()
        self.tally["issues"] = sum(map(len, issues.values()))
        for number in range(1, self.bugs + 1):
            own = [entry for entry in entries if entry["id"] == f"bug-{number}"]
            self._verify_bug(number, issues[f"bug-{number}"], own)
        for number, title in self.people.deleted.items():
            if not any(issue["title"].endswith(title) for issue in issues[f"bug-{number}"]):
                self.problems.append(f"the issue of the deleted bug-{number} was overwritten")
            path, is_filed = self.machines[1].path(number), number in self.people.filed_again
            if path.exists() != is_filed or (is_filed and ": leaks" not in path.read_text()):
                self.problems.append(f"the deleted bug-{number} is back")

    def _verify_bug(self, number: int, issues: list[Any], entries: list[Any]) -> None:
        ledger = self.people.ledger
        files = [machine.path(number).read_text() for machine in self.machines]
        holds = {"conflict", "invalid"} if "<<<<<<< the revert" in files[0] else {"conflict"}
        self.problems += [f"{e['id']}: {e['message']}" for e in entries if e["state"] not in holds]
        self.tally["bugs held"] += bool(entries)
        if entries and number not in ledger.contested:
            self.tally["bugs held, needless"] += 1
            print(f"Held without need: bug-{number}: {entries[0]['message']}")
        if len(issues) != 1:
            self.problems.append(f"bug-{number} has {len(issues)} issues")
        else:
            self.problems += ledger.faults(number, issues[0], files, is_held=bool(entries))

    def _issues(self) -> dict[str, list[Any]]:
        """By the id in their titles."""
        issues: dict[str, list[Any]] = defaultdict(list)
        page = 1
        while batch := self.gitea.call("GET", f"/repos/{self.repo}/issues?state=all&page={page}"):
            page += 1
            for issue in batch:
                issues[issue["title"].partition(":")[0]].append(issue)
        return issues


def _work(soak: Soak, runs: int) -> None:
    began, shown = time.monotonic(), 0
    while (done := soak.tally["runs"]) < runs:
        if done >= shown + max(runs // 40, 10):
            shown, seconds = done, time.monotonic() - began
            left = seconds / done * (runs - done) / 60
            print(
                f"{done} of {runs} runs in {seconds:.0f} s; about {left:.0f} min left", flush=True
            )
        soak.rough_round(runs - done)
        soak.between_runs()


def main() -> None:
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("--bugs", type=int, default=200)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", action="store_true", help="keep the clones, to look into them")
    options = parser.parse_args()
    began = time.monotonic()
    with (
        server.running() as gitea,
        proxy.before(gitea.url) as wire,
        tempfile.TemporaryDirectory() as temporary,
    ):
        folder = Path(tempfile.mkdtemp(prefix="soak-") if options.keep else temporary)
        print(f"Working in {folder}", flush=True)
        soak = Soak(gitea, wire, folder, options.bugs, options.seed)
        wire.fault = soak.fault
        _work(soak, options.runs)
        wire.fault = None
        soak.verify()
    print(*(f"{name}: {count}" for name, count in sorted(soak.tally.items())), sep="\n")
    verdict = f"{len(soak.problems)} problems" if soak.problems else "nothing lost or duplicated"
    print(f"In {time.monotonic() - began:.0f} s: {verdict}.")
    sys.exit("\n".join(soak.problems) or None)


if __name__ == "__main__":
    main()
