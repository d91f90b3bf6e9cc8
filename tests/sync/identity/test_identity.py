"""Which issue is which bug, and what is held when that is in doubt."""

import pytest

from tests.support import bugs


@pytest.mark.parametrize("new_id", ["bug-1", "bug-2"])
def test_a_copied_file_holds_both(linked, tracker, new_id):
    linked.write(2, linked.read().replace('"bug-1"', f'"{new_id}"').replace("hangs", "leaks"))
    found = linked.json("status").json["bugs"]
    assert {(bug["path"], bug["state"]) for bug in found} == {
        ("bugs/bug-1.md", "duplicate"),
        ("bugs/bug-2.md", "duplicate"),
    }
    linked.assert_idle(code=3)
    if new_id == "bug-2":
        linked.run("resolve", "bug-2", "--recreate")
        assert [issue["title"][-5:] for issue in tracker.issues()] == ["hangs", "leaks"]
        linked.assert_idle()


@pytest.mark.parametrize("timestamp", ["2026-01-01", "2026-01-01T09:00:00Z"])
def test_two_branches_take_the_same_id(clone, tracker, timestamp):
    other = clone.another()
    clone.add(1, title="bug-1: the first", timestamp=timestamp)
    other.add(1, title="bug-1: the second", text="Other.", timestamp=timestamp)
    clone.run("push")
    before = tracker.issues()
    assert other.json("sync", "--yes", code=3).bug()["state"] == "duplicate"
    other.run("resolve", "--local", "--all")
    assert tracker.issues() == before


def test_a_number_that_is_someone_elses_issue(clone, tracker):
    tracker.open("Update the logo", "It is blurry.")
    own_hash = bugs.parse(bugs.source()).record.hash
    clone.add(1, gitea_issue=1, gitea_synced_hash=own_hash, gitea_synced_rev=1)
    bug = clone.json("status").bug()
    assert bug["state"] == "mismatch" and "--recreate" in bug["message"]
    clone.assert_idle(code=3)
    assert "add --local" in clone.json("resolve", "bug-1", "--link", 1, code=3).bug()["message"]
    clone.run("resolve", "bug-1", "--link", 1, "--local")
    assert tracker.issue(1)["title"] == "bug-1: worker 1 hangs"


@pytest.mark.gitea
def test_a_pull_request_is_never_written_to_or_imported(clone, tracker):
    tracker.admin("POST", "/contents/a", {"content": "YQ=="})
    tracker.admin("POST", "/contents/b", {"content": "YQ==", "new_branch": "topic"})
    tracker.admin(
        "POST", "/pulls", {"title": "bug-1: worker 1 hangs", "head": "topic", "base": "main"}
    )
    tracker.comment(1, "On the pull request.")
    clone.add(1, gitea_issue=1)
    assert "pull request" in clone.json("sync", code=3).bug()["message"]
    clone.assert_idle(code=3)
    assert sorted(path.name for path in clone.bugs.iterdir()) == ["README.md", "bug-1.md"]


def test_a_deleted_issue_is_missing_until_recreated(linked, tracker):
    old_branch = linked.another()
    linked.run("sync")
    tracker.admin("DELETE", "/issues/1")
    bug = linked.json("sync", code=3).bug()
    assert bug["state"] == "missing" and "resolve bug-1 --recreate" in bug["message"]
    linked.run("resolve", "bug-1", "--recreate")
    old_branch.run("sync")
    assert linked.file().keys.issue == old_branch.file().keys.issue == 2
    assert len(tracker.issues()) == 1


def test_an_empty_folder_writes_nothing_to_gitea(linked):
    linked.path().unlink()
    linked.assert_idle()
    assert "--restore" in linked.json("sync").bug()["message"]


def test_restore_rebuilds_a_file_from_gitea_alone(clone):
    fields = {"occurrences": 2, "legacy": True, "createdAt": "x", "tags": ["b", "a"], "code": "007"}
    clone.write("old/bug-1.md", bugs.source(status="wontfix", **fields))
    clone.run("push")
    original = clone.read("old/bug-1.md")
    clone.path("old/bug-1.md").unlink()
    clone.forget()
    assert clone.json("pull", "--restore").bug()["action"] == "imported"
    assert clone.read("old/bug-1.md") == original


def test_a_changed_id_keeps_its_issue(linked, tracker):
    old_branch = linked.another()
    linked.replace('"bug-1"', '"bug-9"')
    linked.replace("# bug-1", "# bug-9")
    assert linked.json("sync").bug("bug-9")["action"] == "pushed"
    assert tracker.issue(1)["title"].startswith("bug-9")
    old_branch.run("sync")
    assert old_branch.file().id == "bug-1"
    linked.assert_idle()


def test_a_renamed_file_with_no_id_keeps_its_issue(clone, tracker):
    clone.write("one.md", "# Title\n")
    clone.run("push")
    clone.path("one.md").rename(clone.path("two.md"))
    clone.run("sync")
    clone.replace("Title", "Better", "two.md")
    clone.run("sync")
    assert [issue["title"] for issue in tracker.issues()] == ["Better"]


