"""Check the settings with pydantic: flags outrank the environment, and that outranks the file."""

from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Final

from pydantic import Field, ValidationError, create_model
from pydantic.dataclasses import dataclass
from pydantic_settings import BaseSettings, InitSettingsSource, SettingsConfigDict, SettingsError

from gitea_sync.errors import UsageError
from gitea_sync.settings.declared import ENV_PREFIX, Declared

_IMPORT: Final = "GITEA_SYNC_import"
"""The alias of the section `import`, which as a keyword cannot be a field's name. It has the prefix
because pydantic adds none to an alias when it reads the environment."""
_SECTIONS = {f.name.rstrip("_"): f for f in fields(Declared) if is_dataclass(f.default)}


def validated(flags: dict[str, Any], from_file: dict[str, Any], file: Path | None) -> Any:
    """The value of every setting, in a form that the cache can hold."""
    if from_file.get("dir") == "":  # As a path, that would be the whole repository.
        raise UsageError('the setting `dir` is empty; name the bug folder, like "bugs" or "."')
    from_file = {_IMPORT if key == "import" else key: value for key, value in from_file.items()}
    try:
        values = _Model(flags=flags, from_file=from_file).model_dump()
    except ValidationError as error:
        raise UsageError(_explained(error, file)) from None
    except SettingsError as error:
        raise UsageError(f"{error}; in the environment, write a list as JSON") from None
    return values | {"dir": str(values["dir"])}


class _Sources(BaseSettings, Declared):
    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    @classmethod
    def settings_customise_sources(cls, *_: Any, **usual: Any) -> tuple[Any, ...]:
        given = usual["init_settings"]()
        flags, from_file = (InitSettingsSource(cls, given[name]) for name in ("flags", "from_file"))
        return flags, usual["env_settings"], from_file


def _section(name: str, default: object) -> tuple[type, object]:
    """Only for a dataclass of its own does pydantic read a list from the environment."""
    kind = dataclass(type(default), frozen=True, config={"extra": "forbid"})
    return kind, Field({}, alias=_IMPORT if name == "import" else None)


_FIELDS: dict[str, Any] = {f.name: _section(name, f.default) for name, f in _SECTIONS.items()}
_FIELDS["values"] = (Declared.__annotations__["values"], {})  # A factory is not inherited.
_Model: Any = create_model("Settings", __base__=_Sources, **_FIELDS)


def setting_names() -> list[str]:
    plain = [field.name for field in fields(Declared) if not is_dataclass(field.default)]
    return plain + [f"{name}.{key}" for name, f in _SECTIONS.items() for key in vars(f.default)]


def _explained(error: ValidationError, file: Path | None) -> str:
    """Pydantic's own text quotes the input, which may be a misplaced token."""
    problem = error.errors(include_input=False)[0]
    path = [str(part).removeprefix(ENV_PREFIX) for part in problem["loc"]]
    name = ".".join(path[: 2 if path[0] in _SECTIONS else 1])
    if problem["type"] not in ("extra_forbidden", "unexpected_keyword_argument"):
        reason = problem["msg"].removeprefix("Value error, ")
        if name == "labels.tags":
            reason = 'it must be "existing", "all", "none" or a list of names'
        reason = reason.replace("tuple", "list").replace("Input should", "it must")
        return f"the setting `{name}` is wrong: {reason}"
    where = f"{file.name}: " if file else ""
    if "token" in name.lower():
        return f"{where}a token never goes in the config; run `gitea-sync init` to save it"
    known = {setting.rpartition(".")[2]: setting for setting in setting_names()}
    known |= {section: section for section in _SECTIONS}
    nearest = [known[leaf] for leaf in get_close_matches(path[-1], known, 1)]
    hint = f"did you mean `{nearest[0]}`?" if nearest else "config.example.toml lists them all"
    return f"{where}unknown setting `{name}`; {hint}"
