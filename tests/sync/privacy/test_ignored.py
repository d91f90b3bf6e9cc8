"""A file that git ignores, a link and a repository within the folder stay local."""

import pytest

from tests.support import bugs, hosting
from tests.support.privacy import COPY, LEAK, held


@pytest.mark.parametrize("rules", ["bugs/bug-2.md", "bug-[2-9].md", "*.md\n!bug-1.md"])
def test_a_file_that_git_ignores_is_skipped_unless_it_is_named(clone, tracker, rules):
    (clone.root / ".gitignore").write_text(f"{rules}\n")
    clone.add(1)
    clone.add(2)
    assert "git ignores it" in clone.run("push").out
    clone.run("push", "bugs")
    assert len(tracker.issues()) == 1
    clone.run("push", "bug-2")
    clone.replace("None yet.", "More.", 2)
    clone.run("push")
    assert "More." in tracker.body(2)


@pytest.mark.parametrize("rules", ["bugs/", "bugs/*", "*.md"])
def test_a_folder_that_is_ignored_as_a_whole_syncs(clone, tracker, rules):
    (clone.root / ".gitignore").write_text(f"{rules}\n")
    clone.add(1)
    clone.run("push")
    assert len(tracker.issues()) == 1


def test_renumbering_does_not_publish_a_file_that_git_ignores(clone, tracker):
    (clone.root / ".gitignore").write_text("bug-1.md\n")
    clone.add(1)
    assert "bugs/bug-2.md to .gitignore" in clone.run("renumber", "bug-1", "bug-2", code=2).err
    (clone.root / ".gitignore").write_text("bug-1.md\nbug-2.md\n")
    clone.run("renumber", "bug-1", "bug-2")
    clone.run("sync")
    assert tracker.issues() == []


def test_renumbering_keeps_an_ignored_copy_of_comments_out_of_git(linked, tracker):
    (linked.root / ".gitignore").write_text(f"bugs/{COPY}\n")
    tracker.comment(1, "Between us")
    linked.run("sync")
    assert "comments/bug-9.md" in linked.run("renumber", "bug-1", "bug-9", code=2).err
    (linked.root / ".gitignore").write_text("bugs/comments/\n")
    linked.run("renumber", "bug-1", "bug-9")


def test_no_file_is_published_while_git_cannot_say_whether_it_is_ignored(clone, tracker):
    (clone.root / ".gitignore").write_text("bug-1.md\n")
    clone.add(1)
    hosting.wrap_git(clone, 'case "$*" in *check-ignore*) exit 128;; esac')
    assert "git cannot say" in clone.run("push").out and tracker.issues() == []


@pytest.mark.parametrize("witness", ["sync", "status", "list", "check"])
def test_an_ignored_file_is_held_once_it_is_renamed_or_its_rule_goes(clone, tracker, witness):
    (clone.root / ".gitignore").write_text("bug-1.md\nbug-2.md\n")
    clone.add(1, text="Embargoed")
    clone.add(2)
    clone.run(witness)
    clone.path(1).rename(clone.path("bug-1-hang.md"))
    (clone.root / ".gitignore").write_text("bug-1.md\n")
    clone.run("sync", code=3)
    assert tracker.issues() == []
    clone.run("push", "bug-2")
    assert len(tracker.issues()) == 1 and "Embargoed" not in tracker.body(1)


@pytest.mark.parametrize("flags", [[], ["--upstream"]])
@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_a_committed_file_that_git_would_ignore_is_skipped(clone, tracker, rules, flags):
    clone.add(1)
    clone.add(2, text="Embargoed")
    clone.commit()
    (clone.root / rules).parent.mkdir(exist_ok=True)
    (clone.root / rules).write_text("bugs/bug-2.md\n")
    hosting.on_disk(clone)
    assert "git ignores it" in clone.run("sync", *flags).out and len(tracker.issues()) == 1
    clone.run("sync", "bug-2", *flags)
    assert "Embargoed" in tracker.body(2)


@pytest.mark.parametrize("target", ["private/a.md", "bugs/_draft.md", ".git/a.md", "../a.md"])
def test_a_link_is_not_published_unasked(clone, wire, target):
    (clone.root / ".gitignore").write_text("private/\n")
    (path := clone.root / target).parent.mkdir(exist_ok=True)
    path.write_text(bugs.source(1))
    clone.path(1).symlink_to(path)
    code = 3 if target.startswith("..") else 0
    assert "is a link" in clone.run("sync", code=code).out and wire.writes == []
    assert "hangs" not in clone.run("report").out
    clone.run("push", "bug-1", code=code)
    assert bool(wire.writes) == (code == 0)


