"""Links on the issue lead somewhere, follow the branch, and never reach a file."""

import html
import re
import time
from datetime import datetime
from unittest import mock

import httpx
import pytest

from dev import server
from gitea_sync.core.body import prose, render
from tests.support import bugs, hosting
from tests.support.clone import Clone

TEXT = "![](img/shot.png) is from [the queue](../src/queue.c#L1), as in [[bug-2]]. [No](absent.c)."


@pytest.fixture
def publish(clone, gitea, tracker):
    """Commits and pushes, and returns once Gitea has digested the push."""
    (clone.root / "src").mkdir()
    (clone.root / "src" / "queue.c").write_text("int queue;\n")
    address = hosting.on_gitea(clone, gitea, tracker)
    while tracker.call("GET", "")["empty"]:
        time.sleep(0.05)

    def push(branch="main"):
        before = tracker.call("GET", "")
        clone.commit()
        # Gitea keeps whole seconds, so a push within the same one would leave no trace to wait for.
        last = datetime.fromisoformat(before["updated_at"]).timestamp()
        time.sleep(max(0, last + 1 - time.time()))
        clone.git("push", "--quiet", address, branch)
        for _ in range(100):
            now = tracker.call("GET", "")
            if (now["updated_at"], now["size"]) != (before["updated_at"], before["size"]):
                break
            time.sleep(0.05)

    return push


def addresses(tracker, number):
    """Where the rendered issue leads, below the repository, with each one's status."""
    request = {"Mode": "comment", "Context": f"/{tracker.repo}", "Text": tracker.body(number)}
    page = tracker.gitea.admin.post("/markup", json=request).text
    urls = {
        httpx.URL(tracker.gitea.url).join(html.unescape(url))
        for url in re.findall(r'(?:href|src)="([^"]+)"', page)
    }
    return {url.path.partition(f"{tracker.repo}/")[2]: httpx.get(url).status_code for url in urls}


@pytest.mark.gitea
def test_links_work_follow_the_branch_and_never_reach_the_file(clone, tracker, publish, wire):
    clone.add(1, text=TEXT, files=["src/queue.c"], duplicate_of="bug-2")
    clone.add(2)
    clone.write("img/shot.png", "png")
    clone.run("sync")
    before = clone.read()
    assert addresses(tracker, 1) == {
        "src/branch/main/src/queue.c": 200,
        "issues/2": 200,
        "img/shot.png": 404,
        "absent.c": 404,
    }
    assert "Duplicate of [bug-2]" in tracker.body(1)
    assert re.findall(r"bug-1.md:\d+: (\S+)", clone.run("check", "-v").out) == [
        "img/shot.png",
        "absent.c",
    ]
    assert "absent.c" not in clone.run("check").out

    (clone.bugs / "archive").mkdir()
    publish()
    clone.run("sync")
    found = addresses(tracker, 1)
    assert found["media/branch/main/bugs/img/shot.png"] == 200
    assert found["src/branch/main/bugs/bug-1.md"] == 200

    clone.git("mv", "bugs/bug-2.md", "bugs/archive")
    publish()
    clone.run("sync")
    assert addresses(tracker, 2) == {"src/branch/main/bugs/archive/bug-2.md": 200}
    assert addresses(tracker, 1) == found
    clone.forget()
    clone.assert_idle()
    clone.assert_idle()
    assert sum("/api/" in request.path for request in wire.requests) == 4
    assert clone.read() == before

    tracker.replace(1, "[the queue]", "[this queue]")
    tracker.replace(1, "#L1", "#L2")
    tracker.delete_marker(1)
    clone.run("sync")
    assert bugs.changed_lines(before, clone.read()) == [
        TEXT.replace("the queue", "this queue").replace("#L1", "#L2")
    ]
    assert not any("/assets" in request.path for request in wire.requests)


@pytest.mark.gitea
def test_links_lead_to_the_branch_that_gitea_shows(clone, tracker, publish):
    clone.git("checkout", "--quiet", "-b", "release/2")
    clone.configure('branch = "release/2"\n')
    clone.add(1, text="![](../shot.png)")
    (clone.root / "shot.png").write_text("png")
    publish("release/2")
    clone.run("push")
    assert addresses(tracker, 1) == {
        "media/branch/release/2/shot.png": 200,
        "src/branch/release/2/bugs/bug-1.md": 200,
    }


