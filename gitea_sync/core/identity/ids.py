"""Ids: their one spelling, their number, their short form and their order."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from gitea_sync.core.mentions import composed as composed


def stem(name: str) -> str:
    """A bug file's name, less its folder and `.md`: the id of a file that has no `id` field."""
    return composed(name.rpartition("/")[2][: -len(".md")]).strip() or name


_NUMBER = re.compile(r"(\d{1,15})")
_NUMBERED = re.compile(
    r"""(?x)
    (?!\d{4}-\d\d-\d\d)                                   # A date is no count.
    (\D*(?:\d[^\W_]*[-_.](?:[^\W\d_]+[-_.])?)??)          # bug-, k8s- or e2e-test-
    (\d{1,15}(?:\.\d{1,15})*)(?![^\W_]|-\d+$)             # In 2026-003 the year is the prefix.
    """
)


class IdParts(NamedTuple):
    """An id, or a file's name that starts with one: `BUG-`, `007.2` and `-slow-start`."""

    prefix: str
    digits: str
    rest: str

    @property
    def count_digits(self) -> str:
        """The digits that are counted up for a new bug, so not those of a subtask."""
        return self.digits.partition(".")[0]


def id_parts(bug_id: str) -> IdParts | None:
    """The one reader of an id's number, in the digits of any script. None if the id has none."""
    match = _NUMBERED.match(bug_id)
    return IdParts(match[1], match[2], bug_id[match.end() :]) if match else None


def number_in(bug_id: str) -> str | None:
    """What a person would call its number: `7` for `BUG-007`, and `4.2` for `task-4.2`."""
    parts = id_parts(bug_id)
    return parts and ".".join(str(int(part)) for part in parts.digits.split("."))


def leading_number(name: str) -> int | None:
    """The 12 of `12-slow-start.md`, which is how tools that mirror a tracker name its issues."""
    parts = id_parts(name)
    return int(parts.count_digits) if parts and not parts.prefix else None


def import_number(bug_id: str, pattern: str) -> int | None:
    """The issue whose import gets this id, by a `pattern` such as `issue-{number}`."""
    before, after = re.split(r"\{.*\}", pattern)
    digits = _NUMBER.fullmatch(bug_id.removeprefix(before).removesuffix(after))
    return int(digits[0]) if digits and pattern.format(number=int(digits[0])) == bug_id else None


def short_id(bug_id: str) -> str:
    """An id that is a file's name, less the words from its title: `0012` for `0012-slow-start`."""
    if "--" in bug_id[1:]:
        return bug_id[: bug_id.index("--", 1)]
    parts = id_parts(bug_id)
    has_words = parts and re.match(r"[\s_-][\d\s_-]*[^\W\d_]", parts.rest)
    return parts.prefix + parts.digits if parts and has_words else bug_id


def whole_ids(ids: Iterable[str]) -> dict[str, str]:
    """`TERM-001-resize-the-pane` by `TERM-001`, where just one id starts so."""
    shorts = {bug_id: short_id(bug_id) for bug_id in ids}
    counts = Counter(shorts.values())
    return {s: whole for whole, s in shorts.items() if counts[s] == 1 and s != whole}


def natural_order(bug_id: str) -> list[str | int]:
    """Sorts bug-9 before bug-10."""
    return [int(part) if at % 2 else part for at, part in enumerate(_NUMBER.split(bug_id.lower()))]


def id_shape(bug_id: str) -> str:
    """What ids of one pattern have in common: `bug-0` for `BUG-12` and for `bug-7`."""
    return _NUMBER.sub("0", bug_id.lower())
