"""Closing by commit: `Fixes bug-12` on the published branch closes that bug, and is recorded in it.

Two machines must agree, so it rests on git, the file and the issue's timeline alone. A commit
counts if the bug does not list it yet, and its status has not changed since the commit arrived.
The close is part of the bug's plan, so the guard counts it and `undo` takes it back.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import cached_property

from gitea_sync.core import remedies
from gitea_sync.core.code.hashes import hashes_in, short
from gitea_sync.core.code.messages import closing_words, name_at_start
from gitea_sync.core.decide.table import Verdict
from gitea_sync.core.issue import Issue
from gitea_sync.core.past import Version
from gitea_sync.core.record import CREATION_FIELDS, Record, Value, as_words, word_key
from gitea_sync.core.state import State
from gitea_sync.core.times import timestamp_at
from gitea_sync.errors import BugError
from gitea_sync.git.checkout import Checkout, GitError
from gitea_sync.gitea import code
from gitea_sync.gitea.timeline import Aspect, timeline
from gitea_sync.local.code.bugs import BugsInCode
from gitea_sync.local.code.claims import Claim, FilePast, Merged, claims_on
from gitea_sync.local.code.graph import published_tip
from gitea_sync.state.cache import key_of, with_cache
from gitea_sync.state.files import FileSummary
from gitea_sync.sync.branch import shown_branch
from gitea_sync.sync.context import Run

_LATELY = timedelta(days=14)
"""How far back a run looks for pull requests, reverts, and the fixes of bugs that are closed."""


class Fixes:
    def __init__(self, run: Run) -> None:
        self._run, self._key = run, run.project.settings.fields.fixed_in
        self._vocabulary, self._lately = run.rules.vocabulary, (run.now - _LATELY).timestamp()
        self._code = BugsInCode(run.project, run.index.files, run.report.warn)

    def concern(self, name: str) -> bool:
        """Whether the bug in this file needs a closer look. It costs an idle run little."""
        return name in self._waiting

    def in_verdict(self, file: Version, issue: Issue, verdict: Verdict) -> tuple[Verdict, str]:
        """The verdict with the bug's new fixes in its target, and a note for the report."""
        claims, record = self._waiting.get(file.name, {}), verdict.target
        if not claims or verdict.state is State.CONFLICT or self._key in verdict.private:
            return verdict, ""
        try:
            counting = [c for c in claims.values() if self._counts(c, file, record, issue)]
        except GitError as error:
            raise BugError(f"whether a commit closes it is unknown: {error}") from None
        if not self._run.options.offline:
            declined = {key: True for key, claim in claims.items() if claim not in counting}
            with_cache(lambda cache: cache.put("histories", declined))
        if not counting or isinstance(record.fields.get(self._key), dict):
            return verdict, ""
        hashes, listed = [short(claim.commit) for claim in counting], record.fields.get(self._key)
        new = [word for word in hashes if not _lists(listed, word)]
        had = listed if isinstance(listed, list) else as_words(listed)
        fields: dict[str, Value] = {self._key: [*had, *new]} if new else {}
        if not self._vocabulary.is_closed(record.status):
            fields["status"] = self._vocabulary.default(True, record)
            if "status_updated" in record.fields:
                has_time = len(record.word("status_updated")) > len("2026-01-01")
                moment = timestamp_at(counting[-1].arrived)
                fields["status_updated"] = moment if has_time else moment[:10]
        if not fields:
            return verdict, ""
        is_pull = verdict.state in (State.REMOTE_CHANGED, State.BOTH_CHANGED)
        state = State.BOTH_CHANGED if is_pull else State.LOCAL_CHANGED
        note = f"fixed by commit {', '.join(hashes)}"
        return replace(verdict, state=state, target=record.with_fields(fields)), note

    def _counts(self, claim: Claim, file: Version, record: Record, issue: Issue) -> bool:
        vocabulary, arrived = self._vocabulary, timestamp_at(claim.arrived)
        past = FilePast(self._code, file.name, claim)
        then, had_issue = past.then, issue.created_at <= arrived
        # A commit that is older than the bug meant something else, such as another tracker's #12.
        if "#" in claim.word:
            existed = had_issue or (then and then.issue == file.keys.issue)
        elif then:
            # Two branches may have given out one id, and the commit's own has renumbered since.
            meant = past.at(claim.commit) or then
            is_same = meant.title == then.title or (meant.issue and meant.issue == then.issue)
            existed = then.id == file.id and bool(is_same)
        else:
            filed = next(filter(None, map(record.word, CREATION_FIELDS)), "~").replace(" ", "T")
            existed = had_issue or filed <= arrived
        status = record.status
        if existed and self._is_done(status) and claim.arrived > self._lately:
            return True  # Gitea or a person was quicker, and only the hash is lacking.
        if not existed or word_key((then or file.record).status) != word_key(status):
            return False
        # Where git did not have the file yet, only the file can tell when its status was set.
        is_newer = not then and record.word("status_updated").replace(" ", "T")[:19] > arrived
        if is_newer or past.overrules(vocabulary.is_closed):
            return False
        if self._run.options.offline:
            return True
        events = timeline(self._run.connection.api, issue.number, arrived)
        return not any(event.aspect is Aspect.STATE and event.at > arrived for event in events)

    def _is_done(self, status: str) -> bool:
        """Closed, and not as a duplicate or the like."""
        is_usual = self._vocabulary.could_be_default(status) or self._vocabulary.is_default(status)
        return is_usual and self._vocabulary.is_closed(status)

    @cached_property
    def _waiting(self) -> dict[str, dict[int, Claim]]:
        """By file, and by key in the cache: the claims that it has not listed or overruled."""
        run, checkout = self._run, self._run.project.checkout
        is_on = self._key and self._key not in run.project.settings.private
        if not (is_on and checkout and run.options.mode.pushes):
            return {}
        try:
            unlisted = dict(self._unlisted(self._claims(checkout)))
        except (GitError, BugError) as error:
            self._run.report.warn(f"no bug is closed by a commit in this run: {error}")
            return {}
        declined = with_cache(lambda cache: cache.get("histories", unlisted)) if unlisted else {}
        waiting: dict[str, dict[int, Claim]] = {}
        for key, (name, claim) in unlisted.items():
            if key not in declined:
                waiting.setdefault(name, {})[key] = claim
        return waiting

    def _unlisted(self, claims: list[Claim]) -> Iterator[tuple[int, tuple[str, Claim]]]:
        of_bug: dict[FileSummary, dict[str, Claim]] = {}
        for claim in claims:
            if name := name_at_start(claim.word, bugs := self._code.by_name):
                of_bug.setdefault(bugs[name], {}).setdefault(claim.commit, claim)
        for bug, own in of_bug.items():
            fixes = [claim for claim in own.values() if own.keys().isdisjoint(claim.repeats)]
            if self._vocabulary.is_closed(bug.status):
                if (last := fixes[-1]).reverted > self._lately and self._is_done(bug.status):
                    self._run.report.warn(
                        f"{bug.id} is closed, but {short(last.reverted_by)} has reverted its fix; "
                        f"if it is back, run {remedies.command('reopen', bug.id)}"
                    )
                # Turning the setting on must not rewrite every bug that was ever fixed.
                fixes = [claim for claim in fixes if claim.arrived > self._lately]
            for claim in fixes:
                if not (claim.reverted_by or _lists(bug.fields.get(self._key), claim.commit)):
                    key = key_of("declined", claim.commit, claim.arrival, bug.content_key)
                    yield key, (bug.name, claim)

    def _claims(self, checkout: Checkout) -> list[Claim]:
        """Those of the commits that are both published and checked out."""
        run = self._run
        branch = shown_branch(run.project, run.options) or run.repository.default_branch
        if not (tip := published_tip(checkout, run.project.settings, branch)):
            if checkout.commit_at("HEAD"):
                raise GitError(f"this clone has no branch {branch}; fetch it, or set `branch`")
            return []
        if not (tip := checkout.ask("merge-base", tip, "HEAD").strip()):
            return []
        key = key_of(Claim._fields, checkout.root, tip, run.options.offline, run.now.date())
        if (known := with_cache(lambda cache: cache.one("folders", key))) is None:
            known = [tuple(claim) for claim in claims_on(self._code.graph, tip, self._pulls())]
            with_cache(lambda cache: cache.put("folders", {key: known}))
        return [Claim(*claim) for claim in known]

    def _pulls(self) -> Iterator[Merged]:
        """Gitea's message for a squash drops the closing words, so they are fetched."""
        if self._run.options.offline or self._run.repository.empty:
            return
        api, since = self._run.connection.api, self._run.now - _LATELY
        pulls = {key_of("pull", pull.commit): pull for pull in code.merged_since(api, since)}
        known = with_cache(lambda cache: cache.get("histories", pulls))
        for key in pulls.keys() - known.keys():
            pull, its = pulls[key], code.commits_of(api, pulls[key])
            texts = [pull.text, *(commit.message for commit in its)]
            words = [word for text in texts for word in closing_words(text)]
            known[key] = pull.commit, words, [int(commit.written.timestamp()) for commit in its]
        with_cache(lambda cache: cache.put("histories", known))
        yield from known.values()


def _lists(value: "Value | None", commit: str) -> bool:
    return any(commit.startswith(word) or word.startswith(commit) for word in hashes_in(str(value)))
