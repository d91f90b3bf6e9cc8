"""The main scenarios, and each known difference, on the servers that dev/profiles.py imitates."""

import httpx
import pytest

from dev.profiles import PROFILES


def comment_count(clone, number=1):
    return clone.read(f"comments/bug-{number}.md").count("Remark ")


@pytest.mark.parametrize("profile", PROFILES)
def test_a_bugs_life(clone, tracker, wire, profile):
    clone.add(1, severity="leak", milestone="v1", assignees=["mate"])
    clone.add(2)
    clone.replace("worker 2 hangs", "\u00e9" * 200, 2)
    clone.run("sync")
    assert tracker.labels(1) == {"severity/leak"} and len(tracker.issues()) == 2

    tracker.replace(1, "stops answering", "stalls")
    tracker.edit(2, state="closed")
    tracker.comment(1, "Remark 1.")
    tracker.open("From the web")
    clone.replace("None yet.", "Local.")
    assert clone.json("sync").bug("bug-2")["message"] == "closed by mate"
    assert "stalls" in clone.read() and "Local." in tracker.body(1)
    assert clone.record(2).status == "fixed" and clone.record(2).title.endswith("\u00e9" * 200)
    assert comment_count(clone) == 1 and clone.path("issue-3.md").exists()
    clone.assert_idle()
    clone.assert_idle()
    assert len(wire.requests) == 4 or profile == "codeberg"
    clone.forget()
    clone.assert_idle()

    tracker.replace(1, "Local.", "Theirs.")
    clone.replace("Local.", "Ours.")
    assert clone.json("sync", code=3).bug()["state"] == "conflict"
    clone.run("resolve", "bug-1", "--local")
    assert "Ours." in tracker.body(1)
    assert "only Gitea 1.25 is tested" in clone.run("doctor").out


@pytest.mark.parametrize("profile", ["forgejo"])
def test_comments_and_timelines_that_are_paged(linked, tracker, wire, profile, monkeypatch):
    monkeypatch.setattr("gitea_sync.sync.mirror.issues.FEW_COMMENTS", 50)
    linked.add(2)
    linked.run("sync")
    for number in range(35):
        tracker.comment(1, f"Remark {number}.")
    tracker.comment(2, "Remark 0.")
    for _ in range(2):
        linked.run("sync", "--commit")
        assert (comment_count(linked), comment_count(linked, 2)) == (35, 1)

    ids = [tracker.comment(1, f"Remark {number}.") for number in range(35, 55)]
    tracker.edit(1, state="closed")
    assert linked.json("sync", "--commit").bug()["message"] == "closed by mate"
    assert (comment_count(linked), comment_count(linked, 2)) == (55, 1)

    # The comments have just been written, so the server is made to take them for old ones.
    def as_if_later(request, forward):
        if "/issues/comments?since" in request.path:
            request.path = request.path.replace("since=2", "since=3")
        return forward()

    wire.fault = as_if_later
    linked.assert_idle()
    assert len(wire.requests) == 4
    tracker.admin("DELETE", f"/issues/comments/{ids[-1]}")
    linked.run("sync", "--full")
    assert (comment_count(linked), comment_count(linked, 2)) == (54, 1)


@pytest.mark.parametrize("forgets", [False, True])
def test_a_listing_that_leaves_out_a_comment_removes_nothing(linked, tracker, wire, forgets):
    def leave_out(request, forward):
        if "/issues/comments" in request.path:
            return httpx.Response(200, json=[], headers={"X-Total-Count": "0"})
        return forward()

    tracker.comment(1, "Remark 1.")
    linked.run("sync")
    if forgets:
        linked.forget()
    wire.fault = leave_out
    linked.assert_idle()


@pytest.mark.gitea
@pytest.mark.parametrize("profile", [None, "forgejo"])
def test_the_comments_of_a_deleted_issue_are_missing_and_no_fault(linked, tracker, profile):
    tracker.comment(1, "Remark 1.")
    linked.run("sync")
    tracker.admin("DELETE", "/issues/1")
    result = linked.json("sync", code=3)
    assert result.bug()["state"] == "missing" and "error" not in result.json
    assert comment_count(linked) == 1


