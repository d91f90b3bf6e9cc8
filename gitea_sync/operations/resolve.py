"""`resolve`: settle held bugs the way that a person chose, and finish them on both sides."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from gitea_sync.core.identity.pairing import called
from gitea_sync.core.merge.records import Side
from gitea_sync.core.state import HELD, State
from gitea_sync.errors import InvalidFileError, UsageError
from gitea_sync.files import bugfile, conflicts
from gitea_sync.files.splice import spliced, unfolded, with_private
from gitea_sync.operations.inputs import EditText, required
from gitea_sync.operations.workspace import Workspace, apply, plan, rebuilding
from gitea_sync.report import Report
from gitea_sync.settings.declared import Settings
from gitea_sync.sync.options import Options, Watcher
from gitea_sync.sync.plan.plan import Plan
from gitea_sync.sync.plan.steps import Choice, Edited, Hold, Import, Step, Update

_LABELS = ("file", "issue")
_MARKERS = (f"<<<<<<< {_LABELS[0]}", f">>>>>>> {_LABELS[1]}")


class Way(NamedTuple):
    """The flags of the same names."""

    local: bool = False
    remote: bool = False
    edit: bool = False
    recreate: bool = False
    link: int | None = None
    all: bool = False


@rebuilding
def resolve(
    settings: Settings, options: Options, way: Way, watcher: Watcher, editor: EditText | None = None
) -> Report:
    local, remote, edit, recreate, link, everything = way
    with Report("resolve", options.dry_run) as report:
        ways = local + remote + edit + recreate
        if ways > 1 or not (ways or link) or (link and recreate):
            raise UsageError("choose one of --local, --remote, --edit, --recreate and --link N")
        if bool(options.bugs) == everything:
            raise UsageError("name the bugs to resolve, or pass --all")
        if everything and (recreate or link):
            raise UsageError("--all takes conflicts only; name the bugs to recreate or link")
        editor = required(editor) if edit else None
        side = Side.LOCAL if local else Side.REMOTE if remote else None
        with Workspace(settings) as workspace:
            found = plan(workspace, replace(options, yes=True), report)
            found.run.notes.exposure.set(found.run.exposure)  # `undo` asks no server.
            choose(found, Choice(side, link, recreate), editor)
            apply(workspace, found, watcher)
    return report


def choose(plan: Plan, choice: Choice, editor: EditText | None = None) -> None:
    """Turn a plan into one that settles its held bugs, and does nothing else."""
    named = bool(plan.options.bugs)
    found, report = plan.work, plan.report
    plan.work, report.bugs = [], []
    report.notes.clear()
    if choice.link and len(found) + len(plan.settled) != 1:
        raise UsageError("--link takes exactly one bug; name it by its path")
    settled = [Hold(f.id, f.name, f.issue, State.IN_SYNC) for f in plan.settled if named]
    report.unlisted -= len(settled)
    for step in [*settled, *(step for step, _ in found)]:
        if not named and step.state is not State.CONFLICT:
            if step.state in HELD:
                report.notes.append(f"{step.id} ({step.state}) is left: --all does not settle it.")
        elif step.name and (step.state in HELD or _relinks(step, choice)):
            entry = plan.add(_chosen(plan, step.name, choice, editor))
            entry.state = entry.state if entry.message else step.state
        else:
            report.notes.append(f"{step.id} is not held: it is {step.state.replace('_', ' ')}.")
    if not named and not plan.work:
        report.notes.append("No conflicts to resolve.")


def _relinks(step: Step, choice: Choice) -> bool:
    """Whether the choice sets the issue of a bug that is not held."""
    if isinstance(step, Import):
        return False
    # A person may confirm a match by words before a run acts on it, or overrule it.
    if isinstance(step, Hold | Update) and step.pairing and step.pairing.adopted:
        return bool(choice.link or choice.recreate)
    if isinstance(step, Update) and not step.file.keys.issue:
        return bool(choice.link)  # A run that names it alone does not see that it has a rival.
    return choice.link not in (None, step.number)


def _chosen(plan: Plan, name: str, choice: Choice, editor: EditText | None) -> Step:
    chosen = plan.again(name, choice)
    if not isinstance(chosen, Hold) or chosen.state is not State.CONFLICT:
        return chosen
    if editor is None:
        if chosen.pairing and choice.link:
            what = called(chosen.pairing.issue)
            remedy = "if that is this bug, add --local, --remote or --edit"
            return replace(chosen, message=f"it differs from {what}; {remedy}")
        return chosen
    ours = plan.again(name, replace(choice, side=Side.LOCAL))
    if not isinstance(ours, Update):
        return ours
    file, verdict = unfolded(ours.file) if ours.file.is_folded else ours.file, ours.verdict
    if_local, if_remote = (
        spliced(file, with_private(target, file, verdict.private), file.keys).source
        for target in (verdict.target, ours.rejected or verdict.target)
    )
    results: list[Step] = []

    def take(text: str) -> None:
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip() in _MARKERS:
                raise InvalidFileError(number, "a clash is left", "remove its markers")
        edited = bugfile.read(file.name, file.encoding.encode(text))
        if edited.id != file.id or edited.mark not in (file.mark, ""):
            raise InvalidFileError(1, "its id or gitea_sync changed", "do that in the file itself")
        by_hand = Edited(edited, ours.file.data, verdict.remote.record)
        results.append(plan.again(name, replace(choice, edited=by_hand)))
        if isinstance(results[0], Hold) and results[0].message:
            raise InvalidFileError(1, results[0].message, "nothing was changed")

    try:
        editor(Path(name).name, conflicts.marked(if_local, if_remote, labels=_LABELS), take)
    except InvalidFileError as error:
        return replace(chosen, message=f"line {error.line} of the edit: {error}")
    return results[0]
