"""Nothing private travels by default, in either direction, and one command lifts a false alarm."""

import re
import secrets
import shlex
import shutil
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import httpx
import pytest

from dev.secret_score import filled
from gitea_sync.core.body import parts
from gitea_sync.core.marker import stored_format
from gitea_sync.files.comments import WITHHELD
from gitea_sync.files.nodes import Parser
from gitea_sync.sync.visibility import is_served_by_gitea
from tests.support import bugs, hosting
from tests.support.tracker import Tracker

SECRET = filled("«a14»")
LEAK, OTHER_LEAK = f"DB_PASS={SECRET}", f"DB_PASS={SECRET[::-1]}"
COPY = "comments/bug-1.md"


def remedy(message):
    return shlex.split(re.search(r"`gitea-sync ([^`]*)`", message)[1])


def held(clone, bug_id="bug-1", *flags):
    """The message of a sync that holds this bug."""
    result = clone.json("sync", *flags, code=3)
    assert SECRET not in result.out + result.err and result.bug(bug_id)["state"] == "invalid"
    return result.bug(bug_id)["message"]


def files_with(words, folder):
    return [p for p in folder.rglob("*") if p.is_file() and words.encode() in p.read_bytes()]


def test_a_false_alarm_is_lifted_once_and_later_edits_are_still_checked(linked, tracker):
    linked.replace("None yet.", f"{LEAK}\nNone yet.")
    linked.run("push", "--allow-secrets", code=2)
    linked.run(*remedy(held(linked)))
    linked.forget()
    linked.replace("None yet.", "More.")
    linked.run("sync")
    assert f"{LEAK}\nMore." in tracker.body(1)
    linked.replace("More.", OTHER_LEAK)
    held(linked)
    assert OTHER_LEAK not in tracker.body(1)


def test_check_judges_only_what_is_new_since_the_last_sync(linked):
    linked.replace("None yet.", f"{LEAK}\nNone yet.")
    linked.run("check", code=3)
    linked.run("push", "bug-1", "--allow-secrets")
    linked.run("check")
    linked.commit()
    linked.replace("None yet.", "More.")
    linked.run("check")
    linked.replace("More.", OTHER_LEAK)
    linked.run("check", code=3)


@pytest.mark.parametrize("place", ["title", "tags", "milestone", "component"])
def test_every_part_of_a_bug_is_checked_before_anything_is_made(clone, wire, place):
    clone.add(1, **{place: [LEAK] if place == "tags" else LEAK})
    held(clone)
    assert wire.writes == []


def test_a_files_name_is_checked(clone, wire):
    clone.write(filled("ghp_«a36».md"), "---\nid: bug-1\ntitle: Crash\n---\n")
    clone.run("sync", code=3)
    assert wire.writes == []


@pytest.mark.parametrize("words", ["API_KEY=«h32»", "password: «human»", "token"])
def test_a_secret_in_a_title_does_not_outlast_it_in_the_files_name(clone, tracker, words):
    words = clone.env["GITEA_SYNC_TOKEN"] if words == "token" else filled(words)
    clone.write("bug-1-slow-start.md", bugs.source(1))
    clone.run("new", f"Fails with {words}")
    clone.run("sync", code=3)
    clone.run("set", "bug-2", "title=Fails")
    clone.run("sync")
    assert '"path":"bug-2.md"' in tracker.body(2)


def test_a_new_id_is_checked(linked, tracker):
    linked.replace('id: "bug-1"', filled('id: "ghp_«a36»"'))
    linked.run("sync", code=3)
    assert "ghp_" not in tracker.body(1)


def test_undo_says_that_it_brings_a_secret_back_and_never_brings_the_token(linked, tracker):
    for words in (linked.env["GITEA_SYNC_TOKEN"], LEAK):
        tracker.edit(1, title=words)
        linked.run("set", "bug-1", f"title=Ours, {len(words)}")
        linked.run("resolve", "bug-1", "--local")
        result = linked.run("undo", code=None)
        assert (words in linked.read()) == (words == LEAK) == ("before you commit" in result.out)


@pytest.mark.parametrize("place", ["title", "text", "milestone"])
def test_a_secret_typed_on_the_web_stays_out_of_the_file(linked, tracker, place):
    if place == "text":
        tracker.replace(1, "None yet.", LEAK)
    elif place == "title":
        tracker.edit(1, title=LEAK)
    else:
        tracker.edit(1, milestone=tracker.call("POST", "/milestones", {"title": LEAK})["id"])
    message = held(linked)
    linked.run("resolve", "bug-1", "--remote", code=3)
    assert not files_with(SECRET, linked.root)
    linked.run(*remedy(message))
    assert LEAK in linked.read()
    linked.run("sync")


def test_resolving_a_conflict_is_checked_and_can_be_lifted(linked, tracker):
    tracker.replace(1, "None yet.", "Theirs.")
    linked.replace("None yet.", LEAK)
    assert "--allow-secrets" in linked.run("resolve", "bug-1", "--local", code=3).out
    assert LEAK not in tracker.body(1)
    linked.run("resolve", "bug-1", "--local", "--allow-secrets")
    assert LEAK in tracker.body(1)


def test_an_issue_with_a_secret_is_not_imported_even_by_name(linked, tracker):
    tracker.open("Cannot log in", LEAK)
    message = held(linked, "issue-2")
    linked.run("pull", "#2", code=3)
    assert not files_with(SECRET, linked.root)
    linked.run(*remedy(message))
    assert LEAK in linked.read("issue-2.md")


