"""Which Markdown files in a bug folder do not sync: sidecars, conflict copies, notes, and those
that git ignores. Whoever keeps a file out of git does not want it published.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from os.path import dirname
from pathlib import Path

from gitea_sync.core import backlog
from gitea_sync.core.identity.ids import id_parts
from gitea_sync.core.record import digest
from gitea_sync.errors import InvalidFileError
from gitea_sync.files.folder import Folder, is_bug_name, seen_from
from gitea_sync.git.checkout import Checkout, GitError
from gitea_sync.local.project import Project
from gitea_sync.settings.declared import Settings
from gitea_sync.state import kept_local
from gitea_sync.state.files import FileSummary

_CONFLICT_COPY = r"""(?ix)
    (?: \.sync-conflict-\d{8}-\d{6}(?:-\w{7})?                   # Syncthing
      | \ ?\([^()]*(?:conflicted\ copy|SFConflict)[^()]*\d{4}[^()]*(?:\(\d+\))?\)
                                                   # Dropbox, Nextcloud, Obsidian Sync, Seafile
      | \ \((?:case|selective\ sync)\ conflict(?:\ \d+)?\)       # Dropbox
      | _conflict-\d{8}-\d{6}                                    # ownCloud
      | \.conflict\d*                                            # Resilio Sync
      | (?-i:_(?:BACKUP|BASE|LOCAL|REMOTE)_\d+)                  # git mergetool
    )+ (?=\.md$)
"""
_COULD_BE_A_TITLE = r"(?i)(\.conflict\d*|_[a-z]+_\d+| conflict( \d+)?\))\.md$"
"""As in `DB_BACKUP_2.md`. Such a file is a copy only if it has an original."""
# Comments, Excalidraw's drawings, tea-issue-sync's pull requests and Backlog.md's other documents.
_OTHER_TOOLS = re.compile(
    rf"(?i).*\.(comments?|excalidraw)\.md|(.*/)?pulls/(open|closed)/\d+-[^/]*|{backlog.NOT_TASKS}"
)
_NOTE = r"""(?ix) (.*/)? ( (evidence|attachments|assets|notes)/.*
    | (notes?|scratch|todo|index|untitled(\ \d+)?|agents|claude|changelog|contributing)\.md )"""
# Sync keys alone are what a push gives to a file that had no frontmatter.
_FRONTMATTER = rb"(?!\W*---\s+(gitea_.*\s+)+---)[\s\x80-\xff]*(---|\+\+\+|<<<<<<<)"
NOTE = "a note: it has no frontmatter, and the bugs here do"
IGNORED = "git ignores it"
_ANY_NAME = "any-name-at-all.md"


def not_bugs(folder: Folder, files: Sequence[FileSummary], settings: Settings) -> dict[str, str]:
    """What each file that is no bug is instead, by name. One with an issue of its own is a bug."""
    found = _conflict_copies(files)
    unlinked = [file for file in files if not file.issue and file.name not in found]
    found |= {f.name: "another tool's file" for f in unlinked if _OTHER_TOOLS.fullmatch(f.name)}
    if any(not file.status and file.name not in found for file in unlinked):
        rest = [file for file in files if file.name not in found]
        found |= {file.name: NOTE for file in _notes(folder, rest, settings) if not file.issue}
    return found


def _conflict_copies(files: Sequence[FileSummary]) -> dict[str, str]:
    """A copy has the sync keys of its original, which do not make it linked."""
    suspects = (f for f in files if "onflict" in f.name or "_" in f.name)
    originals = {f.name: o for f in suspects if (o := re.sub(_CONFLICT_COPY, "", f.name)) != f.name}
    issues = {file.name: file.issue for file in files if file.name not in originals}
    linked = {None, *issues.values()}
    # A suspect stays a bug if it has an issue of its own, or if only its name speaks against it
    # and a person could have chosen that name.
    return {
        file.name: f"a conflict copy of {original.rpartition('/')[2]}"
        for file in files
        if (original := originals.get(file.name))
        and (file.issue in linked or issues.get(original, 0) is None)
        and (file.issue or original in issues or not re.search(_COULD_BE_A_TITLE, file.name))
    }


def _notes(folder: Folder, files: Sequence[FileSummary], settings: Settings) -> list[FileSummary]:
    """Some folders have bugs with no frontmatter, so a note's name or place must be unusual too."""
    plain = {f.name: f for f in files if not (f.status or _has_frontmatter(folder, f.name))}
    bugs = [file for file in files if file.name not in plain]
    taken = {start for bug in bugs if (start := _id_start(bug.id))}
    prefixes, homes = {prefix for prefix, _ in taken}, {dirname(bug.name) for bug in bugs}
    leaves = Counter(bug.name.rpartition("/")[2] for bug in bugs)

    def is_named_like_a_bug(file: FileSummary) -> bool:
        if start := _id_start(file.id):
            return start[0] in prefixes and (start not in taken or dirname(file.name) in homes)
        return leaves[file.name.rpartition("/")[2]] > 1  # As in `bug-1/index.md`.

    notes, others = list[FileSummary](), list[FileSummary]()
    for file in plain.values() if bugs else ():
        if not is_named_like_a_bug(file):
            is_below_a_bug = not taken.isdisjoint(map(_id_start, dirname(file.name).split("/")))
            (notes if is_below_a_bug or re.fullmatch(_NOTE, file.name) else others).append(file)

    # An import always has frontmatter and a number, so it says nothing of how people write here.
    own = [bug for bug in bugs if not (bug.issue and bug.id == settings.import_.id_of(bug.issue))]
    counts = Counter(start[0] for bug in own if (start := _id_start(bug.id)))
    are_numbered = 2 * max(counts.values(), default=0) > len(own)
    # Where the bugs with frontmatter outnumber the rest, that rest are notes too, provided that
    # bugs are numbered here, or that they lie in a folder which has no bugs.
    if len(others) < len(own):
        homes |= {dirname(file.name) for file in others if file.issue}
        notes += [file for file in others if are_numbered or dirname(file.name) not in homes]
    return notes


