"""Check JSON that anyone may have written. What fails raises `TypeError` or `ValueError`."""

from typing import TypeVar

from gitea_sync.core.record import Value

MAX_DEPTH = 20
_T = TypeVar("_T")


def typed(data: object, kind: type[_T]) -> _T:
    if not isinstance(data, kind):
        raise TypeError(kind)
    return data


def number(data: object) -> int:
    if type(data) is not int or not 0 <= data < 10**15:
        raise ValueError("not a count")
    return data


def text(data: object) -> str:
    return typed(data, str).encode().decode()  # Lone surrogates fail here.


def texts(data: object) -> tuple[str, ...]:
    return tuple(map(text, typed(data, list)))


def value(data: object, depth: int = 1) -> Value:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(data, list):
        return [value(item, depth + 1) for item in data]
    if isinstance(data, dict):
        return {text(key): value(item, depth + 1) for key, item in data.items()}
    return text(data)
