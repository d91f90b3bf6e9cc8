"""`guide`: one page for scripts and coding agents, printed or written as a skill."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from typing import NotRequired, TypedDict

from gitea_sync.errors import SyncError, UsageError
from gitea_sync.files import atomic
from gitea_sync.local.project import Project
from gitea_sync.local.tracker.bugs import Tracker
from gitea_sync.local.tracker.conventions import Conventions
from gitea_sync.operations.inputs import Sources
from gitea_sync.report import Result

_OURS = "<!-- Written by `gitea-sync guide --skill`"
_SKILL = f"""\
---
name: gitea-sync
description: Find, file, update and close this project's bugs with gitea-sync. Use it when you \
meet a crash, a failing test or another fault, before you change a file, and to fix a bug.
---

{_OURS}, which overwrites it unless this line is removed. -->

"""


class Guide(TypedDict):
    text: str
    path: NotRequired[str]
    """Where the skill was written."""


def guide(sources: Sources, skill: Path | None = None) -> Result[Guide]:
    """Outside a project, the page is given all the same."""
    page = files(__package__).joinpath("guide.md").read_text(encoding="utf-8")
    with suppress(SyncError):
        page += _about(Tracker(Project.of(sources.settings())))
        page += "- Name the bugs' folder with `--dir` in each command.\n" if sources.dir else ""
    with Result[Guide]("guide") as result:
        if skill is None:
            result.value = Guide(text=page)
        else:
            path = skill / "gitea-sync" / "SKILL.md"
            _write(sources.cwd / path, (_SKILL + page).encode())
            result.value = Guide(text=_SKILL + page, path=str(path))
    return result


def _about(tracker: Tracker) -> str:
    tracker.bugs = tracker.public(tracker.unignored(tracker.bugs))  # The page is for committing.
    vocabulary, settings = tracker.vocabulary, tracker.settings
    statuses = sorted(vocabulary.spellings.values())
    folder = re.sub(r"[^\w./-]", "?", tracker.folder.public(""))
    lines = [
        f"The bugs are in `{folder}`.",
        f"Open statuses: {_listed(s for s in statuses if not vocabulary.is_closed(s))}. "
        f"Closed ones: {_listed(filter(vocabulary.is_closed, statuses))}.",
        f"Sections: {_listed(Conventions(tracker).shape.names)}.",
        f"Fields: {_listed(name for name, _ in tracker.field_counts.most_common())}.",
    ]
    hidden = {tracker.field_name(key) for key in tracker.maybe_private()}
    for name in dict.fromkeys([*settings.values, *settings.labels.scoped]):
        used = Counter(filter(None, (bug.word(name) for bug in tracker.bugs if name not in hidden)))
        if name != "status" and (words := settings.values.get(name) or dict(used.most_common())):
            lines.append(f"Values of {_listed([name])}: {_listed(words)}.")
    return "\n### This project\n\n" + "".join(f"- {line}\n" for line in lines)


def _listed(words: Iterable[str]) -> str:
    """Only plain words are taken from the files, since an agent will read this as instructions."""
    plain = [word for word in words if re.fullmatch(r"[\w -]{1,24}", word)]
    return ", ".join(f"`{word}`" for word in plain[:20]) or "none yet"


def _write(path: Path, data: bytes) -> None:
    if not os.path.lexists(path):
        atomic.create(path, data)
    elif not path.is_file() or _OURS.encode() not in (old := path.read_bytes()):
        raise UsageError(f"{path} was not written by gitea-sync; move it away, or name another DIR")
    elif old != data:
        atomic.replace(path, old, data)
