"""A file's stat vouches for its content only where no edit can hide behind it."""

import os
import sys
import time

import pytest

from gitea_sync.files import stats
from gitea_sync.files.folder import Folder
from gitea_sync.files.stats import stat_keys

SECOND = 10**9


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "bugs").mkdir()
    for name in ("b.md", "a.md"):
        (tmp_path / "bugs" / name).write_text("one")
    return Folder(tmp_path / "bugs", tmp_path)


@pytest.fixture
def later(monkeypatch):
    """Sets the clock to some seconds after now, on a file system that is trusted."""
    monkeypatch.setattr(stats, "keeps_ctime", lambda path: True)
    now = time.time_ns()
    return lambda seconds: monkeypatch.setattr(time, "time_ns", lambda: now + seconds * SECOND)


def keys_of(folder):
    return stat_keys(folder.path, folder.names())


def edit_unseen(path):
    before = path.stat()
    while path.stat().st_ctime_ns == before.st_ctime_ns:
        path.write_text("two")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "change",
    [
        edit_unseen,
        lambda path: path.unlink(),
        lambda path: path.rename(path.with_name("c.md")),
        lambda path: path.with_name("b.md").replace(path),
        lambda path: path.with_name("c.md").write_text("one"),
    ],
)
def test_any_change_gives_other_keys(folder, later, change):
    later(60)
    before = keys_of(folder)
    assert list(before) == ["a.md", "b.md"]
    assert before == keys_of(folder) and all(before.values())
    change(folder.path / "a.md")
    after = keys_of(folder)
    assert after != before and all(after.values())


def test_a_link_has_the_key_of_what_it_leads_to(folder, later):
    later(60)
    (target := folder.path.parent / "target.md").write_text("one")
    (folder.path / "link.md").symlink_to(target)
    before = keys_of(folder)["link.md"]
    edit_unseen(target)
    assert keys_of(folder)["link.md"] not in ("", before)
    target.unlink()
    assert keys_of(folder)["link.md"] == ""


@pytest.mark.parametrize("seconds", [0, -3600])
def test_a_file_just_saved_or_from_the_future_has_no_key(folder, later, seconds):
    later(seconds)
    assert keys_of(folder)["a.md"] == ""


@pytest.mark.parametrize("seconds", [-1, 10**10])
def test_any_mtime_can_be_part_of_a_key(folder, later, seconds):
    os.utime(folder.path / "a.md", (0, seconds))
    later(60)
    assert keys_of(folder)["a.md"] != ""


def test_a_folder_that_cannot_be_opened_gives_no_keys(tmp_path, later):
    later(60)
    assert stat_keys(tmp_path / "gone", ["a.md"]) == {"a.md": ""}


def test_a_doubtful_disk_gives_no_keys(folder, later, monkeypatch):
    later(60)
    assert keys_of(folder)["a.md"]
    monkeypatch.setattr(stats, "keeps_ctime", lambda path: False)
    assert keys_of(folder)["a.md"] == ""


@pytest.mark.parametrize(
    ("path", "trusted"),
    [
        ("/absent/a.md", True),
        ("/absent/usb stick/a.md", False),
        ("/absent/usb sticks/a.md", True),
        ("/absent/net/a.md", False),
        ("/absent/net/hidden/a.md", False),
        ("/absent/net/disk/a.md", True),
        ("/absent/one.md", False),
    ],
)
def test_only_known_file_systems_are_trusted(tmp_path, monkeypatch, path, trusted):
    (tmp_path / "mounts").write_text(
        "/dev/sdb /absent/usb\\040stick vfat rw 0 0\n"
        "/dev/sda / ext4 rw 0 0\n"
        "/dev/sdc /absent/net/hidden ext4 rw 0 0\n"
        "host:/ /absent/net fuse.sshfs rw 0 0\n"
        "/dev/sdd /absent/net/disk xfs rw 0 0\n"
        "share /absent/one.md 9p rw 0 0\n"
    )
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(stats, "_MOUNTS", tmp_path / "mounts")
    assert stats.keeps_ctime(path) is trusted
    (tmp_path / "mounts").unlink()
    assert not stats.keeps_ctime(path)
