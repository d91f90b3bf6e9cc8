"""Convert the plainly right values of flags and arguments, so that Typer need not.

From version 0.29, Typer imports pydantic to convert any value, even that of a flag which was not
given, and that takes longer than a whole `list`. Whatever is wrong or unusual still goes to Typer,
so its errors stay its own. Earlier versions need no such help, and are left as they are.
"""

import inspect
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, get_args, get_origin

from typer.models import ParameterInfo


class _LeftToTyper(Exception):
    pass


def convert_plain_values(command: Any, ctx: object) -> None:
    """Step in before Typer at each parameter of a command that it has built."""
    declared = {
        name: get_args(parameter.annotation)
        for name, parameter in inspect.signature(command.callback).parameters.items()
        if get_origin(parameter.annotation) is Annotated
    }
    for parameter in command.get_params(ctx):
        if not hasattr(parameter, "get_runtime_param"):
            continue  # This version of Typer does not convert with pydantic.
        if getattr(parameter, "is_flag", False):
            # Typer takes a bool as it is, but its own flags, such as --help, default to None.
            parameter.default = parameter.default or False
        elif parameter.name in declared and not parameter.callback:
            kind, rules = declared[parameter.name]
            parameter.process_value = partial(
                _converted, parameter.process_value, parameter.required, kind, rules
            )


def _converted(
    by_typer: Callable[[object, object], object],
    required: bool,
    kind: Any,
    rules: ParameterInfo,
    ctx: object,
    value: object,
) -> object:
    if get_origin(kind) is UnionType:
        (kind,) = set(get_args(kind)) - {NoneType}
    is_list = get_origin(kind) is list
    try:
        if value is None or value == ():
            if not required:
                return () if is_list else None
        elif not is_list:
            return _plain(value, kind, rules)
        elif isinstance(value, list | tuple):
            return [_plain(item, get_args(kind)[0], rules) for item in value]
    except _LeftToTyper:
        pass
    return by_typer(ctx, value)


def _plain(value: object, kind: type, rules: ParameterInfo) -> object:
    if kind is str and isinstance(value, str):
        return value
    if kind is Path and isinstance(value, str) and _is_acceptable_path(value, rules):
        return Path(value)
    if kind in (int, float) and re.fullmatch(r"[0-9]{1,9}", str(value)):
        number = kind(str(value))
        if (rules.min is None or number >= rules.min) and (
            rules.max is None or number <= rules.max
        ):
            return number
    raise _LeftToTyper


def _is_acceptable_path(path: str, rules: ParameterInfo) -> bool:
    if not os.path.exists(path):
        return not rules.exists
    is_right_kind = rules.dir_okay if os.path.isdir(path) else rules.file_okay
    return is_right_kind and os.access(path, os.R_OK)
