"""An opt-out keeps a bug local, however it is spelled or lost."""

import pytest

from tests.support import bugs, hosting
from tests.support.privacy import held, remedy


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


def test_the_job_obeys_an_opt_out_that_is_not_on_the_branch_yet(clone, tracker):
    clone.add(1)
    clone.add(2)
    hosting.on_disk(clone)
    clone.configure('branch = "main"\n')
    clone.replace("---\n", "---\ngitea_sync: false\n")
    clone.path(2).unlink()
    assert "git push" in held(clone, "bug-1", "--upstream")
    assert len(tracker.issues()) == 1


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


def test_the_job_obeys_an_opt_out_that_comes_with_a_new_name(clone, tracker):
    clone.write("acme.md", "---\nstatus: open\n---\n# Breach\n\nAt Acme.\n")
    hosting.on_disk(clone)
    clone.git("mv", "bugs/acme.md", "bugs/private.md")
    clone.replace("---\n", "---\ngitea_sync: false\n", "private.md")
    held(clone, "acme", "--upstream")
    assert tracker.issues() == []


@pytest.mark.parametrize("witness", ["git", "local state"])
@pytest.mark.parametrize("how", ["--rebase", "--no-rebase"])
def test_a_teammates_sync_keys_do_not_make_a_lost_opt_out_forgotten(linked, tracker, witness, how):
    other = linked.another()
    linked.replace("---\n", "---\ngitea_sync: false\n")
    linked.commit() if witness == "git" else linked.run("list")
    linked.replace("gitea_sync: false\n", "")
    linked.commit()
    tracker.replace(1, "stops answering", "stalls")
    other.run("sync")
    other.commit()
    linked.git("pull", "--quiet", "--no-edit", how, str(other.root))
    tracker.label(1, "urgent")
    held(linked)
    linked.replace("None yet.", "Embargoed.")
    message = held(linked)
    assert "Embargoed." not in tracker.body(1)
    linked.run(*remedy(message))
    linked.commit()
    for clone, old, new in [
        (linked.another("third"), "Embargoed.", "Out."),
        (linked, "hangs", "dies"),
    ]:
        clone.replace(old, new)
        clone.run("sync")
        assert new in str(tracker.issue(1))
