"""The timed cases. Each runs in turn with its baseline, and prints its rows of the table."""

import json
import shutil
import subprocess
import sys
import time
from datetime import UTC, datetime

from dev import programs
from dev.bench import bare
from dev.bench.stage import Checkout, Stage
from dev.bench.timing import Sample, print_row

_CHANGED = 10
_AT_THE_PROMPT = ("list", "show bug-7", "search lease rebuilt crash tag7", "check")


def start_up(stage: Stage, rounds: int) -> None:
    for flag in ("--help", "--version"):
        pairs = [(stage.time(stage.program, flag), stage.imports()) for _ in range(rounds)]
        print_row(f"`{flag}`", pairs, 0.7)


def first_push(stage: Stage, count: int, rounds: int, *, referring: bool = False) -> Checkout:
    """Returns the checkout of the last round."""
    pairs = []
    for _ in range(rounds):
        checkout = stage.new_checkout(count, referring=referring)
        ours = stage.ours(checkout, "push", "--yes", "-v")
        pairs.append((ours, _bare_creates(stage, checkout.repo)))
    case = f"first push, {count:,} bugs" + (", of which half name a later one" if referring else "")
    print_row(case, pairs, 1.6 if referring else 1.15)
    checkout.commit()
    return checkout


def idle(stage: Stage, checkout: Checkout, rounds: int, target: float) -> None:
    _settle(stage, checkout)
    for command in ("sync", "status"):
        stage.ours(checkout, command)  # Later runs repeat this one's report.
        pairs = [(stage.ours(checkout, command, "-v"), stage.imports()) for _ in range(rounds)]
        print_row(f"idle `{command}`, {checkout.count:,} bugs", pairs, target)


def at_the_prompt(stage: Stage, checkout: Checkout, rounds: int, target: float) -> None:
    for command in map(str.split, _AT_THE_PROMPT):
        stage.ours(checkout, *command)  # This fills the cache.
        pairs = [(stage.ours(checkout, *command), stage.imports()) for _ in range(rounds)]
        print_row(f"`{command[0]}`, {checkout.count:,} bugs", pairs, target)


def merge_file(stage: Stage, checkout: Checkout, rounds: int) -> None:
    """Both sides edit the text and count a new occurrence, which git alone could not merge."""
    path = checkout.bug(7)
    base, ours, theirs = (stage.folder / name for name in ("base", "ours", "theirs"))
    text, pairs = path.read_text(), []
    for _ in range(rounds):
        base.write_text(text)
        ours.write_text(_with_finding(text, "## Fix\n", occurrences=10))
        theirs.write_text(_with_finding(text, "## Environment\n", occurrences=11))
        command = ("merge-file", "--", base, ours, theirs, path.relative_to(checkout.root))
        pairs.append((stage.ours(checkout, *command), stage.imports()))
    print_row("`merge-file`, one bug", pairs, 0.6)


def changed(stage: Stage, checkout: Checkout, rounds: int) -> None:
    pairs = []
    for turn in range(rounds):
        _settle(stage, checkout)
        idle_run = stage.ours(checkout, "sync", "-v")
        first = turn * 2 * _CHANGED
        numbers = [(first + offset) % checkout.count + 1 for offset in range(2 * _CHANGED)]
        requests = _edit_issues(stage, checkout.repo, numbers[:_CHANGED])
        for path in map(checkout.bug, numbers[_CHANGED:]):
            path.write_text(f"{path.read_text()}\nOne more finding.\n")
        pairs.append((stage.ours(checkout, "sync", "-v"), Sample(idle_run.seconds + requests)))
    print_row(f"{_CHANGED} changed on each side, of {checkout.count:,}", pairs, 1.25)


def no_local_state(stage: Stage, checkout: Checkout, rounds: int) -> None:
    pairs, tea_pairs = [], []
    tea = _tea_listing(stage, checkout)
    for _ in range(rounds):
        shutil.rmtree(stage.state)
        ours = stage.ours(checkout, "status", "-v")
        listing = stage.time(sys.executable, bare.__file__, "list", checkout.repo)
        pairs.append((ours, listing))
        tea_pairs.append((stage.time("/bin/sh", "-ec", tea), listing))
    print_row(f"`status` with no local state, {checkout.count:,} bugs", pairs, 1.0)
    print_row(f"for comparison: `tea issues list`, all {checkout.count:,}", tea_pairs, None)


def _with_finding(text: str, heading: str, *, occurrences: int) -> str:
    old = next(line for line in text.splitlines() if line.startswith("occurrences:"))
    text = text.replace(old, f"occurrences: {occurrences}")
    return text.replace(heading, f"{heading}One more finding.\n")


def _settle(stage: Stage, checkout: Checkout) -> None:
    """As under cron: the last edit is some seconds old, and two runs have seen it."""
    time.sleep(4)
    for _ in range(2):
        stage.ours(checkout, "sync")


def _tea_listing(stage: Stage, checkout: Checkout) -> str:
    tea, token = programs.find("tea"), stage.gitea.token(scopes=("all",))
    login = ["login", "add", "--name", "bench", "--url", stage.gitea.url, "--token", token]
    env = {**stage.env, "HOME": str(stage.folder)}
    subprocess.run([tea, *login], env=env, cwd=stage.folder, check=True, capture_output=True)
    listing = f"'{tea}' issues list --login bench --repo {checkout.repo} --state all --limit 50"
    return "\n".join(f"{listing} --page {page + 1}" for page in range(-(-checkout.count // 50)))


def _edit_issues(stage: Stage, repo: str, numbers: list[int]) -> float:
    """A read and a write for each, then their listing: the requests that our run adds."""
    since = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    headers = {"Authorization": f"token {stage.token}"}
    client, path, started = stage.gitea.admin, f"/repos/{repo}/issues", time.perf_counter()
    for number in numbers:
        body = client.get(f"{path}/{number}", headers=headers).json()["body"]
        edited = {"body": body.replace("## Fix\n", "## Fix\nSeen again.\n")}
        client.patch(f"{path}/{number}", json=edited, headers=headers).raise_for_status()
    query = {"state": "all", "type": "issues", "since": since}
    client.get(path, params=query, headers=headers).raise_for_status()
    return time.perf_counter() - started


def _bare_creates(stage: Stage, pushed: str) -> Sample:
    """Create again, in a new repository, the very issues that a push made."""
    call, repo, creates = stage.gitea.call, stage.new_repo(), stage.folder / "creates.jsonl"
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
    return stage.time(sys.executable, bare.__file__, "create", repo, creates)
