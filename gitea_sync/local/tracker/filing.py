"""File a new bug from a title and a report: a few words, a log, or the draft of a whole bug."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from gitea_sync.core.fields import heading
from gitea_sync.core.identity.ids import short_id, stem
from gitea_sync.core.record import (
    CREATION_FIELDS,
    UNKNOWN,
    Record,
    Value,
    clean_text,
    clean_title,
    field_names,
    is_field,
)
from gitea_sync.core.sync_keys import SyncKeys
from gitea_sync.errors import InvalidFileError, SyncError, UsageError
from gitea_sync.files import atomic, bugfile
from gitea_sync.files.bugfile import BugFile
from gitea_sync.files.compose import compose
from gitea_sync.files.encoding import decode
from gitea_sync.files.splice import spliced, with_id
from gitea_sync.local import ids
from gitea_sync.local.project import taking_turns
from gitea_sync.local.tracker import logs, sections, values
from gitea_sync.local.tracker.editing import Assignment, Editor, typed
from gitea_sync.local.tracker.renumber import Renaming
from gitea_sync.state import kept_local
from gitea_sync.state.files import FileSummary

_STAMPS = ("updated", "updated_at", "updatedat", "updated_date", "modified")
_DATED = (*CREATION_FIELDS, *_STAMPS, "date", "last_seen", "status_updated")
_PLACEHOLDER = re.compile(r"\{\{ *(id|title|date) *\}\}|\{(id|title|date)\}", re.IGNORECASE)
_TITLE = "TitleOfTheNewBug"


class Filing:
    """One new bug. It gets its id only when it is saved, so an open editor keeps nobody waiting."""

    def __init__(self, editor: Editor, title: str, text: str, fields: Sequence[Assignment]) -> None:
        self._editor, self._tracker, self._fields = editor, editor.tracker, fields
        self._report = report = _report(clean_text(text), editor.shape)
        self._title = clean_title(typed(title)) or report.title
        if not self._title:
            raise UsageError("a bug needs a title; give it in quotes")
        if report.title not in ("", self._title):
            editor.warn(f"the title that you gave replaces the draft's, `{report.title}`")
        for _, refusal in values.undeclared(self._tracker.settings.values, report.fields):
            raise UsageError(refusal)
        self._ids = [bug.id for bug in self._tracker.files]
        said = (each.value for each in fields if " " in each.value)
        self.words = "\n".join([self._title, report.text, *said])
        """What was said of the bug. A template's own words would make all new bugs look alike."""

    def saved_after(self, edit: Callable[[str, str, Callable[[str], None]], None]) -> BugFile:
        """`edit` gets a draft's name and text, and what to hand the edited text to."""
        draft, saved = self._made(ids.next_free_id(self._tracker.project, self._ids)), []

        def take(text: str) -> None:
            if not text.strip():
                raise UsageError("the file was left empty, so no bug was filed")
            saved.append(self.save(bugfile.read(draft.name, draft.encoding.encode(text))))

        edit(draft.name.rpartition("/")[2], draft.source, take)
        return saved[0]

    def save(self, edited: BugFile | None = None) -> BugFile:
        project = self._tracker.project
        with taking_turns(project):
            numbering, taken = ids.survey(project, self._ids)
            file = edited or self._made(numbering.after(taken))
            if edited and short_id(file.id).lower() in {short_id(word).lower() for word in taken}:
                # Another bug took the draft's id while the editor was open.
                name = self._editor.file_name(head := numbering.after(taken), self._title)
                renaming = Renaming({short_id(file.id): head}, file.name, name)
                file = renaming.applied_to(file, name, is_own=True)
            if not project.folder.is_bug(file.name):
                raise UsageError(f"the setting `exclude` would hide {file.name}; change it")
            atomic.create(project.folder.path / file.name, file.data)
        kept_local.remember(project.logged_as, [FileSummary.of(file)])
        return file

    def _made(self, head: str) -> BugFile:
        """`head` is the free id. Where ids are file names, words of the title may follow it."""
        name, template = self._editor.file_name(head, self._title), self._editor.template
        if not template:
            bug_id, record = self._like_the_examples(name, head)
            record = self._filled(record, bug_id)
            return compose(name, bug_id, record, SyncKeys(), self._editor.examples)
        try:
            file, record = self._from_template(self._tracker.folder.read(template), name, head)
        except InvalidFileError as error:
            where = self._tracker.folder.shown(template)
            raise SyncError(f"{where}:{error.line}: {error}") from None
        return spliced(file, self._filled(record, file.id), SyncKeys())

    def _from_template(self, data: bytes, name: str, head: str) -> tuple[BugFile, Record]:
        """The template as the file `name` with the id `head`, and the record that it is to have."""
        (source, encoding), title = decode(data), self._title
        # The title could break the YAML, so a plain word stands in for it until that is parsed.
        words = {"id": head, "title": _TITLE, "date": self._editor.now("")}
        source = _PLACEHOLDER.sub(lambda match: words[(match[1] or match[2]).lower()], source)
        template = bugfile.read(name, encoding.encode(source))
        file = with_id(template, head)

        def filled(text: str) -> str:
            return text.replace(f"{template.id}: ", f"{file.id}: ").replace(_TITLE, title)

        old = file.record
        fields = {k: filled(v) if isinstance(v, str) else v for k, v in old.fields.items()}
        record = Record(filled(old.title), filled(old.text), fields, old.keys)
        if _TITLE in old.title:
            return file, record
        has_id = record.title.startswith(f"{file.id}: ") or self._editor.usually(_has_id_in_title)
        titled = replace(record, title=f"{file.id}: {title}" if has_id else title)
        return file, heading.following(titled, record)

    def _like_the_examples(self, name: str, head: str) -> tuple[str, Record]:
        """Its id, and the keys and headings that most bugs have, but none of their values."""
        editor, title = self._editor, self._title
        if not (examples := editor.examples):
            first = {"status": "", "timestamp": "2000-01-01T00:00:00Z"}  # It shows the date's form.
            return head, Record(title, "", first, ("id", *first))
        has_id = not editor.usually(lambda file: "id" not in file.entries)
        bug_id = head if has_id else stem(name)
        title = f"{bug_id}: {title}" if editor.usually(_has_id_in_title) else title
        counts = Counter(key for file in examples for key in file.entries)
        usual = [k for k, n in counts.items() if 2 * n > len(examples) or (k == "id" and has_id)]
        public = {"status", *_DATED, *(k for file in editor.public_examples for k in file.entries)}
        names = (key for key in usual if is_field(key) and key in public)
        fields = {k: v for k in names if (v := self._blank(k)) is not None}
        # A key that gets no value here still has its place, should `--set` give it one.
        keys = tuple(editor.key(key) for key in counts if key in usual or is_field(key))
        parts = [*map(editor.shape.heading, editor.shape.names)]
        if editor.usually(lambda file: heading.repeats(file.record)):
            says_id = editor.usually(lambda file: file.record.text.startswith(f"# {file.id}: "))
            prefix = f"{bug_id}: " if says_id and bug_id not in title else ""
            parts.insert(0, f"# {prefix}{title}")
        return bug_id, Record(title, "\n\n".join(parts), fields, keys)

    def _blank(self, name: str) -> "Value | None":
        """What a field starts as. None leaves it out."""
        if name in ("status", "status_note", *_DATED):
            return ""
        if name == "occurrences":
            return "1"
        if self._editor.is_list(name):
            return []
        is_allowed = values.as_declared(self._tracker.settings.values, name, UNKNOWN)
        return UNKNOWN if is_allowed and UNKNOWN in self._editor.values(name) else None

    def _filled(self, record: Record, bug_id: str) -> Record:
        """The blank record with its dates, its status, and the text and fields that were given."""
        editor, given, vocabulary = self._editor, self._report, self._tracker.vocabulary
        dates = {n: editor.now(n, record.word(n)) for n in _DATED if n in record.fields}
        record, status = record.with_fields(dates), record.status
        # A template may have a prompt there, such as "open | fixed".
        if not (status and (status in vocabulary.spellings.values() or vocabulary.knows(status))):
            record = editor.with_status(record, vocabulary.default(False))
        for key, name in field_names(given.keys).items():
            if name in given.fields:
                record = editor.with_field(record, name, given.fields[name], key)
        if given.text:
            record = replace(record, text=self._with_report(record.text, given.text))
        return editor.assigned(record, bug_id, self._fields)

    def _with_report(self, usual: str, text: str) -> str:
        """A report with no headings goes under the first of the blank bug's."""
        if not sections.of(text) and (names := [*sections.of(usual)]):
            return sections.written(usual, names[0], text, self._editor.shape)
        title = heading.of(usual) if self._title in usual.partition("\n")[0] else ""
        return heading.restored(title, text)


