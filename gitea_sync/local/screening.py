"""Refuse to send a bug that has a secret, a git conflict, or something private out of place."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import chain

from gitea_sync.core import remedies, secret_check, sync_keys
from gitea_sync.core.record import Record, key_name
from gitea_sync.core.secret_check import Finding
from gitea_sync.errors import InvalidFileError
from gitea_sync.files.bugfile import BugFile, read
from gitea_sync.files.encoding import line_number, lines_with_ends
from gitea_sync.files.folder import Folder
from gitea_sync.files.history import History
from gitea_sync.files.opt_outs import letters
from gitea_sync.files.stray_status import stray_status
from gitea_sync.local.project import Project
from gitea_sync.redaction import redact

TOKEN = "the Gitea token"


def first_secret(text: str, known: str = "", *, allowed: bool = False) -> Finding | None:
    return first_of(secrets(text, known, allowed=allowed))


def first_of(found: Iterable[Finding]) -> Finding | None:
    """The token, or else the first with a count of the others."""
    distinct: dict[str, Finding] = {}
    for one in found:
        if one.what == TOKEN:
            return one
        distinct.setdefault(one.secret, one)
    return next((one._replace(others=len(distinct) - 1) for one in distinct.values()), None)


def secrets(text: str, known: str = "", *, allowed: bool = False) -> Iterator[Finding]:
    """What must not travel to where `known` is. The token comes first, and is never `allowed`."""
    if redact(text, known) != text:
        lines = enumerate(text.split("\n"), 1)
        yield from (Finding(TOKEN, n, line) for n, line in lines if redact(line) != line)
    if not allowed:
        yield from secret_check.find(text, known)


def why_unsendable(
    file: BugFile,
    record: Record,
    remote: Record | None,
    private: Collection[str] = (),
    *,
    known: str = "",
    lift: str = "",
    allowed: bool = False,
) -> str:
    """Why `record` must not be pushed, as `LINE: cause; remedy`. It is empty if it may be.

    What Gitea has already passes: the `remote` record, and the other words that are `known` there.
    `lift` is the command that lets a false alarm through, and with `allowed` this is that command.
    """
    problems = []  # All are told, or the lift of another hold would send an untold secret.
    # A new issue would be open whatever the file says.
    if remote is None and file.keys.issue is None and (stray := stray_status(file)):
        cause = f'the status "{stray.word}" stands outside the frontmatter, and is not read'
        problems.append(f"{stray.line}: {cause}; `gitea-sync check --fix` copies it there")
    words = f"{file.name}\n{file.id}\n{secret_check.words_of(record)}"
    sent = f"{known}\n{secret_check.words_of(remote)}" if remote else ""
    marker = secret_check.conflict_marker(file.record.text)
    if marker and marker not in sent:
        cause = "the text has git conflict markers"
        problems.append(f"{file.line_of(marker)}: {cause}; settle them, or fence them as code")
    problems += [_near_opt_out(file, sent), _stray_private_key(file, record, remote, private)]
    if finding := first_secret(words, sent, allowed=allowed or file.is_set(secret_check.ALLOW_KEY)):
        problems.append(_secret(file, finding, lift))
    return ". Besides, line ".join(filter(None, problems))


def _secret(file: BugFile, finding: Finding, lift: str) -> str:
    if finding.what == TOKEN:
        line = file.line_of(next((x for x in file.source.splitlines() if redact(x) != x), ""))
        return f"{line}: this line has {TOKEN}; remove it"
    # An earlier line may have the secret too, and be allowed already.
    lines = lines_with_ends(file.source)
    kept = "".join(" " * len(line) if secret_check.ALLOW in line else line for line in lines)
    at = max((kept if finding.secret in kept else file.source).find(finding.secret), 0)
    in_field = file.front is not None and at < file.front.end
    return (
        f"{line_number(file.source, at)}: this looks like {finding}, and Gitea's edit "
        "history would keep it; remove it. If it is no secret, run "
        f"{lift or remedies.command('push', file.id, '--allow-secrets')}, or add "
        f"`<!-- {secret_check.ALLOW} -->` to "
        f"{'that value, inside any quotes' if in_field else 'that line'}"
    )


def problem_since_sync(project: Project, folder: Folder, name: str) -> str:
    """For `check`, which has no server: the file's last synced version stands for its issue."""
    private = project.settings.private
    try:
        file = read(name, folder.read(name))
        with closing(History(project.checkout, folder.path)) as history:
            versions = chain([file], history.versions(name)) if file.keys.hash else ()
            records = (version.record.without(private) for version in versions)
            synced = next((record for record in records if record.hash == file.keys.hash), None)
    except InvalidFileError as error:
        return f"{error.line}: {error}"
    record = file.record.without(private)
    return why_unsendable(file, record, synced, private, known=f"{name}\n{file.id}")


def _near_opt_out(file: BugFile, sent: str) -> str:
    """Whoever wrote `gitea-sync: false`, or put it below the frontmatter, meant to keep the bug."""
    remedy = (
        f"write `{sync_keys.OPT_OUT}: false` in the frontmatter to keep the bug local. To publish "
        f"it, remove this line and run {remedies.command('push', file.id)}"
    )
    for entry, words, may_be_foreign in file.near_misses:
        if entry:
            remedy += f", or add `{sync_keys.OPT_OUT}: true`" * may_be_foreign
            line = line_number(file.source, entry.start)
            return f"{line}: `{entry.key}` is not a key of gitea-sync; {remedy}"
        if words not in sent:
            return f"{file.line_of(words)}: this is not frontmatter; {remedy}"
    return ""


def _stray_private_key(
    file: BugFile, record: Record, remote: Record | None, private: Collection[str]
) -> str:
    """A private key with a new value that is spelled otherwise, or stands inside a field."""
    names = {letters(name) for name in private}

    def found(path: str, value: object) -> Iterator[tuple[str, object]]:
        for item in value if isinstance(value, list) else ():
            yield from found(path, item)
        for key, inner in value.items() if isinstance(value, dict) else ():
            if {letters(below := f"{path}.{key_name(key)}"), letters(key)} & names:
                yield below, inner
            yield from found(below, inner)

    for name, value in record.fields.items() if private else ():
        sent = [*found(name, had := remote and remote.fields.get(name))]
        if name not in private and letters(name) in names and value != had:
            cause = f"`{name}` looks like a private field; spell it as `private_fields` does"
        elif new := next((x for x in found(name, value) if x not in sent), None):
            remedy = f"add `{name}` to `private_fields`, or move that key to the top level"
            cause = f"`{new[0]}` is private, but only a whole field is withheld; {remedy}"
        else:
            continue
        entry = file.entries.get(name)
        return f"{line_number(file.source, entry.start if entry else 0)}: {cause}"
    return ""
