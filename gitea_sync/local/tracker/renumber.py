"""Give a bug another id, in all files at once or in none.

A command that was killed can be given again: the bug's own file changes last, so it still has the
old id, and the same free id is chosen.
"""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from unicodedata import normalize
from urllib.parse import quote

from gitea_sync.core import remedies
from gitea_sync.core.identity.ids import short_id, stem
from gitea_sync.core.mentions import composed, marks_as_letters, stands_alone
from gitea_sync.errors import InvalidFileError, SyncError, UsageError
from gitea_sync.files import bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.comments import TITLE, copy_name, is_copy
from gitea_sync.files.splice import Edit, applied, spliced
from gitea_sync.local import ids
from gitea_sync.local.not_bugs import ignored
from gitea_sync.local.project import Project
from gitea_sync.local.tracker.bugs import Bug, Tracker
from gitea_sync.local.tracker.saving import Step, all_or_none
from gitea_sync.state import kept_local
from gitea_sync.state.database import state_path
from gitea_sync.state.lock import RunLock

PATIENCE_SECONDS = 30.0
_REFERRING = re.compile(
    r"relat|duplicat|block|depend|parent|child|subtask|supersed|see.?also|refs|merged"
)


def renumber(project: Project, old: str, new: str | None, *, dry_run: bool) -> "Renumbering":
    def planned() -> tuple[Renumbering, list[Step]]:
        plan = Renumbering(Tracker(project), old, new)
        return plan, plan.steps

    if dry_run:
        return planned()[0]
    # A sync that is creating the bug's issue must find the file again, to link it.
    lock = RunLock(state_path(project.settings.url, project.settings.repo))
    # No sync runs on a state that cannot be written.
    with lock.held(PATIENCE_SECONDS, if_possible=True) if project.settings.url else nullcontext():
        done = all_or_none(project, planned)
    kept_local.remember(project.logged_as, [Bug.of(done.new)])
    return done


class Renumbering:
    """The steps that give the bug called `old` its new id. Nothing is written yet."""

    def __init__(self, tracker: Tracker, old: str, wanted: str | None) -> None:
        self.tracker, self.steps, self.warnings = tracker, list[Step](), list[str]()
        self.old = bug = tracker.bug_called(old)
        file, others = tracker.read(bug.name), [each for each in tracker.files if each is not bug]
        numbering, head = _new_id(tracker, bug, wanted)
        # An id that is the file's name keeps the words that follow its number.
        old_head = bug.id if "id" in file.entries else short_id(bug.id)
        new_id = head + bug.id[len(old_head) :] if short_id(head) == head else head
        name, folder = _new_name(bug, new_id, numbering), tracker.folder
        if name != bug.name and (os.path.lexists(folder.path / name) or not folder.is_bug(name)):
            raise UsageError(f"{folder.shown(name)} cannot be its file; choose another id")

        pairs = {bug.id: new_id}
        if not any(short_id(other.id) == old_head for other in others):
            pairs.setdefault(old_head, short_id(new_id))
        self._renaming = Renaming(pairs, bug.name, name)
        self._is_shared = any(other.id.lower() == bug.id.lower() for other in others)
        self.new = self._renamed(file, name, new_id)
        for other in others:
            if other.id != bug.id:
                self._follow(other)
        self._move_comments()
        # Whichever holds the id, the content or else the name, is the very last to change.
        move, written_at = Step(bug.name, name), name if "id" in file.entries else bug.name
        write = Step(written_at, written_at, file.data, self.new.data)
        self.steps += (move, write) if "id" in file.entries else (write, move)
        names = [each.name for each in tracker.files]
        for was, now, _, _ in self.steps:
            local = ignored(tracker.project, [was, now], names) if was != now else {}
            if was in local and now not in local:
                remedy = f"add {folder.shown(now)} to .gitignore first, or it would be published"
                raise UsageError(f"git ignores {folder.shown(was)}; {remedy}")

    def _renamed(self, file: BugFile, name: str, new_id: str) -> BugFile:
        new = self._renaming.applied_to(file, name, is_own=True)
        if (new.id, new.keys) != (new_id, file.keys):
            raise SyncError(f"{file.name} writes its id in an unusual way; put it in plain quotes")
        if new.record.title.startswith(f"{file.id}: "):
            title = new_id + new.record.title.removeprefix(file.id)
            new = spliced(new, replace(new.record, title=title), new.keys)
        return new

    def _follow(self, other: Bug) -> None:
        """Plan the change in another bug's file, or say why it is left alone."""
        path, old_id = self.tracker.path(other), self.old.id
        try:
            if not self._renaming.may_be_in(data := self.tracker.folder.read(other.name)):
                return
            new = self._renaming.applied_to(bugfile.read(other.name, data), other.name)
        except InvalidFileError:
            self.warnings.append(f"{path} is invalid, so any mention of {old_id} there stays")
            return
        if new.data != data and self._is_shared:
            self.warnings.append(f"{path} mentions {old_id}, which another bug keeps; that stays")
        elif new.data != data:
            self.steps.append(Step(other.name, other.name, data, new.data))

    def _move_comments(self) -> None:
        """What people wrote stays as they wrote it, as it does on Gitea."""
        name = copy_name(self.old.id)
        try:
            data = self.tracker.folder.read(name)
        except InvalidFileError:
            return
        if is_copy(data) and (not self._is_shared or f"/issues/{self.old.issue}#".encode() in data):
            old, new = ((TITLE + bug.id).encode() for bug in (self.old, self.new))
            renamed = re.sub(re.escape(old) + rb"(?!\S)", lambda _: new, data, count=1)
            self.steps += Step(name, name, data, renamed), Step(name, copy_name(self.new.id))


