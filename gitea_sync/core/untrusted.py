"""Check JSON that anyone may have written. What fails raises `TypeError` or `ValueError`."""

from typing import Any, get_args

from gitea_sync.core.record import Value

MAX_DEPTH = 20


def checked(data: Any, shape: Any) -> Any:
    """The data if it has this shape, with its lists as tuples.

    A shape is a type, of which `int` means a count; `[shape]` for a list of those; a tuple of
    shapes for a list of just so many; or `{str: shape}` for a map.
    """
    if isinstance(data, dict) and isinstance(shape, dict):
        return {checked(key, str): checked(item, shape[str]) for key, item in data.items()}
    if isinstance(data, list) and isinstance(shape, list | tuple):
        shapes = shape * len(data) if isinstance(shape, list) else shape
        return tuple(checked(*pair) for pair in zip(data, shapes, strict=True))
    if type(data) is not shape and type(data) not in get_args(shape):
        raise TypeError(shape)
    if type(data) is int and not 0 <= data < 10**15:
        raise ValueError("not a count")
    return data.encode().decode() if isinstance(data, str) else data  # Lone surrogates fail here.


def value(data: object, depth: int = 1) -> Value:
    if depth > MAX_DEPTH:
        raise ValueError("nested too deeply")
    if isinstance(data, list):
        return [value(item, depth + 1) for item in data]
    if isinstance(data, dict):
        return {checked(key, str): value(item, depth + 1) for key, item in data.items()}
    return str(checked(data, str))
