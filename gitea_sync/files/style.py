"""Write YAML values the way that a file, or a folder, already does."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from gitea_sync.core.record import Value
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.nodes import Form

_T = TypeVar("_T")
_TYPED = re.compile(r"0|-?[1-9][0-9]{0,14}|-?[0-9]+\.[0-9]*[1-9]|true|false|null")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d))?")
_PLAIN = re.compile(r"[^\W\d_][\w ./()+-]*(?<! )")
_NOT_TEXT = re.compile(r"y|n|yes|no|on|off|true|false|null", re.IGNORECASE)
_ESCAPED = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
QUOTED = (Form.DOUBLE, Form.SINGLE)


@dataclass(frozen=True)
class Style:
    quote: Form = Form.DOUBLE
    list_indent: str | None = None
    """The indent of a block list's dashes; None where lists are in brackets."""
    newline: str = "\n"

    def scalar(self, word: str, form: Form | None = None) -> str:
        """`form` is that of the value being replaced, if there is one."""
        if form not in QUOTED and _TYPED.fullmatch(word):
            return word
        quote = form if form in (*QUOTED, Form.PLAIN) else self.quote
        if quote is Form.PLAIN and (_DATE.fullmatch(word) or is_plain(word)):
            return word
        if quote is Form.SINGLE and word.isprintable():
            return "'" + word.replace("'", "''") + "'"
        quoted = json.dumps(word, ensure_ascii=False)
        return _ESCAPED.sub(lambda match: f"\\u{ord(match[0]):04x}", quoted)

    def inline(self, value: Value, form: Form | None = None) -> str:
        if isinstance(value, str):
            return self.scalar(value, form)
        if isinstance(value, list):
            return "[" + ", ".join(self.inline(item, form) for item in value) + "]"
        return "{" + ", ".join(f"{self.key(k)}: {self.inline(v)}" for k, v in value.items()) + "}"

    def key(self, key: str) -> str:
        return key if re.fullmatch(r"\w[\w-]*", key) else self.scalar(key, Form.DOUBLE)

    def after_colon(self, value: Value, indent: str = "") -> str:
        if value and isinstance(value, list) and self.list_indent is not None:
            lines = [f"{indent}{self.list_indent}- {self.inline(item)}" for item in value]
        elif value and isinstance(value, dict):
            lines = [self.entry(key, item, indent + "  ") for key, item in value.items()]
        else:
            return " " + self.inline(value)
        return "".join(self.newline + line for line in lines)

    def entry(self, key: str, value: Value, indent: str = "") -> str:
        return f"{indent}{self.key(key)}:{self.after_colon(value, indent)}"


def of(files: Iterable[BugFile]) -> Style:
    """The commonest style in these files."""
    quotes, indents, newlines = [], [], []
    for file in files:
        newlines.append(file.newline)
        for name, entry in file.entries.items():
            node = entry.node
            if name.startswith("gitea_"):
                continue
            if isinstance(node.value, str) and is_plain(node.value):
                quotes.append(node.form if node.form in QUOTED else Form.PLAIN)
            elif node.items:
                dash = re.search(
                    r"[\r\n]( {0,100})-", file.source[entry.start : node.items[0].start]
                )
                indents.append(dash[1] if dash and node.form is Form.BLOCK else None)
    return Style(
        commonest(quotes, Form.DOUBLE), commonest(indents, None), commonest(newlines, "\n")
    )


def commonest(values: Iterable[_T], default: _T) -> _T:
    return next((value for value, _ in Counter(values).most_common(1)), default)


def is_plain(word: str) -> bool:
    """Whether every YAML reader takes this, unquoted, for the same text."""
    return bool(_PLAIN.fullmatch(word)) and not _NOT_TEXT.fullmatch(word)
