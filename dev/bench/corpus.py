"""Made-up bug files of about 6 KB, in the shape of the seeds."""

import json
import random
from pathlib import Path

_WORDS = """the worker holds a lease while its index is rebuilt and then every chunk that was read
from disk must be checked again before restore can finish `page_load()` cache.c:88 --cache=<size>
after a crash nothing frees it so memory grows until verify reports an error""".split()  # noqa: SIM905
_SECTIONS = ("Description", "Environment", "Reproduction", "Root cause", "Fix", "Verification")


def write(folder: Path, count: int, *, referring: bool = False) -> None:
    """With `referring`, each bug names two others, and every second bug names a later one."""
    rng = random.Random(count)
    folder.mkdir(parents=True)
    for number in range(1, count + 1):
        related = _related(rng, number, count) if referring else []
        fields = {
            "id": f"bug-{number}",
            "status": rng.choice(["open", "partial", "fixed", "fixed", "wontfix"]),
            "status_updated": "2026-09-29",
            "status_note": line(rng),
            "component": rng.choice(["index", "restore", "scanner", "unknown"]),
            "severity": rng.choice(["crash", "leak", "unknown"]),
            "timestamp": "2026-09-29T08:20:03Z",
            "occurrences": rng.randint(1, 9),
            "files": [f"src/part{rng.randrange(50)}.c" for _ in range(3)],
            "tags": [f"tag{rng.randrange(2000)}" for _ in range(5)],
            "related": related,
        }
        head = "".join(f"{key}: {json.dumps(value)}\n" for key, value in fields.items())
        trace = "\n".join(f"#{n} 0x55d2e{n} in page_load cache.c:{n}" for n in range(9))
        parts = (f"## {name}\n" + "\n".join(line(rng) for _ in range(12)) for name in _SECTIONS)
        text = "\n\n".join(
            [
                f"# bug-{number}: {line(rng)}",
                *parts,
                f"```\n{trace}\n```",
                f"See {' and '.join(related)}.",
            ]
        )
        (folder / f"bug-{number}.md").write_text(f"---\n{head}---\n\n{text}\n")


def _related(rng: random.Random, number: int, count: int) -> list[str]:
    earlier = [rng.randint(1, max(1, number - 1)) for _ in range(2)]
    names_later = number % 2 == 1 and number < count
    other = rng.randint(number + 1, count) if names_later else earlier[1]
    return [f"bug-{earlier[0]}", f"bug-{other}"]


def line(rng: random.Random) -> str:
    return " ".join(rng.choices(_WORDS, k=12))
