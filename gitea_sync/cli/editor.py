"""Let a person edit a text in their own editor."""

import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from gitea_sync.errors import InvalidFileError, SyncError, UsageError


def edit_text(name: str, text: str, take: Callable[[str], None]) -> None:
    """If `take` refuses the result, the edited copy is kept and named."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    path = Path(tempfile.mkdtemp(prefix="gitea-sync-")) / name
    path.write_bytes(text.encode())
    try:
        try:
            code = subprocess.run([*shlex.split(editor), str(path)]).returncode
        except (OSError, ValueError):
            raise UsageError(f"cannot run the editor `{editor}`; set EDITOR") from None
        if code:
            raise SyncError(f"the editor exited with {code}; nothing was changed")
        take(path.read_bytes().decode(errors="replace"))
    except InvalidFileError as error:
        raise InvalidFileError(error.line, str(error), f"your edit is kept in {path}") from None
    except SyncError:
        if path.read_bytes() == text.encode():
            shutil.rmtree(path.parent)
        raise
    shutil.rmtree(path.parent)
