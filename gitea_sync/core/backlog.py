"""All that is particular to Backlog.md: its folder, the settings that fit, and how it saves.

It writes a task's frontmatter anew on every save, with only the keys that it knows.
"""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gitea_sync.core.fields.status import StatusSettings, Vocabulary
from gitea_sync.core.record import Record, Value, as_word, as_words, key_name

NAME = "Backlog.md"
TASKS = "tasks"
CONFIGS = ("config.yml", "config.yaml", "../backlog.config.yml")
"""Seen from the folder that has `TASKS`."""
NOT_TASKS = r"(.*/)?(docs/(.*/)?doc|decisions/decision|milestones/m)-\d+ - [^/]*"
EXAMPLE = (
    b"---\nid: TASK-1\ntitle: A task\nstatus: To Do\nassignee: []\n"
    b"created_date: '2026-01-01 09:00'\nlabels:\n  - bug\ndependencies: []\n---\n"
)
_STAMP = "updated_date"
_ALWAYS = frozenset(("id", "title", "status", "assignee", "created_date", "labels", "dependencies"))
_KNOWN = _ALWAYS | {
    "reporter", "updated_date", "due_date", "milestone", "references", "documentation",
    "modified_files", "parent_task_id", "subtasks", "priority", "type", "project", "ordinal",
    "onstatuschange",
}  # fmt: skip


class Board(NamedTuple):
    config: Mapping[str, Value]
    prefix: str
    is_whole: bool
    """Whether the bug folder is all of that tool's folder, or just its tasks."""

    def task_name(self, name: str) -> str | None:
        """Where a new file must be for that tool to list it: `tasks/PREFIX-*.md`, in lower case."""
        if not name.lower().startswith(f"{self.prefix}-"):
            return None
        return f"{TASKS}/{name.lower()}" if self.is_whole else name.lower()

    def settings(self) -> dict[str, str | list[str]]:
        """A board's last column is the finished one, unless another is called so."""
        words = as_words(self.config.get("statuses"))
        words = words if words[1:] else ["To Do", "In Progress", "Done"]
        done = StatusSettings().vocabulary(words).on_close
        usual = Vocabulary(on_close=done if done in words else words[-1])
        opened = [word for word in words if not usual.is_closed(word)] or ["To Do"]
        first = as_word(self.config.get("default_status"))
        others = ["docs", "decisions", "milestones", "archive/milestones"]
        return {
            "exclude": others if self.is_whole else [],
            "status.on_close": usual.on_close,
            "status.on_reopen": first if first in opened else opened[0],
            "status.open": [] if all(map(usual.knows, words)) else [*opened, "Draft"],
            "fields.assignees": "assignee",
            "fields.due": "due_date",
            "fields.blocked_by": "dependencies",
            # Unknown keys would be dropped, so other scoped labels have to be tags.
            "labels.scoped": ["status", "priority", "type"],
            "import.id": f"{self.prefix.upper()}-GITEA-{{number}}",
        }


def prefix_of(config: Mapping[str, Value], tasks: Iterable[str]) -> str | None:
    """By the config, which is all there is to go by before the first task; else by their names."""
    if re.fullmatch(r"[a-z][a-z0-9]{0,19}", prefix := as_word(config.get("task_prefix")).lower()):
        return prefix
    named = (re.match(r"([a-z]{1,20})-[0-9.]+ - ", name.lower()) for name in sorted(tasks))
    return next((task[1] for task in named if task), "task" if config else None)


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
    return has_saved(file) and file.word(_STAMP) >= base.word(_STAMP)


def is_newer(file: Record, base: Record) -> bool:
    return has_saved(file) and file.word(_STAMP) > base.word(_STAMP)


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
