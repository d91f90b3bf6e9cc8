"""The marker: a hidden first line of an issue that holds what was last pushed."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from gitea_sync.core.keys import Pair
from gitea_sync.core.record import (
    WORD_LISTS,
    Record,
    Value,
    as_words,
    clean_title,
    digest,
    is_field,
    key_name,
)

VERSION = 1
MAX_DEPTH = 20
MAX_ACCEPTED = 16
# Angle brackets could end the comment; the rest are characters that editors alter.
_UNSAFE = re.compile("[<>\x7f-\x9f\u2028\u2029\ufeff]|(?<=-)-")
_T = TypeVar("_T")


class Meaning(NamedTuple):
    """The field and exact value that a label on an issue stands for."""

    field: str
    value: str


class Accepted(NamedTuple):
    """A file version that Gitea has taken in: the keys it carried, and its record's hash."""

    pair: Pair
    hash: str


@dataclass(frozen=True)
class Snapshot:
    """What a push left on the issue. Whatever differs from this, people changed."""

    title: str
    closed: bool
    labels: Mapping[int, Meaning] = field(default_factory=dict)
    assignees: tuple[str, ...] = ()
    milestone: int | None = None


@dataclass(frozen=True)
class Lineage:
    """Which bug an issue is, and which of its files' versions it has seen."""

    id: str
    path: str
    rev: int = 0
    accepted: tuple[Accepted, ...] = ()
    """Stored as `from`, oldest first."""
    gap: tuple[int, int] | None = None
    """Revisions strictly between these two were lost with a deleted marker."""
    aliases: tuple[str, ...] = ()
    """Ids that this bug had before."""
    unrelated: tuple[int, ...] = ()
    """Issues with the same id that a person has declared to be something else."""

    def has_seen(self, rev: int | None) -> bool:
        """Whether this marker descends from the revision that a file carries."""
        if rev is None:
            return True
        return rev <= self.rev and not (self.gap and self.gap[0] < rev < self.gap[1])

    @property
    def oldest_current_rev(self) -> int:
        """The lowest revision that a file in sync may keep without being taken for an old one."""
        revs = [(accepted.pair[1] or 0) + 1 for accepted in self.accepted]
        return min(self.rev, max([1, *revs, *(self.gap or ())]))


@dataclass(frozen=True)
class Marker:
    lineage: Lineage
    outline: Record
    """The record that was pushed, less its text."""
    hash: str
    text_hash: str
    snapshot: Snapshot
    scoped: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    bare: bool = False
    """The status is only the default for a state that someone set on Gitea."""
    verbatim: bool = False
    """The text was sent without links or escapes."""


class NewerMarkerError(Exception):
    """The marker was written in a format that this version does not know."""


def encode(marker: Marker) -> str:
    lineage, snapshot = marker.lineage, marker.snapshot
    data = {
        "id": lineage.id,
        "path": lineage.path,
        "rev": lineage.rev,
        "title": marker.outline.title,
        "fields": marker.outline.fields,
        "keys": marker.outline.keys,
        "hash": marker.hash,
        "text": marker.text_hash,
        "put": {
            **({"title": snapshot.title} if snapshot.title != marker.outline.title else {}),
            "closed": snapshot.closed,
            "labels": [[label_id, *meaning] for label_id, meaning in snapshot.labels.items()],
            "assignees": snapshot.assignees,
            "milestone": snapshot.milestone,
        },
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
    fields = {_text(name): _value(value) for name, value in data["fields"].items()}
    if any(not is_field(name) or name != key_name(name) for name in fields):
        raise ValueError("a marker cannot set this key")
    fields |= {name: [*as_words(fields[name])] for name in WORD_LISTS if name in fields}
    title, snapshot = clean_title(_text(data["title"])), data["put"]
    low, high = data.get("gap") or (None, None)
    lineage = Lineage(
        id=_text(data["id"]),
        path=_text(data["path"]),
        rev=_number(data["rev"]),
        accepted=tuple(
            Accepted((old and _text(old), rev and _number(rev)), _text(new))
            for old, rev, new in data["from"][-MAX_ACCEPTED:]
        ),
        gap=None if high is None else (_number(low), _number(high)),
        aliases=_texts(data.get("aliases", [])),
        unrelated=tuple(map(_number, data.get("apart", []))),
    )
    labels = {_number(i): Meaning(_text(name), _text(word)) for i, name, word in snapshot["labels"]}
    scoped = _texts(data["scoped"])
    if not (
        title and lineage.id and all(map(is_field, [*scoped, *(m[0] for m in labels.values())]))
    ):
        raise ValueError("a marker needs a title and an id, and labels that stand for fields")
    return Marker(
        lineage=lineage,
        outline=Record(title, "", fields, _texts(data["keys"])),
        hash=_text(data["hash"]),
        text_hash=_text(data["text"]),
        snapshot=Snapshot(
            title=_text(snapshot.get("title", title)),
            closed=_typed(snapshot["closed"], bool),
            labels=labels,
            assignees=_texts(snapshot["assignees"]),
            milestone=None if snapshot["milestone"] is None else _number(snapshot["milestone"]),
        ),
        scoped=scoped,
        withheld=tuple(
            name for name in _texts(data.get("withheld", [])) if name not in ("status", "state")
        ),
        bare=data.get("bare") is True,
        verbatim=data.get("verbatim") is True,
    )


def _typed(value: object, kind: type[_T]) -> _T:
    if not isinstance(value, kind):
        raise TypeError(kind)
    return value


def _number(value: object) -> int:
    if type(value) is not int or not 0 <= value < 10**15:
        raise ValueError("not a count")
    return value


def _text(value: object) -> str:
    return _typed(value, str).encode().decode()  # Lone surrogates fail here.


def _texts(values: object) -> tuple[str, ...]:
    return tuple(map(_text, _typed(values, list)))


def _value(value: object, depth: int = 1) -> Value:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(value, list):
        return [_value(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {_text(key): _value(item, depth + 1) for key, item in value.items()}
    return _text(value)
