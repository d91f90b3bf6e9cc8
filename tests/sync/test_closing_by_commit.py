"""A commit closes its bug when it reaches the published branch."""

import time

import pytest

from tests.support import bugs, hosting
from tests.support.clone import Clone
from tests.support.code import SETTING, commit, head


@pytest.fixture
def project(clone):
    clone.configure(SETTING)
    clone.add(1)
    clone.add(2)
    commit(clone, "Start")
    clone.run("push")
    clone.commit()
    return clone


def standing(clone, number=1):
    return clone.record(number).status, clone.record(number).words("fixed_in")


def test_the_file_and_the_issue_show_the_fix(project, tracker):
    before = project.read()
    fix = commit(project, "Drain the queue\n\nFixes bug-1. See also bug-2.")
    assert project.json("push", "--dry-run").bug()["changes"] == ["status", "fixed_in"]
    assert f'+fixed_in: ["{fix}"]' in project.run("diff").out
    project.run("pull")
    assert project.read() == before
    assert project.json("push").bug()["message"] == f"fixed by commit {fix}"
    assert bugs.changed_lines(before, project.read()) == ['status: "fixed"', f'fixed_in: ["{fix}"]']
    assert (tracker.state(1), tracker.state(2)) == ("closed", "open")
    assert f"Fix: {fix}" in tracker.body(1)
    project.assert_idle()


def test_an_issue_may_be_named_with_its_repository(project, tracker):
    fix = commit(project, f"Fixes {tracker.repo}#1, fixes other/repo#2")
    project.run("sync")
    assert (standing(project), standing(project, 2)) == (("fixed", [fix]), ("open", []))


def test_a_second_machine_agrees_also_if_the_close_never_reaches_git(project, tracker):
    fix = commit(project, "Fixes bug-1")
    other = project.another()
    project.run("sync")
    other.wire.requests.clear()
    other.run("sync")
    assert (standing(other), other.wire.writes) == (("fixed", [fix]), [])


def test_a_bug_that_is_fixed_before_its_first_push_is_closed_by_that_push(project, tracker):
    project.add(3, status="partial", status_note="half done")
    fix = commit(project, "Closes BUG-3")
    project.run("push")
    assert (standing(project, 3), tracker.state(3)) == (("fixed", [fix]), "closed")
    assert "**Fixed**: half done" not in tracker.body(3)
    project.assert_idle()
    project.discard()
    project.run("sync")
    assert (standing(project, 3), len(tracker.issues())) == (("fixed", [fix]), 3)


def test_a_bug_that_was_closed_by_hand_gets_its_hash_and_keeps_its_word(project):
    project.run("close", "1", "--as", "verified")
    fix = commit(project, "Fixes bug-1")
    project.run("sync")
    assert standing(project) == ("verified", [fix])


def test_only_the_published_branch_counts(project, tracker):
    hosting.on_disk(project)
    project.configure(SETTING)
    project.git("switch", "--quiet", "--create", "side")
    fix = commit(project, "Fixes bug-1")
    project.assert_idle()
    project.git("switch", "--quiet", "main")
    project.git("merge", "--quiet", "--no-ff", "side", "--message", "Merge what fixes bug-1")
    project.assert_idle()
    project.git("push", "--quiet")
    project.run("sync")
    assert standing(project) == ("fixed", [fix])


def test_a_reopen_wins_until_the_next_fix(project, tracker):
    first = commit(project, "Fixes bug-1")
    project.run("sync", "--commit")
    tracker.edit(1, state="open")
    project.run("sync", "--commit")
    project.forget()
    project.assert_idle()
    assert standing(project) == ("open", [first])
    second = commit(project, "Really fix bug-1")
    project.run("sync")
    assert standing(project) == ("fixed", [first, second])


def test_a_reopen_that_no_file_has_seen_wins_too(project, tracker):
    commit(project, "Fixes bug-1")
    tracker.next_second()
    tracker.edit(1, state="closed")
    tracker.edit(1, state="open")
    project.assert_idle()
    project.assert_idle()
    assert not any("timeline" in request.path for request in project.wire.requests)


def test_turning_it_on_closes_no_bug_whose_status_has_changed_since(clone):
    for number in range(1, 7):
        clone.add(number)
    clone.commit()
    clone.run("close", "5")
    fix = commit(clone, " ".join(f"Fixes bug-{n}." for n in range(1, 8)), days_ago=400)
    clone.run("close", "2", "3")
    clone.run("set", "4", "status=partial")
    clone.add(7)
    clone.commit()
    clone.run("reopen", "3")
    clone.commit()
    clone.run("set", "6", "status=partial")
    clone.run("push")
    assert standing(clone) == ("open", [])
    clone.configure(SETTING)
    clone.run("sync")
    assert [standing(clone, number) for number in range(1, 8)] == [
        ("fixed", [fix]),
        *((status, []) for status in ("fixed", "open", "partial", "fixed", "partial", "open")),
    ]