def test_a_repository_within_the_folder_is_not_published_unasked(clone, tracker):
    clone.add(1)
    (clone.bugs / "security").mkdir()
    clone.git("init", "--quiet", "bugs/security")
    clone.write("security/open/bug-2.md", bugs.source(2, title="Embargoed"))
    assert "another git repository" in clone.run("sync").out and len(tracker.issues()) == 1
    assert "Embargoed" not in clone.run("report").out
    clone.run("push", "bug-2")
    assert len(tracker.issues()) == 2


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_the_job_commits_no_comments_that_only_the_checkout_ignores(clone, tracker, rules):
    clone.add(1)
    hosting.on_disk(clone)
    clone.run("sync", "--upstream")
    (clone.root / rules).parent.mkdir(exist_ok=True)
    (clone.root / rules).write_text("bugs/comments/\n")
    tracker.comment(1, "Between us")
    assert not clone.json("sync", "--upstream").json.get("commit")
    (clone.root / rules).unlink()
    tracker.comment(1, "For all")
    assert clone.json("sync", "--upstream").json["commit"]


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_the_job_imports_no_issue_whose_file_only_the_checkout_ignores(clone, tracker, rules):
    hosting.on_disk(clone)
    (clone.root / rules).parent.mkdir(exist_ok=True)
    (clone.root / rules).write_text("bugs/issue-*.md\n")
    tracker.open("Between us")
    assert not clone.json("sync", "--upstream").json.get("commit")
    (clone.root / rules).unlink()
    assert clone.json("sync", "--upstream").json["commit"]


def test_the_job_obeys_a_checkout_that_ignores_all_but_its_own_bugs(clone, tracker):
    clone.add(1)
    hosting.on_disk(clone)
    clone.run("sync", "--upstream")
    (clone.root / ".gitignore").write_text("bugs/*\n!bugs/bug-*.md\n")
    tracker.open("Between us")
    tracker.comment(1, "Between us")
    assert not clone.json("sync", "--upstream").json.get("commit")


def test_an_ignored_copy_of_a_linked_bug_is_private(linked, tracker):
    (linked.root / ".gitignore").write_text("private/\n")
    copy = linked.read().replace("bug-1", "bug-2").replace("hangs", "leaks to Acme")
    linked.write("private/bug-2.md", copy)
    linked.replace("None yet.", "More.")
    linked.run("sync")
    assert "Acme" not in linked.run("report").out + str(tracker.issues())
    assert "More." in tracker.body(1)
    linked.path(1).unlink()
    linked.run("sync", code=3)
    assert "Acme" not in str(tracker.issues())


def test_the_job_misses_an_ignore_rule_that_only_the_checkout_had(clone, tracker):
    hosting.on_disk(clone)
    (clone.root / ".gitignore").write_text("bug-1.md\n")
    clone.add(1)
    clone.run("sync", "--upstream")
    (clone.root / ".gitignore").unlink()
    hosting.share(clone)
    held(clone, "bug-1", "--upstream")
    assert tracker.issues() == []


def test_renumbering_keeps_an_ignored_bug_out_of_git_though_it_has_an_issue(clone):
    (clone.root / ".gitignore").write_text("bug-1.md\n")
    clone.add(1)
    clone.run("push", "bugs/bug-1.md")
    assert "git ignores" in clone.run("renumber", "bug-1", code=2).err and clone.path(1).exists()


@pytest.mark.parametrize("rules", ["*-2.md", "/bugs/issue-2.md", "bugs/*.md"])
def test_the_comments_of_an_ignored_bug_are_copied_only_where_git_ignores_them(
    linked, tracker, rules
):
    (linked.root / ".gitignore").write_text(rules)
    tracker.open("Breach")
    tracker.comment(2, "Acme")
    tracker.comment(1, "Thanks")
    linked.run("sync")
    linked.run("sync")
    linked.commit()
    committed = linked.git("show")
    assert "Thanks" in committed and "Acme" not in committed
    assert linked.path("comments/issue-2.md").exists() == (rules == "*-2.md")


def test_check_passes_over_a_bug_that_git_ignores(clone):
    (clone.root / ".gitignore").write_text("private/\n")
    clone.add(1)
    clone.write("private/bug-1.md", bugs.source(1, text=LEAK))
    clone.run("check")
    clone.git("add", "--force", "bugs")
    assert "this looks like" in clone.run("check", code=3).out


def test_another_bug_with_the_id_of_an_ignored_one_is_not_held(clone, tracker):
    (clone.root / ".gitignore").write_text("private/\n")
    clone.write("private/bug-1.md", bugs.source(1, title="Breach", text="Acme"))
    clone.add(1)
    clone.run("sync")
    assert len(tracker.issues()) == 1 and "Acme" not in tracker.body(1)


def test_a_copy_gets_no_more_comments_once_its_bug_is_ignored(clone, tracker):
    tracker.open("Breach")
    tracker.comment(1, "Thanks")
    clone.run("sync")
    (clone.root / ".gitignore").write_text("/bugs/issue-1.md\n")
    tracker.comment(1, "Acme")
    assert "Git ignores issue-1" in clone.run("sync").out
    assert "Acme" not in clone.read("comments/issue-1.md")


@pytest.mark.parametrize(
    ("exception", "issues"),
    [("bugs/public/", 0), ("*.public.md", 0), ("bugs/.gitkeep", 1), ("NEWS.md", 1), ("a.jar", 1)],
)
def test_a_folder_with_a_rule_that_lets_some_bugs_in_is_not_ignored_as_a_whole(
    clone, tracker, exception, issues
):
    (clone.root / ".gitignore").write_text(f"bugs/*\n!{exception}\n")
    clone.add(1)
    clone.run("sync")
    assert len(tracker.issues()) == issues


def test_an_ignored_conflict_copy_does_not_hold_its_original(clone, tracker):
    (clone.root / ".gitignore").write_text("*.sync-conflict-*\n")
    clone.add(1)
    clone.write("bug-1.sync-conflict-20260101-120000-ABCDEFG.md", clone.read())
    clone.run("sync")
    assert len(tracker.issues()) == 1
