"""A status that a hand-written tracker keeps outside the frontmatter, where no sync reads it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitea_sync.core.body.blocks import outside_code
from gitea_sync.core.fields.status import Vocabulary
from gitea_sync.core.mentions import marks_as_letters
from gitea_sync.files.bugfile import BugFile

_USUAL = Vocabulary()
# `**Status:** Fixed` or `| Status | Fixed |`; or a heading, with the word on its next line.
_LABELLED = re.compile(
    r"""(?imx)
    (?: (?:^[ \t>+\#\d.-]*+|(?<=[|·•,;])[ ]?|[ ](?=\*\*)) [*_]{0,2}
        (?:(?:current|bug|issue|task|ticket)[ ])? (?:status|state) [*_]{0,2}
        (?:[ \xa0]?[:\uff1a|]|[ ][-\u2013\u2014][ ])
      | ^(?:\#{1,6}[ ]|\*\*|(?=\w+\n[-=]{3})) (?:status|state) [*: ]{0,4} \n[\s=-]*+
    )
    (?:[* ]{0,4}+\w++(?:[ ]\w++)?[* ]{0,4}+(?:\u2192|[-=]>))*+  # Of `Open -> Fixed`, the last.
    [^\w\n]{0,12}+ _{0,2} (?P<words>[^\W\d_](?:[^\W_]|[ '\u2019_-](?=[^\W_])){0,40})
    """
)
# What is struck out or not ticked is not the status, and nor are tags and ticks.
_PASSED_OVER = re.compile(
    r"~~[^~\n]{1,40}~~|\[ \][^\[\n]{0,40}(?=\[)|\[[xX]\]|</?[a-z]{1,6}(?: [^<>\n]{0,80})?>"
)
# A table with a column of that name, and its first row.
_COLUMN = re.compile(
    r"(?im)^(?P<before>\|.{0,200}?)(?<=\|)[ *]{0,9}status[ *]{0,9}\|.*\n\|[-:| ]+\n(?P<row>.*)"
)
_LEAD = re.compile(r"(?:(?!##).*\n){0,12}")


class Stray(NamedTuple):
    word: str
    line: int


def stray_status(file: BugFile) -> Stray | None:
    """For a file with no status: the one that its text gives, or else its folder's name."""
    if file.record.status:
        return None
    if re.search("(?i)stat[ue]", file.record.text):
        lines = [line for _, line in outside_code(file.record.text)]
        text = _PASSED_OVER.sub("", "\n".join(lines))
        for word, at in _candidates(text):
            if word:
                return Stray(word, file.line_of(lines[text.count("\n", 0, at)]))
    folders = file.name.split("/")[:-1]
    return next((Stray(name, 1) for name in folders if _USUAL.is_closed(name)), None)


def _candidates(text: str) -> Iterator[tuple[str, int]]:
    """Each word that is labelled as a status, or "" for an unlikely one, and where it stands."""
    lead = _LEAD.match(text)
    for match in _LABELLED.finditer(marks_as_letters(text)):
        # Further down, or in a table, `Status` with an unknown word is more often something else.
        is_plain = lead and match.start() <= lead.end() and not re.search(r"\|| - ", match[0])
        words = text[slice(*match.span("words"))]
        yield _known_start(words) or (words if is_plain else ""), match.start()
    if table := _COLUMN.search(text):
        cell = "".join(table["row"].split("|")[table["before"].count("|") :][:1])
        yield _known_start(" ".join(re.findall(r"[\w'-]+", cell[:40]))), table.start()


def _known_start(phrase: str) -> str:
    """`Fixed` for `Fixed in 1.2`."""
    words = phrase.split()
    starts = (" ".join(words[:count]) for count in range(len(words), 0, -1))
    return next(filter(_USUAL.knows, starts), "")