def test_a_copy_withholds_the_lines_of_a_comment_that_look_secret(linked, tracker):
    key = filled("-----BEGIN «PK»-----¶«b64»¶«b64»¶-----END «PK»-----")
    tracker.comment(1, f"Try this:\n{LEAK}\nor\n{key}")
    result = linked.run("sync")
    assert SECRET not in result.out + result.err + linked.read(COPY)
    assert f"> Try this:\n> {WITHHELD}\n> or\n" in linked.read(COPY)
    assert linked.read(COPY).count(WITHHELD) == 3
    assert SECRET not in linked.run("inbox").out and "bug-1" in linked.run("inbox").out
    linked.forget()
    linked.assert_idle()
    linked.run(*remedy(result.err))
    linked.forget()
    tracker.comment(1, "Thanks.")
    assert linked.run("sync").err == ""
    assert LEAK in linked.read(COPY) and WITHHELD not in linked.read(COPY)


def test_a_copy_withholds_a_secret_wherever_the_comment_repeats_it(linked, tracker):
    tracker.comment(1, f"I typed {SECRET} at the prompt.\nThe file has:\n{LEAK}")
    linked.run("sync")
    assert f"> {WITHHELD}\n> The file has:\n> {WITHHELD}\n" in linked.read(COPY)
    assert not files_with(SECRET, linked.root)


def test_a_copy_withholds_a_secret_that_another_comment_repeats(linked, tracker):
    tracker.comment(1, LEAK)
    linked.run("sync")
    tracker.comment(1, f"I typed {SECRET} at the prompt.\nNo luck.")
    warning = linked.run("sync").err
    assert not files_with(SECRET, linked.root) and "No luck." in linked.read(COPY)
    linked.run(*remedy(warning))
    tracker.comment(1, f"Now {SECRET} works.")
    linked.run("sync")
    assert WITHHELD not in linked.read(COPY)


@pytest.mark.gitea
def test_activity_shows_no_secret(linked, tracker):
    tracker.comment(1, LEAK)
    tracker.open(LEAK)
    shown = linked.json("activity").out
    assert SECRET not in shown and shown.count("it may have a secret") == 3


def test_the_job_commits_no_secret_and_names_its_own_way_to_lift_that(clone, tracker):
    clone.add(1)
    hosting.on_disk(clone)
    clone.run("sync", "--upstream")
    tracker.comment(1, LEAK)
    clone.run("sync", "--upstream")
    tracker.replace(1, "None yet.", LEAK)
    tracker.open("Cannot log in", LEAK)
    message = held(clone, "bug-1", "--upstream")
    clone.git("pull", "--quiet")
    assert SECRET not in clone.git("log", "--patch") and WITHHELD in clone.read(COPY)
    clone.run(*remedy(message))
    clone.git("pull", "--quiet")
    assert LEAK in clone.read()


def test_what_was_typed_into_a_copy_is_not_committed(linked, tracker):
    tracker.comment(1, "One")
    linked.run("sync", "--commit")
    linked.write(COPY, f"{linked.read(COPY)}\n{LEAK}\n")
    tracker.comment(1, "Two")
    linked.run("sync", "--commit")
    assert "> Two" in linked.read(COPY) and SECRET not in linked.git("log", "--patch")


def test_the_token_enters_no_file_and_no_state_whatever_is_allowed(linked, tracker):
    token = linked.env["GITEA_SYNC_TOKEN"]
    linked.add(2)
    linked.run("push")
    tracker.comment(1, f"it was {token}")
    tracker.replace(2, "None yet.", f"it was {token}")
    tracker.open(f"Is {token} ours?")
    linked.run("sync", "bug-1", "bug-2", "#3", "--allow-secrets", code=3)
    assert not files_with(token, linked.root) and WITHHELD in linked.read(COPY)
    linked.add(4, title=f"It is {token}", text=token, gitea_allow_secrets=True)
    linked.replace("None yet.", token)
    tracker.replace(1, "None yet.", "Theirs.")
    for command in ["search was", "list", "check", "status", "sync", "resolve bug-1 --remote"]:
        result = linked.run(*command.split(), code=None)
        assert token not in result.out + result.err
    linked.run("comment", "bug-1", "-m", token, "--allow-secrets", code=3)
    assert "Theirs." in linked.read() and len(tracker.issues()) == 3
    assert files_with(token, linked.state) == []


def test_a_token_that_gitea_has_already_lets_no_other_through(linked, tracker):
    token, old = linked.env["GITEA_SYNC_TOKEN"], "an-earlier-one"
    linked.replace("None yet.", old)
    linked.run("sync")
    linked.env["GITEA_TOKEN"] = old
    linked.replace(old, f"{old} {token}")
    linked.run("sync", "bug-1", "--allow-secrets", code=3)
    assert token not in tracker.body(1)


def test_the_token_in_a_commit_message_enters_no_cache(linked):
    token = linked.env["GITEA_SYNC_TOKEN"]
    linked.git("commit", "--allow-empty", "--message", f"See bug-1, and stop using {token}")
    assert "stop using" in linked.run("show", "bug-1").out
    assert files_with(token, linked.state) == []


def test_the_token_in_a_files_name_enters_no_cache(linked):
    token = linked.env["GITEA_SYNC_TOKEN"]
    linked.write(f"bug-2-fails-with-{token}.md", "---\ntitle: Login fails\n---\n")
    linked.commit()
    for command in (["list"], ["search", "login"], ["new", "Another"], ["status"], ["list"]):
        assert token not in linked.run(*command, code=None).out
    assert "Login fails" in linked.run("list").out
    assert files_with(token, linked.state) == []


