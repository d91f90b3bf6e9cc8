"""A bug as both sides are read: title, text and fields, and the hash over them."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TypeAlias

Value: TypeAlias = "str | list[Value] | dict[str, Value]"

WORD_LISTS = ("tags", "assignees")
CREATION_FIELDS = ("timestamp", "created", "created_at", "createdat", "created_date")
"""The keys under which files say when a bug was filed."""
UNKNOWN = "unknown"
ALIASES = {"status": "state", "tags": "labels"}
_NULLS = ("", "null", "~")


@dataclass(frozen=True)
class Record:
    """`fields` is keyed by field name (see `field_names`); every scalar is text, as written."""

    title: str
    text: str
    fields: Mapping[str, Value] = field(default_factory=dict)
    keys: tuple[str, ...] = field(default=(), compare=False)
    """The frontmatter keys as the file spells and orders them, to rebuild a lost file."""

    @cached_property
    def hash(self) -> str:
        """A stored format: docs/syncing.md has the recipe, and test vectors pin it."""
        fields = {name: canonical(name, value) for name, value in self.fields.items()}
        kept = {name: value for name, value in fields.items() if value is not None}
        whole = {"fields": kept, "text": self.text, "title": self.title}
        return digest(json.dumps(whole, sort_keys=True, separators=(",", ":"), ensure_ascii=False))

    @property
    def status(self) -> str:
        return self.word("status")

    @property
    def status_key(self) -> str:
        """Equal for every spelling of one status."""
        return word_key(self.status)

    def word(self, name: str) -> str:
        """A scalar field, or "" where it is absent, null or not a scalar."""
        return as_word(self.fields.get(name))

    def sole(self, name: str) -> str:
        """Like `word`, but also for a list of one, as some editors write every choice."""
        value = self.fields.get(name)
        return as_word(value[0] if isinstance(value, list) and len(value) == 1 else value)

    def in_form_of(self, name: str, word: str) -> Value:
        """A word to take the place of `sole`'s: in a list, if that stands in one."""
        return [word] if isinstance(self.fields.get(name), list) else word

    def words(self, name: str) -> list[str]:
        return as_words(self.fields.get(name))

    def with_fields(self, changes: Mapping[str, Value]) -> "Record":
        return replace(self, fields={**self.fields, **changes})

    def without(self, private: Collection[str]) -> "Record":
        """This record less the fields that `private` names, by name or by the file's spelling."""
        hidden = self.named(private) if private else ()
        if not hidden:
            return self
        return replace(self, fields={k: v for k, v in self.fields.items() if k not in hidden})

    def named(self, names: Collection[str]) -> set[str]:
        """The fields of this record that `names` covers."""
        spelled = {name for key, name in field_names(self.keys).items() if key_name(key) in names}
        return {name for name in self.fields if name in names or name in spelled}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:12]


def canonical(name: str, value: "Value | None") -> "Value | None":
    """The form in which a field is hashed and compared. None stands for no value."""
    if name == "status_updated":
        return None
    if name == "status":
        return word_key(as_word(value)) or None
    if name == "tags":
        return [*sorted(set(as_words(value)))] or None
    if name == "assignees":
        return [*sorted({login_key(login) for login in as_words(value)})] or None
    if name == "milestone" and isinstance(value, str):
        return as_word(value) or None
    return value


def changes(before: Record, after: Record) -> list[str]:
    """The names of what differs: title, text, then fields."""
    names = [name for name in ("title", "text") if getattr(before, name) != getattr(after, name)]
    return names + changed_fields(before, after)


def changed_fields(before: Record, after: Record) -> list[str]:
    return [
        name
        for name in {**before.fields, **after.fields}
        if canonical(name, before.fields.get(name)) != canonical(name, after.fields.get(name))
    ]


def key_name(key: str) -> str:
    return key.strip().lower()


def field_names(keys: Iterable[str]) -> dict[str, str]:
    """Map keys as written to field names: lower case, with `state` and `labels` standing in."""
    names = {key: key_name(key) for key in keys}
    for name, alias in ALIASES.items():
        if name not in names.values():
            names = {key: name if found == alias else found for key, found in names.items()}
    return names


def is_field(name: str) -> bool:
    """Whether a frontmatter key belongs to the record's fields."""
    return name not in ("id", "title") and not name.startswith("gitea_")


def as_word(value: "Value | None") -> str:
    word = value.strip() if isinstance(value, str) else ""
    return "" if word.lower() in _NULLS else word


def as_words(value: "Value | None") -> list[str]:
    items = value if isinstance(value, list) else as_word(value).split(",")
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


@lru_cache(1024)  # A folder has few such words, and each of its bugs asks.
def word_key(word: str) -> str:
    """A status or label word, less its case, spaces, hyphens and apostrophes."""
    return re.sub("[\\s_'\u2019-]+", "", word.lower())


def login_key(login: str) -> str:
    return login.lstrip("@").lower()


def clean_title(title: str) -> str:
    return " ".join(part.strip() for part in re.split(r"[\r\n]", title) if part.strip())


def clean_text(text: str) -> str:
    """Text with LF line ends and no blank lines around it. An indent on line one is kept."""
    text = unix_lines(text).rstrip()
    first = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, first) + 1 :]


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
