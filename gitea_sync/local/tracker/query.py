"""Filter, sort and count bugs by their fields, in one way for `list`, `search` and `set`."""

import json
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache, cached_property
from typing import Any, NamedTuple

from gitea_sync.core.identity.ids import natural_order, number_in
from gitea_sync.core.mentions import composed
from gitea_sync.core.record import as_words, word_key
from gitea_sync.core.times import span_in, time_in
from gitea_sync.errors import UsageError
from gitea_sync.local.code.files import BugFiles
from gitea_sync.local.index import nearest
from gitea_sync.local.tracker import values
from gitea_sync.local.tracker.bugs import Bug, Tracker

_BUILT_IN = ("id", "title", "status", "closed", "issue", "path")
_BLOCKER_KEYS = ("blocked_by", "blocked-by", "blockedby", "depends_on", "dependencies")
_CONDITION = re.compile(r"([^=<>!~]+)(!?==?|[<>]=?|!?~)(.*)", re.DOTALL)
_NUMBER = re.compile(r"[+-]?[0-9]{1,15}(\.[0-9]+)?")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Filters(NamedTuple):
    """The flags of the same names."""

    closed: bool = False
    open: bool = False
    all: bool = False
    where: Sequence[str] | None = None
    limit: int | None = None
    files: Sequence[str] | None = None
    diff: str | None = None


class Query:
    def __init__(self, tracker: Tracker, edits: bool = False) -> None:
        self._tracker, self._warn, self._edits = tracker, tracker.warn, edits

    def _doubt(self, doubt: str) -> None:
        """Where the query `edits`, a doubt stops it: after a typo, `!=` would match every bug."""
        if self._edits:
            raise UsageError(f"nothing was changed, since {doubt}")
        self._warn(doubt)

    def chosen(self, filters: Filters, *, open_by_default: bool = True) -> list[Bug]:
        conditions = [*map(self._condition, filters.where or ())]
        by_code = filters.files or filters.diff is not None
        # Whoever asks for `status=fixed`, or about a file, does not mean just the open bugs.
        by_status = any(n in ("status", "closed") and sign[0] != "!" for n, sign, _ in conditions)
        is_narrow = open_by_default and not (by_code or by_status or filters.closed)
        bugs = self._tracker.bugs
        if not filters.all and filters.closed != (filters.open or is_narrow):
            bugs = [bug for bug in bugs if self._tracker.is_closed(bug) == filters.closed]
        for name, sign, value in conditions:
            meets, is_opposite = self._test(name, sign, value), sign.startswith("!")
            bugs = [b for b in bugs if any(map(meets, self.words(b, name) or [""])) != is_opposite]
        return self._files.about(bugs, filters.files or (), filters.diff) if by_code else bugs

    @cached_property
    def _files(self) -> BugFiles:
        return BugFiles(self._tracker.code)

    def _condition(self, text: str) -> tuple[str, str, str]:
        """Its field, sign and value."""
        match = _CONDITION.fullmatch(text)
        if not match or not match[1].strip() or (match[2][-1] != "=" and not match[3].strip()):
            raise UsageError(
                f"--where takes FIELD=VALUE, or one of != > >= < <= ~ in place of =, not `{text}`; "
                "put it in quotes, to keep the shell from reading > and <"
            )
        return self.name(match[1].strip()), match[2].replace("==", "="), match[3].strip()

    def _test(self, name: str, sign: str, value: str) -> Callable[[str], bool]:
        words = (word for bug in self._tracker.bugs for word in self.words(bug, name))
        if order := _ORDERS.get(sign):
            distance = _distance(name, value, values.ranks(self._tracker.settings.values, name))
            if all(distance(word) is None for word in words):
                self._doubt(f"no bug's `{name}` can be compared with `{value}`")
            return lambda word: (above := distance(word)) is not None and order(above, 0)
        # A value may itself have a `|`, so the whole is a choice too.
        choices = {value, *map(str.strip, value.split("|"))}
        if "~" in sign:
            parts = [composed(part).casefold() for part in choices if part]
            return lambda word: any(part in composed(word).casefold() for part in parts)
        wanted = {self._tracker.compared(name, word) for word in choices}
        days = {choice for choice in choices if _DAY.fullmatch(choice)}

        @cache
        def equals(word: str) -> bool:
            if days and (time := time_in(word)) and str(time.date()) in days:
                return True
            is_its_number = name == "id" and number_in(word) in choices
            return is_its_number or self._tracker.compared(name, word) in wanted

        if value and not any(map(equals, words)):
            self._doubt_value(name, sign, value)
        return equals

    def _doubt_value(self, name: str, sign: str, value: str) -> None:
        """No bug has this value. That may be the answer, or else a slip such as `count=>5`."""
        absent = f"no bug has `{value}` in `{name}`"
        used = {word for bug in self._tracker.bugs for word in self.words(bug, name)}
        used.update(self._tracker.settings.values.get(name, ()))
        if re.search("[=<>~]", value):
            self._doubt(f"{absent}; each condition takes a --where, and one of = != > >= < <= ~")
        elif (near := values.near_miss(value, used)) and word_key(near) != word_key(value):
            (self._warn if sign == "=" else self._doubt)(f"{absent}; did you mean `{near}`?")

    def ready(self, bugs: Iterable[Bug]) -> list[Bug]:
        """Those that are open and have no open blocker."""
        tracker, key = self._tracker, self._tracker.settings.fields.blocked_by

        @cache
        def blocks(word: str) -> bool:
            if not (found := tracker.files_called(word)):
                self._warn(f"no bug is called {word}, so it does not count as a blocker")
            return not all(map(tracker.is_closed, found))

        def blockers(bug: Bug) -> list[str]:
            names = [key] if key else _BLOCKER_KEYS
            return [w for name in names for item in self.words(bug, name) for w in as_words(item)]

        return [b for b in bugs if not tracker.is_closed(b) and not any(map(blocks, blockers(b)))]

    def ordered(self, bugs: Iterable[Bug], sort: str) -> list[Bug]:
        """By id, unless `sort` names fields. Bugs without a value come last either way."""
        result = sorted(bugs, key=lambda bug: natural_order(bug.id))
        for key in filter(None, map(str.strip, reversed(sort.split(",")))):
            name, descends = self.name(key.removeprefix("-")), key.startswith("-")
            ranks = values.ranks(self._tracker.settings.values, name)
            places = {b.name: [_place(word, ranks) for word in self.words(b, name)] for b in result}
            result.sort(key=lambda bug: places[bug.name], reverse=descends)
            # Ranks come before numbers, and those before other words, in either direction.
            result.sort(key=lambda bug: min(places[bug.name], default=(3,))[0])
        return result

    def counted(self, bugs: Iterable[Bug], key: str) -> Counter[str]:
        """Spellings that `--where` takes for one are counted as one."""
        if key == "file" and not self._tracker.has_field(key):
            return Counter(path for bug in bugs for path in self._files.of(bug))
        name, same = self.name(key), self._tracker.compared
        spellings: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for bug in bugs:
            words = self.words(bug, name) or [""]
            counts.update({spellings.setdefault(same(name, word), word) for word in words})
        return counts

    def words(self, bug: Bug, name: str) -> list[str]:
        """A field's value, or the elements of a list."""
        if name in ("id", "title", "status", "issue"):
            value = bug.short_title if name == "title" else getattr(bug, name)
            return [str(value)] if value else []
        if name == "closed" and name not in bug.fields:
            return [json.dumps(self._tracker.is_closed(bug))]
        if name == "path" and name not in bug.fields:
            return [self._tracker.path(bug)]
        return values.words_in(bug.fields.get(name))

    def name(self, key: str) -> str:
        """The field that a key stands for. It warns if no bug has that field."""
        name = self._tracker.field_name(key)
        name = "issue" if name == "gitea_issue" else name
        if self._tracker.bugs and name not in _BUILT_IN and not self._tracker.has_field(name):
            near = nearest(name, [*_BUILT_IN, *self._tracker.field_counts])
            hint = f"; did you mean `{near}`?" if near else ""
            self._doubt(f"no bug has a field `{key}`{hint}")
        return name


