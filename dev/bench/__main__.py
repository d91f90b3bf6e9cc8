"""Start a real Gitea, fill it, and print the tables in docs/performance.md."""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from dev import server
from dev.bench import cases, growth
from dev.bench.preload import preload
from dev.bench.stage import Checkout, Stage
from dev.bench.timing import print_heading

_PARTS = ("push", "daily", "large", "referring", "growth")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = (*_PARTS, "apart")  # That one runs only when it is named.
    parser.add_argument("--only", nargs="+", choices=parts, default=_PARTS, help="parts to run")
    parser.add_argument("--bugs", type=int, default=2000)
    parser.add_argument("--many", type=int, default=20000, help="the bugs of the large part")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--push-rounds", type=int, default=3)
    options = parser.parse_args()
    if set(options.only) - {"apart", "growth"}:
        with server.running() as gitea, tempfile.TemporaryDirectory() as folder:
            version = gitea.call("GET", "/version")["version"]
            print(f"{os.cpu_count()} cores, Python {platform.python_version()}, Gitea {version}\n")
            _print_comparisons(Stage(gitea, Path(folder)), options)
            print()
    if "apart" in options.only:
        _print_apart(options)
    if "growth" in options.only:
        growth.print_tables()


def _print_comparisons(stage: Stage, options: argparse.Namespace) -> None:
    rounds, pushed = options.rounds, None
    print_heading()
    if "push" in options.only:
        pushed = cases.first_push(stage, options.bugs, options.push_rounds)
    if "daily" in options.only:
        checkout = pushed or _preloaded(stage, options.bugs)
        cases.start_up(stage, rounds)
        cases.idle(stage, checkout, rounds, target=0.9)
        cases.at_the_prompt(stage, checkout, rounds, target=0.55)
        cases.merge_file(stage, checkout, rounds)
        cases.no_local_state(stage, checkout, min(rounds, 5))
        cases.changed(stage, checkout, min(rounds, 5))
    if "large" in options.only:
        checkout = _preloaded(stage, options.many)
        cases.idle(stage, checkout, rounds, target=1.5)
        cases.at_the_prompt(stage, checkout, rounds, target=1.2)
        cases.changed(stage, checkout, min(rounds, 5))
    if "referring" in options.only:
        cases.first_push(stage, options.bugs, options.push_rounds, referring=True)


def _print_apart(options: argparse.Namespace) -> None:
    """The two cases that compete with Gitea for the processor, when they need not."""
    if sys.platform != "linux" or len(cores := sorted(os.sched_getaffinity(0))) < 2:
        print("Keeping Gitea on cores of its own needs Linux and two cores.\n")
        return
    half = len(cores) // 2
    os.sched_setaffinity(0, cores[:half])  # A child keeps the cores that it was started with.
    with server.running() as gitea, tempfile.TemporaryDirectory() as folder:
        os.sched_setaffinity(0, cores[half:])
        stage = Stage(gitea, Path(folder))
        print(f"Gitea on {half} of the cores, and all that is timed on the rest\n")
        print_heading()
        checkout = cases.first_push(stage, options.bugs, options.push_rounds)
        cases.no_local_state(stage, checkout, min(options.rounds, 5))
        print()
    os.sched_setaffinity(0, cores)


def _preloaded(stage: Stage, count: int) -> Checkout:
    checkout = stage.new_checkout(count)
    preload(stage.gitea, checkout.repo, checkout.root / "bugs", count)
    checkout.commit()
    stage.ours(checkout, "sync")
    return checkout


if __name__ == "__main__":
    main()