def test_a_strangers_copy_of_a_marker(linked, tracker):
    tracker.open("bug-1: worker 1 hangs", tracker.body(1), user="stranger")
    assert linked.json("sync").json["counts"] == {"in_sync": 1}
    tracker.open("bug-2: worker 2 hangs", "Trust me.", user="stranger")
    linked.add(2)
    assert linked.json("sync", code=3).bug("bug-2")["state"] == "duplicate"


def test_private_fields_stay_home_on_every_clone(clone, tracker):
    clone.configure('private_fields = ["Customer"]\n')
    clone.add(1, customer="Acme")
    clone.run("push")
    clone.commit()
    careless = clone.another()
    careless.configure("")
    careless.replace("None yet.", "Edited.")
    careless.run("sync")
    tracker.edit(1, state="closed")
    clone.run("sync")
    assert clone.record().fields["customer"] == "Acme"
    assert not any(b"Acme" in request.body for request in clone.wire.requests)


def test_a_field_that_becomes_private_is_withdrawn(clone, tracker):
    clone.add(1, customer="Acme")
    clone.run("push")
    clone.configure('private_fields = ["customer"]\n')
    assert "edit history" in clone.run("push").err
    assert "Acme" not in tracker.body(1) and "Acme" in clone.read()
    clone.assert_idle()
    clone.configure("")
    clone.run("push", "--refresh", "--yes")
    assert "Acme" in tracker.body(1)


def test_opting_out_keeps_a_bug_local_and_silences_a_held_one(clone, tracker):
    clone.add(1, gitea_sync=False)
    clone.add(2, gitea_issue=335, gitea_sync=False)
    assert clone.json("sync").json["counts"] == {"skipped": 2}
    assert tracker.issues() == []


def test_restore_takes_the_issue_that_replaced_another(linked, tracker):
    linked.replace("None yet.", "Mine.")
    tracker.replace(1, "None yet.", "Theirs.")
    linked.run("resolve", "bug-1", "--recreate")
    linked.path().unlink()
    linked.run("pull", "--restore")
    assert linked.file().keys.issue == 2
    linked.run("resolve", "bug-1", "--link", 1, "--remote")
    assert (linked.file().keys.issue, "Theirs." in linked.read()) == (1, True)


def test_taking_another_bugs_issue_does_not_overwrite_its_file(linked):
    other = linked.another()
    other.path().unlink()
    other.add(9)
    assert (
        "worker 1 hangs"
        in other.json("resolve", "bug-9", "--link", 1, code=3).bug("bug-9")["message"]
    )
    other.run("resolve", "bug-9", "--link", 1, "--local")
    assert linked.json("sync", code=3).bug()["state"] == "mismatch"


def test_an_import_waits_while_another_bug_has_its_name(clone, tracker):
    clone.write("issue-1.md", "---\nid: mine\nstatus: open\n---\n# Another bug\n")
    tracker.open("Found on the web")
    assert "issue-1.md is in the way" in clone.json("pull").bug("issue-1")["message"]
    clone.path("issue-1.md").rename(clone.path("mine.md"))
    assert clone.json("pull").bug("issue-1")["action"] == "imported"


def test_an_excluded_file_is_not_an_orphan(linked):
    linked.configure('exclude = ["bug-1.md"]\n')
    assert linked.json("pull", "--restore").json["counts"] == {"skipped": 1}


def test_a_renumbered_import_shows_its_new_id(linked, tracker):
    tracker.open("From the web", "It rattles.")
    linked.run("sync")
    linked.commit()
    old_branch = linked.another()
    linked.run("renumber", "issue-2", "bug-1900")
    linked.run("pull")
    linked.run("sync")
    assert "bug-1900" in tracker.body(2).partition("\n")[2]
    linked.assert_idle()
    old_branch.run("sync")


def test_another_pattern_for_imports_rewrites_no_issue(linked, tracker):
    tracker.open("From the web", "It rattles.")
    linked.run("sync")
    linked.configure('import.id = "web-{number}"\n')
    linked.assert_idle()


def test_a_deleted_import_stays_deleted_when_the_folder_is_renamed(linked, tracker):
    tracker.open("From the web", "It rattles.")
    linked.run("sync")
    linked.commit()
    linked.path("issue-2.md").unlink()
    linked.commit()
    linked.git("mv", "bugs", "tasks")
    linked.configure('dir = "tasks"\n')
    for _ in range(2):
        assert linked.json("sync").bug("issue-2")["state"] == "orphan"
        linked.commit()
        linked.forget()


def test_offline_an_unlinked_file_is_no_duplicate_of_its_own_issue(linked):
    linked.write(2, bugs.source(2))
    linked.run("push")
    linked.write(2, bugs.source(2))
    bug = linked.json("status", "--offline").bug("bug-2")
    assert bug["state"] == "new" and "cannot tell" in bug["message"]
    linked.run("status")
    assert linked.json("status", "--offline").bug("bug-2")["state"] == "in_sync"