def test_a_reopen_on_the_way_to_the_branch_wins(project):
    project.git("switch", "--quiet", "--create", "side")
    project.run("close", "1")
    commit(project, "Fixes bug-1")
    project.run("reopen", "1")
    project.commit()
    project.git("switch", "--quiet", "main")
    project.git("merge", "--quiet", "--no-ff", "--no-edit", "side")
    project.assert_idle()


def test_a_reopen_wins_over_a_backport_that_is_merged_back(project):
    project.git("branch", "release")
    fix = commit(project, "Fixes bug-1")
    project.run("sync", "--commit")
    project.run("reopen", "1")
    project.run("sync")
    project.commit()
    project.git("switch", "--quiet", "release")
    project.git("cherry-pick", "-x", fix)
    project.git("switch", "--quiet", "main")
    project.git("merge", "--quiet", "--no-edit", "release")
    project.assert_idle()


def test_a_reopen_wins_from_before_the_file_was_moved_or_came_into_git(clone):
    clone.add(1, timestamp="2020-01-01")
    commit(clone, "Fixes bug-1, fixes bug-2", days_ago=400)
    for verb in ("close", "reopen"):
        clone.run(verb, "1")
        clone.commit()
    clone.git("mv", "bugs/bug-1.md", "bugs/bug-1-hangs.md")
    clone.add(2, timestamp="2020-01-01", status="partial", status_updated=time.strftime("%F"))
    clone.commit()
    clone.run("push")
    clone.configure(SETTING)
    clone.assert_idle()


def test_an_id_that_two_branches_gave_out_closes_no_stranger(project):
    project.git("switch", "--quiet", "--create", "side")
    project.add(3, title="bug-3: mine")
    commit(project, "Fixes bug-3")
    project.run("renumber", "3", "4")
    project.commit()
    project.git("switch", "--quiet", "main")
    project.add(3, title="bug-3: theirs")
    project.commit()
    project.git("merge", "--quiet", "--no-edit", "side")
    project.run("sync")
    assert standing(project, 3) == ("open", [])


def test_a_reverted_fix_closes_nothing_and_is_pointed_out(project):
    commit(project, "Drain it, fixes bug-2")
    project.git("revert", "--no-edit", "HEAD")
    fix = commit(project, "Fixes bug-1")
    project.run("sync", "--commit")
    assert (standing(project), standing(project, 2)) == (("fixed", [fix]), ("open", []))
    project.git("revert", "--no-edit", fix)
    (warning,) = project.json("sync").json["warnings"]
    assert f"{head(project)} has reverted its fix" in warning and "reopen bug-1" in warning
    project.run("set", "1", "status=wontfix")
    assert project.json("sync").json["warnings"] == []
    project.run("set", "1", "status=fixed")
    project.git("revert", "--no-edit", "HEAD")
    assert project.json("sync").json["warnings"] == []


@pytest.mark.parametrize(
    "message",
    [
        "revert {whole}\n\nrevert Drain it\n\nFixes bug-1",
        "It was wrong\n\nThis reverts commit {short} (Drain it, fixes bug-1, 2026-01-01).",
    ],
)
def test_a_revert_by_giteas_button_or_by_reference_is_no_new_fix(project, message):
    fix = commit(project, "Fixes bug-1")
    commit(project, message.format(whole=project.git("rev-parse", fix).strip(), short=fix[:7]))
    project.assert_idle()


def test_a_close_that_a_blocker_refuses_is_made_once_that_is_closed(project, tracker):
    tracker.block(1, 2)
    fix = commit(project, "Fixes bug-1")
    assert "open dependency" in project.json("sync", code=1).bug()["message"]
    tracker.edit(2, state="closed")
    project.run("sync")
    assert (standing(project), tracker.state(1)) == (("fixed", [fix]), "closed")


def test_the_commits_of_syncing_never_count(project):
    commit(project, "Sync bugs with Gitea: 1 pulled\n\nfixed bug-1")
    project.git("commit", "--allow-empty", "--author", "gitea-sync <a@b.c>", "-m", "Fix bug-2")
    project.assert_idle()


def test_closes_count_for_the_guard(project, tracker):
    project.configure(f"max_changes = 1\n{SETTING}")
    commit(project, "Fixes bug-1, fixes bug-2")
    project.assert_idle(code=3)
    project.run("sync", "--yes")
    assert (tracker.state(1), tracker.state(2)) == ("closed", "closed")


def test_undo_takes_a_close_back_for_good(project, tracker):
    commit(project, "Fixes bug-1")
    tracker.next_second()
    project.run("sync")
    project.run("undo")
    project.run("sync")
    assert (standing(project), tracker.state(1)) == (("open", []), "open")


