"""An organisation's teams, whose rights differ from one unit of a repository to the next."""

import secrets

import httpx
import pytest

from gitea_sync.gitea.api import Api
from gitea_sync.gitea.client import Client
from gitea_sync.settings.credentials import Token
from tests.support.tracker import Tracker

pytestmark = pytest.mark.gitea


@pytest.fixture
def tracker(gitea):
    name = gitea.call("POST", "/orgs", {"username": f"o{secrets.token_hex(5)}"})["username"]
    return Tracker.create(gitea, name)


@pytest.fixture
def join(gitea, tracker, clone):
    """Makes the clone's token that of a user whose only access comes from such a team."""

    def join(**units):
        tracker.admin("PATCH", "", {"private": True})
        rights = {f"repo.{unit}": right for unit, right in units.items()}
        values = {"name": "team", "includes_all_repositories": True, "units_map": rights}
        route = f"/orgs/{tracker.repo.partition('/')[0]}/teams"
        team = gitea.call("POST", route, {**values, "permission": "read"})
        gitea.call("PUT", f"/teams/{team['id']}/members/stranger")
        clone.env["GITEA_SYNC_TOKEN"] = gitea.token("stranger")

    return join


def failed_checks(clone, code):
    checks = clone.json("doctor", code=code).json["checks"]
    return {check["name"]: check["message"] for check in checks if not check["ok"]}


@pytest.mark.parametrize("code", [{"code": "read"}, {}])
def test_write_on_issues_is_enough(clone, tracker, wire, join, code):
    join(issues="write", **code)
    assert failed_checks(clone, 0) == {}
    clone.add(1, severity="leak")
    clone.add(2)
    clone.run("sync")
    clone.replace('"open"', '"fixed"')
    clone.run("sync")
    assert (tracker.state(1), tracker.labels(1)) == ("closed", {"severity/leak"})
    clone.assert_idle()
    assert len(wire.requests) == 4
    assert "cannot write" not in clone.run("init").err


@pytest.mark.parametrize("pulls", ["read", "write"])
def test_write_on_code_is_not(linked, tracker, join, pulls):
    join(code="write", issues="read", pulls=pulls)
    assert "write access to Issues" in failed_checks(linked, 1)["access"]
    linked.replace("None yet.", "Local.")
    linked.add(2)
    before = tracker.issues(), linked.snapshot()
    assert "write access to Issues" in linked.run("sync", code=1).err
    assert (tracker.issues(), linked.snapshot()) == before
    linked.run("pull")


@pytest.mark.parametrize(("pulls", "created"), [("read", 0), ("write", 1)])
def test_a_first_push_without_the_right(clone, tracker, join, pulls, created):
    join(code="write", issues="read", pulls=pulls)
    clone.add(1)
    clone.add(2)
    assert "write access to Issues" in clone.run("push", code=1).err
    assert len(tracker.issues()) == created


def test_no_access_to_issues_is_named(clone, join):
    join(code="write")
    assert "access to Issues" in clone.run("status", code=1).err
    assert "access to Issues" in failed_checks(clone, 1)["access"]


@pytest.mark.parametrize(
    "answer",
    [
        httpx.Response(401),
        httpx.Response(302, headers={"Location": "/sign-on"}),
        httpx.Response(200, html="<html>Sign on</html>"),
    ],
)
def test_a_proxy_that_turns_away_the_request_without_a_token(clone, tracker, wire, answer):
    wire.fault = lambda request, forward: forward() if request.authorization else answer
    clone.add(1, severity="leak")
    assert "read:organization" in clone.run("push").err
    assert tracker.labels(1) == {"severity/leak"}


def test_another_repositorys_visibility(gitea, tracker):
    api = Api(Client(gitea.url, Token.of(gitea.sync_token, "the test")), "owner/other")
    owner, name = tracker.repo.split("/")
    tracker.admin("PATCH", "", {"name": f"{name}x"})
    assert (api.visibility(tracker.repo), api.visibility(f"{owner}/none")) == ("public", None)
    gitea.call("PATCH", f"/orgs/{owner}", {"visibility": "limited"})
    assert api.visibility(tracker.repo) == "limited"


def test_a_user_who_never_opened_an_issue_is_known_by_assignments(gitea, tracker):
    gitea.add_user(login := f"u{secrets.token_hex(5)}")
    tracker.admin("PUT", f"/collaborators/{login}", {"permission": "write"})
    api = Api(Client(gitea.url, Token.of(gitea.token(login), "the test")), tracker.repo)
    tracker.open("Shared", assignees=[login, "mate"])
    assert api.own_login() is None
    tracker.open("Theirs alone", assignees=[login])
    assert api.own_login() == login
