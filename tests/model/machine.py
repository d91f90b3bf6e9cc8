"""A state machine over two clones, their branches and one Gitea, checking the six promises.

Every edit writes a token that occurs nowhere else (`t17x`). Whoever overwrites a token that
they can see retires it. A token that is not retired may never vanish, and one that has left
Gitea may never come back.
"""

import os
import re
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from gitea_sync import Mode, Options, State, Workspace, apply, load_settings, plan, run
from gitea_sync.core.body import parts
from gitea_sync.core.merge.records import Side
from gitea_sync.errors import InvalidFileError
from gitea_sync.files.conflicts import sides
from gitea_sync.operations.resolve import choose
from gitea_sync.settings.credentials import Token
from gitea_sync.sync.plan.steps import Choice
from tests.support import bugs
from tests.support.clone import Clone
from tests.support.fake_gitea import REPO, URL, FakeGitea
from tests.support.tracker import Tracker

TOKEN = re.compile(r"t\d+x")
BUGS = (1, 2)
SETTINGS = ("", '[labels]\ntags = "all"\nscoped = ["status", "severity", "owner"]\n')
SOURCE = """\
---
id: "bug-{n}"
status: "open"   # kept
severity: "unknown"
owner: "nobody"
extra:
  nested: [1, 2]
tags: []
---

# bug-{n}: title

first: -

see bug-{other}, vector<int>

second: -

end
"""
SLOTS = {
    "title": r"(?<=: )title.*",
    "severity": r'(?<=severity: ")[^"]*',
    "owner": r'(?<=owner: ")[^"]*',
    "first": r"(?<=first: ).*",
    "second": r"(?<=second: ).*",
}

clones, numbers = st.sampled_from([0, 1]), st.sampled_from([1, 1, 1, 2])
modes = st.sampled_from([Mode.SYNC, Mode.SYNC, Mode.PUSH, Mode.PULL])
file_edits = st.sampled_from([*SLOTS, "tag", "untag", "line", "fixed", "wontfix", "open", "assign"])
web_edits = st.sampled_from(
    ["title", "first", "second", "severity", "tag", "untag", "line", "toggle", "toggle", "assign"]
)


