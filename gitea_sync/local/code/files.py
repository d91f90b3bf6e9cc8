"""The files that each bug is about: those in its `files`, and those that its fixes change."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cache

from gitea_sync.core.code.places import places_in, whole_place
from gitea_sync.errors import UsageError
from gitea_sync.git import commits
from gitea_sync.git.checkout import GitError
from gitea_sync.local.code.bugs import BugsInCode
from gitea_sync.state.files import FileSummary


class BugFiles:
    """Paths start at the root of the repository."""

    def __init__(self, code: BugsInCode) -> None:
        self._code = code
        self._known: dict[str, str] = {}
        """What each file that git has, or has renamed, is called now."""
        self._by_leaf: dict[str, list[str]] = {}
        self._changed: dict[str, list[str]] = {}
        with code.or_warning("the files that fixes changed, and renames, may be missing"):
            graph, fixes = code.graph, code.fixes(code.bugs)
            own = {name: [*fix.named, *fix.claiming] for name, fix in fixes.items()}
            # The oldest commit of a shallow clone seems to add every file.
            paths = code.code_changed_by(
                at for ats in own.values() for at in ats if graph.parents[at]
            )
            self._changed = {
                name: [p for at in own[name] for p in paths.get(at, ())] for name in own
            }
            self._known = graph.later_names()
            for path in graph.checkout.run("ls-files", "-z").split("\0"):
                self._known[path] = path
                self._by_leaf.setdefault(path.rpartition("/")[2], []).append(path)
            if graph.is_shallow:
                code.warn("this clone is shallow, so what older commits did is unknown")

    def of(self, bug: FileSummary) -> list[str]:
        """By the names that they have now."""
        return list(dict.fromkeys(map(self._now, self._as_written(bug))))

    def about(
        self, bugs: Iterable[FileSummary], paths: Sequence[str], diff: str | None = None
    ) -> list[FileSummary]:
        """Those about any of these files, folders or globs, or a file changed since `diff`."""
        patterns = [pattern for path in paths for pattern in self._patterns(path)]
        changed = set() if diff is None else set(map(self._now, self._changed_since(diff)))

        @cache
        def is_wanted(path: str) -> bool:
            now = self._now(path)
            return now in changed or any(
                _matches(p, glob) for p in {path, now} for glob in patterns
            )

        return [bug for bug in bugs if any(map(is_wanted, self._as_written(bug)))]

    def _as_written(self, bug: FileSummary) -> Iterator[str]:
        yield from self._changed.get(bug.name, ())
        entries = bug.fields.get("files")
        for entry in entries if isinstance(entries, list) else [entries]:
            if not isinstance(entry, str):
                continue
            if (whole := whole_place(entry)) and whole.path in self._known:
                yield whole.path
                continue
            for place in places_in(entry):
                path = place.path
                if path.startswith("../"):
                    path = f"{self._code.project.folder.public(bug.name)}/../{path}"
                path = posixpath.normpath(path).lstrip("/")
                if place.looks_like_a_file or path in self._known:
                    yield path

    def _now(self, path: str) -> str:
        """`lib/kv.c` is `src/lib/kv.c`, if no other file ends so."""
        namesakes = () if path in self._known else self._by_leaf.get(path.rpartition("/")[2], ())
        alike = [other for other in namesakes if other.endswith(f"/{path}")]
        return alike[0] if len(alike) == 1 else self._known.get(path, path)

    def _patterns(self, argument: str) -> set[str]:
        """A path is taken from the working directory. If nothing is there, from the root too."""
        if not argument.strip():
            raise UsageError("--file is empty; give a file, a folder or a glob")
        settings, whole = self._code.project.settings, whole_place(argument)
        path = (whole.path if whole else argument).replace(os.sep, "/")
        here = settings.cwd / path
        near = os.path.relpath(here.parent.resolve() / here.name, settings.root)
        paths = [near.replace(os.sep, "/")]
        if not (os.path.lexists(here) or any(_matches(known, paths[0]) for known in self._known)):
            paths += [posixpath.normpath(path)] if "/" in path else [path, f"*/{path}"]
        return {"*" if p == "." else name for p in paths for name in (p, self._now(p))}

    def _changed_since(self, revision: str) -> list[str]:
        try:
            graph, other = self._code.graph, self._code.commit_called(revision)
            return commits.changed_since(graph.checkout, graph.hashes[other])
        except GitError as error:
            raise UsageError(f"--diff cannot compare with {revision}: {error}") from None


def _matches(path: str, pattern: str) -> bool:
    """A name may have brackets, so it is also tried as it stands."""
    globs = (pattern, pattern.replace("**/", ""), f"{pattern}/*")
    return f"{path}/".startswith(f"{pattern}/") or any(fnmatchcase(path, glob) for glob in globs)
