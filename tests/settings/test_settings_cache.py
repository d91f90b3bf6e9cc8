"""Settings that were validated once are always those that a new validation would give."""

import os
import subprocess
import sys
from pathlib import Path
from unittest import mock

import pytest

from gitea_sync import SyncError, load_settings
from gitea_sync.home import state_folder

CONFIG = Path("gitea-sync.toml")


def agreed(**flags):
    """The settings, once a first load, a second one and one with no cache have proved alike."""
    first, second = load_settings(**flags), load_settings(**flags)
    with mock.patch.dict(os.environ, XDG_STATE_HOME=os.devnull):
        assert first == second == load_settings(**flags)
    return second


def test_every_input_is_followed(monkeypatch):
    subprocess.run(["git", "init", "--quiet"], check=True)
    assert agreed().repo == ""
    for verb, repo in (("add", "team/one"), ("set-url", "team/two")):
        remote = f"https://git.example.com/{repo}"
        subprocess.run(["git", "remote", verb, "origin", remote], check=True)
        assert agreed().repo == repo
    for tags in ("a", "b"):
        CONFIG.write_text(f'repo = "team/file"\nlabels.tags = ["{tags}"]\nimport.comments = false')
        assert agreed().labels.tags == (tags,)
    monkeypatch.setenv("GITEA_SYNC_REPO", "team/environment")
    monkeypatch.setenv("GITEA_SYNC_STATUS__CLOSED", '["gone"]')
    assert agreed().status.vocabulary([]).is_closed("gone")
    monkeypatch.setenv("gitea_sync_max_changes", "7")
    assert agreed().max_changes == 7
    assert agreed(repo="team/flag", dir="other", token_file="token").repo == "team/flag"
    Path("below").mkdir()
    assert agreed(dir="other", cwd="below").dir == Path("below/other").resolve()


def test_pydantic_is_imported_only_when_an_input_has_changed(monkeypatch):
    def imports_pydantic():
        script = "from gitea_sync.settings.loading import *; import sys; load_settings()"
        script += "; print(*sys.modules)"
        return b"pydantic" in subprocess.check_output([sys.executable, "-c", script]).split()

    assert imports_pydantic()
    monkeypatch.setenv("GITEA_SYNC_TOKEN", "another-token")
    assert not imports_pydantic()
    CONFIG.write_text("max_changes = 1")
    assert imports_pydantic()


def test_neither_a_token_nor_wrong_settings_are_kept(monkeypatch):
    monkeypatch.setenv("GITEA_SYNC_TOKEN", "secret-one")
    agreed()
    for wrong in ('token = "secret-two"', 'url = "https://me:secret@host"', "max_changes = -1") * 2:
        CONFIG.write_text(wrong)
        with pytest.raises(SyncError):
            load_settings()
    (entry,) = (state_folder() / "cache").iterdir()
    assert b"max_changes" in entry.read_bytes() and b"secret" not in entry.read_bytes()


def test_a_damaged_or_unwritable_cache_is_passed_over(monkeypatch):
    agreed()
    (entry,) = (state_folder() / "cache").iterdir()
    good = entry.read_bytes()
    other = good.replace(b"issue-{number}", b"other-{number}")
    assert other != good
    for damaged in (b"", b"\xff\n\xff", good[:-9], other):
        entry.write_bytes(damaged)
        assert agreed().import_.id == "issue-{number}"
    monkeypatch.setenv("XDG_STATE_HOME", str(entry))
    assert agreed().max_changes == 50
