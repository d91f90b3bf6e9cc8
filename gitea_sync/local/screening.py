"""Hold a bug whose push would send a secret or a git conflict to Gitea."""

from gitea_sync.core import screen
from gitea_sync.core.record import Record
from gitea_sync.credentials import redact
from gitea_sync.errors import InvalidFileError
from gitea_sync.files.bugfile import BugFile


def refuse_unsendable(file: BugFile, record: Record, remote: Record | None) -> None:
    """What `remote` already holds is past holding back."""
    words, sent = screen.published(record), screen.published(remote) if remote else ""
    marker = screen.conflict_marker(file.record.text)
    if marker and marker not in sent:
        cause = "the text has git conflict markers"
        raise InvalidFileError(file.line_of(marker), cause, "settle them, or fence them as code")
    if redact(words) != words:
        leaks = (line for line in file.source.splitlines() if redact(line) != line)
        line = file.line_of(next(leaks, ""))
        raise InvalidFileError(line, "this line has the Gitea token", "remove it")
    if not file.is_set(screen.ALLOW_KEY):
        for finding in screen.secrets(record):
            if finding.needle not in sent:
                raise InvalidFileError(
                    file.line_of(finding.needle),
                    f"this looks like {finding.what}, and Gitea's edit history would keep it",
                    f"remove it, or add `{screen.ALLOW_KEY}: true` to the frontmatter",
                )
