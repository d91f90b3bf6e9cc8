"""Show text on Gitea as it was meant: ids linked, `<file>` kept, stack frames not references.

A spelling is one such change: a linked id, or an escaped `<` or `#`. Reading undoes it. A person
can type the very same characters on the web, so the marker keeps a tally of those that a push sent.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache

from gitea_sync.core.body import blocks
from gitea_sync.core.body.targets import Links, is_unmistakable_id
from gitea_sync.core.mentions import Mention, mentions
from gitea_sync.core.record import digest

_MAX_DECORATED = 200_000
_MAX_LITERAL = 2000

_PART_OF_MORE_AFTER, _PART_OF_MORE_BEFORE = tuple("./\\#@=:&~!-"), tuple("\\/(@")
"""An id next to one of these is a part of a path, an address or a call."""
_WORTH_PARSING = re.compile(r"<[A-Za-z/?!]|#\d")
# One match is a `keep` (an escape, code or a link, which stays as it is), a `tag` that Gitea would
# swallow, or the `#` of a stack `frame` that it would link to an issue.
# The first line only lets the search skip quickly to where one of these can start.
_INLINE = re.compile(
    r"""
    (?=[\\`<\[\#hw]|^[ \t>])
    (?:
      (?P<keep>
          \\.
        | (?<!`)(?P<ticks>`+)(?!`).{1,2000}?(?<!`)(?P=ticks)(?!`)
        | <[A-Za-z][\w+.-]+:(?!:)[^<>\s]*> | <[\w.+-]+@[\w.-]+>
        | \[(?:[^\[\]]|\[[^\[\]]{0,300}+\]){0,500}+\](?:\([^)]{0,1000}+\)|\[[^\]]{0,100}+\])
        | \[[\w.-]{1,100}\] | \[\[[^\[\]\n<]{1,300}+\]\]
        | (?:https?://|www\.)[^\s<]+
      )
    | (?P<tag><(?:/?(?P<name>[A-Za-z][\w-]*)(?=[\s/>])[^<>]{0,500}>|(?=[?!][^>]{0,500}+>)))
    | (?P<frame>
          (?<![\w&/])\#(?=\d+(?:[ \t]+0x[0-9a-fA-F]|:[ ]0x))
        | (?:(?<=\[[ xX]\][ ])|(?<=[Ff]rame[ ]))\#(?=\d+[: ]+\S)
        | ^[ \t>]*\#(?=\d+(?:[ ]{2,}\S|[ ]\S{1,200}[ ](?:\(|\S{1,200}:\d)))
      )
    | <
    )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_LITERAL = re.compile(r"<!--|<(a|code|kbd|pre|tt|samp)\b[^<>]*+>")
_CLOSING_TAG = re.compile(r"</(\w++)>")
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
LESS_THAN = "&#060;"
NUMBER_SIGN = "<span>#</span>"
_LINK = r"\[(?P<name>[\w.-]{1,100})\]\(<(?P<url>https?://[^<>\s]{1,500}/issues/\d+)>\)"
_NAME_AT_END = re.compile(r"[\w.-]{1,100}\Z")
_OUR_LINK = re.compile(_LINK)
SPELLING = re.compile(f"{_LINK}|{LESS_THAN}|{NUMBER_SIGN}")
_REPOSITORY = re.compile(r'(?:href="|\]\(<)(https?://[^<>"\s]{1,500}?)/(?:src/branch|issues)/')


def decorate(text: str, links: Links) -> str | None:
    """The text as Gitea should get it, or None if `restore` would not give it back."""
    shown = text
    ids = ids_in(text, links)
    if len(text) <= _MAX_DECORATED and (ids or _WORTH_PARSING.search(text)):
        closed = set(_CLOSING_TAG.findall(text))
        lines, parts, done = text.split("\n"), [], 0
        for start, end in _prose_blocks(text, closed):
            block = "\n".join(lines[start:end])
            named = ids_in(block, ids) if ids else {}
            parts += [*lines[done:start], _decorated(block, closed, named)]
            done = end
        shown = "\n".join(parts + lines[done:])
    return shown if restore(shown) == text else None


