"""`comment`, `attach` and `download`: what a person does on one issue right now.

The issue is checked to be the named bug's, as a sync would check it. A comment is posted once, and
its text is kept until it is known to be on Gitea.
"""

import hashlib
import os
import re
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import NotRequired, TypedDict

from gitea_sync.core import remedies
from gitea_sync.core.issue import Attachment, Comment, Issue
from gitea_sync.core.mentions import is_legible
from gitea_sync.core.record import clean_text, digest
from gitea_sync.core.secret_check import Finding
from gitea_sync.core.state import State
from gitea_sync.errors import (
    BugError,
    InvalidFileError,
    LockedError,
    SyncError,
    UncertainWriteError,
    UsageError,
)
from gitea_sync.files.atomic import digest_of
from gitea_sync.files.encoding import MAX_BYTES, decode, read_given
from gitea_sync.files.opt_outs import first_key, misplaced
from gitea_sync.gitea import attachments, shapes
from gitea_sync.home import make_room_for, state_folder
from gitea_sync.local.index import issue_number
from gitea_sync.local.screening import TOKEN, first_of, secrets
from gitea_sync.local.tracker.bugs import Tracker
from gitea_sync.local.tracker.editing import typed
from gitea_sync.operations.inputs import EditText, Sources
from gitea_sync.operations.workspace import Workspace, plan, rebuilding
from gitea_sync.redaction import redact
from gitea_sync.report import Report, Result
from gitea_sync.settings.declared import Settings
from gitea_sync.state.notes import Note
from gitea_sync.sync.apply.commit import committer
from gitea_sync.sync.copies import Copier
from gitea_sync.sync.options import Options, Watcher
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.standing import standing_of
from gitea_sync.sync.visibility import PublicError, objection

_MEGABYTE = 2**20
_NAME_BYTES = 200
_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)")
_OVERLAP = 2000
"""A secret and the name before it may stand on both sides of a cut."""


class OnTheIssue(TypedDict):
    id: str
    issue: int
    url: str
    attachments: list[dict[str, str | int]]
    """Each has `name`, `size`, `url`, `path` and an `action`: `uploaded`, `saved` or `present`."""
    comment: NotRequired[dict[str, str | int]]
    """Its `id` and `url`."""


class Subject:
    """What is done to the issue is entered in `value`."""

    def __init__(self, found: Plan, bug: str) -> None:
        self.run = found.run
        self.api, self.cwd = self.run.connection.api, self.run.project.settings.cwd
        self.id, self.number = _named(found, bug)
        url = self.run.repository.issue_url(self.number)
        self.value = OnTheIssue(id=self.id, issue=self.number, url=url, attachments=[])

    def issue(self) -> Issue:
        """As it is now."""
        if issue := self.run.mirror.reread(self.number):
            return issue
        raise SyncError(f"#{self.number} has been deleted; see `gitea-sync status`")

    def enter(self, one: Attachment, path: Path, action: str) -> None:
        listed: dict[str, str | int] = {"name": one.name, "size": one.size, "url": one.url}
        self.value["attachments"].append(listed | {"path": str(path), "action": action})

    def update_copy(self, report: Result[OnTheIssue]) -> None:
        """What was sent is on Gitea, so a copy that must wait for the next sync is no failure."""
        run, project = self.run, self.run.project
        has_copy = self.id in run.index.by_id and project.settings.import_.comments
        if not has_copy or project.waiting_for_git():
            return
        if standing_of(project).job:  # Written here too, the copy would block the next pull.
            report.notes.append("The upstream job updates the copy; `git pull` gets it.")
            return
        outcome = Report(report.command, warnings=report.warnings)
        try:
            with run.connection.locked():
                note = committer(run, report, writes_bugs=True)
                self.issue()  # For its attachments and count of comments.
                note(Copier(run, outcome).update({self.number: self.id}))
        except LockedError:
            report.notes.append("A run is in progress, so the next sync updates the copy.")
        except SyncError as error:
            outcome.error = error
        report.notes += outcome.waiting
        if outcome.error:
            report.warn(f"the copy of the comments is not updated yet: {outcome.error}")


@contextmanager
def subject_of(settings: Settings, bug: str) -> Iterator[Subject]:
    """The issue of the BUG argument. Raises if the bug has none, or it is in doubt which."""
    with Workspace(settings) as workspace:
        # Under another name than a run's, the plan is made on any branch.
        found = plan(workspace, Options(bugs=[bug], dry_run=True), Report("look"))
        with closing(found.run):
            yield Subject(found, bug)


