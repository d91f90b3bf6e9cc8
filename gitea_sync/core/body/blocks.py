"""Which lines of a Markdown text are code, and which are paragraphs.

The parser is slow on dense markup and quadratic on some of it, so its work is counted. The count
depends on the text alone, so every machine gives up on the same texts.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

# One unit is about what it takes to try the block rules on one short line.
_MAX_WORK = 30_000
_PLAIN_LINE = re.compile(
    r"^(?!.*(?:[-?\]]>|</|\|))(?:[A-Za-z]|`[^`\n]|--[a-z]|\*\*\w).*", re.MULTILINE
)
_FENCE = re.compile(r"(?P<lead>[ \t>*+\d.)-]*+)(?P<fence>`{3,}+(?!.*`)|~{3,}+)(?P<info>.*)")
_INDENTED = re.compile(r"(?: {0,3}> ?)*+(?: {4}| {0,3}\t)")


class _TooDenseError(Exception):
    pass


@lru_cache(8)
def parse(text: str) -> "list[tuple[Token, range]] | None":
    """The blocks in order, each with its lines. None if that would take too long."""
    if (work := text.count("\n") / 4 + text.count("|") / 3) > _MAX_WORK:
        return None
    # The parser is slow for each character, and a plain line's words do not shape its block.
    outline = _PLAIN_LINE.sub("x", text)
    try:
        tokens = _parser().parse(outline, {"work": work + len(outline) / 100})
    except _TooDenseError:
        return None
    return [(token, range(*token.map)) for token in tokens if token.map]


def outside_code(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not in a code block, with its index."""
    lines, blocks = text.split("\n"), parse(text)
    if blocks is None:
        return outside_code_by_sight(lines)
    code = {at for token, own in blocks if token.type in ("fence", "code_block") for at in own}
    return ((index, line) for index, line in enumerate(lines) if index not in code)


def outside_code_by_sight(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Without the parser, fences and indents still show where code is."""
    fence, nested = "", False  # The fence that is open, and whether it is in a list or a quote.
    for index, line in enumerate(lines):
        if nested and line[:1] not in " \t>":
            fence, nested = "", False  # The list or quote has ended, and its fence with it.
        match = _FENCE.match(line) if "```" in line or "~~~" in line else None
        is_at_margin = match is not None and match["lead"] in ("", " ", "  ", "   ")
        if fence:
            may_close = match and not match["info"].strip() and (nested or is_at_margin)
            if match and may_close and match["fence"].startswith(fence):
                fence, nested = "", False
        elif match:
            fence, nested = match["fence"], not is_at_margin
        elif not (line.startswith((" ", "\t", ">")) and _INDENTED.match(line)):
            yield index, line


def _count_work(state: "StateBlock", line: int, end: int, _looking_ahead: bool) -> bool:
    """A parser rule that never matches. It is tried wherever a block may start, and so can count
    the parser's work and stop it."""
    work = state.env["work"] + 1 + (state.eMarks[line] - state.bMarks[line]) / 200
    if state.tokens and state.tokens[-1].type == "blockquote_open":
        work += (end - line) / 4  # A quote has just gone through all of these lines.
    if work + len(state.tokens) / 3 > _MAX_WORK:
        raise _TooDenseError
    state.env["work"] = work
    return False


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
    ends = ["paragraph", "reference", "blockquote", "list"]
    parser.block.ruler.before("table", "count_work", _count_work, {"alt": ends})
    return parser
