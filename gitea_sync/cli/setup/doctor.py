"""`doctor`: test each link in turn, and name the remedy for what fails."""

from collections.abc import Callable
from contextlib import ExitStack

from gitea_sync.cli.flags import Common
from gitea_sync.cli.terminal import say
from gitea_sync.core.issue import Repository
from gitea_sync.core.times import moment
from gitea_sync.credentials import SCOPES, require_token
from gitea_sync.errors import SyncError
from gitea_sync.files import atomic
from gitea_sync.local.scan import summarise_at
from gitea_sync.report import Report
from gitea_sync.sync.connection import require_writable
from gitea_sync.sync.workspace import Workspace


def examine(common: Common) -> Report:
    report = Report("doctor")
    checks = report.extra["checks"] = []
    failures: list[tuple[str, SyncError]] = []

    def passes(name: str, test: Callable[[], str]) -> bool:
        try:
            checks.append({"name": name, "ok": True, "message": test()})
        except SyncError as error:
            checks.append({"name": name, "ok": False, "message": str(error)})
            failures.append((name, error))
        return bool(checks[-1]["ok"])

    with ExitStack() as opened:
        links = _Checks(common, opened)
        if passes("config", links.config):
            remote = ("token", "connection", "version", "repository", "scopes", "access")
            all(passes(name, getattr(links, name)) for name in remote)
            passes("folder", links.folder)
            if passes("state", links.state):
                passes("last run", links.last_run)
    if failures:
        name, error = failures[0]
        report.error = SyncError(f"{name}: {error}" if common.quiet else f"the {name} check failed")
        report.error.exit_code = error.exit_code
    return report


def show(report: Report) -> None:
    for check in report.extra.get("checks", []):
        mark, colour = ("ok", "") if check["ok"] else ("FAIL", "red")
        say(f"{mark:<4}  {check['name']:<10}  {check['message']}", colour, wrap=False)


class _Checks:
    """Each method tests one link, and says what it found or raises."""

    _workspace: Workspace
    _repository: Repository

    def __init__(self, common: Common, opened: ExitStack) -> None:
        self._common, self._opened = common, opened

    def config(self) -> str:
        settings = self._common.settings()
        self._workspace = self._opened.enter_context(Workspace(settings))
        return str(settings.file or "no file; from flags, the environment or the git remote")

    def token(self) -> str:
        return f"from {require_token(self._workspace.settings).source}"

    def connection(self) -> str:
        url = self._workspace.settings.url
        self._workspace.connection.api.client.send("GET", "/version")
        return (
            f"{url}, {'with a trusted certificate' if url.startswith('https') else 'without TLS'}"
        )

    def version(self) -> str:
        version = self._workspace.connection.api.version()
        return version if version.startswith("1.25") else f"{version}; only Gitea 1.25 is tested"

    def repository(self) -> str:
        self._repository = self._workspace.connect()
        return self._repository.name

    def scopes(self) -> str:
        self._workspace.connection.api.require_write_scope()
        return SCOPES

    def access(self) -> str:
        require_writable(self._repository)
        return "the token's user can write"

    def folder(self) -> str:
        workspace = self._workspace
        files = [
            summarise_at(workspace.folder, name, frozenset())[0]
            for name in workspace.folder.names()
        ]
        atomic.probe(workspace.folder.path / "bugs", 1)
        if invalid := sum(bool(file.error) and not file.opted_out for file in files):
            raise SyncError(f"{invalid} of the files cannot be read; run `gitea-sync check`")
        return f"{workspace.folder.shown()}, writable, with {len(files)} bugs"

    def state(self) -> str:
        self._workspace.connection.store.verify()
        return str(self._workspace.state_path)

    def last_run(self) -> str:
        last = self._workspace.log().last()
        success, error = last["last_success"], last["last_error"]
        if error and not (success and success["time"] >= error["time"]):
            raise SyncError(f"failed at {moment(error['time'])}: {error['message']}")
        return f"{success['command']}, {moment(success['time'])}" if success else "none yet"
