"""What the people meant, and whether it has lasted. Nothing here asks gitea-sync.

Each edit adds a line, a tag or a step with a word that occurs nowhere else.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

WORD = re.compile(r"edit\d+x")
CLASH = re.compile(r"(?m)^<{7} .*\n((?:(?!<{7}).*\n)*?)={7}\n((?:(?!<{7}).*\n)*?)>{7} .*\n")
"""Of conflicts within each other, the innermost."""
STEPS = ["build", "test", "ship"]
_STEPS = re.compile(r'(?:^steps: |"steps":)(\[.*?\])', re.MULTILINE)


def words(text: str) -> set[str]:
    return set(WORD.findall(text))


def steps(text: str) -> list[str]:
    """Of a file, or of the marker in an issue's body."""
    found = _STEPS.search(text)
    return json.loads(found[1]) if found else []


def order(text: str) -> list[str]:
    """The steps that get rearranged. Those that people have added follow them."""
    return [step for step in steps(text) if step in STEPS]


def with_steps(source: str, new: list[str]) -> str:
    return _STEPS.sub(f"steps: {json.dumps(new)}", source, count=1)


def sides(text: str) -> list[str]:
    """What a text becomes when a person takes one side or the other of its conflicts."""
    if not CLASH.search(text):
        return [text]
    return [one for side in (r"\1", r"\2") for one in sides(CLASH.sub(side, text))]


class Ledger:
    def __init__(self) -> None:
        self.written: dict[int, set[str]] = defaultdict(set)
        self.undone: set[str] = set()
        self.order: dict[int, list[str]] = defaultdict(lambda: STEPS)
        self.contested: set[int] = set()
        """Bugs in which two people changed neighbouring lines. Only these need to be held."""

    def faults(self, bug: int, issue: Any, files: list[str], *, is_held: bool) -> Iterator[str]:
        files = [side for file in files for side in sides(file)]
        places = [f"{issue['body']} {issue['labels']}", *files]
        enough = any if is_held else all
        for word in sorted(self.written[bug]):
            if word in self.undone:
                if not enough(word not in place for place in places):
                    yield f"bug-{bug} has {word}, which was taken back"
            elif not enough(word in place for place in places):
                yield f"bug-{bug} lost {word}"
            elif files[0].count(word) > 1:
                yield f"bug-{bug} has {word} twice"
        if not enough(order(place) == self.order[bug] for place in places):
            yield f"bug-{bug} lost the order of its steps"
