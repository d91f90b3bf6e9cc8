"""Fuzz the file reader and the splicer with mutated seeds: `make fuzz`."""

import argparse
import faulthandler
import random
import sys
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from dev.demo import SEEDS
from gitea_sync.core import body, prose, screen
from gitea_sync.core.keys import SyncKeys
from gitea_sync.errors import InvalidFileError
from gitea_sync.files import bugfile
from gitea_sync.files.repair import repaired
from gitea_sync.files.splice import spliced

_HANG_SECONDS = 20
_BLOCKS = (
    b"---\ntitle: a: b #1\nlabels:\n  - x # c\n  - @y\nm: &m\n  k: |\n    z\nn: *m\n...\nText\n"
)
_PIECES = [
    b"---", b"...", b"\n", b"\r\n", b"\r", b"\n\n", b" ", b"\t", b": ", b"- ", b"? ", b" #", b"# ",
    b" ## A ", b'"', b"'", b"[", b"]", b"{", b"}", b",", b"&a ", b"*a", b"!t ", b"|", b">", b"\\",
    b"%", b"@", b"`", b"<", b"<a ", b"<!--", b"\0", b"\xff\xfe", b"\xef\xbb\xbf", b"\xe2\x80\xa8",
    b"\xc2\x85", b"\xf0\x9f\x98\x80", b"\\ud800", b"<<<<<<< a\n", b"=======\n", b">>>>>>> b\n",
    b"\ngitea_issue: ", b"\ntitle: ", b"\nstatus:", b"\nid: ", b"\ngitea_synced_rev: ", b"9",
]  # fmt: skip


def mutated(rng: random.Random, data: bytes) -> bytes:
    for _ in range(rng.randint(1, 6)):
        at = rng.randint(0, min(len(data), rng.choice([40, 450, 5000])))
        piece = rng.choice([*_PIECES, rng.randbytes(1), data[at // 2 : at], b"", b"", b""])
        times = rng.choice([2, 30, 3000]) if rng.random() < 0.03 else 1
        data = data[:at] + piece * times + data[at + rng.choice([0, 0, 1, 4, 40]) :]
    return data


def exercise(data: bytes) -> str:
    """Anything but `InvalidFileError` is a fault."""
    repaired("a.md", data)
    try:
        file = bugfile.read("a.md", data)
    except InvalidFileError:
        bugfile.salvage("a.md", data)
        return "refused"
    prose.decorate(file.record.text, {"bug-7": "http://h/issues/1"})
    list(screen.secrets(file.record))
    body.split(file.source)
    edited = replace(file.record.with_fields({"status": "x", "tags": ["y"]}), title="T", text="t")
    try:
        for record in (file.record, edited):
            spliced(file, record, SyncKeys(1, "open", "abc", 1))
    except InvalidFileError:
        return "read, but not writable"
    return "read and spliced"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, outcomes, slowest = random.Random(options.seed), Counter[str](), 0.0
    seeds = [_BLOCKS, _BLOCKS, b"# Title\n\nText\n", *map(Path.read_bytes, sorted(SEEDS.iterdir()))]
    end = time.monotonic() + options.seconds
    while (started := time.monotonic()) < end:
        data = mutated(rng, rng.choice(seeds))
        faulthandler.dump_traceback_later(_HANG_SECONDS, exit=True)
        try:
            outcomes[exercise(data)] += 1
        except Exception:
            print(f"failed on {data[:2000]!r}", file=sys.stderr)
            raise
        slowest = max(slowest, time.monotonic() - started)
    print(f"{outcomes.total()} inputs: {dict(outcomes)}; the slowest took {slowest:.2f} s")


if __name__ == "__main__":
    main()
