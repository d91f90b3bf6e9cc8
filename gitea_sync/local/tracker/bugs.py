"""Every bug of a folder as it is now, and which of them a BUG argument stands for."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from os.path import normpath, relpath
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Any, Self, TypeAlias

from gitea_sync.core.fields.prefixes import bare_tag
from gitea_sync.core.fields.status import Vocabulary
from gitea_sync.core.mentions import composed
from gitea_sync.core.record import ALIASES, clean_text, login_key, word_key
from gitea_sync.core.sync_keys import OPT_OUT
from gitea_sync.errors import InvalidFileError, SyncError, UsageError
from gitea_sync.files.comments import copy_name, is_copy, sections
from gitea_sync.files.encoding import decode
from gitea_sync.local import last_run
from gitea_sync.local.code.bugs import BugsInCode
from gitea_sync.local.index import FileIndex, files_named, issue_number, unknown_bug
from gitea_sync.local.not_bugs import ignored, not_bugs, unasked
from gitea_sync.local.project import Project, other_worktrees
from gitea_sync.local.scan import Progress, contents, no_progress, scan, summaries, text_of
from gitea_sync.report import Report
from gitea_sync.state.files import FileSummary
from gitea_sync.state.issues import IssueCache

if TYPE_CHECKING:
    from gitea_sync.files.bugfile import BugFile
    from gitea_sync.local.lost_opt_outs import LostOptOuts

Bug: TypeAlias = FileSummary
_NAME_OF_ALIAS = {alias: name for name, alias in ALIASES.items()}
_PLAIN: dict[str, Callable[[str], str]] = {
    "status": word_key,
    "tags": bare_tag,
    "issue": lambda word: word.lstrip("#"),
}


class Tracker:
    def __init__(
        self, project: Project, report: Report | None = None, progress: Progress = no_progress
    ) -> None:
        """Warnings go to the `report`."""
        self.project, self.folder, self.settings = project, project.folder, project.settings
        self.warn, self.progress = (report or Report("")).warn, progress
        files = scan(project, progress=progress)
        others = not_bugs(self.folder, files, self.settings)
        self.files = [file for file in files if file.name not in others]
        """Invalid files too."""
        self.index, self._unasked = FileIndex(self.files), unasked(project, files)
        self.bugs = [bug for bug in self.files if not bug.error]
        self.elsewhere: dict[str, str] = {}
        """The worktree of each bug that `with_other_worktrees` has added, by the bug's name."""

    @cached_property
    def held(self) -> dict[str, str]:
        """By a bug's id, why this machine last found it held."""
        return last_run.held(self.settings)

    def with_other_worktrees(self) -> Self:
        """Add to `bugs` those that exist only there. Their names lead out of the folder."""
        names, ids = {file.name for file in self.files}, {file.id for file in self.files}
        for root, folder, there in other_worktrees(self.project):
            new = [name for name in there if name not in names and self.folder.is_bug(name)]
            found = summaries(contents(folder, new), self.settings)
            others = not_bugs(folder, [*self.files, *found], self.settings) if found else {}
            for file in found:
                if not (file.error or file.id in ids or file.name in others):
                    ids.add(file.id)
                    with suppress(ValueError):  # On Windows, no name leads to another drive.
                        name = relpath(folder.path / file.name, self.folder.path.resolve())
                        self.elsewhere[Path(name).as_posix()] = str(root)
        added = summaries(contents(self.folder, self.elsewhere), self.settings)
        self.bugs += [bug for bug in added if not bug.error]
        return self

    @cached_property
    def private(self) -> frozenset[str]:
        """The fields that the settings or the issues withhold."""
        withheld = last_run.asked(self.settings, lambda database: IssueCache(database).withheld())
        return self.settings.private.union(withheld or ())

    def maybe_private(self) -> frozenset[str]:
        """With those that were left out of a sync which this machine has not seen."""
        issues = last_run.asked(self.settings, lambda database: IssueCache(database).summaries())
        seen = {int(rev) for issue in (issues or {}).values() for rev in issue.revs.split()}
        unseen = (b for b in self.bugs if b.rev and b.rev not in seen and b.hash != b.synced_hash)
        with self._lost_opt_outs() as lost:
            return self.private.union(*(lost.left_out(self.read(bug.name)) for bug in unseen))

    @contextmanager
    def _lost_opt_outs(self) -> Iterator["LostOptOuts"]:
        from gitea_sync.files.history import History  # These load the YAML parser.
        from gitea_sync.local.lost_opt_outs import LostOptOuts

        with closing(History(self.project.checkout, self.folder.path)) as history:
            yield LostOptOuts(self.project, history, self.private)

    def public(self, bugs: Iterable[Bug]) -> list[Bug]:
        """Those that a run would publish unasked. Only their words may go into another text."""
        local = self._unasked | self.elsewhere
        with self._lost_opt_outs() as lost:

            def doubted(file: "BugFile") -> bool:
                return lost.is_lost(file) or bool(lost.misplaced(file, file.record.text))

            unmarked = (bug for bug in bugs if not (bug.mark or bug.name in local))
            return [
                b for b in unmarked if b.hash == b.synced_hash or not doubted(self.read(b.name))
            ]

    def caveats(self, bugs: Sequence[Bug]) -> dict[str, str]:
        """By name, what a remedy must add that names the bug in a push, if anything."""
        private = {bug.name for bug in bugs if not bug.mark} - {b.name for b in self.public(bugs)}
        return dict.fromkeys(private, ". Mind that it may be private, and that this publishes it")

    def unignored(self, bugs: Sequence[Bug]) -> list[Bug]:
        """A page that is to be committed must not draw on the others, even if Gitea has them."""
        local = ignored(self.project, [bug.name for bug in bugs if bug.issue], self.index.by_name)
        return [bug for bug in bugs if bug.name not in local]

    def refuse_private(self, text: str) -> None:
        """A text that is given for a public bug may be the file of a private one."""
        doubtful = (b for b in self.files if b.mark or not b.hash or b.hash != b.synced_hash)
        for bug in doubtful if (text := clean_text(text)) else ():
            with suppress(InvalidFileError):
                source, _ = decode(self.folder.read(bug.name))
                if clean_text(source) != text or self.public([bug]):
                    continue
                if bug.error or not self.read(bug.name).is_set(OPT_OUT):
                    remedy = f"write `{OPT_OUT}: true` in it if its words may be published"
                    raise UsageError(f"that text is {self.path(bug)}, which is private; {remedy}")

    def path(self, bug: Bug) -> str:
        """Below the project's root, or absolute for a bug of another worktree."""
        if bug.name in self.elsewhere:
            return Path(normpath(self.folder.path.resolve() / bug.name)).as_posix()
        return self.folder.shown(bug.name)

    @cached_property
    def code(self) -> BugsInCode:
        return BugsInCode(self.project, self.bugs, self.warn)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return self.settings.status.vocabulary(bug.status for bug in self.bugs)

    @cached_property
    def field_counts(self) -> Counter[str]:
        """How many bugs have each field."""
        return Counter(name for bug in self.bugs for name in bug.fields)

    def has_field(self, name: str) -> bool:
        return any(name in bug.fields for bug in self.bugs)

    def field_name(self, key: str) -> str:
        """The name under which a key is read, as `tags` for `Labels`."""
        name = key.strip().lower()
        is_alias = name in _NAME_OF_ALIAS and not self.has_field(name)
        return _NAME_OF_ALIAS[name] if is_alias else name

    def compared(self, name: str, word: str) -> str:
        """A field's value, less its case, its normal form and the sign of a tag or a login."""
        if name in ("assignees", self.settings.fields.assignees):
            return login_key(word)
        return composed(_PLAIN.get(name, str)(word)).casefold()

    def is_closed(self, bug: Bug) -> bool:
        return self.vocabulary.is_closed(bug.status)

    def text(self, bug: Bug) -> str:
        return text_of(self.project, bug)

    def read(self, name: str) -> "BugFile":
        """The file as it is at this moment, for an edit."""
        from gitea_sync.files import bugfile

        return bugfile.read(name, self.folder.read(name))

    def thread(self, bug: Bug) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """The comments and all attachments in the folder's copy, as the JSON has them."""
        try:
            data = self.folder.read(copy_name(bug.id))
        except InvalidFileError:
            return [], []
        found = sections(data).values() if is_copy(data) else ()
        comments = [
            {
                "who": heading["who"],
                "at": f"{heading['when'].replace(' ', 'T')}:00Z",
                "url": heading["url"],
                "text": "\n".join(line[2:] for line in section.quote),
                "attachments": section.attachments,
            }
            for section in found
            if (heading := section.heading) and heading["who"]
        ]
        return comments, [one for section in found for one in section.attachments]

    def warn_of_misread(self) -> None:
        """Name the files that are left out as invalid, or may wrongly count as open."""
        for bug in self.files:
            if bug.error:
                self.warn(f"{self.path(bug)}:{bug.error}")
        if unread := [bug for bug in self.bugs if bug.stray_status]:
            self.warn(
                f"a status outside the frontmatter is not read, so {len(unread)} of the bugs count "
                f'as open, as with "{unread[0].stray_status}" in {self.path(unread[0])}; '
                "`gitea-sync check --fix` copies it there"
            )

    def url(self, bug: Bug) -> str | None:
        base = bug.issue and self._repository_url
        return f"{base}/issues/{bug.issue}" if base else None

    @cached_property
    def _repository_url(self) -> str | None:
        """Gitea's own word for it, which may differ from the address of its API."""
        if not (self.settings.url and self.settings.repo):
            return None
        repository = last_run.repository(self.settings)
        return repository.url if repository else f"{self.settings.url}/{self.settings.repo}"

    def files_called(self, argument: str) -> list[Bug]:
        return files_named(argument, self.index, self.settings)

    def bugs_called(self, argument: str) -> list[Bug]:
        """One bug, or those below a folder. They may be invalid."""
        found = self.files_called(argument)
        if not found:
            raise self.unknown(argument)
        if found[1:] and (len({bug.id for bug in found}) == 1 or issue_number(argument)):
            paths = " or ".join(map(self.path, found))
            raise UsageError(f"{argument} could be {paths}; give the path. `check` has a remedy")
        return found

    def bug_called(self, argument: str) -> Bug:
        first, *others = self.bugs_called(argument)
        if others:
            raise UsageError(f"{argument} holds {len(others) + 1} bugs; name one")
        if first.error:
            raise SyncError(f"{self.path(first)}:{first.error}")
        return first

    def called_elsewhere(self, argument: str) -> Bug | None:
        """The bug that an argument stands for in another worktree, if it stands for none here."""
        if self.files_called(argument):
            return None
        others = [bug for bug in self.with_other_worktrees().bugs if bug.name in self.elsewhere]
        return next(iter(files_named(argument, FileIndex(others), self.settings)), None)

    def unknown(self, argument: str) -> UsageError:
        if bug := self.called_elsewhere(argument):
            root = quote(self.elsewhere[bug.name])
            return UsageError(f"{bug.id} is only in another worktree; use `gitea-sync -C {root}`")
        return unknown_bug(argument, self.index, needs_a_file=True)
