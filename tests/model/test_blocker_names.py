"""Which issue an id among a bug's blockers stands for, on the in-memory Gitea."""

import pytest

from tests.model.test_lookalikes import Project

ON = '[fields]\nblocked_by = "blocked_by"\n'


@pytest.fixture
def ours(tmp_path):
    project = Project(tmp_path / "project")
    (project.clone.root / "gitea-sync.toml").write_text(ON)
    return project


def test_an_id_in_the_form_of_an_import_is_not_another_bugs_issue(ours):
    (ours.clone.root / "gitea-sync.toml").write_text(ON + '[import]\nid = "bug-{number}"\n')
    ours.clone.add(5)
    ours.clone.add(6)
    ours.settle()
    ours.clone.add(7, blocked_by=["bug-2"])
    ours.sync()
    assert not ours.gitea.blockers[3]
