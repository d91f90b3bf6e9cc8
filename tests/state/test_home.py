"""The folder of the local state is the user's alone, whichever code is the first to need it."""

import os

import pytest

from gitea_sync import load_settings
from gitea_sync.cli.output import Reminders
from gitea_sync.home import state_folder
from gitea_sync.local.project import Project, taking_turns
from gitea_sync.operations.thread import kept_until_posted
from gitea_sync.state.cache import with_cache


def comment():
    with kept_until_posted("bug-1", "A reply.", [], False):
        pass


def give_out_an_id():
    with taking_turns(Project.of(load_settings())):
        pass


@pytest.mark.parametrize(
    "first",
    [
        load_settings,
        comment,
        give_out_an_id,
        lambda: Reminders("job", 24).due(["a problem"], [], are_all=True),
        lambda: with_cache(lambda cache: None),
    ],
)
def test_others_cannot_look_into_it(first):
    before = os.umask(0o022)
    try:
        first()
    finally:
        os.umask(before)
    assert state_folder().stat().st_mode & 0o777 == 0o700
