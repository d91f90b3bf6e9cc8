import os
from unittest import mock

import pytest
from hypothesis import Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from gitea_sync.local import driver_setup

pytest.register_assert_rewrite("tests.model.merging")

from tests.model.merging import Merging  # noqa: E402


def explore(**limits):
    with mock.patch.dict(os.environ):
        run_state_machine_as_test(Merging, settings=settings(stateful_step_count=10, **limits))


def test_no_edit_is_lost_or_reverted_by_a_merge():
    explore(max_examples=settings().max_examples // 20)


def test_the_machine_catches_a_driver_that_keeps_our_side(monkeypatch):
    monkeypatch.setattr(driver_setup, "COMMAND", "true")
    with pytest.raises(AssertionError, match=r"by a merge|in a merge"):
        explore(max_examples=200, phases=[Phase.generate], report_multiple_bugs=False)
