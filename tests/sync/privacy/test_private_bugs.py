"""A bug that is marked private or ignored stays local, and gives its words to no other."""

import pytest

from tests.support import bugs, hosting
from tests.support.privacy import COPY, LEAK, held, remedy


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


@pytest.mark.parametrize(
    "source",
    [
        "---\ngitea-sync: false\n---\n# Crash\n",
        "---\ngiteaSync: false\n---\n# Crash\n",
        "---\nGitea Sync: No\n---\n# Crash\n",
        "---\ngitea_snyc: off\n---\n# Crash\n",
        "---\ngitea:\n  sync: false\n---\n# Crash\n",
        "---\ngitea-sync: never\n---\n# Crash\n",
        "---\ngittea_sync: n\n---\n# Crash\n",
        "---\ngitea_publish: false\n---\n# Crash\n",
        "---\nmeta:\n  gitea_sync: false\n---\n# Crash\n",
        "---\ngitea-sync:\n  enabled: false\n---\n# Crash\n",
        "# Crash\n\ngitea_sync: false # until the fix is out\n",
        "---\nsync: false\n---\n# Crash\n",
        "---\nno-sync: true\n---\n# Crash\n",
        "---\nPrivate: yes\n---\n# Crash\n",
        "---\nno_gitea_sync: true\n---\n# Crash\n",
        "---\nsteps:\n  - start\n  - gitea_sync: false\n---\n# Crash\n",
        "---\nstatus: open\n---\n# Crash\n\ngitea_sync: false\n",
        "---\nstatus: open\n---\n# Crash\n\n<!-- gitea-sync: false -->\n",
    ],
)
def test_an_opt_out_that_is_spelled_otherwise_is_refused_with_the_spelling(clone, wire, source):
    clone.write(1, source)
    assert "`gitea_sync: false`" in held(clone) and wire.writes == []


@pytest.mark.parametrize("witness", ["git", "local state"])
@pytest.mark.parametrize("was_published", [False, True])
def test_a_lost_opt_out_holds_the_bug_until_it_is_named(clone, tracker, witness, was_published):
    clone.add(1)
    if was_published:
        clone.run("push")
    clone.replace("---\n", "---\ngitea_sync: false\n")
    clone.replace("None yet.", "Embargoed.")
    clone.commit() if witness == "git" else clone.run("sync")
    clone.replace("gitea_sync: false\n", "")
    if witness == "git":
        clone.commit()
    message = held(clone)
    clone.run("push", "bugs", code=3)
    assert "Embargoed." not in str(tracker.issues())
    clone.run(*remedy(message))
    clone.replace("Embargoed.", "Public now.")
    clone.run("sync")
    assert "Public now." in tracker.body(1)


@pytest.mark.parametrize("witness", ["git", "local state"])
@pytest.mark.parametrize(
    ("name", "key"), [("task-4 - Hang.md", ""), ("task-4 - Crash.md", "gitea_sync:\n")]
)
def test_an_opt_out_is_missed_after_a_new_title_and_when_blanked(clone, wire, witness, name, key):
    old = clone.root / "bugs/task-4 - Crash.md"
    old.write_text("---\nid: TASK-4\ntitle: Crash\ngitea_sync: false\n---\nEmbargoed.\n")
    clone.commit() if witness == "git" else clone.run("sync")
    old.unlink()
    old.with_name(name).write_text(f"---\nid: TASK-4\ntitle: Hang\n{key}---\nEmbargoed.\n")
    if witness == "git":
        clone.commit()
    message = held(clone, "TASK-4")
    assert wire.writes == []
    clone.run(*remedy(message))
    clone.run("sync")


def test_another_tools_key_is_no_opt_out_or_can_be_overruled(clone, tracker):
    clone.add(1, sync=True, publish=False, draft=True, private=False, other={"sync": False})
    clone.add(2, sync=False, gitea_sync=True, env=[{"gitea": "local"}])
    clone.run("push")
    assert len(tracker.issues()) == 2


