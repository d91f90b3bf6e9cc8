"""The settings, with their defaults and the values that each may take."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationInfo, field_validator
from pydantic_settings import (
    BaseSettings,
    InitSettingsSource,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
)

from gitea_sync.core import sidebar, stamps, status
from gitea_sync.core.labels import SCOPED, LabelRules
from gitea_sync.core.record import WORD_LISTS, is_field, key_name, word_key
from gitea_sync.core.sidebar import keyed
from gitea_sync.errors import UsageError
from gitea_sync.git.addresses import is_branch_name

ENV_PREFIX = "GITEA_SYNC_"


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class StatusSettings(_Section):
    open: tuple[str, ...] = status.OPEN_WORDS
    closed: tuple[str, ...] = status.CLOSED_WORDS
    on_close: str = ""
    on_reopen: str = ""

    def vocabulary(self, statuses: Iterable[str]) -> status.Vocabulary:
        """A word that the user lists as open wins over the default list of closed ones."""
        claimed = (*(self.open if self.open != status.OPEN_WORDS else ()), self.on_reopen)
        opened = set(map(word_key, claimed))
        return status.learn(
            statuses,
            open_words=self.open,
            closed_words=[word for word in self.closed if word_key(word) not in opened],
            on_close=self.on_close,
            on_reopen=self.on_reopen,
        )


class LabelSettings(_Section):
    scoped: tuple[str, ...] = SCOPED
    tags: Literal["existing", "all", "none"] | tuple[str, ...] = "existing"

    @field_validator("scoped")
    @classmethod
    def _single_valued(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        names = tuple(map(key_name, names))
        for name in names:
            if not is_field(name) or name in (*WORD_LISTS, *sidebar.NAMES) or "/" in name:
                raise ValueError(f"`{name}` cannot be a scoped label")
        return names

    def rules(self) -> LabelRules:
        return LabelRules(self.scoped, self.tags)


class ImportSettings(_Section):
    issues: Literal["open", "all", "none"] = "open"
    id: str = "issue-{number}"
    comments: bool = True

    @field_validator("id")
    @classmethod
    def _numbered(cls, pattern: str) -> str:
        if not re.fullmatch(r"([^\W_][\w.-]{0,30})?\{number(:0\dd?)?\}[\w.-]{0,10}", pattern):
            raise ValueError('it must be a file name with {number} in it, like "issue-{number}"')
        return pattern


class FieldSettings(_Section):
    due: str = ""
    blocked_by: str = ""
    assignees: str = "assignees"
    stamps: tuple[str, ...] = stamps.DEFAULT

    @field_validator("due", "blocked_by")
    @classmethod
    def _key_of_its_own(cls, key: str, known: ValidationInfo) -> str:
        key = key_name(key)
        if key and (not keyed.may_be_key(key) or key in known.data.values()):
            raise ValueError(f"`{key}` already has another meaning; name a key of its own")
        return key

    @field_validator("assignees")
    @classmethod
    def _assignees_key(cls, key: str, known: ValidationInfo) -> str:
        key = key_name(key) or "assignees"
        return key if key == "assignees" else cls._key_of_its_own(key, known)

    @field_validator("stamps")
    @classmethod
    def _stamp_keys(cls, keys: tuple[str, ...], known: ValidationInfo) -> tuple[str, ...]:
        return tuple(filter(None, (cls._key_of_its_own(key, known) for key in keys)))


class Settings(BaseSettings):
    """See config.example.toml. Build one with `load_settings`."""

    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    url: str = ""
    repo: str = ""
    dir: Path = Path("bugs")
    branch: str = ""
    exclude: tuple[str, ...] = ()
    create: Literal["all", "open"] = "all"
    max_changes: int = Field(50, ge=0)
    private_fields: tuple[str, ...] = ()
    status: StatusSettings = Field(default_factory=StatusSettings)
    labels: LabelSettings = Field(default_factory=LabelSettings)
    fields: FieldSettings = Field(default_factory=FieldSettings)
    # `import` is a keyword, and an alias is read from the environment without the prefix.
    import_: ImportSettings = Field(default_factory=ImportSettings, alias="GITEA_SYNC_import")

    _root: Path = PrivateAttr(default_factory=Path.cwd)
    _file: Path | None = None
    _token_file: Path | None = None
    _url_from_file: bool = False
    _dir_is_given: bool = False

    @property
    def root(self) -> Path:
        """The git root, else the config's folder, else the working directory."""
        return self._root

    @property
    def file(self) -> Path | None:
        return self._file

    @property
    def token_file(self) -> Path | None:
        return self._token_file

    @property
    def url_from_file(self) -> bool:
        """Whether whoever can change the checkout could have chosen the server."""
        return self._url_from_file

    @property
    def private(self) -> frozenset[str]:
        return frozenset(self.private_fields)

    @property
    def stamps(self) -> frozenset[str]:
        """The keys that tools set on every save. One that means something else is none."""
        fields = self.fields
        taken = {fields.due, fields.blocked_by, fields.assignees, *self.labels.scoped}
        return frozenset(fields.stamps) - taken

    @property
    def sidebar_keys(self) -> dict[str, str]:
        """The key of each field that is turned on. A private one, or a label's, stays off."""
        keys = {"due": self.fields.due, "blocked_by": self.fields.blocked_by}
        taken = ("", *self.private_fields, *self.labels.scoped)
        return {name: key for name, key in keys.items() if key not in taken}

    def require_server(self) -> None:
        for name, what in (("url", "server"), ("repo", "repository")):
            if not getattr(self, name):
                raise UsageError(
                    f"no Gitea {what} is set; run `gitea-sync init`, pass --{name}, or set "
                    f"{ENV_PREFIX}{name.upper()}"
                )

    @field_validator("url")
    @classmethod
    def _server_address(cls, url: str) -> str:
        return server_address(url) if url else ""

    @field_validator("repo")
    @classmethod
    def _owner_and_name(cls, repo: str) -> str:
        repo = repo.strip().strip("/").removesuffix(".git")
        if repo and not re.fullmatch(r"\w[\w.-]*/(?!\.+$)[\w.-]+", repo, re.ASCII):
            raise ValueError("it must be OWNER/NAME, like team/scheduler")
        return repo

    @field_validator("branch")
    @classmethod
    def _branch_name(cls, branch: str) -> str:
        if branch and not is_branch_name(branch):
            raise ValueError('it must be the name of a git branch, like "main"')
        return branch

    @field_validator("private_fields")
    @classmethod
    def _may_be_private(cls, keys: tuple[str, ...]) -> tuple[str, ...]:
        keys = tuple(map(key_name, keys))
        if needed := [key for key in keys if key in ("id", "title", "status", "state")]:
            raise ValueError(f"`{needed[0]}` is needed on Gitea, and cannot be private")
        return keys

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        assert isinstance(init_settings, InitSettingsSource)
        flags = dict(init_settings.init_kwargs)
        from_file = InitSettingsSource(settings_cls, flags.pop("from_file", {}))
        return InitSettingsSource(settings_cls, flags), env_settings, from_file


def server_address(url: str) -> str:
    """The server's root, as it is compared and stored."""
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or re.search(r"\s", url.strip()):
        raise ValueError("it must be an address like https://git.example.com")
    if "@" in parts.netloc or parts.query:
        raise ValueError("it must not hold credentials or a query; the token has its own sources")
    host = parts.netloc.lower()
    if parts.port == {"http": 80, "https": 443}[parts.scheme]:
        host = host.rpartition(":")[0]
    return f"{parts.scheme}://{host}{parts.path.rstrip('/').removesuffix('/api/v1')}"


def setting_names() -> list[str]:
    names = []
    for name, field in Settings.model_fields.items():
        section = getattr(field.annotation, "model_fields", None)
        names += [f"{name.rstrip('_')}.{key}" for key in section] if section else [name]
    return names
