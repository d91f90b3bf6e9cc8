"""Merge two records: per field, per list element and per line of text."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from gitea_sync.core.fields import labels, stamps
from gitea_sync.core.issue import Meaning
from gitea_sync.core.merge import sightings, textmerge
from gitea_sync.core.record import Record, Value, as_word, canonical, clean_text, login_key
from gitea_sync.core.times import time_in

_Field: TypeAlias = "Value | None"
"""None where a record lacks the field."""
_Map: TypeAlias = Mapping[str, Value]
# Lists of names, which still mean the same in another order.
_SETS = (
    "labels", "assignee", "files", "related", "blocks", "blocked_by", "depends_on", "dependencies",
)  # fmt: skip


class Side(StrEnum):
    LOCAL = "local"
    REMOTE = "remote"


@dataclass(frozen=True)
class Clash:
    """A field, or a run of lines, that the two sides changed differently."""

    name: str
    base: _Field
    local: _Field
    remote: _Field


@dataclass(frozen=True)
class Merge:
    record: Record
    """Where something clashes, this has the preferred side's version of it."""
    clashes: tuple[Clash, ...] = ()


def merge(
    base: Record,
    local: Record,
    remote: Record,
    prefer: Side = Side.LOCAL,
    agreeing: Collection[str] = (),
    *,
    stamped: Collection[str] = (),
    assignees: str = "assignees",
    counting: bool = True,
) -> Merge:
    """Where both sides changed a name in `agreeing`, the local value wins and is no clash.

    Where both changed one of the keys in `stamped`, the later time wins. `assignees` is the key
    that holds logins. Without `counting`, the larger `occurrences` wins, and nothing is added up.
    """
    merger = Merger(prefer, agreeing, stamped, assignees)
    title = merger.scalar("title", base.title, local.title, remote.title)
    text = merger.text(base.text, local.text, remote.text)
    fields = merger.fields(base.fields, local.fields, remote.fields)
    record = Record(str(title), text, fields, (*local.keys, *remote.keys))
    if counting:
        record = sightings.added_up(record, sightings.count(base), local, remote)
    return Merge(with_status_date(record, local, remote), tuple(merger.clashes))


def has_the_changes(record: Record, before: Record, after: Record) -> bool:
    """Whether something changed from `before` to `after`, and `record` has all of it."""
    merged = merge(before, record, after, counting=False)
    return before.hash != after.hash and not merged.clashes and merged.record.hash == record.hash


def with_status_date(record: Record, local: Record, remote: Record) -> Record:
    """`status_updated` follows the side whose status won, or else the later of the two."""
    winners = (side for side in (local, remote) if side.status_key == record.status_key)
    date = max((side.word("status_updated") for side in winners), default="")
    if "status_updated" in local.fields and date in ("", local.word("status_updated")):
        return record.with_fields({"status_updated": local.fields["status_updated"]})
    return record.with_fields({"status_updated": date}) if date else record