def _named(found: Plan, bug: str) -> tuple[str, int]:
    for entry in found.report.bugs:
        if entry.state in (State.MISSING, State.MISMATCH, State.DUPLICATE):
            raise SyncError(f"{entry.id} is held as {entry.state}: {entry.message}")
    named = [(file.id, file.issue) for file in found.settled]
    named += [(entry.id, entry.issue) for entry in found.report.bugs]
    if not named and (number := issue_number(bug)):
        named = [(bug, number)]  # It is not one that a sync would import.
    if len(named) != 1:
        raise UsageError(f"{bug} stands for {len(named)} bugs; name one")
    ((bug_id, number),) = named
    if number not in found.run.mirror.summaries:
        push, tracker = remedies.command("push", bug_id), Tracker(found.run.project)
        caveat = "".join(tracker.caveats(tracker.files_called(bug)).values())
        raise UsageError(f"{bug_id} has no issue yet; {push} creates it{caveat}")
    return bug_id, number


def comment(
    sources: Sources,
    bug: str,
    texts: Sequence[str] = (),
    files: Sequence[Path] = (),
    *,
    allow_secrets: bool = False,
    editor: EditText | None = None,
) -> Result[OnTheIssue]:
    """`texts` are those given, of which there may be one. With none, `editor` is asked."""
    with Result[OnTheIssue]("comment") as failed:
        text = _one_text([*texts], editor)
        with kept_until_posted(bug, text, files, allow_secrets):
            result = _reply(sources.settings(), bug, text, files, allow_secrets)
            if result.error:
                raise result.error
        return result
    return failed


def _one_text(texts: list[str], editor: EditText | None) -> str:
    if texts[1:]:
        raise UsageError("give the text with -m or with --body-file, not both")
    if not texts:
        if editor is None:
            raise UsageError("give the text with -m or --body-file, or set EDITOR")
        editor("comment.md", "", texts.append)
    data = clean_text(typed(texts[0], "the comment").replace("\0", "")).encode()
    if not data:
        raise UsageError("the comment is empty, so nothing is posted")
    if len(data) > MAX_BYTES:
        raise UsageError("the comment is larger than 1 MB; send a long log with --attach")
    return data.decode()


@contextmanager
def kept_until_posted(bug: str, text: str, files: Sequence[Path], allowed: bool) -> Iterator[None]:
    """The text is saved first, so that it outlives even a process that is killed."""
    path = state_folder() / "unsent" / f"comment-{digest(text)}.md"
    make_room_for(path)
    path.touch(mode=0o600)
    path.write_bytes(redact(text).encode() + b"\n")
    try:
        yield
    except SyncError as error:
        path.write_bytes(redact(text).encode() + b"\n")  # A stored token has been read only now.
        is_suspect = isinstance(error, SecretError) and error.is_liftable
        flags = [f"--attach={file}" for file in files]
        flags += ["--allow-secrets"] * (allowed or is_suspect)
        again = shlex.join(["--body-file", str(path), *flags, *(["--"] * bug.startswith("-")), bug])
        posts = f"{'if that is no secret, ' * is_suspect}`gitea-sync comment {again}` posts it"
        error.args = (f"{error}. Your text is kept; {posts}",)
        raise
    path.unlink(missing_ok=True)


@rebuilding
def _reply(
    settings: Settings, bug: str, text: str, files: Sequence[Path], allowed: bool
) -> Result[OnTheIssue]:
    with Result[OnTheIssue]("comment") as result, subject_of(settings, bug) as subject:
        require_sendable(subject, text, files, allowed=allowed)
        attempt = subject.run.connection.store.comments.attempt(subject.number, text)
        posted, result.value = _post_once(subject, text, attempt), subject.value
        subject.value["comment"] = {"id": posted.id, "url": posted.url}
        if failures := send(subject, posted.id, files):
            raise SyncError(
                f"the comment is posted, but lacks a file, which trying again adds: {failures}"
            )
        attempt.set(None)
        subject.update_copy(result)
    return result


