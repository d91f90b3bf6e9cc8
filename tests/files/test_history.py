import http.server
import os
import shutil
import socket
import subprocess
import threading
from contextlib import closing

import pytest

from gitea_sync.files.history import History
from gitea_sync.git import objects
from gitea_sync.git.checkout import Checkout


class Repository:
    def __init__(self, root, *, origin=None, lacking=None):
        self.root = root
        if origin:
            origin.git("config", "uploadpack.allowFilter", "true")
            origin.git("clone", "--quiet", f"--filter={lacking}", origin.root.as_uri(), root)
        else:
            root.mkdir()
            self.git("init", "--quiet", "--initial-branch", "main")

    def git(self, *arguments, year=2026):
        who = ["-c", "user.name=Kim", "-c", "user.email=kim@example.com"]
        env = {**os.environ, "GIT_COMMITTER_DATE": f"{year}-01-01T00:00:00Z"}
        command = ["git", *who, *arguments]
        subprocess.run(command, cwd=self.root, env=env, check=True, capture_output=True)

    def write(self, name, text, bug_id="bug-1"):
        path = self.root / "bugs" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nid: {bug_id}\n---\n{text}\n")

    def commit(self, text=None, year=2026):
        if text:
            self.write("bug-1.md", text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", "work", year=year)

    def history(self):
        return closing(History(Checkout(self.root), self.root / "bugs"))

    def texts(self, name="bug-1.md"):
        with self.history() as history:
            return [version.record.text for version in history.versions(name)]


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path / "project")


def test_a_repository_with_no_commit_has_no_versions(repository):
    assert repository.texts() == []


def test_the_users_git_settings_change_nothing(repository):
    repository.commit("first")
    repository.git("branch", "side")
    repository.commit("ours", year=2027)
    repository.git("switch", "side")
    repository.commit("theirs", year=2028)
    repository.git("merge", "--no-commit", "--strategy", "ours", "main")
    repository.commit("merged")
    for setting in (
        "log.diffMerges=combined", "log.showRoot=false", "log.follow=true", "log.decorate=full",
        "log.showSignature=true", "diff.relative=true", "diff.orderFile=missing",
        "diff.noprefix=true", "diff.renames=copies", "diff.external=false", "color.ui=always",
        "core.quotePath=true", "core.abbrev=5", "i18n.logOutputEncoding=UTF-16",
        "format.pretty=fuller",
    ):  # fmt: skip
        repository.git("config", *setting.split("="))
    assert repository.texts() == ["merged", "theirs", "ours", "first"]


def test_a_version_comes_before_its_ancestors_whatever_the_dates_and_merges(repository):
    repository.commit("zero", year=2020)
    repository.git("branch", "side")
    repository.commit("one", year=2030)
    repository.git("switch", "side")
    repository.git("merge", "--no-ff", "--no-edit", "main", year=2040)
    repository.git("switch", "main")
    repository.commit("two", year=2022)
    repository.commit("three", year=2021)
    repository.git("merge", "--no-edit", "side", year=2019)
    assert repository.texts() == ["three", "two", "one", "zero"]


def test_a_file_keeps_its_history_when_it_moves_and_when_it_is_deleted(repository):
    folders = ["", "a/", "b/", "c/", "d/", "é/"]
    for count, folder in enumerate(folders, 1):
        shutil.rmtree(repository.root / "bugs", ignore_errors=True)
        repository.write(f"{folder}bug-1.md", f"in {folder}.")
        repository.commit()
        assert len(repository.texts(f"{folder}bug-1.md")) == count
    shutil.rmtree(repository.root / "bugs")
    assert repository.texts() == [f"in {folder}." for folder in reversed(folders)]


@pytest.mark.parametrize("committed", [True, False])
def test_a_folder_keeps_its_history_when_it_is_renamed(repository, committed):
    repository.write("bug-2.md", "stays", "bug-2")
    repository.commit("one")
    (repository.root / "bugs" / "bug-1.md").unlink()
    repository.commit()
    repository.git("mv", "bugs", "tasks")
    repository.commit()
    (repository.root / "docs").mkdir()
    folder = (repository.root / "tasks").rename(repository.root / "docs" / "issues")
    if committed:
        repository.commit()
    with closing(History(Checkout(repository.root), folder)) as history:
        assert [old and old.record.text for old in history.written("bug-1.md")] == [None, "one"]
        assert all(history.written("bug-2.md"))


