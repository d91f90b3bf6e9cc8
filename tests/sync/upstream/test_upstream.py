"""`sync --upstream`: a job that works in a clone of its own."""

import base64
import re
import shutil
import time

import httpx
import pytest

from dev import proxy
from gitea_sync.git import remote
from tests.support import hosting
from tests.support.hosting import everything_in, script, share, teammate


def private_clone(clone):
    (git_dir,) = clone.state.glob("gitea-sync/clones/*/.git")
    return git_dir.parent


def pulled(mate):
    mate.git("pull", "--quiet", "--rebase")
    return mate


def meanwhile(wire, action):
    """Once, after the run has fetched and before it pushes."""

    def fault(request, forward):
        wire.fault = None
        action()
        return forward()

    wire.fault = fault


def assert_settled(clone, mate):
    tip = pulled(mate).git("rev-parse", "HEAD")
    clone.wire.requests.clear()
    clone.run("sync", "--upstream")
    assert clone.wire.writes == [] and pulled(mate).git("rev-parse", "HEAD") == tip


def test_it_syncs_the_remotes_branch_and_touches_nothing_of_the_users(clone, mate, tracker):
    clone.git("checkout", "--quiet", "-b", "topic")
    clone.replace("None yet.", "Unfinished.")
    clone.git("config", "user.name", "Kim")
    mate.add(2)
    (mate.root / "large.c").write_text("code")
    share(mate)
    tracker.edit(1, state="closed")
    tracker.comment(1, "Done.")
    before = everything_in(clone)
    answer = clone.json("sync", "--upstream")
    assert [answer.bug(f"bug-{n}")["action"] for n in (1, 2)] == ["pulled", "created"]
    assert answer.bug()["path"] == "bugs/bug-1.md"
    assert everything_in(clone) == before and "Unfinished." not in tracker.body(1)
    assert not (private_clone(clone) / "large.c").exists()
    assert (pulled(mate).record().status, mate.file(2).keys.issue) == ("fixed", 2)
    assert (mate.root / "large.c").exists() and "Done." in mate.read("comments/bug-1.md")
    author, subject, body = mate.git("log", "-1", "--format=%an%n%s%n%b").split("\n", 2)
    assert author == "gitea-sync" and "bug-1 pulled (status" in body
    assert subject == "Sync bugs with Gitea: 1 pulled, 1 created, comments on 1 [skip ci]"
    assert "Last successful run: sync" in clone.run("status").out
    assert_settled(clone, mate)


def test_the_message_references_nothing_and_a_nameless_user_commits(clone, mate, home):
    mate.add(2, id="fixes #1 @mate", title="t")
    share(mate)
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    clone.run("sync", "--upstream")
    shown = pulled(mate).git("log", "-1", "--format=%an %cn%n%B")
    assert shown.startswith("gitea-sync gitea-sync\n") and not re.search("[#@!]", shown)


def test_a_dry_run_pushes_nothing_and_bugs_can_be_named(clone, mate, tracker):
    mate.replace("None yet.", "Later.")
    mate.add(2)
    share(mate)
    assert clone.json("sync", "--upstream", "-n").bug("bug-2")["planned"] == "created"
    assert "Later." not in tracker.body(1)
    clone.run("sync", "--upstream", "bugs/bug-1.md")
    assert "Later." in tracker.body(1) and len(tracker.issues()) == 1


