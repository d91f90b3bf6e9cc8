"""How two records differ, for people to read."""

import json
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from typing import TypedDict

from gitea_sync.core.decide.table import Verdict
from gitea_sync.core.merge.records import Clash
from gitea_sync.core.merge.textmerge import shared_runs
from gitea_sync.core.record import Record, Value, changed_fields
from gitea_sync.core.state import State

_CONTEXT = 2


class Section(TypedDict):
    heading: str
    lines: list[str]
    """Each starts with `-`, `+`, a space or `@`, as in a unified diff."""


def between(before: Record, after: Record) -> list[str]:
    pairs: list[tuple[str, Value | None, Value | None]] = [
        (name, before.fields.get(name), after.fields.get(name))
        for name in changed_fields(before, after)
    ]
    if before.title != after.title:
        pairs.insert(0, ("title", before.title, after.title))
    lines = [
        f"{sign}{name}: {_shown(value)}"
        for name, old, new in pairs
        for sign, value in (("-", old), ("+", new))
        if value is not None
    ]
    return lines + list(_unified(before.text, after.text))


def of_verdict(verdict: Verdict) -> Iterator[Section]:
    base, local, remote = verdict.base, verdict.local, verdict.remote.record
    if verdict.state is State.CONFLICT and base:
        for clash in verdict.clashes:
            yield Section(heading=f"{clash.name} clashes", lines=list(_three_ways(clash)))
    elif base is None:
        heading = "with no common version: - on Gitea, + in the file"
        yield Section(heading=heading, lines=between(remote, local))
    else:
        for heading, side in (("changed in the file", local), ("changed on Gitea", remote)):
            if side.hash != base.hash:
                yield Section(heading=heading, lines=between(base, side))


class _Hunks(SequenceMatcher[str]):
    """The standard library's hunks, over the lines that a merge takes as shared."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._shared = [*shared_runs(old, new), (len(old), len(new), 0)]

    def get_matching_blocks(self) -> list[Match]:
        return [Match(*run) for run in self._shared]


def _unified(before: str, after: str) -> Iterator[str]:
    old, new = (text.split("\n") if text else [] for text in (before, after))
    for hunk in _Hunks(old, new).get_grouped_opcodes(_CONTEXT):
        yield f"@@ -{_span(hunk[0][1], hunk[-1][2])} +{_span(hunk[0][3], hunk[-1][4])} @@"
        for tag, start, end, new_start, new_end in hunk:
            yield from (f"{' ' if tag == 'equal' else '-'}{line}" for line in old[start:end])
            yield from (f"+{line}" for line in new[new_start:new_end] if tag != "equal")


def _span(start: int, end: int) -> str:
    size = end - start
    return str(end) if size == 1 else f"{start + bool(size)},{size}"


def _three_ways(clash: Clash) -> Iterator[str]:
    sides = ((" base ", clash.base), ("+file ", clash.local), ("-issue", clash.remote))
    for label, value in sides:
        for line in ("(nothing)" if not value else _shown(value)).split("\n"):
            yield f"{label} | {line}"


def _shown(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
