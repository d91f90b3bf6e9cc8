"""The folder's files by id and by issue, and which of them a path or a BUG argument stands for."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from gitea_sync.core.identity.ids import id_shape, number_in, short_id, whole_ids
from gitea_sync.core.mentions import composed
from gitea_sync.errors import UsageError
from gitea_sync.settings.declared import Settings
from gitea_sync.state.files import FileSummary


class FileIndex:
    def __init__(
        self, files: Sequence[FileSummary], skipped: Mapping[str, str] | None = None
    ) -> None:
        self.files = files
        self.skipped = skipped or {}
        """The folder's other Markdown files, by name, each with why it is no bug."""
        self.by_name = {file.name: file for file in files}
        self.by_id: dict[str, list[FileSummary]] = {}
        self.by_number: dict[int, list[FileSummary]] = {}
        for file in files:
            self.by_id.setdefault(file.id, []).append(file)
            if file.issue:
                self.by_number.setdefault(file.issue, []).append(file)

    def duplicate(
        self, file: FileSummary, number: int | None, shown: Callable[[str], str]
    ) -> str | None:
        """Why this file cannot be the one for its id and for issue `number`, with the remedy."""
        if other := _other(file, self.by_id.get(file.id, ())):
            unlink = ", and remove the copy's gitea_* keys" if file.issue else ""
            return f"the id {file.id} is also in {shown(other)}; give each file its own{unlink}"
        if other := _other(file, self.by_number.get(number or 0, ())):
            remedy = "remove the copy's gitea_* keys"
            if number != file.issue:
                remedy = "if the two are one bug, delete that file first"
            return f"the gitea_issue {number} is also in {shown(other)}; {remedy}"
        return None

    @cached_property
    def whole_ids(self) -> dict[str, str]:
        return whole_ids(self.by_id)

    def looks_like_an_id(self, word: str) -> bool:
        return any(map(str.isdigit, word)) and id_shape(word) in self._shapes

    @cached_property
    def _shapes(self) -> set[str]:
        return set(map(id_shape, self.by_id))


def _other(file: FileSummary, files: Iterable[FileSummary]) -> str | None:
    """A file that has opted out of syncing is nobody's duplicate."""
    return next((f.name for f in files if f.name != file.name and not f.opted_out), None)


def located(path: Path) -> Path:
    """The absolute path. A link to a file is not followed, since the link is the bug."""
    return path.resolve() if path.is_dir() else path.parent.resolve() / path.name


def names_at(wanted: str, names: Iterable[str]) -> list[str]:
    """Those of a folder's `names` that are the `wanted` one, or lie below it."""
    return [name for name in names if wanted in (".", name) or name.startswith(f"{wanted}/")]


def file_at(argument: str, settings: Settings) -> str | None:
    """The name of what an argument is the path of, if that is in the bug folder."""
    for start in (settings.cwd, settings.root, settings.dir):
        path = start / argument
        if os.path.lexists(path) and (path := located(path)).is_relative_to(settings.dir):
            return path.relative_to(settings.dir).as_posix()
    return None


def files_named(argument: str, index: FileIndex, settings: Settings) -> list[FileSummary]:
    """The files with this id, else at this path, else with this number in their id or this issue.

    Failing all that, the id may be in another case, or lack the words that follow it in a file's
    name. Finding none does not have to be an error.
    """
    if not argument.strip():
        raise UsageError("a BUG argument is empty; give an id, a path or '#NUMBER'")
    if wiki_link := re.fullmatch(r"\[\[([^|#]+).*\]\]", argument):
        argument = wiki_link[1].strip()
    if found := index.by_id.get(composed(argument)):
        return found
    if (wanted := file_at(argument, settings)) is not None:
        names = [wanted] if wanted in index.by_name else names_at(wanted, index.by_name)
        return [index.by_name[name] for name in names]
    if (issue := issue_number(argument)) is not None:
        return index.by_number.get(issue, [])
    if re.fullmatch(r"\d+(\.\d+)*", argument) and (number := number_in(argument)):
        last = number.rpartition(".")[2]
        likely = (bug_id for bug_id in index.by_id if last in bug_id or not bug_id.isascii())
        ids = [bug_id for bug_id in likely if number_in(bug_id) == number]
    else:
        wanted = composed(argument).lower()
        near = [bug_id for bug_id in index.by_id if bug_id.lower().startswith(wanted)]
        ids = [bug_id for bug_id in near if bug_id.lower() == wanted]
        ids = ids or [bug_id for bug_id in near if short_id(bug_id).lower() == wanted]
    if ids[1:]:
        raise UsageError(f"{argument} could be {' or '.join(ids)}; give the whole id")
    return index.by_id[ids[0]] if ids else []


def issue_number(argument: str) -> int | None:
    """The number in an argument like `#12`."""
    digits = argument[1:]
    is_number = argument[:1] == "#" and digits.isascii() and digits.isdecimal()
    return int(digits) if is_number and len(digits) <= 15 else None


def unknown_bug(argument: str, index: FileIndex, *, needs_a_file: bool = False) -> UsageError:
    if issue_number(argument) is not None:
        return UsageError(
            f"no bug file is linked to {argument}; `gitea-sync pull '{argument}'` fetches it"
        )
    hint = nearest(argument, index.by_id)
    if number := issue_number(f"#{argument}"):
        hint = f"'#{argument}'" if number in index.by_number or not needs_a_file else None
    remedy = f"did you mean {hint}?" if hint else "`gitea-sync list --all` shows the ids"
    return UsageError(f"no bug is called {argument}; {remedy}")


def nearest(word: str, known: Iterable[str], cutoff: float = 0.8) -> str | None:
    """What a mistyped word was probably meant to be."""
    return next(iter(get_close_matches(word, list(known), 1, cutoff)), None)
