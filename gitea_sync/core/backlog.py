"""What Backlog.md does to a file: it writes the frontmatter anew, with only the keys it knows."""

from gitea_sync.core.record import Record, key_name

_ALWAYS = frozenset(("id", "title", "status", "assignee", "created_date", "labels", "dependencies"))
_KNOWN = _ALWAYS | {
    "reporter", "updated_date", "due_date", "milestone", "references", "documentation",
    "modified_files", "parent_task_id", "subtasks", "priority", "type", "project", "ordinal",
    "onstatuschange",
}  # fmt: skip


def has_saved(file: Record) -> bool:
    """Whether Backlog.md saved the file last: it has all that tool's keys, and no sync keys."""
    keys = {*map(key_name, file.keys)}
    return keys >= _ALWAYS and not any(key.startswith("gitea_") for key in keys)


def dropped(file: Record, base: Record) -> set[str]:
    """The fields that a file lacks only because Backlog.md saved it. Nobody removed those."""
    return base.fields.keys() - file.fields.keys() - _KNOWN if has_saved(file) else set()


def is_no_older(file: Record, base: Record) -> bool:
    """Whether Backlog.md saved the file, with a stamp that is not from before `base`.

    That tool reads a file anew for each edit and stamps it, so only git can bring an old copy back.
    """
    return has_saved(file) and _stamp(file) >= _stamp(base)


def is_newer(file: Record, base: Record) -> bool:
    return has_saved(file) and _stamp(file) > _stamp(base)


def birth(record: Record) -> str:
    """The minute of a task's creation, which outlasts any change of its id, title or text."""
    return minute_of(record.word("created_date"))


def minute_of(time: str) -> str:
    """A time's digits up to its minute, however it is spelled. "" for a bare date."""
    digits = "".join(filter(str.isdigit, time))[:12]
    return digits if len(digits) == 12 else ""


def born_with(file: Record, other: Record) -> bool:
    """Whether both are tasks that were created in one minute.

    A script files several tasks in a minute, so this is never proof by itself.
    """
    return has_saved(file) and bool(birth(file)) and birth(file) == birth(other)


def _stamp(record: Record) -> str:
    return record.word("updated_date")
