"""No text flows to a wider audience, and an old bug notifies nobody."""

import secrets
import shutil
from itertools import product
from types import SimpleNamespace

import httpx
import pytest

from gitea_sync.sync.visibility import is_served_by_gitea
from tests.support import hosting
from tests.support.privacy import COPY, held
from tests.support.tracker import Tracker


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


@pytest.mark.gitea
def test_no_run_writes_a_private_trackers_words_where_a_commit_would_publish_them(
    linked, gitea, tracker
):
    hosting.on_gitea(linked, gitea, Tracker.create(gitea))
    tracker.admin("PATCH", "", {"private": True})
    linked.replace("hangs", "stalls")
    linked.run("sync")
    linked.run("comment", "bug-1", "-m", "Staff only")
    assert "comments are not copied" in linked.run("pull", code=3).err
    tracker.open("Staff only")
    tracker.replace(1, "None yet.", "Staff only")
    linked.run("close", "bug-1")
    (linked.root / ".gitignore").write_bytes(b"build\r\n\r\n")
    before = linked.snapshot()
    for command in ("push", "pull", "sync", "resolve bug-1 --remote"):
        linked.run(*command.split(), code=None)
        assert linked.snapshot() == before
    assert "allow_public" in held(linked) and "allow_public" in held(linked, "issue-2")
    (linked.root / ".gitignore").write_text("*.md\n")
    held(linked)
    assert "Staff only" in linked.read("issue-2.md")
    linked.configure("allow_public = true\n")
    linked.run("sync")
    assert "Staff only" in linked.read() and "Staff only" in linked.read(COPY)


@pytest.mark.gitea
@pytest.mark.parametrize("way", ["--local", "--edit"])
def test_undo_and_download_mind_the_audience_too(linked, gitea, tracker, tmp_path, way):
    keep_mine = "sed -i '/^<<<<<<</d;/^=======/,/^>>>>>>>/d' \"$1\""
    linked.env["EDITOR"] = str(hosting.script(tmp_path / "bin" / "editor", keep_mine))
    hosting.on_gitea(linked, gitea, Tracker.create(gitea))
    tracker.admin("PATCH", "", {"private": True})
    linked.replace("None yet.", "Mine")
    tracker.replace(1, "None yet.", "Staff only")
    tracker.attach(1, "a.log", b"Staff only")
    linked.run("resolve", "bug-1", way, code=3)  # The copy of comments waits.
    assert "allow_public" in linked.json("undo", code=1).bug()["message"]
    assert "Staff only" not in linked.read()
    assert "keep got/a.log out of git" in linked.run("download", "bug-1", "--to", "got").err
    assert linked.run("download", "bug-1", "--to", "../outside").err == ""
    linked.configure("allow_public = true\n")
    linked.run("undo")
    assert "Staff only" in linked.read()
