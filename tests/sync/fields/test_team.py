"""The team's side: links, comments, new issues, assignees, milestones and labels."""

import base64
import json

import httpx
import pytest

from tests.support import bugs


def rendered(tracker, number):
    request = {"Mode": "comment", "Context": f"/{tracker.repo}", "Text": tracker.body(number)}
    return tracker.gitea.admin.post("/markup", json=request).text


def link(tracker, number):
    return f'href="{tracker.gitea.url}/{tracker.repo}/issues/{number}"'


@pytest.mark.gitea
def test_ids_become_links_even_to_later_issues(clone, tracker):
    clone.add(1, related=["bug-2"], text="Like bug-3, not `bug-3` or logs/bug-3.txt.")
    clone.add(2)
    clone.run("push")
    assert link(tracker, 2) in rendered(tracker, 1)
    before = clone.read()
    clone.add(3)
    clone.run("push")
    assert rendered(tracker, 1).count(link(tracker, 3)) == 1
    clone.forget()
    clone.assert_idle()

    tracker.replace(1, ", not", " (fixed), not")
    clone.forget()
    clone.run("pull")
    assert bugs.changed_lines(before, clone.read()) == [
        "Like bug-3 (fixed), not `bug-3` or logs/bug-3.txt."
    ]


@pytest.mark.gitea
def test_technical_prose_is_shown_whole_and_refers_to_nothing(linked, tracker):
    text = "--sim=<file>, vector<int>, <b>bold</b>\n\n#1 0x55 in main\n\n- [ ] #1 first step"
    linked.add(2, text=text)
    linked.run("push")
    page = rendered(tracker, 2)
    assert "--sim=&lt;file&gt;, vector&lt;int&gt;, <b>bold</b>" in page
    assert "/issues/1" not in page
    assert not tracker.call("GET", "/issues/1/timeline")


@pytest.mark.gitea
def test_no_field_breaks_out_of_its_place(clone, tracker):
    evil = "--> </details></ul>\n\n# big\n<!-- ``` <img src=x>"
    clone.add(1, status_note=evil, timestamp=evil, related=[evil], files=[evil], **{"<k>": evil})
    clone.run("push")
    page = rendered(tracker, 1)
    assert "<h1" not in page and "<img" not in page and "gitea-sync" not in page
    assert page.count("</details>") == 1 and "None yet." in page
    clone.assert_idle()


@pytest.mark.gitea
def test_the_footer_links_to_a_file_that_is_in_the_repository(clone, tracker):
    tracker.admin("POST", "/contents/bugs/bug-1.md", {"content": base64.b64encode(b"x").decode()})
    clone.add(1)
    clone.add(2)
    clone.run("push")
    assert f"/{tracker.repo}/src/branch/main/bugs/bug-1.md" in tracker.body(1)
    assert "<sub>Synced from bugs/bug-2.md</sub>" in tracker.body(2)


@pytest.mark.parametrize("few", [100, 10])
def test_sixty_comments_are_followed(linked, tracker, wire, monkeypatch, few, profile):
    monkeypatch.setattr("gitea_sync.sync.mirror.issues.FEW_COMMENTS", few)
    bug = linked.snapshot()[linked.path()]
    ids = [tracker.comment(1, f"# note {n}\r\nsecond line") for n in range(60)]
    for _ in range(5):
        linked.run("sync")
    copy = linked.read("comments/bug-1.md")
    assert copy.count("> # note") == copy.count("## mate, [") == 60
    assert f"#issuecomment-{ids[0]})" in copy and "\r" not in copy
    linked.assert_idle()
    asked = [request.path for request in wire.requests if "comments" in request.path]
    if profile == "codeberg":
        asked = set(asked)  # A request that its rate limit refuses is sent again.
    assert len(asked) == 2  # They are all recent, and fill two pages.

    tracker.call("PATCH", f"/issues/comments/{ids[0]}", {"body": "edited"})
    tracker.call("DELETE", f"/issues/comments/{ids[1]}")
    linked.run("sync")
    copy = linked.read("comments/bug-1.md")
    assert "> edited" in copy and copy.count("> # note") == 58
    assert linked.snapshot()[linked.path()] == bug


