"""Before a file gets a new issue or an issue a new file, see whether the two belong together."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

from gitea_sync.core import remedies
from gitea_sync.core.decide.summary import IssueSummary, Kind
from gitea_sync.core.identity import adoption, likeness
from gitea_sync.core.identity.ids import leading_number
from gitea_sync.core.identity.likeness import Wording
from gitea_sync.core.identity.pairing import Held, Pairing, body_of, may_be
from gitea_sync.core.past import Version
from gitea_sync.core.record import digest
from gitea_sync.core.state import State
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.local.scan import summarise_at
from gitea_sync.state.files import FileSummary
from gitea_sync.sync.context import Run
from gitea_sync.version import __version__

# What cloud drives and file managers add to the name of a copy, as in `a (1).md`.
_COPY = r"(?i)( ?\((\d{1,2}|copy( \d+)?)\)|( -)? copy( \(?\d+\)?)?| \d{1,2})(?=\.md$)"


class Adoption:
    """All unlinked files are compared with all unlinked issues, whichever bugs the run names."""

    def __init__(
        self, run: Run, vouches: Callable[[str], bool], is_import: Callable[[str], bool]
    ) -> None:
        self._run, self._vouches, self._is_import = run, vouches, is_import
        self._unlinked = [file for file in run.index.files if not (file.issue or file.opted_out)]

    def pair(self, file: Version) -> Pairing | None:
        """For a file that no id or key leads to an issue. None if it is new. Raises `Held`."""
        ours, match = self._of_file(file), self.matches.get(file.name)
        if match is None:
            self._refuse_a_copy(file, ours)
            return None
        number, *others = match.numbers
        # Both sides are read again before a write, and may no longer be what was compared.
        summary = self._run.mirror.summaries.get(number)
        if summary is None or summary.kind == Kind.NEWER:
            raise Held(State.SKIPPED, f"#{number} has just changed; the next run looks again")
        pairing = self._open(number)
        issue, theirs = pairing.issue, likeness.of_issue(pairing.issue, pairing.body)
        if not (match.is_certain and summary.is_plain and adoption.is_plainly(ours, theirs)):
            too = "".join(f", and so may #{other}" for other in others[:3])
            raise may_be(file, issue, f"may be this bug{too}")
        # An issue's author can edit it, and so its file. As with imports, outsiders need a yes.
        if not ((ours.number == number and self._run.options.bugs) or self._vouches(issue.author)):
            raise may_be(file, issue, f"is just like it, but {issue.author} is not a member")
        own = (line for line in ours.lines if self._line_counts[line] < 2)
        if not (ours.mirrors(theirs) or likeness.has_own_words(own)):
            raise may_be(file, issue, "is just like it, but its text may be a mere template")
        return pairing

    @cached_property
    def matches(self) -> dict[str, adoption.Match]:
        """By file name."""
        run = self._run
        files = [file for file in self._unlinked if not file.error and self._is_unknown(file)]
        issues = sorted(filter(self._is_free, run.mirror.summaries.values())) if files else []
        if not issues:
            return {}
        # A note spares idle runs the files that `create = "open"` keeps local. No create uses it.
        local = files if run.project.settings.create == "open" else []
        staying = {file.name for file in local if run.rules.vocabulary.is_closed(file.status)}
        sides = [(f.name, f.id, f.hash) for f in files], [(i.number, i.updated_at) for i in issues]
        compared = digest(ascii((__version__, sides)))
        if len(staying) == len(files) and run.notes.nothing_to_adopt.get() == compared:
            return {}
        opened = [self._open(summary.number) for summary in issues]
        theirs = {one.issue.number: likeness.of_issue(one.issue, one.body) for one in opened}
        ours = [wording for file in files if (wording := self._read(file.name))]
        matches = adoption.Matcher(theirs, run.mirror.former_titles).match(ours, staying)
        if not matches:
            run.notes.nothing_to_adopt.set(compared)
        return matches

    def _refuse_a_copy(self, file: Version, ours: Wording) -> None:
        """It may be a copy by its name, a second mirror, or have come after its issue's import."""
        index, name = self._run.index, re.sub(_COPY, "", file.name)
        originals = [other for title in sorted(ours.titles) for other in self._imports[title]]
        originals += index.by_number.get(ours.number or 0, ()) if ours.is_mirror else ()
        if name != file.name:
            originals += [f for f in index.files if f.name == name and not f.opted_out]
        for other in originals:
            theirs = self._read(other.name)
            if theirs and adoption.is_copy(ours, replace(theirs, number=other.issue)):
                raise Held(
                    State.DUPLICATE,
                    f"this looks like a copy of {self._run.project.folder.shown(other.name)}. If "
                    "so, move what you need into that file and delete this one; if it is a new "
                    f"bug, run {remedies.command('resolve', file.id, '--recreate')}",
                )

    @cached_property
    def claimed(self) -> dict[int, str]:
        """By issue, the name of the unlinked file that is, or may be, its bug."""
        # Until an invalid file is mended, the issue that it is named after waits for it.
        invalid = (file.name for file in self._unlinked if file.error)
        claimed = {n: name for name in invalid if (n := leading_number(name.rpartition("/")[2]))}
        for name, match in sorted(self.matches.items(), key=lambda each: each[1].is_certain):
            claimed |= dict.fromkeys(match.numbers, name)
        return claimed

    @cached_property
    def _line_counts(self) -> Counter[str]:
        """How many issues have each line. Those that are linked show the template too."""
        summaries = list(self._run.mirror.summaries.values())
        opened = (self._open(issue.number) for issue in summaries if issue.kind != Kind.NEWER)
        return Counter(
            line for one in opened for line in {*likeness.of_issue(one.issue, one.body).lines}
        )

    @cached_property
    def _imports(self) -> dict[str, list[FileSummary]]:
        """The imported files that no push has followed, by their titles."""
        found = defaultdict(list)
        for file in (file for file in self._run.index.files if file.issue and not file.rev):
            found[likeness.title_key(file.title)].append(file)
        return found

    def _is_unknown(self, file: FileSummary) -> bool:
        """An issue that has the file's id is for `Pairer` to judge."""
        claims = (summary.claim for summary in self._run.mirror.naming(file.id))
        return file.id not in claims and not self._is_import(file.id)

    def _is_free(self, issue: IssueSummary) -> bool:
        index = self._run.index
        if issue.number in index.by_number or not (issue.is_plain or issue.kind == Kind.STRIPPED):
            return False
        ids = (*issue.ids, self._run.project.settings.import_.id_of(issue.number))
        return all(file.issue for bug_id in ids for file in index.by_id.get(bug_id, ()))

    def _read(self, name: str) -> Wording | None:
        file = summarise_at(self._run.project.folder, name, frozenset())[1]
        return self._of_file(file) if file else None

    def _of_file(self, file: Version) -> Wording:
        closed = self._run.rules.vocabulary.is_closed(file.record.status)
        return likeness.of_file(file, closed=closed)

    def _open(self, number: int) -> Pairing:
        issue, summary = self._run.mirror.issue(number), self._run.mirror.summaries[number]
        assert issue is not None
        body = body_of(issue, is_pasted=summary.kind == Kind.PASTED)
        return Pairing(issue, body, SyncKeys(), adopted=True)