@pytest.mark.parametrize("kept_in", ["environment", "saved", "tea", "flag"])
def test_no_command_prints_the_token_or_a_part_of_it(linked, tracker, monkeypatch, kept_in):
    token, flags = filled("«a40»") + kept_in, []
    tracker.comment(1, "needle")
    linked.run("sync")
    linked.replace("> needle", f"> needle {'word ' * 24}{token}", COPY)
    linked.replace("None yet.", token)
    linked.replace("hangs", f"hangs {token}")
    assert token in linked.run("show", "bug-1").out  # It is no token yet, and the caches are warm.
    home = linked.root.with_name("config")
    linked.env["XDG_CONFIG_HOME"] = str(home)
    if kept_in == "environment":
        linked.env["GITEA_TOKEN"] = token
    else:
        path = home / {"saved": "gitea-sync/tokens/a", "tea": "tea/config.yml"}.get(kept_in, "t")
        path.parent.mkdir(parents=True)
        path.write_text(f"logins:\n- token: '{token}'\n" if kept_in == "tea" else f"{token}\n")
        flags = ["--token-file", path] * (kept_in == "flag")
    commands = ["search needle", "show bug-1", "list", "report", "log --patch"]
    commands += ["diff --offline"]
    for command in [*commands, *[f"list {token}"] * (not flags)]:
        for form in ([], ["--json"]):
            monkeypatch.setattr("gitea_sync.redaction._seen", set())  # As in a new process.
            result = linked.run(*command.split(), *form, *flags, code=None)
            assert token[:12] not in result.out + result.err, command
    assert "[token]" in linked.run("search", "needle", *flags).out


def test_a_usage_error_hides_the_token_on_an_ascii_terminal(clone):
    clone.env["PYTHONIOENCODING"] = "ascii"
    _, errors = clone.start("list", clone.env["GITEA_SYNC_TOKEN"]).communicate()
    assert "([token])" in errors


@pytest.mark.gitea
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_log_is_checked_before_it_is_attached(linked, tracker, encoding):
    log, padding = linked.root / "a.log", "all is well\n" * 100_000
    log.write_text(f"{padding}{linked.env['GITEA_SYNC_TOKEN']}\n", encoding)
    linked.run("attach", "bug-1", "a.log", "--allow-secrets", code=3)
    log.write_text(f"{padding}{LEAK}\n", encoding)
    linked.run("comment", "bug-1", "-m", "See the log.", "--attach", "a.log", code=3)
    error = linked.json("attach", "bug-1", "a.log", code=3).json["error"]
    assert "line 100001 of a.log" in error and SECRET not in error
    assert tracker.issue(1)["assets"] == tracker.comments(1) == []
    linked.run(*remedy(error))
    assert "keep that file out of git" in linked.run("download", "bug-1", "--to", "got").err


@pytest.mark.gitea
def test_the_name_of_an_attachment_is_checked_both_ways(linked, tracker):
    name = filled("ghp_«a36».log")
    (linked.root / name).write_text("fine")
    linked.run("attach", "bug-1", name, code=3)
    tracker.attach(1, name, b"fine")
    linked.run("sync", "--full")
    assert "Attached" in linked.read(COPY) and name not in linked.read(COPY)


def test_a_comment_that_was_stopped_is_posted_by_the_command_in_the_message(linked, tracker):
    error = linked.json("comment", "bug-1", "-m", LEAK, code=3).json["error"]
    assert SECRET not in error and tracker.comments(1) == []
    linked.run(*remedy(error))
    assert tracker.comments(1)[0]["body"] == LEAK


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
    clone.add(2, sync=False, gitea_sync=True)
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


def test_an_ignored_file_is_held_once_it_is_renamed_or_its_rule_goes(clone, tracker):
    (clone.root / ".gitignore").write_text("bug-1.md\nbug-2.md\n")
    clone.add(1, text="Embargoed")
    clone.add(2)
    clone.run("sync")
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


def test_a_merge_moves_no_private_labels_into_public_tags(clone):
    clone.configure('private_fields = ["labels"]\n')
    clone.write(1, "---\nstatus: open\ntags: [slow]\n---\n# Slow\n")
    clone.write(2, "---\nstatus: open\nlabels: [Initech]\n---\n# Slower\n")
    clone.run("close", "bug-2", "--duplicate-of", "bug-1", "--merge")
    assert "Initech" not in clone.read(1)


def test_set_takes_a_private_field_for_no_heading(clone, tracker):
    clone.configure('private_fields = ["notes"]\n')
    clone.add(1, text="## Notes\nNone")
    clone.run("set", "bug-1", "notes=Initech")
    clone.run("sync")
    assert clone.record().word("notes") == "Initech" and "Initech" not in tracker.body(1)


def test_a_note_that_only_the_issue_withholds_stays_private_after_a_close(clone, tracker):
    clone.configure('private_fields = ["status_note"]\n')
    clone.add(1, status_note="Initech")
    clone.run("sync")
    clone.configure("")
    clone.run("close", "bug-1")
    clone.run("sync")
    assert tracker.state(1) == "closed" and "Initech" in clone.read()
    clone.configure('private_fields = ["status_note"]\n')
    clone.replace("None yet.", "More.")
    clone.run("sync")
    assert "More." in tracker.body(1) and "Initech" not in tracker.body(1)
    clone.assert_idle()


@pytest.fixture
def careless(clone):
    """A clone that lacks the setting with which bug-1 was pushed."""
    clone.configure('private_fields = ["customer", "severity", "occurrences"]\n')
    clone.add(1, customer="Initech", severity="Initech", occurrences=4711)
    clone.add(2)
    clone.run("sync")
    clone.commit()
    (other := clone.another()).configure("")
    return other