def ids_in(text: str, links: Links) -> dict[str, str]:
    """The addresses of the ids that are in `text`, in prose or not, and are no ordinary words."""
    # Each word is looked at once, and most are letters alone.
    words = " ".join(word for word in set(text.split()) if not word.isalpha())
    found = mentions(words, lambda word: is_unmistakable_id(word) and links.get(word))
    return {mention.word: links.get(mention.word) or "" for mention in found}


def without_code(text: str) -> str:
    """The text less its code blocks and code spans, in which Gitea links nothing."""
    return re.sub(r"`[^`\n]*`", "", "\n".join(line for _, line in blocks.outside_code(text)))


def people_mentioned(text: str) -> set[str]:
    """The logins that Gitea would notify if `text` were a new issue."""
    prose = without_code(text) if "@" in text else ""
    return {name.lower() for name in re.findall(r"(?<![^\s(\[])@(\w[\w.-]*\w|\w)", prose)}


def _decorated(block: str, closed: Collection[str], links: Mapping[str, str]) -> str:
    pieces, done = [], 0
    while match := _INLINE.search(block, done):
        end = _literal_end(block, match.start())
        shown = block[match.start() : end] if end else _shown(match, closed)
        pieces += [_linked(block, done, match.start(), links), shown]
        done = end or match.end()
    return "".join([*pieces, _linked(block, done, len(block), links)])


def _linked(block: str, start: int, end: int, links: Mapping[str, str]) -> str:
    """A stretch of plain words. "bug-1/bug-2" is two mentions, and "bug-1/notes.txt" a path."""
    words = block[start:end]
    runs: list[list[Mention]] = []
    for mention in mentions(words, links.__contains__) if links else ():
        if runs and words[runs[-1][-1].end : mention.start] == "/":
            runs[-1].append(mention)
        else:
            runs.append([mention])
    pieces, done = [], 0
    for run in runs:
        first, last = run[0].start, run[-1].end
        if not (
            block.endswith(_PART_OF_MORE_AFTER, 0, start + first)
            or block.startswith(_PART_OF_MORE_BEFORE, start + last)
        ):
            linked = (linked_id(words[one.start : one.end], links[one.word]) for one in run)
            pieces += [words[done:first], "/".join(linked)]
            done = last
    return "".join([*pieces, words[done:]])


def _literal_end(block: str, start: int) -> int | None:
    """The end of a comment that starts here, or of an element such as `<code>`."""
    if not (opening := _LITERAL.match(block, start)):
        return None
    closing = f"</{opening[1]}>" if opening[1] else "-->"
    at = block.find(closing, opening.end(), opening.end() + _MAX_LITERAL + len(closing))
    return at + len(closing) if at >= 0 else None


def _shown(match: re.Match[str], closed: Collection[str]) -> str:
    if match["tag"] and not _is_intended_html(match["name"] or "", closed):
        return LESS_THAN + match[0][1:]
    return match[0][:-1] + NUMBER_SIGN if match["frame"] else match[0]


def _is_intended_html(name: str, closed: Collection[str]) -> bool:
    """Whether a tag is markup, like `<b>` with its `</b>`, and no placeholder like `<file>`.

    `closed` names the closing tags of the whole text.
    """
    return name.lower() in _VOID_TAGS or (name.lower() in _PAIRED_TAGS and name in closed)


def _prose_blocks(text: str, closed: Collection[str]) -> Iterator[tuple[int, int]]:
    """Line ranges of paragraphs, headings and table rows, in order and without overlap."""
    done = 0
    for block, lines in blocks.parse(text) or ():
        # A line that starts with `<file>` is an HTML block to Markdown, but not to its author.
        tag = block.type == "html_block" and re.match(r"\s*</?([A-Za-z][\w-]*)", block.content)
        is_prose = block.type == "inline" or (tag and not _is_intended_html(tag[1], closed))
        if is_prose and lines.start >= done:
            yield lines.start, (done := lines.stop)


