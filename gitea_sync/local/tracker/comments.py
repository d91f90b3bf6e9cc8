"""Read a bug's comments back from their copy in the folder."""

import re
from typing import Any

from gitea_sync.core.record import unix_lines
from gitea_sync.errors import InvalidFileError
from gitea_sync.files.comments import copy_name, is_copy
from gitea_sync.files.folder import Folder

_HEADING = re.compile(r"^## (.+), \[(\S+) (\S+) UTC\]\((.*)\)$", re.MULTILINE)


def comments_on(folder: Folder, bug_id: str) -> list[dict[str, Any]]:
    """Oldest first, as the JSON has them."""
    _, *parts = _HEADING.split(copy_text(folder, bug_id))
    return [
        {"who": who, "at": f"{day}T{time}:00Z", "url": url, "text": _unquoted(text)}
        for who, day, time, url, text in zip(*[iter(parts)] * 5, strict=True)
    ]


def copy_text(folder: Folder, bug_id: str) -> str:
    try:
        data = folder.read(copy_name(bug_id))
    except InvalidFileError:
        return ""
    return unix_lines(data.decode(errors="replace")) if is_copy(data) else ""


def _unquoted(text: str) -> str:
    return "\n".join(line[2:] for line in text.split("\n") if line.startswith(">"))