@pytest.mark.gitea
def test_a_path_through_a_submodule_or_a_file_is_left_alone(clone, tracker, publish):
    (clone.root / "vendor").mkdir()
    clone.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    publish()
    clone.add(1, files=["vendor/lib.c", "src/queue.c/x.c", "src/queue.c"])
    clone.run("push")
    assert set(addresses(tracker, 1)) == {"src/branch/main/src/queue.c"}
    clone.assert_idle()


@pytest.mark.gitea
def test_a_link_follows_an_id_to_another_bug(linked, tracker):
    linked.write(5, linked.read().replace("bug-1", "bug-5"))
    linked.add(1, title="Another", text="New.")
    linked.add(2, text="See bug-1.")
    linked.run("sync")
    assert linked.file(1).keys.issue == 2
    assert set(addresses(tracker, 3)) == {"issues/2"}


def test_a_link_to_the_bug_just_before_costs_no_second_write(clone, tracker, wire):
    for number in range(1, 13):
        clone.add(number, text=f"This follows from bug-{number - 1}.")
    clone.run("push")
    assert all(f"/issues/{n - 1}>" in tracker.body(n) for n in range(2, 13))
    assert [write for write in wire.writes if write.method == "PATCH"] == []


def test_a_first_push_leaves_every_way_of_naming_a_bug_linked(clone, tracker, wire):
    naming_a_later_one = [
        {"text": "See bug-12."},
        {"text": "See [[bug-12]]."},
        {"text": "See [that one](bug-12.md)."},
        {"text": "See [that one](with%20spaces.md)."},
        {"related": ["bug-12"]},
        {"duplicate_of": "bug-12"},
        {"status": "wontfix", "status_note": "As in [that one](bug-12.md)."},
        {"related": ["bug-8"]},
    ]
    needing_no_more = [{"text": "See bug-1."}, {"text": "Run `bug-12`."}, {"text": "See bug-99."}]
    for number, parts in enumerate([*naming_a_later_one, *needing_no_more, {}], 1):
        clone.add(number, **parts)
    clone.path(1).with_name("with spaces.md").write_text(bugs.source(13))
    clone.run("push")
    redrawn = {
        int(write.path.rpartition("/")[2]) for write in wire.writes if write.method == "PATCH"
    }
    assert redrawn == set(range(1, 9))
    wire.requests.clear()
    clone.run("push", "--refresh")
    assert wire.writes == []


def test_an_issue_that_is_opened_during_a_push_gets_its_links(clone, tracker, wire):
    clone.add(1, text="See issue-3.")
    clone.add(2)
    clone.add(3)

    def teammate_comes_third(request, forward):
        if request.is_create and "bug-3" in request.json["title"]:
            tracker.open("Opened meanwhile")
        return forward()

    wire.fault = teammate_comes_third
    clone.run("push")
    assert "/issues/3>" in tracker.body(1)


def test_many_links_to_a_later_bug_survive_one_that_fails(clone, tracker, wire):
    for number in range(1, 11):
        clone.add(number, text=f"Finding {number} is caused by bug-11.")
    clone.add(11)
    refusal = httpx.Response(422, json={"message": "no"})
    wire.fault = lambda request, forward: (
        refusal if request.is_write and request.path.endswith("/issues/4") else forward()
    )

    def unlinked():
        return [n for n in range(1, 11) if "/issues/11>" not in tracker.body(n)]

    (warning,) = clone.json("push").json["warnings"]
    assert warning.startswith("#4 did not get its links")
    assert unlinked() == [4]
    wire.fault, files = None, clone.snapshot()
    wire.requests.clear()
    clone.run("sync")
    assert (unlinked(), len(wire.writes), clone.snapshot()) == ([], 1, files)
    clone.assert_idle()