def sent(wire):
    return b"".join(request.body for request in wire.writes).decode()


@pytest.mark.parametrize("number", [2, 3])
def test_a_clone_without_the_setting_withholds_what_other_issues_do(careless, tracker, number):
    careless.add(3)
    careless.replace("---\n", "---\nCustomer: Initech\nos: plan9\n", number)
    careless.run("sync")
    assert "plan9" in tracker.body(number) and "Initech" not in sent(careless.wire)
    assert careless.record(number).word("customer") == "Initech"
    careless.assert_idle()


@pytest.mark.parametrize("lines", ["meta: {customer: Initech}\n---", "---\n---\ncustomer: Initech"])
def test_a_clone_without_the_setting_holds_a_field_that_is_out_of_place(careless, lines):
    careless.write(3, f"---\nid: bug-3\n{lines}\n# Crash\n")
    held(careless, "bug-3")
    assert "Initech" not in sent(careless.wire)


def test_a_clone_without_the_setting_remembers_a_deleted_marker(careless, tracker):
    careless.run("status")
    tracker.delete_marker(1)
    careless.add(3, customer="Initech")
    careless.run("sync")
    assert '"withheld"' in tracker.body(1) and "Initech" not in sent(careless.wire)
    careless.assert_idle()


@pytest.mark.parametrize("edit", ["None yet.", "More."])
def test_a_clone_that_never_saw_the_marker_holds_the_bug(careless, tracker, edit):
    tracker.delete_marker(1)
    careless.replace("None yet.", edit)
    careless.commit()
    careless.run("push", "bug-1", code=3)
    message = careless.json("resolve", "bug-1", "--local", code=3).bug()["message"]
    assert "left out customer, occurrences, severity" in message
    careless.configure('private_fields = ["customer", "severity", "occurrences"]\n')
    careless.run("sync")
    assert edit in tracker.body(1) and "Initech" not in sent(careless.wire)


def test_a_field_that_is_added_while_the_marker_is_gone_is_published(linked, tracker):
    linked.commit()
    linked.run("set", "bug-1", "os=plan9")
    tracker.delete_marker(1)
    linked.run("sync")
    assert "plan9" in tracker.body(1)


def test_a_refresh_publishes_what_a_deleted_marker_withheld(careless, tracker):
    tracker.delete_marker(1)
    careless.run(*remedy(held(careless)))
    assert "Initech" in tracker.body(1)


def test_a_refresh_ends_the_withholding_of_the_issues_that_it_writes(careless, tracker):
    careless.add(3, customer="Acme")
    careless.run("sync")
    careless.run("push", "bug-3", "--refresh", "--yes")
    careless.replace("Acme", "Hooli", 3)
    careless.run("sync")
    assert "Hooli" in tracker.body(3) and "Initech" not in tracker.body(1)
    careless.run("push", "--refresh", "--yes")
    careless.add(4, customer="Globex")
    careless.run("sync")
    assert "Initech" in tracker.body(1) and "Globex" in tracker.body(4)


@pytest.mark.parametrize("names", [(), ("bug-1", "bug-3")])
def test_a_refresh_for_another_purpose_publishes_no_withheld_field(careless, tracker, names):
    careless.configure('[labels]\ntags = "all"\n')
    careless.add(3, customer="Initech", tags=["slow"])
    careless.run("push", "--refresh", *names)
    assert "slow" in tracker.labels(3) and "Initech" not in sent(careless.wire)
    assert '"withheld"' in tracker.body(1)
    careless.assert_idle()


def test_a_refresh_for_another_purpose_holds_a_bug_whose_marker_is_gone(careless, tracker):
    tracker.delete_marker(1)
    careless.run("push", "--refresh", code=3)
    assert "Initech" not in sent(careless.wire)


def test_a_clone_without_the_setting_says_what_it_does_not_send(careless, clone, tracker):
    assert "not sent" not in clone.run("sync").err
    careless.run("set", "bug-2", "customer=Acme")
    for command in ("status", "push", "sync"):
        (warning,) = (w for w in careless.json(command).json["warnings"] if "`customer`" in w)
    careless.run(*remedy(warning))
    assert "Acme" in tracker.body(2) and "not sent" not in careless.run("sync").err


def test_a_withheld_field_that_is_typed_into_a_conflict_is_not_sent(careless, tracker, tmp_path):
    tracker.replace(2, "None yet.", "Theirs.")
    careless.replace("None yet.", "Mine.", 2)
    (settled := tmp_path / "settled.md").write_text(
        careless.read(2).replace("---\n", "---\ncustomer: Initech\n", 1)
    )
    careless.env["EDITOR"] = shlex.join(["cp", str(settled)])
    careless.run("resolve", "bug-2", "--edit")
    assert "Mine." in tracker.body(2) and "Initech" not in sent(careless.wire)
    assert careless.record(2).word("customer") == "Initech"
    careless.assert_idle()


def test_undo_passes_over_a_field_that_only_the_issue_withholds(careless, tracker):
    before = careless.record()
    tracker.replace(1, "None yet.", "Theirs.")
    careless.run("sync")
    careless.run("undo")
    assert careless.record() == before


def test_an_issue_that_is_closed_as_a_twin_withholds_nothing(careless, tracker):
    careless.add(3, customer="Acme")
    careless.run("sync")
    careless.path(3).unlink()
    tracker.edit(3, body=parts.twin_notice(1), state="closed")
    careless.run("push", "--refresh", "--yes")
    careless.add(4, customer="Globex")
    careless.run("sync")
    assert "Globex" in tracker.body(4)