def _has_id_in_title(file: BugFile) -> bool:
    return file.record.title.startswith(f"{file.id}: ")


def _report(text: str, shape: sections.Shape) -> Record:
    """Its title is empty unless the text has one. A draft's id and sync keys are not taken."""
    # Go's output starts with `--- FAIL:` or `# example.com/package`, and a JVM's with `#`.
    if not re.match(r"---[ \t]*\n|--- [a-z]\w*: .* --- |# .*(\n\s*\n|\n##|\Z)", text):
        return Record("", logs.with_log_fenced(text))
    try:
        file = bugfile.read("untitled draft.md", text.encode())
    except InvalidFileError as error:
        raise UsageError(f"line {error.line} of the draft: {error}") from None
    if file.mark:
        raise UsageError(
            "the draft is marked private, which the new bug might not be; take that out of the "
            "draft, and add `gitea_sync: false` in the editor that --edit opens"
        )
    title, rest = file.record.title, heading.without(file.record)
    if file.heading and sections.key(title) in map(sections.key, shape.names):
        title, rest = file.id, f"# {title}\n{rest}"
    title = re.sub(rf"^(?:{re.escape(file.id)}(?:: |$)|bug-(?:\d+|N+|X+): )", "", title)
    return replace(file.record, title=title, text=logs.with_log_fenced(rest))
