"""Hold a bug whose push would send a secret or a git conflict to Gitea."""

from gitea_sync.core import screen
from gitea_sync.core.record import Record
from gitea_sync.errors import InvalidFileError
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.encoding import line_number, lines_with_ends
from gitea_sync.redaction import redact


def refuse_unsendable(file: BugFile, record: Record, remote: Record | None) -> None:
    """Raises `InvalidFileError` if `record` must not be pushed.

    A secret or a conflict marker that `remote` has already passes, since Gitea has it anyway.
    """
    words, sent = screen.published(record), screen.published(remote) if remote else ""
    marker = screen.conflict_marker(file.record.text)
    if marker and marker not in sent:
        cause = "the text has git conflict markers"
        raise InvalidFileError(file.line_of(marker), cause, "settle them, or fence them as code")
    if redact(words) != words:
        leaks = (line for line in file.source.splitlines() if redact(line) != line)
        line = file.line_of(next(leaks, ""))
        raise InvalidFileError(line, "this line has the Gitea token", "remove it")
    if not file.is_set(screen.ALLOW_KEY) and (finding := next(screen.secrets(record, sent), None)):
        at = _first_unallowed(file.source, finding.needle)
        in_field = file.front is not None and at < file.front.end
        raise InvalidFileError(
            line_number(file.source, at),
            f"this looks like {finding.what}, and Gitea's edit history would keep it",
            f"remove it; if it is no secret, add `<!-- {screen.ALLOW} -->` to "
            f"{'that value, inside any quotes' if in_field else 'that line'}, "
            f"or `{screen.ALLOW_KEY}: true` to the frontmatter for the whole file",
        )


def _first_unallowed(source: str, needle: str) -> int:
    """Where a secret stands. An earlier line may have it too, and be allowed already."""
    start = 0
    for line in lines_with_ends(source):
        if needle in line and screen.ALLOW not in line:
            return start + line.index(needle)
        start += len(line)
    return max(source.find(needle), 0)
