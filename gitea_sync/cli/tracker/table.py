"""Lay bugs out as a table that fits the terminal, or as tab-separated lines for a program."""

import unicodedata
from collections.abc import Sequence
from typing import Any

from gitea_sync.cli import terminal
from gitea_sync.cli.terminal import Line

_GAP = "  "
_WIDEST = 20
_TITLE_ROOM = 34


def bug_table(bugs: Sequence[dict[str, Any]], fields: Sequence[str] = ()) -> list[Line]:
    """`fields` get a column each while the title has room. A snippet goes below its bug."""
    from gitea_sync.local.tracker.naming import short_id
    from gitea_sync.local.tracker.query import words_in

    titles = [bug["title"].removeprefix(f"{bug['id']}: ") for bug in bugs]
    issues = [f"#{bug['issue']}" if bug["issue"] else "" for bug in bugs]
    if (room := terminal.columns()) is None:
        return [
            plain([bug["id"], bug["status"], issue, title, *filter(None, [bug.get("snippet")])])
            for bug, issue, title in zip(bugs, issues, titles, strict=True)
        ]
    if not bugs:
        return []
    ids = [short_id(bug["id"]) for bug in bugs]
    table = {"ID": ids if len(set(ids)) == len(ids) else [bug["id"] for bug in bugs]}
    more = {"status": [bug["status"] for bug in bugs], "issue": issues}
    for name in fields:
        more.setdefault(name, [", ".join(words_in(bug["fields"].get(name))) for bug in bugs])
    widths = [min(_column_width(table["ID"], "ID"), room // 2)]
    for name in dict.fromkeys(["status", *fields, "issue"]):
        size = min(_column_width(more[name], name), _WIDEST)
        if any(more[name]) and sum(widths) + size + len(_GAP) * (len(widths) + 1) <= (
            room - (_TITLE_ROOM if len(widths) > 1 else 10)
        ):
            table[name.upper()] = more[name]
            widths.append(size)
    table["TITLE"] = titles
    widths.append(room - sum(widths) - len(_GAP) * len(widths))

    columns = (
        _fitted_column([name, *cells], size)
        for (name, cells), size in zip(table.items(), widths, strict=True)
    )
    headings, *rows = zip(*columns, strict=True)
    colours = {
        closed: [{"ID": "cyan", "STATUS": state}.get(name, "") for name in table]
        for closed, state in ((True, "dim"), (False, "green"))
    }
    lines = [_row(headings, widths, ["dim"] * len(table))]
    for bug, cells in zip(bugs, rows, strict=True):
        lines.append(_row(cells, widths, colours[bug["closed"]]))
        if bug.get("snippet", bug["title"]) != bug["title"]:
            lines.append([("    " + fitted(bug["snippet"], room - 4), "dim")])
    return lines


def plain(cells: Sequence[str]) -> Line:
    return [("\t".join(cell.replace("\t", " ") for cell in cells), "")]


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
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF")
        for c in text
    )


def _column_width(cells: Sequence[str], heading: str) -> int:
    return max(map(width, terminal.all_safe([*{heading, *cells}])))


def _row(cells: Sequence[str], widths: Sequence[int], colours: Sequence[str]) -> Line:
    line: Line = []
    for text, size, colour in zip(cells, widths, colours, strict=True):
        line += [(text, colour), (" " * (size - width(text)) + _GAP, "")]
    return line[:-1]
