"""The sidebar's fields: what they want of an issue, what is an edit, and how they are stored."""

import json
from datetime import date, datetime, time, timedelta, timezone

import pytest

from gitea_sync.core.fields.labels import LabelRules
from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.sidebar import Sidebar
from gitea_sync.core.fields.sidebar.assignees import Assignees
from gitea_sync.core.fields.sidebar.due import Due
from gitea_sync.core.fields.status import Vocabulary
from gitea_sync.core.issue import Issue, Milestone
from gitea_sync.core.record import Record

BOUND = {
    "assignees": ["ann"],
    "milestone": 3,
    "assignee": ["owner", ["ann"]],
    "blocked_by": ["needs", [[2, "bug-2"]]],
    "due": ["until", "2030-01-01"],
}


class Catalog:
    def milestone_exists(self, milestone_id):
        return milestone_id != 9

    def assignable(self, login):
        return "Mate" if login.lower() == "@mate" else None


RULES = Rules(Vocabulary(), LabelRules(), Catalog())


def record(**fields):
    return Record("t", "", fields)


def keys_of(sidebar):
    return [field.key for field in sidebar.fields]


@pytest.mark.parametrize("key", ["assignees", "owner"])
def test_someone_who_has_left_stays_assigned_and_a_stranger_is_named(key):
    bug = record(**{key: ["@mate", "gone", "nobody"]})
    warned = []
    assert Assignees(key, ("Gone",)).wanted(bug, None, Catalog(), warned.append) == ("Gone", "Mate")
    assert warned == ["nobody cannot be assigned on Gitea"]


@pytest.mark.parametrize(
    ("was", "now", "edit"),
    [
        (5, Milestone(5, "renamed"), {}),
        (5, Milestone(6, "v2"), {"milestone": "v2"}),
        (5, None, {"milestone": ""}),
        (9, None, {}),
    ],
)
def test_a_renamed_or_deleted_milestone_is_no_edit(was, now, edit):
    before, issue = Sidebar.from_json({"milestone": was}), Issue(1, "t", "", milestone=now)
    assert before.edits(record(milestone="v1"), issue, RULES) == edit


@pytest.mark.parametrize("zone", ["Z", "+01:00", "-03:30", "+14:00", "-12:00"])
@pytest.mark.parametrize("shift", [-1, 0, 1])
def test_the_due_day_holds_though_summer_time_begins_or_ends(zone, shift):
    sent = datetime.fromisoformat(Due("due", "2030-03-14").request(zone)["due_date"])
    today = datetime.fromisoformat(f"2030-01-01T00:00:00{zone}").utcoffset()
    shown = sent.astimezone(timezone(today + timedelta(hours=shift)))
    assert (sent.time(), shown.date()) == (time(23, 59, 59), date(2030, 3, 14))


@pytest.mark.parametrize("stored", [{"assignees": [], "milestone": None}, BOUND])
def test_the_stored_form_is_written_as_it_was_read(stored):
    assert json.dumps(Sidebar.from_json(stored).to_json()) == json.dumps(stored)


@pytest.mark.parametrize("key", ["status", "assignees", "milestone", "gitea_issue", "Due", ""])
def test_a_marker_cannot_bind_a_key_that_has_another_meaning(key):
    with pytest.raises(ValueError, match="key of its own"):
        Sidebar.from_json({"due": [key, "2030-01-01"]})


def test_the_markers_key_wins_over_the_settings():
    keys = {"due": "deadline", "assignees": "assignee"}
    assert keys_of(Sidebar().in_force(keys)) == ["assignee", "milestone", "deadline"]
    assert Sidebar.from_json(BOUND).in_force(keys) == Sidebar.from_json(BOUND)


def test_a_private_key_is_not_bound():
    sidebar = Sidebar.from_json(BOUND).in_force({}, withheld=["owner", "until"])
    assert keys_of(sidebar) == ["assignees", "milestone", "needs"]
    assert (sidebar.to_json()["assignees"], sidebar.key_of("due")) == (("ann",), "")
