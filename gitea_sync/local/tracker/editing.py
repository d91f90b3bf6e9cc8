"""What `set` does to a bug's fields and sections.

Each change is a function of the record, so that it can be made again on a newer file.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gitea_sync.core.fields import heading
from gitea_sync.core.mentions import marks_as_letters
from gitea_sync.core.record import WORD_LISTS, Record, Value, as_words, clean_title, word_key
from gitea_sync.errors import UsageError
from gitea_sync.files.splice import tags_key
from gitea_sync.local.index import nearest
from gitea_sync.local.tracker import sections, values
from gitea_sync.local.tracker.conventions import Conventions
from gitea_sync.local.tracker.logs import with_log_fenced

_ASSIGNMENT = re.compile(r"([^=\n]+?)([+-]?=)(.*)", re.DOTALL)


class Assignment(NamedTuple):
    key: str
    operator: str
    """`=`, `+=`, `-=` or `unset`."""
    value: str = ""
    is_section: bool = False
    """Whether it is known to name one. Otherwise the bug and its folder tell."""


def assignments(
    texts: Sequence[str], unset: Sequence[str] = (), long_text: tuple[str, str, str] | None = None
) -> list[Assignment]:
    found = [Assignment(key.strip(), "unset") for key in unset]
    for text in texts:
        if not (match := _ASSIGNMENT.fullmatch(typed(text))):
            raise UsageError(f"`{text}` is not FIELD=VALUE, FIELD+=WORD or FIELD-=WORD")
        found.append(Assignment(match[1].strip(), match[2], match[3].strip()))
    for key, operator, value, _ in found:
        name = key.lower()
        if name == "id":
            raise UsageError("the id cannot be set; `gitea-sync renumber` changes it everywhere")
        if name.startswith("gitea_"):
            raise UsageError(f"`{key}` steers syncing and is no field; edit it in the file")
        if name == "title" and not (operator == "=" and value):
            raise UsageError("a bug needs a title; write title=WORDS")
        if name == "status" and operator in ("+=", "-="):
            raise UsageError("a bug has one status; write status=WORD")
    if long_text:
        key, operator, value = long_text
        if not (key.strip() and value.strip()):
            raise UsageError("the section's name or text is empty; `set BUG NAME=` clears one")
        found.append(Assignment(clean_title(typed(key)), operator, with_log_fenced(value), True))
    return found


def typed(text: str, called: str = "") -> str:
    """Text from the command line, which can hold bytes that no file could."""
    try:
        text.encode()
    except UnicodeError:
        what = called or ascii(text)
        raise UsageError(f"{what} is not valid UTF-8; check the terminal's encoding") from None
    return text


class Editor(Conventions):
    """Changes a record as the folder's conventions ask."""

    def assigned(
        self, record: Record, bug_id: str, wanted: Sequence[Assignment], *, is_folded: bool = False
    ) -> Record:
        """`is_folded` says that the file is all on one line, and should stay so if it can."""
        # Wherever `status_updated` is given, it comes after the status that would set it.
        for each in sorted(wanted, key=lambda a: a.key.lower() == "status_updated"):
            if each.is_section or self._names_a_section(each.key, record):
                record = self._with_section(record, each, is_folded)
            elif each.key.lower() == "title":
                prefix = f"{bug_id}: " if record.title.startswith(f"{bug_id}: ") else ""
                title = prefix + clean_title(each.value).removeprefix(prefix)
                record = heading.following(replace(record, title=title), record)
            else:
                record = self._with_assigned_field(record, each)
        return record

    def _names_a_section(self, key: str, record: Record) -> bool:
        fields = (*record.fields, *self.tracker.settings.values, *self.tracker.private)
        if (name := self._field_name(key, record)) in ("title", "status", *WORD_LISTS, *fields):
            return False
        # A key with a space in another bug is most likely a section that was set by mistake.
        if (is_a_field := self.tracker.has_field(name)) and " " not in name:
            return False
        own = [section.name for section in sections.outline(record.text.split("\n"))]
        names = {sections.key(each): each for each in [*self.shape.names, *own]}
        if sections.key(key) in names or is_a_field:
            return sections.key(key) in names
        is_like_a_heading = " " in key or key[:1].isupper()
        known = {field: field for field in (*self.tracker.field_counts, "title")} | names
        if near := nearest(sections.key(key), known):
            if is_like_a_heading and near in names:
                raise UsageError(f"`{key}` is no field or section; did you mean `{known[near]}`?")
            self.warn(f"no bug has a field `{key}` yet; did you mean `{known[near]}`?")
        elif is_like_a_heading and names:
            self.warn(f"`{key}` is taken for a new field; a new section needs --section")
        return False

    def _with_section(self, record: Record, wanted: Assignment, is_folded: bool) -> Record:
        name, operator, words, _ = wanted
        if operator not in ("=", "+="):
            raise UsageError(f"`{name}` is a section; `{name}=TEXT` replaces it, and += adds to it")
        joint = None if operator == "=" else " " if is_folded and "\n" not in words else ""
        text = sections.written(record.text, name, words, self.shape, joint)
        return replace(record, text=text)

    def _with_assigned_field(self, record: Record, wanted: Assignment) -> Record:
        key, operator, value, _ = wanted
        name = self._field_name(key, record)
        old = record.fields.get(name)
        if operator == "unset":
            return record.without([name])
        if old is None and not re.fullmatch(r"\w([\w .-]*\w)?", marks_as_letters(key)):
            raise UsageError(f"`{key}` cannot be a field's name; use letters, digits and `_`")
        if name == "status":
            return self.with_status(record, self.allowed(name, value))
        if isinstance(old, dict):
            raise UsageError(f"`{key}` holds a map; edit it in the file")
        # An element may itself hold a comma.
        words = [value] if isinstance(old, list) and value in old else _listed(value)
        if operator == "+=":
            return self.with_added(record, name, [self.allowed(name, w) for w in words], key)
        if operator == "-=":
            unwanted = {self.tracker.compared(name, word) for word in words}
            left = [x for x in _items(old) if self.tracker.compared(name, str(x)) not in unwanted]
            return record if left == _items(old) else record.with_fields({name: left})
        is_list = self._takes_list(name, old, value)
        words = [self.allowed(name, word) for word in (words if is_list else [value]) if word]
        words = self.spelled(name, old, words)
        return self.with_field(record, name, [*words] if is_list else "".join(words), key)

    def allowed(self, name: str, word: str) -> str:
        """The value as it is to be written. One that may be a typo is refused, or warned of."""
        declared = self.tracker.settings.values
        if (spelled := values.as_declared(declared, name, word)) is None:
            raise UsageError(values.refusal(declared, name, word))
        if name not in (*declared, "status", "status_note"):
            used = self.values(name)
            is_new = self.tracker.compared(name, word) not in used
            if is_new and (near := values.near_miss(word, used.values())):
                self.warn(f"no other bug has `{word}` in `{name}`; did you mean `{near}`?")
        return spelled

    def with_added(self, record: Record, name: str, words: list[str], key: str = "") -> Record:
        """With those of the words in a list that it lacks."""
        old, same = record.fields.get(name), self.tracker.compared
        present = {same(name, str(item)) for item in _items(old)}
        new = self.spelled(name, old, [w for w in words if same(name, w) not in present])
        return self.with_field(record, name, [*_items(old), *new], key) if new else record

    def with_status(self, record: Record, word: str) -> Record:
        vocabulary, name = self.tracker.vocabulary, "status_updated"
        if word_key(word) == record.status_key:
            return record
        if not vocabulary.knows(word):
            self.warn(f"`{word}` is no known status, and counts as open")
        record = self.with_field(record, "status", vocabulary.spell(word))
        if name in record.fields or self.usually(lambda file: name in file.entries):
            record = self.with_field(record, name, self.now(name, record.word(name)))
        return record

    def with_field(self, record: Record, name: str, value: Value, key: str = "") -> Record:
        """A new key is spelled as the folder's is, or else as `key`."""
        if name not in record.fields:
            if name == "tags":
                key = key if key.lower() == "labels" else tags_key(record.keys)
            elif key.lower() == "assignees":
                key = name
            record = replace(record, keys=(*record.keys, self.key(name, key)))
        return record.with_fields({name: value})

    def _field_name(self, key: str, record: Record) -> str:
        if key.lower() in record.fields:
            return key.lower()
        name = self.tracker.field_name(key)
        return self.tracker.settings.fields.assignees if name == "assignees" else name

    def _takes_list(self, name: str, old: "Value | None", value: str) -> bool:
        """Brackets make a list only of a field that is new to the folder: `[WIP]` may be a note."""
        if old or isinstance(old, list):
            return isinstance(old, list)
        return self.is_list(name) or (_is_bracketed(value) and not self.tracker.has_field(name))


def _items(value: "Value | None") -> list[Value]:
    return value if isinstance(value, list) else [*as_words(value)]


def _is_bracketed(value: str) -> bool:
    return re.fullmatch(r"\[[^\[\]]*\]", value) is not None


def _listed(value: str) -> list[str]:
    """`a, b` or `[a, b]`. A word in quotes may hold commas."""
    inner = value[1:-1] if _is_bracketed(value) else value
    items = re.findall(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]+))\s*(?:,|$)""", inner)
    return [*dict.fromkeys(word for item in items if (word := "".join(item).strip()))]
