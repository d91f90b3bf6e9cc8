"""The next free id: the pattern that a folder's ids follow, and which this clone has taken."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from random import Random

from gitea_sync.core.identity.ids import IdParts, id_parts, stem
from gitea_sync.files.encoding import MAX_BYTES
from gitea_sync.files.folder import Folder, is_bug_name
from gitea_sync.git.checkout import Checkout, GitError
from gitea_sync.git.objects import GitObjects
from gitea_sync.local import last_run
from gitea_sync.local.project import Project, other_worktrees
from gitea_sync.local.scan import Content, contents, scan, summaries
from gitea_sync.state.cache import key_of, with_cache

# They must fit on a command line. The history of any other branch is only read again.
_NEWEST_TIPS = ("--sort=-committerdate", "--count=500", "--format=%(objectname)")
_MAY_BE_AN_ID = re.compile(rb"(?i)\bid\W{0,3}[:=]\s*\S+")
_CODED = re.compile(r"([^\W\d_]+[-_])([a-z0-9]{3,8})(?![^\W_])")
_LETTERS, _DIGITS = "abcdefghijklmnopqrstuvwxyz", "0123456789"


@dataclass(frozen=True)
class Numbering:
    prefix: str = "bug-"
    width: int = 1
    coded: bool = False
    """Whether random letters and digits follow the prefix, in place of a count."""

    def parts(self, text: str) -> IdParts | None:
        """Those of the id with which `text` begins, if it begins with one in this pattern."""
        parts = id_parts(text)
        if self.coded:
            code = re.match(rf"(?i)([^\W\d_]+[-_])([a-z0-9]{{{self.width}}})(?![^\W_])(.*)", text)
            parts = IdParts(*code.groups()) if code else None
        return parts if parts and parts.prefix.lower() == self.prefix.lower() else None

    def after(self, taken: Iterable[str], seed: str | None = None) -> str:
        """Gaps are never filled, because a deleted bug's id lives on in commit messages.

        With a `seed`, a random id comes out the same each time.
        """
        used = {parts.count_digits.lower() for parts in map(self.parts, taken) if parts}
        if not self.coded:
            return f"{self.prefix}{max(map(int, used), default=0) + 1:0{self.width}}"
        chance = Random(seed)
        while True:
            code = "".join(chance.choices(_LETTERS + _DIGITS, k=self.width))
            if code not in used:
                return self.prefix + code


def numbering_of(ids: Collection[str], imported: str = "") -> Numbering:
    """The pattern of most ids. `imported` is the prefix of the ids that imported issues get."""
    groups: dict[str, list[str]] = {}
    for parts in filter(None, map(id_parts, ids)):
        groups.setdefault(parts.prefix, []).append(parts.count_digits)
    most = max(map(len, groups.values()), default=0)
    if coded := _coded(ids, most):
        return coded
    # The numbers of imported bugs are Gitea's to give out.
    groups.pop(imported or "\0", None)
    most = max(map(len, groups.values()), default=0)
    # Where a project has changed its prefix and gone on counting, the newer one is higher.
    usual = [prefix for prefix, numbers in groups.items() if 3 * len(numbers) >= most]
    usual = [p for p in usual if len(groups[p]) > 1 or re.fullmatch(r"[^\W\d_]*[-_.]?", p)]
    if not usual:
        return Numbering()
    prefix = max(usual, key=lambda p: (len(groups[p]) > 1, max(map(int, groups[p])), p))
    padded = [len(digits) for digits in groups[prefix] if digits.startswith("0")]
    return Numbering(prefix, Counter(padded).most_common(1)[0][0] if padded else 1)


def _coded(ids: Collection[str], numbered: int) -> Numbering | None:
    """The pattern of ids like `t-a1bx`, if they far outweigh the `numbered` ones."""
    codes = [match for match in map(_CODED.match, ids) if match]
    for (prefix, width), count in Counter((m[1], len(m[2])) for m in codes).most_common(1):
        # Plain words after a prefix are no codes, and a count has no letters.
        mixed = any(m[1] == prefix and not (m[2].isalpha() or m[2].isdigit()) for m in codes)
        if mixed and count > 2 * numbered and 2 * count > len(ids):
            return Numbering(prefix, width, coded=True)
    return None


def next_free_id(project: Project, ids: Collection[str] | None = None) -> str:
    """An id that nothing has taken. It is not reserved. `ids` are the folder's, if known."""
    numbering, taken = survey(project, ids)
    return numbering.after(taken)


