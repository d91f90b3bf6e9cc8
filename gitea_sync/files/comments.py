"""Copies of an issue's comments and attachments, quoted so that they are plainly others' words.

Whatever a person has typed into a copy is on no server. So each section has a seal, the checksum
of its lines, and a section with words that its seal does not cover is left as it is.
"""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby

from gitea_sync.core.issue import Attachment, Comment
from gitea_sync.core.record import clean_text, digest, unix_lines
from gitea_sync.files.folder import COMMENTS

NOTICE = "<!-- Copied from Gitea by gitea-sync. To reply, run `gitea-sync comment`. -->"
_NOTICES = (NOTICE, "<!-- Copied from Gitea by gitea-sync. Edits here are overwritten. -->")
"""Stored copies may have the second."""
WITHHELD = "*(This line looks like a credential, and is left on Gitea.)*"
TOP, ISSUE = -1, 0
"""The keys of the two sections that are not a comment, which has its id as its key."""

TITLE = "# Comments on "
_HEADING = re.compile(
    r"## (?:Attached to \[the issue\]|(?P<who>.{1,200}), \[(?P<when>[\d :-]{16}) UTC\])"
    r"\((?P<url>\S{1,500}/issues/(?P<issue>\d{1,15})(?:#issuecomment-(?P<id>\d{1,15}))?)\)"
)
_SEAL = re.compile(r"<!--gs:[0-9a-f]{12}-->")
_ATTACHED = re.compile(
    r"- Attached: \[(?P<name>(?:\\.|[^\\\]])*+)\]\(<(?P<url>[^<>]*+)>\), "
    r"(?P<size>[\d,]{1,25}) bytes?"
)
_UPLOAD = re.compile(r"""(\]\(<?|\b(?:src|href)=["']?|\]: *)/?(attachments/[0-9a-f-]{36})""")
_HOME = re.compile(r"(?:https?://[\w.:/~-]{1,200}?)?/?(?=issues/\d|attachments/)")
"""This start of an address changes when the repository moves."""
_WRAPPED = r"""\s*+[\w+/=.-]{16,}+["',;\s]*"""


@dataclass
class CopySection:
    """Its `lines` start with the heading."""

    heading: re.Match[str] | None = None
    lines: list[str] = field(default_factory=list)

    @property
    def quote(self) -> list[str]:
        """The first quoted lines. Any later ones are part of what a person has typed."""
        runs = groupby(self.lines, lambda line: line.startswith(">"))
        return next((list(lines) for is_quoted, lines in runs if is_quoted), [])

    @property
    def attachments(self) -> list[dict[str, object]]:
        return [
            {
                "name": re.sub(r"\\(.)", r"\1", match["name"]),
                "size": int("0" + match["size"].replace(",", "")),
                "url": match["url"],
            }
            for match in filter(None, map(_ATTACHED.fullmatch, self.lines))
        ]


@dataclass(frozen=True)
class Thread:
    """All that Gitea has for one copy."""

    url: str
    attachments: Sequence[Attachment] = ()
    comments: Sequence[Comment] = ()


def copy_name(bug_id: str) -> str:
    """A stored format: another name would leave the old copy behind."""
    stem = re.sub(r"[^\w.-]+", "-", bug_id).strip(".-_")[:60] or "bug"
    return f"{COMMENTS}/{stem}.md" if stem == bug_id else f"{COMMENTS}/{stem}-{digest(bug_id)}.md"


def is_copy(data: bytes) -> bool:
    return data.startswith(tuple(notice.encode() for notice in _NOTICES))


def sections(data: bytes) -> dict[int, CopySection]:
    found = {TOP: (section := CopySection())}
    for line in _lines(data):
        if heading := _HEADING.fullmatch(line):
            section = found.setdefault(int(heading["id"] or ISSUE), CopySection(heading))
        section.lines.append(line)
    return found


def issue_of(name: str, data: bytes) -> str | None:
    """The address of a copy's issue. One that someone has saved under another name is theirs."""
    top, *others = sections(data).values()
    is_ours = is_copy(data) and any(_is_title(line, name) for line in top.lines)
    return next((s.heading["url"].partition("#")[0] for s in others if s.heading and is_ours), None)


def copy_of(bug_id: str, thread: Thread, kept: Mapping[int, list[str]]) -> bytes | None:
    """None where there is nothing to copy. The `kept` sections take the place of the thread's."""
    made = {key: [top, _seal([top, *rest]), *rest] for key, (top, *rest) in _made(thread).items()}
    if not (made or kept):
        return None
    parts = sorted({TOP: [NOTICE, "", TITLE + bug_id], **made, **kept}.items())
    text = "\n\n".join("\n".join(lines).rstrip("\n") for _, lines in parts)
    return f"{text}\n".encode(errors="surrogateescape")


def updated(
    name: str, old: bytes, bug_id: str, thread: Thread, wordings: Mapping[str, Collection[str]]
) -> tuple[bytes | None, bool]:
    """The next version of the copy called `name`, and whether someone has typed into it.

    Earlier releases wrote no seals. Their lines are known from the thread, or else from the
    `wordings` that each comment had before.
    """
    made, kept, has_typed = _made(thread), {}, False
    for key, section in sections(old).items():
        words, now = _words(section.lines), made.get(key, [])
        known = {*wordings.get(str(key), ()), *map(_line_digest, now)}
        is_ours = _seal(words) in section.lines or all(
            _line_digest(line) in known or line in _NOTICES or _is_title(line, name)
            for line in words
        )
        has_typed |= not is_ours
        if not is_ours or (now and words == _words(now)):
            kept[key] = section.lines
    new = copy_of(bug_id, thread, kept)
    # The notice and the line ends alone are not worth a write.
    is_same = new and _words(_lines(new))[1:] == _words(_lines(old))[1:]
    return old if is_same else new, has_typed


