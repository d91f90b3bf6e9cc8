"""The flags that several commands share."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from gitea_sync.cli import completion
from gitea_sync.core.state import Mode
from gitea_sync.operations.inputs import Sources
from gitea_sync.sync.options import Options, Watcher

if TYPE_CHECKING:
    from gitea_sync.settings.declared import Settings


def bug_argument(metavar: str, help: str = "") -> object:
    help = help or "An id or the number in it, a path, or an issue's '#NUMBER'."
    return Argument(metavar=metavar, help=help, autocompletion=completion.bug_ids)


Bugs = Annotated[list[str] | None, bug_argument("[BUG]...")]
OneBug = Annotated[str, bug_argument("BUG")]
SomeBugs = Annotated[list[str], bug_argument("BUG...")]
DryRun = Annotated[bool, Option("-n", "--dry-run", help="Show what would happen; write nothing.")]
Yes = Annotated[bool, Option("-y", "--yes", help="Go ahead above max_changes.")]
Full = Annotated[bool, Option("--full", help="Read every issue and file, changed or not.")]
Offline = Annotated[bool, Option("--offline", help="Use what was last seen of Gitea.")]
Commit = Annotated[bool, Option("--commit", help="Commit the files that the run wrote.")]
AllowSecrets = Annotated[
    bool, Option("--allow-secrets", help="Let through what the secret check would stop.")
]
BodyFile = Annotated[
    Path | None, Option(metavar="FILE", help="Take the text from FILE; - is standard input.")
]
Upstream = Annotated[
    bool, Option("--upstream", help="Sync the remote's branch in a private clone, and push.")
]


@dataclass(frozen=True)
class Common:
    """What every command gets."""

    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False
    quiet: Annotated[bool, Option("-q", "--quiet", help="Print only problems.")] = False
    verbose: Annotated[bool, Option("-v", "--verbose", help="Show requests and long lists.")] = (
        False
    )
    config: Annotated[Path | None, Option(metavar="FILE", help="The config file.")] = None
    url: Annotated[str | None, Option("--url", metavar="URL", help="The Gitea server.")] = None
    repo: Annotated[str | None, Option(metavar="OWNER/NAME", help="The repository.")] = None
    dir: Annotated[Path | None, Option("--dir", metavar="DIR", help="The bug folder.")] = None
    token_file: Annotated[Path | None, Option(metavar="FILE", help="A file with the token.")] = None
    watcher: Watcher = field(init=False, default_factory=Watcher)

    def sources(self) -> Sources:
        return Sources(Path.cwd(), self.url, self.repo, self.dir, self.config, self.token_file)

    def settings(self) -> "Settings":
        return self.sources().settings()


@dataclass(frozen=True)
class WriteFlags:
    dry_run: DryRun = False
    yes: Yes = False
    full: Full = False
    limit: Annotated[int | None, Option(metavar="N", min=0, help="At most N creates.")] = None
    branch: Annotated[
        str | None,
        Option(metavar="NAME", help="The branch that Gitea shows; on another, do nothing."),
    ] = None
    commit: Commit = False
    allow_secrets: AllowSecrets = False
    remind: Annotated[
        float | None,
        Option(metavar="HOURS", min=0, help="With --quiet, repeat a problem only after this long."),
    ] = None

    def options(self, mode: Mode, bugs: list[str] | None, **own: bool) -> Options:
        """`own` are the flags that only this mode has."""
        flags: dict[str, Any] = vars(self) | own
        del flags["remind"]
        return Options(mode, bugs or (), **flags)
