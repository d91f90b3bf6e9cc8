"""`init`: find the settings, prove that they work, and write them down."""

import getpass
import json
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from gitea_sync import credentials
from gitea_sync.cli import terminal
from gitea_sync.cli.flags import Common
from gitea_sync.cli.progress import ask
from gitea_sync.config import FILE_NAME
from gitea_sync.core.issue import Repository
from gitea_sync.core.mode import Mode
from gitea_sync.core.state import HELD
from gitea_sync.core.status import Vocabulary
from gitea_sync.credentials import SCOPES, Token
from gitea_sync.errors import SyncError, UsageError
from gitea_sync.files.discover import bug_folder
from gitea_sync.git import Checkout
from gitea_sync.local import driver_setup
from gitea_sync.local.project import Project
from gitea_sync.local.tracker.roster import Roster
from gitea_sync.report import Action, Report
from gitea_sync.settings import ENV_PREFIX, Settings
from gitea_sync.sync.options import Options
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.plan.steps import Create
from gitea_sync.sync.workspace import Workspace, plan

_USUAL_KEYS = {
    "due": ("due", "due_date", "due-date", "duedate", "deadline"),
    "blocked_by": ("blocked_by", "blocked-by", "blockedby", "depends_on", "dependencies"),
}


def initialise(common: Common, *, git: bool) -> Report:
    report = Report("init")
    settings = _settings(common)
    path = (common.config or settings.file or settings.root / FILE_NAME).resolve()
    token = _token(settings)
    with Workspace(settings, token=token) as workspace:
        workspace.connect()
        settings.dir.mkdir(parents=True, exist_ok=True)
        first = plan(workspace, Options(Mode.PUSH, dry_run=True), Report("init", dry_run=True))
        if not workspace.connection.api.may_write_issues():
            report.warn("the token's user cannot write issues, so only `pull` will work")
    report.warnings += first.report.warnings

    notes = report.notes
    notes += [f"Repository: {first.run.repository.url}", f"Bug folder: {workspace.folder.shown()}"]
    stored = credentials.stored_token(settings.url)
    if stored and stored.secret == token.secret:
        notes.append(f"Token: from {stored.source}")
    else:
        notes.append(f"Token: saved in {credentials.save_token(settings.url, token)}")
    branch = settings.branch or _default_branch(workspace.checkout, first.run.repository)
    if path.exists():
        notes.append(f"Config: {path.name} exists, and is left as it is")
        if branch and not settings.branch:
            notes.append(f"To keep unmerged work off Gitea, add: branch = {_quoted(branch)}")
    else:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            lines = _config(settings, path.parent, branch, first.run.rules.vocabulary)
            lines = chain(lines, _fields(workspace.project))
            file.writelines(f"{line}\n" for line in lines)
        notes.append(f"Config: wrote {path.name}; it holds no secret, so commit it")
        settings.branch = branch
    if git:
        try:
            notes += driver_setup.install(workspace.project)
        except SyncError as error:
            report.warn(f"the merge driver is not set up: {error}")
    notes += ["", *_outlook(first)]
    return report


def show(report: Report) -> None:
    for note in report.notes:
        terminal.say(note)


def _settings(common: Common) -> Settings:
    if common.config and not common.config.exists():
        common = replace(common, config=None)
    settings = common.settings()
    if terminal.is_interactive():
        if not settings.url:
            common = replace(common, url=ask("Where is Gitea? (like https://git.example.com)"))
        if not settings.repo:
            common = replace(common, repo=ask("Which repository? (OWNER/NAME)"))
        settings = common.settings()
    if not (settings.url and settings.repo):
        raise UsageError("no git remote names the server; pass --url URL and --repo OWNER/NAME")
    if not (settings.file or common.dir or os.environ.get(f"{ENV_PREFIX}DIR")):
        settings.dir = bug_folder(settings.root) or settings.dir
    return settings


