"""Which bugs the BUG arguments of a tracker command stand for."""

import re

from gitea_sync.errors import SyncError, UsageError
from gitea_sync.local.selection import issue_number, named, nearest
from gitea_sync.local.tracker.roster import Bug, Roster


def files_called(roster: Roster, argument: str) -> list[Bug]:
    """As for syncing, and also an id in another case, or without the words that follow it."""
    files = roster.files
    by_id: dict[str, list[Bug]] = {}
    for bug in files:
        by_id.setdefault(bug.id, []).append(bug)
    if found := named(argument, by_id, files, roster.project.settings):
        return found
    if (number := issue_number(argument)) is not None:
        return [bug for bug in files if bug.issue == number]
    wanted = argument.lower()
    return [bug for bug in files if bug.id.lower() == wanted] or [
        bug for bug in files if short_id(bug.id).lower() == wanted
    ]


def bugs_called(roster: Roster, argument: str) -> list[Bug]:
    """One bug, or those below a folder. They may be invalid."""
    found = files_called(roster, argument)
    if not found:
        raise unknown(roster, argument)
    ids = {short_id(bug.id).lower() for bug in found}
    if found[1:] and (ids == {short_id(found[0].id).lower()} or issue_number(argument)):
        raise _several(roster, argument, found)
    return found


def bug_called(roster: Roster, argument: str) -> Bug:
    first, *others = bugs_called(roster, argument)
    if others:
        raise UsageError(f"{argument} holds {len(others) + 1} bugs; name one")
    if first.error:
        raise SyncError(roster.problem(first))
    return first


def unknown(roster: Roster, argument: str) -> UsageError:
    if issue_number(argument) is not None:
        return UsageError(
            f"no bug file is linked to {argument}; `gitea-sync pull '{argument}'` fetches it"
        )
    hint = nearest(argument, [bug.id for bug in roster.files])
    if argument.isdecimal():
        linked = any(str(bug.issue) == argument for bug in roster.files)
        hint = f"'#{argument}'" if linked else None
    remedy = f"did you mean {hint}?" if hint else "`gitea-sync list --all` shows the ids"
    return UsageError(f"no bug is called {argument}; {remedy}")


def short_id(bug_id: str) -> str:
    """An id that is a file's name, less the words from its title: `0012` for `0012-slow-start`."""
    match = re.match(r"(.+?)--|(\D*[0-9]+(?:\.[0-9]+)*)[ _-]+[^\W\d]", bug_id)
    return match[1] or match[2] if match else bug_id


def _several(roster: Roster, argument: str, found: list[Bug]) -> UsageError:
    from gitea_sync.core import remedies
    from gitea_sync.local.ids import next_free_id

    paths = [roster.folder.shown(bug.name) for bug in found]
    message = f"{argument} could be {' or '.join(paths)}; give the path"
    if len({bug.id for bug in found}) == 1:
        free = next_free_id(roster.project, [bug.id for bug in roster.files])
        moved = paths[next((i for i, bug in enumerate(found) if not bug.issue), -1)]
        message += f". {remedies.renumber(moved, free)} gives one a free id"
    return UsageError(message)
