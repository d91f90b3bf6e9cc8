"""The commands for when something is wrong."""

from collections import Counter
from typing import Annotated

from typer import Argument, Option

from gitea_sync.cli import output
from gitea_sync.cli.boundary import Command, value_of
from gitea_sync.cli.flags import AllowSecrets, Bugs, Common, DryRun, bug_argument
from gitea_sync.cli.given_text import users_editor
from gitea_sync.cli.terminal import say
from gitea_sync.core.times import moment
from gitea_sync.sync.options import Options


def doctor(
    common: Common,
    upstream: Annotated[
        bool, Option("--upstream", help="Fail if `sync --upstream` could not push.")
    ] = False,
) -> Command:
    """Test each link from the config to the git push.

    Example: gitea-sync doctor
    """
    from gitea_sync.operations.setup.doctor import doctor

    checks = yield from value_of(doctor(common.sources(), upstream=upstream))
    for check in checks:
        mark, colour = ("ok", "") if check["ok"] else ("FAIL", "red")
        if check.get("warning"):
            mark, colour = "warn", "yellow"
        say(f"{mark:<4}  {check['name']:<10}  {check['message']}", colour, wrap=False)


def resolve(
    common: Common,
    bugs: Bugs = None,
    local: Annotated[bool, Option("--local", help="The file wins what clashes.")] = False,
    remote: Annotated[bool, Option("--remote", help="The issue wins what clashes.")] = False,
    edit: Annotated[bool, Option("--edit", help="Settle the clash in $EDITOR.")] = False,
    recreate: Annotated[bool, Option("--recreate", help="Give the bug a new issue.")] = False,
    link: Annotated[int | None, Option(metavar="N", min=1, help="Give the bug issue N.")] = None,
    everything: Annotated[bool, Option("--all", help="Take every conflict.")] = False,
    dry_run: DryRun = False,
    allow_secrets: AllowSecrets = False,
) -> Command:
    """Settle held bugs, and finish them on both sides.

    Whatever merges is kept. What a choice replaces stays in the log.

    Example: gitea-sync resolve bug-12 --local
    """
    from gitea_sync.operations.resolve import Way, resolve

    options = Options(bugs=bugs or (), dry_run=dry_run, allow_secrets=allow_secrets)
    way = Way(local, remote, edit, recreate, link, everything)
    report = resolve(common.settings(), options, way, common.watcher, users_editor())
    yield report
    output.show(report, long=common.verbose)


def log(
    common: Common,
    which: Annotated[
        str | None,
        bug_argument("[RUN | BUG]", "A number from the log; or an id, a path or '#NUMBER'."),
    ] = None,
    patch: Annotated[bool, Option("-p", "--patch", help="Show what was overwritten.")] = False,
) -> Command:
    """List the past runs that changed something or failed.

    Given a bug, it lists the runs that changed that bug.

    Example: gitea-sync log --patch 12
    """
    from gitea_sync.operations.log import log

    runs = yield from value_of(
        log(common.settings(), which, patch=patch, everything=common.verbose)
    )
    for run in runs:
        counts = Counter(change["action"] for change in run["changes"])
        outcome = [f"{count} {action}" for action, count in counts.items()]
        if run["exit_code"] != 0:
            outcome.append("unfinished" if run["exit_code"] is None else f"exit {run['exit_code']}")
        started = moment(run["started"])
        say(f"Run {run['id']}  {started}  {run['command']}: {', '.join(outcome)}", "bold")
        if run["error"]:
            say(run["error"], "red", indent=2)
        if patch or which:
            say(f"in {run['folder']}", "dim", indent=2)
            for change in run["changes"]:
                number = f" #{change['issue']}" if change["issue"] else ""
                say(f"{change['id']}{number} {change['action']}", indent=2)
                output.show_sections(change.get("sections", []), indent=4)
            say()
    if not runs:
        say(f"No run has changed {which or 'anything'} yet.")


def undo(
    common: Common,
    run: Annotated[
        int | None, Argument(metavar="[RUN]", min=1, help="A number from the log.")
    ] = None,
    dry_run: DryRun = False,
) -> Command:
    """Put what a run replaced back into the bug files.

    It is an ordinary edit, which the next push carries. Bugs that changed since are skipped.
    Without RUN, it takes the last run that overwrote anything.

    Example: gitea-sync undo 12
    """
    from gitea_sync.operations.log import undo

    result = undo(common.settings(), run, dry_run=dry_run)
    yield result
    output.show(result, long=common.verbose)
