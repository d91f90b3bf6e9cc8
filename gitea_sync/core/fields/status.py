"""Status words: which mean closed, and which a close or a reopen on Gitea becomes."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from gitea_sync.core.record import Record, word_key

OPEN_WORDS = (
    "open", "partial", "new", "to do", "backlog", "draft", "triage", "confirmed", "accepted",
    "planned", "proposed", "ready", "active", "assigned", "doing", "in progress", "wip",
    "investigating", "review", "in review", "testing", "blocked", "on hold", "pending",
    "waiting", "deferred", "needs info", "need more info", "reopened",
)  # fmt: skip
_DONE_WORDS = (
    "fixed", "closed", "done", "resolved", "completed", "complete", "finished", "implemented",
    "verified", "released", "shipped", "merged",
)  # fmt: skip
_DROPPED_WORDS = (
    "wontfix", "wont do", "duplicate", "invalid", "cancelled", "canceled", "withdrawn",
    "scrapped", "rejected", "declined", "abandoned", "dropped", "obsolete", "superseded",
    "archived", "not a bug", "not planned", "by design", "works for me", "cannot reproduce",
)  # fmt: skip
CLOSED_WORDS = _DONE_WORDS + _DROPPED_WORDS
_FRESH_WORDS = ("open", "new", "to do", "backlog")


def state_word(closed: bool) -> str:
    return "closed" if closed else "open"


@dataclass(frozen=True)
class Vocabulary:
    open: tuple[str, ...] = OPEN_WORDS
    closed: tuple[str, ...] = CLOSED_WORDS
    on_close: str = "fixed"
    on_reopen: str = "open"
    spellings: Mapping[str, str] = field(default_factory=dict)
    """How the folder writes each word, by `word_key`."""
    is_guess: bool = False
    """Neither a setting nor a closed bug has said what `on_close` is."""

    @cached_property
    def _closed(self) -> frozenset[str]:
        return frozenset(map(word_key, (*self.closed, self.on_close, "closed")))

    @cached_property
    def _known(self) -> frozenset[str]:
        return self._closed | set(map(word_key, (*self.open, self.on_reopen, "open", "")))

    def is_closed(self, status: str) -> bool:
        return word_key(status) in self._closed

    def knows(self, status: str) -> bool:
        return word_key(status) in self._known

    def default(self, closed: bool, record: Record | None = None) -> str:
        """The tools that call the key `state` know no word for a closed one but `closed`."""
        if closed and self.is_guess and record and "status" in record.named({"state"}):
            return "closed"
        return self.on_close if closed else self.on_reopen

    def is_default(self, status: str) -> bool:
        """Whether the issue's state says all that this status does."""
        defaults = (self.on_close, self.on_reopen, "open", "closed", "")
        return word_key(status) in map(word_key, defaults)

    def could_be_default(self, status: str) -> bool:
        """Whether other settings could have made this status of a plain close or reopen."""
        return word_key(status) in map(word_key, (*_DONE_WORDS, *_FRESH_WORDS))

    def spell(self, status: str) -> str:
        return self.spellings.get(word_key(status), status)


@dataclass(frozen=True)
class StatusSettings:
    open: tuple[str, ...] = OPEN_WORDS
    closed: tuple[str, ...] = CLOSED_WORDS
    on_close: str = ""
    on_reopen: str = ""

    def vocabulary(self, statuses: Iterable[str]) -> Vocabulary:
        """That of a folder. Defaults that are not set are its own commonest words."""
        counts = Counter(statuses)
        used = sorted(filter(None, counts), key=lambda word: (-counts[word], word))

        def commonest(words: Iterable[str], fallback: str) -> str:
            keys = set(map(word_key, words))
            return next((word for word in used if word_key(word) in keys), fallback)

        # A word that the user lists as open wins over the default list of closed ones.
        listed = self.open if self.open != OPEN_WORDS else ()
        claimed = set(map(word_key, (*listed, self.on_reopen)))
        closed = tuple(word for word in self.closed if word_key(word) not in claimed)
        # A plain close must never become "wontfix", however common that is.
        done_keys = set(map(word_key, _DONE_WORDS))
        done = [word for word in closed if word_key(word) in done_keys]
        on_reopen = self.on_reopen or commonest(_FRESH_WORDS, next(iter(self.open), "open"))
        on_close = self.on_close or commonest(done, "")
        if not on_close and on_reopen == "To Do" and "done" in map(word_key, done):
            on_close = "Done"  # Backlog.md has no column for `fixed`.
        is_guess = not on_close and "closed" in closed
        on_close = on_close or next(iter([*done, *closed]), "closed")
        spellings = {word_key(word): word for word in reversed(used)}
        return Vocabulary(self.open, closed, on_close, on_reopen, spellings, is_guess)
