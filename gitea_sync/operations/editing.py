"""`new`, `set`, `close`, `reopen`, `seen` and `renumber`: changes to the files alone."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TypedDict

from gitea_sync.core import remedies
from gitea_sync.core.record import Record, changes
from gitea_sync.core.secret_check import words_of
from gitea_sync.errors import SyncError, UsageError
from gitea_sync.files.bugfile import BugFile
from gitea_sync.local.code.sightings import sighting
from gitea_sync.local.project import Project
from gitea_sync.local.scan import Progress, no_progress
from gitea_sync.local.screening import first_secret
from gitea_sync.local.tracker import lifecycle, sections
from gitea_sync.local.tracker import renumber as renumbering
from gitea_sync.local.tracker.bugs import Bug, Tracker
from gitea_sync.local.tracker.editing import Editor, assignments
from gitea_sync.local.tracker.filing import Filing
from gitea_sync.local.tracker.query import Filters, Query
from gitea_sync.local.tracker.saving import Change, save
from gitea_sync.local.tracker.search import search
from gitea_sync.operations.finding import Described, Hit, described, described_hit
from gitea_sync.operations.inputs import EditText
from gitea_sync.report import Report, Result
from gitea_sync.settings.declared import Settings

_ALIKE_SHOWN = 3
_ALIKE_FROM = 0.2
"""The least score, out of 1, at which a bug is named as looking alike."""


class Filed(TypedDict):
    bugs: list[Described]
    similar: list[Hit]


class Edited(Described):
    changes: list[str]
    sections: list[str]
    """The names of those that changed."""
    placeholders: list[str]
    """For `close`: the sections that nobody has filled in."""
    verdict: str | None
    """For `seen` of a closed bug: whether the code that was run has its fix."""


class Renamed(Described):
    was: str


class Renumbered(TypedDict):
    bugs: list[Renamed]
    files: list[dict[str, str]]
    """Each has its `path`, and what that `was`."""


def new(
    settings: Settings,
    title: str = "",
    fields: Sequence[str] = (),
    text: str = "",
    edit: EditText | None = None,
    progress: Progress = no_progress,
) -> Result[Filed]:
    with Result[Filed]("new") as result:
        tracker = Tracker(Project.of(settings), result, progress)
        tracker.refuse_private(text)
        filing = Filing(Editor(tracker), title, text, assignments(fields))
        file = filing.saved_after(edit) if edit else filing.save()
        _warn_of_secrets(result, words_of(file.record))
        result.value = Filed(bugs=[described(tracker, bug := Bug.of(file))], similar=[])
        query = f"{bug.short_title}\n{file.record.text}" if edit else filing.words
        for hit in search(tracker, query, tracker.with_other_worktrees().bugs, _ALIKE_SHOWN):
            if hit.score >= _ALIKE_FROM:
                result.value["similar"].append(described_hit(tracker, *hit))
    return result


def set_fields(
    settings: Settings,
    which: str | Filters,
    fields: Sequence[str] = (),
    unset: Sequence[str] = (),
    long_text: tuple[str, str, str] | None = None,
    confirm: Callable[[str], bool] = lambda question: False,
    *,
    dry_run: bool = False,
) -> Result[list[Edited]]:
    """`which` is a BUG argument, or chooses bugs as for `list`. `confirm` may allow many.

    `long_text` is a section's name, `=` or `+=`, and a text that may be a log.
    """
    with Result[list[Edited]]("set", dry_run, key="bugs") as result:
        wanted = assignments(fields, unset, long_text)
        if not wanted:
            raise UsageError("there is nothing to set; give FIELD=VALUE or --unset FIELD")
        tracker = Tracker(Project.of(settings), result)
        editor = Editor(tracker)

        def change(file: BugFile) -> Record:
            return editor.assigned(file.record, file.id, wanted, is_folded=file.is_folded)

        bugs = [tracker.bug_called(which)] if isinstance(which, str) else _matches(tracker, which)
        if long_text and tracker.public(bugs):
            tracker.refuse_private(long_text[2])
        edits, most = dict.fromkeys(bugs, change), settings.max_changes
        if isinstance(which, Filters) and len(bugs) > most and not dry_run:
            count = sum(old is not new for old, new in save(tracker, edits, dry_run=True))
            cause = f"this would change {count} bugs, and max_changes is {most}"
            if count > most and not confirm(cause):
                result.waiting.append(f"{cause}. -n lists them, and --yes goes ahead")
                return result
        result.value = _save(tracker, edits, dry_run=dry_run)
        _warn_of_secrets(result, "\n".join(f"{one.key}: {one.value}" for one in wanted))
    return result


def _matches(tracker: Tracker, filters: Filters) -> list[Bug]:
    query = Query(tracker, edits=True)
    bugs = query.chosen(filters)
    if more := len(query.chosen(filters, open_by_default=False)) - len(bugs):
        tracker.warn(f"closed bugs are left alone, and {more} of them match; --all takes them too")
    tracker.warn_of_misread()
    return query.ordered(bugs, "")


def close_or_reopen(
    settings: Settings,
    names: Sequence[str],
    closed: bool,
    status: str | None = None,
    note: str | None = None,
    duplicate_of: str | None = None,
    *,
    merge: bool = False,
) -> Result[list[Edited]]:
    """A bug that cannot be written does not stop the others."""
    with Result[list[Edited]]("close" if closed else "reopen", key="bugs") as result:
        tracker = Tracker(Project.of(settings), result)
        bugs = dict.fromkeys(bug for name in names for bug in tracker.bugs_called(name))
        original = None
        if duplicate_of is not None:
            original = tracker.called_elsewhere(duplicate_of) or tracker.bug_called(duplicate_of)
        if merge and original and original.name in tracker.elsewhere:
            raise UsageError(f"{original.id} is only in another worktree; leave --merge for later")
        if merge and original and lifecycle.exposes(tracker, bugs, original):
            raise UsageError(f"{original.id} would publish a private duplicate; leave out --merge")
        if merge and not original:
            raise UsageError("--merge needs the original; give --duplicate-of BUG")
        if original in bugs:
            raise UsageError(f"{duplicate_of} cannot be a duplicate of itself")
        if original and (first := original.word("duplicate_of")):
            result.warn(f"{original.id} is itself a duplicate of {first}")
        editor, failures, done = Editor(tracker), [], dict[str, Edited]()
        word = lifecycle.status_for(editor, closed, status, duplicate=bool(original))

        def change(file: BugFile) -> Record:
            return lifecycle.with_state(editor, file.record, closed, word, note, original)

        _warn_of_secrets(result, note)
        for bug in bugs:
            also = {original: partial(lifecycle.merged, editor, bug)} if original and merge else {}
            try:
                edits = _save(tracker, {bug: change, **also})
            except SyncError as error:
                failures.append(error)
                continue
            if closed and not original and (left := lifecycle.placeholders(editor, bug)):
                edits[0]["placeholders"], names_left = left, ", ".join(left)
                result.warn(f"{bug.id} still has placeholders under {names_left}; `set` fills them")
            done |= {edited["path"]: edited for edited in edits}
            result.value = [*done.values()]
        if failures:
            raise SyncError(". ".join(map(str, failures))) if failures[1:] else failures[0]
    return result


def seen(
    settings: Settings, name: str, note: str = "", at: str = "HEAD", *, reopen: bool = False
) -> Result[list[Edited]]:
    with Result[list[Edited]]("seen", key="bugs") as result:
        tracker = Tracker(Project.of(settings), result)
        editor, named = Editor(tracker), tracker.bug_called(name)
        if (bug := lifecycle.original_of(tracker, named)) != named:
            result.warn(f"{named.id} is a duplicate, so the sighting counts for {bug.id}")
        found = None
        if tracker.is_closed(bug):
            found = sighting(tracker.code, bug, at)
            result.notes.append(found.reason)
        lacks_fix = found and found.verdict == "lacks_fix"

        def change(file: BugFile) -> Record:
            record = file.record
            if reopen and not lacks_fix:
                record = lifecycle.with_state(editor, record, False)
            return lifecycle.seen(editor, file, record, note)

        (after,) = _save(tracker, {bug: change})
        _warn_of_secrets(result, note)
        after["verdict"], result.value = found.verdict if found else None, [after]
        if lacks_fix and reopen:
            result.warn(f"{bug.id} stays closed, since the code that was run lacks its fix")
        elif after["closed"] and not lacks_fix:
            command = remedies.command("reopen", bug.id)
            result.warn(f"{bug.id} is closed as {bug.status}; if it is back, run {command}")
    return result


def renumber(
    settings: Settings, old: str, new: str | None = None, *, dry_run: bool = False
) -> Result[Renumbered]:
    with Result[Renumbered]("renumber", dry_run) as result:
        plan = renumbering.renumber(Project.of(settings), old, new, dry_run=dry_run)
        result.warnings += plan.warnings
        shown, names = plan.tracker.folder.shown, {plan.new.name: plan.old.name}
        for step in plan.steps[:-2]:
            names[step.new_name] = names.pop(step.name, step.name)
        result.value = Renumbered(
            bugs=[Renamed(**described(plan.tracker, Bug.of(plan.new)), was=plan.old.id)],
            files=[{"path": shown(name), "was": shown(was)} for name, was in names.items()],
        )
    return result


def _warn_of_secrets(report: Report, given: str | None) -> None:
    """A pasted log may be committed long before a run holds its bug."""
    if finding := given and first_secret(given):
        report.warn(f"your text has what looks like {finding}; look at it before you commit")


def _save(tracker: Tracker, wanted: Mapping[Bug, Change], *, dry_run: bool = False) -> list[Edited]:
    edits = []
    for before, after in save(tracker, wanted, dry_run=dry_run):
        old, new, bug = before.record, after.record, described(tracker, Bug.of(after))
        is_stamped = old.word("status_updated") != new.word("status_updated")
        names = changes(old, new) + ["status_updated"] * is_stamped
        was = sections.of(old.text)
        parts = [name for name, words in sections.of(new.text).items() if words != was.get(name)]
        edits.append(Edited(**bug, changes=names, sections=parts, placeholders=[], verdict=None))
    return edits
