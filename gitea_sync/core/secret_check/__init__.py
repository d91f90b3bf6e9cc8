"""What must not travel, since both git and Gitea's edit history keep all that reaches them."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, chain
from typing import NamedTuple

from gitea_sync.core.body.blocks import outside_code
from gitea_sync.core.record import Record
from gitea_sync.core.secret_check.forms import ALLOW as ALLOW
from gitea_sync.core.secret_check.forms import by_form
from gitea_sync.core.secret_check.names import named

ALLOW_KEY = "gitea_allow_secrets"
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_LISTED_FLAG = re.compile(r"""["'], ?["'](--?[\w-]{1,40}+)(["'], ?(?=["']))?""")
"""A trace prints a command as a list, such as `['mysql', '--password', '...']`."""
_CONFLICT = re.compile(r"(?:<{7}|>{7})(?: |$)")


class Finding(NamedTuple):
    what: str
    line: int
    """Counted from 1."""
    secret: str
    """It is never shown."""
    others: int = 0
    """How many more the same `--allow-secrets` would let through."""
    where: str = ""

    def __str__(self) -> str:
        return self.what + f" (and {self.others} more further on)" * bool(self.others)


def find(text: str, known: str = "") -> Iterator[Finding]:
    """What looks like a credential, unless `known`, the text at the other end, has it already."""
    if text == known or not (found := sorted(_candidates(text), key=lambda one: one[1])):
        return
    old = {secret for _, _, secret in _candidates(known)}
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    allowed = {number for number, line in enumerate(lines, 1) if ALLOW in line}
    for what, at, secret in found:
        if secret not in old and (line := bisect_right(starts, at)) not in allowed:
            yield Finding(what, line, secret)


def for_a_list(words: str) -> str:
    """Other people's words, for a list that cron may mail, or someone paste into a report."""
    return "(it may have a secret)" if any(find(words)) else words


def conflict_marker(text: str) -> str | None:
    """The first line of a git conflict that stands outside code."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return None
    return next((line for _, line in outside_code(text) if _CONFLICT.match(line)), None)


def words_of(record: Record) -> str:
    """All that a record says, as one text. JSON's escapes are undone, as they hide secrets."""
    fields = (
        f"{name}: {v if isinstance(v, str) else json.dumps(v).encode().decode('unicode_escape')}"
        for name, v in record.fields.items()
    )
    return "\n".join([record.title, *fields, record.text, ""])


def _candidates(text: str) -> Iterator[tuple[str, int, str]]:
    # All of these keep every character in its place. `str.lower` makes two of a dotted capital I.
    text = _COLOUR.sub(lambda colour: " " * len(colour[0]), text)
    text = _LISTED_FLAG.sub(lambda flag: (flag[1] + " " * bool(flag[2])).rjust(len(flag[0])), text)
    lowered = text.replace("\u0130", "i").lower()
    for what, start, end in chain(by_form(text, lowered), named(text, lowered)):
        yield what, start, text[start:end]
