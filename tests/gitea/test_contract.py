"""What the tests rely on in the stand-in, asked of it and of the real Gitea alike."""

from contextlib import closing

import pytest

from gitea_sync.core.times import timestamp
from gitea_sync.errors import RequestError, UncertainWriteError
from gitea_sync.gitea import shapes
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.catalog import RepositoryCatalog
from gitea_sync.gitea.client import Client
from gitea_sync.gitea.timeline import last_close
from gitea_sync.settings.credentials import Token
from tests.support.fake_gitea import REPO, FakeGitea
from tests.support.tracker import Tracker


@pytest.fixture(params=[pytest.param("real", marks=pytest.mark.gitea), "stand-in"])
def team(request):
    if request.param == "real":
        return Tracker.create(request.getfixturevalue("real_gitea"))
    return Tracker(FakeGitea(), REPO)


@pytest.fixture
def api(team):
    server = team.gitea
    token = Token.of(server.sync_token, "the test")
    with closing(Client(server.url, token, getattr(server, "transport", None))) as client:
        yield Api(client, team.repo)


def new_label(api, name, *, exclusive):
    values = {"name": name, "color": "ededed", "exclusive": exclusive}
    return api.create(shapes.label, "labels", values)


def test_the_repository_and_its_people(api):
    repository, _ = api.repository()
    assert (repository.writable, repository.has_issues, repository.archived) == (True, True, False)
    assert repository.visibility == api.visibility(api.repo) == "public"
    assert repository.url == f"{api.client.url}/{api.repo}"
    assert api.client.send("GET", f"{api.path}/pulls").status_code == 404
    assert sorted(api.listing(shapes.login, f"{api.path}/assignees", key="login")) == [
        "mate",
        "owner",
    ]
    assert api.client.send("GET", "/repos/nobody/nothing").status_code == 404
    assert api.client.send("GET", f"{api.path}/teams").status_code == 405
    assert not RepositoryCatalog(api, list, print).is_member("stranger")
    assert api.version().startswith("1.") and "+gitea-" not in api.version()


def test_whose_token_it_is(api, team):
    assert api.client.send("GET", "/user").status_code == 403
    api.create_issue({"title": "t", "assignees": ["owner"]})
    assert api.own_login() == "owner"
    found = api.client.get("/repos/issues/search", {"assigned": "true", "state": "all"}).data
    assert found and all("owner" in [u["login"] for u in issue["assignees"]] for issue in found)


def test_one_create_sets_everything(api, team):
    label, milestone = (
        new_label(api, "a", exclusive=False),
        RepositoryCatalog(api, list, print).ensure_milestone("v1"),
    )
    values = {"title": " padded ", "body": " x\r\n\n", "closed": True, "assignees": ["mate"]}
    issue = api.create_issue({**values, "labels": [label.id, 99999], "milestone": milestone.id})
    assert (issue.number, issue.title, issue.body, issue.closed) == (1, "padded", " x\r\n\n", True)
    assert (issue.labels, issue.assignees, issue.milestone) == ((label,), ("mate",), milestone)
    assert issue.author == "owner" and team.issue(1)["assignee"]["login"] == "mate"
    assert api.listing(shapes.milestone, f"{api.path}/milestones") == [milestone]


def test_long_text_of_any_script_is_stored_exactly(api):
    for padding in range(4):
        body = "a" * padding + '\u2192x\U0001f600"\u00e9\n\u6f22' * 1500
        assert api.create_issue({"title": "t", "body": body}).body == body


def test_an_unknown_assignee_refuses_the_create(api):
    with pytest.raises(RequestError) as refusal:
        api.create_issue({"title": "t", "assignees": ["nobody"]})
    assert refusal.value.status == 422
    assert api.newest() == ([], 0)


def closer(api, number):
    return last_close(api, api.issue(number)).who


def test_an_edit_changes_only_what_is_sent(api, team):
    milestone = RepositoryCatalog(api, list, print).ensure_milestone("v1")
    api.create_issue({"title": "t", "body": "b", "assignees": ["mate"], "milestone": milestone.id})
    team.edit(1, state="closed")
    issue = api.edit_issue(1, {"assignees": [], "milestone": 0})
    assert (issue.title, issue.body, issue.closed) == ("t", "b", True)
    assert (issue.assignees, issue.milestone) == ((), None)
    assert closer(api, 1) == "mate"


