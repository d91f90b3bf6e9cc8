"""`list`: the bugs as a table."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from gitea_sync.cli import completion, terminal
from gitea_sync.cli.flags import Common, with_flag_groups
from gitea_sync.cli.tracker.frame import Filters, name_the_invalid, on_the_files
from gitea_sync.report import Report

if TYPE_CHECKING:
    from gitea_sync.local.tracker.roster import Bug, Roster


@with_flag_groups
def list_(
    filters: Filters,
    common: Common,
    sort: Annotated[
        str,
        Option(
            metavar="FIELD",
            help="Order by this field; -FIELD descends.",
            autocompletion=completion.fields,
            show_default=False,
        ),
    ] = "",
    count_by: Annotated[
        str | None,
        Option(metavar="FIELD", help="Count the bugs by value.", autocompletion=completion.fields),
    ] = None,
) -> None:
    """List the open bugs, from the files alone.

    \b
    Example:
      gitea-sync list --where component=scheduler --sort -occurrences
    """
    columns: list[str] = []
    piped: list[Bug] = []

    def job(roster: "Roster", report: Report) -> None:
        from gitea_sync.local.tracker.query import Query

        query, where = Query(roster, report.warn), filters.where or []
        closed = filters.wants_closed(None if query.names_a_status(where) else False)
        bugs = query.ordered(query.chosen(where, closed), sort)
        name_the_invalid(roster, report, common)
        report.extra["total"] = len(bugs)
        if count_by:
            report.extra["counts"] = dict([*query.counted(bugs, count_by).items()][: filters.limit])
        else:
            bugs = bugs[: filters.limit]
        if not (common.json or terminal.columns()):
            # Lines for a program need little of a bug, and describing is slow in a large folder.
            piped.extend(bugs)
            bugs = []
        report.extra["bugs"] = list(map(roster.described, bugs))
        sorted_by = (roster.field_name(key.strip().lstrip("-")) for key in sort.split(","))
        columns.extend([*filter(None, sorted_by), *roster.project.settings.labels.scoped])

    on_the_files("list", common, job, lambda report: _show(report, columns, piped))


def _show(report: Report, columns: list[str], piped: "list[Bug]") -> None:
    from gitea_sync.cli.tracker.table import bug_table, fitted, plain, plain_bug

    bugs, total, room = report.extra["bugs"], report.extra["total"], terminal.columns()
    counts = report.extra.get("counts")
    if counts is None and room is None:
        lines = [plain_bug(bug.id, bug.status, bug.issue, bug.title) for bug in piped]
    elif counts is None:
        lines = bug_table(bugs, columns)
    elif room is None:
        lines = [plain([word, str(count)]) for word, count in counts.items()]
    else:
        lines = [
            [(f"{count:>6}  ", "bold"), (fitted(word or "(none)", room - 8), "")]
            for word, count in counts.items()
        ]
    if room:
        shown = f"{len(bugs)} of " if len(bugs) < total else ""
        summary = f"{shown}{total} bug{'' if total == 1 else 's'}."
        lines.append([(summary if total else "No such bugs; --all takes closed ones too.", "dim")])
    terminal.page(lines)