@dataclass
class Merger:
    """Merges values one at a time, and collects what clashes."""

    prefer: Side
    agreeing: Collection[str] = ()
    stamped: Collection[str] = ()
    assignees: str = "assignees"
    clashes: list[Clash] = field(default_factory=list)

    def clash(self, clash: Clash) -> _Field:
        """Note the clash, and give the preferred side's value."""
        self.clashes.append(clash)
        return clash.local if self.prefer is Side.LOCAL else clash.remote

    def scalar(self, name: str, base: _Field, local: _Field, remote: _Field) -> _Field:
        old, ours, new = (canonical(name, value) for value in (base, local, remote))
        if new in (old, ours):
            return local
        if ours == old:
            return remote
        return local if name in self.agreeing else self.clash(Clash(name, base, local, remote))

    def value(self, name: str, base: _Field, local: _Field, remote: _Field) -> _Field:
        # The special rules apply only where both sides have changed the value, and differently.
        if len({repr(canonical(name, value)) for value in (base, local, remote)}) == 3:
            if isinstance(local, dict) and isinstance(remote, dict):
                return self.fields(
                    base if isinstance(base, dict) else {}, local, remote, f"{name}."
                )
            if (words := self._list(name, base, local, remote)) is not None:
                return [*words]
            # A count that one side has lowered was corrected, and the larger would undo that.
            is_raised = name == "occurrences" and all(
                _larger(v, base or "0") == v for v in (local, remote)
            )
            if (is_raised or name == "last_seen") and (larger := _larger(local, remote)):
                return larger
            if base == "" and None in (local, remote):
                # Some editors drop an empty key, which is no clash with giving it a value.
                return remote if local is None else local
            if name in self.stamped and (later := stamps.later_of(local, remote)) is not None:
                return later
        return self.scalar(name, base, local, remote)

    def text(self, base: str, local: str, remote: str) -> str:
        if remote in (base, local):
            return local
        if local == base:
            return remote
        lines: list[str] = []
        for hunk in textmerge.hunks_of(base, local, remote):
            if hunk.clashes:
                self.clashes.append(Clash("text", *map("\n".join, hunk)))
            lines += hunk.merged(prefer_local=self.prefer is Side.LOCAL)
        return clean_text("\n".join(lines))

    def fields(self, base: _Map, local: _Map, remote: _Map, path: str = "") -> dict[str, Value]:
        merged = {
            key: self.value(path + key, base.get(key), local.get(key), remote.get(key))
            for key in {**local, **remote}
        }
        return {key: value for key, value in merged.items() if value is not None}

    def _list(self, name: str, *values: _Field) -> list[str] | None:
        """None for a clash, and for anything but lists of words."""
        lists = [
            [x for x in v if isinstance(x, str)] if isinstance(v, list) else [] for v in values
        ]
        if any(value not in (None, words) for value, words in zip(values, lists, strict=True)):
            return None
        base, local, remote = lists
        if name in (self.assignees, "assignees"):
            return _as_sets(base, local, remote, login_key)
        if name == "tags":
            return _as_sets(base, local, remote, lambda tag: labels.label_key(Meaning(name, tag)))
        words = _as_sequences(base, local, remote)
        return _as_sets(base, local, remote, str) if words is None and name in _SETS else words


def _as_sequences(base: list[str], local: list[str], remote: list[str]) -> list[str] | None:
    """Merge items as lines are merged, but let one side add items beside the other's change."""
    merged: list[str] = []
    for hunk in textmerge.hunks(base, local, remote):
        items = _side_by_side(*hunk) if hunk.clashes else hunk.merged(prefer_local=True)
        if items is None:
            return None
        merged += items
    # An item that both sides moved or added would stand twice, and a moved one survive its removal.
    old, ours, new, result = map(Counter, (base, local, remote, merged))
    for item in {*base, *local, *remote}:
        changed = {ours[item], new[item]} - {old[item]}
        if (changed or {old[item]}) != {result[item]}:
            return None
    return merged


def _side_by_side(
    base: Sequence[str], local: Sequence[str], remote: Sequence[str]
) -> Sequence[str] | None:
    """Both changes of one stretch of a list, if one of them only adds items at an end of it."""
    for adding, other in ((remote, local), (local, remote)):
        size, has = len(base), {*other}
        if adding[:size] == base:
            return [*other, *(item for item in adding[size:] if item not in has)]
        if adding[-size:] == base:
            return [*(item for item in adding[:-size] if item not in has), *other]
    return None


def _as_sets(
    base: list[str], local: list[str], remote: list[str], key: Callable[[str], str]
) -> list[str]:
    """The local list, less the words that the remote side removed, and with those that it added.

    Words with one `key`, such as `@name` and `Name`, are not added twice.
    """
    dropped, ours = set(base) - set(remote), set(map(key, local))
    kept = [word for word in local if word not in dropped]
    respelled = {key(word) for word in local if word in dropped}
    old = set(base)
    added = [w for w in remote if w not in old and (key(w) not in ours or key(w) in respelled)]
    return [*kept, *added]


def _larger(local: _Field, remote: _Field) -> str | None:
    """The larger of two numbers, or the later of two times. None if they are neither."""
    words = as_word(local), as_word(remote)
    with suppress(ValueError):
        return max(words, key=float)
    one, other = map(time_in, words)
    return words[other > one] if one and other else None
