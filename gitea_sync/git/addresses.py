"""What the address of a git remote says about the server, and what names a branch."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

_NOT_IN_A_BRANCH = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|^-|(^|/)[./]|[./]$|\.lock(/|$)")


@dataclass(frozen=True)
class Remote:
    """The server and repository that a git remote implies."""

    url: str
    repo: str


def is_branch_name(name: str) -> bool:
    """By git's rules, so that a name is never taken for a flag or a pattern."""
    return name not in ("", "HEAD", "@") and not _NOT_IN_A_BRANCH.search(name)


def parse_remote(address: str) -> Remote | None:
    """HTTP(S), `ssh://` and `git@host:` addresses. Credentials and SSH ports are dropped."""
    address = address.strip()
    if "://" not in address:
        host, colon, path = address.partition(":")
        if not colon or "/" in host or len(host) < 2:
            return None
        address = f"ssh://{host}/{path}"
    try:
        parts = urlsplit(address)
    except ValueError:
        return None
    *sub_path, owner, name = ["", "", *filter(None, parts.path.split("/"))]
    if not parts.hostname or not owner:
        return None
    if parts.scheme in ("http", "https"):
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        url = "/".join([origin, *filter(None, sub_path)])
    else:
        url = (
            f"https://[{parts.hostname}]" if ":" in parts.hostname else f"https://{parts.hostname}"
        )
    return Remote(url, f"{owner}/{name.removesuffix('.git')}")
