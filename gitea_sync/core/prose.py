"""Show text on Gitea as it was meant: ids linked, `<file>` kept, stack frames not references."""

import re
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from gitea_sync.core.spellings import LESS_THAN, NUMBER_SIGN, link, restore

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_MAX_DECORATED = 200_000

_WORDS = r"(?<![\w./\\#@=:&~!-])\w[\w./-]{0,300}(?<![.-])(?![\w\\/(@]|[.-]+\w)"
_NAME = re.compile(r"\w[\w.-]*")
_WORTH_PARSING = re.compile(r"<[A-Za-z/?!]|#\d")
_INLINE = r"""
    (?=[\\`<\[\#hw]|^[ \t>]|{first})
    (?:
      (?P<keep>
          \\.
        | (?<!`)(?P<ticks>`+)(?!`).{{1,2000}}?(?<!`)(?P=ticks)(?!`)
        | <!--.{{0,2000}}?-->
        | <(?P<literal>a|code|kbd|pre|tt|samp)\b[^<>]*>.{{0,2000}}?</(?P=literal)>
        | <[A-Za-z][\w+.-]+:(?!:)[^<>\s]*> | <[\w.+-]+@[\w.-]+>
        | \[(?:[^\[\]]|\[[^\[\]]{{0,300}}\]){{0,500}}\](?:\([^)]{{0,1000}}\)|\[[^\]]{{0,100}}\])
        | \[[\w.-]{{1,100}}\]
        | (?:https?://|www\.)[^\s<]+
      )
    | (?P<tag><(?:/?(?P<name>[A-Za-z][\w-]*)(?=[\s/>])[^<>]{{0,500}}>|(?=[?!].{{0,500}}>)))
    | (?P<frame>
          (?<![\w&/])\#(?=\d+(?:[ \t]+0x[0-9a-fA-F]|:[ ]0x))
        | (?:(?<=\[[ xX]\][ ])|(?<=[Ff]rame[ ]))\#(?=\d+[: ]+\S)
        | ^[ \t>]*\#(?=\d+(?:[ ]{{2,}}\S|[ ]\S{{1,200}}[ ](?:\(|\S{{1,200}}:\d)))
      )
    | (?P<words>(?={first}){words})
    )
"""
_PLAIN_LINE = re.compile(
    r"^(?!.*(?:[-?\]]>|</|\|))(?:[A-Za-z]|`[^`\n]|--[a-z]|\*\*\w).*", re.MULTILINE
)
_VOID_TAGS = frozenset(["br", "hr", "img", "wbr"])
_PAIRED_TAGS = frozenset(
    [
        "a", "abbr", "b", "blockquote", "caption", "center", "cite", "code", "dd", "del",
        "details", "div", "dl", "dt", "em", "figcaption", "figure", "h1", "h2", "h3", "h4", "h5",
        "h6", "i", "ins", "kbd", "li", "mark", "ol", "p", "picture", "pre", "q", "s", "samp",
        "small", "span", "strike", "strong", "sub", "summary", "sup", "table", "tbody", "td",
        "tfoot", "th", "thead", "tr", "tt", "u", "ul", "var", "video",
    ]
)  # fmt: skip


def decorate(text: str, links: Mapping[str, str]) -> str | None:
    """The text as Gitea should get it, or None if `restore` would not give it back."""
    shown = text
    ids = mentions(text, links)
    if len(text) <= _MAX_DECORATED and (ids or _WORTH_PARSING.search(text)):
        inline = _inline(frozenset(name[0] for name in ids))
        lines = text.split("\n")
        for start, end in reversed(prose_blocks(text)):
            block = "\n".join(lines[start:end])
            lines[start:end] = [inline.sub(lambda match: _shown(match, text, links), block)]
        shown = "\n".join(lines)
    return shown if restore(shown) == text else None


def mentions(text: str, ids: Mapping[str, object]) -> set[str]:
    """The ids that occur in `text`, in prose or not."""
    names = {name.rstrip(".-") for name in set(_NAME.findall(text))} if ids else set()
    return {name for name in names if name in ids}


def outside_code(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is not in a code block, with its index."""
    code: set[int] = set()
    for token in _blocks(text):
        if token.map and token.type in ("fence", "code_block"):
            code.update(range(*token.map))
    return ((index, line) for index, line in enumerate(text.split("\n")) if index not in code)


def people_mentioned(text: str) -> set[str]:
    """The logins that Gitea would notify if `text` were a new issue."""
    if "@" not in text:
        return set()
    prose = re.sub(r"`[^`\n]*`", "", "\n".join(line for _, line in outside_code(text)))
    return {name.lower() for name in re.findall(r"(?<![^\s(\[])@(\w[\w.-]*\w|\w)", prose)}


def _shown(match: re.Match[str], text: str, links: Mapping[str, str]) -> str:
    found = match[0]
    if match["tag"]:
        return found if _is_intended_html(match["name"], text) else LESS_THAN + found[1:]
    if match["frame"]:
        return found[:-1] + NUMBER_SIGN
    if match["words"]:
        # "bug-1/bug-2" is two mentions, "bug-1/notes.txt" a path.
        names = found.split("/")
        if all(_links_in_prose(name, links) for name in names):
            return "/".join(link(name, links[name]) for name in names)
    return found


def _links_in_prose(name: str, links: Mapping[str, str]) -> bool:
    """An id such as `12` or `crash` is also an ordinary word, and is left alone."""
    return name in links and not name.isalpha() and any(map(str.isalpha, name))


def _is_intended_html(name: str | None, text: str) -> bool:
    if name is None:
        return False
    if name.lower() in _VOID_TAGS:
        return True
    return name.lower() in _PAIRED_TAGS and f"</{name}>" in text


@lru_cache(8)
def prose_blocks(text: str) -> tuple[tuple[int, int], ...]:
    """Line ranges of paragraphs, headings and table rows, in order and without overlap."""
    done, ranges = 0, []
    for token in _blocks(text):
        if not token.map or token.map[0] < done:
            continue
        if token.type == "html_block":
            # A line that starts with `<file>` is an HTML block to Markdown, but not to its author.
            tag = re.match(r"\s*</?([A-Za-z][\w-]*)", token.content)
            if not tag or _is_intended_html(tag[1], text):
                continue
        elif token.type != "inline":
            continue
        done = token.map[1]
        ranges.append((token.map[0], done))
    return tuple(ranges)


@cache
def _inline(initials: frozenset[str]) -> re.Pattern[str]:
    """Only words that start like a mentioned id are looked at, which spares most of them."""
    first = f"[{re.escape(''.join(sorted(initials)))}]" if initials else "(?!)"
    pattern = _INLINE.format(first=first, words=_WORDS)
    return re.compile(pattern, re.VERBOSE | re.DOTALL | re.MULTILINE)


def _blocks(text: str) -> "list[Token]":
    """The parser is slow for each character, and a plain line's words do not shape its block."""
    return _parser().parse(_PLAIN_LINE.sub("x", text))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable(["inline", "text_join"])