def test_a_pull_by_name_does_not_lift_the_hold_of_a_lost_opt_out(linked, tracker):
    linked.replace("---\n", "---\ngitea_sync: false\n")
    linked.replace("None yet.", "Embargoed.")
    linked.commit()
    linked.replace("gitea_sync: false\n", "")
    tracker.edit(1, title="Another title")
    linked.run("pull", "bug-1", code=3)
    linked.run(*remedy(held(linked)))
    assert "Embargoed." in tracker.body(1)


@pytest.mark.parametrize("witness", ["git", "local state"])
def test_a_web_edit_does_not_make_a_lost_opt_out_forgotten(linked, tracker, witness):
    linked.replace("---\n", "---\ngitea_sync: false\n")
    linked.commit() if witness == "git" else linked.run("list")
    linked.replace("gitea_sync: false\n", "")
    tracker.edit(1, state="closed")
    message = held(linked)
    linked.replace("None yet.", "Embargoed.")
    held(linked)
    assert "Embargoed." not in tracker.body(1)
    assert linked.json(*remedy(message)).bug()["action"] == "merged"


@pytest.mark.parametrize("witness", ["git", "local state"])
@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
@pytest.mark.parametrize("old", ["None yet.", "worker 1 hangs"])
def test_a_teammates_sync_keys_do_not_publish_what_was_private(linked, tracker, witness, how, old):
    other = linked.another()
    linked.replace("---\n", "---\ngitea_sync: false\n")
    linked.replace(old, "Embargoed")
    linked.commit() if witness == "git" else linked.run("list")
    linked.replace("gitea_sync: false\n", "")
    linked.replace("Embargoed", "Embargoed, too")
    linked.commit()
    tracker.replace(1, "stops answering", "stalls")
    other.run("sync")
    other.commit()
    linked.git("pull", "--quiet", "--no-edit", how, str(other.root))
    linked.run("resolve", "bug-1", "--remote", code=3)
    message = held(linked)
    assert "Embargoed" not in str(tracker.issue(1)) + linked.run("report").out
    linked.run(*remedy(message))
    for was, now in [("Embargoed, too", "Embargoed"), ("Embargoed", "Public")]:
        linked.replace(was, now)
        linked.run("sync")
    linked.commit()
    (third := linked.another("third")).replace("Public", "Embargoed")
    third.run("sync")
    assert "Embargoed" in str(tracker.issue(1))


def test_a_web_edit_is_held_if_the_sync_keys_were_dropped_with_the_mark(linked, tracker):
    linked.replace("---\n", "---\ngitea_sync: false\n")
    linked.run("list")
    linked.add(1)
    tracker.label(1, "urgent")
    linked.run(*remedy(held(linked)))
    assert "urgent" in linked.read()


@pytest.mark.parametrize("side", ["--local", "--remote"])
def test_resolve_does_not_lift_the_hold_of_a_lost_opt_out(linked, tracker, side):
    linked.replace("---\n", "---\ngitea_sync: false\n")
    linked.replace("None yet.", "Embargoed.")
    linked.replace("hangs", "stalls")
    linked.commit()
    linked.replace("gitea_sync: false\n", "")
    tracker.edit(1, title="Another title")
    assert "`gitea_sync: true`" in linked.json("resolve", "bug-1", side, code=3).bug()["message"]
    assert "Embargoed." not in tracker.body(1)
    linked.replace("---\n", "---\ngitea_sync: true\n")
    linked.run("resolve", "bug-1", side)
    assert "Embargoed." in tracker.body(1)


WITNESSES = {
    "a commit": lambda clone: clone.commit(),
    "the index": lambda clone: clone.git("add", "--all"),
    "the stash": lambda clone: (clone.git("stash", "-u"), clone.git("stash", "apply")),
    "a branch": lambda clone: (
        clone.commit(),
        clone.git("branch", "other"),
        clone.git("reset", "HEAD^"),
    ),
    "a listing": lambda clone: clone.run("list"),
}


