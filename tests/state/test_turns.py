"""Which run may write the stored copy of the issues."""

from contextlib import closing

from gitea_sync.state.lock import RunLock
from gitea_sync.state.store import Store


def test_a_run_without_the_lock_gets_the_turn_of_a_killed_run_but_not_of_a_live_one(tmp_path):
    path = tmp_path / "state.sqlite"

    def status_may_write():
        with closing(Store(path)) as store:
            store.issues.take_turn(has_lock=False)
            with store.issues.writing() as allowed:
                return allowed

    (lock := RunLock(path)).acquire()
    with closing(Store(path)) as store:
        store.issues.take_turn(has_lock=True)
    assert not status_may_write()
    lock.release()  # As the system does for a process that is killed.
    assert status_may_write()
    assert lock.is_free()
