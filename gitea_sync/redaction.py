"""Keep the token out of everything that is printed or logged."""

import os

VARIABLES = ("GITEA_SYNC_TOKEN", "GITEA_TOKEN")
_seen: set[str] = set()


def hide(secret: str) -> None:
    _seen.add(secret)


def redact(text: str) -> str:
    """`text` without any token that this process has read, or has in its environment."""
    for secret in (*_seen, *(os.environ.get(name, "").strip() for name in VARIABLES)):
        if len(secret) >= 8:
            text = text.replace(secret, "[token]")
    return text
