"""Time a process, and set the medians of two series side by side."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a bare interpreter launches it.
_LAUNCH = """
import os, sys, time
started = time.perf_counter()
pid = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
_, status, usage = os.wait4(pid, 0)
print(f"\\n{time.perf_counter() - started} {usage.ru_maxrss}")
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Sample(NamedTuple):
    seconds: float
    requests: int = 0
    megabytes: float = 0


def timed(command: Sequence[str | Path], env: Mapping[str, str]) -> Sample:
    """Requests are counted from the lines that `--verbose` prints."""
    launcher = [sys.executable, "-S", "-c", _LAUNCH, *command]
    done = subprocess.run(launcher, env=env, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    seconds, peak = map(float, done.stdout.split()[-2:])
    unit = 2**20 if sys.platform == "darwin" else 2**10
    return Sample(seconds, done.stderr.count("/api/v1/"), peak / unit)


def print_heading() -> None:
    print("| Case | Ours | Baseline | Ratio | Target | Requests | Peak memory |")
    print("|---|---|---|---|---|---|---|", flush=True)


def print_row(case: str, pairs: Sequence[tuple[Sample, Sample]], target: float | None) -> None:
    ours, baseline = (
        median(sample.seconds for sample in side) for side in zip(*pairs, strict=True)
    )
    requests = median(sample.requests for sample, _ in pairs)
    memory = max(sample.megabytes for sample, _ in pairs)
    cells = [f"{ours:.2f} s", f"{baseline:.2f} s", f"{ours / baseline:.2f}", str(target or "")]
    print(f"| {case} | {' | '.join(cells)} | {requests:,.0f} | {memory:.0f} MB |", flush=True)
