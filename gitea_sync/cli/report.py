"""Write a report as Markdown. A terminal gets bars for the chart, and no escapes or links."""

import json
import re
from collections.abc import Iterator
from datetime import datetime

from gitea_sync.operations.report import Point, Reported, Summary
from gitea_sync.report import counted

_BAR = 40
# Gitea would draw the chart taller than the screen, and in the palest grey.
_STYLE = {"xyChart": {"height": 240}, "themeVariables": {"xyChart": {"plotColorPalette": "#48c"}}}
# Gitea acts on these even after a backslash: issues, people, emoji, addresses and mathematics.
_ACTED_ON = re.compile(r"[#!]\d|@|:[\w+-]+:|://|www\.|\$")
_MARKUP = re.compile(r"[\\`*\[\]<>~|&]|(?<![^\W_])_|_(?![^\W_])")


def report_lines(summary: Summary, *, is_for_pasting: bool) -> Iterator[str]:
    text = _as_text if is_for_pasting else str

    def item(bug: Reported, remark: str = "") -> str:
        name = f"[{text(bug['id'])}](<{bug['url']}>)" if is_for_pasting and bug["url"] else None
        return f"{name or text(bug['id'])}: {text(bug['title'])}{remark and f' ({remark})'}"

    def how_closed(bug: Reported) -> str:
        return " in ".join(filter(None, [text(bug["status"]), ", ".join(bug["fixes"])]))

    sections = {
        "Opened": [item(bug) for bug in summary["opened"]],
        "Closed": [item(bug, how_closed(bug)) for bug in summary["closed"]],
        "Reopened": [item(bug) for bug in summary["reopened"]],
        "Most seen": [item(bug, counted(bug["seen"], "time")) for bug in summary["seen"]],
        "Hottest files": [f"{_code(p)}: {counted(n, 'bug')}" for p, n in summary["files"].items()],
    }
    counts = (f"{len(sections[name])} {name.lower()}" for name in list(sections)[:3])
    trend = summary["trend"]
    yield from (f"# Bugs {text(summary['period'])}", "")
    yield f"{', '.join(counts)}. Open bugs went from {trend[0]['open']} to {trend[-1]['open']}."
    for heading, items in sections.items():
        if items:
            yield from ("", f"## {heading}", "", *(f"- {line}" for line in items))
    yield from ("", "## Open bugs", "")
    yield from _chart(trend, is_for_pasting=is_for_pasting)


def _chart(trend: list[Point], *, is_for_pasting: bool) -> Iterator[str]:
    times = [datetime.fromisoformat(point["at"]).astimezone() for point in trend]
    values, span = [point["open"] for point in trend], (times[-1] - times[0]).days
    labels = [f"{time:{'%Y-%m' if span > 372 else '%m-%d'}}" for time in times]
    labels = labels if len(set(labels)) == len(labels) else ["before", "after"]
    top = max(*values, 1)
    if is_for_pasting:
        yield from ("```mermaid", f"%%{{init: {json.dumps(_STYLE)}}}%%", "xychart-beta")
        yield f"  x-axis {json.dumps(labels)}"
        yield from (f"  y-axis 0 --> {top}", f"  bar {values}", "```")
        return
    for label, value in zip(labels, values, strict=True):
        bar = "\u2588" * round(_BAR * value / top)
        yield f"{label:<8}{value:>{len(str(top))}} {bar}"


def _as_text(words: str) -> str:
    """Markdown that shows these words as they are, and notifies nobody."""
    return " ".join(
        _code(word) if _ACTED_ON.search(word) else _MARKUP.sub(r"\\\g<0>", word)
        for word in words.split()
    )


def _code(word: str) -> str:
    ticks = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    return f"{ticks} {word} {ticks}" if "`" in word else f"`{word}`"