@pytest.mark.gitea
def test_a_commit_that_closes_leaves_no_stale_note(clone, tracker):
    clone.add(1, status="partial", status_note="part 2 still to do")
    clone.run("push")
    for path, message in (("a", "Start"), ("b", "Do the rest, fixes #1")):
        commit = tracker.admin("POST", f"/contents/{path}", {"content": "", "message": message})
    for _ in range(200):
        if tracker.state(1) == "closed":
            break
        time.sleep(0.05)
    sha = commit["commit"]["sha"][:10]
    assert sha in clone.json("sync").bug()["message"]
    assert sha in clone.run("show", "bug-1").out and sha in clone.run("activity").out
    clone.replace("None yet.", "Done.")
    clone.run("sync")
    assert "> **Fixed**<!--" in tracker.body(1)
    clone.replace("part 2 still to do", "all done")
    clone.run("sync")
    assert "> **Fixed**: all done" in tracker.body(1)


@pytest.mark.gitea
def test_each_path_of_an_entry_is_linked_but_no_older_issue_is_redrawn(clone, tracker, publish):
    entry = "src/queue.c:1 (drain/fill, see below); src/later.c (free()"
    clone.add(1, files=[entry])
    publish()
    with mock.patch.object(render, "places_in", lambda entry: ()):  # As 0.2.1 drew it.
        clone.run("push")
    clone.add(2, files=[entry])
    clone.run("push")
    clone.forget()
    clone.assert_idle()
    assert set(addresses(tracker, 1)) == {"src/branch/main/bugs/bug-1.md"}
    assert addresses(tracker, 2) == {"src/branch/main/src/queue.c": 200}
    (clone.root / "src" / "later.c").write_text("int later;\n")
    publish()
    clone.run("sync")
    assert addresses(tracker, 2)["src/branch/main/src/later.c"] == 200


def test_ids_in_chinese_are_linked_but_no_older_issue_is_redrawn(clone, tracker):
    clone.add(1, text="这个问题和bug-2是一样的")
    clone.add(2)
    with mock.patch.object(prose, "mentions", lambda text, is_id: ()):  # As 0.2.1 drew it.
        clone.run("push")
    tracker.next_second()
    clone.forget()
    clone.assert_idle()
    clone.add(3, text="这个问题和bug-4是一样的")
    clone.add(4)
    clone.run("push")
    assert "这个问题和[bug-4](<" in tracker.body(3)
    clone.assert_idle()


def test_no_issue_is_redrawn_for_another_address_of_the_server(clone, tracker, wire):
    clone.add(1, text="As in bug-2 and [that](bug-2.md).", related=["bug-2"])
    clone.add(2)
    clone.run("push")
    assert tracker.body(1).count("/issues/2") == 4

    def moved(request, forward):
        answer = forward()
        if not request.path.endswith(tracker.repo):
            return answer
        url = f"http://gitea.internal/api/v1/repos/{tracker.repo}"
        return httpx.Response(200, json={**answer.json(), "url": url})

    wire.fault = moved
    clone.forget()
    clone.assert_idle()


@pytest.mark.gitea
def test_the_address_by_which_a_run_comes_is_written_nowhere(real_gitea, tmp_path, monkeypatch):
    follows_the_request = "[server]\nPUBLIC_URL_DETECTION = auto"
    monkeypatch.setattr(
        server, "_APP_INI", server._APP_INI.replace("[server]", follows_the_request)
    )
    monkeypatch.setenv("GITEA_BIN", real_gitea.command[0])
    with server.running() as gitea:
        repo, inside = gitea.add_repo("app"), gitea.url.replace("127.0.0.1", "localhost")
        page = httpx.get(f"{inside}/api/v1/repos/{repo}", trust_env=False).json()["html_url"]
        assert page.startswith(inside)
        env = {"GITEA_SYNC_URL": inside, "GITEA_SYNC_REPO": repo, "GITEA_SYNC_TOKEN": gitea.token()}
        job = Clone.create(tmp_path / "job", env)
        job.add(1)
        job.add(2, text="As in bug-1.", related=["bug-1"])
        job.run("push")
        body = gitea.call("GET", f"/repos/{repo}/issues/2")["body"]
    assert f"{gitea.url}/{repo}/issues/1" in body and "localhost" not in body


def test_a_new_id_with_vowel_signs_gets_its_links(clone, tracker):
    clone.add(1, text="See त्रुटि-20 too.")
    clone.add(2)
    clone.run("push")
    tracker.next_second()  # An issue of this very second counts as just created.
    clone.run("renumber", "2", "त्रुटि-20")
    clone.run("push")
    assert "/issues/2>) too." in tracker.body(1)