def _has_frontmatter(folder: Folder, name: str) -> bool:
    try:
        return bool(re.match(_FRONTMATTER, folder.read(name)[:1000].replace(b"\0", b"")))
    except InvalidFileError:
        return True  # It may be a bug, so its error must be heard.


def _id_start(word: str) -> tuple[str, int] | None:
    """The prefix and the number of `bug-12`, and of `BUG-012-slow-start`."""
    parts = id_parts(word.lower())
    return (parts.prefix, int(parts.count_digits)) if parts else None


def unasked(project: Project, files: Sequence[FileSummary]) -> dict[str, str]:
    """The files that get no issue unless they are named, each with the reason."""
    links_to = Counter(file.issue for file in files)  # A copy has the keys of its original.
    new = [f for f in files if not (f.opted_out or (f.issue and links_to[f.issue] == 1))]
    # What a link leads to may be ignored, excluded or in another repository.
    links = (f.name for f in new if not f.error and os.path.islink(project.folder.path / f.name))
    found = dict.fromkeys(links, "it is a link to another file")
    # A submodule or a clone may be private, whatever the repository around it is.
    homes = {home for file in new if "/" in file.name for home in Path(file.name).parents[:-1]}
    apart = tuple(f"{h.as_posix()}/" for h in homes if (project.folder.path / h / ".git").exists())
    found |= {f.name: "it is in another git repository" for f in new if f.name.startswith(apart)}
    found |= ignored(project, [file.name for file in new], [file.name for file in files])
    # A rename or another branch may lift the rule.
    ruled = [f._replace(mark=digest(f.name)) for f in new if found.get(f.name) == IGNORED]
    copies = _conflict_copies(files) if ruled else {}
    ruled = [file for file in ruled if file.name not in copies]
    # Under its original's keys, only its name tells a copy from that original.
    by_name = (FileSummary(f.name, "", synced_hash=f.synced_hash, mark=f.mark) for f in ruled)
    unlinked = (file._replace(issue=None, synced_hash=None) for file in ruled)
    kept_local.remember(project.logged_as, [*by_name, *unlinked])
    return found


def ignored(project: Project, unlinked: Sequence[str], everything: Iterable[str]) -> dict[str, str]:
    """Those of the `unlinked` files that git's rules name, committed or not, each with the reason.

    A folder that is ignored as a whole is only kept out of git, and says nothing about one bug.
    The job obeys the user's checkout too, which has rules that are never pushed.
    """
    found: dict[str, str] = {}
    for folder in {project.folder.path, project.logged_as} if unlinked else ():
        if checkout := Checkout.around(folder):
            try:
                names = _matching(checkout, folder, unlinked)
                whole = [*everything, _ANY_NAME, *_exceptions(checkout, folder)] if names else []
                if names and len(_matching(checkout, folder, whole)) < len(whole):
                    found |= dict.fromkeys(names, IGNORED)
            except GitError as error:
                if _rule_files(checkout, folder):
                    return dict.fromkeys(
                        unlinked, f"git cannot say whether it is ignored ({error})"
                    )
    return found


def _rule_files(checkout: Checkout, folder: Path) -> list[Path]:
    places = (p for p in (folder, *folder.parents) if p.is_relative_to(checkout.root))
    return [path for place in places if (path := place / ".gitignore").exists()]


def _exceptions(checkout: Checkout, folder: Path) -> Iterator[str]:
    """For each `!` rule, a bug that it would let in. None need exist yet."""
    for file in _rule_files(checkout, folder):
        with suppress(OSError):
            for rule in re.findall(r"(?m)^!(.*\S)", os.fsdecode(file.read_bytes())):
                # One such as `!CHANGELOG.md` applies here too, but is not about bugs.
                home = folder if re.fullmatch(r"[^/]*\*[^/]*\.md", rule) else file.parent
                path = home / rule.lstrip("/").replace("*", "x")
                name = seen_from(folder, path if rule.endswith(".md") else path / _ANY_NAME)
                if path.is_relative_to(folder) and is_bug_name(name):
                    yield name


def _matching(checkout: Checkout, folder: Path, names: Sequence[str]) -> list[str]:
    paths = {str(folder / name): name for name in names}
    given = b"".join(os.fsencode(path) + b"\0" for path in paths)
    # This command takes no pathspecs, and so refuses the flag that makes them literal.
    command = ("--no-literal-pathspecs", "check-ignore", "--stdin", "-z", "--no-index")
    code, output, errors = checkout.call(*command, given=given)
    if code > 1:
        raise GitError.of("check-ignore", errors)
    return [paths[path] for path in os.fsdecode(output).split("\0") if path]
