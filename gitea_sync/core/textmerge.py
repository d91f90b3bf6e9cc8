"""A three-way merge of lines, with the rules of `git merge-file`."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

_MANY_LINES = 2000


class Hunk(NamedTuple):
    base: Sequence[str]
    local: Sequence[str]
    remote: Sequence[str]

    @property
    def clashes(self) -> bool:
        return self.base != self.local != self.remote != self.base

    def merged(self, *, prefer_local: bool) -> Sequence[str]:
        if self.clashes:
            return self.local if prefer_local else self.remote
        return self.remote if self.local == self.base else self.local


def hunks(base: list[str], local: list[str], remote: list[str]) -> Iterator[Hunk]:
    """Cut the three versions at the lines that neither side has touched."""
    in_local, in_remote = matches(base, local), matches(base, remote)
    b = left = right = 0
    for index, line in enumerate(base):
        if index in in_local and index in in_remote:
            to_left, to_right = in_local[index], in_remote[index]
            if (b, left, right) != (index, to_left, to_right):
                yield Hunk(base[b:index], local[left:to_left], remote[right:to_right])
            yield Hunk([line], [line], [line])
            b, left, right = index + 1, to_left + 1, to_right + 1
    if base[b:] or local[left:] or remote[right:]:
        yield Hunk(base[b:], local[left:], remote[right:])


def matches(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each line of `old` that survives, its index in `new`."""
    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[~i] != new[~i]), shortest - head)
    middle_old, middle_new = old[head : len(old) - tail], new[head : len(new) - tail]
    # Without its junk heuristic, difflib is quadratic on long runs of equal lines.
    matcher = SequenceMatcher(None, middle_old, middle_new, len(middle_new) > _MANY_LINES)
    found = {i: i for i in range(head)}
    for start_old, start_new, size in matcher.get_matching_blocks():
        found |= {head + start_old + i: head + start_new + i for i in range(size)}
    return found | {len(old) - 1 - i: len(new) - 1 - i for i in range(tail)}