def _new_id(tracker: Tracker, bug: Bug, wanted: str | None) -> tuple[ids.Numbering, str]:
    numbering, taken = ids.survey(tracker.project, [other.id for other in tracker.files])
    # A file that was copied or renamed may have the new id as its name already.
    own_name = {stem(bug.name)} - {other.id for other in tracker.files}
    free = numbering.after(taken - own_name, seed=f"{bug.id} {bug.issue} {bug.short_title}")
    if wanted is None:
        return numbering, free
    if re.fullmatch(r"[0-9]{1,15}", wanted) and not numbering.coded:
        wanted = f"{numbering.prefix}{int(wanted):0{numbering.width}}"
    if not re.fullmatch(r"[^\W_]([\w.-]{0,58}[^\W_])?", marks_as_letters(wanted)):
        raise UsageError(f"`{wanted}` cannot be an id; use letters, digits and `-`, as in {free}")
    if wanted.lower() == bug.id.lower():
        raise UsageError(f"{bug.id} has that id already; {free} is free")
    allowed = _forms([stem(bug.name), *ids.given_up(tracker.project, bug.issue)])
    refused = (_forms(taken) - allowed) | _forms(other.id for other in tracker.files)
    if wanted.lower() in refused:
        raise UsageError(
            f"{wanted} is taken, here or on a branch, in a worktree or on Gitea; "
            f"{remedies.command('renumber', bug.id, more=[free])} gives a free id"
        )
    return numbering, wanted


def _forms(taken: Iterable[str]) -> set[str]:
    """The ids in lower case, each also without the words that follow its number."""
    return {form.lower() for word in taken for form in (word, short_id(word))}


def _new_name(bug: Bug, new_id: str, numbering: ids.Numbering) -> str:
    """A name that starts with an id gets the new one in its place. Any other name stays."""
    place, slash, leaf = bug.name.rpartition("/")
    own = re.match(rf"{re.escape(bug.id)}(?![^\W_]|\.\d)", stem(leaf), re.IGNORECASE)
    if own:
        head = own[0]
    elif parts := numbering.parts(stem(leaf)):
        head = parts.prefix + parts.count_digits
    else:
        return bug.name
    is_lowered = head.islower() and not bug.id.islower()
    rest = stem(leaf)[len(head) :] + leaf[-len(".md") :]
    return f"{place}{slash}{new_id.lower() if is_lowered else new_id}{rest}"


class Renaming:
    """Gives every mention of a bug in a file the bug's new id."""

    def __init__(self, ids: Mapping[str, str], old_name: str, new_name: str) -> None:
        """`ids` maps the id, and any shorter form of it, to the new one."""
        old_leaf, new_leaf = (name.rpartition("/")[2] for name in (old_name, new_name))
        names = {old_leaf: new_leaf, quote(old_leaf): quote(new_leaf)}
        names[old_leaf.replace(" ", "%20")] = new_leaf.replace(" ", "%20")
        self._everywhere = names | {old: new for old, new in ids.items() if _is_distinct(old)}
        self._in_references = names | dict(ids)

    def may_be_in(self, data: bytes) -> bool:
        """Without its zero bytes, UTF-16 is near enough to tell."""
        lowered = composed(data.replace(b"\0", b"").decode(errors="ignore")).lower()
        return any(old.lower() in lowered for old in self._in_references)

    def applied_to(self, file: BugFile, new_name: str, *, is_own: bool = False) -> BugFile:
        """Keys, sync keys and other bugs' ids stay as they are."""
        edits, done = [], 0
        for name, entry in sorted(file.entries.items(), key=lambda item: item[1].start):
            end = max(entry.node.end, entry.after_colon)
            edits.append(self._edit(file, done, entry.start, self._everywhere))
            if is_own if name == "id" else not name.startswith("gitea_"):
                refers = name == "id" or _REFERRING.search(name)
                pairs = self._in_references if refers else self._everywhere
                edits.append(self._edit(file, entry.after_colon, end, pairs))
            done = end
        edits.append(self._edit(file, done, len(file.source), self._everywhere))
        return bugfile.read(new_name, file.encoding.encode(applied(file.source, edits)))

    def _edit(self, file: BugFile, start: int, end: int, pairs: Mapping[str, str]) -> Edit:
        olds = sorted(pairs, key=len, reverse=True)
        choices = "|".join(f"({re.escape(old)}|{re.escape(normalize('NFD', old))})" for old in olds)
        text = file.source[start:end]
        unescaped = re.sub(r"\\[nt]", "  ", text)  # In YAML, `\n` may stand right before an id.

        def renamed(match: re.Match[str]) -> str:
            if not (match.lastindex and stands_alone(unescaped, *match.span())):
                return match[0]
            old = olds[match.lastindex - 1]
            # The part that stays keeps its case, as in "Bug-1 is back".
            kept = sum(old[:n] == pairs[old][:n] for n in range(1, len(old) + 1))
            return composed(match[0])[:kept] + pairs[old][kept:]

        # An address with the id in it is another site's, or names an old commit.
        address = r"://[!#-&(*-;=?-\\^-~]+"
        return Edit(start, end, re.sub(f"{address}|{choices}", renamed, text, flags=re.I))


def _is_distinct(bug_id: str) -> bool:
    """`12` and `crash` are everyday words, and mean a bug only in a field that refers to bugs."""
    return not bug_id.isalpha() and not re.fullmatch(r"[1-9][0-9.]*|0[0-9]{0,3}", bug_id)
