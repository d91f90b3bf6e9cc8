import pytest

from gitea_sync.cli.editor import edit_text
from gitea_sync.errors import LockedError, SyncError


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))
    return folder


def refuse(text):
    raise LockedError("try again")


@pytest.mark.parametrize("code", [0, 1])
def test_an_edit_that_is_not_taken_is_kept_and_named(scratch, monkeypatch, code):
    monkeypatch.setenv("EDITOR", f"sh -c 'echo typed >>\"$0\"; exit {code}'")
    with pytest.raises(SyncError) as refusal:
        edit_text("bug.md", "draft\n", refuse)
    (kept,) = scratch.glob("*/bug.md")
    assert kept.read_text() == "draft\ntyped\n" and f"is kept in {kept}" in str(refusal.value)


@pytest.mark.parametrize("editor", ["true", "cp /dev/null"])
def test_nothing_is_kept_where_nothing_was_typed(scratch, monkeypatch, editor):
    monkeypatch.setenv("EDITOR", editor)
    with pytest.raises(LockedError, match=r"^try again$"):
        edit_text("bug.md", "draft\n", refuse)
    assert not any(scratch.iterdir())
