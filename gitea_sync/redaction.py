"""Keep the token out of everything that is printed, logged or stored."""

import os
import re
from contextlib import suppress
from pathlib import Path
from zlib import crc32

VARIABLES = ("GITEA_SYNC_TOKEN", "GITEA_TOKEN")
_seen: set[str] = set()


def hide(secret: str) -> None:
    _seen.add(secret)


def hide_stored(path: Path, before: bytes = rb"\A\W*") -> None:
    """Each token in a file that follows `before`. A pipe is left to whoever needs its token."""
    with suppress(OSError):
        data = path.read_bytes().replace(b"\0", b"") if path.is_file() else b""
        _seen.update(map(os.fsdecode, re.findall(before + rb"(\w[\w.~+/=-]*)", data)))


def redact(text: str, known: str = "") -> str:
    """`text` without the tokens that this process has, apart from those that `known` has too."""
    for secret in tokens():
        text = text if secret in known else text.replace(secret, "[token]")
    return text


def masked(text: str) -> str:
    """`text` for the local state, with a stand-in for each token.

    The state must give back what it was given, or a run would pull the stand-in into a file.
    """
    for secret in tokens():
        text = text.replace(secret, _stand_in(secret))
    return text


def unmasked(text: str) -> str:
    """What was masked. The stand-in stays for a token that this process does not have."""
    for secret in tokens() if "[token " in text else ():
        text = text.replace(_stand_in(secret), secret)
    return text


def has_token(data: bytes) -> bool:
    """Whether a file has such a token. Without its zero bytes, UTF-16 is near enough to tell."""
    plain = data.replace(b"\0", b"")
    return any(os.fsencode(secret) in plain for secret in tokens())


def _stand_in(secret: str) -> str:
    return f"[token {crc32(os.fsencode(secret)):08x}]"


def tokens() -> list[str]:
    """All that this process has, in an order that every process agrees on."""
    known = (*_seen, *(os.environ.get(name, "").strip() for name in VARIABLES))
    return sorted({secret for secret in known if len(secret) >= 8})