def test_settings_come_from_the_branch_but_the_server_does_not(clone, mate, tracker, wire):
    clone.configure(f'branch = "main"\nurl = "{wire.url}"\nrepo = "{tracker.repo}"\n')
    clone.run("init", "--no-git")
    del clone.env["GITEA_SYNC_URL"], clone.env["GITEA_SYNC_REPO"]
    mate.add(2, reporter="Someone Private")
    mate.git("mv", "bugs", "the bugs [2]")
    with proxy.before(tracker.gitea.url) as elsewhere:
        lines = [f'url = "{elsewhere.url}"', 'repo = "a/b"', 'dir = "the bugs [2]"']
        mate.configure("\n".join([*lines, 'private_fields = ["reporter"]']))
        share(mate)
        clone.run("sync", "--upstream")
    assert elsewhere.requests == [] and "Someone" not in tracker.body(2)
    pulled(mate).configure('dir = "../outside"')
    share(mate)
    assert "in origin/main: the setting `dir`" in clone.run("sync", "--upstream", code=2).err


def test_when_the_branch_moves_it_starts_again_from_the_tip(clone, mate, tracker, wire):
    mate.add(2)
    mate.add(3)
    share(mate)
    tracker.open("From the web")
    tracker.edit(1, state="closed")
    mate.replace("None yet.", "Meanwhile.")
    meanwhile(wire, lambda: share(mate))
    answer = clone.json("sync", "--upstream", "--limit", 1)
    assert answer.bug("bug-2")["action"] == "created" and len(tracker.issues()) == 3
    assert pulled(mate).record().status == "fixed" and "Meanwhile." in tracker.body(1)
    assert mate.file("issue-2.md").keys.issue == 2 and mate.file(2).keys.issue == 3
    assert mate.git("log", "--merges") == ""


def test_a_commit_that_is_removed_during_the_run_is_not_brought_back(clone, mate, tracker, wire):
    (mate.root / "mistake.txt").write_text("not meant to be pushed")
    share(mate)
    tracker.edit(1, state="closed")
    mate.git("reset", "--quiet", "--hard", "HEAD~")
    meanwhile(wire, lambda: mate.git("push", "--quiet", "--force"))
    clone.run("sync", "--upstream")
    mate.git("fetch", "--quiet")
    assert mate.git("diff", "--name-only", "HEAD", "origin/main") == "bugs/bug-1.md\n"


def test_a_force_push_that_drops_our_commits_loses_nothing(clone, mate, tracker):
    tracker.edit(1, state="closed")
    tracker.open("From the web")
    clone.run("sync", "--upstream")
    mate.git("reset", "--quiet", "--hard", "HEAD~")
    mate.git("commit", "--quiet", "--amend", "--message", "rewritten")
    mate.git("push", "--quiet", "--force")
    clone.run("sync", "--upstream")
    assert pulled(mate).record().status == "fixed" and mate.path("issue-2.md").exists()
    assert [issue["state"] for issue in tracker.issues()] == ["closed", "open"]
    assert_settled(clone, mate)


def test_a_deleted_import_stays_deleted(clone, mate, tracker):
    tracker.open("From the web")
    clone.run("sync", "--upstream")
    pulled(mate).path("issue-2.md").unlink()
    share(mate)
    assert_settled(clone, mate)


def test_two_machines_at_once_both_end_well(clone, mate, origin, tracker):
    for number in (2, 3, 4):
        mate.add(number)
    share(mate)
    tracker.edit(1, state="closed")
    jobs = [machine.start("sync", "--upstream", "--quiet") for machine in (clone, mate)]
    assert [(job.communicate()[1], job.returncode)[1] for job in jobs] == [0, 0]
    clone.run("sync", "--upstream")
    pulled(mate)
    live = [issue["number"] for issue in tracker.issues() if "gitea-sync v" in issue["body"]]
    assert sorted(mate.file(number).keys.issue for number in (1, 2, 3, 4)) == live
    assert_settled(clone, mate)


