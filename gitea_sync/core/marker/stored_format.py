"""A marker as a line of JSON with a checksum. docs/syncing.md describes each key."""

import json
import re
from typing import Any

from gitea_sync.core import untrusted
from gitea_sync.core.fields import heading
from gitea_sync.core.fields.stamps import MAX_REMEMBERED
from gitea_sync.core.marker.marker import Marker, NewerMarkerError, Snapshot
from gitea_sync.core.marker.revisions import MAX_ACCEPTED, MAX_REVS, Accepted, Lineage
from gitea_sync.core.mentions import composed
from gitea_sync.core.record import (
    WORD_LISTS,
    Record,
    as_words,
    clean_title,
    digest,
    is_field,
    key_name,
)
from gitea_sync.core.untrusted import checked

VERSION = 2
"""It is what is written, and the newest that is read. Version 1 has the same keys, or fewer."""
# Angle brackets could end the comment; the rest are characters that editors alter.
_UNSAFE = re.compile("[<>\x7f-\x9f\u2028\u2029\ufeff]|(?<=-)-")
_START = re.compile(r"<!--\s*gitea-sync v(\d{1,4})\b")
# A marker's end, by which it is known even when its start has been deleted.
_REMAINS = re.compile(r'"sum":"[0-9a-f]{12}"\} ?-->')
_FENCE = re.compile(r" {0,3}(```|~~~)")
GUARD = "<!-- gitea-sync v2 -->"
"""The second line. Should the marker be deleted, it still makes version 0.1 refuse the issue, and
tells that a heading which repeats the title was left out."""


def encode(marker: Marker) -> str:
    lineage = marker.lineage
    data = {
        "id": lineage.id,
        "path": lineage.path,
        "rev": lineage.rev,
        "title": marker.outline.title,
        "fields": marker.outline.fields,
        "keys": marker.outline.keys,
        "hash": marker.hash,
        "text": marker.text_hash,
        "put": marker.snapshot.to_json(marker.outline.title),
        "scoped": marker.scoped,
        "from": [[*accepted.pair, accepted.hash] for accepted in lineage.accepted],
    }
    optional = {
        "withheld": marker.withheld,
        "bare": marker.bare,
        "verbatim": marker.verbatim,
        "gap": lineage.gap,
        "aliases": lineage.aliases,
        "apart": lineage.unrelated,
        "revs": lineage.revs,
        "at": any(lineage.times) and lineage.times,
        "stamps": lineage.stamps,
        "spelled": marker.spelled,
        "addresses": marker.addresses,
        "old_note": marker.old_note,
        "heading": marker.heading,
    }
    data |= {name: value for name, value in optional.items() if value}
    payload = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    payload = _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", payload)[:-1]
    return f'<!-- gitea-sync v{VERSION} {payload},"sum":"{digest(payload)}"}} -->'


def decode(payload: str) -> Marker | None:
    """The marker in this JSON, or None if its checksum fails or its shape is wrong."""
    signed, _, checksum = payload.rpartition(',"sum":')
    if checksum != f'"{digest(signed)}"}}':
        return None
    try:
        return _validated(json.loads(payload))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None


def _validated(data: Any) -> Marker:
    """Anyone who can edit the issue can forge a marker, so nothing in it is assumed."""
    fields = {checked(name, str): untrusted.value(value) for name, value in data["fields"].items()}
    if any(not is_field(name) or name != key_name(name) for name in fields):
        raise ValueError("a marker cannot set this key")
    fields |= {name: [*as_words(fields[name])] for name in WORD_LISTS if name in fields}
    title = clean_title(checked(data["title"], str))
    accepted = checked(data["from"][-MAX_ACCEPTED:], [(str | None, int | None, str)])
    lineage = Lineage(
        id=composed(checked(data["id"], str)),
        path=checked(data["path"], str),
        rev=checked(data["rev"], int),
        accepted=tuple(Accepted((old, rev), new) for old, rev, new in accepted),
        gap=checked(data["gap"], (int, int)) if data.get("gap") else None,
        aliases=tuple(map(composed, checked(data.get("aliases", []), [str]))),
        unrelated=checked(data.get("apart", []), [int]),
        revs=checked(data.get("revs", [])[-MAX_REVS:], [int]),
        times=(*checked(data.get("at", []), [str]), "", "")[:2],
        stamps=checked(data.get("stamps", [])[-MAX_REMEMBERED:], [{str: str}]),
    )
    scoped, withheld = checked(data["scoped"], [str]), checked(data.get("withheld", []), [str])
    if not (title and lineage.id and all(map(is_field, scoped))):
        raise ValueError("a marker needs a title and an id, and scopes that are fields")
    return Marker(
        lineage=lineage,
        outline=Record(title, "", fields, checked(data["keys"], [str])),
        hash=checked(data["hash"], str),
        text_hash=checked(data["text"], str),
        snapshot=Snapshot.from_json(data["put"], title),
        scoped=scoped,
        withheld=tuple(name for name in withheld if name not in ("status", "state")),
        bare=data.get("bare") is True,
        verbatim=data.get("verbatim") is True,
        spelled=checked(data.get("spelled", {}), {str: int}) if lineage.revs else None,
        addresses=checked(data.get("addresses", {}), {str: int}),
        old_note=data.get("old_note") is True,
        heading=heading.of(checked(data.get("heading", ""), str)),
    )


def extract(lines: list[str]) -> tuple[Marker | None, list[str]]:
    """Take the marker out, wherever people have moved it. A damaged one goes and reads as none."""
    for index, line in enumerate(lines):
        if ("-->" in line or "gitea-sync" in line) and not line.startswith(f"{GUARD}<!--gs:"):
            start, remains = _START.search(line), _REMAINS.search(line)
            if start and (remains or start.start() == 0):
                return _cut(lines, index, start)
            if remains and not _FENCE.match(line) and index < 3:
                return None, _replace_line(lines, index, index, line[remains.end() :])
        if _FENCE.match(line):
            break  # Ours stands above the text, so any marker further down is a quotation.
    return None, lines


def _cut(lines: list[str], first: int, start: re.Match[str]) -> tuple[Marker | None, list[str]]:
    """Take out the marker that starts in line `first`. Words typed before or after it stay."""
    if int(start[1]) > VERSION:
        raise NewerMarkerError
    # An editor may have broken the line; it still ends before the next blank one.
    last = first
    while "-->" not in lines[last] and last + 1 < len(lines) and lines[last + 1].strip():
        last += 1
    if last > first and not _REMAINS.search(lines[last]):
        last = first
    payload, closed, after = "".join(lines[first : last + 1])[start.end() :].partition("-->")
    if not closed and (closing := re.search(r'"sum":"\w*"\}', payload)):
        after = payload[closing.end() :].lstrip(" ->")
    words = lines[first][: start.start()] + after
    return decode(payload.strip()) if closed else None, _replace_line(lines, first, last, words)


def _replace_line(lines: list[str], first: int, last: int, words: str) -> list[str]:
    """With no `words` to put there, the blank lines on both sides of the gap become one."""
    before, after = lines[:first], lines[last + 1 :]
    if words.strip():
        return [*before, words.strip(), *after]
    return before + after[1:] if before[-1:] == after[:1] == [""] else before + after