def survey(project: Project, ids: Collection[str] | None = None) -> tuple[Numbering, set[str]]:
    """The folder's pattern, and every id and file name's stem that is in use."""
    folder, settings = project.folder, project.settings
    # An excluded file is no bug, but its id is taken all the same.
    everything = Folder(folder.path, settings.root)
    names = everything.names() if folder.path.is_dir() else []
    if ids is None:
        ids = [file.id for file in scan(project)] if names else []
    numbering = numbering_of(ids, settings.import_.prefix)
    taken = {*ids, *map(stem, names)}
    taken.update(bug_id for claimed in last_run.issue_ids(settings).values() for bug_id in claimed)
    others = list(contents(everything, filter(folder.is_excluded, names)))
    if (checkout := project.checkout) and folder.path.is_relative_to(checkout.root):
        # A file that is named after its id has that id wherever it has that name.
        named_by_id = set(filter(numbering.parts, map(stem, names)))
        seen = {name for name in names if stem(name) in named_by_id}
        for _, other_folder, there in other_worktrees(project):
            others += contents(other_folder, set(there) - seen)
        with suppress(GitError):  # Git is optional.
            taken |= _in_history(project, checkout, named_by_id)
    taken |= _ids_of(project, others)
    return numbering if ids else numbering_of(taken, settings.import_.prefix), taken


def given_up(project: Project, issue: int | None) -> set[str]:
    """Ids that a person may give to the bug with this issue, though history has them.

    They are the former ids of renumbered bugs, and those that are gone since the last commit.
    """
    seen = last_run.issue_ids(project.settings)
    former = {bug_id for ids in seen.values() for bug_id in ids}
    if checkout := project.checkout:
        gone = ("diff-index", "--name-only", "--no-renames", "-z", "--diff-filter=D", "HEAD")
        names = checkout.ask(*gone, "--", str(project.folder.path)).split("\0")
        former |= {stem(name) for name in names if name}
    return former - {ids[0] for number, ids in seen.items() if number != issue}


def _ids_of(project: Project, files: list[Content]) -> set[str]:
    found = summaries(files, project.settings)
    return {word for file in found for word in (file.id, stem(file.name))}


def _in_history(project: Project, checkout: Checkout, named_by_id: set[str]) -> set[str]:
    """The ids in any commit of any branch, tag or the latest stash. Each commit is read once."""
    path = project.folder.path
    inside = path.relative_to(checkout.root)
    key = key_of(*checkout.clone(), inside)
    read, known = with_cache(lambda cache: cache.one("histories", key)) or ([], [])
    tips = checkout.ask("for-each-ref", *_NEWEST_TIPS, "refs/heads", "refs/remotes").split()
    ids, versions = set(known), dict[object, Content]()
    with closing(GitObjects(checkout, MAX_BYTES)) as objects:
        for change in objects.changes(path, "--ignore-missing", "--all", "--not", *read):
            name = change.path.split("/", len(inside.parts))[-1]
            if change.blob and is_bug_name(name):
                ids.add(stem(name))
                if stem(name) not in named_by_id and (data := objects.blob(change.blob)):
                    # Most versions of a file differ elsewhere, and one of those is enough.
                    words = _MAY_BE_AN_ID.findall(data.replace(b"\0", b""))
                    versions.setdefault((name, *words), (name, data))
    ids |= _ids_of(project, list(versions.values()))
    if tips != read and objects.is_whole:
        with_cache(lambda cache: cache.put("histories", {key: (tips, sorted(ids))}))
    return ids
