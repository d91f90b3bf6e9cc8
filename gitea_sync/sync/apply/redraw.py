"""Redraw the issues whose links are out of date, though their bugs have not changed.

That happens when a bug that they mention gets its issue, and when a file that they link to
reaches the branch, moves or leaves it.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from urllib.parse import quote

from gitea_sync.core import body as bodies
from gitea_sync.core import prose, spellings
from gitea_sync.core.issue import Issue
from gitea_sync.core.reading import read
from gitea_sync.core.relink import relinked
from gitea_sync.core.render import Draft, advanced, frame
from gitea_sync.core.sidebar import blockers, keyed
from gitea_sync.core.summary import IssueSummary, Kind
from gitea_sync.errors import BugError
from gitea_sync.report import Report
from gitea_sync.sync.apply.issue import IssueWriter
from gitea_sync.sync.apply.shared import Shared
from gitea_sync.sync.context import Run
from gitea_sync.sync.names import spellings_of

_FEW_WORDS = 40
_ADDRESS = re.compile(r'(?:\]\(<|<a href=")([^<>"]+)')


def redraw_links(shared: Shared, report: Report, progress: Callable[[str, int, int], None]) -> None:
    run, sources = shared.planner.run, shared.sources
    news, follows_branch = run.mirror.newly_named(), run.branch_has_moved
    ids = {bug_id: "" for summary in news for bug_id in shared.links.ids(summary)}
    try:
        files = sources.changed_names() if follows_branch else set()
        looks_at_all = files is None or (follows_branch and run.mirror.listed_in_full)
        words = None if looks_at_all else {*ids, *_file_names(run, ids), *(files or ())}
        numbers = [i.number for i in _holding(run, words) if _redrawn(shared, i, ids, report)]
    except BugError as error:
        report.warn(f"the links of the issues were not looked at: {error}")
        return
    if numbers:
        run.connection.require_write_access(run.repository)
    is_done = True
    for done, number in enumerate(numbers, 1):
        if shared.must_stop():
            return
        writer = IssueWriter(run, shared.links, sources)
        try:
            issue = run.mirror.reread(run.connection.api, number)
            if issue and (draft := _redrawn(shared, issue, ids, report)):
                writer.redraw(issue, draft)
        except BugError as error:
            writer.warnings.append(f"#{number} did not get its links: {error}")
            is_done = False  # What is new stays so, and the next run tries again.
        for warning in writer.warnings:
            report.warn(warning)
        progress("Linking", done, len(numbers))
    sources.remember(changes_too=is_done and follows_branch)
    if is_done:
        _note_as_done(run, news, follows_branch)


def _note_as_done(run: Run, news: list[IssueSummary], follows_branch: bool) -> None:
    current = filter(None, (run.mirror.summaries.get(summary.number) for summary in news))
    run.mirror.update([summary._replace(mentions_linked=True) for summary in current])
    if follows_branch:
        run.connection.store.notes.links_follow(run.project.folder.path).set(run.branch_stamp)


def _file_names(run: Run, ids: Collection[str]) -> Iterator[str]:
    for bug_id in ids:
        for file in run.index.by_id.get(bug_id, ()):
            yield posixpath.splitext(posixpath.basename(file.name))[0]


def _holding(run: Run, words: Collection[str] | None) -> Iterator[Issue]:
    """The issues that may have one of these words. For many words, that is every issue."""
    if words is None or len(words) > _FEW_WORDS:
        yield from run.mirror.issues()
    elif words:
        spelled = {*words, *map(quote, words)}
        spelled = {word.lower() for word in spelled}
        for issue in run.mirror.issues():
            body = issue.body.lower()
            yield from [issue] if any(word in body for word in spelled) else []


def _redrawn(shared: Shared, issue: Issue, ids: Mapping[str, str], report: Report) -> Draft | None:
    """The issue's own record as a draft, if it should be drawn again. `ids` have a new issue."""
    run, links, sources = shared.planner.run, shared.links, shared.sources
    summary = run.mirror.summaries.get(issue.number)
    if summary is None or summary.kind != Kind.MARKED:
        return None
    body = bodies.split(issue.body)
    marker = body.marker
    assert marker is not None
    remote, lineage = read(issue, body, marker, run.rules), marker.lineage
    if remote.stale or remote.status_touched:
        return None  # Whatever renews it will link it.
    record = remote.record
    draft = Draft(record, lineage, marker.withheld, remote.bare, marker.old_note)

    named = {*prose.mentions(record.text, ids), *record.words("related")} - {lineage.id}
    wanted = {name: links[name] for name in named if name in ids and name in links}
    shown = (prose.decorate(record.text, wanted) or "") if wanted else ""
    related = {(name, wanted[name]) for name in record.words("related")[:12] if name in wanted}
    is_outdated = bool(wanted and (_linked(shown) | Counter(related)) - _linked(issue.body))
    # A blocker that had no issue until now is added, or turns out to close a cycle.
    if blockers.NAME in remote.keyed:
        words = record.words(remote.keyed[blockers.NAME].key)
        if any(spelling in ids for word in words for spelling in spellings_of(word)):
            is_outdated |= remote.unrecorded
            for problem in keyed.problems(remote.keyed, record, issue, run.rules.names):
                report.warn(f"{lineage.id}: {problem}; the file keeps it")

    # An upgrade redraws nothing by itself, and the first release wrote no revisions.
    if lineage.revs:
        path = sources.place_of(issue.number, lineage.path)
        draft = replace(draft, lineage=replace(lineage, path=path))
        display = IssueWriter(run, links, sources).display(draft)
        header, footer = frame(draft, display, run.rules)
        should = {*_addresses(*header, *footer), *relinked(record.text, display.targets)[1]}
        has = {*_addresses(*body.generated), *marker.addresses}
        is_outdated |= bool(should - has or (has - should and sources.is_readable))

    # An outsider's marker is not believed, so only a file can say what that issue holds.
    if is_outdated and shared.planner.lookup.is_member(issue.author):
        return replace(draft, lineage=advanced(draft.lineage, nonce=run.nonce()))
    return None


def _addresses(*lines: str) -> list[str]:
    return _ADDRESS.findall("\n".join(lines))


def _linked(text: str) -> Counter[tuple[str, str]]:
    """Each linked id with its issue. An id can pass from one bug to another."""
    return Counter((m["name"], m["url"]) for m in spellings.ANY.finditer(text) if m["name"])