def _post_once(subject: Subject, text: str, attempt: Note[int | None]) -> Comment:
    """An earlier try with this text may have landed after it gave up, or have lacked its files."""
    api = subject.api
    if attempt.get() is not None and (posted := _find(subject, text, attempt)):
        return posted
    attempt.set(max((one.id for one in api.comments_on(subject.number)), default=0))
    post = partial(api.create, shapes.comment, f"issues/{subject.number}/comments", {"body": text})
    try:
        return api.client.once(post, lambda: _find(subject, text, attempt))
    except UncertainWriteError:
        raise SyncError("Gitea did not confirm the comment, and does not show it") from None


def _find(subject: Subject, text: str, attempt: Note[int | None]) -> Comment | None:
    """Our own comment with this text that is later than the one that the attempt has noted."""
    comments, newest = subject.api.comments_on(subject.number), attempt.get() or 0
    alike = [c for c in comments if c.id > newest and clean_text(c.body) == text]
    if alike and (login := subject.api.own_login()) is None:
        attempt.set(None)
        raise SyncError(
            "Gitea did not confirm the comment, and this token cannot tell whether "
            f"{alike[0].url} is it; if it is not, post it again"
        )
    return next((c for c in alike if c.author == login), None)


class SecretError(PublicError):
    def __init__(self, found: Finding) -> None:
        self.is_liftable = found.what != TOKEN
        """It may be a false alarm, which `--allow-secrets` lifts."""
        cause = f"looks like {found}" if self.is_liftable else f"has {TOKEN}, which must be removed"
        super().__init__(f"{found.where} {cause}")


@rebuilding
def attach(
    settings: Settings, bug: str, files: Sequence[Path], *, allow_secrets: bool = False
) -> Result[OnTheIssue]:
    with Result[OnTheIssue]("attach") as result, subject_of(settings, bug) as subject:
        result.value = subject.value
        try:
            require_sendable(subject, "", files, allowed=allow_secrets)
        except SecretError as error:
            again = remedies.command("attach --allow-secrets", bug, more=map(str, files))
            if error.is_liftable:
                error.args = (f"{error}; remove it. If it is no secret, run {again}",)
            raise
        failures = send(subject, None, files)
        result.error = SyncError(failures) if failures else None
        subject.update_copy(result)
    return result


