"""The commands. Each is a signature, one call of an operation, and the printing of its result.

All of these modules are loaded at every start, so a command imports its operation when it runs.
"""

from collections.abc import Callable

from gitea_sync.cli.boundary import Command
from gitea_sync.cli.commands import editing, finding, repair, setup, syncing, thread

GROUPS: dict[str, list[Callable[..., Command]]] = {
    "Start with these": [
        setup.init,
        syncing.status,
        syncing.sync,
        syncing.inbox,
        finding.search,
        editing.new,
    ],
    "Read bugs": [finding.list_, finding.show, finding.report],
    "Edit bugs": [editing.set_, editing.close, editing.reopen, editing.seen, editing.renumber],
    "Sync one way, or compare": [syncing.push, syncing.pull, syncing.diff],
    "Work on the issue in Gitea": [thread.activity, thread.comment, thread.attach, thread.download],
    "When something is wrong": [repair.doctor, repair.resolve, repair.log, repair.undo],
    "For jobs, programs and git": [setup.schedule, setup.guide, setup.check, setup.merge_file],
}
"""Every command, under its heading in `--help`."""


def name_of(command: Callable[..., Command]) -> str:
    """`list_` is `list`, and `merge_file` is `merge-file`."""
    return command.__name__.rstrip("_").replace("_", "-")


BY_NAME = {name_of(command): command for group in GROUPS.values() for command in group}