def test_bugs_that_share_a_file_name_read_only_their_own_versions(repository, monkeypatch):
    for turn in range(3):
        for number in range(30):
            repository.write(f"bug-{number}/index.md", f"{number}.{turn}", f"bug-{number}")
        repository.commit()
    bugs = repository.root / "bugs"
    (bugs / "bug-0").rename(bugs / "committed")
    repository.commit()
    (bugs / "bug-1").rename(bugs / "uncommitted")

    reads, blob = [], objects.GitObjects.blob
    monkeypatch.setattr(objects.GitObjects, "blob", lambda *a: reads.append(a) or blob(*a))
    folders = ["committed", "uncommitted", *(f"bug-{number}" for number in range(2, 30))]
    with repository.history() as history:
        for number, folder in enumerate(folders):
            texts = [version.record.text for version in history.versions(f"{folder}/index.md")]
            whole = [f"{number}.2", f"{number}.1", f"{number}.0"]
            since_the_move = {"committed": whole[:1], "uncommitted": []}
            assert texts == since_the_move.get(folder, whole)
    assert len(reads) < 30 * 5


def test_a_version_that_is_too_large_is_passed_over(repository):
    for text in ("first", "x" * 2_000_000, "last"):
        repository.commit(text)
    assert repository.texts() == ["last", "first"]


def test_the_project_folder_may_have_a_name_that_is_not_utf_8(tmp_path):
    repository = Repository(tmp_path / os.fsdecode(b"caf\xe9"))
    repository.commit("first")
    assert repository.texts() == ["first"]


@pytest.fixture(params=["blob:none", "tree:0"])
def partial(request, repository, tmp_path, monkeypatch):
    monkeypatch.delenv("GIT_NO_LAZY_FETCH", raising=False)
    for text in ("one", "two", "three"):
        repository.commit(text)
    clone = Repository(tmp_path / "partial", origin=repository, lacking=request.param)
    clone.commit("four")
    return clone


def test_a_partial_clone_fetches_old_versions(partial):
    assert partial.texts() == ["four", "three", "two", "one"]


def test_a_history_knows_whether_a_later_fetch_may_add_to_it(partial, repository):
    shutil.rmtree(repository.root)
    with partial.history() as history:
        list(history.versions("bug-1.md"))
        assert not history.is_whole()


def test_a_partial_clone_without_its_remote_gives_what_it_has(partial, repository):
    shutil.rmtree(repository.root)
    assert partial.texts() in (["four", "three"], ["four"])


def test_a_remote_that_never_answers_is_given_up(partial, monkeypatch):
    monkeypatch.setattr(objects, "PATIENCE_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        partial.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/r")
        assert partial.texts() in (["four", "three"], ["four"])


def test_nobody_is_asked_for_a_password(partial, tmp_path, monkeypatch):
    requests = []

    class Locked(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    prompt = tmp_path / "prompt"
    prompt.write_text(f"#!/bin/sh\ntouch '{tmp_path}/asked'\n")
    prompt.chmod(0o755)
    partial.git("config", "core.askPass", prompt)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.HTTPServer(("127.0.0.1", 0), Locked) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        partial.git("remote", "set-url", "origin", f"http://127.0.0.1:{server.server_port}/r")
        assert partial.texts()[0] == "four"
        server.shutdown()
    assert len(requests) == 1 and not (tmp_path / "asked").exists()


def test_a_commit_between_planning_and_applying_is_seen(tmp_path):
    repository = Repository(tmp_path / "repository")
    repository.commit("first")
    with repository.history() as history:
        assert [version.record.text for version in history.versions("bug-1.md")] == ["first"]
        history.close()
        repository.commit("second")
        texts = [version.record.text for version in history.versions("bug-1.md")]
    assert texts == ["second", "first"]


def test_a_clone_that_is_deepened_between_planning_and_applying_is_listed_again(repository):
    for text in ("first", "second"):
        repository.commit(text)
    clone = Repository(repository.root.with_name("clone"), origin=repository, lacking="blob:none")
    clone.git("fetch", "--depth=1")
    with clone.history() as history:
        assert (len([*history.versions("bug-1.md")]), history.is_whole()) == (1, False)
        history.close()
        clone.git("fetch", "--unshallow")
        assert (len([*history.versions("bug-1.md")]), history.is_whole()) == (2, True)
