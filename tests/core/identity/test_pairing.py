"""Which issue a file is paired with, on a tracker that is plain data."""

from dataclasses import dataclass, field, replace

import pytest

from gitea_sync.core.body import parts, render
from gitea_sync.core.body.targets import Targets
from gitea_sync.core.identity.evidence import claimed_ids, pastes
from gitea_sync.core.identity.pairing import Held, Pairer
from gitea_sync.core.issue import Issue
from gitea_sync.core.marker.revisions import MAX_REVS, Lineage, advanced, rebuilt, rejoined
from gitea_sync.core.record import Record
from gitea_sync.core.state import State
from gitea_sync.core.sync_keys import SyncKeys
from tests.support.issues import RULES, Past, pushed, version

RECORD = Record("bug-1: it hangs", "The worker stops answering.", {"status": "open"})
OTHER = Record("bug-1: it leaks", "Memory grows all day long.", {"status": "open"})
FILE, ISSUE = pushed(RECORD, nonce=11)


@dataclass
class IssueLookup:
    issues: list
    history: Past = field(default_factory=Past)
    repo = "owner/repo"

    def issue(self, number):
        return next((issue for issue in self.issues if issue.number == number), None)

    def naming(self, bug_id):
        return [i.number for i in self.issues if bug_id in claimed_ids(i, parts.split(i.body))]

    def candidates(self, file):
        return self.naming(file.id)

    def unclaimed(self, file):
        return [issue.number for issue in self.issues]

    def is_member(self, login):
        return login != "stranger"

    vouches = is_member

    def has_pasted_marker(self, number):
        return False

    is_import = is_pull_request = has_pasted_marker

    def past(self, file, number):
        return self.history


def paired(file, *issues, **past):
    try:
        return Pairer(file, IssueLookup(list(issues), Past(**past)), RULES).pair()
    except Held as held:
        return held.state


def test_a_linked_file_needs_its_issue_to_exist_and_to_be_its_own():
    assert paired(FILE, ISSUE).issue == ISSUE
    assert paired(FILE) is State.MISSING
    assert paired(FILE, pushed(OTHER, nonce=22)[1]) is State.MISMATCH
    assert paired(FILE, replace(ISSUE, is_pull_request=True)) is State.MISMATCH


def test_the_revision_alone_proves_a_bug_that_was_rewritten_on_both_sides():
    pulled = version(OTHER, replace(FILE.keys, hash=OTHER.hash))
    assert paired(pulled, replace(ISSUE, title="Another title again")).issue.number == 1


def test_a_file_with_no_keys_is_new_or_known_or_a_clash_of_ids():
    assert paired(version(RECORD)) is None
    assert paired(version(RECORD), ISSUE).keys == SyncKeys()
    assert paired(version(OTHER), ISSUE) is State.DUPLICATE
    assert paired(version(RECORD), replace(ISSUE, author="stranger")) is State.DUPLICATE


def test_keys_that_an_edit_dropped_come_from_history():
    edited = version(replace(RECORD, text="Other words."))
    assert paired(edited, ISSUE, commits=[FILE, version(RECORD)]).keys == FILE.keys
    assert paired(version(OTHER), ISSUE, commits=[FILE]) is State.DUPLICATE


def test_a_new_id_with_no_keys_is_linked_only_where_the_old_file_has_gone():
    moved = version(replace(RECORD, title="task-4: it hangs"), bug_id="task-4")
    assert paired(moved, ISSUE) is State.DUPLICATE
    assert paired(moved, ISSUE, gone=[FILE]).keys == FILE.keys
    assert paired(version(OTHER, bug_id="task-4"), ISSUE, gone=[FILE]) is None


def test_a_file_that_once_linked_to_an_issue_is_not_new_however_it_has_changed():
    rewritten = replace(version(OTHER), id="task-4")
    renamed_elsewhere = pushed(RECORD, "bug-9")[1]
    assert paired(rewritten, renamed_elsewhere, commits=[FILE]) is State.DUPLICATE


def test_of_untouched_twins_the_older_wins_and_others_are_held():
    file, twin = pushed(RECORD, number=2, nonce=22)
    found = paired(file, ISSUE, twin)
    assert (found.issue, found.twins, found.keys.rev) == (ISSUE, (2,), FILE.keys.rev)
    assert paired(file, ISSUE, replace(twin, comments=1)) is State.DUPLICATE
    assert paired(file, replace(twin, number=1), twin) is State.DUPLICATE


@pytest.mark.parametrize(
    ("other", "found"),
    [
        (Issue(2, "Is it this?", ISSUE.body), [2]),
        (Issue(0, "An older report", ISSUE.body), [0]),
        (replace(ISSUE, number=2), [2]),
        (pushed(RECORD, number=2, nonce=22)[1], []),
    ],
)
def test_a_pasted_marker_is_told_from_a_twins(other, found):
    assert [*pastes([ISSUE, other], (), lambda number: ())] == found


def test_a_restored_server_never_gives_a_revision_again():
    backup = advanced(Lineage("bug-1", ""), nonce=5)
    lost, next_one = advanced(backup, nonce=1), advanced(advanced(backup, nonce=2), nonce=3)
    assert next_one.has_seen(backup.rev) and not next_one.has_seen(lost.rev)
    assert advanced(rejoined(next_one, lost.rev)).has_seen(lost.rev)


def test_revisions_from_before_the_markers_memory_are_taken_as_seen():
    lineage = Lineage("bug-1", "", rev=7)
    first = lineage = advanced(lineage, nonce=9)
    assert lineage.has_seen(3) and not lineage.has_seen(8)
    for nonce in range(MAX_REVS + 1):
        lineage = advanced(lineage, nonce=nonce)
    assert len(lineage.revs) == MAX_REVS and lineage.has_seen(first.rev)


def test_a_rebuilt_marker_has_not_seen_what_its_rebuilder_had_not():
    lineage = advanced(rebuilt("bug-1", "", 2_000_123))
    assert lineage.has_seen(2_000_123) and not lineage.has_seen(3_000_456)


@pytest.mark.parametrize("accent", ["\u00e9", "e\u0301"])
def test_a_footer_names_its_files_id_however_the_accents_are_written(accent):
    footer = render.frame(RECORD, RULES.vocabulary, Targets(f"bugs/caf{accent} 1.2.md"))[1]
    stripped = parts.Body(None, RECORD.text, tuple(footer))
    assert claimed_ids(Issue(1, "It hangs", ""), stripped) == ("caf\u00e9 1.2",)
