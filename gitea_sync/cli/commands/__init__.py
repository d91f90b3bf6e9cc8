"""One module for each command, named after it. It holds a function of the same name.

An underscore in the name is a hyphen in the command. Every module here is imported for `--help`,
so each imports what does its work only when it runs.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from pkgutil import iter_modules


def every() -> Iterator[tuple[str, Callable[..., None]]]:
    """Each command's name and function. A name that Python has taken gets a trailing underscore."""
    for module in iter_modules(__path__):
        command = getattr(import_module(f"{__name__}.{module.name}"), module.name)
        yield module.name.rstrip("_").replace("_", "-"), command
