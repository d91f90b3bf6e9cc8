"""Lay lists out to fit the terminal, or as tab-separated lines for a program."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from gitea_sync.cli import terminal
from gitea_sync.cli.terminal import Line, width_of
from gitea_sync.core.identity.ids import short_id
from gitea_sync.local.tracker.values import words_in
from gitea_sync.operations.finding import Listed, Listing
from gitea_sync.report import counted

_GAP = "  "
_WIDEST = 20
_TITLE_ROOM = 34
_USUAL = ("id", "status", "issue", "title")


def show_listing(listing: Listing, value: Listed) -> None:
    bugs, total, room = value["bugs"], value["total"], terminal.columns()
    if (counts := value.get("counts")) is None:
        lines = bug_table(bugs, listing.columns, listing.extras)
    elif room is None:
        lines = [plain([word, str(count)]) for word, count in counts.items()]
    else:
        lines = [
            [(f"{count:>6}  ", "bold"), (fitted(word or "(none)", room - 8), "")]
            for word, count in counts.items()
        ]
    if room:
        shown = f"{len(bugs)} of " if len(bugs) < total else ""
        summary = f"{shown}{counted(total, 'bug')}."
        lines.append([(summary if total else "No such bugs; --all takes closed ones too.", "dim")])
    terminal.page(lines)


def bug_table(
    bugs: Sequence[Mapping[str, Any]], columns: Sequence[str] = (), extras: Sequence[str] = ()
) -> list[Line]:
    """With no `columns`, the `extras` get one each while the title has room."""
    if (room := terminal.columns()) is None:
        if columns:
            return [plain([_cell(bug, name) for name in columns]) for bug in bugs]
        return [plain([_cell(bug, name) for name in _USUAL] + _remarks(bug)) for bug in bugs]
    names = columns or ["id", "status", *extras, "issue", "title"]
    table = {name: [name.upper(), *(_cell(bug, name) for bug in bugs)] for name in names}
    if "id" in table and len(set(ids := [*map(short_id, table["id"])])) == len(ids):
        table["id"] = ids
    widths = _widths(table, room, [] if columns else ["status", *extras, "issue"])
    lines, fit = list[Line](), cache(fitted)  # Most cells of a column are alike.
    for row, bug in enumerate([None, *bugs] if bugs else ()):
        colours = {"id": "cyan", "status": "dim" if bug and bug["closed"] else "green"}
        line: Line = []
        for name, size in widths.items():
            cell, colour = fit(table[name][row], size), colours.get(name, "") if bug else "dim"
            line += [(cell, colour), (" " * (size - width_of(cell)) + _GAP, "")]
        lines.append(line[:-1])
        remarks = (remark for remark in _remarks(bug) if remark != bug["title"]) if bug else ()
        lines += ([("    " + fitted(remark, room - 4), "dim")] for remark in remarks)
    return lines


def _cell(bug: Mapping[str, Any], name: str) -> str:
    if name == "title":
        return str(bug["title"]).removeprefix(f"{bug['id']}: ")
    if name == "issue":
        return f"#{bug['issue']}" if bug["issue"] else ""
    if name in ("id", "status") or (name == "path" and name not in bug["fields"]):
        return str(bug[name])
    own = str(bug["closed"]).lower() if name == "closed" else None
    return ", ".join(words_in(bug["fields"].get(name, own)))


def _remarks(bug: Mapping[str, Any]) -> list[str]:
    """They go below the bug on a terminal, and after its columns in a pipe."""
    where = bug.get("worktree") and f"only in {bug['worktree']}"
    return [remark for remark in (bug.get("snippet"), where, bug["held"] and "held") if remark]


def _widths(table: Mapping[str, list[str]], room: int, optional: list[str]) -> dict[str, int]:
    """The last `optional` columns go while the title lacks room, and then the widest give way."""
    optional = [name for name in table if name in optional and name not in ("id", "title")]
    widths = {
        name: min(max(map(width_of, set(cells))), _WIDEST if name in optional else room)
        for name, cells in table.items()
        if name not in optional or any(cells[1:])
    }

    def excess() -> int:
        return sum(widths.values()) + len(_GAP) * (len(widths) - 1) - room

    for name in reversed(optional[1:]):
        if excess() > max(widths["title"] - _TITLE_ROOM, 0):
            widths.pop(name, None)
    while excess() > 0 and max(widths.values()) > 2:
        widths[max(widths, key=widths.__getitem__)] -= 1
    return widths


def plain(cells: Sequence[str]) -> Line:
    """One line for a program."""
    return [("\t".join([cell.replace("\t", " ") for cell in cells]), "")]


def fitted(text: str, room: int) -> str:
    """One harmless line, cut to so many columns."""
    text = terminal.safe(" ".join(text.split()))
    if width_of(text) <= room:
        return text
    from rich.cells import set_cell_size

    return set_cell_size(text, room - 1).rstrip() + "\u2026"
