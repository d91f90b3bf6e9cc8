import hashlib

import pytest

from gitea_sync.core.fields.status import StatusSettings
from gitea_sync.core.identity.ids import natural_order
from gitea_sync.core.record import Record

# The canonical JSON is written out by hand, so these pin the recipe and not just the code.
VECTORS = [
    (Record("t", ""), '{"fields":{},"text":"","title":"t"}', "5844ea120a5b"),
    (
        Record(
            "bug-1: caf\u00e9",
            '## A\n"b"\t\\',
            {
                "status": "Won't Fix",
                "status_updated": "2026-01-01",
                "tags": ["b", "a", "b"],
                "assignees": ["@Kim"],
                "milestone": "",
                "files": ["z", "y"],
                "note": "",
                "meta": {"n": "01", "K": []},
            },
        ),
        '{"fields":{"assignees":["kim"],"files":["z","y"],"meta":{"K":[],"n":"01"},"note":"",'
        '"status":"wontfix","tags":["a","b"]},"text":"## A\\n\\"b\\"\\t\\\\",'
        '"title":"bug-1: caf\u00e9"}',
        "b7a416d1871e",
    ),
]


@pytest.mark.parametrize(("record", "canonical", "pinned"), VECTORS)
def test_the_hash_recipe(record, canonical, pinned):
    assert record.hash == hashlib.sha256(canonical.encode()).hexdigest()[:12] == pinned


def test_natural_order():
    ids = ["bug-10", "BUG-9", "bug-9.2", "bug-009.10", "a", "9" * 5000]
    assert sorted(ids, key=natural_order) == [
        ids[5],
        "a",
        "BUG-9",
        "bug-9.2",
        "bug-009.10",
        "bug-10",
    ]


@pytest.mark.parametrize(
    ("statuses", "on_close", "on_reopen"),
    [
        ([], "fixed", "open"),
        (["Done", "To Do", "In Progress", "In Progress"], "Done", "To Do"),
        (["wontfix", "wontfix", "resolved", "partial"], "resolved", "open"),
        (["scrapped", "todo"], "fixed", "todo"),
    ],
)
def test_default_statuses_come_from_the_folder(statuses, on_close, on_reopen):
    vocabulary = StatusSettings().vocabulary(statuses)
    assert (vocabulary.on_close, vocabulary.on_reopen) == (on_close, on_reopen)