class Killed(BaseException):
    pass


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
        self.gitea = FakeGitea()
        self.team = Tracker(self.gitea, REPO)
        self.count = 0
        self.retired, self.left_gitea, self.may_return = set(), set(), set()
        self.edited, self.taken = set(), set()
        self.from_the_web = set()
        self.issue_of = {}
        self.unmarked = set()
        self.never_found = {State.MISSING, State.MISMATCH, State.INVALID}
        self.writes = 0

    def teardown(self):
        shutil.rmtree(self.folder)

    @initialize(pushed=st.booleans(), shared=st.booleans())
    def set_up(self, pushed, shared):
        first = Clone.create(self.folder / "first", {})
        for number in BUGS:
            first.write(number, SOURCE.format(n=number, other=3 - number))
        first.write("broken.md", "---\ntags: [\n---\n")
        first.commit()
        self.clones = [first]
        if pushed:
            self._run(0, Mode.PUSH)
        if shared:
            first.commit()
        self.clones.append(first.another("second"))
        self.clones = [self._as_clone(clone) for clone in self.clones]
        for index, toml in enumerate(SETTINGS):
            (self.folder / f"{index}.toml").write_text(toml)

    # People

    @rule(index=clones, number=numbers, what=file_edits)
    def edit_a_file(self, index, number, what):
        clone = self.clones[index]
        before = text = clone.read(number)
        tags = clone.record(number).words("tags")
        if what in SLOTS:
            new = f"title {self._token()}" if what == "title" else self._token()
            text = re.sub(SLOTS[what], new, text, count=1)
        elif what in ("tag", "untag"):
            tags = [*tags, self._token()] if what == "tag" else tags[1:]
            text = re.sub(r"(?m)^tags: .*", f"tags: {tags}".replace("'", '"'), text)
        elif what == "line":
            text += self._token() + "\n"
        elif what == "assign":
            text = re.sub(r"(?m)^assignees: .*\n", "", text)
            if text == before:
                text = text.replace("tags: ", 'assignees: ["mate"]\ntags: ')
        else:
            text = re.sub(r'(?m)(?<=^status: ")\w+', what, text)
        clone.write(number, text)
        self.retired |= tokens(before) - tokens(text)
        self._note_edit(clone, number)

    @rule(number=numbers, what=web_edits)
    def edit_an_issue(self, number, what):
        if not (issue_number := self.issue_of.get(number)):
            return
        team, before = self.team, self._on_gitea(number)
        issue = team.issue(issue_number)
        tags = sorted(name for name in team.labels(issue_number) if "/" not in name)
        if what == "title":
            team.edit(issue_number, title=f"title {self._token()}")
        elif what in ("first", "second"):
            body = re.sub(rf"(?m)(?<=^{what}: )[^\r\n]*", self._token(), issue["body"])
            team.edit(issue_number, body=body.replace("\r", "").replace("\n", "\r\n"))
        elif what == "line":
            team.edit(issue_number, body=f"{issue['body']}\n\n{self._token()}")
        elif what == "severity":
            self.retired |= tokens(str(re.findall(r'"severity":"\w+', issue["body"])))
            team.label(issue_number, f"severity/{self._token()}")
        elif what == "tag":
            team.label(issue_number, self._token())
        elif what == "untag" and tags:
            self.retired.add(tags[0])
            team.unlabel(issue_number, tags[0])
        elif what == "toggle":
            team.edit(issue_number, state="open" if issue["state"] == "closed" else "closed")
        elif what == "assign":
            team.edit(issue_number, assignees=[] if issue["assignees"] else ["mate"])
        if what == "title":
            self.retired |= tokens(issue["title"])
        self.from_the_web |= self._on_gitea(number) - before
        gone = before - self._on_gitea(number)
        self.retired |= gone
        self.left_gitea |= gone

    @rule(number=numbers)
    def delete_a_marker(self, number):
        """Once for each bug: a second loss also erases the record of the first."""
        if number in self.issue_of and number not in self.unmarked:
            self.unmarked.add(number)
            self.team.delete_marker(self.issue_of[number])
            self.taken = {version for version in self.taken if version[0] != number}

    @rule(index=clones)
    def delete_the_local_state(self, index):
        self.clones[index].forget()

    # Git

    @rule(index=clones)
    def commit(self, index):
        self.clones[index].commit()

    @rule(index=clones, back=st.integers(0, 3))
    def check_out_an_old_commit(self, index, back):
        clone = self.clones[index]
        clone.commit()
        commits = clone.git("rev-list", "--first-parent", "HEAD").split()[:-1]
        clone.git("checkout", "--quiet", "-b", self._token(), commits[min(back, len(commits) - 1)])
        self._note_unpushed(clone)

    @rule(index=clones)
    def go_back_to_main(self, index):
        self.clones[index].commit()
        self.clones[index].git("checkout", "--quiet", "main")

    @rule(index=clones)
    def merge_the_other_clone(self, index):
        clone, other = self.clones[index], self.clones[1 - index]
        clone.commit()
        other.commit()
        self._note_unpushed(clone)
        self._note_unpushed(other)
        clone.git("pull", "--quiet", "--no-rebase", "--no-commit", str(other.root), check=False)
        for path in map(clone.path, BUGS):
            if b"<<<<<<<" in path.read_bytes() or not is_readable(path):
                if not (settled := with_later_keys(path)):
                    clone.git("merge", "--abort")
                    return
                path.write_bytes(settled)
        clone.commit()

    # gitea-sync

    @rule(index=clones, mode=modes)
    def run_it(self, index, mode):
        self._run(index, mode)

    @rule(index=clones, mine=file_edits, theirs=web_edits, mode=modes, in_ci=st.booleans())
    def edit_both_sides_and_run(self, index, mine, theirs, mode, in_ci):
        self.edit_a_file(index, 1, mine)
        self.edit_an_issue(1, mine if mine in ("title", "first", "line") else theirs)
        (self.run_as_a_ci_job if in_ci else self.run_it)(index, mode)

    @rule(index=clones)
    def sync_twice(self, index):
        self._run(index, Mode.SYNC)
        before, writes = self.clones[index].snapshot(), self.writes
        self._run(index, Mode.SYNC)
        assert (self.clones[index].snapshot(), self.writes) == (before, writes), "it must settle"
        self.check_the_quick_test(index)

    @rule(index=clones)
    def check_the_quick_test(self, index):
        """Whatever a run settles from summaries alone, the full plan must leave alone too."""
        with Workspace(self._settings(index), transport=self.gitea.transport) as space:
            found = plan(space, Options(dry_run=True))
            for file in filter(found.is_settled, found.run.index.files):
                step = found.step(file)
                assert (step.state, step.action) == (State.IN_SYNC, None), "settled too soon"

    @rule(index=clones, mode=modes)
    def run_as_a_ci_job(self, index, mode):
        self.clones[index].commit()
        self._run(index, mode)
        self.clones[index].discard()
        self.clones[index].forget()

    @rule(
        index=clones,
        edits=st.lists(file_edits, max_size=3),
        after=st.integers(1, 5),
        fate=st.sampled_from([Killed, httpx.ReadError]),
    )
    def interrupt_a_sync(self, index, edits, after, fate):
        """The process dies, or a reply is lost, just after one of the writes."""
        for what in edits:
            self.edit_a_file(index, 1, what)
        expected = conflicts(self._run(index, Mode.SYNC, dry_run=True))
        countdown = [after]

        def fault():
            countdown[0] -= 1
            if countdown[0] == 0:
                raise fate("gone")

        with suppress(Killed):
            self._run(index, Mode.SYNC, fault)
        assert conflicts(self._run(index, Mode.SYNC)) <= expected, "a conflict with itself"

    @rule(index=clones, side=st.sampled_from(Side))
    def resolve(self, index, side):
        before = self._everything(index)
        held = conflicts(self._run(index, Mode.SYNC, dry_run=True))
        token = Token.of(FakeGitea.sync_token, "the test")
        with Workspace(self._settings(index), token=token, transport=self.gitea.transport) as space:
            found = plan(space, Options(yes=True))
            choose(found, Choice(side))
            report = apply(space, found)
        assert report.exit_code == 0, report
        assert {entry.id for entry in report.bugs} <= held
        for number in BUGS:
            if any(entry.id == self.clones[index].file(number).id for entry in report.bugs):
                after = self._on_gitea(number) & tokens(self.clones[index].read(number))
                self.retired |= before[number] - after
                self.may_return |= before[number]

    # The promises

    @invariant()
    def one_bug_has_one_issue(self):
        counts = Counter(self._bug_of(issue) for issue in self._bug_issues().values())
        assert max(counts.values(), default=1) == 1, "a duplicate"

    def _run(self, index, mode, fault=None, dry_run=False):
        clone = self.clones[index]
        files = {number: clone.file(number) for number in BUGS}
        on_gitea = {number: self._on_gitea(number) for number in BUGS}
        shown = {number: self._shown(number) for number in BUGS}
        idle = {n for n in self.issue_of if not self._has_own_edits(n, files[n])}
        writes = self.writes

        def handle(request):
            response = self.gitea.handle(request)
            if request.method != "GET":
                self.writes += 1
                fault and fault()
            return response

        try:
            report = run(
                self._settings(index),
                Options(mode, dry_run=dry_run),
                transport=httpx.MockTransport(handle),
            )
        finally:
            self.one_bug_has_one_issue()
            self.issue_of = {self._bug_of(i): n for n, i in reversed(self._bug_issues().items())}
            for number in BUGS:
                self._check_file(files[number], clone.file(number))
                self._check_issue(number, on_gitea[number])
                if number in idle and number not in self.unmarked:
                    assert self._shown(number) == shown[number], "a clone with no edits wrote"
            assert mode.pushes or self.writes == writes, "pull wrote to Gitea"

        assert report.error is None, report.error
        blameless = {files[number].id for number in idle - self.unmarked}
        assert not conflicts(report) & blameless, "a clone with no edits is in conflict"
        states = {entry.id: entry for entry in report.bugs}
        assert states["broken"].state is State.INVALID, "the bad bug was passed over"
        for number, file in files.items():
            entry = states.get(file.id)
            assert not (entry and entry.state in self.never_found), entry
            if mode.pushes and not dry_run and not (entry and entry.is_problem):
                self._note_taken(number, file, clone)
                unsent = tokens(clone.read(number)) - self._on_gitea(number) - self.retired
                assert not unsent or number in self.unmarked, "an edit did not reach Gitea"
                if mode is Mode.SYNC:
                    closed = clone.record(number).status in ("fixed", "wontfix")
                    assert closed == (self.team.state(self.issue_of[number]) == "closed")
        return report

    def _check_file(self, before, after):
        assert tokens(before.source) - self.retired <= tokens(after.source), "lost from a file"
        assert "# kept\n" in after.source and "extra:\n  nested: [1, 2]\n" in after.source
        assert "see bug-" in after.source and "vector<int>" in after.source
        if before.record == after.record:
            assert bugs.without_keys(before.source) == bugs.without_keys(after.source)

    def _check_issue(self, number, before):
        after = self._on_gitea(number)
        assert before - self.retired <= after, "lost from Gitea"
        if number not in self.unmarked:
            assert not (after - before) & (self.left_gitea - self.may_return), "reverted"
        self.left_gitea |= before - after

    def _note_taken(self, number, file, clone):
        self.taken.add(version_of(number, file))

    def _note_edit(self, clone, number):
        self.edited.add(version := version_of(number, clone.file(number)))
        self.taken.discard(version)

    def _as_clone(self, clone):
        return clone

    def _bug_issues(self):
        return self.gitea.issues

    def _has_own_edits(self, number, file):
        version = version_of(number, file)
        differs = not self._is_as_synced(file) or version in self.edited
        return differs and version not in self.taken

    def _is_as_synced(self, file):
        return file.record.hash == file.keys.hash

    def _note_unpushed(self, clone):
        """A stated limit: a clone can push a commit that it does not know to be superseded."""
        for number in BUGS:
            if self._has_own_edits(number, clone.file(number)):
                self.may_return |= tokens(clone.read(number))

    def _settings(self, index):
        clone, config = self.clones[index], self.folder / f"{index}.toml"
        os.environ.update(clone.env, GITEA_SYNC_TOKEN=FakeGitea.sync_token)
        config = config if config.exists() else None
        return load_settings(url=URL, repo=REPO, dir="bugs", config=config, cwd=clone.root)

    def _on_gitea(self, number):
        if number not in self.issue_of:
            return set()
        issue = self.team.issue(self.issue_of[number])
        body = parts.split(issue["body"])
        fields = body.marker.outline.fields if body.marker else {}
        return tokens(f"{issue['title']} {body.text} {fields} {issue['labels']}")

    def _shown(self, number):
        if number in self.issue_of:
            issue = self.team.issue(self.issue_of[number])
            return self._on_gitea(number) - self.retired, issue["state"], issue["assignees"]
        return None

    def _everything(self, index):
        return {n: self._on_gitea(n) | tokens(self.clones[index].read(n)) for n in BUGS}

    def _bug_of(self, issue):
        mention = re.search(r"(?m)^see \[?bug-(\d)", issue["body"])
        assert mention, "an issue was emptied"
        return 3 - int(mention[1])

    def _token(self):
        self.count += 1
        return f"t{self.count}x"


def version_of(number, file):
    return number, file.keys.pair, file.record.hash


def is_readable(path):
    """Without the driver, git can merge two branches into a file that has one key twice."""
    with suppress(InvalidFileError):
        return bool(bugs.parse(path.read_bytes()))
    return False


def with_later_keys(path):
    """The side of a conflict that synced later, if the two differ in their sync keys alone."""
    with suppress(InvalidFileError):
        both = ours, theirs = [*map(bugs.parse, sides(path.read_text()))]
        if ours.record == theirs.record and len({file.keys.issue for file in both} - {None}) < 2:
            return max(both, key=lambda f: (f.keys.rev or 0, f.keys.hash == f.record.hash)).data
    return None


def tokens(text):
    return set(TOKEN.findall(text))


def conflicts(report):
    return {entry.id for entry in report.bugs if entry.state is State.CONFLICT}
