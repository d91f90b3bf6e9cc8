"""Read a bug file into its record and sync keys, remembering where each part stands."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from gitea_sync.core import sync_keys
from gitea_sync.core.identity.ids import stem
from gitea_sync.core.mentions import MAX_ID, composed, is_legible
from gitea_sync.core.past import Version
from gitea_sync.core.record import (
    WORD_LISTS,
    Record,
    Value,
    as_word,
    as_words,
    clean_text,
    clean_title,
    field_names,
    is_field,
)
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.errors import InvalidFileError
from gitea_sync.files import fences, oneline, opt_outs
from gitea_sync.files.encoding import LINE_END, Encoding, decode, line_number, next_line
from gitea_sync.files.fences import Frontmatter
from gitea_sync.files.nodes import Form, KeyValue

_HEADING = re.compile(r"(?:[ \t]*(?:\r\n|\r|\n))*+ {0,3}#[ \t\xa0]+(\S[^\r\n]*)")
_YES, _NO = ("true", "yes", "on", "1"), ("false", "no", "off", "0")


@dataclass(frozen=True)
class BugFile(Version):
    data: bytes
    encoding: Encoding
    front: Frontmatter | None
    entries: dict[str, KeyValue]
    """By field name."""
    heading: tuple[int, int] | None
    """Where the title stands, if a heading gave it."""
    text_start: int
    opted_out: bool

    @cached_property
    def newline(self) -> str:
        match = LINE_END.search(self.source)
        return match[0] if match else "\n"

    @property
    def is_folded(self) -> bool:
        """Whether its line breaks were lost, so that the frontmatter stands on one line."""
        return self.front is not None and self.front.one_line

    @cached_property
    def near_misses(self) -> list[opt_outs.NearMiss]:
        opted_in = self.is_set(sync_keys.OPT_OUT)
        return [*opt_outs.near_misses(self.entries, self.record.text, opted_in=opted_in)]

    @property
    def mark(self) -> str:
        """Empty unless it is marked private, in any spelling. A line of text gives its words."""
        return sync_keys.MARKED if self.opted_out else next((m.mark for m in self.near_misses), "")

    def is_set(self, name: str) -> bool:
        return name in self.entries and as_word(self.entries[name].node.value).lower() in _YES

    def line_of(self, words: str) -> int:
        return line_number(self.source, max(self.source.find(words), 0))


# One run comes back to a file several times: to scan, plan, write and summarise it.
@lru_cache(2)
def read(name: str, data: bytes) -> BugFile:
    source, encoding = decode(data)
    front = fences.find(source)
    names = field_names(entry.key for entry in front.entries) if front else {}
    entries = {names[entry.key]: entry for entry in front.entries} if front else {}
    header, text_start = _Header(source, entries), front.body_start if front else 0
    keys = header.sync_keys()
    if keys.issue is None:
        fences.refuse_stray_keys(source, text_start)

    bug_id, title, heading = header.id() or stem(name), header.title(), None
    body = body_of(source, front)
    if not title and (match := _HEADING.match(body)):
        # Markdown allows closing `#`s after a heading's words.
        title, body = re.sub(r"(?<=[ \t])#++$", "", match[1].strip()).strip(), body[match.end() :]
        start = source.find(title, source.find("#", text_start) + 1)
        heading, text_start = (start, start + len(title)), next_line(source, start)
    fields = {name: header.field(name) for name in entries if is_field(name)}
    spelled = tuple(key for key, name in names.items() if name != "title" or not heading)
    return BugFile(
        id=bug_id,
        record=Record(title or bug_id, clean_text(body), fields, spelled),
        keys=keys,
        source=source,
        name=name,
        data=data,
        encoding=encoding,
        front=front,
        entries=entries,
        heading=heading,
        text_start=text_start,
        opted_out=header.opted_out(),
    )


def body_of(source: str, front: Frontmatter | None) -> str:
    body = source[front.body_start :] if front else source
    return oneline.unfold_body(body) if front and front.one_line else body


def salvage(name: str, data: bytes) -> tuple[str, int | None, bool, str]:
    """What can be made out in an invalid file: its id, its issue, `opted_out` and `mark`."""
    text = data[:65536].replace(b"\0", b"").decode(errors="replace")
    key = r"[\"']?id[\"']? *: *[\"']?(\w[^\s\"']{0,254})"
    # In a file that is all on one line, the key does not start a line.
    bug_id = re.search(f"(?im)^{key}", text) or re.search(rf"(?i)\A\W*--- .*?(?<![\w-]){key}", text)
    issue = re.search(r"gitea_issue[\"' ]*[:=][\"' #]*([0-9]{1,15})", text, re.IGNORECASE)
    opted_out = re.search(rf"gitea_sync *: *[\"']?({'|'.join(_NO)})\b", text, re.IGNORECASE)
    number = int(issue[1]) if issue else None
    mark = sync_keys.MARKED if opt_outs.in_a_broken_file(text) else ""
    return bug_id[1] if bug_id else stem(name), number, bool(opted_out), mark


@dataclass(frozen=True)
class _Header:
    """Reads the keys that have a meaning, and refuses values that cannot have it."""

    source: str
    entries: dict[str, KeyValue]

    def id(self) -> str:
        bug_id = composed(self._word("id"))
        if len(bug_id) > MAX_ID or not is_legible(bug_id):
            raise self._invalid("id", "is too long or has control characters", "use a short name")
        return bug_id

    def title(self) -> str:
        node = self.entries["title"].node if "title" in self.entries else None
        if node and node.form is not Form.PLAIN and isinstance(node.value, str):
            return clean_title(node.value)
        return clean_title(self._word("title"))

    def field(self, name: str) -> Value:
        value = self.entries[name].node.value
        if name == "status" and isinstance(value, list) and len(value) < 2:
            value = value[0] if value else ""  # Obsidian writes a property of the type List so.
        if name not in WORD_LISTS:
            return self._scalar(name, value) if name == "status" else value
        if isinstance(value, dict) or not all(isinstance(item, str) for item in value):
            raise self._invalid(name, "is not a list of words", 'write it as ["one", "two"]')
        return [*as_words(value)]

    def sync_keys(self) -> SyncKeys:
        if (issue := self._number(sync_keys.ISSUE, lowest=1)) is None:
            return SyncKeys()
        status, digest = self._word(sync_keys.STATUS), self._word(sync_keys.HASH).lower()
        return SyncKeys(issue, status or None, digest or None, self._number(sync_keys.REV, 0))

    def opted_out(self) -> bool:
        word = self._word(sync_keys.OPT_OUT).lower()
        if word and word not in _YES + _NO:
            raise self._invalid(sync_keys.OPT_OUT, "is neither true nor false", "write one of them")
        return word in _NO

    def _number(self, name: str, lowest: int) -> int | None:
        word = self._word(name)
        if word and not (re.fullmatch(r"#?[0-9]{1,15}", word) and int(word.lstrip("#")) >= lowest):
            raise self._invalid(name, "is not a number", "correct it, or remove the key")
        return int(word.lstrip("#")) if word else None

    def _word(self, name: str) -> str:
        entry = self.entries.get(name)
        return as_word(self._scalar(name, entry.node.value)) if entry else ""

    def _scalar(self, name: str, value: Value) -> str:
        if not isinstance(value, str):
            raise self._invalid(name, "is a list or a map", "give it one value, in double quotes")
        return value

    def _invalid(self, name: str, cause: str, remedy: str) -> InvalidFileError:
        entry = self.entries[name]
        line = line_number(self.source, entry.start)
        return InvalidFileError(line, f"`{entry.key}` {cause}", remedy)
