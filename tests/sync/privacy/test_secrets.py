"""No secret travels in either direction, and one command lifts a false alarm."""

import re

import pytest

from dev.secret_score import filled
from gitea_sync.files.comments import WITHHELD
from tests.support import bugs, hosting
from tests.support.privacy import COPY, LEAK, OTHER_LEAK, SECRET, held, remedy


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
def test_a_refusal_counts_the_secrets_in_the_comment_and_in_all_of_every_file(linked, tracker):
    first, *others = (f"DB_PASS={filled(f'«a{n}»')}\n" for n in (14, 15, 16, 17))
    (linked.root / "a.log").write_text(f"{others[0]}{' ' * 2**20}{others[1]}")
    (linked.root / "b.log").write_text(others[2] + first)
    command = ("comment", "bug-1", "-m", first, "--attach", "a.log", "--attach", "b.log")
    error = linked.json(*command, code=3).json["error"]
    assert error.startswith("line 1 of the comment") and "(and 3 more further on)" in error
    (linked.root / "b.log").write_text(linked.env["GITEA_SYNC_TOKEN"])
    error = linked.json(*command, code=3).json["error"]
    assert error.startswith("line 1 of b.log has the Gitea token") and tracker.comments(1) == []


def test_the_warning_counts_the_lines_that_earlier_runs_withheld_too(linked, tracker):
    tracker.comment(1, LEAK)
    assert "leaves out 1 of" in linked.run("sync").err
    tracker.comment(1, OTHER_LEAK)
    assert "leaves out 2 of" in (warning := linked.run("sync").err)
    linked.replace("None yet.", "Soon.")
    assert "once bug-1 is in sync" in linked.run(*remedy(warning)).err
    assert not files_with(SECRET, linked.root)


@pytest.mark.parametrize("fault", ["<<<<<<< HEAD", "gitea_sync: false"])
def test_no_other_reason_for_a_hold_hides_a_secret(clone, fault):
    clone.add(1, text=f"{fault}\n{LEAK}")
    assert re.search(r"Besides, line \d+: this looks like", held(clone))


@pytest.mark.parametrize(
    "command",
    [
        "new Crash --body-file a.log",
        "set bug-1 --section Log --body-file a.log",
        "set bug-1 password={}",
        "close bug-1 --note DB_PASS={}",
        "seen bug-1 --note DB_PASS={}",
    ],
)
def test_a_secret_that_is_given_for_a_file_is_named_before_it_is_committed(clone, command):
    clone.add(1)
    (clone.root / "a.log").write_text(LEAK)
    result = clone.run(*command.format(SECRET).split())
    assert "before you commit" in result.err and SECRET not in result.err


def test_a_copy_withholds_all_of_a_secret_that_was_wrapped(linked, tracker):
    rest = [filled(f"«a{length}»") for length in (76, 75, 20)]
    tracker.comment(1, "\n".join([LEAK, *rest, "That is all.", "src/scheduler/worker.py"]))
    linked.run("sync")
    assert f"> {WITHHELD}\n" * 4 + "> That is all.\n> src/scheduler/" in linked.read(COPY)


def test_a_hold_does_not_quote_a_title_that_has_a_secret(clone, tracker):
    (other := clone.another()).add(1)
    other.run("push")
    tracker.edit(1, title=f"Fails with {LEAK}")
    clone.add(1, title="Something else", text="Other words.")
    result = clone.run("sync", code=3)
    assert "it may have a secret" in result.out and SECRET not in result.out + result.err