@pytest.mark.parametrize("profile", ["gitea-1.26"])
def test_a_web_edit_just_before_our_write_is_merged(linked, tracker, wire, profile):
    statuses = []

    def edit_first(request, forward):
        if not request.is_write:
            return forward()
        if not statuses:
            tracker.replace(1, "stops answering", "stalls")
        statuses.append((response := forward()).status_code)
        return response

    linked.replace("None yet.", "Local.")
    wire.fault = edit_first
    linked.run("sync")
    assert statuses == [409, 201]
    assert all("stalls" in text and "Local." in text for text in (tracker.body(1), linked.read()))


@pytest.mark.parametrize("profile", ["forgejo"])
def test_a_refusal_that_quotes_the_token(clone, profile):
    token = clone.env["GITEA_SYNC_TOKEN"] = "0123456789abcdef" * 2
    result = clone.run("sync", "--verbose", code=1)
    assert "does not accept the token" in result.err and token not in result.out + result.err


@pytest.mark.gitea
def test_a_refused_upload_is_explained_and_the_others_go_on(linked, tracker, wire):
    for name in ("huge.log", "small.log"):
        (linked.root / name).write_text(name)
    wire.fault = lambda request, go: httpx.Response(413) if "huge" in request.path else go()
    error = linked.run("attach", "bug-1", "huge.log", "small.log", code=1).err
    assert "huge.log: it is too large" in error
    assert [file["name"] for file in tracker.issue(1)["assets"]] == ["small.log"]


@pytest.mark.gitea
@pytest.mark.parametrize(
    ("name", "limits", "cause"),
    [
        ("crash.c", None, "takes only "),
        ("big.log", {"max_size": 1}, "at most 1 MB"),
        ("big.log", {"enabled": False}, "turned off"),
    ],
)
def test_a_file_that_the_server_would_refuse_stops_all(linked, tracker, wire, name, limits, cause):
    def with_limits(request, forward):
        reply = forward()
        is_asked = limits and request.path.endswith("/settings/attachment")
        return httpx.Response(200, json=reply.json() | limits) if is_asked else reply

    fine = "At 10.00\u202fAM.log"  # As macOS names a screenshot.
    (linked.root / name).write_text("text\n" * 220_000 if limits else "int")
    (linked.root / fine).write_text("text")
    wire.fault = with_limits
    assert cause in linked.run("attach", "bug-1", fine, name, code=2).err
    assert cause in linked.run("comment", "bug-1", "-m", "See.", "--attach", name, code=2).err
    assert not tracker.issue(1)["assets"] and not tracker.issue(1)["comments"]
    wire.fault = lambda request, forward: forward()
    linked.run("attach", "bug-1", fine)
    assert [file["name"] for file in tracker.issue(1)["assets"]] == [fine]


@pytest.mark.gitea
def test_an_external_tracker_is_named(linked, tracker, gitea):
    values = {
        "external_tracker_url": "https://tracker.example.com",
        "external_tracker_style": "numeric",
    }
    tracker.admin("PATCH", "", {"has_issues": True, "external_tracker": values})
    assert "external issue tracker" in linked.run("sync", code=1).err


@pytest.mark.parametrize("title", ["null", "~"])
@pytest.mark.parametrize("before", [{}, {"milestone": "v1"}])
def test_a_milestone_with_a_name_that_yaml_takes_for_none(clone, tracker, title, before):
    clone.add(1, **before)
    clone.run("push")
    tracker.edit(1, milestone=tracker.call("POST", "/milestones", {"title": title})["id"])
    clone.run("sync")
    for old, new in (("None yet.", "Once."), ("Once.", "Twice.")):
        clone.replace(old, new)
        clone.run("sync")
        assert tracker.issue(1)["milestone"]["title"] == title and new in tracker.body(1)
    clone.assert_idle()