def _place(word: str, ranks: dict[str, int]) -> tuple[int, Any]:
    if ranks and (rank := ranks.get(word_key(word))) is not None:
        return 0, rank
    return (2, natural_order(word)) if (found := _number(word)) is None else (1, found)


def _distance(name: str, value: str, ranks: dict[str, int]) -> Callable[[str], float | None]:
    """How much worse, larger or later than the value a word is. None for another kind."""
    if (rank := ranks.get(word_key(value))) is not None:
        return lambda word: rank - ranks[key] if (key := word_key(word)) in ranks else None
    if (limit := _number(value)) is not None:
        return lambda word: None if (found := _number(word)) is None else found - limit
    if (age := span_in(value)) is not None:
        since = datetime.now(UTC) - age
        return lambda word: _later(word, since, by_day=False)
    if moment := time_in(value):
        return lambda word: _later(word, moment, by_day=":" not in value)
    raise UsageError(
        f"`{name}` cannot be compared with `{value}`; give a number, a date like "
        "2026-03-14, an age like 7d, or one of its values that [values] puts in order"
    )


def _number(word: str) -> float | None:
    return float(word) if _NUMBER.fullmatch(word) else None


def _later(word: str, moment: datetime, *, by_day: bool) -> float | None:
    """Where either has no time of day, days are compared."""
    if not (time := time_in(word)):
        return None
    if by_day or ":" not in word:
        return (time.date() - moment.date()).days
    return (time - moment).total_seconds()
