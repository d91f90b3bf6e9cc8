"""`inbox`: one list of what needs a person. It keeps no read marks, so all machines agree."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import TypedDict

from gitea_sync.core import remedies, secret_check
from gitea_sync.core.decide.summary import IssueSummary, Kind
from gitea_sync.core.state import Mode
from gitea_sync.core.times import moment, timestamp
from gitea_sync.errors import RequestError, ServerError, SyncError
from gitea_sync.operations.inputs import start_of
from gitea_sync.operations.looking import Item, troubles
from gitea_sync.operations.workspace import Workspace, rebuilding
from gitea_sync.redaction import redact
from gitea_sync.report import Report, Result, sentence
from gitea_sync.settings.declared import Settings
from gitea_sync.sync.branch import same_command
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.standing import standing_of

_EXCERPT = 100


class Inbox(TypedDict):
    items: list[Item]
    as_of: str
    """When Gitea was asked."""


@rebuilding
def inbox(settings: Settings, since: str = "14d", *, offline: bool = False) -> Result[Inbox]:
    """If Gitea cannot be asked, the answer is from what was last seen of it."""
    with Result[Inbox]("inbox") as result, Workspace(settings) as workspace:
        start = timestamp(start_of(since))
        try:
            result.value = _inbox(workspace, start, result, offline=offline)
        except (ServerError, RequestError) as error:
            if not workspace.store.notes.cursor.get():
                raise
            result.warnings[:] = [str(error)]
            result.value = _inbox(workspace, start, result, offline=True)
    return result


def _inbox(workspace: Workspace, since: str, report: Report, *, offline: bool) -> Inbox:
    store = workspace.store
    standing = standing_of(workspace.project, offline=offline)
    plan, items = troubles(workspace, standing, report, offline=offline)
    if not offline:
        plan.run.mirror.refresh_comments()
        with suppress(SyncError):
            store.notes.login.set(workspace.api.own_login())
        store.notes.heard.set(timestamp(plan.run.now))
    as_of = store.notes.heard.get() or store.notes.listed_in_full.get() or ""
    if offline:
        report.notes.append(f"Offline: this is what was known of Gitea at {moment(as_of)}.")
    if not (me := store.notes.login.get()):
        remedy = "run this online once" if offline else "give it the scope read:user"
        report.warn(
            f"your comments and bugs cannot be told, as the token's user is unknown; {remedy}"
        )
    if standing.behind:
        report.notes.append(sentence(standing.behind))
    me, summaries = (me or "").lower(), sorted(plan.run.mirror.summaries.values())
    recent = [s for s in summaries if s.updated_at >= since and s.kind != Kind.TWIN]
    with_no_file = (s for s in recent if s.number not in plan.run.index.by_number)
    outside = {s.number: s for s in with_no_file if not plan.lookup.is_member(s.author)}
    items += _replies(plan, [s for s in recent if s.number not in outside], me, since)
    items += _assigned(plan, me)
    items += _new(plan, [s for s in outside.values() if not s.closed and s.created_at >= since])
    return Inbox(items=items, as_of=as_of)


def _replies(plan: Plan, summaries: list[IssueSummary], me: str, since: str) -> Iterator[Item]:
    for summary in summaries:
        last = summary.comments and plan.run.connection.store.comments.last_on(summary.number)
        if not last or last.author.lower() == me or last.created_at < since:
            continue
        closed = summary.closed and plan.run.mirror.issue(summary.number)
        if not closed or last.created_at > closed.closed_at:
            name = _id_of(plan, summary.number) or f"#{summary.number}"
            advice = f"answer with {remedies.command('comment', name, '-m TEXT')}"
            item = _item(plan, "reply", summary.number, last.body, advice)
            yield item | {"url": last.url, "who": last.author, "at": last.created_at}


def _assigned(plan: Plan, me: str) -> Iterator[Item]:
    numbers = sorted(s.number for s in plan.run.mirror.summaries.values() if not s.closed)
    for issue in filter(None, map(plan.run.mirror.issue, numbers)):
        if me in map(str.lower, issue.assignees):
            bug = _id_of(plan, issue.number)
            advice = (
                f"see {remedies.command('show', bug)}" if bug else _importing(plan, issue.number)
            )
            item = _item(plan, "assigned", issue.number, issue.title, advice)
            yield item | {"at": issue.updated_at}


def _new(plan: Plan, summaries: list[IssueSummary]) -> Iterator[Item]:
    for issue in filter(None, (plan.run.mirror.issue(s.number) for s in summaries)):
        advice = f"{_importing(plan, issue.number)}, or close it on Gitea"
        item = _item(plan, "new", issue.number, issue.title, advice)
        yield item | {"id": None, "who": issue.author, "at": issue.created_at}


def _item(plan: Plan, kind: str, number: int, words: str, advice: str) -> Item:
    words = " ".join(secret_check.for_a_list(redact(words)[: 8 * _EXCERPT]).split())
    detail = f'"{words[:_EXCERPT]}{"..." if words[_EXCERPT:] else ""}"; {advice}'
    bug, url = _id_of(plan, number), plan.run.repository.issue_url(number)
    return Item(kind=kind, id=bug, issue=number, url=url, who=None, at=None, detail=detail)


def _id_of(plan: Plan, number: int) -> str | None:
    """A file that `push` has left to the job does not know its issue yet, but the marker does."""
    if files := plan.run.index.by_number.get(number):
        return files[0].id
    summary = plan.run.mirror.summaries[number]
    return summary.claim if summary.kind == Kind.MARKED else None


def _importing(plan: Plan, number: int) -> str:
    mode = Mode.SYNC if plan.options.upstream else Mode.PULL
    options = replace(plan.options, mode=mode, bugs=[f"#{number}"])
    return f"{same_command(plan.run.project, options)} gives it a file"
