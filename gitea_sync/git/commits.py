"""Ask git about commits: what they say, which files they change, and who else has their patch.

Only plumbing is used, which the user's `log.*` and `diff.*` settings do not reach. A partial clone
is never made to fetch. Each function raises `GitError` if git is missing or fails.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from tempfile import TemporaryDirectory
from typing import NamedTuple

from gitea_sync.git.checkout import NO_FETCHES, Checkout, GitError
from gitea_sync.redaction import redact

_FORMAT = "--format=%x00%H%x00%P%x00%ct%x00%at%x00%an%x00%B%x00"
_FIELDS = 7
CHANGES = ("diff-tree", "--stdin", "--root", "-r", "-z", "--raw", "--no-abbrev")
# The modes come first and the blobs next, each for the parents and then for the commit.
_HEADING_OR_CHANGE = re.compile(
    r"(\w+)\0|:+(?:(\d{6}) )+(?:(\w{40,}) )+(?:R\d+\0([^\0]+)|\w+)\0([^\0]+)\0"
)


class Logged(NamedTuple):
    hash: str
    parents: list[str]
    committed: int
    written: int
    """The author's time, which a rebase keeps."""
    author: str
    message: str


class Change(NamedTuple):
    commit: str
    path: str
    """Below the checkout's root."""
    blob: str
    """Empty if the commit deleted the file, or left something there that is no plain file."""


def resolved(checkout: Checkout, names: Iterable[str]) -> dict[str, str]:
    """The commit of each name that stands for exactly one."""
    asked = [name for name in dict.fromkeys(names) if name.isprintable()]
    lines = (f"{name}^{{commit}}" for name in asked)
    answers = _fed(checkout, lines, "cat-file", "--batch-check=%(objectname)") if asked else ""
    pairs = zip(asked, answers.splitlines(), strict=True)
    return {name: answer for name, answer in pairs if answer.isalnum()}


def logged(checkout: Checkout, revisions: Iterable[str], *flags: str) -> Iterator[Logged]:
    """What `git rev-list` finds with these revisions and flags, less the token: it is cached."""
    flags += ("--ignore-missing", "--encoding=UTF-8", _FORMAT, "--stdin")
    parts = redact(_fed(checkout, revisions, "rev-list", *flags)).split("\0")
    for at in range(1, len(parts), _FIELDS):
        commit, parents, committed, written, author, message = parts[at : at + _FIELDS - 1]
        yield Logged(
            commit, parents.split(), int(committed or 0), int(written or 0), author, message
        )


def changes(checkout: Checkout, commits: Iterable[str], *arguments: str) -> Iterator[Change]:
    """What each commit did. A merge is passed over, unless it is given as `MERGE PARENT`."""
    return changes_in(_fed(checkout, commits, *CHANGES, *arguments))


def changes_in(output: str) -> Iterator[Change]:
    """What `CHANGES` has printed. A rename is a deletion, and then an addition."""
    commit = ""
    for heading, mode, blob, former, path in _HEADING_OR_CHANGE.findall(output):
        commit = heading or commit
        if former:
            yield Change(commit, former, "")
        if path:
            yield Change(commit, path, blob if mode.startswith("100") else "")


def changed_since(checkout: Checkout, commit: str) -> list[str]:
    """The files that differ since HEAD left a commit's line: committed, changed or new."""
    if not (base := checkout.ask("merge-base", commit, "HEAD").strip()):
        raise GitError("it shares no commit with HEAD in this clone")
    # The plumbing would also list a file that was only touched, unless it may write the index.
    differing = ("diff", "--name-only", "--no-renames", "--no-relative", "-z", base, "--")
    new = ("ls-files", "--others", "--exclude-standard", "-z")
    return [path for ask in (differing, new) for path in checkout.run(*ask).split("\0") if path]


def patches(checkout: Checkout, commits: Iterable[str], paths: Sequence[str]) -> bytes:
    """What commits did to these files, as `git apply` and `git patch-id` take it."""
    command = ("diff-tree", "--stdin", "--root", "-p", "--binary", "--", *paths)
    return os.fsencode(_fed(checkout, commits, *command))


def patch_ids(checkout: Checkout, patches: bytes) -> set[str]:
    return set(checkout.run("patch-id", "--stable", given=patches).split()[::2])


def ways_to_apply(checkout: Checkout, patch: bytes, commit: str) -> tuple[bool, bool]:
    """Whether a patch could be applied to a commit's files, and whether it could be taken back."""
    with TemporaryDirectory() as scratch:
        env = {**NO_FETCHES, "GIT_INDEX_FILE": os.path.join(scratch, "index")}
        checkout.run("-c", "core.splitIndex=false", "read-tree", commit, env=env)
        check = ("apply", "--cached", "--check", "--whitespace=nowarn")
        forwards, backwards = (
            checkout.call(*check, *way, given=patch, env=env).code == 0 for way in ([], ["-R"])
        )
    return forwards, backwards


def _fed(checkout: Checkout, lines: Iterable[str], *arguments: str) -> str:
    given = os.fsencode("".join(f"{line}\n" for line in lines))
    return checkout.run(*arguments, given=given, env=NO_FETCHES)
