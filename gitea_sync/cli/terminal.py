"""Print lines that cannot act on the terminal, and never hold the token."""

import getpass
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from itertools import starmap
from textwrap import TextWrapper
from typing import Any, TextIO

from gitea_sync.home import tea_configs, tokens_folder
from gitea_sync.redaction import hide_stored, redact

_CONTROLS = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_COLOURS = {"red": 31, "green": 32, "yellow": 33, "cyan": 36, "bold": 1, "dim": 2}

Line = list[tuple[str, str]]
"""Pieces of text, each with its colour."""


class _Redacting:
    buffer = None  # Typer would write to it directly if the encoding is ASCII.

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        return self._stream.write(redact(text))


@contextmanager
def without_tokens() -> Iterator[None]:
    """Whoever prints, Typer too, prints no stored token, even if the command needs none."""
    with suppress(OSError, RuntimeError):  # The last is for a user with no home.
        for path in tea_configs():
            hide_stored(path, rb"token[\"']?:\s+[\"']?")  # Loading YAML would take too long.
        for path in tokens_folder().iterdir():
            hide_stored(path)
    out, err = (stream and _Redacting(stream) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        yield


def say(text: str = "", colour: str = "", *, indent: int = 0, wrap: bool = True) -> None:
    lines = _for_a_person(sys.stdout, text, indent) if wrap else [text]
    _write(sys.stdout, _painted(sys.stdout, [[(" " * indent + line, colour)] for line in lines]))


def complain(text: str, colour: str = "") -> None:
    lines = _for_a_person(sys.stderr, text, 0)
    _write(sys.stderr, _painted(sys.stderr, [[(line, colour)] for line in lines]))


def ask(question: str) -> str:
    complain(question)
    print("> ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip()


def ask_secret(question: str) -> str:
    """The question's last line is the prompt."""
    *lines, prompt = question.split("\n")
    for line in lines:
        complain(line)
    try:
        return getpass.getpass(prompt)
    except EOFError:
        raise KeyboardInterrupt from None


def emit(text: str) -> None:
    """Text for a program, as it is."""
    _write(sys.stdout, text)


def page(lines: Iterable[Line]) -> None:
    """Print lines as they are laid out, through the user's pager if they overfill the screen."""
    text = _painted(sys.stdout, lines := list(lines))
    is_long = sys.stdout.isatty() and len(lines) >= shutil.get_terminal_size().lines
    if lines and not (is_long and _was_paged(text)):
        _write(sys.stdout, text)


def columns() -> int | None:
    """The width to lay text out for, or None if a program is reading."""
    return max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else None


def is_interactive() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def safe(text: str) -> str:
    return _escaped(redact(text))


def width_of(text: str) -> int:
    """In a terminal's columns: an accent takes none, and a Chinese character two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def padded(text: str, width: int) -> str:
    return text + " " * (width - width_of(text))


def wrapped(text: str, width: int, hanging: str = "") -> list[str]:
    """The token is hidden and controls are spelled out first, since both change the width."""
    wrapper = TextWrapper(width, "", hanging, break_long_words=False, break_on_hyphens=False)
    return wrapper.wrap(safe(text)) or [""]


def _escaped(text: str) -> str:
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)


def _for_a_person(stream: TextIO, text: str, indent: int) -> list[str]:
    """Lines are wrapped on a terminal, and left whole for programs."""
    if not stream.isatty():
        return [text]
    # A command in backticks stays on one line, ready to be copied.
    glued = re.sub(r"`[^`]*`", lambda match: match[0].replace(" ", "\xa0"), text.replace("\n", " "))
    width = max(min(shutil.get_terminal_size().columns, 100) - indent, 30)
    return [line.replace("\xa0", " ") for line in wrapped(glued, width)]


def _painted(stream: TextIO, lines: Iterable[Line]) -> str:
    is_plain = not stream.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"

    def piece(text: str, colour: str) -> str:
        if is_plain or not (colour and text):
            return _escaped(text)
        return f"\x1b[{_COLOURS[colour]}m{_escaped(text)}\x1b[0m"

    return "\n".join("".join(starmap(piece, line)) for line in lines)


def command_in(setting: str) -> list[str]:
    """The program and arguments that a variable such as EDITOR names."""
    if shutil.which(setting):
        words = [setting]  # A path with spaces in it is often left unquoted.
    else:
        # On Windows a backslash is part of a path, and escapes nothing.
        words = shlex.split(setting.replace("\\", "\\\\") if sys.platform == "win32" else setting)
    # Windows starts `code` only by its whole name, `code.cmd`.
    return [shutil.which(word) or word for word in words[:1]] + words[1:]


def _was_paged(text: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty()) or os.environ.get("TERM") == "dumb":
        return False
    # Ctrl-C belongs to the pager, which would be left holding the terminal if we went first.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        command = command_in(os.environ.get("PAGER", "less"))
        data = redact(f"{text}\n").encode(sys.stdout.encoding or "utf-8", "backslashreplace")
        options = {"LESS": "FRX", "LV": "-c", **os.environ}
        if "R" not in options["LESS"]:
            options["LESS"] += " -R"
        return bool(command) and not subprocess.run(command, input=data, env=options).returncode
    except (OSError, ValueError):
        return False
    finally:
        signal.signal(signal.SIGINT, before)


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), file=stream, flush=True)
    except BrokenPipeError:
        # The reader has seen enough (`| head`). The rest goes nowhere, and the exit code holds.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