def test_an_outsiders_marker_withholds_nothing_from_other_bugs(careless, tracker):
    body = tracker.body(1)
    marker = parts.marker_in(body)
    lineage = replace(marker.lineage, id="other", path="other.md")
    forged = stored_format.encode(replace(marker, lineage=lineage, withheld=("os",)))
    tracker.open(marker.outline.title, forged, user="stranger")
    careless.add(3, os="plan9")
    careless.run("sync")
    assert "plan9" in tracker.body(4)


@pytest.mark.parametrize("has_run", [False, True])
def test_a_clone_without_the_setting_keeps_the_field_out_of_its_pages(careless, has_run):
    if has_run:
        careless.run("status")
    pages = careless.json("report").out + careless.run("guide").out
    assert "hangs" in pages and "4711" not in pages and "Initech" not in pages


def test_a_report_has_a_field_that_is_yet_to_be_pushed(linked):
    linked.run("set", "bug-1", "occurrences=4711")
    linked.commit()
    assert "4711" in linked.json("report").out


@pytest.mark.parametrize("field", ["fixed_in", "status_note"])
def test_a_report_draws_on_no_private_field(clone, field):
    (clone.root / "hole.c").write_text("mended")
    clone.commit()
    fix = clone.git("rev-parse", "HEAD")[:10]
    clone.add(1, status="fixed", occurrences=4711, **{field: fix})
    clone.commit()
    words = ["4711", fix, "hole.c", "hangs"]
    assert [word for word in words if word in clone.json("report").out] == words
    clone.configure(f'private_fields = ["occurrences", "{field}"]\n')
    assert [word for word in words if word in clone.json("report").out] == ["hangs"]


def test_a_new_bug_takes_no_key_and_no_folder_from_a_private_one(clone, tracker):
    clone.write("acme/bug-1.md", bugs.source(1, gitea_sync=False, acme_contacts=["Kim"]))
    clone.run("new", "It rattles")
    clone.run("sync")
    assert clone.record(2).status == "open" and "acme" not in tracker.body(1)


def test_a_duplicate_names_an_original_in_another_worktree_without_its_title(clone):
    clone.git("worktree", "add", "--quiet", str(other := clone.root.with_name("other")))
    (other / ".gitignore").write_text("bug-2*\n")
    (other / "bugs/bug-2-acme-breach.md").write_text("---\nstatus: open\n---\n# Acme breach\n")
    clone.add(1)
    clone.run("close", "bug-1", "--duplicate-of", "bug-2")
    assert clone.record().word("duplicate_of") == "bug-2"


def test_a_private_field_gives_its_value_to_no_public_text(clone, tracker):
    clone.configure('private_fields = ["status_note", "component"]\n')
    clone.add(1, status_note="Initech", component="Initech")
    clone.run("close", "bug-1")
    clone.run("sync")
    assert clone.record().word("status_note") == "Initech"
    assert "Initech" not in tracker.body(1) + clone.run("guide").out


@pytest.mark.parametrize(
    "lines",
    [
        "meta: {customer: Initech}",
        "meta:\n  billing:\n    Customer: {name: Initech}",
        "meta:\n  - os: linux\n  - customer: Initech",
        "meta:\n  payer: Initech",
    ],
)
def test_a_private_key_inside_a_field_holds_the_bug(clone, tracker, wire, lines):
    clone.configure('private_fields = ["customer", "meta.payer"]\n')
    clone.write(1, f"---\nother: {{os: customer, payer: Kim}}\n{lines}\n---\n# Crash\n")
    message = held(clone)
    assert "bug-1.md:3: `meta." in message and "Initech" not in message
    assert "add `meta` to `private_fields`" in clone.run("check", code=3).out
    clone.run("push", "bug-1", "--allow-secrets", code=3)
    assert wire.writes == []
    clone.configure('private_fields = ["customer", "meta.payer", "meta"]\n')
    clone.run("sync")
    assert "Kim" in tracker.body(1) and "Initech" not in tracker.body(1)


def test_a_private_key_inside_a_field_is_held_only_for_a_new_value(clone, tracker):
    clone.write(1, "---\nmeta: {customer: Acme, os: linux}\n---\n# Crash\n")
    clone.run("sync")
    clone.configure('private_fields = ["customer"]\n')
    clone.replace("linux", "plan9")
    clone.run("sync")
    clone.replace("Acme", "Initech")
    held(clone)
    assert "plan9" in tracker.body(1) and "Initech" not in tracker.body(1)


@pytest.mark.parametrize("top", ["<!-- A notice -->\n", "---\nid: bug-1\n---\n"])
def test_a_private_field_in_misplaced_frontmatter_holds_the_bug(clone, tracker, top):
    clone.configure('private_fields = ["customer"]\n')
    clone.write(1, f"{top}---\nCustomer: Initech\n---\n# Crash\n")
    clone.add(2, text="Customer: it is slow\n\n---\nMore\n---")
    message = held(clone)
    assert len(tracker.issues()) == 1 and "Initech" not in tracker.body(1)
    clone.run(*remedy(message))
    clone.replace("Crash", "Hang")
    clone.run("sync")


