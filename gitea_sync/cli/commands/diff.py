"""`diff`: what each side changed."""

from dataclasses import asdict
from typing import TYPE_CHECKING

from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Bugs, Common, Full, Offline, with_flag_groups
from gitea_sync.cli.output import show_sections
from gitea_sync.cli.runs import exit_code_of_a_look, look
from gitea_sync.cli.terminal import say
from gitea_sync.core import remedies
from gitea_sync.core.state import State
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.sync.plan.plan import Plan


@with_flag_groups
def diff(common: Common, bugs: Bugs = None, offline: Offline = False, full: Full = False) -> None:
    """Show which side changed what, line by line.

    \b
    Example:
      gitea-sync diff bug-12
    """

    options = {"bugs": bugs or (), "offline": offline, "full": full}
    execute(
        "diff",
        common,
        lambda _: look("diff", common, _add_diffs, **options),
        _show,
        exit_code_of_a_look,
    )


def _add_diffs(plan: "Plan") -> None:
    from gitea_sync.core import differences
    from gitea_sync.sync.plan.steps import Hold, Update

    plan.report.extra["diffs"] = [
        {"id": step.id, "sections": [asdict(s) for s in differences.of_verdict(step.verdict)]}
        for step, _ in plan.work
        if isinstance(step, Hold | Update) and step.verdict and step.state is not State.IN_SYNC
    ]


def _show(report: Report) -> None:
    sections = {diff["id"]: diff["sections"] for diff in report.extra.get("diffs", [])}
    differing = [e for e in report.bugs if e.state not in (State.IN_SYNC, State.SKIPPED)]
    for entry in differing:
        names = filter(None, [entry.path or entry.id, entry.issue and f"#{entry.issue}"])
        say(f"{' '.join(map(str, names))}: {entry.state.replace('_', ' ')}", "bold")
        show_sections(sections.get(entry.id, []))
        if entry.state is State.CONFLICT:
            say(f"Run {remedies.settle_conflict(entry.id)}.", indent=2)
        elif entry.message:
            say(entry.message, indent=2)
        say()
    if not differing and not report.error:
        say("No differences.")