def plain(match: re.Match[str]) -> str:
    """What a match of `SPELLING` stands for."""
    return match["name"] or ("<" if match[0] == LESS_THAN else "#")


def restore(shown: str) -> str:
    """Undo every spelling, whoever wrote it.

    A text is sent with display changes only if this gives it back, so that it can be read even
    after its marker, which tallies them, has been deleted.
    """
    text = _OUR_LINK.sub(r"\1", shown) if "](<" in shown else shown
    return text.replace(LESS_THAN, "<").replace(NUMBER_SIGN, "#")


def link(name: str, url: str) -> str:
    return f"[{name}](<{url}>)"


def linked_id(word: str, url: str) -> str:
    """Every release undoes only a name with no combining mark, so the link starts after those."""
    end = _NAME_AT_END.search(word)
    return word[: end.start()] + link(end[0], url) if end else word


def tally(shown: str) -> dict[str, int]:
    """How often each spelling occurs, as the marker records it."""
    return dict(Counter(tally_key(match[0]) for match in SPELLING.finditer(shown)))


def undecorated(
    shown: str, made: Mapping[str, int] | None, text_hash: str, home: str | tuple[str, ...]
) -> str:
    """An issue's text as the file would have it.

    `made` is the tally of what was sent, and `text_hash` the hash of the text before that. The
    first release kept no tally. For its issues, a link can be ours only if it starts with `home`.
    """
    found = list(SPELLING.finditer(shown))
    if made is None:
        ours = [m for m in found if not m["name"] or is_unmistakable_id(m["name"])]
        if digest(text := _restored(shown, ours)) == text_hash:
            return text
        ours = [match for match in ours if not match["url"] or match["url"].startswith(home)]
        in_doubt = {match[0] for match in ours}
    else:
        ours = [match for match in found if tally_key(match[0]) in made]
        counts = Counter(match[0] for match in ours)
        in_doubt = {spelling for spelling in counts if counts[spelling] > made[tally_key(spelling)]}
    if in_doubt:
        # It occurs more often than we wrote it. Ours are those that we would write again.
        places = _places_decorated(shown, ours)
        ours = [m for at, m in _placed(ours) if m[0] not in in_doubt or at in places]
    return _restored(shown, ours)


def homes(home: str, generated: Sequence[str]) -> tuple[str, ...]:
    """Where our links may lead. The header and footer show the address from before a move."""
    return home, *(f"{url}/issues/" for line in generated for url in _REPOSITORY.findall(line))


def _places_decorated(shown: str, ours: list[re.Match[str]]) -> set[int]:
    """Where, in the text with `ours` undone, a push would put a spelling."""
    text = _restored(shown, ours)
    # The spellings that are left are people's, and would make `decorate` give up.
    masked = SPELLING.sub(lambda match: f"`{'x' * (len(match[0]) - 2)}`", text)
    again = decorate(masked, {m["name"]: m["url"] for m in ours if m["name"]}) or ""
    return {at for at, _ in _placed(list(SPELLING.finditer(again)))}


def _placed(matches: list[re.Match[str]]) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match with the place that it has once all of them are undone."""
    shrunk = 0
    for match in matches:
        yield match.start() - shrunk, match
        shrunk += len(match[0]) - len(plain(match))


def _restored(shown: str, matches: list[re.Match[str]]) -> str:
    starts = {match.start() for match in matches}
    return SPELLING.sub(lambda m: plain(m) if m.start() in starts else m[0], shown)


@lru_cache(1024)  # The same few escapes make up nearly all spellings.
def tally_key(spelling: str) -> str:
    """What the marker's tallies know a spelling or a tag by."""
    return digest(spelling)[:6]
