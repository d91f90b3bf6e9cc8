"""Where Backlog.md looks for a task, and how it expects one to be written."""

import re
from contextlib import suppress
from pathlib import Path

EXAMPLE = b"""\
---
id: TASK-1
title: A task
status: To Do
assignee: []
created_date: '2026-01-01 09:00'
labels:
  - bug
dependencies: []
---
"""


def home_of(folder: Path) -> Path:
    """Backlog.md's whole directory. The bug folder is either that, or its `tasks`."""
    return folder.parent if folder.name == "tasks" else folder


def config_paths(home: Path) -> tuple[Path, ...]:
    return home / "config.yml", home / "config.yaml", home.parent / "backlog.config.yml"


def task_name(folder: Path, name: str) -> str | None:
    """Where below `folder` a new file must be for Backlog.md to list it. None if it is no task.

    That tool reads only `tasks/PREFIX-*.md`, with the prefix in lower case.
    """
    home, name = home_of(folder), name.lower()
    prefix = name.partition("-")[0]
    if not (prefix.isalnum() and (home / "tasks").is_dir()):
        return None
    if prefix != _prefix(home) and not any((home / "tasks").glob(f"{prefix}-[0-9]* - *.md")):
        return None
    return name if home != folder else f"tasks/{name}"


def _prefix(home: Path) -> str | None:
    """The tasks' prefix by the config, which is all there is to go by before the first task."""
    for path in config_paths(home):
        with suppress(OSError):
            config = path.read_text("utf-8", "replace")
            if re.search(r"(?m)^statuses:", config):
                found = re.search(r"(?m)^task_prefix: *[\"']?(\w+)", config)
                return found[1].lower() if found else "task"
    return None
