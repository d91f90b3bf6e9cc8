"""How a folder writes its bugs, learned from the latest of them."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, cached_property
from heapq import nlargest
from itertools import chain
from unicodedata import category

from gitea_sync.core.fields.prefixes import login_like, tag_like
from gitea_sync.core.identity.ids import natural_order, stem
from gitea_sync.core.mentions import composed
from gitea_sync.core.record import WORD_LISTS, Value, as_words, clean_text
from gitea_sync.errors import InvalidFileError
from gitea_sync.files import style
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.encoding import decode
from gitea_sync.files.folder import safe_stem
from gitea_sync.local.ids import numbering_of
from gitea_sync.local.screening import first_secret
from gitea_sync.local.tracker import sections
from gitea_sync.local.tracker.bugs import Tracker
from gitea_sync.local.tracker.values import words_in

_EXAMPLES = 25
_SLUG_LENGTH = 60
_TIME = re.compile(r"(\d{4}-\d\d-\d\d(?:([T ])\d\d:[\d:.]+)?)(Z|[+-]\d\d:?\d\d)?")


class Conventions:
    def __init__(self, tracker: Tracker) -> None:
        self.tracker, self.warn = tracker, tracker.warn
        self._now = datetime.now(UTC)
        self.values = cache(self._values)
        ids = [bug.id for bug in tracker.files]
        self._numbering = numbering_of(ids, tracker.settings.import_.prefix)

    @cached_property
    def examples(self) -> list[BugFile]:
        """The newest first. Imported bugs count only where there are no others."""
        bugs, found = self.tracker.bugs, []
        own = [bug for bug in bugs if self._numbering.parts(bug.id)]
        for bug in nlargest(_EXAMPLES, own or bugs, key=lambda bug: natural_order(bug.id)):
            with suppress(InvalidFileError):
                found.append(self.tracker.read(bug.name))
        return found

    @cached_property
    def template(self) -> str | None:
        """The name of the folder's TEMPLATE.md."""
        names = os.listdir(self.tracker.folder.path)
        return min((name for name in names if name.lower() == "template.md"), default=None)

    @cached_property
    def prompts(self) -> dict[str, str]:
        """What the template has under each heading."""
        with suppress(InvalidFileError):
            if self.template:
                source = clean_text(decode(self.tracker.folder.read(self.template))[0])
                return sections.of(clean_text(re.sub(r"(?s)\A---.*?\n---", "", source)))
        return {}

    @cached_property
    def public_examples(self) -> list[BugFile]:
        """Only these may give a new bug its keys and headings."""
        names = {file.name for file in self.examples}
        bugs = [bug for bug in self.tracker.bugs if bug.name in names and not bug.mark]
        bugs = self.tracker.unignored(bugs)
        # To learn whether a bug with no issue is private takes git's history.
        public = [bug for bug in bugs if bug.issue] or self.tracker.public(bugs)
        return [file for file in self.examples if any(bug.name == file.name for bug in public)]

    @cached_property
    def shape(self) -> sections.Shape:
        """The sections of the template, or else those of most examples that are public."""
        outlines = [sections.outermost(f.record.text.split("\n")) for f in self.public_examples]
        places = defaultdict[str, list[float]](list)
        for outline in outlines:
            for name, at in {section.name: at for at, section in enumerate(outline)}.items():
                places[name].append(at / len(outline))
        usual = [name for name, found in places.items() if 2 * len(found) > len(outlines)]
        usual.sort(key=lambda name: sum(places[name]) / len(places[name]))
        every = [section for each in outlines for section in each]
        return sections.Shape(
            list(self.prompts or usual),
            style.commonest((section.level for section in every), 2),
            style.commonest((s.body.start > s.start + 1 for s in every if s.body), False),
        )

    def usually(self, holds: Callable[[BugFile], object]) -> bool:
        return 2 * sum(bool(holds(file)) for file in self.examples) > len(self.examples)

    def key(self, name: str, typed: str = "") -> str:
        """How the folder spells a field's key."""
        keys = (file.entries[name].key for file in self.examples if name in file.entries)
        return style.commonest(keys, typed or name)

    def is_list(self, name: str) -> bool:
        values = (bug.fields.get(name) for bug in self.tracker.bugs)
        lists = (isinstance(value, list) for value in values if value not in (None, ""))
        return name in WORD_LISTS or style.commonest(lists, name == "related")

    def _values(self, name: str) -> dict[str, str]:
        """A field's values in the folder, by the form in which they are compared."""
        words = {w for bug in self.tracker.bugs for w in words_in(bug.fields.get(name))}
        return {self.tracker.compared(name, w): w for w in sorted(words)}

    def spelled(self, name: str, old: "Value | None", words: list[str]) -> list[str]:
        """Tags and logins with the sign that the bug's own have, or else those of the folder."""
        if name not in ("tags", "assignees", self.tracker.settings.fields.assignees):
            return words
        others = as_words(old) or [w for file in self.examples for w in file.record.words(name)]
        return [(tag_like if name == "tags" else login_like)(others, word) for word in words]

    def now(self, name: str, example: str = "", moment: datetime | None = None) -> str:
        """The present in UTC, in the form of `example`, or else of this field in other bugs.

        A `moment` stands for the present, and keeps its seconds even if they have only days.
        """
        words = chain([example], (bug.word(name) for bug in reversed(self.tracker.bugs)))
        match = next(filter(None, map(_TIME.fullmatch, words)), None)
        if not (match and match[2]):
            return f"{moment:%Y-%m-%dT%H:%M:%SZ}" if moment else f"{self._now:%Y-%m-%d}"
        text = (moment or self._now).strftime(f"%Y-%m-%d{match[2]}%H:%M:%S.%f")
        zone = "Z" if match[3] == "Z" else "+00:00" if match[3] else ""
        return text[: max(len(match[1]), text.index(".") if moment else 0)] + zone

    def file_name(self, head: str, title: str) -> str:
        """A new bug's file is named by its id, and by words from its title if the others are."""
        shapes, slugs = [], []
        for file in self.examples:
            if own := self._numbering.parts(stem(file.name)):
                # Whether the name spells the id in another case, and what follows the id.
                gap = own.rest.removesuffix(slug := own.rest.lstrip(" _-"))
                shapes.append((not file.id.startswith(own.prefix + own.count_digits), gap))
                slugs += [slug] if gap else []
        lowered, separator = style.commonest(shapes, (False, ""))
        # The name would outlast the title's correction, in a form that the check no longer knows.
        title = "" if first_secret(title) else title
        joint = max("-_ ", key="".join(slugs).count)
        words = "".join(c if category(c)[0] in "LMN" else " " for c in composed(title)).split()
        slug = joint.join(words).encode()[:_SLUG_LENGTH].decode(errors="ignore").strip(joint)
        slug = slug.lower() if style.commonest((s == s.lower() for s in slugs), True) else slug
        leaf = safe_stem(head.lower() if lowered else head)
        return f"{self._place()}{leaf}{separator + slug if separator and slug else ''}.md"

    def _place(self) -> str:
        """The subfolder that holds most open bugs, if they are not spread over many."""
        bugs = [bug for bug in self.tracker.bugs if not (self.tracker.is_closed(bug) or bug.mark)]
        places = Counter(bug.name[: bug.name.rfind("/") + 1] for bug in bugs)
        usual = (place for place, count in places.items() if 2 * count > len(bugs))
        return "" if "" in places else next(usual, "")
