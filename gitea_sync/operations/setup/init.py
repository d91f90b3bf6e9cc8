"""`init`: find the settings, prove that they work, and write them down."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from gitea_sync.core.issue import Repository
from gitea_sync.core.state import HELD, Mode
from gitea_sync.errors import SyncError, UsageError
from gitea_sync.files.folder import Folder
from gitea_sync.files.other_tools import SuggestedSettings, tool_of, tracker_at
from gitea_sync.git.checkout import Checkout
from gitea_sync.local.merging import driver_setup
from gitea_sync.local.project import Project
from gitea_sync.local.tracker.bugs import Tracker
from gitea_sync.operations.inputs import Sources
from gitea_sync.operations.workspace import Workspace, plan
from gitea_sync.report import Action, Report
from gitea_sync.settings import credentials
from gitea_sync.settings.credentials import SCOPES, Token
from gitea_sync.settings.declared import Settings
from gitea_sync.settings.loading import FILE_NAME
from gitea_sync.sync import visibility
from gitea_sync.sync.options import Options
from gitea_sync.sync.plan.plan import Plan

_NAMES = re.compile(r"\.?(bugs?|issues(-tea)?|tickets|tasks|backlog|beans|todos?)", re.IGNORECASE)
_SIGNS = re.compile(rb"(?is)(?>\W*---).*?\b(status|state|gitea_issue) *:|.*?\*\*status[:*]")
_SKIPPED = re.compile(r"\.git|\.?venv.*|node_modules|vendor|target|build|dist|\.tox|\.cache")
_DEPTH = 4
_USUAL_KEYS = {
    "due": ("due", "due_date", "due-date", "duedate", "deadline"),
    "blocked_by": ("blocked_by", "blocked-by", "blockedby", "depends_on", "dependencies"),
    "assignees": ("assignees", "assignee", "assigned_to", "assigned-to"),
}
_COMMENTS = {
    "branch": "the branch that Gitea shows",
    "status.on_close": "what a close on Gitea writes into a file",
    "fields.fixed_in": "`Fixes bug-12` in a commit closes that bug, and is noted here",
}


class Questions(NamedTuple):
    """Each puts a question to a person, and returns the answer."""

    ask: Callable[[str], str]
    ask_secret: Callable[[str], str]


def init(sources: Sources, *, git: bool = True, questions: Questions | None = None) -> Report:
    """With `git`, the merge driver is set up. With no `questions`, nothing may be missing."""
    with Report("init") as report:
        answered, own = _settings(sources, questions)
        path = (sources.cwd / (sources.config or own.file or own.root / FILE_NAME)).resolve()
        token = _token(own, questions)
        with Workspace(own, token=token) as workspace:
            project, (repository, _) = workspace.project, workspace.look_up()
            if not workspace.api.may_write_issues():
                report.warn("the token's user cannot write issues, so only `pull` will work")
            if repository.visibility != "private" and not own.allow_public:
                _mind_the_public(
                    workspace, repository, None if path.exists() else questions, report
                )

        own.dir.mkdir(parents=True, exist_ok=True)
        report.notes += [f"Repository: {repository.url}", f"Bug folder: {project.folder.shown()}"]
        stored = credentials.stored_token(own.url)
        if stored and stored.secret == token.secret:
            report.notes.append(f"Token: from {stored.source}")
        else:
            report.notes.append(f"Token: saved in {credentials.save_token(own.url, token)}")
        report.notes += configure(project, path, repository)
        try:
            report.notes += driver_setup.install(project) if git else []
        except SyncError as error:
            report.warn(f"the merge driver is not set up: {error}")

        written = replace(answered, config=path).settings()
        # The plan is for the branch that is checked out, whichever Gitea is to show.
        with Workspace(replace(written, branch=""), token=token) as workspace:
            first = plan(workspace, Options(Mode.PUSH, dry_run=True))
        report.warnings += first.report.warnings
        report.notes += ["", *_outlook(first, written.branch)]
    return report


def _settings(sources: Sources, questions: Questions | None) -> tuple[Sources, Settings]:
    """The flags, with what a person has answered, and the settings that they give."""
    if sources.config and not (sources.cwd / sources.config).exists():
        sources = replace(sources, config=None)
    settings = sources.settings()
    if questions:
        if not settings.url:
            url = questions.ask("Where is Gitea? (like https://git.example.com)")
            sources = replace(sources, url=url)
        if not settings.repo:
            sources = replace(sources, repo=questions.ask("Which repository? (OWNER/NAME)"))
        settings = sources.settings()
    if not (settings.url and settings.repo):
        raise UsageError("no git remote names the server; pass --url URL and --repo OWNER/NAME")
    if not (settings.file or settings.dir_is_given):
        settings.dir = bug_folder(settings.root) or settings.dir
    return sources, settings


def _token(settings: Settings, questions: Questions | None) -> Token:
    if token := credentials.find_token(settings):
        return token
    page = credentials.token_page(settings.url)
    if not questions:
        raise UsageError(
            f"no token; make one at {page} with the scopes {SCOPES}, and give it with "
            "--token-file FILE or GITEA_SYNC_TOKEN"
        )
    answer = questions.ask_secret(
        f"Make a token with the scopes {SCOPES} at\n  {page}\n"
        "For `sync --upstream` to push with it, choose write:repository too.\n"
        "Token (not shown): "
    )
    return Token.of(answer, "the answer")


def _mind_the_public(
    workspace: Workspace, tracker: Repository, questions: Questions | None, report: Report
) -> None:
    """Bugs go to a tracker that more people can read only if a person says so."""
    project, api = workspace.project, workspace.api
    if objection := visibility.objection(project, api, tracker, Options()):
        question = f"{objection.partition('; ')[0].replace('the', 'The', 1)}. Allow that? [y/N]"
        if not (questions and questions.ask(question).lower() in ("y", "yes")):
            raise visibility.PublicError(objection)
        project.settings.allow_public = True
    if not visibility.home_of(project, api, tracker, push=False):
        who = "Anyone" if tracker.visibility == "public" else "Anyone who is signed in"
        report.notes.append(
            f"{who} can read the issues of {tracker.name}, and Gitea cannot tell whether the bug "
            "files are meant to be private."
        )


def _outlook(first: Plan, shown: str) -> Iterator[str]:
    """What a first push would do, and the command to go on with."""
    run = first.run
    files = {file.name: file for file in run.index.files if not (file.error or file.opted_out)}
    work = [(files[step.name], entry) for step, entry in first.work if step.name in files]
    creates = [file for file, entry in work if entry.planned is Action.CREATED]
    closed = sum(run.rules.vocabulary.is_closed(file.status) for file in creates)
    updates = sum(e.planned in (Action.PUSHED, Action.MERGED) for file, e in work if file.issue)
    links = sum(bool(e.issue) and e.state not in HELD for file, e in work if not file.issue)
    yield f"A first push would create {len(creates)} issues ({closed} closed) and update {updates}."
    if (skips := len(run.index.skipped)) or links:
        yield f"It would link {links} files to issues that exist, and skip {skips}."
    if bare := sum(not file.status for file in files.values()):
        yield f"{bare} files have no status in their frontmatter."
        yield "`gitea-sync check --fix` copies it from the text; with none, a bug is open."
    if held := sum(step.state in HELD for step, _ in first.work):
        yield f"It would hold {held} of the bugs: `gitea-sync status` says why."
    with suppress(SyncError):
        if shown and run.project.checkout and run.project.checkout.branch() != shown:
            yield f"Gitea shows the branch {shown}, which is not checked out; switch to it first."
    needs_yes = max(len(creates), updates + links) > run.project.settings.max_changes
    command = "push" if (creates or updates) and not links else "sync"
    yield f"Next: gitea-sync {command}{' --yes' if needs_yes else ''}"


def bug_folder(root: Path) -> Path | None:
    """The folder with the most files that look like bugs; a telling name counts for more."""
    scores: Counter[Path] = Counter()
    homes: set[tuple[str, ...]] = set()
    for current, folders, names in os.walk(root):
        path = Path(current)
        parts = path.relative_to(root).parts
        folders[:] = sorted(f for f in folders if len(parts) < _DEPTH and not _SKIPPED.fullmatch(f))
        if parts and (_NAMES.fullmatch(parts[-1]) or tracker_at(path)):
            homes.add(parts)
        # `bugs/archive` belongs to `bugs`.
        named = next((i for i in range(1, len(parts) + 1) if parts[:i] in homes), None)
        markdown = [path / name for name in names if name.lower().endswith(".md")]
        bugs = sum(map(_looks_like_a_bug, markdown))
        if named:
            # A tool's folder counts even before it has a bug.
            is_a_tools = len(parts) == named and tool_of(path, root) is not None
            scores[root.joinpath(*parts[:named])] += 10 * bugs + len(markdown) + is_a_tools
        elif parts:
            scores[path] += bugs
    return next((path for path, score in scores.most_common(1) if score), None)


def _looks_like_a_bug(path: Path) -> bool:
    with suppress(OSError):
        return path.is_file() and bool(_SIGNS.match(path.read_bytes()[:1000].replace(b"\0", b"")))
    return False


def configure(project: Project, path: Path, repository: Repository) -> Iterator[str]:
    """Write the config, or else suggest what it lacks. Each line says what was found or done."""
    own = project.settings
    branch = own.branch or _default_branch(project.checkout, repository)
    if tool := tool_of(own.dir, own.root):
        yield f"Recognised: {tool.name}. {tool.advice}".rstrip()
    tools = tool.settings if tool else {}
    if path.exists():
        yield f"Config: {path.name} exists, and is left as it is"
        if branch != own.branch:
            yield f"To keep unmerged work off Gitea, add: {_as_toml('branch', branch)}"
        for name, value in tools.items():
            has = attrgetter(name.replace("import.", "import_."))(own)
            if not (has == value or (isinstance(value, list) and set(value) <= set(has))):
                yield f"For that tool, consider: {_as_toml(name, value)}"
        return
    folder = os.path.relpath(own.dir, path.parent).replace(os.sep, "/")
    settings = {"url": own.url, "repo": own.repo, "dir": folder, "branch": branch}
    text = _text({**settings, "allow_public": own.allow_public, **_fitting(project, tools)})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    yield f"Config: wrote {path.name}; it holds no secret, so commit it"


def _text(settings: Mapping[str, object]) -> str:
    tables = {"": ["# gitea-sync. config.example.toml shows every setting."]}
    for name, value in settings.items():
        table, _, key = name.rpartition(".")
        if value:
            line = _as_toml(key, value) + (f"   # {_COMMENTS[name]}" if name in _COMMENTS else "")
            tables.setdefault(table, [f"[{table}]"]).append(line)
    tables[""].append("# private_fields = []   # frontmatter keys that are never sent to Gitea")
    return "\n\n".join(map("\n".join, tables.values())) + "\n"


def _as_toml(name: str, value: object) -> str:
    return f"{name} = {json.dumps(value, ensure_ascii=False)}"


def _fitting(project: Project, tools: SuggestedSettings) -> SuggestedSettings:
    """The folder's own status words and sidebar keys, unless its tool has others."""
    own = project.settings
    folder = Folder(own.dir, own.root, [*own.exclude, *tools.get("exclude", ())])
    tracker = Tracker(replace(project, folder=folder))
    found: SuggestedSettings = {}
    if (words := tracker.vocabulary).spellings:
        found = {"status.on_close": words.on_close, "status.on_reopen": words.on_reopen}
    for name, usual in _USUAL_KEYS.items():
        key = max(usual, key=tracker.field_counts.__getitem__)
        if tracker.field_counts[key] and key != "assignees":
            found[f"fields.{name}"] = key
    return {**found, **tools, "fields.fixed_in": "fixed_in"}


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