@pytest.mark.parametrize(
    "block",
    [
        '---\n"customer": Initech\n---',
        "---\nPaid by: Initech\n---",
        "--- \ncustomer: Initech\n--- ",
        "---\nos: linux\n\ncustomer: Initech\n---",
        "---\ncustomer: Initech\n...",
        "---\nos: linux\nprivate: true\n---",
        '---\n"Confidential": yes\n---',
        "---\n\nprivate: true\n---",
        "---\n  os: linux\n  private: true\n---",
        "---\n{os: linux, private: true}\n---",
        "---\ngitea:\n  sync: false\n---",
        "---\nA rule stands above.\n---\nprivate: true\n---",
        "--- os: linux gitea_sync: false --- ## Description",
        "--- os: linux customer: Initech --- ## Description",
        '+++\ncustomer = "Initech"\n+++',
        "+++\nprivate = true\n+++",
        "---\nmeta:\n  customer: Initech\n---",
        "---\nmeta:\n  os: linux\n  bill: {payer: Initech}\n---",
        "---\ngitea:\n  team: core\n  enabled: false\n---",
        "---\ncustomer: Initech",
        "---\nos: linux\nprivate: true\n",
        "---\ntags:\n- slow\n\n# Billing\nPaid by: Initech\n\nIt crashes.\n\n```\nlog\n```",
        "```\n---\nconfidential: true\n```",
        "--- os: linux customer: Initech ## Description",
        '+++\ncustomer = "Initech"',
    ],
)
def test_misplaced_frontmatter_is_known_in_any_spelling(clone, wire, block):
    clone.configure('private_fields = ["customer", "paid by", "meta.bill.payer"]\n')
    clone.write(1, f"<!-- A notice -->\n{block}\n# Crash\n")
    assert "private field" in held(clone) and wire.writes == []


def test_frontmatter_that_is_not_closed_is_held_only_for_what_is_new_in_it(linked, tracker):
    linked.configure('private_fields = ["customer"]\n')
    linked.replace("None yet.", "---\ncustomer: Initech\n\nNone yet.")
    linked.run(*remedy(held(linked)))
    linked.replace("None yet.", "More.")
    linked.run("sync")
    linked.replace("Initech", "Acme")
    held(linked)
    assert "customer: Initech\n\nMore." in tracker.body(1)


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("None yet.", "More.", 0),
        ("Initech", "Acme", 3),
        ("Texas", "Ohio", 3),
        ("End.", "---\nprivate: true\n---\nAnother draft.", 3),
    ],
)
def test_an_edit_beside_a_private_key_that_gitea_has_is_not_held(linked, tracker, old, new, code):
    block = "---\n\nprivate: true\nCustomer: Initech,\n  Texas\n\nNone yet.\n\n---\n\nEnd."
    linked.replace("None yet.", block)
    linked.run("push", "bug-1", "--allow-secrets")
    linked.configure('private_fields = ["customer"]\n')
    linked.replace(old, new)
    linked.run("sync", code=code)
    assert (new in tracker.body(1)) == (code == 0)


def test_the_blocks_of_a_text_are_not_parsed(clone, monkeypatch):
    parsed, entries = [], Parser.entries
    monkeypatch.setattr(Parser, "entries", lambda self: parsed.append(self) or entries(self))
    clone.add(1, text="".join(f"---\nsync: {n}\n" for n in range(1, 500)) + "private: true")
    assert "private field" in held(clone) and len(parsed) < 10


@pytest.mark.parametrize("mark", ["gitea_sync: false", "private: true"])
def test_a_private_file_that_is_given_to_set_holds_the_bug(linked, tracker, mark):
    (linked.root / "draft.md").write_text(f"---\nid: bug-2\ntitle: Breach\n{mark}\n---\nInitech\n")
    linked.run("set", "bug-1", "--section", "More", "--body-file", "draft.md")
    message = held(linked)
    linked.run("push", "bug-1", code=3)
    assert "Initech" not in tracker.body(1)
    linked.run(*remedy(message))
    assert "Initech" in tracker.body(1)


@pytest.mark.parametrize(
    "text",
    [
        "```\n---\nenv:\n  - key: MODE\n    sync: false\n---\n```",
        "Mine:\n\n---\n\n```\nsync: false\n```\n\n---",
        "Mine:\n\n---\n\nname: app\nprivate: true",
        "---\nos: linux\n\nThe manifest says\nprivate: true",
        "---\nos: linux\ngitea_sync: true\n---",
    ],
)
def test_a_pasted_config_is_no_mark(clone, tracker, text):
    clone.add(1, text=text)
    clone.run("sync")
    assert len(tracker.issues()) == 1


def test_the_job_obeys_an_opt_out_that_is_not_on_the_branch_yet(clone, tracker):
    clone.add(1)
    clone.add(2)
    hosting.on_disk(clone)
    clone.configure('branch = "main"\n')
    clone.replace("---\n", "---\ngitea_sync: false\n")
    clone.path(2).unlink()
    assert "git push" in held(clone, "bug-1", "--upstream")
    assert len(tracker.issues()) == 1


def test_the_job_obeys_a_misplaced_mark_that_is_not_on_the_branch_yet(clone, tracker):
    clone.add(1)
    hosting.on_disk(clone)
    clone.configure('branch = "main"\n')
    clone.replace("None yet.", "---\nprivate: true\n---")
    assert "move that to the top" in held(clone, "bug-1", "--upstream")
    assert tracker.issues() == []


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


@pytest.mark.parametrize("home, folder", [("app", "app/bugs"), ("bugs", "bugs")])
def test_the_folders_own_config_is_obeyed_from_elsewhere(clone, tracker, home, folder):
    (clone.root / folder).mkdir(parents=True, exist_ok=True)
    config = 'private_fields = ["customer"]\nexclude = ["bug-2.md"]\n'
    (clone.root / home / "gitea-sync.toml").write_text(config)
    for number in (1, 2):
        (clone.root / folder / f"bug-{number}.md").write_text(bugs.source(number, customer="Acme"))
    clone.run("sync", "--dir", folder)
    assert len(tracker.issues()) == 1 and "Acme" not in tracker.body(1)


