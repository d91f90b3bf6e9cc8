"""Where the token comes from, and where it may be sent."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, urlsplit

from gitea_sync.errors import UsageError
from gitea_sync.files.encoding import given_text
from gitea_sync.home import tea_configs, tokens_folder
from gitea_sync.redaction import VARIABLES, hide
from gitea_sync.settings.checks import server_address
from gitea_sync.settings.declared import Settings
from gitea_sync.settings.loading import known_remotes

SCOPES = "write:issue and read:repository"


@dataclass(frozen=True)
class Token:
    secret: str = field(repr=False)
    source: str

    @staticmethod
    def of(text: str, source: str) -> "Token":
        secret = text.strip()
        if not re.fullmatch(r"[!-~]+", secret):
            raise UsageError(f"{source} does not hold a token; it must be one word, alone")
        hide(secret)
        return Token(secret, source)


def token_page(url: str) -> str:
    return f"{url}/user/settings/applications"


def require_token(settings: Settings) -> Token:
    if token := find_token(settings):
        return token
    raise UsageError(
        f"no token for {settings.url}; make one at {token_page(settings.url)} with the scopes "
        f"{SCOPES}, then run `gitea-sync init` or set {VARIABLES[0]}"
    )


def find_token(settings: Settings) -> Token | None:
    if settings.token_file:
        return _from_file(settings.token_file)
    variable = next((name for name in VARIABLES if os.environ.get(name, "").strip()), None)
    if variable and _may_send_from_environment(settings):
        return Token.of(os.environ[variable], variable)
    token = stored_token(settings.url)
    if variable and not token:
        raise UsageError(
            f"{variable} is not sent to {settings.url}, which only the config names; if that "
            "server is right, pass it as --url or set GITEA_SYNC_URL"
        )
    return token


def stored_token(url: str) -> Token | None:
    """The token that a run finds with no flag and no environment, as under cron."""
    return _from_file(saved_path(url)) if saved_path(url).exists() else _from_tea(url)


def saved_path(url: str) -> Path:
    return tokens_folder() / quote(url, safe="")


def save_token(url: str, token: Token) -> Path:
    path = saved_path(url)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.touch(mode=0o600)
    path.chmod(0o600)
    path.write_text(token.secret + "\n")
    return path


def _may_send_from_environment(settings: Settings) -> bool:
    """A checked-out config must not be able to redirect the token, nor strip its TLS."""
    if not settings.url_from_file or saved_path(settings.url).exists():
        return True
    wanted = urlsplit(settings.url)
    remotes = (urlsplit(remote.url) for remote in known_remotes(settings.root))
    return any(
        r.hostname == wanted.hostname and wanted.scheme in ("https", r.scheme) for r in remotes
    )


def _from_file(path: Path) -> Token:
    try:
        return Token.of(given_text(path.read_bytes(), path), str(path))
    except OSError as error:
        # The name is left out: people pass the token itself by mistake.
        raise UsageError(f"cannot read the token file: {error.strerror}; check its path") from None


def _from_tea(url: str) -> Token | None:
    for path in filter(Path.is_file, tea_configs()):
        import yaml

        try:
            logins = yaml.load(path.read_bytes(), yaml.BaseLoader)["logins"]
            logins.sort(key=lambda login: (_expires(login), login.get("default") != "true"))
            for login in logins:
                if login.get("token") and server_address(login["url"], {}) == url:
                    source = f"the tea login {login.get('name', '')}"
                    source += ", which expires and so will not do for cron" * _expires(login)
                    return Token.of(login["token"], source)
        except (OSError, ValueError, LookupError, TypeError, AttributeError, yaml.YAMLError):
            continue  # Another program's file: if it makes no sense, it offers no token.
    return None


def _expires(login: dict[str, str]) -> bool:
    """Whether it is an OAuth login, which only tea itself can renew."""
    return bool(login.get("refresh_token")) or login.get("token_expiry", "") not in ("", "0")
