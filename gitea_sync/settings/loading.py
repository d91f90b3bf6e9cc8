"""Load the settings: flags, then the environment, then gitea-sync.toml, then the git remote."""

import os
import tomllib
from copy import copy as copy_of
from dataclasses import is_dataclass, replace
from pathlib import Path
from typing import Any

from gitea_sync.errors import UsageError
from gitea_sync.files.encoding import given_text, read_given
from gitea_sync.git.checkout import Checkout
from gitea_sync.git.routes import Remote
from gitea_sync.redaction import VARIABLES
from gitea_sync.settings.declared import ENV_PREFIX, Declared, Settings
from gitea_sync.state.cache import key_of, with_cache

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
    given = {"url": url, "repo": repo, "dir": dir}
    here = Path(cwd or Path.cwd()).resolve()
    file = (here / config).resolve() if config else find(here)
    checkout = Checkout.around(file.parent if file else here)
    root = checkout.root if checkout else file.parent if file else here
    flags = {name: value for name, value in given.items() if value}
    from_file = parsed(read_given(file), file) if file else {}

    def is_given(name: str) -> bool:
        return name in flags or bool(os.environ.get(ENV_PREFIX + name.upper()))

    implied: dict[str, Any] = {}
    if not all(is_given(name) or from_file.get(name) for name in ("url", "repo")):
        remotes = known_remotes(root)
        implied = {"url": remotes[0].url, "repo": remotes[0].repo} if remotes else {}
    settings = _validated(flags, {**implied, **from_file}, file)
    start = here if is_given("dir") else file.parent if file else root
    settings.dir = (start / os.path.expanduser(settings.dir)).resolve()
    if not config and (nearest := find(settings.dir)) and nearest != file:
        # The folder's own config says what is private in it, wherever the command is given.
        _keep_private(settings, _validated({}, parsed(read_given(nearest), nearest), nearest))
    settings.cwd, settings.root, settings.file = here, root, file
    settings.token_file = here / os.path.expanduser(token_file) if token_file else None
    settings.url_from_file = not is_given("url") and "url" in from_file
    settings.dir_is_given = is_given("dir")
    return settings


def settings_of_clone(own: Settings, root: Path, clone: Path, config: bytes | None) -> Settings:
    """The settings for a `clone` of the checkout at `root`, whose config file holds `config`.

    The server and the repository stay our `own`, so that no commit can send the token elsewhere.
    So does everything else if the clone has no config.
    """
    settings, file, folder = copy_of(own), own.file or root / FILE_NAME, own.dir
    if config is not None:
        server = {"url": own.url, "repo": own.repo}
        settings = _validated(server, parsed(config, file), file)
        _keep_private(settings, own)  # Ours may not have been pushed yet.
        settings.allow_public &= own.allow_public or own.file is None
        if not own.dir_is_given:
            folder = Path(os.path.normpath(file.parent / settings.dir))
    if not folder.is_relative_to(root) or ".git" in folder.relative_to(root).parts:
        raise UsageError("the setting `dir` is wrong: it must be a folder of the repository")
    settings.dir = clone / folder.relative_to(root)
    settings.cwd, settings.root = own.cwd, clone
    return settings


def _keep_private(settings: Settings, other: Settings) -> None:
    """What either of them keeps private stays so."""
    settings.private_fields = tuple(sorted(settings.private | other.private))
    settings.exclude = (*settings.exclude, *other.exclude)


def _validated(flags: dict[str, Any], from_file: dict[str, Any], file: Path | None) -> Settings:
    """Sound settings are cached under all that they were made from, since pydantic loads slowly."""
    # It reads the environment in any case of letters. The token is not a setting.
    names = (n for n in os.environ if n.upper().startswith(ENV_PREFIX) and n not in VARIABLES)
    key = key_of(flags, from_file, sorted((name, os.environ[name]) for name in names), Declared())
    if (values := with_cache(lambda cache: cache.one("settings", key))) is None:
        from gitea_sync.settings.validation import validated

        values = validated(flags, from_file, file)
        with_cache(lambda cache: cache.put("settings", {key: values}))
    for name, default in vars(Declared()).items():
        if is_dataclass(default) and not isinstance(default, type):
            values[name] = replace(default, **values[name])
    return Settings(**values | {"dir": Path(values["dir"])}, cwd=Path(), root=Path())


def known_remotes(root: Path) -> list[Remote]:
    """What the machine itself, and no checked-out file, says about this project's server."""
    checkout, env = Checkout.around(root), os.environ
    url = env.get("GITEA_SERVER_URL") or env.get("GITHUB_SERVER_URL")
    repo = env.get("GITEA_REPOSITORY") or env.get("GITHUB_REPOSITORY")
    of_actions = [Remote(url, repo)] if env.get("GITEA_ACTIONS") == "true" and url and repo else []
    return of_actions + (checkout.remotes() if checkout else [])


def find(here: Path) -> Path | None:
    """The nearest one at or above `here`, as far up as the top of the checkout."""
    for folder in (here, *here.parents):
        if (folder / FILE_NAME).is_file():
            return folder / FILE_NAME
        if (folder / ".git").exists():
            break
    return None


def parsed(data: bytes, file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(given_text(data, file))
    except ValueError as error:
        raise UsageError(f"{file} is not valid TOML: {error}") from None
