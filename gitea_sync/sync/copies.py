"""Keep the copies of comments and attachments current."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from gitea_sync.core import remedies
from gitea_sync.core.record import digest
from gitea_sync.core.state import State
from gitea_sync.errors import BugError, FileChangedError, SyncError
from gitea_sync.files import atomic, comments
from gitea_sync.files.comments import Thread
from gitea_sync.local.scan import scan
from gitea_sync.report import Report
from gitea_sync.sync.context import Run
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.plan.scope import lift_for
from gitea_sync.sync.visibility import PublicError

_UNPAIRED = (State.MISSING, State.MISMATCH, State.DUPLICATE, State.INVALID, State.SKIPPED)


def update_copies(plan: Plan) -> list[Path]:
    """For all the bugs of a run. Returns the paths that changed."""
    bugs = {file.issue: file.id for file in plan.settled if file.issue}
    bugs |= {e.issue: e.id for _, e in plan.work if e.issue and e.path and e.state not in _UNPAIRED}
    # Where the bug itself is synced, the flag may have been given for its own words.
    lifted = {file.id for file in plan.settled if plan.options.allow_secrets}
    changed = Copier(plan.run, plan.report, lifted).update(bugs)
    if changed:
        names = ", ".join(path.stem for path in changed[:5]) + (", ..." if changed[5:] else "")
        where = plan.run.project.folder.shown("comments")
        plan.report.notes.append(f"Comments changed on {names}: see {where}.")
    return changed


class Copier:
    """A copy that cannot be written becomes the report's error, and the others go on."""

    def __init__(self, run: Run, report: Report, lifted: Collection[str] = ()) -> None:
        self._run, self._report, self._folder = run, report, run.project.folder
        self._cache, self._lifted = run.connection.store.comments, lifted
        self._changed: list[Path] = []
        self._typed_into: list[str] = []

    def update(self, bugs: Mapping[int, str]) -> list[Path]:
        """Bring the copies for these issues and ids up to date. Returns the paths that changed."""
        run, cache, folder = self._run, self._cache, self._folder
        run.mirror.refresh_comments()
        attached = {n: s.attached for n, s in sorted(run.mirror.summaries.items()) if s.attached}
        linked = [(number, bugs.get(number)) for number in (*cache.counts(), *attached)]
        sources = cache.version.get(), attached, len(bugs), linked
        note, present = run.notes.copies, folder.copies()
        if not (linked or present):
            return []
        made_from, typed_into = note.get()
        if made_from != digest(repr((sources, present))) or run.options.allow_secrets:
            is_done, typed_into = self._copy(bugs, set(present)), self._typed_into
            made_from = digest(repr((sources, folder.copies()))) if is_done else ""
            note.set((made_from, typed_into))
        for bug_id in typed_into:
            self._report.warn(
                f"{folder.shown(comments.copy_name(bug_id))} has words that are not on Gitea, so "
                f"that part of it is not updated. If they are yours, post them with "
                f"{remedies.command('comment', bug_id)}; then delete the file, and it is made anew"
            )
        return self._changed

    def _copy(self, bugs: Mapping[int, str], present: set[str]) -> bool:
        """Whether all are up to date now."""
        run, is_done = self._run, True
        by_issue, wordings = self._cache.by_issue(), self._cache.wordings.get()
        strays = self._left_by_old_ids(present)
        unwanted = run.unwanted({*map(comments.copy_name, bugs.values())} - present)
        for number, bug_id in bugs.items():
            summary, url = run.mirror.summaries.get(number), run.repository.issue_url(number)
            issue = run.mirror.issue(number) if summary and summary.attached else None
            thread = Thread(url, issue.attachments if issue else (), by_issue.get(number, ()))
            name = comments.copy_name(bug_id)
            source = name if name in present else strays.get(url)
            try:
                if source or ((thread.comments or thread.attachments) and name not in unwanted):
                    self._write(bug_id, thread, source or name, wordings)
            except FileChangedError:
                is_done = False
            except PublicError as error:
                if (why := f"comments are not copied: {error}") not in self._report.waiting:
                    self._report.waiting.append(why)
                is_done = False
            except (BugError, OSError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                failure = SyncError(f"{self._folder.shown(name)}: cannot update it: {cause}")
                self._report.error, is_done = failure, False
        return is_done

    @cached_property
    def _files(self) -> dict[str, str]:
        """By id. The run's own index lacks those that it has imported."""
        return {file.id: file.name for file in scan(self._run.project)}

    def _left_by_old_ids(self, present: set[str]) -> dict[str | None, str]:
        """The copies that are named after no bug in the folder, by the address of their issue."""
        found = {}
        for name in sorted(present - set(map(comments.copy_name, self._run.index.by_id))):
            with suppress(OSError):
                if (path := self._folder.path / name).is_file() and not path.is_symlink():
                    found[comments.issue_of(name, path.read_bytes())] = name
        return found

    def _write(
        self, bug_id: str, thread: Thread, source: str, wordings: Mapping[str, list[str]]
    ) -> None:
        """`source` names the copy as it is, which may still have the bug's earlier id."""
        folder, name = self._folder, comments.copy_name(bug_id)
        path, former = folder.path / name, folder.path / source
        is_link = path.is_symlink() or path.parent.is_symlink()
        old = former.read_bytes() if former.exists() and not is_link else None
        if is_link or (old is not None and not comments.is_copy(old)):
            what = "a link" if is_link else "not a copy of comments"
            self._report.warn(f"{folder.shown(name)} is {what}; move it to get a copy")
            return
        thread = comments.screened(thread, old or b"", partial(self._secrets, bug_id))
        new, has_typed = comments.updated(source, old or b"", bug_id, thread, wordings)
        self._typed_into += [bug_id] if has_typed else []
        had, hidden = ((data or b"").count(comments.WITHHELD.encode()) for data in (old, new))
        if hidden > (0 if self._run.options.allow_secrets else had):
            self._report.warn(
                f"the copy of {thread.url} leaves out {hidden} of the comments' lines for what "
                "looks like a credential; remove that on Gitea. If none of them is secret, run "
                f"{lift_for(self._run, 'pull', bug_id)} once {bug_id} is in sync"
            )
        if new == old and former == path:
            return
        taken = self._run.project.git_would_take
        if new and not taken(self._files.get(bug_id, name)) and taken(name):
            remedy = f"ignore {folder.shown(name)} too"
            self._report.notes.append(f"Git ignores {bug_id}; to get its comments, {remedy}.")
            return
        if new and (exposure := self._run.exposes(name)):
            raise PublicError(exposure)
        if new and old and former == path:
            atomic.replace(path, old, new)
        elif new:
            atomic.create(path, new)
        if former != path or not new:
            former.unlink()
        self._changed += {path, former}

    def _secrets(self, bug_id: str, text: str) -> set[tuple[int, str]]:
        from gitea_sync.local.screening import secrets  # An idle run loads no YAML parser.

        return {(s.line, s.secret) for s in secrets(text, allowed=bug_id in self._lifted)}
