"""A report as text that reads like `git status`."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from gitea_sync.cli.terminal import complain, padded, say, width_of
from gitea_sync.core.state import State
from gitea_sync.errors import Exit
from gitea_sync.report import Action, Entry, Report

if TYPE_CHECKING:
    from gitea_sync.core.decide.differences import Section

_SHOWN = 20
_HELD_SHOWN = 10
_SCHEDULED = ("push", "pull", "sync", "status", "diff", "check")
"""When quiet, these warn only if they did something, or cron would mail the same every time."""
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


class _Group(NamedTuple):
    heading: str
    colour: str = ""
    advice: str = ""


_DONE = {
    Action.CREATED: _Group("Created on Gitea", "green"),
    Action.PUSHED: _Group("Pushed to Gitea", "green"),
    Action.PULLED: _Group("Pulled into files", "green"),
    Action.MERGED: _Group("Merged", "green"),
    Action.IMPORTED: _Group("Written as new files", "green"),
    Action.LINKED: _Group("Sync keys recorded", "green"),
    Action.UNDONE: _Group("Put back into files", "yellow", "to be sent by `gitea-sync push`"),
    Action.FAILED: _Group("Failed", "red"),
}
_PLANNED = {
    Action.CREATED: _Group("Would create on Gitea", "green"),
    Action.PUSHED: _Group("Would push to Gitea", "yellow"),
    Action.PULLED: _Group("Would pull into files", "cyan"),
    Action.MERGED: _Group("Would merge", "yellow"),
    Action.IMPORTED: _Group("Would write as new files", "cyan"),
    Action.LINKED: _Group("Would record sync keys"),
    Action.UNDONE: _Group("Would put back into files", "yellow"),
}
_FOUND = {
    State.NEW: _Group("New", "green", "to be created by `gitea-sync push`"),
    State.LOCAL_CHANGED: _Group("Changed in files", "yellow", "to be sent by `gitea-sync push`"),
    State.REMOTE_CHANGED: _Group("Changed on Gitea", "cyan", "to be fetched by `gitea-sync pull`"),
    State.BOTH_CHANGED: _Group(
        "Changed on both sides", "yellow", "to be merged by `gitea-sync sync`"
    ),
    State.REMOTE_ONLY: _Group("Only on Gitea", "cyan", "to be imported by `gitea-sync pull`"),
    State.ORPHAN: _Group("Orphan issues, with no file here"),
    State.CONFLICT: _Group("Held: conflict", "red"),
    State.MISSING: _Group("Held: missing issue", "red"),
    State.MISMATCH: _Group("Held: mismatch", "red"),
    State.DUPLICATE: _Group("Held: duplicate", "red"),
    State.INVALID: _Group("Held: invalid file", "red"),
    State.SKIPPED: _Group("Skipped"),
    State.IN_SYNC: _Group("In sync"),
}
_UNRECORDED = _Group("In sync", "", "to be recorded by `gitea-sync sync`")
_UNASKED = _Group("Only on Gitea, and not imported unless you ask")
_ORDER = [*_DONE.values(), *_PLANNED.values(), *_FOUND.values(), _UNRECORDED, _UNASKED]


def show(report: Report, *, long: bool = False) -> None:
    groups: dict[_Group, list[Entry]] = defaultdict(list)
    for entry in report.bugs:
        group = _group(entry, report)
        is_noise = group == _FOUND[State.SKIPPED] or (group == _UNRECORDED and report.leaves_to_git)
        if long or not is_noise or report.command == "undo":
            groups[group].append(entry)
    if report.leaves_to_git:  # What to run instead comes first.
        show_notes(report)
    for group in sorted(groups, key=_ORDER.index):
        advice = f", {group.advice}" if group.advice and not report.leaves_to_git else ""
        say(f"{group.heading}{advice} ({len(groups[group])}):")
        _show_entries(groups[group], group.colour, long)
    if not report.leaves_to_git:
        show_notes(report)
    if report.counts and report.command != "undo" and not report.error:
        say(_summary(report), "bold")
    elif not (report.bugs or report.notes or report.error or report.interrupted):
        say("No bug files and no issues yet.")


def show_notes(report: Report) -> None:
    for note in (*report.notes, *report.news):
        say(note)


class Reminders(NamedTuple):
    """When each standing problem was last printed, for `--remind`.

    This is in the machine's cache and not in a repository's state, since a wrong config or a
    damaged state are among the problems that it is for. If it is lost, they are only printed again.
    """

    job: str
    hours: float

    def due(self, problems: Sequence[str], standing: Sequence[str], *, are_all: bool) -> set[str]:
        """Those of `problems` to print now.

        Once one problem is due again, all are, so that many of them still make one mail a day.

        `standing` problems still exist, though this run does not print them. `are_all` says that
        the run has met every problem. Any other is then over, and is printed at once if it returns.
        """
        from gitea_sync.state.cache import key_of, with_cache

        now, key = time.time(), key_of("reminders", self.job)
        then, before = with_cache(lambda cache: cache.one("histories", key)) or (0, set())
        known: set[int] = before if 0 <= now - then < self.hours * 3600 else set()
        due = {line for line in problems if key_of(line) not in known}
        if are_all:
            known = known & {*map(key_of, [*problems, *standing])}
        if (after := known | {*map(key_of, due)}) != before or due:
            with_cache(lambda cache: cache.put("histories", {key: (then if known else now, after)}))
        return due


def show_problems(report: Report, *, quiet: bool, reminders: Reminders | None) -> None:
    """Print warnings and problems on standard error, a line each.

    A `quiet` command has not listed the held and failed bugs, so they are added if it fails.
    """
    warnings = [f"warning: {warning}" for warning in report.warnings]
    is_idle = report.command in _SCHEDULED and not any(entry.action for entry in report.bugs)
    warns = not (quiet and is_idle)
    lines = [(warning, "yellow") for warning in warnings if warns]
    for entry in report.bugs if quiet and report.exit_code is not Exit.DONE else ():
        if entry.is_problem:
            located = entry.path and entry.message.startswith(f"{entry.path}:")
            kind = "failed" if entry.action else entry.state
            where = "" if located else f"{entry.path or entry.id}: {kind}: "
            lines.append((where + entry.message, ""))
    lines += [(f"waiting: {reason}", "yellow") for reason in report.waiting]
    if report.error:
        lines.append((f"error: {report.error}", "red"))
    if report.interrupted:
        lines.append(("interrupted; the next run carries on from here", "yellow"))
    if reminders:
        # A run that ended early has not seen all problems, so it cannot tell that one is over.
        are_all = not (report.error or report.interrupted)
        due = reminders.due([line for line, _ in lines], warnings, are_all=are_all)
        lines = [(line, colour) for line, colour in lines if line in due]
    lines += [(note, "") for note in report.news if quiet]
    for line, colour in lines:
        complain(line, colour)


def show_sections(sections: "Iterable[Section]", indent: int = 2) -> None:
    """Parts of a diff, as `diff` and `log` put them in the JSON."""
    for section in sections:
        say(f"{section['heading']}:", indent=indent)
        for line in section["lines"]:
            say(line, _DIFF_COLOURS.get(line[:1], ""), indent=indent + 2, wrap=False)


def _group(entry: Entry, report: Report) -> _Group:
    if entry.action:
        return _DONE[entry.action]
    if entry.planned and report.dry_run and report.command != "status":
        return _PLANNED[entry.planned]
    if entry.state is State.IN_SYNC and entry.planned:
        return _UNRECORDED
    return _UNASKED if entry.state is State.REMOTE_ONLY and entry.message else _FOUND[entry.state]


def _show_entries(entries: list[Entry], colour: str, long: bool) -> None:
    most = _HELD_SHOWN if any(entry.message for entry in entries) else _SHOWN
    shown = entries if long or len(entries) <= most + 2 else entries[:most]
    width = min(max(width_of(entry.id) for entry in shown), 24)
    for entry in shown:
        where = entry.url or (entry.path if entry.state is not State.INVALID else None) or ""
        line = f"{padded(entry.id, width)}  {where}"
        changes = ", ".join(entry.changes)
        if len(line) + len(changes) <= 74:
            line, changes = f"{line}  {changes}", ""
        say(line.rstrip(), colour, indent=2, wrap=False)
        for detail in filter(None, [changes, entry.message]):
            say(detail, indent=6)
    if len(shown) < len(entries):
        say(f"and {len(entries) - len(shown)} more; -v lists them all", "dim", indent=2)
    say()


def _summary(report: Report) -> str:
    counts = Counter({"in sync": report.unlisted})
    counts.update(entry.action or entry.state.replace("_", " ") for entry in report.bugs)
    summary = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    is_trial = report.dry_run and report.command != "status"
    return f"{summary}." + (" Dry run: nothing was written." if is_trial else "")