@pytest.mark.parametrize("command", ["init", "symbolic-ref", "reset", "write-tree", "push", "gc"])
def test_a_kill_at_any_step_is_made_good(clone, origin, tracker, command):
    tracker.open("From the web")
    # Git is killed too, and leaves its locks behind.
    locks = '[ -d "$GIT_DIR" ] && touch "$GIT_DIR/index.lock" "$GIT_DIR/HEAD.lock"'
    hosting.wrap_git(clone, f'case " $1 $2 " in *" {command} "*) {locks}; kill -9 $PPID $$;; esac')
    assert clone.start("sync", "--upstream").wait() == -9
    del clone.env["PATH"]
    clone.run("sync", "--upstream")
    mate = teammate(clone, origin)
    assert (mate.file().keys.issue, mate.file("issue-1.md").keys.issue) == (2, 1)
    assert len(tracker.issues()) == 2


@pytest.mark.parametrize("damaged", ["HEAD", "index", "config", "objects"])
def test_a_damaged_clone_is_made_again(clone, mate, tracker, damaged):
    path = private_clone(clone) / ".git" / damaged
    for file in [path] if path.is_file() else [p for p in path.rglob("*") if p.is_file()]:
        file.unlink()
        file.write_bytes(b"\0" * 40)
    tracker.edit(1, state="closed")
    clone.run("sync", "--upstream")
    assert pulled(mate).record().status == "fixed"


def test_the_users_git_config_and_hooks_change_nothing(
    clone, mate, origin, tracker, home, tmp_path
):
    clone.git("-C", str(origin), "config", "core.hooksPath", "none")
    (mate.root / ".gitattributes").write_text("*.md text eol=crlf\n")
    share(mate)
    for hook in ("pre-push", "post-checkout", "reference-transaction", "post-index-change"):
        script(tmp_path / "hooks" / hook, "exit 1")
    plain = (home / ".gitconfig").read_text()
    (home / ".gitconfig").write_text(
        f"[core]\nhooksPath = {tmp_path}/hooks\nautocrlf = true\nsparseCheckoutCone = true\n"
        "[commit]\ngpgSign = true\n[push]\ngpgSign = true\ndefault = nothing\n"
        "[color]\nui = always\n"
        "[log]\ndiffMerges = combined\n[status]\nshowUntrackedFiles = no\n[fetch]\nprune = true\n"
    )
    tracker.edit(1, title="Retitled")
    clone.run("sync", "--upstream")
    (home / ".gitconfig").write_text(plain)
    assert pulled(mate).git("show", "--numstat", "--format=").split()[:2] == ["2", "2"]


def test_what_it_needs_is_named(clone):
    clone.add(1)
    assert "set `branch`" in clone.run("sync", "--upstream", code=2).err
    assert "git remote add" in clone.run("sync", "--upstream", "--branch", "main", code=2).err
    hosting.on_disk(clone)
    assert "no such branch" in clone.run("sync", "--upstream", "--branch", "x", code=1).err
    assert "no folder typo" in clone.run("sync", "--upstream", "--dir", "typo", code=2).err
    (clone.root / ".gitattributes").write_text("bugs/** filter=crypt\n")
    assert "filter crypt" in clone.run("sync", "--upstream", code=2).err


def test_status_and_doctor_say_that_the_checkout_is_behind(clone, mate):
    assert "behind origin/main; run `git pull`" in clone.run("status").out
    assert clone.json("status").json["behind"] is True
    assert clone.json("status", "--offline").json["behind"] is False
    clone.git("fetch", "--quiet")
    assert "behind origin/main by 1 commit;" in clone.run("status", "--offline").out
    assert re.search(r"warn +checkout +this checkout is behind", clone.run("doctor").out)
    assert "behind origin" not in pulled(clone).run("status").out + clone.run("doctor").out


def ssh(clone, text):
    """`origin` is reached through this script in place of ssh."""
    text = f'[ "$1" = -G ] && exit\n{text}'  # That only asks for its settings.
    folder = script(clone.root.with_name("bin") / "ssh", text).parent
    clone.env["PATH"] = f"{folder}:{shutil.which('git').rpartition('/')[0]}:/usr/bin:/bin"
    clone.git("remote", "set-url", "origin", "git@localhost:team/code.git")