@pytest.mark.parametrize("witness", ["a commit", "a listing"])
@pytest.mark.parametrize(
    "mark", ["gitea-sync: false", "sync: no", "gitea_sync: never", "giteaSync: false\ntags: [a"]
)
def test_an_opt_out_is_missed_however_it_was_spelled(clone, wire, witness, mark):
    clone.add(1)
    clone.replace("---\n", f"---\n{mark}\n")
    WITNESSES[witness](clone)
    assert "hangs" not in clone.run("report").out
    clone.add(1)
    message = held(clone)
    assert wire.writes == [] and "hangs" not in clone.run("report").out
    clone.run(*remedy(message))
    clone.assert_idle()


@pytest.mark.parametrize("witness", WITNESSES)
@pytest.mark.parametrize("kept", [{"title": "Embargoed"}, {"text": "Embargoed"}])
def test_an_opt_out_is_missed_under_another_name_and_id(clone, tracker, witness, kept):
    clone.add(1, gitea_sync=False, **{"text": "Old words", **kept})
    WITNESSES[witness](clone)
    clone.path(1).unlink()
    clone.write("done/bug-7.md", bugs.source(7, **{"text": "New words", **kept}))
    clone.add(8)
    held(clone, "bug-7")
    assert len(tracker.issues()) == 1 and "Embargoed" not in str(tracker.issues())


def test_renumber_remembers_the_opt_out(clone, wire):
    clone.add(1, gitea_sync=False, title="bug-1: Crash", text="This is bug-1.")
    clone.run("renumber", "bug-1", "bug-2")
    clone.add(2, title="Another title", text="Other words.")
    held(clone, "bug-2")
    assert wire.writes == []


def test_a_bug_is_not_held_for_sharing_a_template_with_a_private_one(clone, tracker):
    clone.add(1, gitea_sync=False)
    clone.add(2)
    clone.run("sync")
    assert len(tracker.issues()) == 1


@pytest.mark.parametrize("blank", ["## Steps\n\n## Fix", "## Steps\n\nSay what you did."])
def test_a_blank_bug_is_not_held_because_a_private_one_began_so(clone, tracker, blank):
    clone.write("TEMPLATE.md", "## Steps\n\nSay what you did.\n")
    for text in (blank, "Embargoed"):
        clone.add(1, gitea_sync=False, text=text)
        clone.run("list")
    clone.add(2, title="Another", text=blank)
    clone.run("sync")
    assert len(tracker.issues()) == 1


def test_the_job_misses_an_opt_out_that_only_the_checkout_had(clone, tracker):
    hosting.on_disk(clone)
    clone.add(1, gitea_sync=False)
    clone.run("sync", "--upstream")
    clone.add(1)
    hosting.share(clone)
    held(clone, "bug-1", "--upstream")
    assert tracker.issues() == []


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


@pytest.mark.parametrize("line", ["private: true", "customer: Initech"])
def test_a_bug_with_misplaced_private_frontmatter_gives_its_words_to_nothing(clone, tracker, line):
    clone.configure('private_fields = ["customer"]\n')
    text = f"# Acme breach\n\n---\n{line}\n---\n\n## What acme lost\nAll.\n"
    clone.write("bug-1-acme.md", f"---\nstatus: open\nseverity: acme\ntags: [acme]\n---\n{text}")
    assert "acme" not in clone.run("report").out + clone.run("guide").out
    clone.run("new", "It rattles")
    clone.run("close", "bug-1", "--duplicate-of", "bug-2", "--merge", code=2)
    clone.run("close", "bug-2", "--duplicate-of", "bug-1")
    clone.run("sync", code=3)
    assert len(tracker.issues()) == 1 and "acme" not in tracker.body(1)


@pytest.mark.parametrize("how", ["ignored", "marked", "was marked"])
def test_a_private_bug_gives_its_words_to_no_public_text(clone, tracker, how):
    (clone.root / ".gitignore").write_text("bug-2.md\n" * (how == "ignored"))
    clone.add(1)
    fields = {"text": "Ours", "tags": ["Embargoed"], "severity": "Embargoed"}
    clone.add(2, **fields, gitea_sync=how == "ignored")
    if how == "was marked":
        clone.run("list")
        clone.add(2, **fields)
    close = ["close", "bug-2", "--duplicate-of", "bug-1"]
    assert "leave out --merge" in clone.run(*close, "--merge", code=2).err
    clone.run(*close)
    clone.run("seen", "bug-2", "--note", "Embargoed too")
    clone.run("sync", code=3 if how == "was marked" else 0)
    assert "Embargoed too" in clone.read(2)
    assert "Embargoed" not in tracker.body(1) + clone.run("guide").out


