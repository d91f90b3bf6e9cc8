"""Tell that a bug is meant to be private, though its mark has been dropped or misplaced."""

from collections import Counter, defaultdict
from functools import cached_property
from itertools import combinations, islice

from gitea_sync.core import sync_keys
from gitea_sync.core.record import Record
from gitea_sync.core.secret_check import words_of
from gitea_sync.files import opt_outs
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.history import History
from gitea_sync.local.project import Project
from gitea_sync.local.scan import contents, scan, scan_original, summaries
from gitea_sync.state import kept_local
from gitea_sync.state.files import FileSummary
from gitea_sync.state.kept_local import PUBLISHED

_MOST_GUESSES = 500


class LostOptOuts:
    """A bug is known by its traits, since it may have been moved, renumbered or retitled too."""

    def __init__(self, project: Project, history: History, private: frozenset[str]) -> None:
        self._project, self._history, self._private = project, history, private

    def misplaced(self, file: BugFile, text: str, sent: Record | None = None) -> str:
        """The key of a private field or mark in the `text` or a value. Gitea has `sent`."""
        new = [*opt_outs.misplaced(text) - opt_outs.misplaced(sent.text if sent else "")]
        had = words_of(sent) if sent else ""
        for node in (e.node for name, e in file.entries.items() if name not in self._private):
            lines = (line.strip(" \t\"'") for line in opt_outs.further_lines(file.source, node))
            keyed = (x for x in lines if opt_outs.first_key(opt_outs.key_lines(x), self._private))
            new += opt_outs.key_lines(next((line for line in keyed if line not in had), ""))
        return opt_outs.first_key(new, self._private)

    def left_out(self, file: BugFile) -> set[str]:
        """The fields, not known to be private, that the first version with its keys hashes without.

        The clone that synced it kept them private, unless they were added before the next commit.
        """
        if not file.keys.rev:
            return set()
        *_, first = file, *(v for v in self._history.versions(file.name) if v.keys == file.keys)
        record = first.record.without(self._private)
        guesses = (names for count in range(5) for names in combinations(record.fields, count))
        for names in islice(guesses, _MOST_GUESSES):
            if record.without(names).hash == file.keys.hash:
                return file.record.named(names)
        return set()

    def is_lost(self, file: BugFile, sent: str = "") -> bool:
        """Whether it was private, and has been neither published nor opted in since."""
        if file.is_set(sync_keys.OPT_OUT):
            return False
        row, lines = FileSummary.of(file), file.record.text.split("\n")
        is_blank = all(line.startswith("#") or line.encode() in self._template for line in lines)
        traits = row._replace(text_hash="").traits if is_blank else row.traits

        def tells(trait: str) -> bool:
            """What other files have too tells nothing, but for an id beside the same words."""
            is_alike = trait == traits[1] and any(self._sightings[one] for one in traits[2:])
            return trait == traits[0] or is_alike or self._bearers[trait] < 2

        for trait, synced, mark in (one for key in traits for one in self._sightings[key]):
            if tells(trait) and mark not in sent and (file.keys.hash or synced) == synced:
                return True
        former = {name for trait in traits for name in self._gone.get(trait, ()) if tells(trait)}
        was_marked = any(self._was_marked(name, file, sent) for name in {file.name, *former})
        return was_marked or bool(self._private_versions(file, sent))

    def publish(self, file: BugFile) -> None:
        """Note that someone has named the bug or opted it in, so that its next edit is not held."""
        hashes, issue = self._private_versions(file, ""), f"#{file.keys.issue}"
        kept_local.record(self._project.logged_as, {(issue, one, PUBLISHED) for one in hashes})

    def _private_versions(self, file: BugFile, sent: str) -> set[str]:
        """The hashes that it had as a private bug with an issue, unless it was synced after them.

        New sync keys show that only if they arose later, since a merge may bring a teammate's.
        """
        if not file.keys.issue:
            return set()
        seen, git = self._sightings[f"#{file.keys.issue}"], self._project.checkout
        hashes = {one for _, one, mark in seen if mark != PUBLISHED and mark not in sent}
        published = {one for _, one, mark in seen if mark == PUBLISHED}
        versions = [v for v in self._history.versions(file.name) if v.keys.issue == file.keys.issue]
        arose, is_over = {version.keys: version.commit for version in versions}, False
        for marked in (version for version in versions if version.mark not in sent):
            later = (at for keys, at in arose.items() if keys != marked.keys)
            is_over = is_over or any(
                git and git.descends(at, ancestor=marked.commit) for at in later
            )
            (published if is_over else hashes).add(marked.record.without(self._private).hash)
        return hashes - published

    def _was_marked(self, name: str, file: BugFile, sent: str) -> bool:
        for version in filter(None, self._history.written(name)):
            if isinstance(version, bytes):
                (row,) = summaries([(name, version)], self._project.settings)
                if row.mark and file.keys.issue in (None, row.issue):
                    return True
            elif version.mark not in sent:
                return version.keys == file.keys or not file.keys.issue
            elif version.is_set(sync_keys.OPT_OUT) or version.keys != file.keys:
                break
        return False

    @cached_property
    def _bearers(self) -> Counter[str]:
        trees = scan_original(self._project), scan(self._project)
        own, here = (Counter(trait for file in tree for trait in file.traits) for tree in trees)
        return own | here

    @cached_property
    def _gone(self) -> dict[str, list[str]]:
        names: dict[str, list[str]] = {}
        for file in summaries(self._history.gone(), self._project.settings):
            for trait in file.traits:
                names.setdefault(trait, []).append(file.name)
        return names

    @cached_property
    def _sightings(self) -> defaultdict[str, list[kept_local.Sighting]]:
        aside = summaries(self._history.aside(), self._project.settings)
        by_trait = defaultdict(list)
        for one in kept_local.recalled(self._project.logged_as) | kept_local.sightings(aside):
            by_trait[one[0]].append(one)
        return by_trait

    @cached_property
    def _template(self) -> bytes:
        found = contents(self._project.folder, ["TEMPLATE.md", "template.md"])
        return b"".join(data for _, data in found if isinstance(data, bytes))