def test_ssh_cannot_ask_and_gitea_gets_what_was_last_fetched(clone, origin, tracker, tmp_path):
    asked = f'echo "$@" >{tmp_path}/asked; (: </dev/tty) 2>/dev/null && touch {tmp_path}/tty'
    ssh(clone, f"{asked}\necho 'git@localhost: Permission denied (publickey).' >&2; exit 255")
    (line,) = clone.run("sync", "--upstream", "--quiet", code=1).err.splitlines()
    assert "cannot fetch main on origin" in line and "ssh key" in line
    assert "BatchMode=yes" in (tmp_path / "asked").read_text() and not (tmp_path / "tty").exists()
    clone.run("sync", "--upstream", code=1)
    assert len(tracker.issues()) == 1


def test_a_refused_fetch_brings_back_no_commit_that_was_removed(clone, mate, tracker):
    mate.add(2)
    share(mate)
    clone.git("fetch", "--quiet")
    mate.git("reset", "--quiet", "--hard", "HEAD~")
    mate.replace("None yet.", "Instead.")
    mate.commit()
    mate.git("push", "--quiet", "--force")
    clone.run("sync", "--upstream")
    ssh(clone, "echo 'Permission denied (publickey).' >&2; exit 255")
    clone.run("sync", "--upstream", code=1)
    assert len(tracker.issues()) == 1 and "Instead." in tracker.body(1)


def test_a_remote_that_is_down_does_not_cost_the_clone(clone, mate):
    (kept := private_clone(clone) / ".git" / "kept").touch()
    ssh(clone, "echo 'ssh: connect to host localhost: Connection refused' >&2; exit 255")
    assert "Connection refused" in clone.run("sync", "--upstream", code=1).err and kept.exists()


def test_a_remote_that_hangs_is_given_up(clone, origin, monkeypatch, tmp_path):
    monkeypatch.setattr(remote, "PATIENCE_SECONDS", 0.5)
    ssh(clone, f"sleep 1.5; touch {tmp_path}/outlived; sleep 5")
    assert "no answer" in clone.run("sync", "--upstream", code=1).err
    time.sleep(1)
    assert not (tmp_path / "outlived").exists()


def test_the_checkouts_own_ssh_command_is_used(clone, origin, tmp_path):
    command = script(tmp_path / "my-ssh", 'for last; do :; done; exec sh -c "$last"')
    clone.git("config", "core.sshCommand", str(command))
    clone.git("remote", "set-url", "origin", f"localhost:{origin}")
    clone.run("sync", "--upstream")
    assert teammate(clone, origin).file().keys.issue == 1


@pytest.fixture
def hosted(clone, gitea, tracker):
    clone.add(1)
    tracker.admin("PATCH", "", {"private": True})
    return hosting.on_gitea(clone, gitea, tracker)


@pytest.mark.gitea
def test_the_token_pushes_unseen_and_an_idle_run_adds_one_request(clone, hosted, gitea, wire, home):
    with (home / ".gitconfig").open("a") as config:
        config.write("[credential]\nhelper = store\n[http]\nextraHeader = Authorization: stale\n")
    hosting.wrap_git(clone, f'echo "$@" >>{home}/commands')
    clone.env["GIT_TRACE"] = str(home / "trace")

    def lose_the_reply(request, forward):
        response = forward()
        return httpx.Response(502) if request.path.endswith("/git-receive-pack") else response

    wire.fault = lose_the_reply
    assert "commit" in clone.json("sync", "--upstream").json
    pushes = [request for request in wire.requests if request.path.endswith("/git-receive-pack")]
    assert len(pushes) == 2  # The commit, and the job's sign.
    gitea.settle()  # Gitea takes a push in later, and the run that first sees it is not idle.
    clone.run("sync", "--upstream")
    wire.requests.clear()
    assert clone.run("sync", "--upstream", "--quiet").err == ""
    assert len(wire.requests) == 5 and sum("/api/" not in r.path for r in wire.requests) == 1
    assert "push to main on origin, with the token" in clone.run("doctor").out

    token = clone.env["GITEA_SYNC_TOKEN"].encode()
    assert b"push" in (home / "commands").read_bytes()
    for file in (path for path in home.parent.rglob("*") if path.is_file()):
        data = file.read_bytes()
        assert token not in data and base64.b64encode(b"gitea-sync:" + token) not in data, file


