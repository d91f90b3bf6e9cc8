"""How an id is read, and which ids a clone's history has taken."""

from unittest import mock

import pytest

from gitea_sync.core.identity.ids import leading_number, number_in, short_id
from gitea_sync.git.objects import GitObjects


@pytest.mark.parametrize(
    ("bug_id", "number", "leading", "short"),
    [
        ("BUG-007", "7", None, "BUG-007"),
        ("task-4.02 - Roof", "4.2", None, "task-4.02"),
        ("0012-slow-start", "12", 12, "0012"),
        ("k8s-3-pods", "3", None, "k8s-3"),
        ("2026-003", "3", None, "2026-003"),
        ("2026-01-05-crash", None, None, "2026-01-05-crash"),
        ("beans-0ajg--move-to-2", None, None, "beans-0ajg"),
        ("crash", None, None, "crash"),
    ],
)
def test_the_parts_of_an_id(bug_id, number, leading, short):
    assert (number_in(bug_id), leading_number(bug_id), short_id(bug_id)) == (number, leading, short)


def test_an_id_on_another_branch_is_read_as_in_a_bug_file(local, ids):
    local.add(1)
    local.commit()
    local.git("switch", "--quiet", "--create", "topic")
    local.write("session.md", '---\ntitle: "Session id: 42 is lost"\nid: bug-2\n---\n')
    local.commit()
    local.git("switch", "--quiet", "main")
    assert ids(local, "new", "x") == ["bug-3"]


@pytest.mark.parametrize("name", ["bug-2.md", "old/crash.md"])
def test_the_id_of_a_deleted_bug_is_not_given_out_on_any_clone(local, ids, name):
    local.add(1)
    local.write(name, "---\nid: bug-2\n---\n")
    local.commit()
    local.path(name).unlink()
    local.commit()
    assert ids(local.another(), "new", "x") == ids(local, "new", "x") == ["bug-3"]


def test_an_id_that_a_file_once_had_stays_taken(local, ids):
    for number in (7, 1):
        local.write("crash.md", f"---\nid: bug-{number}\n---\n")
        local.commit()
    assert ids(local, "new", "x") == ["bug-8"]


def test_each_commit_is_read_once(local, ids):
    def listed(*arguments, changes=GitObjects.changes):
        found = list(changes(*arguments))
        paths.extend(change.path for change in found)
        return found

    local.add(1, gitea_issue=1)  # With no published bug, `new` would look for private marks too.
    local.add(5)
    local.commit()
    local.path(5).unlink()
    local.commit()
    local.run("new", "x")
    local.path(6).unlink()
    local.add(2)
    local.commit()
    paths = []
    with mock.patch.object(GitObjects, "changes", listed):
        assert ids(local, "new", "x") == ["bug-6"]
    assert paths == ["bugs/bug-2.md"]
