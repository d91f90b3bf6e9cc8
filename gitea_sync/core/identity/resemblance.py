"""How alike two records are, for where nothing that cannot recur ties them together."""

from collections import Counter
from collections.abc import Iterable

from gitea_sync.core.issue import shown_title
from gitea_sync.core.record import CREATION_FIELDS, Record, canonical, changed_fields

MOSTLY = 0.5
NEARLY_ALL = 0.8


def shared_words(one: str, other: str) -> float:
    """The share of the longer text's words that the other has too."""
    ours, theirs = Counter(one.split()), Counter(other.split())
    longer = max(ours.total(), theirs.total())
    return (ours & theirs).total() / longer if longer else 1.0


def long_lines(text: str) -> set[str]:
    """The lines that are unlikely to come from a template."""
    return {line for line in text.split("\n") if len(line) > 20 and not line.startswith("#")}


def is_titled(title: str, titles: Iterable[str]) -> bool:
    """Whether one of an issue's titles is this one, perhaps cut short or without its id."""
    return not {title, shown_title(title), title.partition(": ")[2] or title}.isdisjoint(titles)


def bare_title(title: str, bug_id: str) -> str:
    """A title less the id that it starts with."""
    rest = title.removeprefix(f"[{bug_id}]").removeprefix(bug_id)
    return rest.lstrip(" :-") if rest[:1] in (" ", ":") else title


def same_moment(one: Record, other: Record) -> bool:
    """A bare date is shared by all bugs of that day, so only a time of day counts."""
    return ":" in one.word("timestamp") and one.word("timestamp") == other.word("timestamp")


def created_apart(one: Record, other: Record) -> bool:
    """Whether both say when they were created, and disagree. Editors respell the rest of a time."""
    times = ((one.word(name), other.word(name)) for name in CREATION_FIELDS)
    return any(a and b and _digits(a)[:12] != _digits(b)[:12] for a, b in times)


def has_any_change(record: Record, before: Record, after: Record) -> bool:
    """Whether `record` shows a trace of anything that changed from `before` to `after`."""
    if before.title not in (after.title, record.title):
        return True
    for name in changed_fields(before, after):
        if canonical(name, record.fields.get(name)) != canonical(name, before.fields.get(name)):
            return True
    old, new, own = (set(each.text.split("\n")) for each in (before, after, record))
    return bool((new - old) & own or (old - new) - own)


def _digits(time: str) -> str:
    return "".join(filter(str.isdigit, time))
