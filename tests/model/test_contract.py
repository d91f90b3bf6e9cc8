"""What the state machine relies on, asked of the stand-in and of the real Gitea alike."""

from contextlib import closing

import pytest

from gitea_sync.credentials import Token
from gitea_sync.errors import RequestError
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.client import Client
from gitea_sync.gitea.shapes import timestamp
from tests.support.fake_gitea import REPO, FakeGitea
from tests.support.tracker import Tracker


@pytest.fixture(params=["real", "stand-in"])
def team(request, gitea):
    return Tracker.create(gitea) if request.param == "real" else Tracker(FakeGitea(), REPO)


@pytest.fixture
def api(team):
    server = team.gitea
    token = Token.of(server.sync_token, "the test")
    with closing(Client(server.url, token, getattr(server, "transport", None))) as client:
        yield Api(client, team.repo)


def test_the_repository_and_its_people(api):
    repository, _ = api.repository()
    assert (repository.writable, repository.has_issues, repository.archived) == (True, True, False)
    assert sorted(api.members()) == ["mate", "owner"]
    assert api.organisation_labels() == []
    assert api.comments() == api.comments_at_once() == []


def test_one_create_sets_everything(api):
    label, milestone = api.create_label("a", "ededed", exclusive=False), api.create_milestone("v1")
    values = {"title": " padded ", "body": " x\r\n\n", "closed": True, "assignees": ["mate"]}
    issue = api.create_issue({**values, "labels": [label.id, 99999], "milestone": milestone.id})
    assert (issue.number, issue.title, issue.body, issue.closed) == (1, "padded", " x\r\n\n", True)
    assert (issue.labels, issue.assignees, issue.milestone) == ((label,), ("mate",), milestone)
    assert issue.author == "owner"
    assert api.milestones() == [milestone]


def test_long_text_of_any_script_is_stored_exactly(api):
    for padding in range(4):
        body = "a" * padding + '\u2192x\U0001f600"\u00e9\n\u6f22' * 1500
        assert api.create_issue({"title": "t", "body": body}).body == body


def test_an_unknown_assignee_refuses_the_create(api):
    with pytest.raises(RequestError) as refusal:
        api.create_issue({"title": "t", "assignees": ["nobody"]})
    assert refusal.value.status == 422
    assert api.newest() == ([], 0)


def test_an_edit_changes_only_what_is_sent(api, team):
    milestone = api.create_milestone("v1")
    api.create_issue({"title": "t", "body": "b", "assignees": ["mate"], "milestone": milestone.id})
    team.edit(1, state="closed")
    issue = api.edit_issue(1, {"assignees": [], "milestone": 0})
    assert (issue.title, issue.body, issue.closed) == ("t", "b", True)
    assert (issue.assignees, issue.milestone) == ((), None)
    assert api.closer(1) == "mate"


def test_an_exclusive_label_pushes_out_its_sibling(api):
    high, low = (api.create_label(f"p/{n}", "ededed", exclusive=True) for n in ("high", "low"))
    loose = api.create_label("p/loose", "ededed", exclusive=False)
    api.create_issue({"title": "t", "labels": [high.id, loose.id]})
    assert api.add_labels(1, [low.id]) == (low, loose)
    api.remove_label(1, high.id)
    api.remove_label(1, loose.id)
    assert api.issue(1).labels == (low,)


def test_renaming_or_deleting_a_label_does_not_touch_its_issues(api, team):
    label = api.create_label("old", "ededed", exclusive=False)
    before = api.create_issue({"title": "t", "labels": [label.id]})
    team.call("PATCH", f"/labels/{label.id}", {"name": "new"})
    assert [found.name for found in api.issue(1).labels] == ["new"]
    team.call("DELETE", f"/labels/{label.id}")
    assert (api.issue(1).labels, api.issue(1).updated_at, api.labels()) == (
        (),
        before.updated_at,
        [],
    )


def test_listings_are_newest_first_capped_and_inclusive(api):
    created = [api.create_issue({"title": f"t{n}"}) for n in range(52)]
    assert [len(page) for page in api.issues()] == [50, 2]
    assert [issue.number for page in api.issues() for issue in page] == list(range(52, 0, -1))
    assert 52 in [issue.number for page in api.issues(created[-1].updated_at) for issue in page]
    assert list(api.issues("2999-01-01T00:00:00Z")) == [[]]
    assert timestamp(api.repository()[1]) >= created[-1].updated_at


def test_a_deleted_number_is_not_used_again(api, team):
    api.create_issue({"title": "t"})
    team.admin("DELETE", "/issues/1")
    assert api.issue(1) is None
    assert api.create_issue({"title": "t"}).number == 2
    assert api.newest()[1] == 1
