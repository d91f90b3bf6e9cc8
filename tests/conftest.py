import gc
import os
import re
import shutil
import sys
import tempfile
from contextlib import ExitStack, nullcontext
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

# Without it, each start of pytest compiles the dependencies and rewrites every test module again.
sys.dont_write_bytecode = False
pytest.register_assert_rewrite("tests.support", "tests.model.machine")
pytest_plugins = ["tests.support.fixtures"]

from dev import databases, profiles, proxy, server
from gitea_sync import redaction
from gitea_sync.gitea import client
from tests.support import served
from tests.support.clone import Clone
from tests.support.fake_gitea import REPO, FakeGitea
from tests.support.tracker import Tracker

_OWN_ENVIRONMENT = dict(os.environ)
_KEPT = re.compile(r"PATH|PYTHONPATH|LANG|TMPDIR|TZ|USER|\w+_BIN|(LC|LD|PYTEST|HYPOTHESIS)_\w+")
"""The variables that a test inherits. Each start of git copies them all, several times."""
_MEMORY = "/dev/shm"
"""Where Linux has it, temporary files go there, since git and SQLite wait much for a disk."""
_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=40, **_COMMON)
settings.register_profile("full", derandomize=True, max_examples=200, **_COMMON)
settings.register_profile("long", max_examples=5000, print_blob=True, **_COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_addoption(parser):
    parser.addoption("--db", choices=databases.KINDS, help="Gitea's database")
    parser.addoption("--profile", choices=profiles.PROFILES, help="the server to imitate")
    parser.addoption("--real", action="store_true", help="run every scenario on the real Gitea")


def pytest_configure(config):
    config.addinivalue_line("markers", "gitea: is about Gitea itself, and always gets the real one")
    Clone.may_fork = not config.getoption("--real")
    if "TMPDIR" not in os.environ and _has_room_for_tests(_MEMORY):
        tempfile.tempdir = _MEMORY


def _has_room_for_tests(folder):
    """A container's is often small, and refuses to run the hooks and programs that tests write."""
    return (
        os.access(folder, os.W_OK)
        and shutil.disk_usage(folder).free > 4 * 2**30
        and not os.statvfs(folder).f_flag & os.ST_NOEXEC
    )


def pytest_collection_finish():
    gc.freeze()  # What has been imported stays, so the collector need not look at it again.


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the real home, a real token or the developer's git settings."""
    for name in list(os.environ):
        if not _KEPT.fullmatch(name):
            monkeypatch.delenv(name)
    monkeypatch.setattr(redaction, "_seen", set())
    (folder := tmp_path / "home").mkdir()
    (folder / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n"
        "[gc]\nauto = 0\n[maintenance]\nauto = false\n"
    )
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(client, "PATIENCE", client.Patience(first_wait=0.005))
    return folder


@pytest.fixture(scope="session")
def database(request):
    return request.config.getoption("--db") or "sqlite"


@pytest.fixture(scope="session")
def real_gitea(request, database):
    """It starts when a test first needs it, and by then `home` hides where programs are kept."""
    lean = not any(map(request.config.getoption, ("--real", "--db", "--profile")))
    with ExitStack() as stack:
        with mock.patch.dict(os.environ, _OWN_ENVIRONMENT, clear=True):
            running = stack.enter_context(server.running(database, lean=lean))
        running.add_user("mate")
        running.add_user("stranger")
        running.sync_token = running.token()
        yield running


@pytest.fixture
def gitea(request, profile):
    """The stand-in, unless the test's marker, an imitation or a flag asks for the real one."""
    flags = map(request.config.getoption, ("--real", "--db"))
    if request.node.get_closest_marker("gitea") or profile or any(flags):
        yield request.getfixturevalue("real_gitea")
    else:
        with served.stand_in() as running:
            yield running


@pytest.fixture
def profile(request):
    """The name of the server that `wire` imitates, if any. A test file may override this."""
    return request.config.getoption("--profile")


@pytest.fixture
def wire(gitea, profile):
    imitation = profile and profiles.PROFILES[profile]()
    transport = getattr(gitea, "transport", None)
    with (
        proxy.before(gitea.url, imitation, transport) as running,
        served.short_cut(running, gitea) if transport else nullcontext(),
    ):
        yield running


@pytest.fixture
def tracker(gitea):
    return Tracker(gitea, REPO) if isinstance(gitea, FakeGitea) else Tracker.create(gitea)


@pytest.fixture
def clone(tmp_path, gitea, wire, tracker):
    env = {
        "GITEA_SYNC_URL": wire.url,
        "GITEA_SYNC_REPO": tracker.repo,
        "GITEA_SYNC_TOKEN": gitea.sync_token,
    }
    return Clone.create(tmp_path / "clone", env, wire)


@pytest.fixture
def linked(clone):
    """A clone whose bug-1 is issue #1, with the link committed."""
    clone.add(1)
    clone.commit()
    clone.run("push")
    clone.commit()
    return clone
