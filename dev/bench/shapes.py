"""Awkward bug files of any size. Each has made a pattern, a parser or a comparison slow."""

import random
from collections.abc import Callable
from itertools import count, cycle

from dev.bench.corpus import line

_Shape = Callable[[int], str]


def _text(unit: str | Callable[[int], str], start: str = "", end: str = "") -> _Shape:
    """A text that repeats `unit`, or has one for each number."""
    return _file(unit, f"---\nid: bug-1\n---\n\n# Title\n\n{start}", f"{end}\n")


def _front(unit: str | Callable[[int], str], start: str = "", end: str = "") -> _Shape:
    return _file(unit, f"---\nid: bug-1\ntitle: Title\n{start}", f"{end}\n---\n\nText\n")


def _file(unit: str | Callable[[int], str], start: str, end: str) -> _Shape:
    def made(size: int) -> str:
        pieces, room = [], size - len(start) - len(end)
        for piece in cycle([unit]) if isinstance(unit, str) else map(unit, count()):
            if (room := room - len(piece)) < 0:
                break
            pieces.append(piece)
        return "".join([start, *pieces, end])

    return made


def _prose(number: int) -> str:
    rng = random.Random(number)
    return f"{line(rng)}\n{line(rng)} bug-2\n\n"


_KEY = f"-----BEGIN RSA {'PRIVATE'} KEY-----\n"

TEXTS: dict[str, _Shape] = {
    "ordinary paragraphs": _text(_prose),
    "a key's header, then log lines": _text("app: failed to load key: invalid format\n", _KEY),
    "one line of JSON with `token` keys": _text(lambda n: f'{{"token":"RES_R{n}M"}},'),
    "lines that repeat in threes": _text("retry\ntimeout\nreset\n"),
    "two lines in random order": _text(lambda n: "ab"[hash((n, 1)) >> 20 & 1] + "\n"),
    "short lines between blank ones": _text(lambda n: f"{n}\n\n"),
    "lines of `- a`": _text("- a\n", "<file> @kim <<<<<<< gitea_issue\n\n"),
    "`x <b>` on one line": _text("x <b> "),
    "tags and comments that never close": _text("<a><!--<?", "x "),
    "brackets and backticks that never close": _text(lambda n: "[a](" + "`" * (n % 60), "<x> "),
    "ids and stack frames": _text("bug-2 #1 0x5 "),
    "quotes in quotes": _text(">" * 18 + " a\nb\n", "<x> @kim\n\n"),
    "quotes that each open a fence": _text("> ```\n<x> @kim\n"),
    "tables with missing cells": _text(
        "|a" * 200 + "\n" + "|-" * 200 + "\n" + "<x>|\n" * 200 + "\n"
    ),
    "dashes and spaces before `gitea_issue`": _text("--- " * 300 + " " * 3000 + "gitea_issue\n"),
    "broken markers and seals": _text('a<!--gs:0000--> <!-- "sum":"\n', "<!-- gitea-sync v1 {\n"),
}
# With this in each value, 1 MB of frontmatter stays just below the limit on their number.
_PAD = "some words " * 9 + "more"
FRONTMATTERS: dict[str, _Shape] = {
    "a note full of syntax": _front("<[`@&", 'status_note: "', '"\noccurrences: "1"'),
    "headings inside a value": _front(lambda n: f"key{n}: '{_PAD}\n\n# b\n  {_PAD}'\n"),
    "many keys": _front(lambda n: f"key{n}: {_PAD} {_PAD}\n"),
    "many tags, one on each line": _front(lambda n: f"  - tag{n} {_PAD}\n", "tags:\n"),
    "many tags in brackets": _front(lambda n: f"tag{n} {_PAD}, ", "tags: [", "last]"),
    "many keys in a one-line file": _file(
        lambda n: f'key{n}: "{_PAD} {_PAD}" ', "--- ", "--- # Title"
    ),
}