@pytest.mark.parametrize("mark, rule", [("gitea_sync: false\n", ""), ("", "bug-1.md\n")])
def test_a_new_bug_takes_no_heading_from_a_private_one(clone, tracker, mark, rule):
    (clone.root / ".gitignore").write_text(rule)
    clone.write(1, f"---\nid: bug-1\n{mark}---\n\n# Lost\n\n## What Acme lost\nAll.\n")
    clone.run("new", "It rattles")
    clone.run("sync")
    assert len(tracker.issues()) == 1 and "Acme" not in clone.read(2) + tracker.body(1)


@pytest.mark.parametrize("mark, rule", [("gitea_sync: false\n", ""), ("", "bug-2*\n")])
def test_a_duplicate_names_a_private_original_without_its_title(clone, tracker, mark, rule):
    (clone.root / ".gitignore").write_text(rule)
    clone.write("bug-1-slow.md", "---\nstatus: open\n---\n# Slow\n")
    clone.write("bug-2-acme-breach.md", f"---\nstatus: open\n{mark}---\n# Acme breach\n")
    clone.run("close", "bug-1", "--duplicate-of", "bug-2")
    clone.run("sync")
    assert "Duplicate of bug-2" in tracker.body(1) and "acme" not in tracker.body(1)
    assert "counts for bug-2-acme-breach" in clone.run("seen", "bug-1").err


def test_the_job_obeys_an_opt_out_that_is_not_on_the_branch_yet(clone, tracker):
    clone.add(1)
    clone.add(2)
    hosting.on_disk(clone)
    clone.configure('branch = "main"\n')
    clone.replace("---\n", "---\ngitea_sync: false\n")
    clone.path(2).unlink()
    assert "git push" in held(clone, "bug-1", "--upstream")
    assert len(tracker.issues()) == 1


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


def test_an_ignored_draft_is_filed_once_it_is_opted_in(clone, tracker):
    (clone.root / ".gitignore").write_text("draft.md\n")
    clone.write("draft.md", "---\nstatus: open\n---\n# Crash\n\nAt the start.\n")
    command = ("new", "--body-file", "bugs/draft.md")
    assert "`gitea_sync: true`" in clone.run(*command, code=2).err
    clone.replace("---\n", "---\ngitea_sync: true\n", "draft.md")
    clone.run(*command)
    clone.run("sync")
    assert len(tracker.issues()) == 1 and "At the start." in tracker.body(1)


@pytest.mark.parametrize("how", ["ignored", "marked", "was marked"])
def test_a_private_bugs_file_is_not_taken_as_the_text_of_a_public_one(clone, how):
    (clone.root / ".gitignore").write_text("bug-2.md\n" * (how == "ignored"))
    clone.add(1)
    clone.add(2, **({} if how == "ignored" else {"gitea_sync": False}))
    clone.run("list")
    if how == "was marked":
        clone.add(2)
    for command in (["new", "Again"], ["set", "bug-1", "--section", "Fix"]):
        error = clone.run(*command, "--body-file", "bugs/bug-2.md", code=2).err
        assert "bugs/bug-2.md, which is private" in error
    clone.run("set", "bug-2", "--section", "Copy", "--body-file", "bugs/bug-2.md")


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


