"""Read a bug's comments and attachments back from their copy in the folder."""

from typing import Any

from gitea_sync.errors import InvalidFileError
from gitea_sync.files.comments import CopySection, copy_name, is_copy, sections
from gitea_sync.files.folder import Folder


def comments_on(folder: Folder, bug_id: str) -> list[dict[str, Any]]:
    """Oldest first, as the JSON has them."""
    return [
        {
            "who": heading["who"],
            "at": f"{heading['when'].replace(' ', 'T')}:00Z",
            "url": heading["url"],
            "text": "\n".join(line[2:] for line in section.quote),
            "attachments": section.attachments,
        }
        for section in _sections(folder, bug_id)
        if (heading := section.heading) and heading["who"]
    ]


def attachments_of(folder: Folder, bug_id: str) -> list[dict[str, object]]:
    """The issue's own, and then those of its comments."""
    return [one for section in _sections(folder, bug_id) for one in section.attachments]


def _copy_text(folder: Folder, bug_id: str) -> str:
    try:
        data = folder.read(copy_name(bug_id))
    except InvalidFileError:
        return ""
    return data.decode(errors="replace") if is_copy(data) else ""


def _sections(folder: Folder, bug_id: str) -> list[CopySection]:
    return list(sections(_copy_text(folder, bug_id).encode()).values())
