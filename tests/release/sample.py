"""A sample that `python -m dev.release` recorded, laid out as the release left it.

dev/release/story.py tells what happened to each bug. Bug N has issue N, but bug-9 is now bug-19.
"""

import hashlib
import json
import re
import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import httpx

from dev.release.sample import KEPT_LOCAL, PROJECT, SAMPLES, SERVER
from dev.release.stage import REPO, SITE
from tests.support.clone import Clone
from tests.support.fake_gitea import FakeGitea

VERSIONS = sorted(path.name for path in SAMPLES.iterdir() if path.is_dir())


class RecordedGitea(FakeGitea):
    """The stand-in, with the recorded repository, a minute after its last edit."""

    url = SITE

    def __init__(self, version):
        super().__init__()
        stored = json.loads((SAMPLES / version / "gitea.json").read_bytes())
        self._repository, self._tree = stored["repository"], stored["tree"]
        for kind in ("labels", "milestones", "comments"):
            getattr(self, kind).update({one["id"]: one for one in stored[kind]})
        for issue in stored["issues"]:
            self.blockers[issue["number"]] = set(issue.pop("blockers"))
            self.issues[issue["number"]] = issue | {"repository": {"full_name": REPO}}
        self._created, self._labelled = max(self.issues), max(self.labels)
        self._event_ids = count(max(self.comments) + 1)
        last_edit = max(issue["updated_at"] for issue in stored["issues"])
        self.now = datetime.fromisoformat(last_edit) + timedelta(minutes=1)

    def get(self):
        return super().get() | self._repository

    def handle(self, request):
        """It also lists the files on the branch, which links lead to."""
        _, is_tree, revision = request.url.path.partition("/git/trees/")
        if not is_tree:
            return super().handle(request)
        top = next((f"{path}/" for path, sha in self._tree.items() if sha == revision), "")
        below = {p.removeprefix(top): sha for p, sha in self._tree.items() if p.startswith(top)}
        is_deep = request.url.params.get("recursive") in ("1", "true")
        tree = [{"path": p, "sha": sha} for p, sha in below.items() if is_deep or "/" not in p]
        return httpx.Response(200, json={"sha": revision, "tree": tree, "total_count": len(tree)})


class Upgraded(Clone):
    """The release's checkout and local state, with today's code as the program."""

    @classmethod
    def of(cls, version, root, wire):
        env = {"URL": wire.url, "REPO": REPO, "TOKEN": RecordedGitea.sync_token}
        clone = cls(root, {f"GITEA_SYNC_{name}": value for name, value in env.items()}, wire)
        clone.sample = SAMPLES / version
        shutil.copytree(clone.sample / "project", root)
        clone.git("init", "--quiet")
        clone.commit()
        for dump in clone.sample.glob("state.*.sql"):
            clone._load(dump)
        for marks in clone.sample.glob(KEPT_LOCAL):
            (folder := clone.state / "gitea-sync" / "kept-local").mkdir()
            name = hashlib.sha256(bytes(root.resolve() / "bugs")).hexdigest()[:12]
            shutil.copy(marks, folder / name)
        return clone

    def answer(self, line):
        """The JSON that the release printed for this command at the end of the recording."""
        return json.loads(self._filled_in(self.sample / "answers.json"))[line]

    def shown(self, bug_id):
        (bug,) = self.json("show", bug_id).json["bugs"]
        return bug

    def state_file(self, suffix):
        """The releases chose this name, so a later one has to look there."""
        address = f"{self.wire.url}/{REPO}"
        name = re.sub(r"[^\w.-]+", "-", address.partition("://")[2])
        digest = hashlib.sha256(address.encode()).hexdigest()[:12]
        return self.state / "gitea-sync" / f"{name}-{digest}{suffix}"

    def _filled_in(self, path):
        text = path.read_text(encoding="utf-8")
        return text.replace(PROJECT, str(self.root.resolve())).replace(SERVER, self.wire.url)

    def _load(self, dump):
        """Runs and bases are dropped after 90 days, so they are made recent."""
        path = self.state_file(Path(dump.stem).suffix)
        path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(self._filled_in(dump))
            tables = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
            if "runs" in tables:
                day = f"{datetime.now(UTC) - timedelta(days=1):%Y-%m-%d}"
                database.execute("UPDATE runs SET started = ? || substr(started, 11)", [day])
            if "bases" in tables:
                ((last,),) = database.execute("SELECT max(saved) FROM bases")
                database.execute("UPDATE bases SET saved = saved + ?", [time.time() - last])