def test_a_copy_goes_with_the_last_comment_and_spares_other_files(linked, tracker):
    comment = tracker.comment(1, "Hello")
    linked.run("pull")
    tracker.call("DELETE", f"/issues/comments/{comment}")
    linked.run("pull")
    assert not linked.path("comments/bug-1.md").exists()
    linked.write("comments/bug-1.md", "my own notes")
    tracker.comment(1, "Again")
    assert "not a copy" in linked.run("pull").err
    assert linked.read("comments/bug-1.md") == "my own notes"


def test_a_members_issue_is_imported_alike_on_every_clone(clone, tracker):
    clone.write(
        1, "---\nid: bug-1\ntitle: T\nstate: To Do\nlabels:\n  - a\ncreated: 2020-01-01\n---\n"
    )
    clone.run("push")
    clone.commit()
    other = clone.another()
    labels = [tracker.label_id("priority/high"), tracker.label_id("ui")]
    number = tracker.open("Crash: on save", "It dies.\r\n\r\n- [ ] why", labels=labels)
    clone.wire.requests.clear()
    assert clone.json("sync").bug("issue-2")["action"] == "imported"
    other.run("pull")
    assert clone.wire.writes == []
    assert clone.read("issue-2.md") == other.read("issue-2.md")
    assert bugs.without_keys(clone.read("issue-2.md")) == (
        '---\nid: issue-2\ntitle: "Crash: on save"\nstate: To Do\nlabels:\n  - ui\n'
        f"created: {tracker.issue(number)['created_at'][:10]}\npriority: high\n---\n\n"
        "It dies.\n\n- [ ] why\n"
    )
    clone.assert_idle()
    clone.assert_idle()
    assert len(clone.wire.requests) == 4


@pytest.mark.parametrize("has_state", [True, False])
def test_an_imported_issue_syncs_like_any_other(clone, tracker, has_state):
    tracker.open("Crash", "It dies.\n\nAlways.", labels=[tracker.label_id("ui")])
    clone.run("sync")
    tracker.unlabel(1, "ui")
    tracker.edit(1, state="closed")
    if not has_state:
        clone.forget()
    clone.run("sync")
    assert clone.record("issue-1.md").fields == {"status": "fixed", "tags": []}
    clone.replace("Always.", "Sometimes.", "issue-1.md")
    if not has_state:
        clone.forget()
    clone.run("sync")
    assert tracker.issue(1)["title"] == "Crash" and "It dies.\n\nSometimes." in tracker.body(1)
    clone.assert_idle()


def test_an_imported_file_that_is_deleted_stays_deleted(clone, tracker):
    tracker.open("Crash")
    clone.run("sync")
    clone.commit()
    clone.path("issue-1.md").unlink()
    for _ in range(2):
        assert clone.json("sync").bug("issue-1")["state"] == "orphan"
        clone.forget()


def test_other_peoples_issues_wait_to_be_asked_for(clone, tracker):
    tracker.open("Buy now", user="stranger")
    tracker.open("Long closed", closed=True)
    result = clone.json("sync")
    assert [(bug["state"], bug["action"]) for bug in result.json["bugs"]] == [("remote_only", None)]
    clone.assert_idle()
    assert len(clone.wire.requests) == 4
    clone.run("pull", "#1")
    assert clone.record("issue-1.md").title == "Buy now"


def test_assignees_and_the_milestone_go_both_ways(clone, tracker):
    clone.add(1, assignees=["@Mate", "nobody"], milestone="v1")
    assert "nobody cannot be assigned" in clone.run("push").err
    issue = tracker.issue(1)
    assert (issue["assignee"]["login"], issue["milestone"]["title"]) == ("mate", "v1")
    clone.assert_idle()

    v2 = tracker.call("POST", "/milestones", {"title": "v2"})["id"]
    tracker.edit(1, assignees=["owner"], milestone=v2)
    clone.run("sync")
    fields = clone.record().fields
    assert (fields["assignees"], fields["milestone"]) == (["nobody", "owner"], "v2")
    clone.replace(', "owner"', "")
    clone.replace('milestone: "v2"\n', "")
    clone.run("sync")
    assert (tracker.issue(1)["assignees"], tracker.issue(1)["milestone"]) == (None, None)


def test_picked_and_removed_labels(clone, tracker):
    clone.add(1, severity="leak", component="core", tags=["a"])
    clone.run("push")
    tracker.label(1, "severity/crash")
    tracker.unlabel(1, "component/core")
    tracker.label(1, "urgent")
    tracker.label(1, "status/wontfix")
    clone.run("sync")
    assert clone.record().fields == {
        "status": "wontfix",
        "severity": "crash",
        "component": "unknown",
        "tags": ["a", "urgent"],
    }
    assert tracker.state(1) == "closed"
    clone.assert_idle()


