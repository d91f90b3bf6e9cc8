"""What a bug can be found in, and what that finding rests on."""

from enum import StrEnum


class State(StrEnum):
    IN_SYNC = "in_sync"
    SKIPPED = "skipped"
    NEW = "new"
    LOCAL_CHANGED = "local_changed"
    REMOTE_CHANGED = "remote_changed"
    BOTH_CHANGED = "both_changed"
    REMOTE_ONLY = "remote_only"
    ORPHAN = "orphan"
    CONFLICT = "conflict"
    MISSING = "missing"
    MISMATCH = "mismatch"
    DUPLICATE = "duplicate"
    INVALID = "invalid"


HELD = frozenset([State.CONFLICT, State.MISSING, State.MISMATCH, State.DUPLICATE, State.INVALID])


class Basis(StrEnum):
    """What a verdict rests on."""

    BASE = "base"
    FIRST_CONTACT = "first_contact"
    NO_BASE = "no_base"
    FILE_AHEAD = "file_ahead"
    KEYS_DROPPED = "keys_dropped"
