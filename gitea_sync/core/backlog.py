"""What Backlog.md does to a file: it writes the frontmatter anew, with only the keys it knows."""

from gitea_sync.core.record import Record, key_name

_ALWAYS = frozenset(("id", "title", "status", "assignee", "created_date", "labels", "dependencies"))
_KNOWN = _ALWAYS | {
    "reporter", "updated_date", "due_date", "milestone", "references", "documentation",
    "modified_files", "parent_task_id", "subtasks", "priority", "type", "project", "ordinal",
    "onstatuschange",
}  # fmt: skip


def dropped(file: Record, base: Record) -> set[str]:
    """The fields that a file lacks only because Backlog.md saved it. Nobody removed those.

    It takes the sync keys too, so a file that has them was last saved by someone else.
    """
    keys = {*map(key_name, file.keys)}
    if not keys >= _ALWAYS or any(key.startswith("gitea_") for key in keys):
        return set()
    return base.fields.keys() - file.fields.keys() - _KNOWN
