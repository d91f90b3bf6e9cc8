"""A bug file in one row: all that commands need of it, unless they show its text or change it."""

import json
from collections.abc import Collection
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gitea_sync.core.code.hashes import hashes_in, typed_fixes
from gitea_sync.core.identity.ids import short_id
from gitea_sync.core.record import Value, as_word, clean_text, digest
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.files.encoding import decode
from gitea_sync.files.oneline import unfold_body

if TYPE_CHECKING:
    from gitea_sync.files.bugfile import BugFile


class _Row(NamedTuple):
    name: str
    id: str
    hash: str | None = None
    status: str = ""
    issue: int | None = None
    synced_status: str | None = None
    synced_hash: str | None = None
    rev: int | None = None
    opted_out: bool = False
    error: str | None = None
    """`LINE: cause; remedy`, for an invalid file. Its id and issue are then best guesses."""
    title: str = ""
    fields_json: str = "{}"
    content_key: int = 0
    """It stands for all that the row follows from."""
    text_length: int = 0
    """The text is the end of the file, so this finds it again with no parsing."""
    folded_at: int = 0
    """Where the body starts, if the file is all on one line."""
    typed_fixes: tuple[str, ...] = ()
    """The words that may be the hashes of its fixes."""
    mark: str = ""
    text_hash: str = ""
    stray_status: str = ""
    """The status that only its text or its folder gives, and that is not read."""
    unsendable: str | None = None
    """`LINE: cause; remedy` for a secret or a conflict, else empty. Only `check` looks for one."""


class FileSummary(_Row):
    """Its fields are decoded on first use."""

    @staticmethod
    def of(file: "BugFile", private: Collection[str] = (), content_key: int = 0) -> "FileSummary":
        keys, record = file.keys, file.record
        return FileSummary(
            name=file.name,
            id=file.id,
            hash=record.without(private).hash,
            status=record.status,
            issue=keys.issue,
            synced_status=keys.status,
            synced_hash=keys.hash,
            rev=keys.rev,
            opted_out=file.opted_out,
            title=record.title,
            fields_json=json.dumps(record.fields),
            content_key=content_key,
            text_length=len(record.text),
            folded_at=file.front.body_start if file.front and file.is_folded else 0,
            typed_fixes=typed_fixes(record),
            mark=file.mark,
            text_hash=record.text and digest(record.text),
        )

    @property
    def keys(self) -> SyncKeys:
        return SyncKeys(self.issue, self.synced_status, self.synced_hash, self.rev)

    @cached_property
    def fields(self) -> dict[str, Value]:
        fields: dict[str, Value] = json.loads(self.fields_json)
        return fields

    @property
    def short_title(self) -> str:
        """The title less the id that many folders put before it."""
        return self.title.removeprefix(f"{self.id}: ")

    @property
    def traits(self) -> list[str]:
        """What the bug may be known by later: its name and id, and then its title and text."""
        parts = self.name, short_id(self.id), self.short_title, self.text_hash
        return [digest(f"{place} {part}") for place, part in enumerate(parts) if part]

    def word(self, name: str) -> str:
        return as_word(self.fields.get(name))

    def without(self, private: Collection[str]) -> "FileSummary":
        fields = {name: value for name, value in self.fields.items() if name not in private}
        noted = hashes_in(self.word("status_note")) if "status_note" in private else ()
        fixes = tuple(word for word in self.typed_fixes if word not in noted)
        return self._replace(fields_json=json.dumps(fields), typed_fixes=fixes)

    def text_in(self, data: bytes) -> str:
        """The bug's text, given the bytes that this row was made from."""
        body = decode(data)[0] if self.text_length else ""
        body = unfold_body(body[self.folded_at :]) if self.folded_at else body
        return clean_text(body)[-self.text_length :]