def test_an_exclusive_label_pushes_out_its_sibling(api):
    high, low = (new_label(api, f"p/{n}", exclusive=True) for n in ("high", "low"))
    loose = new_label(api, "p/loose", exclusive=False)
    api.create_issue({"title": "t", "labels": [high.id, loose.id]})
    assert api.add_labels(1, [low.id]) == (low, loose)
    api.remove_label(1, high.id)
    api.remove_label(1, loose.id)
    assert api.issue(1).labels == (low,)


def test_renaming_or_deleting_a_label_does_not_touch_its_issues(api, team):
    label = new_label(api, "old", exclusive=False)
    before = api.create_issue({"title": "t", "labels": [label.id]})
    team.call("PATCH", f"/labels/{label.id}", {"name": "new"})
    assert [found.name for found in api.issue(1).labels] == ["new"]
    team.call("DELETE", f"/labels/{label.id}")
    assert (
        api.issue(1).labels,
        api.issue(1).updated_at,
        api.listing(shapes.label, f"{api.path}/labels"),
    ) == (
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


def test_comments_are_stored_exactly_and_listed_oldest_first(api, team):
    assert api.comments() == []
    for title in ("one", "two"):
        team.open(title)
    said = [(2, " first\r\n\n"), (1, "second \u2192"), (2, "third")]
    ids = [team.comment(number, words) for number, words in said]
    team.edit(2, state="closed", title="renamed")

    listed = api.comments()
    assert [(c.id, c.issue, c.body) for c in listed] == [
        (comment_id, *rest) for comment_id, rest in zip(ids, said, strict=True)
    ]
    assert {comment.author for comment in listed} == {"mate"}
    assert listed[0].url.endswith(f"/{team.repo}/issues/2#issuecomment-{ids[0]}")
    assert api.comments_on(2) == [listed[0], listed[2]]
    assert [api.issue(number).comments for number in (1, 2)] == [1, 2]

    team.admin("DELETE", "/issues/2")
    assert api.comments() == [listed[1]]


def test_an_empty_comment_is_refused(api, team):
    team.open("t")
    comment = team.comment(1, "words")
    for method, path in [("POST", "1/comments"), ("PATCH", f"comments/{comment}")]:
        route = f"/repos/{team.repo}/issues/{path}"
        with pytest.raises(RequestError) as refusal:
            api.client.write(method, route, {"body": ""}, repeatable=False)
        assert refusal.value.status == 422
    assert [found.body for found in api.comments()] == ["words"]


def test_the_comments_of_a_missing_issue_are_a_server_error_and_no_404(api, team):
    route = f"/repos/{team.repo}/issues/1/comments"
    with pytest.raises(RequestError, match=r"500 .* issue does not exist"):
        api.client.get(route)
    with pytest.raises(UncertainWriteError, match=r"500 .* issue does not exist"):
        api.client.write("POST", route, {"body": "words"}, repeatable=False)


def test_only_a_new_comment_moves_its_issue_and_since_shows_no_deletion(api, team):
    for title in ("edited", "deleted", "commented", "saved unchanged"):
        team.open(title)
    edited, deleted, same = (team.comment(number, "words") for number in (1, 2, 4))
    before = [api.issue(number).updated_at for number in (1, 2, 3, 4)]
    team.next_second()
    team.call("PATCH", f"/issues/comments/{edited}", {"body": "other words"})
    team.call("PATCH", f"/issues/comments/{same}", {"body": "words"})
    team.call("DELETE", f"/issues/comments/{deleted}")
    added = team.comment(3, "words")

    after = [api.issue(number) for number in (1, 2, 3, 4)]
    moved = [issue.updated_at > old for issue, old in zip(after, before, strict=True)]
    assert moved == [False, False, True, False]
    assert [issue.comments for issue in after] == [1, 0, 1, 1]
    (changed,) = api.comments_on(1)
    assert changed.body == "other words" and changed.updated_at > changed.created_at
    assert [comment.id for comment in api.comments(changed.updated_at)] == [edited, added]
    assert team.call("GET", f"/issues/4/comments?since={changed.updated_at}") == []
    assert api.comments("2999-01-01T00:00:00Z") == []
    with pytest.raises(RequestError) as refusal:
        api.client.get(f"/repos/{team.repo}/issues/comments/{deleted}")
    assert refusal.value.status == 404


def test_comments_are_paged_only_for_the_repository_and_only_if_a_page_is_named(api, team):
    team.open("t")
    ids = [team.comment(1, f"comment {n}") for n in range(52)]

    def listed(path, **query):
        reply = api.client.get(f"/repos/{team.repo}/issues/{path}", query)
        assert reply.total == 52
        return [comment["id"] for comment in reply.data]

    assert listed("comments", limit=2) == ids
    assert listed("comments", limit=2, page=2) == ids[2:4]
    assert listed("comments", limit=99, page=1) == ids[:50]
    assert listed("comments", limit=50, page=3) == []
    assert listed("1/comments", limit=2, page=2) == ids
    assert [comment.id for comment in api.comments()] == ids


def test_the_timeline_keeps_old_titles_but_no_old_text(api, team):
    team.open("first", "text")
    team.edit(1, title="first", body="other text")
    assert not team.call("GET", "/issues/1/timeline")
    team.edit(1, title="second")
    team.comment(1, "kept")
    team.call("DELETE", f"/issues/comments/{team.comment(1, 'deleted')}")
    api.edit_issue(1, {"title": "third", "state": "closed"})
    team.edit(1, state="open")

    events = team.call("GET", "/issues/1/timeline")
    assert [
        (e["type"], e["user"]["login"], e["old_title"], e["new_title"], e["body"]) for e in events
    ] == [
        ("change_title", "mate", "first", "second", ""),
        ("comment", "mate", "", "", "kept"),
        ("change_title", "owner", "second", "third", ""),
        ("close", "owner", "", "", ""),
        ("reopen", "mate", "", "", ""),
    ]
    assert team.call("GET", "/issues/1/timeline?limit=2") == events
    assert team.call("GET", "/issues/1/timeline?limit=2&page=2") == events[2:4]


def test_the_timeline_has_each_label_until_it_is_deleted(api, team):
    high, low = (new_label(api, f"p/{n}", exclusive=True) for n in ("high", "low"))
    api.create_issue({"title": "t", "labels": [high.id]})
    team.label(1, "p/low")
    team.unlabel(1, "p/low")

    def events():
        found = team.call("GET", "/issues/1/timeline")
        return [(e["type"], e["user"]["login"], e["label"]["name"], e["body"]) for e in found]

    of_high = [("label", "owner", "p/high", "1"), ("label", "mate", "p/high", "")]
    assert events() == [*of_high, ("label", "mate", "p/low", "1"), ("label", "mate", "p/low", "")]
    team.call("DELETE", f"/labels/{low.id}")
    assert events() == of_high
    exists = RepositoryCatalog(api, list, print).label_exists
    assert exists(high.id, 1) and not exists(low.id, 1)


def test_an_issue_that_is_created_closed_has_a_closer(api):
    api.create_issue({"title": "t", "closed": True})
    assert closer(api, 1) == "owner"


def test_a_due_date_is_set_moved_and_cleared(api):
    assert api.create_issue({"title": "t", "due_date": "2026-03-14T12:00:00Z"}).due != ""
    moved = api.edit_issue(1, {"due_date": f"2026-03-15T23:59:59{api.repository()[0].zone}"})
    assert moved.due[:10] in ("2026-03-15", "2026-03-16")  # Summer time may begin in between.
    assert api.edit_issue(1, {"title": "u"}).due == moved.due
    assert api.edit_issue(1, {"unset_due_date": True}).due == ""


def test_dependencies_refuse_little_and_stop_a_close(api, team):
    for _ in range(3):
        api.create_issue({"title": "t"})
    api.set_blocker(1, 2, blocks=True)
    for number, blocker, add in ((1, 2, True), (2, 1, True), (1, 3, False)):
        with pytest.raises(UncertainWriteError):
            api.set_blocker(number, blocker, blocks=add)
    api.set_blocker(2, 3, blocks=True)
    api.set_blocker(3, 1, blocks=True)
    assert [api.blockers(n) for n in (1, 2, 3, 9)] == [(2,), (3,), (1,), None]

    with pytest.raises(RequestError) as refusal:
        api.edit_issue(1, {"state": "closed", "due_date": "2026-03-14T12:00:00Z"})
    assert refusal.value.status == 412 and api.issue(1).due
    api.set_blocker(1, 2, blocks=False)
    assert api.edit_issue(1, {"state": "closed"}).closed
    api.set_blocker(1, 2, blocks=True)
    team.admin("DELETE", "/issues/2")
    assert api.blockers(1) == ()