def wording(comment: Comment) -> set[str]:
    """A short digest of each line that a comment has in its copy."""
    return set(map(_line_digest, _made(Thread("", (), [comment]))[comment.id]))


def screened(thread: Thread, old: bytes, secrets: Callable[[str], set[tuple[int, str]]]) -> Thread:
    """The thread less the lines and file names that may be secret, unless `old` has them already.

    `secrets` gives those of a text, each after the number of its line.
    """
    had = set(_lines(old))

    @cache
    def values() -> list[str]:
        """They may also stand bare, in any comment. The bound keeps the cost linear."""
        found = {value for c in thread.comments for _, value in secrets(clean_text(c.body))}
        return [value for value in sorted(found)[:300] if not any(value in line for line in had)]

    def named(attachments: Sequence[Attachment]) -> tuple[Attachment, ...]:
        return tuple(
            one if _listed(one) in had or not secrets(one.name) else replace(one, name="file")
            for one in attachments
        )

    def worded(comment: Comment) -> str:
        new = {number for number, line in enumerate(_quoted(comment), 1) if line not in had}
        lines = [*enumerate((text := clean_text(comment.body)).split("\n"), 1)]
        hidden = {n for n, line in lines if n in new and any(value in line for value in values())}
        hidden |= new and new.intersection(number for number, _ in secrets(text))
        for number, line in lines:  # A terminal or `base64` may have wrapped it.
            if number - 1 in hidden and number in new and re.fullmatch(_WRAPPED, line):
                hidden.add(number)
        return "\n".join(WITHHELD if number in hidden else line for number, line in lines)

    comments = [
        replace(c, body=worded(c), attachments=named(c.attachments)) for c in thread.comments
    ]
    return Thread(thread.url, named(thread.attachments), comments)


def _made(thread: Thread) -> dict[int, list[str]]:
    """The lines of each section, without its seal."""
    made = {}
    if thread.attachments:
        made[ISSUE] = [f"## Attached to [the issue]({thread.url})"]
        made[ISSUE] += map(_listed, thread.attachments)
    for comment in thread.comments:
        when = comment.created_at[:16].replace("T", " ")
        made[comment.id] = [f"## {comment.author}, [{when} UTC]({comment.url})", *_quoted(comment)]
        made[comment.id] += ["", *map(_listed, comment.attachments)]
    return made


def _quoted(comment: Comment) -> list[str]:
    """Gitea's editor writes `/attachments/UUID`, which leads nowhere from a file."""
    home = comment.url.rpartition("/issues/")[0]
    text = _UPLOAD.sub(lambda match: f"{match[1]}{home}/{match[2]}", clean_text(comment.body))
    return [f"> {line}" if line else ">" for line in text.split("\n")]


def _listed(one: Attachment) -> str:
    name = "".join(char if char.isprintable() else " " for char in one.name)
    name = re.sub(r"([\\\[\]<>`])", r"\\\1", name)
    url, unit = re.sub(r"[<>\s]", "", one.url), "byte" if one.size == 1 else "bytes"
    return f"- Attached: [{name}](<{url}>), {one.size:,} {unit}"


def _lines(data: bytes) -> list[str]:
    return unix_lines(data.decode(errors="surrogateescape")).split("\n")


def _words(lines: Iterable[str]) -> list[str]:
    """The lines without seals, and without the white space that editors add and remove."""
    return [line for line in map(str.rstrip, lines) if line and not _SEAL.fullmatch(line)]


def _seal(lines: Iterable[str]) -> str:
    return "<!--gs:{}-->".format(digest("\n".join(_words(lines))))


def _line_digest(line: str) -> str:
    return digest(_HOME.sub("", line).rstrip())[:6]


def _is_title(line: str, name: str) -> bool:
    return line.startswith(TITLE) and copy_name(line.removeprefix(TITLE)) == name


def merged_copies(base: bytes, ours: bytes, theirs: bytes) -> bytes | None:
    """Of two branches: every comment that is new on either side, in Gitea's order.

    Of a comment that was edited between two syncs, either wording will do, since the next sync
    corrects the copy. Words that a person typed are on no server: None if they would be lost.
    """
    old, mine, other = (
        {key: "\n".join(section.lines).rstrip("\n") for key, section in sections(copy).items()}
        for copy in (base, ours, theirs)
    )
    kept = []
    for key in sorted({*mine, *other}):
        was, first, second = (copy.get(key, "") for copy in (old, mine, other))
        if was in (first, second):
            chosen = second if first == was else first
        else:
            # Both changed it. Take a side that has all the words typed on either.
            typed = _typed(first) | _typed(second)
            chosen = next((side for side in (first, second) if side and typed <= _typed(side)), "")
            if not chosen:
                return None
        kept += [chosen] if chosen else []
    whole = "\n\n".join(kept) + "\n"
    return whole.replace("\n", "\r\n" if b"\r\n" in ours else "\n").encode(errors="surrogateescape")


def _typed(section: str) -> set[str]:
    """The lines that are not the comment itself, and have no form that syncing writes."""
    lines, forms = section.split("\n"), (_HEADING, _SEAL, _ATTACHED)
    others = {*filter(str.strip, lines)} - {*_NOTICES, *CopySection(None, lines).quote}
    return {line for line in others if not any(form.fullmatch(line) for form in forms)}
