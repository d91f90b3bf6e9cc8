"""The sections of a bug's text: reading one by its name, and writing one while the rest stays."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitea_sync.core.body.blocks import outside_code_by_sight
from gitea_sync.core.mentions import composed
from gitea_sync.core.record import clean_text, word_key
from gitea_sync.errors import UsageError

_HASHES = re.compile(r" {0,3}(#{1,6})[ \t\xa0]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(?:(=+)|-{2,})[ \t]*")
# Some tools find a section by a pair of comments around its words, so those must stay.
_WRAPPER = re.compile(r"<!-- \S*BEGIN -->\n<!-- \S*END -->")
_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)]) ")
_TO_DO = re.compile(r"(?:^[\W\d_]*|:[\s*_]+)(?:TODO|TBD)(?![^\W_])")
_PROMPT = re.compile(
    r"_[^_\n]+_|\*[^*\n]+\*|<[^:>]+>|<!--((?!-->).)*-->|\W*+(todo|tbd)?\W*", re.S | re.I
)


class Section(NamedTuple):
    name: str
    level: int
    """That of its heading. A heading above the text's usual level counts as of that level."""
    start: int
    """The index of its heading's line."""
    body: range
    """The lines from its first word to its last. With no words, it is empty below the heading."""

    def text(self, lines: Sequence[str]) -> str:
        return "\n".join(lines[self.body.start : self.body.stop]).rstrip()


def key(name: str) -> str:
    """`root_cause` names `**Root Cause:**`."""
    return word_key(composed(name).casefold()).strip("*:")


def outline(lines: list[str]) -> list[Section]:
    """All sections, nested ones too."""
    found = list(_headings(lines))
    if found and found[0][1:3] == (1, 0) and not (found[1:] and found[1][1] == 1):
        del found[0]  # It repeats the title.
    levels = [level for _, level, _, _ in found]
    top = 2 if 2 in levels and levels[0] > 1 else next(iter(levels), 0)
    sections, ends = [], [len(lines)] * 7
    for name, level, start, below in reversed(found):
        level = max(level, top)
        used = [index for index in range(below, ends[level]) if lines[index].strip()]
        if used[1:] and _WRAPPER.fullmatch(f"{lines[used[0]]}\n{lines[used[-1]]}"):
            below, used = used[0] + 1, used[1:-1]
        body = range(used[0], used[-1] + 1) if used else range(below, below)
        sections.append(Section(name, level, start, body))
        ends[level:] = [start] * (7 - level)
    return sections[::-1]


def _headings(lines: list[str]) -> Iterator[tuple[str, int, int, int]]:
    """Each one's words, level, first line and the line below it."""
    above = None
    for index, line in outside_code_by_sight(lines):
        if match := _HASHES.match(line):
            words, _, last = match[2].rstrip().rpartition(" ")
            name = match[2] if last.strip("#") or not words else words
            yield name.strip(), len(match[1]), index, index + 1
        elif above == index - 1 and (underline := _UNDERLINE.fullmatch(line)):
            yield lines[index - 1].strip(), 1 if underline[1] else 2, index - 1, index + 1
        elif line[:1].isalpha() and not (index and lines[index - 1].strip()):
            above = index


def outermost(lines: list[str], name: str | None = None) -> list[Section]:
    """Or those of one `name`. A nested one then counts only if no outer one has the name."""
    found = [each for each in outline(lines) if name is None or key(each.name) == key(name)]
    top = min((section.level for section in found), default=0)
    return [section for section in found if section.level == top]


def of(text: str) -> dict[str, str]:
    """The text under each outermost heading, in order. A heading that recurs has all its texts."""
    lines, texts = text.split("\n"), dict[str, list[str]]()
    for section in outermost(lines):
        texts.setdefault(section.name, []).append(section.text(lines))
    return {name: "\n\n".join(filter(None, parts)) for name, parts in texts.items()}


def is_placeholder(text: str) -> bool:
    """Whether a section is empty, is only a prompt such as `_Not recorded._`, or has a TODO."""
    lines = (line for _, line in outside_code_by_sight(text.split("\n")))
    return bool(_PROMPT.fullmatch(text)) or any(map(_TO_DO.search, lines))


class Shape(NamedTuple):
    """How a folder's bugs are usually divided."""

    names: Sequence[str] = ()
    level: int = 2
    has_gap: bool = False
    """Whether a blank line follows a heading."""

    def heading(self, name: str, level: int = 0) -> str:
        usual = (each for each in self.names if key(each) == key(name))
        return f"{'#' * (level or self.level)} {next(usual, name)}"


def written(text: str, name: str, words: str, shape: Shape, joint: str | None = None) -> str:
    """The text with `words` as that section, which is added if it is missing.

    With a `joint`, the words are added to the section. An empty one chooses the line breaks.
    """
    if not outermost(lines := text.split("\n"), name):
        lines = _with_heading(lines, name, shape)
    if len(found := outermost(lines, name)) != 1:
        cause = "stands twice in the bug" if found else "cannot be added as a heading"
        raise UsageError(f"`{name}` {cause}; edit the file")
    (section,) = found
    words, (start, stop) = _nested(words, section), (section.body.start, section.body.stop)
    if joint is not None and section.body:
        old = "\n".join(lines[start:stop])
        is_one_list = _ITEM.match(words) and any(
            map(_ITEM.match, old.split("\n\n")[-1].split("\n"))
        )
        words = old + (joint or "\n" * (1 if is_one_list else 2)) + words if words else old
    new = words.split("\n") if words else []
    if new and not section.body:
        is_tight = stop < len(lines) and bool(lines[stop].strip())
        new = [*[""] * shape.has_gap, *new, *[""] * is_tight]
    if (len(new), "End") not in outside_code_by_sight([*new, "End"]):
        raise UsageError(
            f"the text for `{name}` opens a code fence and does not close it; close it"
        )
    return clean_text("\n".join([*lines[:start], *new, *lines[stop:]]))


def _with_heading(lines: list[str], name: str, shape: Shape) -> list[str]:
    """It goes above the first section that usually follows it, or else at the end."""
    usual, sections = [*map(key, shape.names), key(name)], outermost(lines)
    later = usual[usual.index(key(name)) + 1 :]
    heading = shape.heading(name, sections[0].level if sections else 0)
    at = next((section.start for section in sections if key(section.name) in later), None)
    return [*lines, "", heading] if at is None else [*lines[:at], heading, "", *lines[at:]]


def _nested(words: str, section: Section) -> str:
    """The words less the section's own heading, and with their other headings below its level."""
    lines = clean_text(words).split("\n")
    found = list(_headings(lines))
    if found and found[0][2] == 0 and key(found[0][0]) == key(section.name):
        lines = clean_text("\n".join(lines[found[0][3] :])).split("\n")
        found = list(_headings(lines))
    deeper = section.level + 1 - min((level for _, level, _, _ in found), default=7)
    for name, level, start, below in reversed(found) if deeper > 0 else ():
        lines[start:below] = [f"{'#' * min(level + deeper, 6)} {name}"]
    return "\n".join(lines)