@rebuilding
def download(
    settings: Settings, bug: str, to: Path, megabytes: int = 100, watcher: Watcher | None = None
) -> Result[OnTheIssue]:
    """Files larger than `megabytes` are left out. One failure does not stop the others."""
    with Result[OnTheIssue]("download") as result, subject_of(settings, bug) as subject:
        result.value, failures = subject.value, []
        found = [*subject.issue().attachments]
        found += [one for c in subject.api.comments_on(subject.number) for one in c.attachments]
        for one in sorted(found, key=lambda one: one.id):
            try:
                if (needed := -(-one.size // _MEGABYTE)) > megabytes:
                    remedy = f"`--max-size {needed}` saves it"
                    raise BugError(f"it is larger than {megabytes} MB; {remedy}")
                path, action = _save(subject, one, subject.cwd / to, watcher or Watcher())
                subject.enter(one, to / path.name, action)
                if why := subject.run.exposes(Path(os.path.abspath(path))):
                    result.warn(f"keep {to / path.name} out of git, or {why.partition(';')[0]}")
                if finding := next(_secrets_in(path, to / path.name, allowed=False), None):
                    result.warn(f"{SecretError(finding)}; keep that file out of git")
            except BugError as error:
                failures.append(f"{one.name}: {error}")
            except OSError as error:
                raise SyncError(f"cannot save into {to}: {error.strerror}") from None
        if failures:
            raise SyncError(". ".join(failures))
        if not found:
            result.notes.append(f"{subject.id} has no attachments.")
    return result


def require_sendable(subject: Subject, text: str, files: Sequence[Path], *, allowed: bool) -> None:
    """The way, a comment's text and all files are checked before anything is sent."""
    run, pages = subject.run, {"the comment": text}
    if leak := objection(run.project, subject.api, run.repository, run.options):
        raise PublicError(leak)
    for given in files:
        path = subject.cwd / given
        if not (path.is_file() and os.access(path, os.R_OK)):
            raise UsageError(f"{given} is not a file that can be read")
        if not is_legible(path.name):
            raise UsageError(f"the name of {given} is not printable UTF-8; rename it")
        if refusal := attachments.objection(subject.api, path):
            raise UsageError(f"{given} cannot be attached: {refusal}")
        with suppress(InvalidFileError):
            pages[str(given)], _ = decode(read_given(path, MAX_BYTES + 1))
    issue, tracker = run.mirror.issue(subject.number), Tracker(run.project)
    in_text = secrets(text, issue.body if issue else "", allowed=allowed)
    found = [one._replace(where=f"line {one.line} of the comment") for one in in_text]
    for where, page in pages.items():  # It may be a bug's file.
        tracker.refuse_private(page)
        if not allowed and (key := first_key(misplaced(clean_text(page)), run.private)):
            found.append(Finding(f"a bug with the private key `{key}`", 1, where, where=where))
    in_files = (_secrets_in(subject.cwd / given, given, allowed=allowed) for given in files)
    if finding := first_of(chain(found, *in_files)):
        raise SecretError(finding)


def _secrets_in(path: Path, shown: Path, *, allowed: bool) -> Iterator[Finding]:
    """Every file is read as text, since a dump or an archive may hold some."""
    yield from (one._replace(where="a file's name") for one in secrets(path.name, allowed=allowed))
    lines_before, text = 0, ""
    with path.open("rb") as file:
        while data := file.read(_MEGABYTE):
            lines_before += text.count("\n", 0, -_OVERLAP)
            # Without its zero bytes, UTF-16 is near enough to tell.
            text = text[-_OVERLAP:] + data.replace(b"\0", b"").decode(errors="replace")
            for one in secrets(text, allowed=allowed):
                yield one._replace(where=f"line {lines_before + one.line} of {shown}")


def send(subject: Subject, comment: int | None, files: Sequence[Path]) -> str:
    """To the comment with that id, or else to the issue. Returns what went wrong."""
    failures = []
    for given in files:
        try:
            attachment, action = _upload(subject, comment, subject.cwd / given)
            subject.enter(attachment, given, action)
        except BugError as error:
            failures.append(f"{given}: {error}")
    return ". ".join(failures)


def _upload(subject: Subject, comment: int | None, path: Path) -> tuple[Attachment, str]:
    if attachment := _same_as(subject, comment, path):
        return attachment, "present"
    upload = partial(attachments.upload, subject.api, subject.number, comment, path)
    return subject.api.client.once(upload, lambda: _same_as(subject, comment, path)), "uploaded"


def _same_as(subject: Subject, comment: int | None, path: Path) -> Attachment | None:
    """The attachment that has this file's name and content, if there is one.

    It is downloaded to tell: Gitea lists no checksum, and a new log may have the old one's size.
    """
    comments = subject.api.comments_on(subject.number) if comment else []
    on_comment = [one for found in comments if found.id == comment for one in found.attachments]
    for attachment in on_comment if comment else subject.issue().attachments:
        if (attachment.name, attachment.size) == (path.name, path.stat().st_size):
            theirs = hashlib.sha256()
            for piece in attachments.content(subject.api, attachment):
                theirs.update(piece)
            if theirs.hexdigest() == digest_of(path):
                return attachment
    return None


def _save(
    subject: Subject, attachment: Attachment, folder: Path, watcher: Watcher
) -> tuple[Path, str]:
    """The file gets its name only once it is whole, and never a name that is taken."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".gitea-sync-", dir=folder) as scratch:
        with (whole := Path(scratch, "download")).open("wb") as file:
            for piece in attachments.content(subject.api, attachment):
                file.write(piece)
                watcher.progress("Downloading, in KB", file.tell() // 1024, attachment.size // 1024)
        for path in (folder / name for name in _names(attachment.name)):
            with suppress(FileExistsError):
                path.touch(exist_ok=False)  # This refuses a link too, even a dangling one.
                whole.replace(path)
                return path, "saved"
            if not path.is_symlink() and path.is_file() and digest_of(path) == digest_of(whole):
                return path, "present"
    raise AssertionError  # The names never run out.


def _names(given: str) -> Iterator[str]:
    """Names for a file, made harmless: the uploader chose it, and it may be a path or hidden."""
    leaf = "".join(char if is_legible(char) else "_" for char in re.split(r"[/\\]", given)[-1])
    leaf = re.sub(r'[:*?"<>|]', "_", leaf).encode()[-_NAME_BYTES:].decode(errors="ignore")
    leaf = leaf.lstrip(".- ").rstrip(". ") or "attachment"
    leaf = f"_{leaf}" if _DEVICE.match(leaf) else leaf
    stem, dot, suffix = leaf.partition(".")
    yield leaf
    yield from (f"{stem}-{number}{dot}{suffix}" for number in count(2))
