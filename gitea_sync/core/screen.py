"""What must not reach Gitea, whose edit history keeps all that was ever pushed."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gitea_sync.core.blocks import outside_code
from gitea_sync.core.record import Record

ALLOW = "gitea-sync: allow"
ALLOW_KEY = "gitea_allow_secrets"

# Each shape has a cheap literal that must be present before its pattern is tried.
_SHAPES = {
    "a private key": (
        ("private key",),
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n|>)+(?:[\w-]+: .*\s+)*"
        r"(?P<secret>[A-Za-z0-9+/=]{20,})",
    ),
    "an AWS access key": (("akia", "asia"), r"\b(?P<secret>(?:AKIA|ASIA)[A-Z0-9]{16})\b"),
    "a GitHub token": (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"\b(?P<secret>gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,})",
    ),
    "a GitLab token": (("glpat-",), r"\b(?P<secret>glpat-[\w-]{20,})"),
    "a Slack token": (("xox",), r"\b(?P<secret>xox[abeprs]-\d{6,}-[\w-]{10,})"),
    "a Google API key": (("aiza",), r"\b(?P<secret>AIza[\w-]{35})"),
    "a Stripe key": (("k_live_",), r"\b(?P<secret>[sr]k_live_[A-Za-z0-9]{20,})"),
    "a package registry token": (
        ("npm_", "pypi-"),
        r"\b(?P<secret>npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{50,})",
    ),
    "an API key": (("sk-",), r"\b(?P<secret>sk-(?:(?:ant|proj)-[\w-]{40,}|[A-Za-z0-9]{48}))"),
    "an authorization header": (
        ("authorization",),
        r"(?i:authorization)[\"']?: ?[\"']?(?i:bearer|token|basic) (?P<weak>[\w.+/=-]{20,})",
    ),
    "a password in a URL": (("://",), r"://[^\s:/@]{1,100}:(?P<weak>[^\s/@]{6,200})@[\w\[]"),
    "a password": (
        ("passw", "secret", "token", "api_key", "apikey", "api-key"),
        r"(?i:passw(?:or)?d|secret(?:_access)?(?:_key)?|api[_-]?key|token)[\"']?"
        r"(?: ?[:=] ?| is )[\"'`]?(?P<weak>[^\s\"'`,;]{6,200})",
    ),
}
_PLACEHOLDER = re.compile(
    r"^(?:password|secret|test)\d*$|example|changeme|placeholder|redacted|dummy|your"
    r"|xxxx|\*\*\*|\.\.\.|^[$<{%\[(/~]|[(){}<>\[\]]",
    re.IGNORECASE,
)
_CONFLICT = re.compile(r"(?:<{7}|>{7})(?: |$)")


class Finding(NamedTuple):
    what: str
    needle: str
    """Finds the line in the file. It is the secret itself, and never shown."""


def secrets(record: Record) -> Iterator[Finding]:
    text = published(record)
    lowered = text.lower()
    for what, (hints, pattern) in _SHAPES.items():
        if not any(hint in lowered for hint in hints):
            continue
        for match in re.finditer(pattern, text):
            weak = match.groupdict().get("weak")
            secret = weak or match["secret"]
            line_end = text.find("\n", match.start())
            line = text[text.rfind("\n", 0, match.start()) + 1 : line_end]
            if ALLOW in line or _PLACEHOLDER.search(secret) or (weak and not _looks_chosen(weak)):
                continue
            yield Finding(what, secret)


def conflict_marker(text: str) -> str | None:
    """The first line of a git conflict that stands outside code."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return None
    return next((line for _, line in outside_code(text) if _CONFLICT.match(line)), None)


def published(record: Record) -> str:
    """All the words that a push of this record would send."""
    fields = (
        f"{name}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for name, value in record.fields.items()
    )
    return "\n".join([record.title, *fields, record.text, ""])


def _looks_chosen(value: str) -> bool:
    """Tells a credential from a word or an identifier that follows `password:`."""
    value = value.rstrip(".")
    if not (re.search(r"\d", value) and re.search(r"[A-Za-z]", value)):
        return False
    if re.fullmatch(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[\w./-]+\.\w{1,4}:\d+", value):
        return False
    shares = (count / len(value) for count in Counter(value).values())
    return -sum(share * math.log2(share) for share in shares) > 2.5
