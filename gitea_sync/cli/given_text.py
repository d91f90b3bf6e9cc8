"""Take a text from the user: out of a file, from standard input, or through their editor."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from gitea_sync.cli import terminal
from gitea_sync.errors import InvalidFileError, SyncError, UsageError
from gitea_sync.files.encoding import MAX_BYTES, given_text, read_given
from gitea_sync.operations.inputs import EditText

_STDERR = 2


def read_text(path: Path, *, lossy: bool = False) -> str:
    """A file's text, or standard input's for `-`. Only what is kept nowhere may be `lossy`."""
    is_piped = str(path) == "-"
    if is_piped:
        data = sys.stdin.buffer.read() if sys.stdin else b""
    else:
        data = read_given(path, MAX_BYTES + 1)
    try:
        return given_text(data, "standard input" if is_piped else path)
    except UsageError:
        if not lossy:
            raise
        return data[:MAX_BYTES].decode(errors="replace").replace("\0", "")


def users_editor() -> EditText | None:
    """With no terminal, only an editor that was asked for is started, since it may be a script."""
    return edit_text if _asked_for() or terminal.is_interactive() else None


def _asked_for() -> str | None:
    return os.environ.get("VISUAL") or os.environ.get("EDITOR")


def edit_text(name: str, text: str, take: Callable[[str], None]) -> None:
    """If `take` refuses the result, the edited copy is kept and named."""
    editor = _asked_for() or ("notepad" if os.name == "nt" else "vi")
    # A program that reads our output, such as the JSON, must not get the editor's.
    screen = None if sys.stdout.isatty() else _STDERR
    path = Path(tempfile.mkdtemp(prefix="gitea-sync-")) / name
    path.write_bytes(text.encode())
    try:
        try:
            code = subprocess.run(
                [*terminal.command_in(editor), str(path)], stdout=screen
            ).returncode
        except (OSError, ValueError):
            raise UsageError(f"cannot run the editor `{editor}`; set EDITOR") from None
        if code:
            raise SyncError(f"the editor exited with {code}; nothing was changed")
        take(given_text(path.read_bytes(), name))
    except InvalidFileError as error:
        raise InvalidFileError(error.line, str(error), f"your edit is kept in {path}") from None
    except SyncError as error:
        if path.is_file() and path.read_bytes().strip() not in (b"", text.encode().strip()):
            error.args = (f"{error}; your edit is kept in {path}",)
        else:
            shutil.rmtree(path.parent)
        raise
    shutil.rmtree(path.parent)
