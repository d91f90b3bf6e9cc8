"""The clone in which branches sync."""

import pytest

from tests.support.branches import sync
from tests.support.driver import install


@pytest.fixture
def project(clone):
    """bug-1 is issue #1, the driver is set up, and the branch `topic` starts here."""
    install(clone)
    clone.add(
        1, status_updated="2026-01-01", status_note="new", occurrences=1, last_seen="2026-01-01"
    )
    sync(clone)
    clone.git("branch", "topic")
    return clone