@pytest.mark.parametrize("pushes_first", [False, True])
def test_the_job_closes_and_git_is_never_in_the_way(project, tracker, pushes_first):
    hosting.on_disk(project)
    project.configure(f'branch = "main"\n{SETTING}')
    hosting.share(project)
    project.run("sync", "--upstream")
    fix = commit(project, "Fixes bug-1")
    project.git("push", "--quiet")
    if pushes_first:
        project.run("push")
        assert (tracker.state(1), project.git("status", "--porcelain")) == ("closed", "")
    project.run("sync", "--upstream")
    project.git("pull", "--quiet", "--ff-only")
    assert (standing(project), tracker.state(1)) == (("fixed", [fix]), "closed")
    assert "commit" not in project.json("sync", "--upstream").json


def test_a_shallow_clone_closes_by_the_commits_that_it_has(project):
    fix = commit(project, "Fixes bug-1")
    root = project.root.with_name("shallow")
    project.git("clone", "--quiet", "--depth=1", project.root.as_uri(), str(root))
    shallow = Clone(root, project.env, project.wire)
    shallow.run("sync")
    assert standing(shallow) == ("fixed", [fix])


def test_an_idle_run_reads_no_commit(project):
    commit(project, "Fixes bug-1")
    project.run("sync", "--commit")
    project.run("sync")
    log = project.root.with_name("git.log")
    hosting.wrap_git(project, f'echo "$@" >> {log}')
    project.assert_idle()
    assert "merge-base" in log.read_text()
    assert "rev-list" not in log.read_text() and "diff-tree" not in log.read_text()


ROUTES = [
    ("direct", "Fixes #{issue}", ""),
    ("merge", "Fixes bug-{issue}", ""),
    ("merge", "Fixes #{issue}", "Fixes bug-{issue}"),
    ("merge", "", "Fixes #{issue}"),
    ("rebase", "Fixes #{issue}", ""),
    ("rebase", "Fixes bug-{issue}", "Closes bug-{issue}"),
    ("squash", "Fixes bug-{issue}", ""),
    ("squash", "", "Fixes #{issue}"),
]


@pytest.mark.gitea
def test_every_route_names_the_commit_that_is_on_the_branch(clone, gitea, tracker):
    for number in range(1, len(ROUTES) + 1):
        clone.add(number)
    address = hosting.on_gitea(clone, gitea, tracker)
    clone.git("remote", "set-url", "origin", address)
    clone.configure(f'branch = "main"\n{SETTING}')
    clone.run("push")
    hosting.share(clone)
    fixes = {}
    for number, (route, message, description) in enumerate(ROUTES, 1):
        branch = "main" if route == "direct" else f"side-{number}"
        clone.git("switch", "--quiet", "--force-create", branch)
        commit(clone, f"Mend {number}\n\n{message.format(issue=number)}", f"src/{number}.c")
        commit(clone, f"Tidy {number}", f"src/{number}.c")
        clone.git("switch", "--quiet", "main")
        commit(clone, "Other work")
        clone.git("push", "--quiet", "origin", *{"main", branch})
        if route != "direct":
            body = description.format(issue=number)
            _merge(tracker, {"title": "A change", "body": body, "head": branch}, route)
            clone.git("pull", "--quiet", "--ff-only")
        is_own = message and route != "squash"
        fixes[number] = head(clone, f"HEAD^{{/^Mend {number}}}" if is_own else "HEAD")
    sides = clone.git("branch", "--list", "--format=%(refname:short)", "side-*").split()
    clone.git("branch", "--quiet", "--delete", "--force", *sides)
    clone.git("push", "--quiet", "origin", "--delete", *sides)
    gitea.settle()

    clone.run("sync")
    assert {n: standing(clone, n) for n in fixes} == {n: ("fixed", [fixes[n]]) for n in fixes}
    assert {issue["state"] for issue in tracker.issues()} == {"closed"}
    closes = (e for e in clone.json("activity").json["events"] if e["what"] == "closed")
    assert {event["issue"]: event["commit"][:10] for event in closes} == fixes
    shown = {n: clone.json("show", n).json["bugs"][0]["closing_commit"][:10] for n in fixes}
    assert shown == fixes
    clone.forget()
    clone.assert_idle()


def _merge(tracker, values, route):
    tracker.gitea.settle()  # Gitea takes in a pushed branch in the background.
    number = tracker.admin("POST", "/pulls", {**values, "base": "main"})["number"]
    merge = f"/repos/{tracker.repo}/pulls/{number}/merge"
    for _ in range(300):
        if (answer := tracker.gitea.admin.post(merge, json={"Do": route})).status_code != 405:
            break
        time.sleep(0.1)  # Gitea checks a new pull request in the background.
    answer.raise_for_status()
