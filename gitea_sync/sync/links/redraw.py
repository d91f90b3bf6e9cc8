"""Redraw the issues whose links are out of date, though their bugs have not changed.

That happens when a bug that they mention gets its issue, and when a file that they link to
reaches the branch, moves or leaves it. An issue is never redrawn for the server's address, or for
a kind of link that the release which drew it did not make. Either would have every issue
rewritten, or two machines take turns.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from urllib.parse import unquote

from gitea_sync.core.body import parts, prose, render
from gitea_sync.core.body.parts import Body
from gitea_sync.core.body.reading import Reading, read
from gitea_sync.core.body.relink import relinked
from gitea_sync.core.body.render import Draft
from gitea_sync.core.decide.summary import Kind
from gitea_sync.core.fields.sidebar.blockers import Blockers
from gitea_sync.core.identity.ids import short_id
from gitea_sync.core.issue import Issue
from gitea_sync.core.marker.revisions import advanced
from gitea_sync.core.mentions import composed, marks_as_letters
from gitea_sync.core.times import timestamp
from gitea_sync.errors import BugError
from gitea_sync.sync.context import Run
from gitea_sync.sync.links.addresses import SourceLinks
from gitea_sync.sync.mirror.names import spellings_of
from gitea_sync.sync.options import Watcher

# An address in the repository, less the server's own part and a link's tag.
_ADDRESS = re.compile(
    r'/((?:src/branch/|media/branch/|issues/\d)[^<>"?\n]{0,600}+)'
    r'(?:\?gs=|>\)|">(<code>[^<]*+</code>)?)'
)
_WORD = re.compile(r"\w[\w.-]*(?<![.-])")
_LINK_END = r"\.md[)#?]|[#|\]]|</code>"
_MOST_SEARCHED = 200
"""To search every body more often than this takes longer than to judge them all."""


class Redraw:
    def __init__(self, run: Run, sources: SourceLinks, watcher: Watcher) -> None:
        self._run, self._sources, self._watcher = run, sources, watcher
        self._links, self._news = sources.links, run.mirror.newly_named()
        self._new = {name: new.number for new in self._news for name in self._links.names(new)}
        """The names of the bugs whose issues are new to this machine."""
        self._new_links = {name: url for name in self._new if (url := self._links.get(name))}

    def run(self, write: Callable[[Issue, Body, Reading, Draft], object]) -> None:
        run, warn, is_done = self._run, self._run.report.warn, True
        try:
            numbers = [issue.number for issue in self._suspects() if self._redrawn(issue)]
        except BugError as error:
            warn(f"the links of the issues were not looked at: {error}")
            return
        if numbers:
            run.connection.require_write_access(run.repository)
        for done, number in enumerate(numbers, 1):
            if run.must_stop(self._watcher):
                return
            try:
                issue = run.mirror.reread(number)
                if issue and (redrawn := self._redrawn(issue)):
                    write(issue, *redrawn)
            except BugError as error:
                warn(f"#{number} did not get its links: {error}")
                is_done = False
            self._watcher.progress("Linking", done, len(numbers))
        self._sources.remember(changes_too=is_done and run.branch_has_moved)
        if is_done:  # Otherwise what is new stays so, and the next run tries again.
            current = filter(None, (run.mirror.summaries.get(new.number) for new in self._news))
            run.mirror.update([summary._replace(mentions_linked=True) for summary in current])
            if run.branch_has_moved:
                run.notes.links_follow.set(run.branch_stamp)

    def _suspects(self) -> Iterator[Issue]:
        """The issues that may name something that is new to them."""
        run = self._run
        files = self._sources.changed_names() if run.branch_has_moved else set()
        owners = self._new | dict.fromkeys(files or (), 0)
        names = {_searchable(name): number for name, number in owners.items()}
        # One search finds both `bug-1` and `bug-2`.
        shapes = {re.sub(r"\d+", r"(?<!\\d)\\d++", re.escape(name)) for name in names}
        is_unknown = files is None or (run.branch_has_moved and run.mirror.listed_in_full)
        if is_unknown or len(shapes) > _MOST_SEARCHED:
            yield from run.mirror.issues()
        elif searches := [re.compile(f"({shape})({_LINK_END})?") for shape in shapes]:
            for issue in run.mirror.issues():
                body = _searchable(issue.body)
                found = (match for search in searches for match in search.findall(body))
                # Every issue has its own name, which counts only where it may be a link.
                if any(n in names and (end or names[n] != issue.number) for n, end in found):
                    yield issue

    def _redrawn(self, issue: Issue) -> tuple[Body, Reading, Draft] | None:
        """The issue as it was read, and a draft of its own record, if it should be drawn again."""
        run, body = self._run, parts.split(issue.body)
        summary, marker = run.mirror.summaries.get(issue.number), body.marker
        if not (marker and summary and summary.kind == Kind.MARKED):
            return None
        remote, lineage = read(issue, body, marker, run.rules), marker.lineage
        if remote.stale or remote.status_touched:
            return None  # Someone has edited it. The run that takes that edit in also links it.
        if lineage.revs:
            lineage = replace(lineage, path=self._sources.place_of(issue.number, lineage.path))
        draft = Draft(remote.record, lineage, marker.withheld, remote.bare, marker.old_note)

        # A blocker that had no issue until now is added, or turns out to close a cycle.
        words = remote.record.words(remote.sidebar.key_of(Blockers.NAME))
        has_new_blocker = any(name in self._new for word in words for name in spellings_of(word))
        for problem in remote.blocker_problems(issue, run.rules) if has_new_blocker else ():
            run.file_keeps(lineage.id, problem)
        is_outdated = (
            (has_new_blocker and remote.unrecorded)
            or self._has_unlinked_ids(issue, draft)
            # The first release wrote no `revs`, and an upgrade redraws nothing by itself.
            or (lineage.revs and self._has_wrong_addresses(body, marker.heading, draft))
        )
        # An outsider's marker is not believed, so only a file can say what that issue holds.
        if is_outdated and run.mirror.is_member(issue.author):
            return body, remote, replace(draft, lineage=advanced(lineage, nonce=run.nonce()))
        return None

    def _has_unlinked_ids(self, issue: Issue, draft: Draft) -> bool:
        """Whether the text names one of the new ids, with no link to its issue."""
        text, new, has = draft.record.text, self._new, _linked(issue.body)
        urls = prose.ids_in(text, self._new_links)
        urls.pop(draft.lineage.id, None)
        named = {n: url for n, url in urls.items() if (n, url.rpartition("/")[2]) not in has}
        words = _WORD.finditer(marks_as_letters(text)) if named else ()
        plain = {composed(text[word.start() : word.end()]) for word in words}
        due = {n: url for n, url in named.items() if self._is_due(new[n], n in plain)}
        return bool(due and _linked(prose.decorate(text, due) or "") - has)

    def _has_wrong_addresses(self, body: Body, heading: str, draft: Draft) -> bool:
        """Whether what a link or a field leads to has come, moved or gone."""
        record, targets = draft.record, self._sources.display(draft)
        vocabulary, drawn = self._run.rules.vocabulary, "\n".join(body.generated)
        header, footer = render.frame(record, vocabulary, targets, old_note=draft.old_note)
        should = _addresses("\n".join([*header, *footer]), relinked(record.text, targets)[0])
        has = _addresses(drawn, heading + body.text)
        for address in should.keys() - has.keys():
            number = re.fullmatch(r"issues/(\d+)", address)
            # A path within an entry of `files` has a label only where it would have had a link.
            if should[address] in drawn and (not number or self._is_due(int(number[1]), True)):
                return True
        return bool(has.keys() - should.keys()) and self._sources.is_readable

    def _is_due(self, number: int, is_plain_word: bool) -> bool:
        """Whether a missing link to this issue is worth a redraw.

        An id that is shortened, or joined to other words, gets its link when its issue is created.
        """
        run = self._run
        if not (target := run.mirror.issue(number)) or target.created_at >= timestamp(run.now):
            return True
        ids = self._links.ids(run.mirror.summaries[number])
        return is_plain_word and all(short_id(bug_id) == bug_id for bug_id in ids)


def _searchable(text: str) -> str:
    return composed(unquote(text)).lower()  # In a link, a name may be percent-encoded.


def _addresses(frame: str, text: str) -> dict[str, str]:
    """Those that we have made, each with its label if it stands in a list of the footer."""
    tagged = (match for match in _ADDRESS.finditer(text) if match[0].endswith("?gs="))
    return {match[1]: match[2] or "" for match in (*_ADDRESS.finditer(frame), *tagged)}


def _linked(text: str) -> set[tuple[str, str]]:
    """Each linked id with its issue's number. An id can pass from one bug to another."""
    links = (match for match in prose.SPELLING.finditer(text) if match["name"])
    return {(link["name"], link["url"].rpartition("/")[2]) for link in links}
