"""Where a bug's links and fields lead: to another bug's issue, or to a file in the repository."""

import posixpath
import re
from dataclasses import dataclass, field
from typing import Protocol

from gitea_sync.core.body.linkscan import Link, is_media, links_in_line
from gitea_sync.core.code.places import Place, whole_place

_MAX_VALUE = 300
_FIELDS_OF_IDS = ("related", "duplicate_of")


def is_unmistakable_id(bug_id: str) -> bool:
    """An id such as `12` or `crash` is also an ordinary word, and `bug-12` is not."""
    return not bug_id.isalpha() and any(map(str.isalpha, bug_id))


class Links(Protocol):
    def get(self, bug_id: str, /) -> str | None:
        """The address of that bug's issue."""


class Site(Protocol):
    """The repository. Paths start at its root, and None is the answer for what it lacks."""

    def issue_at(self, path: str) -> str | None:
        """The address of the issue of the bug that has this file."""

    def address(self, path: str, *, embedded: bool) -> str | None:
        """The address of a file's page, or of its content if it is to be shown in place."""

    def called(self, name: str) -> str | None:
        """The path of a file with this name, in whichever folder. Wiki links name no more."""


@dataclass(frozen=True)
class Targets:
    """As seen from the bug file at `source`."""

    source: str = ""
    links: Links = field(default_factory=dict[str, str])
    site: Site | None = None
    fixed_in: str = ""
    """The field that lists the commits which fixed the bug."""

    def of_path(self, path: str, *, embedded: bool = False) -> str | None:
        """A path that leads nowhere from the bug's folder is tried from the root as well."""
        beside = posixpath.join(posixpath.dirname(self.source), path)
        return self._at(beside, embedded) or self._at(path, embedded)

    def of_page(self, name: str, *, embedded: bool = False) -> str | None:
        """For a wiki link, which may leave out the folder and `.md`."""
        name = re.split(r"[#^]", name)[0].strip()
        if url := self.links.get(name):
            return url
        for path in (f"{name}.md", name) if name else ():
            shown = embedded and is_media(path)
            if found := self.of_path(path, embedded=shown):
                return found
            if self.site and (elsewhere := self.site.called(path)):
                return self._at(elsewhere, shown)
        return None

    def of_link(self, link: Link) -> str | None:
        if not link.wiki:
            return self.of_path(link.target, embedded=link.embedded)
        sides = (side.rstrip("\\") for side in link.target.split("|", 1))
        return next(filter(None, (self.of_page(s, embedded=link.embedded) for s in sides)), None)

    def of_value(self, name: str, value: str) -> str | None:
        """For a word in the field `name`: an id, a path with perhaps a line, or a whole link."""
        if len(value) > _MAX_VALUE:
            return None
        if (is_unmistakable_id(value) or name in _FIELDS_OF_IDS) and (url := self.links.get(value)):
            return url
        if value.startswith(("[", "![")):
            link = next(links_in_line(value), None)
            found = link and self.of_link(link._replace(embedded=False))
            line = re.search(r"#L\d+(-L\d+)?", value)
            return found and found + (line[0] if line else "")
        is_path = name == "files" or "/" in value or "." in value.strip(".")
        return self.of_place(place) if is_path and (place := whole_place(value)) else None

    def of_place(self, place: Place) -> str | None:
        found = self._at(place.path, False) or self.of_path(place.path)
        return found and found + place.anchor

    def _at(self, path: str, embedded: bool) -> str | None:
        path = posixpath.normpath(path.lstrip("/"))
        if self.site is None or path.partition("/")[0] in (".", ".."):
            return None
        issue = None if embedded else self.site.issue_at(path)
        return issue or self.site.address(path, embedded=embedded)