def _token(settings: Settings) -> Token:
    if token := credentials.find_token(settings):
        return token
    if not terminal.is_interactive():
        raise UsageError(
            f"no token; make one at {credentials.token_page(settings.url)} with the scopes "
            f"{SCOPES}, and give it with --token-file FILE or GITEA_SYNC_TOKEN"
        )
    terminal.complain(f"Make a token with the scopes {SCOPES} at")
    terminal.complain(f"  {credentials.token_page(settings.url)}")
    try:
        return Token.of(getpass.getpass("Token (not shown): "), "the answer")
    except EOFError:
        raise KeyboardInterrupt from None


def _default_branch(checkout: Checkout | None, repository: Repository) -> str:
    """A repository with no code names a default branch too, so only one that exists here counts."""
    if checkout is None:
        return ""
    origins = checkout.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD").strip()
    names = [origins.removeprefix("refs/remotes/origin/"), "main", "master"]
    names.insert(1 if repository.empty else 0, repository.default_branch)
    for name in filter(None, names):
        if any(checkout.commit_at(f"refs/{kind}/{name}") for kind in ("heads", "remotes/origin")):
            return name
    return checkout.ask("symbolic-ref", "--quiet", "HEAD").strip().removeprefix("refs/heads/")


def _quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _config(
    settings: Settings, folder: os.PathLike[str], branch: str, vocabulary: Vocabulary
) -> Iterator[str]:
    yield "# gitea-sync. config.example.toml shows every setting. The token is kept elsewhere."
    yield f"url = {_quoted(settings.url)}"
    yield f"repo = {_quoted(settings.repo)}"
    yield f"dir = {_quoted(os.path.relpath(settings.dir, folder).replace(os.sep, '/'))}"
    if branch:
        yield f"branch = {_quoted(branch)}   # the branch that Gitea shows"
    yield ""
    yield '# create = "open"       # keep bugs that are already closed off Gitea'
    yield "# private_fields = []   # frontmatter keys that never leave this machine"
    if words := sorted(vocabulary.spellings.values()):
        yield ""
        yield "[status]"
        for state, closed in (("open", False), ("closed", True)):
            found = [word for word in words if vocabulary.is_closed(word) == closed]
            yield from [f"# Found, and read as {state}: {_quoted(found)}"] if found else []
        yield "# What a close or a reopen on Gitea writes into a file:"
        yield f"on_close = {_quoted(vocabulary.on_close)}"
        yield f"on_reopen = {_quoted(vocabulary.on_reopen)}"


def _fields(project: Project) -> Iterator[str]:
    """Of the usual keys for each sidebar field, the one that most of the folder's bugs have."""
    with Roster(project) as roster:
        counts = roster.field_counts
    keys = {name: max(usual, key=counts.__getitem__) for name, usual in _USUAL_KEYS.items()}
    if found := [f"{name} = {_quoted(key)}" for name, key in keys.items() if counts[key]]:
        yield from ("", "[fields]", "# The keys that go both ways with Gitea's sidebar:", *found)


def _outlook(first: Plan) -> Iterator[str]:
    creates = [step.target for step, _ in first.work if isinstance(step, Create)]
    closed = sum(first.run.rules.vocabulary.is_closed(record.status) for record in creates)
    updates = sum(entry.planned in (Action.PUSHED, Action.MERGED) for _, entry in first.work)
    yield f"A first push would create {len(creates)} issues ({closed} closed) and update {updates}."
    if held := sum(step.state in HELD for step, _ in first.work):
        yield f"It would hold {held} of the bugs: `gitea-sync status` says why."
    needs_yes = max(len(creates), updates) > first.run.project.settings.max_changes
    command = "push" if creates or updates else "sync"
    project = first.run.project
    shown = project.settings.branch
    with suppress(SyncError):
        if shown and project.checkout and not project.checkout.is_on(shown):
            yield f"Gitea shows the branch {shown}, which is not checked out; switch to it first."
    yield f"Next: gitea-sync {command}{' --yes' if needs_yes else ''}"