def test_the_job_goes_by_the_stricter_of_two_configs(clone, tracker):
    clone.add(1, customer="Initech")
    clone.add(2)
    hosting.on_disk(clone)
    clone.configure('branch = "main"\nprivate_fields = ["customer"]\nexclude = ["bug-2.md"]\n')
    clone.run("sync", "--upstream")
    assert len(tracker.issues()) == 1 and "Initech" not in tracker.body(1)


@pytest.mark.gitea
def test_a_private_copy_does_not_publish_to_the_public_tracker(clone, gitea, tracker, wire):
    copy = Tracker.create(gitea)
    clone.git("remote", "add", "origin", f"{wire.url}/{copy.repo}.git")
    clone.git("remote", "add", "upstream", f"{wire.url}/{tracker.repo}.git")
    copy.admin("PATCH", "", {"private": True, "name": f"{copy.repo.partition('/')[2]}-renamed"})
    clone.add(1)
    for command in (["push"], ["sync"], ["push", "--dry-run"]):
        result = clone.run(*command, code=3)
        assert "allow_public" in result.out + result.err
    clone.git("config", "branch.main.remote", "upstream")  # As `git remote rename` leaves it.
    clone.run("push", code=3)
    clone.run("pull")
    assert wire.writes == []
    clone.configure("allow_public = true\n")
    clone.run("push")
    assert len(tracker.issues()) == 1


def test_a_remote_on_the_servers_ssh_host_is_known_to_be_there(tmp_path, monkeypatch):
    aliases = tmp_path / "ssh_config"
    aliases.write_text(
        "Host work\n HostName ssh.example.com\n User git\nHost hub\n HostName b.example\n"
    )
    # This ssh only ever prints its settings, so it connects to nothing.
    hosting.script(tmp_path / "bin/ssh", f'exec {shutil.which("ssh")} -G -F {aliases} "$@"')
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    api = SimpleNamespace(client=SimpleNamespace(url="https://git.example.com"))
    tracker = SimpleNamespace(url=f"{api.client.url}/a/b", ssh_url="git@ssh.example.com:a/b.git")
    served = {
        "git@ssh.example.com:a/copy.git": True,
        "ssh://git@ssh.example.com:2222/a/copy.git": True,
        "https://me@git.example.com/a/copy.git": True,
        "work:a/copy.git": True,
        "ssh://git@work/a/copy.git": True,
        "git@hub:a/copy.git": False,
        "me@work:a/copy.git": False,
        "work:/srv/a/copy.git": False,
        "me@ssh.example.com:/srv/a/copy.git": False,
        "https://git.example.com:8443/a/copy.git": False,
    }
    assert {address: is_served_by_gitea(address, api, tracker) for address in served} == served


@pytest.mark.gitea
@pytest.mark.parametrize(("account", "code"), [(None, 3), ("someone-else", 0)])
def test_a_remote_that_gitea_hides_is_private_only_if_gitea_serves_it(
    clone, tracker, account, code
):
    own, _, rest = tracker.admin("GET", "")["ssh_url"].partition("@")
    address = f"{account or own}@{rest.replace(tracker.repo, 'team/hidden')}"
    clone.git("remote", "add", "origin", address)
    clone.add(1)
    clone.run("push", code=code)
    assert len(tracker.issues()) == (0 if code else 1)


@pytest.mark.gitea
@pytest.mark.parametrize("is_ours", [True, False])
def test_a_remote_under_any_name_is_known_by_its_commits(clone, gitea, tracker, is_ours):
    hosting.on_gitea(clone, gitea, copy := Tracker.create(gitea))
    copy.admin("PATCH", "", {"private": True})
    clone.git("remote", "set-url", "origin", f"git@another-name.invalid:{copy.repo}.git")
    if not is_ours:
        clone.git("update-ref", "-d", "HEAD")
        clone.commit()
    clone.add(1)
    assert ("allow_public" in clone.run("push", code=3 if is_ours else 0).err) == is_ours
    assert len(tracker.issues()) == (not is_ours)


@pytest.mark.gitea
def test_a_private_copy_posts_and_attaches_nothing_in_public(linked, gitea, wire):
    copy = Tracker.create(gitea)
    copy.admin("PATCH", "", {"private": True})
    linked.git("remote", "add", "origin", f"{wire.url}/{copy.repo}.git")
    (linked.root / "crash.log").write_text("Ours alone\n")
    before = len(wire.writes)
    for command in (["comment", "bug-1", "-m", "Ours alone"], ["attach", "bug-1", "crash.log"]):
        assert "allow_public" in linked.run(*command, code=3).err
    assert len(wire.writes) == before


@pytest.mark.gitea
def test_the_job_does_not_copy_a_private_tracker_to_a_public_remote(clone, gitea, tracker, wire):
    hosting.on_gitea(clone, gitea, code := Tracker.create(gitea))
    tracker.admin("PATCH", "", {"private": True})
    tracker.open("Not for the public")
    for command in ("sync --upstream", "sync --commit", "pull --commit"):
        assert "allow_public" in clone.run(*command.split(), code=3).err
    assert [sent for sent in wire.writes if not sent.path.endswith("upload-pack")] == []
    code.admin("PATCH", "", {"private": True})
    assert clone.json("sync", "--upstream").json["commit"]


AUDIENCES = ("private", "limited", "public")


