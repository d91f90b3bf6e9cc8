"""Find the links of a text that lead to files: in Markdown, in HTML and in wiki style."""

import html
import re
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import NamedTuple
from urllib.parse import unquote

from gitea_sync.core.body import blocks

_MAX_TEXT = 200_000
_MAX_LITERAL = 2000
_WORTH_PARSING = re.compile(r"\]\((?!<?https?:)|\[\[|\]:|(?i:href|src|poster)\s?=")
_DESTINATION = r"<[^<>\n]{1,500}+>|(?:\\.|[^\s()<\\]|\([^\s()]{0,100}+\)){1,500}+"
_TOKEN = re.compile(
    rf"""
      \\[^\w\s]
    | (?<!`)(?P<ticks>`++).{{1,2000}}?(?<!`)(?P=ticks)(?!`)
    | (?P<literal><!--|<(?P<element>code|kbd|pre|tt|samp)\b)
    | (?P<tag><(?i:a|img|video|audio)\s[^<>]{{0,1000}}+>)
    | !?\[\[(?P<wiki>[^\[\]\n]{{1,300}}+)\]\](?![(\[])
    | ^[ \t>*+-]{{0,20}}+\[(?!\^)[^\[\]]{{1,200}}+\]:\s{{0,20}}+
      (?P<defined>{_DESTINATION})(?=[ \t]{{0,20}}+(?:$|["'(]))
    | (?P<open>!?\[)
    | (?P<close>\])(?:\(\s{{0,20}}+(?P<inline>{_DESTINATION})(?=\s{{0,20}}+[)"'(]))?
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_ATTRIBUTE = re.compile(
    r"""(?<=\s)(href|src|poster)\s?=\s?(?:"([^"]+)"|'([^']+)'|([^\s"'>]+?)(?=\s|/?>))""",
    re.IGNORECASE,
)
_ELSEWHERE = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//|/?attachments/[0-9a-f-]{36}")
_ENTITY_OR_FRAGMENT = re.compile(r"&#\w{1,8};|(#)")
_MEDIA = re.compile(r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|ico|mp4|webm|mov|mp3|ogg|wav)\Z", re.I)


class Link(NamedTuple):
    """What stands from `start` to `end` is a whole wiki link, or else just the path of a link."""

    start: int
    end: int
    target: str
    """The path as it is meant, with its escapes undone. For a wiki link, all that it encloses."""
    embedded: bool
    wiki: bool = False


def links_in(text: str) -> Iterator[Link]:
    """In order. Code has none, and an address on some server is no link to a file."""
    if len(text) > _MAX_TEXT or not _WORTH_PARSING.search(text):
        return
    lines = text.split("\n")
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    filled = (index for index, line in blocks.outside_code(text) if line.strip())
    for _, run in groupby(enumerate(filled), key=lambda pair: pair[1] - pair[0]):
        indexes = [index for _, index in run]
        yield from links_in_line(text, starts[indexes[0]], starts[indexes[-1] + 1] - 1)


def is_media(path: str) -> bool:
    return _MEDIA.search(path) is not None


def links_in_line(text: str, at: int = 0, end: int = _MAX_TEXT) -> Iterator[Link]:
    """For what has no blocks: the value of a field, or one paragraph of a text."""
    opened: list[bool] = []
    """For each open bracket, whether it starts an image."""
    while match := _TOKEN.search(text, at, end):
        at = match.end()
        if match["literal"]:
            closing = f"</{match['element']}>" if match["element"] else "-->"
            at = max(at, text.find(closing, at, at + _MAX_LITERAL))
        elif match["tag"]:
            for attribute in _ATTRIBUTE.finditer(text, *match.span()):
                span = attribute.span(attribute.lastindex or 0)
                yield from _path_at(text, *span, embedded=attribute[1].lower() != "href")
        elif match["wiki"]:
            yield Link(*match.span(), match["wiki"], match[0][0] == "!", wiki=True)
        elif match["defined"]:
            yield from _path_at(text, *match.span("defined"), embedded=None)
        elif match["open"]:
            opened.append(match["open"] == "![")
        elif match["close"] and opened:
            is_image = opened.pop()
            if match["inline"]:
                yield from _path_at(text, *match.span("inline"), embedded=is_image)


def _path_at(text: str, start: int, end: int, *, embedded: bool | None) -> Iterator[Link]:
    """A definition does not say whether it is for an image, so its file's type decides."""
    if text[start] == "<":
        start, end = start + 1, end - 1
    fragments = (m.start() for m in _ENTITY_OR_FRAGMENT.finditer(text, start, end) if m[1])
    end = next(fragments, end)
    meant = html.unescape(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", text[start:end]))
    if (path := unquote(meant.partition("?")[0])) and not _ELSEWHERE.match(meant):
        yield Link(start, end, path, is_media(path) if embedded is None else embedded)
