"""How the changes that `prose` makes for display are spelled, and how they are undone."""

import re

LESS_THAN = "&#060;"
NUMBER_SIGN = "<span>#</span>"
_OUR_LINK = re.compile(r"\[([\w.-]{1,100})\]\(<https?://[^<>\s]{1,500}/issues/\d+>\)")


def restore(shown: str) -> str:
    text = _OUR_LINK.sub(r"\1", shown) if "](<" in shown else shown
    return text.replace(LESS_THAN, "<").replace(NUMBER_SIGN, "#")


def link(name: str, url: str) -> str:
    return f"[{name}](<{url}>)"
