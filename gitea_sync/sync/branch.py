"""Gitea shows one branch: what a run may do on the branch that is checked out."""

import shlex
from dataclasses import replace

from gitea_sync.core.state import Mode
from gitea_sync.errors import UsageError
from gitea_sync.git.checkout import SUBMODULE
from gitea_sync.local.project import Project
from gitea_sync.report import Report
from gitea_sync.sync.options import Options


def shown_branch(project: Project, options: Options) -> str:
    """The flag outranks the setting, also when it is empty. With neither, every branch syncs."""
    return project.settings.branch if options.branch is None else options.branch


def bound_to_branch(project: Project, options: Options, report: Report) -> Project | None:
    """The project as this run must keep finding it. None, with a note, if it may do nothing.

    Only `push`, `pull` and `sync` are bound. Looking and resolving work on any branch.
    """
    shown = shown_branch(project, options)
    if not shown or report.command not in list(Mode):
        return project
    if (checkout := project.checkout) is None:
        if options.branch:
            raise UsageError("--branch needs the bug folder to be in a git checkout")
        return project
    current = checkout.branch()
    if current == shown or (options.bugs and not options.branch):
        return replace(project, branch=current)
    is_lost = not (current and checkout.commit_at(f"refs/heads/{shown}"))
    if is_lost and checkout.ask("rev-parse", "--show-superproject-working-tree"):
        raise UsageError(
            f"the bug folder is in a submodule, where the branch {shown} is not checked out; "
            "check it out there, or set `branch` to the submodule's own"
        )
    note = f"Nothing done: the branch {shown} is not checked out."
    if not options.branch:
        note += (
            " Gitea shows that branch, so work here is published when it is merged. To publish "
            f"a bug now, name it: `gitea-sync {report.command} BUG`."
        )
    report.notes.append(note)
    return None


def require_checked_out(project: Project) -> None:
    """For a folder with no bugs. A submodule looks like that until it is checked out."""
    listed = project.checkout and project.checkout.ask("ls-files", "-s", str(project.folder.path))
    if listed and listed.startswith(SUBMODULE):
        raise UsageError(
            "the bug folder is a submodule that is not checked out; "
            "run `git submodule update --init`"
        )


def same_command(project: Project, options: Options, *more: str) -> str:
    """This run's command with `more` arguments, ready to be pasted."""
    words = ["gitea-sync", options.mode, *(["--upstream"] if options.upstream else [])]
    words += ["--restore"] if options.restore else []
    words += ["--allow-secrets"] if options.allow_secrets else []
    if (branch := shown_branch(project, options)) != project.settings.branch:
        words += ["--branch", branch]
    return f"`{shlex.join([*words, *more, *options.bugs])}`"
