"""Lay bugs out as a table that fits the terminal, or as tab-separated lines for a program."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

from gitea_sync.cli import terminal
from gitea_sync.cli.terminal import Line
from gitea_sync.local.tracker.naming import short_id
from gitea_sync.local.tracker.query import words_in

_GAP = "  "
_WIDEST = 20
_TITLE_ROOM = 34
_LEAST_TITLE_ROOM = 10
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


def bug_table(bugs: Sequence[dict[str, Any]], fields: Sequence[str] = ()) -> list[Line]:
    """`fields` get a column each while the title has room. A snippet goes below its bug."""
    if (room := terminal.columns()) is None:
        return list(map(_plain_row, bugs))
    if not bugs:
        return []
    table, widths = _columns(bugs, fields, room)
    columns = (
        _fitted_column([name, *cells], size)
        for (name, cells), size in zip(table.items(), widths, strict=True)
    )
    headings, *fitted_rows = zip(*columns, strict=True)
    colours = {
        closed: [{"ID": "cyan", "STATUS": state}.get(name, "") for name in table]
        for closed, state in ((True, "dim"), (False, "green"))
    }
    lines = [_row(headings, widths, ["dim"] * len(table))]
    for bug, cells in zip(bugs, fitted_rows, strict=True):
        lines.append(_row(cells, widths, colours[bug["closed"]]))
        if bug.get("snippet", bug["title"]) != bug["title"]:
            lines.append([("    " + fitted(bug["snippet"], room - 4), "dim")])
    return lines


def _plain_row(bug: dict[str, Any]) -> Line:
    snippet = [bug["snippet"]] if bug.get("snippet") else []
    return plain_bug(bug["id"], bug["status"], bug["issue"], bug["title"], *snippet)


def plain_bug(bug_id: str, status: str, issue: int | None, title: str, *more: str) -> Line:
    """A bug's line for a program."""
    return plain([bug_id, status, _issue(issue), _title(bug_id, title), *more])


def _columns(
    bugs: Sequence[dict[str, Any]], fields: Sequence[str], room: int
) -> tuple[dict[str, list[str]], list[int]]:
    """The cells under each heading, and each column's width. The title gets what is left."""
    ids = [short_id(bug["id"]) for bug in bugs]
    table = {"ID": ids if len(set(ids)) == len(ids) else [bug["id"] for bug in bugs]}
    widths = [min(_column_width(table["ID"], "ID"), room // 2)]
    for name in dict.fromkeys(["status", *fields, "issue"]):
        cells = _cells(bugs, name)
        size = min(_column_width(cells, name), _WIDEST)
        left = room - sum(widths) - size - len(_GAP) * (len(widths) + 1)
        if any(cells) and left >= (_TITLE_ROOM if len(widths) > 1 else _LEAST_TITLE_ROOM):
            table[name.upper()] = cells
            widths.append(size)
    table["TITLE"] = [_title(bug["id"], bug["title"]) for bug in bugs]
    return table, [*widths, room - sum(widths) - len(_GAP) * len(widths)]


def _cells(bugs: Sequence[dict[str, Any]], name: str) -> list[str]:
    if name == "status":
        return [bug["status"] for bug in bugs]
    if name == "issue":
        return [_issue(bug["issue"]) for bug in bugs]
    values = (bug["fields"].get(name) for bug in bugs)
    return [", ".join(words_in(value)) if value else "" for value in values]


def _issue(number: int | None) -> str:
    return f"#{number}" if number else ""


def _title(bug_id: str, title: str) -> str:
    return title.removeprefix(f"{bug_id}: ")


def plain(cells: Sequence[str]) -> Line:
    """One line for a program."""
    line = "\t".join(cells)
    if line.count("\t") >= len(cells):
        line = "\t".join(cell.replace("\t", " ") for cell in cells)
    return [(line, "")]


def fitted(text: str, room: int) -> str:
    """One harmless line, cut to so many columns."""
    return _fitted_column([text], room)[0]


def _fitted_column(cells: Sequence[str], room: int) -> list[str]:
    texts = terminal.all_safe([" ".join(cell.split()) for cell in cells])
    return [_cut(text, room) for text in texts]


def _cut(text: str, room: int) -> str:
    if width(text) <= room:
        return text
    text = text[: room - 1]
    while width(text) >= room:
        text = text[:-1]
    return text.rstrip() + "\u2026"


def width(text: str) -> int:
    """In a terminal's columns: an accent takes none, and a Chinese character two."""
    columns = len(text)
    for c in () if text.isascii() else _NOT_ASCII.findall(text):
        columns += -1 if unicodedata.combining(c) else unicodedata.east_asian_width(c) in "WF"
    return columns


def _column_width(cells: Sequence[str], heading: str) -> int:
    return max(map(width, terminal.all_safe([*{heading, *cells}])))


def _row(cells: Sequence[str], widths: Sequence[int], colours: Sequence[str]) -> Line:
    line: Line = []
    for text, size, colour in zip(cells, widths, colours, strict=True):
        line += [(text, colour), (" " * (size - width(text)) + _GAP, "")]
    return line[:-1]
