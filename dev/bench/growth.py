"""How the work grows with awkward text and history. It needs no server, and counts CPU time."""

import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from dev.bench.shapes import FRONTMATTERS, TEXTS
from gitea_sync.core.body import blocks, parts, prose, render
from gitea_sync.core.body.prose import restore
from gitea_sync.core.body.targets import Targets
from gitea_sync.core.decide import differences
from gitea_sync.core.fields.status import Vocabulary
from gitea_sync.core.merge import textmerge
from gitea_sync.core.merge.records import Merger, Side
from gitea_sync.core.record import Record
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.files import bugfile
from gitea_sync.files.history import History
from gitea_sync.files.splice import spliced
from gitea_sync.git.checkout import Checkout
from gitea_sync.local.screening import why_unsendable

# The first pair stays below the limit on display changes, and the second below that on files.
_SIZES = (19_900, 199_000, 100_000, 1_000_000)
_LINKS = {"bug-2": "https://gitea.example.com/o/r/issues/2"}
_KEYS = SyncKeys(1, "open", "5c1e0f7a92d4", 1)


def steps(source: str) -> dict[str, Callable[[], object]]:
    """What each command does with the contents of one file, which it has read unless it checks."""
    file = bugfile.read("bug-1.md", source.encode())
    base = file.record
    local, remote = _edited(base, 1), _edited(base, 2)

    def check() -> None:
        again = bugfile.read(file.name, file.data)
        why_unsendable(again, again.record, None)

    def push() -> None:
        prose.people_mentioned(base.text)
        render.frame(base, Vocabulary(), Targets(file.name, _LINKS))
        restore(parts.split(prose.decorate(base.text, _LINKS) or base.text).text)
        spliced(file, base, _KEYS)

    def merge() -> None:
        merger = Merger(Side.LOCAL)
        merger.text(base.text, local.text, remote.text)
        merger.value("fields", {**base.fields}, {**local.fields}, {**remote.fields})

    return {
        "check": check,
        "push": push,
        "pull": lambda: spliced(file, remote, _KEYS),
        "merge": merge,
        "diff": lambda: differences.between(base, remote),
    }


def _edited(record: Record, seed: int) -> Record:
    """A line near each end is changed, one in a hundred is moved, and a tag is exchanged."""
    rng, lines = random.Random(seed), record.text.split("\n")
    for _ in range(len(lines) // 100):
        here, there = rng.randrange(len(lines)), rng.randrange(len(lines))
        lines[here], lines[there] = lines[there], lines[here]
    text = "\n".join([f"First {seed}", *lines, f"Last {seed}"])
    tags = [f"new{seed}", *record.words("tags")[:-seed]]
    return replace(record.with_fields({"tags": [*tags]}), text=text)


def _measure_text(shape: str) -> tuple[list[dict[str, float]], float]:
    made, times = {**TEXTS, **FRONTMATTERS}[shape], []
    blocks.parse("The parser is loaded before anything is timed.")
    for size in _SIZES:
        rounds = range(1 if size > 500_000 else 2)
        work = steps(made(size))
        times.append({name: min(_seconds(step) for _ in rounds) for name, step in work.items()})
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return times, peak / (2**20 if sys.platform == "darwin" else 2**10)


def _seconds(step: Callable[[], object]) -> float:
    """The time of the processes that the step starts is counted too."""

    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    blocks.parse.cache_clear()
    bugfile.read.cache_clear()
    textmerge.hunks_of.cache_clear()
    started = now()
    step()
    return now() - started


def print_texts() -> None:
    print("| Shape | check | push | pull | merge | diff | Memory | 20 to 200 KB | 0.1 to 1 MB |")
    print("|---|---|---|---|---|---|---|---|---|")
    # Each shape has a process of its own, so that the peak memory is its own too.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for shape in (*TEXTS, *FRONTMATTERS):
            times, megabytes = pool.submit(_measure_text, shape).result()
            totals = [sum(each.values()) for each in times]
            cells = [f"{max(each[name] for each in times):.2f} s" for name in times[0]]
            cells += [f"{megabytes:.0f} MB"]
            cells += [f"{large / small:.1f}" for small, large in (totals[:2], totals[2:])]
            print(f"| {shape} | {' | '.join(cells)} |", flush=True)


def _measure_history(path: Callable[[int, int], str], bugs: int, commits: int) -> float:
    """Read every version of every bug. `path` says where a bug is in each commit."""
    stream = []
    for commit in range(commits):
        stream.append(f"commit refs/heads/main\ncommitter K <k@example.com> {commit} +0000\n")
        stream.append("data 0\ndeleteall\n")
        for bug in range(bugs):
            text = f"---\nid: bug-{bug}\n---\n\n# Title\n\nVersion {commit}\n"
            stream.append(f"M 644 inline bugs/{path(bug, commit)}\ndata {len(text)}\n{text}\n")
    with tempfile.TemporaryDirectory() as folder:
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        for command in ("init --initial-branch main", "fast-import", "reset --hard"):
            git, given = ["git", *command.split(), "--quiet"], "".join(stream).encode()
            subprocess.run(git, cwd=folder, env=env, input=given, check=True)

        def read() -> None:
            with closing(History(Checkout(Path(folder)), Path(folder, "bugs"))) as history:
                for bug in range(bugs):
                    assert len(list(history.versions(path(bug, commits - 1)))) == commits

        return _seconds(read)


def print_histories() -> None:
    flat = "bug-{}.md".format
    cases: dict[str, tuple[Callable[[int, int], str], tuple[int, int], tuple[int, int]]] = {
        "`bug-N.md`": (flat, (50, 10), (500, 10)),
        "`bug-N/index.md`": ("bug-{}/index.md".format, (50, 10), (500, 10)),
        "`bug-N.md`, moved in each commit": ("{1}/bug-{0}.md".format, (50, 10), (500, 10)),
        "one file": (flat, (1, 500), (1, 5000)),
    }
    print("| History | 500 versions | 5,000 versions | Growth |\n|---|---|---|---|")
    for case, (path, *sizes) in cases.items():
        small, large = (_measure_history(path, *size) for size in sizes)
        print(f"| {case} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |", flush=True)


def print_tables() -> None:
    print_texts()
    print()
    print_histories()