def repository_for(gitea, audience, owner="organisation"):
    """One that the token's user can write, and that is `limited` or `public` by its owner."""
    name, visibility = f"o{secrets.token_hex(5)}", audience.replace("private", "limited")
    if owner == "user":
        gitea.add_user(name)
        changes = {"login_name": name, "source_id": 0, "visibility": visibility}
        gitea.call("PATCH", f"/admin/users/{name}", changes)
    else:
        gitea.call("POST", "/orgs", {"username": name, "visibility": visibility})
    values = {"name": "app", "private": audience == "private"}
    return Tracker(gitea, gitea.call("POST", f"/admin/users/{name}/repos", values)["full_name"])


@pytest.mark.gitea
@pytest.mark.parametrize("owner", ["organisation", "user"])
def test_no_text_flows_to_a_wider_audience(clone, gitea, wire, owner):
    trackers, remotes = ({a: repository_for(gitea, a, owner) for a in AUDIENCES} for _ in "12")
    clone.git("remote", "add", "origin", wire.url)
    for (issues, tracker), (files, remote) in product(trackers.items(), remotes.items()):
        clone.git("remote", "set-url", "origin", f"{wire.url}/{remote.repo}.git")
        clone.env["GITEA_SYNC_REPO"] = tracker.repo
        wider = AUDIENCES.index(issues) - AUDIENCES.index(files)
        stops = {"push": wider > 0, "pull --commit": wider < 0, "sync --commit": wider != 0}
        for command, is_stopped in {**stops, "pull": False}.items():
            said = clone.run(*command.split(), code=3 if is_stopped else 0).err
            names = f"the {issues} {tracker.repo}", f"the {files} {remote.repo}", "allow_public"
            assert all(name in " ".join(said.split()) for name in names) == is_stopped
    assert wire.writes == []


@pytest.mark.gitea
def test_the_job_minds_both_directions_of_a_limited_tracker(clone, gitea, tracker):
    hosting.on_gitea(clone, gitea, tracker)
    limited = repository_for(gitea, "limited")
    limited.open("For the staff", user="owner")
    clone.env["GITEA_SYNC_REPO"] = limited.repo
    assert "would be committed" in clone.run("sync", "--upstream", code=3).err
    tracker.admin("PATCH", "", {"private": True})
    assert "would go to the limited" in clone.run("sync", "--upstream", code=3).err


@pytest.mark.gitea
def test_a_bug_that_is_created_closed_notifies_nobody(clone, gitea, tracker, wire):
    gitea.add_user("named")
    clone.add(1, status="fixed", text="Thanks, @named.\n\n~~~\nlog\n~~~\n\nAnd @named again.")
    clone.add(2, text="Please look, @named.")
    clone.run("push")
    assert "\n~~~~" not in tracker.body(1)
    clone.assert_idle()
    # Gitea records who is mentioned at once, and notifies those people later.
    mentioning = tracker.call("GET", "/issues?state=all&mentioned_by=named")
    assert [issue["number"] for issue in mentioning] == [2]


def test_a_closed_bug_is_whole_if_the_run_fails_between_its_two_writes(clone, tracker, wire):
    clone.add(1, status="fixed", text="Thanks, @mate.")
    record = clone.record()
    wire.fault = lambda sent, forward: httpx.Response(403) if sent.method == "PATCH" else forward()
    clone.run("push", code=1)
    wire.fault = None
    clone.run("sync")
    assert clone.record() == record and len(tracker.issues()) == 1


def test_the_lift_of_a_bugs_own_words_leaves_its_comments_withheld(linked, tracker):
    real, harmless = filled("«a14»"), filled("«a15»")
    tracker.comment(1, f"use DB_PASS={real}")
    tracker.replace(1, "None yet.", f"DB_PASS={harmless}")
    linked.run(*remedy(held(linked)))
    assert harmless in linked.read() and real not in linked.read("comments/bug-1.md")
    linked.run("pull", "bug-1", "--allow-secrets")
    assert real in linked.read("comments/bug-1.md")


@pytest.mark.parametrize(
    ("text", "mark", "said"),
    [("---\nprivate: true\n---", {}, "private field"), ("", {"gitea_sync": False}, "was marked")],
)
def test_a_false_alarm_hides_no_other_reason_for_a_hold(clone, text, mark, said):
    clone.add(1, text=f"DB_PASS={filled('«a14»')}\n\n{text}", **mark)
    clone.commit()
    clone.write(1, clone.read().replace("gitea_sync: false\n", ""))
    message = held(clone)
    assert "looks like" in message and said in message


def test_a_hold_counts_the_secrets_that_its_lift_would_send(linked):
    linked.replace("None yet.", "".join(f"DB_PASS={filled(f'«a{n}»')}\n" for n in (14, 15, 16)))
    assert "(and 2 more further on)" in held(linked)


@pytest.mark.gitea
@pytest.mark.parametrize("key", ["remote.pushDefault", "branch.main.pushRemote", None])
def test_a_commit_is_judged_by_all_that_git_would_push_it_to(clone, gitea, tracker, wire, key):
    tracker.admin("PATCH", "", {"private": True})
    own, fork = (f"{wire.url}/{one.repo}.git" for one in (tracker, Tracker.create(gitea)))
    clone.git("remote", "add", "origin", own)
    clone.git("remote", "add", "fork", fork)
    clone.run("pull", "--commit")
    if key:
        clone.git("config", key, "fork")
    else:
        for url in (own, fork):
            clone.git("remote", "set-url", "--add", "--push", "origin", url)
    assert "allow_public" in clone.run("pull", "--commit", code=3).err