@pytest.mark.parametrize(
    ("label", "status"),
    [("wontfix", "wontfix"), ("invalid", "invalid"), ("Reviewed/Won't Fix", "wontfix")],
)
def test_closing_with_a_stock_label(linked, tracker, label, status):
    tracker.label(1, label)
    tracker.edit(1, state="closed")
    linked.run("sync")
    assert linked.record().fields == {"status": status}
    assert tracker.labels(1) == {label}


@pytest.mark.parametrize("command", ["sync", "pull"])
@pytest.mark.parametrize("method", ["PATCH", "DELETE"])
@pytest.mark.gitea
def test_a_renamed_or_deleted_label_changes_no_file(clone, tracker, method, command):
    tracker.label_id("ours")
    clone.add(1, severity="leak", tags=["ours"], milestone="v1")
    clone.run("push")
    tracker.label(1, "theirs")
    clone.run(command)
    before = clone.snapshot()
    for name in ("ours", "theirs", "severity/leak"):
        tracker.call(method, f"/labels/{tracker.label_id(name)}", {"name": f"{name}2"})
    tracker.call(method, "/milestones/v1", {"title": "v9"})
    clone.run("pull", "--full")
    assert clone.snapshot() == before
    clone.forget()
    clone.run("sync")
    # After a pull alone no marker has the label, so with no local state it has only its new name.
    theirs = "theirs2" if (method, command) == ("PATCH", "pull") else "theirs"
    assert {"ours", theirs} <= set(clone.record().words("tags"))


def test_a_label_that_the_server_drops(clone, wire):
    def drop_labels(request, forward):
        if request.is_create:
            request.body = json.dumps({**request.json, "labels": []}).encode()
        is_add = request.is_write and request.path.endswith("/1/labels")
        return httpx.Response(200, json=[]) if is_add else forward()

    wire.fault = drop_labels
    clone.add(1, severity="leak")
    for edit in ("First.", "Second."):
        clone.write(1, clone.read() + edit)
        assert "did not take severity/leak" in clone.run("sync").err
        clone.assert_idle()
    assert clone.record().fields["severity"] == "leak"


@pytest.mark.parametrize(
    ("setting", "labels"),
    [
        ('tags = "all"', {"old", "new", "other", "severity/leak"}),
        ('tags = "none"', {"severity/leak"}),
        ('tags = ["new"]', {"old", "new", "severity/leak"}),
        ('scoped = ["team"]', {"old", "team/db"}),
    ],
)
def test_refresh_applies_new_label_settings(clone, tracker, setting, labels):
    tracker.label_id("old")
    clone.add(1, severity="leak", team="db", tags=["old", "new", "other"])
    clone.run("push")
    record = clone.record()
    clone.configure(f"[labels]\n{setting}\n")
    clone.assert_idle()
    clone.run("push", "--refresh")
    assert (tracker.labels(1), clone.record()) == (labels, record)
    clone.wire.requests.clear()
    assert clone.json("push", "--refresh", "--dry-run").json["bugs"] == []
    clone.run("push", "--refresh")
    assert clone.wire.writes == []


def test_an_imported_bug_with_no_base_reverts_nothing(clone, tracker):
    tracker.open("Crash", "one\nwrong\nthree", assignees=["mate"])
    clone.run("pull")
    clone.write("issue-1.md", clone.read("issue-1.md") + "four\n")
    clone.forget()
    tracker.edit(1, body="one\nthree", assignees=[])
    clone.assert_idle(code=3)


@pytest.mark.gitea
def test_renamed_labels_change_no_imported_file(clone, tracker):
    labels = [tracker.label_id("ui"), tracker.label_id("component/core")]
    milestone = tracker.call("POST", "/milestones", {"title": "v1"})["id"]
    tracker.open("null", "Text.", labels=labels, milestone=milestone)
    clone.run("pull")
    fields = clone.record("issue-1.md").fields
    for label, name in zip(labels, ("frontend", "component/kernel"), strict=True):
        tracker.call("PATCH", f"/labels/{label}", {"name": name})
    tracker.call("DELETE", f"/milestones/{milestone}")
    tracker.edit(1, body="Edited.")
    clone.run("pull")
    assert (clone.record("issue-1.md").fields, clone.record("issue-1.md").text) == (
        fields,
        "Edited.",
    )
