"""What says that a bug is private, in any spelling."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from textwrap import dedent
from typing import NamedTuple

from gitea_sync.core import secret_check, sync_keys
from gitea_sync.core.body.blocks import outside_code
from gitea_sync.core.record import Value, as_word, digest, key_name
from gitea_sync.files.nodes import KeyValue, Node

_NO = "n|no|false|off|0|never|disabled?|skip|local|private"
_YES = "y|yes|true|on|1"
# These match a key and its value in lower case, with nothing but `:` between them.
_NAMES_US = re.compile(
    r"(?:no|skip|(?:sync|push|publish)(?:to)?)?gi(?:t{1,2}ea|tae|ta|te)(?:no)?"
    rf"(?:s[ynich]{{2,4}}|skip|ignore|push|publish)?(?:enabled|disabled)?:(?:{_NO}|{_YES})"
)
_PLAIN = re.compile(rf"sync:(?:{_NO})|(?:(?:no|skip)sync|private|confidential):(?:{_YES})")
_SWITCH = re.compile(f"{_NO}|{_YES}")
_STRAY = re.compile(r"(?im)^\W{0,9}gitea.?sync\W{0,4}[:=]\W{0,4}(?:false|no|off)(?:\W{0,9}$| +#)")
_BLOCK = re.compile(
    r"""(?mx) ^---\ (\w.*?) (?=\ ---|$)                              # It is all on one line.
    | ^(?:---|\+{3})[ \t]*\n
      ( (?: (?!---|\+{3}|\.{3}$|```) .*\n )++ (?=(?:---|\+{3}|\.{3})[ \t]*$)
        # With no closing fence it ends at the first prose, and a blank line shows a mere rule.
      | (?!\n) (?: (?:\#.*\n|\n)*+ (?!---|\+{3}|```) (?:[ \t-]|[^\n:=]++[:=]) .*\n? )++ )"""
)
_PAIR = re.compile(
    r"""(?m)(?:^([ \t-]*+)|[{,])["' ]*+([^"':={,\n]{1,99})["' ]*+[:=]["' ]*(\w*(?:[./-]\w+)*)"""
)
_KEY_LINE = re.compile(
    r"""(?m)^([ \t]*+)["']?(\w[\w -]*+)["']?:(?!\S) *+(?:(\S++) *+(?:#.*)?$|.*)"""
)
_BEFORE_A_KEY = re.compile(r"""[^\w-](?=[\w-]++["' ]*+[:=])""")
_OUR_KEYS = (*sync_keys.NAMES, sync_keys.OPT_OUT, secret_check.ALLOW_KEY)


class NearMiss(NamedTuple):
    entry: KeyValue | None
    """None below the frontmatter."""
    mark: str = sync_keys.MARKED
    """Below the frontmatter, the words there."""
    may_be_foreign: bool = False


def near_misses(
    entries: Mapping[str, KeyValue], text: str, *, opted_in: bool
) -> Iterator[NearMiss]:
    """A key that does not name Gitea may be another tool's, so `gitea_sync: true` overrules it."""
    for name, entry in entries.items():
        value = entry.node.value
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            pairs = (pair for item in value if isinstance(item, dict) for pair in item.items())
            value = {key: inner for key, inner in pairs if "sync" in key.lower()}
        if not (isinstance(value, dict) or _SWITCH.fullmatch(as_word(value).lower())):
            continue  # As for nearly every key of every file.
        is_plain = not opted_in and _PLAIN.fullmatch(_spelled(name, value))
        if is_plain or (name not in _OUR_KEYS and _names_us([name], value)):
            yield NearMiss(entry, may_be_foreign=bool(is_plain))
    if "sync" in text.lower() and _STRAY.search(text):
        found = (_STRAY.match(line) for _, line in outside_code(text))
        yield from (NearMiss(None, match[0]) for match in found if match)


def in_a_broken_file(text: str) -> bool:
    """With no frontmatter to go by, any line counts."""
    return bool(in_a_block(_BEFORE_A_KEY.sub("\n", text), ()))


def first_key(entries: Iterable[str], private: Collection[str]) -> str:
    """The name of the first mark or `private` key among them."""
    return next(filter(None, (in_a_block(entry, private) for entry in entries)), "")


def misplaced(text: str) -> Counter[str]:
    """Each top-level key, with its value, of what looks like frontmatter in a text."""
    blocks = (dedent(lines) or _BEFORE_A_KEY.sub("\n", one) for one, lines in _BLOCK.findall(text))
    found = Counter(entry.strip() for b in blocks for entry in re.split(r"(?<!:)\n(?=[^\s-])", b))
    below_the_fence = text.partition("\n\n")[0] if _KEY_LINE.match(text) else ""
    return found + Counter(key_lines(dedent(below_the_fence)))


def key_lines(text: str) -> list[str]:
    """Each line that could be a key. A value of several words is prose, and so is no switch."""
    return [f"{m[1]}{m[2]}: {m[3] or digest(m[0])}" for m in _KEY_LINE.finditer(text)]


def further_lines(source: str, node: Node) -> Iterator[str]:
    """Of each string in a value, the lines below its first, as they stand in the file."""
    if isinstance(node.value, str):
        yield from source[node.start : node.end].splitlines()[1:]
    for inner in (*node.items, *(entry.node for entry in node.entries)):
        yield from further_lines(source, inner)


def in_a_block(block: str, private: Collection[str]) -> str:
    """The name of a mark or `private` key in it. A text may have too many blocks to parse each."""
    parent, keys = "", set()
    for indent, key, value in _PAIR.findall(block):
        own, nested = _spelled(key, value), _spelled(parent + key, value)
        marks = (one for one in (own, nested) if not re.fullmatch(f"giteasync:(?:{_YES})", one))
        is_plain = not indent and _PLAIN.fullmatch(own)
        if is_plain or any(map(_NAMES_US.fullmatch, marks)):
            return key_name(key)
        parent = parent if value else key
        keys.add(letters(key))
    found = (n for n in private if letters(n) in keys or keys >= {*map(letters, n.split("."))})
    return next(found, "")


def _names_us(keys: list[str], value: Value) -> bool:
    if isinstance(value, dict):
        return any(_names_us([*keys, key], inner) for key, inner in value.items())
    return any(_NAMES_US.fullmatch(_spelled("".join(keys[-n:]), value)) for n in (1, 2, 3))


def letters(key: str) -> str:
    """What `customer_name`, `Customer Name` and `customerName` have in common."""
    return re.sub(r"[\W_]", "", key).lower() or key


def _spelled(key: str, value: Value) -> str:
    return f"{letters(key)}:{as_word(value).lower()}"
