"""Fill a repository straight in Gitea's database: 20,000 real creates would take too long."""

import random
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from dev.bench import corpus
from dev.server import Server
from gitea_sync.core.body.render import Draft, render
from gitea_sync.core.body.targets import Targets
from gitea_sync.core.fields import labels
from gitea_sync.core.fields.rules import Rules
from gitea_sync.core.fields.status import Vocabulary, state_word
from gitea_sync.core.issue import Label, shown_title
from gitea_sync.core.marker.marker import Snapshot
from gitea_sync.core.marker.revisions import Accepted, Lineage, advanced
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.files import bugfile
from gitea_sync.files.splice import spliced
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.catalog import RepositoryCatalog
from gitea_sync.gitea.client import Client
from gitea_sync.settings.credentials import Token

_ISSUE = """INSERT INTO issue (repo_id, "index", poster_id, name, content, is_closed, is_pull,
    num_comments, milestone_id, created_unix, updated_unix, closed_unix)
    VALUES (?, ?, 1, ?, ?, ?, 0, 0, 0, ?, ?, ?)"""


def preload(gitea: Server, repo: str, folder: Path, count: int) -> None:
    """Leave the files and the repository as a first push would."""
    api = Api(Client(gitea.url, Token.of(gitea.token(), "the benchmark")), repo)
    catalog = RepositoryCatalog(api, list[Label], print)
    rules = Rules(Vocabulary(), labels.LabelRules(), catalog)
    repo_id, start = api.repository()[0].id, int(time.time()) - 86400
    with closing(api.client), closing(sqlite3.connect(gitea.database, 60)) as database:
        database.execute("PRAGMA synchronous = OFF")
        for number in range(1, count + 1):
            path = folder / f"bug-{number}.md"
            file = bugfile.read(path.name, path.read_bytes())
            record, closed = file.record, rules.vocabulary.is_closed(file.record.status)
            wanted = labels.wanted(record, rules.labels, rules.vocabulary, catalog)
            snapshot = Snapshot(
                shown_title(record.title), closed, {catalog.ensure_label(m).id: m for m in wanted}
            )
            lineage = advanced(Lineage(file.id, file.name), Accepted((None, None), record.hash))
            body = render(Draft(record, lineage), snapshot, Targets(f"bugs/{file.name}"), rules)
            when = start + number
            with database:
                values = (repo_id, number, snapshot.title, body, closed, when, when, when * closed)
                issue_id = database.execute(_ISSUE, values).lastrowid
                attach = "INSERT INTO issue_label (issue_id, label_id) VALUES (?, ?)"
                database.executemany(attach, [(issue_id, label_id) for label_id in snapshot.labels])
            keys = SyncKeys(number, state_word(closed), record.hash, lineage.rev)
            path.write_bytes(spliced(file, record, keys).data)


def preload_from_the_web(gitea: Server, repo: str, count: int) -> None:
    """Open issues of about 6 KB that no file has."""
    repo_id, start = gitea.call("GET", f"/repos/{repo}")["id"], int(time.time()) - 86400
    rng = random.Random(count)
    with closing(sqlite3.connect(gitea.database, 60)) as database, database:
        for number in range(1, count + 1):
            title, body = corpus.line(rng), "\n".join(corpus.line(rng) for _ in range(75))
            when = start + number
            database.execute(_ISSUE, (repo_id, number, title, body, False, when, when, 0))
