"""Find the bugs that are most like a few words, a stack trace or a whole report."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from heapq import nlargest
from itertools import chain
from typing import NamedTuple

from gitea_sync.core import search as terms
from gitea_sync.core.identity.ids import short_id
from gitea_sync.core.search import Document, Ranking, document, key_of_term, terms_in
from gitea_sync.files.comments import copy_name
from gitea_sync.local.scan import as_scanned, content_keys
from gitea_sync.local.tracker.bugs import Bug, Tracker
from gitea_sync.local.tracker.values import words_in
from gitea_sync.redaction import redact
from gitea_sync.state.cache import Cache, key_of, with_cache

_CANDIDATES = 200
_LONGEST_TITLE = 200
_TITLE_WORDS = 10
_SNIPPET = 160
_BEFORE = 25
_DATE = re.compile(r"\d{4}-\d\d-\d\d\S*( \d\d:\S+)?")


class Hit(NamedTuple):
    bug: Bug
    score: float
    """From 0 to 1."""
    snippet: str


def search(tracker: Tracker, query: str, among: Sequence[Bug], limit: int) -> list[Hit]:
    """The best first. The query's first line counts as its title."""
    query = query.encode(errors="replace").decode().strip()
    title, _, text = query.partition("\n")
    if len(title) > _LONGEST_TITLE:
        title = " ".join(title.split()[:_TITLE_WORDS])
        text = query.split(maxsplit=_TITLE_WORDS)[-1]
    asked = terms.weighed(title, text)
    documents, frequencies = with_cache(partial(_indexed, tracker))
    ranking = Ranking(document(asked), frequencies, len(documents))
    rough = [(ranking.estimate(documents[b.name]), b) for b in among if b.name in documents]
    candidates = [bug for estimate, bug in nlargest(max(_CANDIDATES, limit), rough) if estimate]
    scores = {bug: ranking.likeness(documents[bug.name]) for bug in candidates}
    # Whoever searches for an id wants that bug before those that mention it.
    scores |= {bug: 1.0 for bug in among if bug.id.lower() == query.lower()}
    # A term stands in its line letter for letter, except for a final `y` made from `ies`.
    wanted = {t.removesuffix("y"): ranking.query.get(key_of_term(t), 0) for t in sorted(asked)}
    best = sorted(scores, key=lambda bug: (-scores[bug], bug.name))[:limit]
    return [Hit(bug, scores[bug], _snippet(tracker, bug, wanted)) for bug in best]


def literally(tracker: Tracker, query: str, among: Sequence[Bug]) -> Iterator[Hit]:
    """For what is no term: part of a word, an operator, an error code."""
    wanted = _folded(" ".join(query.split()))
    for bug in among:
        if wanted in _folded("\n".join([*_lines(tracker, bug), bug.title])):
            yield Hit(bug, 0.0, _snippet(tracker, bug, {wanted: 1}))


def _indexed(tracker: Tracker, cache: Cache) -> tuple[dict[str, Document], Mapping[int, int]]:
    """Each bug's document by its name, and how many of them have each term."""
    project = tracker.project
    copies = content_keys(cache, project, "copies", [*tracker.folder.copies()])
    # A document is a bug with its comments, so it is made anew when either changes.
    bugs = {bug.content_key ^ copies.get(copy_name(bug.id), 0): bug for bug in tracker.bugs}
    documents, fresh = cache.get("documents", bugs), {}
    new = [key for key in bugs if key not in documents]
    for done, key in enumerate(new, 1):
        bug, copy_key = bugs[key], key ^ bugs[key].content_key
        comments = _comments(tracker, bug) if copy_key else []
        # The words of a file that was saved a moment ago must not be kept under its old key.
        data = as_scanned(project, bug.name, bug.content_key)
        if data is not None and (not copy_key or as_scanned(project, copy_name(bug.id), copy_key)):
            whole = [short_id(bug.id), bug.text_in(data), *comments, *_fields(bug).values()]
            fresh[key] = document(terms.weighed(redact(bug.short_title), redact("\n".join(whole))))
        tracker.progress("Indexing the bugs", done, len(new))
    cache.put("documents", fresh)
    documents |= fresh
    frequencies = _frequencies(cache, key_of("terms", tracker.folder.path, cache.today), documents)
    return {bugs[key].name: each for key, each in documents.items()}, frequencies


def _frequencies(cache: Cache, place: int, documents: Mapping[int, Document]) -> Mapping[int, int]:
    """Only what has come or gone since the last search is counted."""
    keys, stored = cache.one("folders", place) or ([], {})
    if (counted := set(keys)) != documents.keys():
        come = [each for key, each in documents.items() if key not in counted]
        gone = cache.get("documents", counted - documents.keys()).values()
        added, removed = (Counter(chain(*map(terms_in, some))) for some in (come, gone))
        stored = dict(Counter(stored) + added - removed)
        cache.put("folders", {place: ([*documents], stored)})
    return dict(stored)


def _comments(tracker: Tracker, bug: Bug) -> list[str]:
    return [comment["text"] for comment in tracker.thread(bug)[0]]


def _fields(bug: Bug) -> dict[str, str]:
    """Those that say something about the fault."""
    fields = ((name, ", ".join(words_in(value))) for name, value in bug.fields.items())
    return {
        k: words for k, words in fields if words and k != "status" and not _DATE.fullmatch(words)
    }


def _lines(tracker: Tracker, bug: Bug) -> list[str]:
    """All that a bug says below its title."""
    fields = (f"{name}: {words}" for name, words in _fields(bug).items())
    return "\n".join([tracker.text(bug), *_comments(tracker, bug), *fields]).split("\n")


def _snippet(tracker: Tracker, bug: Bug, wanted: Mapping[str, float]) -> str:
    """The line that has most of the query, or else the title."""

    def found(line: str) -> list[str]:
        return [*filter(_folded(line).__contains__, wanted)]

    best = max(["", *_lines(tracker, bug)], key=lambda line: sum(wanted[t] for t in found(line)))
    line = redact(" ".join(best.split()) or bug.title)  # A cut would leave part of a token.
    # A long line starts a little before its rarest term, so that this shows on a narrow terminal.
    at = _folded(line).find(max(found(line), key=wanted.__getitem__, default=""))
    start = line.rfind(" ", 0, at - _BEFORE) + 1 if at > 2 * _BEFORE else 0
    start = start if at - start <= 2 * _BEFORE else at - _BEFORE
    cut = line[start : start + _SNIPPET]
    return ("\u2026" if start else "") + cut + ("\u2026" if line[start + _SNIPPET :] else "")


def _folded(text: str) -> str:
    return terms.unaccented(text).casefold()
