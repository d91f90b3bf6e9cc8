"""The values that a setting may take.

Each check gets a value of the right type, and the settings that stand before it in its section. It
returns the value as it is to be kept, or raises a `ValueError` that says what is wrong.
"""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from gitea_sync.core.fields import sidebar
from gitea_sync.core.record import WORD_LISTS, is_field, key_name
from gitea_sync.git.routes import is_branch_name

_Earlier = Mapping[str, Any]


class Check(NamedTuple):
    """Makes pydantic call a check, without importing pydantic until it validates."""

    check: Callable[[Any, _Earlier], Any]

    def __get_pydantic_core_schema__(self, source: object, handler: Callable[[Any], Any]) -> object:
        from pydantic_core.core_schema import with_info_after_validator_function as after

        return after(lambda value, info: self.check(value, info.data), handler(source))


def server_address(url: str, _: _Earlier) -> str:
    """The server's root, as it is compared and stored."""
    if not url:
        return ""
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", url.strip()):
        raise ValueError("it must be an address like https://git.example.com")
    if "@" in parts.netloc or parts.query:
        raise ValueError("it must not hold credentials or a query; the token has its own sources")
    host = parts.netloc.lower()
    if parts.port == {"http": 80, "https": 443}[parts.scheme]:
        host = host.rpartition(":")[0]
    return f"{parts.scheme}://{host}{parts.path.rstrip('/').removesuffix('/api/v1')}"


def repo(name: str, _: _Earlier) -> str:
    name = name.strip().strip("/").removesuffix(".git")
    if name and not re.fullmatch(r"\w[\w.-]*/(?!\.+$)[\w.-]+", name, re.ASCII):
        raise ValueError("it must be OWNER/NAME, like team/scheduler")
    return name


def branch(name: str, _: _Earlier) -> str:
    if name and not is_branch_name(name):
        raise ValueError('it must be the name of a git branch, like "main"')
    return name


def not_negative(number: int, _: _Earlier) -> int:
    if number < 0:
        raise ValueError("it must be 0 or more")
    return number


def private_keys(keys: tuple[str, ...], _: _Earlier) -> tuple[str, ...]:
    keys = tuple(map(key_name, keys))
    if needed := [key for key in keys if key in ("id", "title", "status", "state")]:
        raise ValueError(f"`{needed[0]}` is needed on Gitea, and cannot be private")
    if any("," in key for key in keys):
        raise ValueError('each key needs quotes of its own, like ["customer", "email"]')
    return keys


def values(lists: dict[str, tuple[str, ...]], _: _Earlier) -> dict[str, tuple[str, ...]]:
    for key, words in lists.items():
        if key in ("private_fields", "exclude"):
            raise ValueError(f"`{key}` is a setting; move it above the first [section]")
        if not words or not all(word.strip() for word in words):
            raise ValueError(f'`{key}` must list its values, like {key} = ["high", "low"]')
    return {key_name(key): words for key, words in lists.items()}


def scoped_labels(names: tuple[str, ...], _: _Earlier) -> tuple[str, ...]:
    names = tuple(map(key_name, names))
    for name in names:
        if not is_field(name) or name in (*WORD_LISTS, *sidebar.NAMES) or "/" in name:
            raise ValueError(f"`{name}` cannot be a scoped label")
    return names


def id_pattern(pattern: str, _: _Earlier) -> str:
    if not re.fullmatch(r"([^\W_][\w.-]{0,30})?\{number(:0\dd?)?\}[\w.-]{0,10}", pattern):
        raise ValueError('it must be a file name with {number} in it, like "issue-{number}"')
    return pattern


def key_of_its_own(key: str, earlier: _Earlier) -> str:
    key = key_name(key)
    taken = [*earlier.get("stamps", ()), *earlier.values()]
    if key and (not sidebar.may_be_key(key) or key in taken):
        raise ValueError(f"`{key}` already has another meaning; name a key of its own")
    return key


def assignees_key(key: str, earlier: _Earlier) -> str:
    key = key_name(key) or "assignees"
    return key if key == "assignees" else key_of_its_own(key, earlier)


def stamp_keys(keys: tuple[str, ...], earlier: _Earlier) -> tuple[str, ...]:
    return tuple(filter(None, (key_of_its_own(key, earlier) for key in keys)))
