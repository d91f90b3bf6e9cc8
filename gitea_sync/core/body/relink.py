"""Give a text's relative links addresses that work on an issue, and take them back exactly.

Each address ends in a tag, a query that Gitea ignores, which says how the file spells the link:

    ../src/queue.c#L1   https://host/team/app/src/branch/main/src/queue.c?gs=38-1f2ed-../#L1

The first 38 characters stand for `../`, `1f2e` is a checksum of the two, and `d` is the form of
the link. The rest of the address is the file's own spelling, so an edit of it on the web comes
back as that edit. The tag needs no marker, and so the spelling outlives one that is deleted.
"""

import re
from collections import Counter
from collections.abc import Mapping
from urllib.parse import quote, unquote

from gitea_sync.core.body.linkscan import Link, is_media, links_in
from gitea_sync.core.body.prose import tally_key
from gitea_sync.core.body.targets import Targets
from gitea_sync.core.record import digest

_MAX_LINKS = 1000
_DESTINATION, _WIKI, _LABEL_LAST, _LABEL_FIRST = "dwlf"
"""The forms. A wiki link's is in upper case if it embeds a page, which is shown as a link."""
_TAG = re.compile(
    r"\?gs=(?P<size>\d{1,4})-(?P<sum>[0-9a-f]{4})(?P<form>[dwlfWLF])-(?P<head>[\w./%~-]*+)",
    re.ASCII,
)
_LABEL = re.compile(r"\[([^\[\]\n]{0,400})\]\(\Z")
_BEFORE_A_DESTINATION = re.compile(r"""(?:\]\(|\]:|=)\s*["'<]?\Z""")


def relinked(text: str, targets: Targets) -> tuple[str, dict[str, int]]:
    """The text as Gitea should get it, and the marker's tally of the tags in it."""
    pieces, done, made = [], 0, Counter[str]()
    for link in links_in(text) if targets.site else ():
        spell = _wiki if link.wiki else _destination
        if made.total() < _MAX_LINKS and (new := spell(text[link.start : link.end], link, targets)):
            pieces += [text[done : link.start], new]
            done = link.end
            made.update(tally_key(tag[0]) for tag in _TAG.finditer(new))
    shown = "".join([*pieces, text[done:]])
    return (shown, dict(made)) if made and unlinked(shown, made) == text else (text, {})


def unlinked(shown: str, made: Mapping[str, int] | None) -> str:
    """`made` is the tally of what was sent. Where that is lost, every sound tag is taken back."""
    tags = [tag for tag in _TAG.finditer(shown) if made is None or tally_key(tag[0]) in made]
    counts, pieces, done = Counter(tally_key(tag[0]) for tag in tags), [], 0
    for tag in tags:
        # A tag ends its address, so the address starts at the last scheme before it.
        before = shown[done : tag.start()]
        scheme = max(before.rfind("http://"), before.rfind("https://"))
        before, address = (before[:scheme], before[scheme:]) if scheme >= 0 else (before, "")
        # Someone has copied one of our addresses. Outside a link, it is part of their words.
        is_copy = made is not None and counts[tally_key(tag[0])] > made[tally_key(tag[0])]
        if is_copy and not _BEFORE_A_DESTINATION.search(before[-30:]):
            pieces += [before, address, tag[0]]
            done = tag.end()
            continue
        done, spelling = tag.end(), _spelling(address, tag)
        if spelling is None:
            # The address was changed to one that the file has no spelling for. It is theirs now.
            pieces += [before, address, tag[0] if made is None else ""]
        elif tag["form"] == _DESTINATION:
            pieces += [before, spelling]
        elif shown.startswith(")", done) and (label := _LABEL.search(before, len(before) - 403)):
            pieces += [before[: label.start()], _as_wiki(label[1], spelling, tag["form"])]
            done += 1
        else:
            pieces += [before, address]  # It has been made into what a wiki link cannot say.
    return "".join([*pieces, shown[done:]])


def _destination(spelling: str, link: Link, targets: Targets) -> str | None:
    """The tagged address for a path. The tag holds only the start, in which the two differ."""
    if not (address := targets.of_link(link)):
        return None
    # An address's first three parts are its scheme and host, which no path shares.
    ours, theirs, shared = address.split("/"), spelling.split("/"), 0
    while shared < min(len(theirs), len(ours) - 3) and ours[-1 - shared] == theirs[-1 - shared]:
        shared += 1
    tail = len("/".join(theirs[len(theirs) - shared :]))
    return _tagged(address, len(address) - tail, _DESTINATION, spelling[: len(spelling) - tail])


def _wiki(spelling: str, link: Link, targets: Targets) -> str | None:
    """Most editors put the label after the page, and Gitea's own wiki puts it first."""
    first, bar, last = link.target.partition("|")
    page = first.rstrip("\\")  # In a table, the bar is escaped.
    readings = [(page, _WIKI, link.target, link.target)]
    if bar:
        readings = [
            (page, _LABEL_LAST, first + bar, last),
            (last, _LABEL_FIRST, link.target[len(page) :], page),
        ]
    for name, form, head, label in readings:
        if address := targets.of_page(name, embedded=link.embedded):
            is_image = link.embedded and is_media(address)
            form = form.upper() if link.embedded and not is_image else form
            return f"{'!' * is_image}[{label}]({_tagged(address, len(address), form, head)})"
    return None


def _as_wiki(label: str, head: str, form: str) -> str:
    inside = {
        _WIKI: head if label == head else f"{head}|{label}",
        _LABEL_LAST: head + label,
        _LABEL_FIRST: label + head,
    }[form.lower()]
    return f"{'!' * form.isupper()}[[{inside}]]"


def _tagged(address: str, size: int, form: str, head: str) -> str:
    head = quote(head, errors="replace")
    return f"{address}?gs={size}-{_checksum(address[:size], head)}{form}-{head}"


def _spelling(address: str, tag: re.Match[str]) -> str | None:
    """How the file spells this address. None if the part that the tag covers was changed."""
    start, tail = address[: int(tag["size"])], address[int(tag["size"]) :]
    # What follows an issue's number makes it another issue, and is no part of a path.
    if _checksum(start, tag["head"]) != tag["sum"] or (tail and not start.endswith("/")):
        return None
    return unquote(tag["head"]) + tail


def _checksum(start: str, head: str) -> str:
    return digest(f"{start} {head}")[:4]
