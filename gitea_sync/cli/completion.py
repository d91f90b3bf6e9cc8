"""What the shell offers on Tab: ids, fields, values and sections. It never fails or prints."""

from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from typer import Context, Option

if TYPE_CHECKING:
    from gitea_sync.local.tracker.bugs import Tracker

_Words = Callable[["Tracker", Context, str], Iterable[str]]


def _offering(words: _Words) -> Callable[[Context, str], list[str]]:
    def offered(ctx: Context, incomplete: str) -> list[str]:
        from gitea_sync.local.project import Project
        from gitea_sync.local.tracker.bugs import Tracker
        from gitea_sync.settings.loading import load_settings

        try:
            here = Path(ctx.find_root().params.get("directory") or ".")
            given = {name: ctx.params.get(name) for name in ("dir", "config")}
            tracker = Tracker(Project.of(load_settings(**given, cwd=here)))
            found = [w for w in words(tracker, ctx, incomplete) if w.startswith(incomplete)]
        except Exception:
            return []
        # Some shells evaluate what they are offered, and the files may come from anyone.
        return [w for w in dict.fromkeys(found) if w.isprintable() and not {*w} & {*"$`\\\"'"}]

    return offered


@_offering
def bug_ids(tracker: "Tracker", ctx: Context, typed: str) -> list[str]:
    return [bug.id for bug in tracker.files]


@_offering
def fields(tracker: "Tracker", ctx: Context, typed: str) -> list[str]:
    head, comma, last = typed.rpartition(",")
    lead = head + comma + "-" * last.startswith("-")
    return [lead + n for n in (*tracker.field_counts, *tracker.settings.values, "status", "title")]


@_offering
def statuses(tracker: "Tracker", ctx: Context, typed: str) -> list[str]:
    words, closed = tracker.vocabulary, ctx.command.name == "close"
    known = (*words.spellings.values(), *words.closed, *words.open)
    return [words.spell(word) for word in known if words.is_closed(word) == closed]


@_offering
def sections(tracker: "Tracker", ctx: Context, typed: str) -> list[str]:
    """Those of the bug on the command line, and the usual ones."""
    from gitea_sync.local.tracker import sections
    from gitea_sync.local.tracker.conventions import Conventions

    given = [ctx.params.get("bug"), *(ctx.params.get("words") or ()), *ctx.args]
    bugs = [bug for word in given if word for bug in tracker.files_called(word)]
    names = [*sections.of(tracker.text(bugs[0]))] if bugs else []
    # A shell would split a name at its spaces, and `Root_cause` names the same section.
    return [name.replace(" ", "_") for name in [*names, *Conventions(tracker).shape.names]]


@_offering
def _values(tracker: "Tracker", ctx: Context, typed: str) -> list[str]:
    """The declared values of a field, or else those that it has in the folder."""
    from gitea_sync.local.tracker.query import Query

    key, query = typed.partition("=")[0], Query(tracker)
    name = query.name(key.rstrip("+-!<>"))
    used = Counter(word for bug in tracker.bugs for word in query.words(bug, name))
    return [f"{key}={w}" for w in tracker.settings.values.get(name) or dict(used.most_common())]


def conditions(ctx: Context, incomplete: str) -> list[str]:
    if "=" in incomplete:
        return _values(ctx, incomplete)
    return [f"{name}=" for name in fields(ctx, incomplete)]


def assignments(ctx: Context, incomplete: str) -> list[str]:
    return conditions(ctx, incomplete) + [f"{name}=" for name in sections(ctx, incomplete)]


def bug_and_assignments(ctx: Context, incomplete: str) -> list[str]:
    has_bug = ctx.params.get("words") or ctx.params.get("where")
    return (assignments if has_bug else bug_ids)(ctx, incomplete)


def field_option(help: str, metavar: str = "FIELD") -> object:
    return Option(metavar=metavar, help=help, autocompletion=fields)


def section_option(help: str) -> object:
    return Option(metavar="NAME", help=help, autocompletion=sections)
