"""Each setting, with its type, its default and its check. config.example.toml explains them.

These are plain dataclasses, because importing pydantic takes longer than all the rest of a `list`.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from gitea_sync.core.fields.labels import SCOPED, LabelRules
from gitea_sync.core.fields.stamps import DEFAULT as USUAL_STAMPS
from gitea_sync.core.fields.status import StatusSettings
from gitea_sync.errors import UsageError
from gitea_sync.settings import checks
from gitea_sync.settings.checks import Check

ENV_PREFIX = "GITEA_SYNC_"


@dataclass(frozen=True)
class LabelSettings(LabelRules):
    scoped: Annotated[tuple[str, ...], Check(checks.scoped_labels)] = SCOPED


@dataclass(frozen=True)
class ImportSettings:
    issues: Literal["open", "all", "none"] = "open"
    id: Annotated[str, Check(checks.id_pattern)] = "issue-{number}"
    comments: bool = True

    @property
    def prefix(self) -> str:
        """What stands before the number in the id of an imported issue."""
        return self.id.partition("{")[0]

    def id_of(self, number: int) -> str:
        """The id that this issue gets if it is imported."""
        return self.id.format(number=number)


@dataclass(frozen=True)
class FieldSettings:
    due: Annotated[str, Check(checks.key_of_its_own)] = ""
    blocked_by: Annotated[str, Check(checks.key_of_its_own)] = ""
    assignees: Annotated[str, Check(checks.assignees_key)] = "assignees"
    stamps: Annotated[tuple[str, ...], Check(checks.stamp_keys)] = USUAL_STAMPS
    fixed_in: Annotated[str, Check(checks.key_of_its_own)] = ""


@dataclass
class Declared:
    """What a flag, the environment or the config may set."""

    url: Annotated[str, Check(checks.server_address)] = ""
    repo: Annotated[str, Check(checks.repo)] = ""
    dir: Path = Path("bugs")
    branch: Annotated[str, Check(checks.branch)] = ""
    exclude: tuple[str, ...] = ()
    create: Literal["all", "open"] = "all"
    max_changes: Annotated[int, Check(checks.not_negative)] = 50
    private_fields: Annotated[tuple[str, ...], Check(checks.private_keys)] = ()
    allow_public: bool = False
    values: Annotated[dict[str, tuple[str, ...]], Check(checks.values)] = field(
        default_factory=dict
    )
    status: StatusSettings = StatusSettings()
    labels: LabelSettings = LabelSettings()
    fields: FieldSettings = FieldSettings()
    import_: ImportSettings = ImportSettings()


@dataclass
class Settings(Declared):
    """The settings in force, and where they came from. Build one with `load_settings`."""

    cwd: Path = field(default_factory=Path.cwd)
    """What relative paths among a command's arguments start from."""
    root: Path = field(default_factory=Path.cwd)
    """The git root, else the config's folder, else the working directory."""
    file: Path | None = None
    token_file: Path | None = None
    url_from_file: bool = False
    """Whether whoever can change the checkout could have chosen the server."""
    dir_is_given: bool = False

    @property
    def private(self) -> frozenset[str]:
        return frozenset(self.private_fields)

    @property
    def stamps(self) -> frozenset[str]:
        """The keys that tools set on every save. One that means something else is none."""
        fields = self.fields
        taken = {fields.due, fields.blocked_by, fields.assignees, fields.fixed_in}
        taken |= set(self.labels.scoped)
        return frozenset(fields.stamps) - taken

    @property
    def sidebar_keys(self) -> dict[str, str]:
        """The key of each field that is turned on. A private one, or a label's, stays off."""
        keys = {"due": self.fields.due, "blocked_by": self.fields.blocked_by}
        keys["assignees"] = self.fields.assignees
        taken = ("", "assignees", *self.private_fields, *self.labels.scoped)
        return {name: key for name, key in keys.items() if key not in taken}

    def require_server(self) -> None:
        for name, what in (("url", "server"), ("repo", "repository")):
            if not getattr(self, name):
                raise UsageError(
                    f"no Gitea {what} is set; run `gitea-sync init`, pass --{name}, or set "
                    f"{ENV_PREFIX}{name.upper()}"
                )