@pytest.mark.gitea
def test_the_token_goes_to_no_other_server(clone, hosted, gitea, tracker, wire):
    """The repository is private, so a request that carried the token would be let in."""
    with proxy.before(gitea.url) as other:
        answers = []
        other.fault = lambda request, forward: answers.append(forward()) or answers[-1]
        clone.git("remote", "set-url", "origin", f"{other.url}/{tracker.repo}.git")
        assert "credential helper" in clone.run("sync", "--upstream", code=1).err
        assert {answer.status_code for answer in answers} == {401}

        other.requests.clear()
        clone.git("remote", "set-url", "origin", f"{wire.url}/{tracker.repo}.git")
        wire.fault = lambda request, forward: (
            forward()
            if "/api/" in request.path
            else httpx.Response(302, headers={"location": other.url + request.path})
        )
        clone.run("sync", "--upstream", code=1)
        assert other.requests == []


@pytest.mark.gitea
def test_without_the_scope_it_says_so_and_then_uses_gits_credentials(clone, hosted, gitea, tracker):
    clone.env["GITEA_SYNC_TOKEN"] = gitea.sync_token
    assert re.search("warn +push .*write:repository", clone.run("doctor").out)
    clone.run("doctor", "--upstream", code=1)
    (line,) = clone.run("sync", "--upstream", "--quiet", code=1).err.splitlines()
    assert "cannot push to main on origin" in line and "write:repository" in line
    assert len(tracker.issues()) == 1 and "cannot push" in clone.run("status").out
    helper = f"!f() {{ echo username=mate; echo password={gitea.password}; }}; f"
    clone.git("config", "credential.helper", helper)
    clone.run("sync", "--upstream")
    assert teammate(clone, hosted).file().keys.issue == 1


@pytest.mark.gitea
def test_a_protected_branch_is_one_line_a_day_and_gitea_gets_the_edits(clone, hosted, tracker):
    tracker.admin("POST", "/branch_protections", {"rule_name": "main"})
    tracker.open("From the web")
    job = ("sync", "--upstream", "--quiet", "--remind", 24)
    (line,) = clone.run(*job, code=1).err.splitlines()
    assert "main on origin: it is protected" in line and "branch settings" in line
    assert "Not allowed to push" in line
    assert clone.run(*job, code=1).err == "" and len(tracker.issues()) == 2
    assert re.search("FAIL +push .*protected", clone.run("doctor", code=1).out)
    tracker.admin("PATCH", "/branch_protections/main", {"enable_push": True})
    clone.run(*job)
    assert teammate(clone, hosted).path("issue-1.md").exists()


@pytest.mark.gitea
def test_with_no_ssh_key_the_token_reaches_the_same_repository(clone, hosted, tracker):
    ssh(clone, "echo 'Permission denied (publickey).' >&2; exit 255")
    clone.git("remote", "set-url", "origin", f"git@127.0.0.1:{tracker.repo}.git")
    clone.run("sync", "--upstream")
    assert teammate(clone, hosted).file().keys.issue == 1


def test_a_reply_leaves_its_copy_to_the_job_so_that_a_pull_is_not_blocked(clone, mate):
    assert "`git pull` gets it" in mate.run("comment", "bug-1", "-m", "Still there?").out
    assert mate.git("status", "--porcelain") == ""
    clone.run("sync", "--upstream")
    assert "Still there?" in pulled(mate).read("comments/bug-1.md")
