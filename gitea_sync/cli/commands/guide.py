"""`guide`: one page for scripts and coding agents."""

from gitea_sync.cli import terminal
from gitea_sync.cli.boundary import execute
from gitea_sync.cli.flags import Common, with_flag_groups
from gitea_sync.errors import SyncError
from gitea_sync.report import Report


@with_flag_groups
def guide(common: Common) -> None:
    """Print a page on the tracker, for scripts and coding agents.

    \b
    Example:
      gitea-sync guide >> AGENTS.md
    """

    def job(_: object) -> Report:
        from importlib.resources import files

        page = files("gitea_sync.cli.tracker").joinpath("guide.md").read_text(encoding="utf-8")
        return Report("guide", extra={"text": page + _about_the_folder(common)})

    def show(report: Report) -> None:
        terminal.page([(line, "")] for line in report.extra.get("text", "").splitlines())

    execute("guide", common, job, show)


def _about_the_folder(common: Common) -> str:
    """Only plain words are taken from the files, since an agent will read this as instructions."""
    import re

    from gitea_sync.local.project import Project
    from gitea_sync.local.tracker.roster import Roster

    def listed(words: list[str]) -> str:
        plain = [word for word in words if re.fullmatch(r"[\w -]{1,24}", word)]
        return ", ".join(f"`{word}`" for word in plain[:20]) or "none yet"

    try:
        with Roster(Project.of(common.settings())) as roster:
            vocabulary = roster.vocabulary
            statuses = sorted(vocabulary.spellings.values())
            opened = [word for word in statuses if not vocabulary.is_closed(word)]
            closed = [word for word in statuses if vocabulary.is_closed(word)]
            fields = [name for name, _ in roster.field_counts.most_common()]
    except SyncError:
        return ""
    return (
        f"\n### This project\n\n- The bugs are in `{roster.folder.public('')}`.\n"
        f"- Open statuses: {listed(opened)}. Closed ones: {listed(closed)}.\n"
        f"- Fields: {listed(fields)}.\n"
    )
