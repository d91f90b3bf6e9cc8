"""Load the settings: flags, then the environment, then gitea-sync.toml, then the git remote."""

import os
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_settings import (
    SettingsError,
)

from gitea_sync.errors import UsageError
from gitea_sync.git import Checkout, Remote
from gitea_sync.settings import ENV_PREFIX, Settings, setting_names

FILE_NAME = "gitea-sync.toml"


def load_settings(
    *,
    url: str | None = None,
    repo: str | None = None,
    dir: Path | str | None = None,
    config: Path | str | None = None,
    token_file: Path | str | None = None,
    cwd: Path | str | None = None,
) -> Settings:
    """The settings in force in `cwd`. The other arguments are the flags of the same names."""
    here = Path(cwd or Path.cwd()).resolve()
    file = (here / config).resolve() if config else _find_file(here)
    checkout = Checkout.around(file.parent if file else here)
    root = checkout.root if checkout else file.parent if file else here
    flags = {name: value for name, value in (("url", url), ("repo", repo), ("dir", dir)) if value}
    from_file = _read_file(file) if file else {}

    def is_given(name: str) -> bool:
        return name in flags or bool(os.environ.get(ENV_PREFIX + name.upper()))

    implied: dict[str, Any] = {}
    if not all(is_given(name) or from_file.get(name) for name in ("url", "repo")):
        remotes = known_remotes(root)
        implied = {"url": remotes[0].url, "repo": remotes[0].repo} if remotes else {}
    settings = _validated(flags, {**implied, **from_file}, file)
    start = here if is_given("dir") else file.parent if file else root
    settings.dir = (start / os.path.expanduser(settings.dir)).resolve()
    settings._root, settings._file = root, file
    settings._token_file = here / os.path.expanduser(token_file) if token_file else None
    settings._url_from_file = not is_given("url") and "url" in from_file
    settings._dir_is_given = is_given("dir")
    return settings


def settings_of_copy(own: Settings, root: Path, copy: Path, config: bytes | None) -> Settings:
    """The settings for a `copy` of the checkout at `root`, whose config file holds `config`.

    The server and the repository stay our `own`, so that no commit can send the token elsewhere.
    So does everything else if the copy has no config.
    """
    settings, file, folder = own.model_copy(), own.file or root / FILE_NAME, own.dir
    if config is not None:
        settings = _validated({"url": own.url, "repo": own.repo}, _parsed(config, file), file)
        if not own._dir_is_given:
            folder = Path(os.path.normpath(file.parent / settings.dir))
    if not folder.is_relative_to(root) or ".git" in folder.relative_to(root).parts:
        raise UsageError("the setting `dir` is wrong: it must be a folder of the repository")
    settings.dir, settings._root = copy / folder.relative_to(root), copy
    return settings


def _validated(flags: dict[str, Any], from_file: dict[str, Any], file: Path | None) -> Settings:
    try:
        values: dict[str, Any] = {**flags, "from_file": from_file}
        return Settings(**values)
    except ValidationError as error:
        raise UsageError(_explained(error, file)) from None
    except SettingsError as error:
        raise UsageError(f"{error}; in the environment, write a list as JSON") from None


def known_remotes(root: Path) -> list[Remote]:
    """What the machine itself, and no checked-out file, says about this project's server."""
    checkout = Checkout.around(root)
    return [*filter(None, [_actions_remote()]), *(checkout.remotes() if checkout else [])]


def _actions_remote() -> Remote | None:
    env = os.environ
    url = env.get("GITEA_SERVER_URL") or env.get("GITHUB_SERVER_URL")
    repo = env.get("GITEA_REPOSITORY") or env.get("GITHUB_REPOSITORY")
    return Remote(url, repo) if env.get("GITEA_ACTIONS") == "true" and url and repo else None


def _find_file(here: Path) -> Path | None:
    for folder in (here, *here.parents):
        if (folder / FILE_NAME).is_file():
            return folder / FILE_NAME
        if (folder / ".git").exists():
            break
    return None


def _read_file(file: Path) -> dict[str, Any]:
    try:
        return _parsed(file.read_bytes(), file)
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}") from None


def _parsed(data: bytes, file: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(data.decode("utf-8-sig"))
    except ValueError as error:
        raise UsageError(f"{file} is not valid TOML: {error}") from None
    if "import" in values:
        values[f"{ENV_PREFIX}import"] = values.pop("import")
    return values


def _explained(error: ValidationError, file: Path | None) -> str:
    """Pydantic's own text quotes the input, which may be a misplaced token."""
    from difflib import get_close_matches

    problem = error.errors(include_input=False)[0]
    path = [str(part).removeprefix(ENV_PREFIX) for part in problem["loc"]]
    name = ".".join(path[: 2 if path[0] in ("status", "labels", "fields", "import") else 1])
    if problem["type"] != "extra_forbidden":
        reason = problem["msg"].removeprefix("Value error, ")
        if name == "labels.tags":
            reason = 'it must be "existing", "all", "none" or a list of names'
        reason = reason.replace("tuple", "list").replace("Input should", "it must")
        return f"the setting `{name}` is wrong: {reason}"
    where = f"{file.name}: " if file else ""
    if "token" in name.lower():
        return f"{where}a token never goes in the config; run `gitea-sync init` to save it"
    known = {setting.rpartition(".")[2]: setting for setting in setting_names()}
    known |= {section: section for section in ("status", "labels", "fields", "import")}
    nearest = [known[leaf] for leaf in get_close_matches(path[-1], known, 1)]
    hint = f"did you mean `{nearest[0]}`?" if nearest else "config.example.toml lists them all"
    return f"{where}unknown setting `{name}`; {hint}"
