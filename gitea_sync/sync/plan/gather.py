"""Read both sides, and so start a run."""

from collections import Counter
from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import replace

from gitea_sync.core.fields.status import Vocabulary
from gitea_sync.core.record import word_key
from gitea_sync.errors import UsageError
from gitea_sync.gitea.background import started
from gitea_sync.local.project import Project
from gitea_sync.local.scan import scan, scan_original
from gitea_sync.report import Report
from gitea_sync.settings.declared import Settings
from gitea_sync.state.files import FileSummary
from gitea_sync.sync.connection import Connection
from gitea_sync.sync.context import Run
from gitea_sync.sync.mirror.issues import Mirror
from gitea_sync.sync.mirror.names import MirrorNames
from gitea_sync.sync.options import Options
from gitea_sync.sync.plan.scope import index_of
from gitea_sync.sync.standing import Standing
from gitea_sync.sync.visibility import PublicError, objection


def gather(
    project: Project, connection: Connection, options: Options, report: Report, standing: Standing
) -> Run:
    project.folder.require()  # This is said before anything about the token or the server.
    if options.allow_secrets and not options.bugs:
        raise UsageError("--allow-secrets is for the bugs that you have looked at; name them")
    if not options.offline:
        _ = connection.api  # The token must be known before the scan, to stay out of its cache.
        # The turn to write the mirror must begin before that is read.
        connection.store.issues.take_turn(has_lock=not options.dry_run)
    scanning = started(lambda: _scanned(project, options))  # While Gitea is waited for.
    try:
        mirror = Mirror(connection, project.settings, report, offline=options.offline)
        if not options.offline:
            if leak := objection(project, connection.api, mirror.repository, options):
                if not options.dry_run:
                    raise PublicError(leak)
                report.waiting.append(leak)
            mirror.refresh(full=options.full)
    except Exception:
        wait([scanning])  # It writes a cache, so only Ctrl-C leaves it behind.
        raise
    index = index_of(scanning.result(), project, mirror, options.bugs)
    settings = project.settings
    vocabulary = _vocabulary(settings, index.files, report)
    names = MirrorNames(mirror, index, settings.import_.id)
    rules = replace(mirror.rules, vocabulary=vocabulary, names=names, stamps=settings.stamps)
    return Run(project, connection, options, report, standing, rules, mirror, index)


def _scanned(project: Project, options: Options) -> list[FileSummary]:
    scan_original(project)  # A scan notes what is marked private.
    return scan(project, full=options.full)


def _vocabulary(settings: Settings, files: Sequence[FileSummary], report: Report) -> Vocabulary:
    counts = Counter(file.status for file in files if not file.opted_out)
    vocabulary = settings.status.vocabulary(counts.elements())
    unknown = {word_key(word): word for word in counts if not vocabulary.knows(word)}
    for word in unknown.values():
        report.warn(
            f'the status "{word}" is unknown, and counts as open; add it to status.open, or to '
            "status.closed and run `gitea-sync push --refresh`"
        )
    return vocabulary