@pytest.mark.gitea
@pytest.mark.parametrize("command", ["comment bug-1 --body-file", "attach bug-1"])
def test_a_private_bug_or_field_is_not_posted_or_attached(linked, tracker, command):
    linked.configure('private_fields = ["customer"]\n')
    (linked.root / ".gitignore").write_text("bug-2.md\n")
    linked.add(2)
    linked.write("quote.txt", f"See:\n{bugs.source(3, customer='Acme')}")
    assert "which is private" in linked.run(*command.split(), "bugs/bug-2.md", code=2).err
    error = linked.json(*command.split(), "bugs/quote.txt", code=3).json["error"]
    assert "`customer`" in error and tracker.comments(1) == tracker.issue(1)["assets"] == []
    linked.run(*remedy(error))
    assert tracker.comments(1) or tracker.issue(1)["assets"]


@pytest.mark.parametrize("how", ["by name", "by an opt-in"])
def test_a_lost_mark_is_lifted_only_once(linked, tracker, how):
    linked.replace("---\n", "---\ngitea_sync: false\n")
    linked.replace("None yet.", "Embargoed.")
    linked.run("list")
    if how == "by name":
        linked.discard()
        tracker.label(1, "urgent")
        linked.run(*remedy(held(linked)))
    else:
        linked.replace("gitea_sync: false", "gitea_sync: true")
        linked.run("sync")
        linked.replace("gitea_sync: true\n", "")
    linked.run("close", "bug-1")
    linked.run("sync")
    assert tracker.issue(1)["state"] == "closed"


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


def test_an_ignored_bug_with_an_issue_gives_no_words_to_a_page(clone, tracker):
    (clone.root / ".gitignore").write_text("issue-*.md\n")
    tracker.open("Acme breach", "## Acme\n\nIt leaks.")
    clone.run("pull")
    clone.run("new", "Crash")
    pages = clone.run("report").out + clone.run("guide").out
    assert all(
        "Acme" not in path.read_text() for path in clone.bugs.glob("*.md") if path.stem != "issue-1"
    )
    assert "Acme" not in pages and "Crash" in pages


def test_check_passes_over_a_bug_that_git_ignores(clone):
    (clone.root / ".gitignore").write_text("private/\n")
    clone.add(1)
    clone.write("private/bug-1.md", bugs.source(1, text=LEAK))
    clone.run("check")
    clone.git("add", "--force", "bugs")
    assert "this looks like" in clone.run("check", code=3).out


@pytest.mark.parametrize("command", ["comment bug-1 -m Hello", "show bug-1 --web", "check"])
def test_a_remedy_that_would_publish_a_private_bug_says_so(clone, command):
    clone.add(1, text=LEAK)
    result = clone.run(*command.split(), code=None)
    assert "push bug-1" in result.out + result.err and "private" not in result.out + result.err
    clone.add(1, text=LEAK, gitea_sync=False)
    clone.commit()
    clone.add(1, text=LEAK)
    result = clone.run(*command.split(), code=None)
    assert "may be private" in " ".join((result.out + result.err).split())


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
    [("bugs/public/", 0), ("*.public.md", 0), ("bugs/.gitkeep", 1), ("README.md", 1), ("a.jar", 1)],
)
def test_a_folder_with_a_rule_that_lets_some_bugs_in_is_not_ignored_as_a_whole(
    clone, tracker, exception, issues
):
    (clone.root / ".gitignore").write_text(f"bugs/*\n!{exception}\n")
    clone.add(1)
    clone.run("sync")
    assert len(tracker.issues()) == issues


def test_the_job_obeys_an_opt_out_that_comes_with_a_new_name(clone, tracker):
    clone.write("acme.md", "---\nstatus: open\n---\n# Breach\n\nAt Acme.\n")
    hosting.on_disk(clone)
    clone.git("mv", "bugs/acme.md", "bugs/private.md")
    clone.replace("---\n", "---\ngitea_sync: false\n", "private.md")
    held(clone, "acme", "--upstream")
    assert tracker.issues() == []


def test_an_ignored_conflict_copy_does_not_hold_its_original(clone, tracker):
    (clone.root / ".gitignore").write_text("*.sync-conflict-*\n")
    clone.add(1)
    clone.write("bug-1.sync-conflict-20260101-120000-ABCDEFG.md", clone.read())
    clone.run("sync")
    assert len(tracker.issues()) == 1
