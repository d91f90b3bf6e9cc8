"""A week on a folder that the real Backlog.md edits, with teammates on Gitea: `make backlog-week`.

One person files and edits tasks with the `backlog` command, and commits now and then. Teammates
edit, label, assign, close, comment and file on a real Gitea. Between two syncs, each part of a bug
is changed by one side at most, so what both sides must hold afterwards is known. After every sync
that is compared with Gitea, with the files, and with what Backlog.md reads in them.
"""

import argparse
import json
import os
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import yaml

from dev import server

_DAYS, _SYNCS_A_DAY, _MOVES = 7, 3, 4
_MONDAY = datetime(2026, 3, 2, 9)
_TEAM = ("ann", "bob", "eve")
_LABELS = ("ui", "net", "docs", "regression", "severity/high")
_PRIORITIES = ("high", "medium", "low")
_WORDS = "login export search upload cache report import editor".split()  # noqa: SIM905
_FAULTS = ("hangs", "is slow", "drops the user's input", "fails: no route", "leaks #2 of 3")
_OWN_WORD = re.compile(r"\bbug\d+x\b")


@dataclass
class Bug:
    """What both sides must hold. `word` stands in its text, and in no other bug's."""

    word: str
    title: str
    closed: bool = False
    labels: set[str] = field(default_factory=set)
    assignees: set[str] = field(default_factory=set)
    priority: str = ""
    milestone: str = ""
    due: str = ""
    phrases: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    issue: int = 0
    changed_by: dict[str, str] = field(default_factory=dict)
    """The side that has changed each part since the last sync."""
    uncommitted: set[str] = field(default_factory=set)
    """The parts that have been pulled since the last commit of the file with its keys."""

    def parts(self) -> dict[str, object]:
        names = ("title", "closed", "labels", "assignees", "priority", "milestone", "due")
        return {name: getattr(self, name) for name in names}


class Week:
    def __init__(self, gitea: server.Server, folder: Path, backlog: str, seed: int) -> None:
        self._gitea, self._backlog, self._random = gitea, backlog, random.Random(seed)
        self._repo = gitea.add_repo(f"week-{seed}")
        self._root, self._state = folder / "project", folder / "state"
        self._env = {
            **{name: value for name, value in os.environ.items() if "GITEA" not in name},
            **{f"GIT_{who}_NAME": "Pat" for who in ("AUTHOR", "COMMITTER")},
            **{f"GIT_{who}_EMAIL": "pat@example.com" for who in ("AUTHOR", "COMMITTER")},
            "XDG_STATE_HOME": str(self._state),
            "XDG_CONFIG_HOME": str(folder / "config"),
            "XDG_CACHE_HOME": str(folder / "cache"),
            "GITEA_SYNC_URL": gitea.url,
            "GITEA_SYNC_TOKEN": gitea.token(),
        }
        self._now, self._count = _MONDAY, 0
        self._label_ids: dict[str, int] = {}
        self._milestone_ids: dict[str, int] = {}
        self.bugs: list[Bug] = []
        self.tally: Counter[str] = Counter()
        self.diary: list[str] = []

    def run(self) -> None:
        self._set_up()
        for day in range(_DAYS):
            self._now = _MONDAY + timedelta(days=day)
            for _ in range(_SYNCS_A_DAY):
                for _ in range(_MOVES):
                    self._move(self._at_the_desk())
                    self._move(self._on_the_web())
                if self._random.random() < 0.3:
                    self._commit()
                self._sync()
                if self._random.random() < 0.3:
                    self._commit()
            self._commit()
            if day == 3:
                shutil.rmtree(self._state)
            print(f"day {day + 1}: {len(self.bugs)} bugs", file=sys.stderr)

    def _set_up(self) -> None:
        for login in _TEAM:
            self._api("PUT", f"/collaborators/{login}", {"permission": "write"}, server.OWNER)
        for name in (*_LABELS, *(f"priority/{word}" for word in _PRIORITIES)):
            values = {"name": name, "color": "ededed", "exclusive": "/" in name}
            self._label_ids[name] = self._api("POST", "/labels", values)["id"]
        for name in ("v1", "v2"):
            self._milestone_ids[name] = self._api("POST", "/milestones", {"title": name})["id"]
        self._root.mkdir()
        self._command("git", "init", "--quiet", "--initial-branch=main")
        self._command(self._backlog, "init", "week", "--defaults", "--integration-mode", "none")
        self._command(self._backlog, "config", "set", "remoteOperations", "false")
        for _ in range(4):
            self._create()
        self._commit()
        self._gitea_sync("init", "--repo", self._repo, "--no-git")
        self._sync()

    def _move(self, moves: list[tuple[str, Callable[[], object]]]) -> None:
        """Each kind of move is as likely as any other, however many bugs it could be made on."""
        self._now += timedelta(minutes=self._random.randrange(1, 20))
        kind = self._random.choice(sorted({kind for kind, _ in moves}))
        self._random.choice([move for other, move in moves if other == kind])()
        self.tally[kind] += 1

    # The person with Backlog.md

    def _at_the_desk(self) -> list[tuple[str, Callable[[], object]]]:
        moves: list[tuple[str, Callable[[], object]]] = [("backlog: create", self._create)]
        files = self._files()

        def offer(kind: str, move: Callable[..., object], *arguments: object) -> None:
            moves.append((f"backlog: {kind}", lambda: move(*arguments)))

        for bug in self.bugs:
            if bug.word not in files:
                continue
            path = files[bug.word]
            front, place = _front(path), path.parent.relative_to(self._root / "backlog").as_posix()
            if place == "drafts":
                offer("promote", self._task, "draft", "promote", front["id"])
            elif place == "tasks":
                for part in (*bug.parts(), "notes"):
                    if bug.changed_by.get(part) != "web":
                        offer(f"edit {part}", self._edit, bug, front["id"], part)
                for kind in ["complete"] if front["status"] == "Done" else ["archive", "demote"]:
                    offer(kind, self._task, "task", kind, front["id"])
        return moves

    def _create(self) -> None:
        bug = self._new_bug()
        bug.assignees, bug.labels = {self._random.choice(_TEAM)}, {self._random.choice(_LABELS[:4])}
        flags = ["-a", f"@{min(bug.assignees)}", "-l", min(bug.labels), "--ac", "It works"]
        self._task("task", "create", bug.title, "-d", self._description(bug), *flags)
        self._set_time(self._files()[bug.word], "created_date")

    def _edit(self, bug: Bug, task: str, part: str) -> None:
        bug.changed_by[part] = "desk"
        word = self._change(bug, part)
        opened = self._random.choice(["To Do", "In Progress"])
        flags = {
            "title": ["--title", word],
            "closed": ["--status", "Done" if bug.closed else opened],
            "labels": ["--add-label" if word in bug.labels else "--remove-label", word],
            "assignees": ["--assignee", ",".join(f"@{login}" for login in sorted(bug.assignees))],
            "priority": ["--priority", word],
            "milestone": ["--milestone", word] if word else ["--clear-milestone"],
            "due": ["--due-date", word] if word else ["--clear-due-date"],
            "notes": ["--append-notes", word],
        }
        self._task("task", "edit", task, *flags[part])

    def _task(self, *arguments: str) -> None:
        before = {path: path.read_bytes() for path in self._files().values()}
        self.diary.append(f"backlog {shlex.join(arguments)}".partition(" -d ")[0])
        self._command(self._backlog, *arguments)
        for path in self._files().values():
            if before.get(path) != path.read_bytes():
                self._set_time(path, "updated_date")

    def _set_time(self, path: Path, key: str) -> None:
        """Backlog.md stamps the real time, and the week goes by a clock of its own."""
        stamp = f"{key}: '{self._now:%Y-%m-%d %H:%M}'"
        path.write_text(re.sub(rf"(?m)^{key}: .*", stamp, path.read_text(), count=1))

    # The teammates on Gitea

    def _on_the_web(self) -> list[tuple[str, Callable[[], object]]]:
        files = self._files()

        def editing(bug: Bug, part: str) -> Callable[[], object]:
            return lambda: self._edit_issue(bug, part)

        return [
            ("Gitea: file", self._file_issue),
            *(
                (f"Gitea: {part}", editing(bug, part))
                for bug in self.bugs
                for part in (*bug.parts(), "text", "comment")
                if bug.issue and bug.changed_by.get(part) != "desk"
                # An issue that is closed before the next sync is not imported.
                if part != "closed" or bug.word in files
            ),
        ]

    def _file_issue(self) -> None:
        bug = self._new_bug()
        bug.labels = {*self._random.sample(_LABELS, self._random.randrange(2))}
        bug.assignees = {*self._random.sample(_TEAM, self._random.randrange(2))}
        values = {
            "title": bug.title,
            "body": self._description(bug),
            "labels": [self._label_ids[name] for name in bug.labels],
            "assignees": [*bug.assignees],
        }
        bug.issue = self._api("POST", "/issues", values)["number"]
        self.diary.append(f"Gitea: #{bug.issue} is filed")

    def _edit_issue(self, bug: Bug, part: str) -> None:
        bug.changed_by[part], route = "web", f"/issues/{bug.issue}"
        word = self._change(bug, part)
        self.diary.append(f"Gitea: #{bug.issue} {part} {word}")
        if part == "comment":
            self._api("POST", f"{route}/comments", {"body": word})
        elif part == "labels" and word not in bug.labels:
            self._api("DELETE", f"{route}/labels/{self._label_ids[word]}")
        elif part in ("labels", "priority"):
            name = word if part == "labels" else f"priority/{word}"
            self._api("POST", f"{route}/labels", {"labels": [self._label_ids[name]]})
        else:
            body = self._api("GET", route)["body"]
            values: dict[str, dict[str, object]] = {
                "title": {"title": word},
                "closed": {"state": "closed" if bug.closed else "open"},
                "assignees": {"assignees": [*bug.assignees]},
                "milestone": {"milestone": self._milestone_ids.get(word, 0)},
                "due": {"due_date": f"{word}T23:59:59Z"} if word else {"unset_due_date": True},
                "text": {"body": body.replace("Seen by:", f"Seen by: {word}", 1)},
            }
            self._api("PATCH", route, values[part])

    # Either of them

    def _new_bug(self) -> Bug:
        self.bugs.append(bug := Bug(f"bug{len(self.bugs) + 1}x", self._title()))
        return bug

    def _title(self) -> str:
        self._count += 1
        subject, fault = self._random.choice(_WORDS), self._random.choice(_FAULTS)
        return f"The {subject} of build {self._count} {fault}"

    def _description(self, bug: Bug) -> str:
        return f"{bug.title}, which is {bug.word}.\n\nSeen by:\n\nIt began after the last upgrade."

    def _change(self, bug: Bug, part: str) -> str:
        """Change what is expected of one part, and return the word that does it."""
        choose, word = self._random.choice, ""
        self._count += 1
        if part == "closed":
            bug.closed = not bug.closed
        elif part in ("labels", "assignees"):
            word = choose(_LABELS if part == "labels" else _TEAM)
            getattr(bug, part).symmetric_difference_update({word})
        elif part in ("notes", "text", "comment"):
            word = f"{part}{self._count}x"
            (bug.comments if part == "comment" else bug.phrases).append(word)
        else:
            options = {
                "title": [self._title()],
                "priority": _PRIORITIES,
                "milestone": ("", *self._milestone_ids),
                "due": ("", "2030-01-15", "2030-02-15"),
            }
            word = choose([option for option in options[part] if option != getattr(bug, part)])
            setattr(bug, part, word)
        return word

    # Syncing, and what must hold afterwards

    def _sync(self) -> None:
        report = self._gitea_sync("sync")
        for _ in range(len(self.bugs)):
            if not (held := [bug for bug in report["bugs"] if bug["state"] in _HELD]):
                break
            # A demoted task may have given up its id in the very run that held the new owner.
            has_acted = any(bug["action"] for bug in report["bugs"])
            if not (has_acted and "already has this id" in held[0]["message"]):
                self._settle(held)
            report = self._gitea_sync("sync")
        self._check()
        before = self._everything()
        self._gitea_sync("sync")
        _expect(self._everything() == before, "a second sync wrote something")
        for bug in self.bugs:
            bug.uncommitted |= {part for part, side in bug.changed_by.items() if side == "web"}
            bug.changed_by.clear()

    def _settle(self, held: list[Any]) -> None:
        """Three holds are right, and are settled as a person would. Any other fails the week."""
        first = held[0]
        twins = [bug["path"] for bug in held if bug["id"] == first["id"]]
        archived = [path for path in twins if "/archive/" in path]
        if archived and twins[1:]:
            # Backlog.md hands the id of an archived task to the next new one.
            self.tally["held: an id was used again"] += 1
            self._gitea_sync("renumber", max(twins, key=lambda path: path not in archived))
        elif link := self._right_link(first):
            self.tally["held: a task had changed too much to be sure of its issue"] += 1
            self._gitea_sync(*link)
        elif first["state"] == "conflict" and self._overrides_a_pull(first):
            self.tally["held: an edit of what was pulled and not committed"] += 1
            self._gitea_sync("resolve", first["id"], "--local")
        else:
            raise Failure(f"held: {held}")

    def _right_link(self, held: Any) -> list[str]:
        """The command that the hold offers, if it names the bug's own issue."""
        offered = re.search(r"`gitea-sync (resolve \S+ --link (\d+))`", held["message"])
        word = offered and _OWN_WORD.search(_text(self._root / held["path"]))
        is_right = (
            offered
            and word
            and any((b.word, b.issue) == (word[0], int(offered[2])) for b in self.bugs)
        )
        return offered[1].split() if offered and is_right else []

    def _overrides_a_pull(self, held: Any) -> bool:
        """With its keys gone, such a file looks as if git had put the last commit back."""
        (bug,) = (bug for bug in self.bugs if bug.issue == held["issue"])
        return any(bug.changed_by.get(part) == "desk" for part in bug.uncommitted)

    def _check(self) -> None:
        issues, files = self._issues(), self._files()
        words = [word for issue in issues for word in {*_OWN_WORD.findall(issue["body"])}]
        expected = sorted(bug.word for bug in self.bugs)
        _expect(sorted(words) == expected and len(issues) == len(words), f"issues: {words}")
        _expect(sorted(files) == expected, f"files: {sorted(files)}")
        listing = self._command(self._backlog, "task", "list", "--json")
        listed = {task["id"]: task for task in json.loads(listing)["tasks"]}
        copies = "".join(path.read_text() for path in self._root.glob("backlog/comments/*.md"))
        for bug in self.bugs:
            (issue,) = (issue for issue in issues if bug.word in issue["body"])
            path, front = files[bug.word], _front(files[bug.word])
            _expect(bug.issue in (0, issue["number"]), f"{bug.word} has another issue")
            bug.issue = issue["number"]
            _expect(front.get("gitea_issue") == str(bug.issue), f"{path.name} is not linked")
            readings = {"Gitea": _in_issue(issue), path.name: _in_task(front)}
            if path.parent == self._root / "backlog" / "tasks":
                _expect(front["id"] in listed, f"Backlog.md does not list {path.name}")
                readings["Backlog.md"] = _in_task(listed[front["id"]])
            for where, parts in readings.items():
                _expect(parts == bug.parts(), f"{where} has {parts}, and not {bug.parts()}")
            for phrase in bug.phrases:
                counts = issue["body"].count(phrase), path.read_text().count(phrase)
                _expect(counts == (1, 1), f"{phrase} stands {counts} times in #{bug.issue}, {path}")
            for words_said in bug.comments:
                _expect(copies.count(words_said) == 1, f"{words_said} is not copied once")
            self.tally["bugs compared after a sync"] += 1

    def _files(self) -> dict[str, Path]:
        found: dict[str, Path] = {}
        for path in sorted(self._root.glob("backlog/**/*.md")):
            if path.parent.name != "comments" and (match := _OWN_WORD.search(_text(path))):
                _expect(match[0] not in found, f"{match[0]} has two files")
                found[match[0]] = path
        return found

    def _issues(self) -> list[Any]:
        found: list[Any] = []
        while page := self._api("GET", f"/issues?state=all&limit=50&page={len(found) // 50 + 1}"):
            found += page
            if len(page) < 50:
                break
        return found

    def _everything(self) -> object:
        return self._issues(), {p: p.read_bytes() for p in self._root.glob("backlog/**/*.md")}

    def _commit(self) -> None:
        self.diary.append("git commit")
        files = self._files()
        for bug in self.bugs:
            if bug.word in files and "gitea_issue" in _front(files[bug.word]):
                bug.uncommitted.clear()
        self._command("git", "add", "--all")
        self._command("git", "commit", "--quiet", "--allow-empty", "--message", "Work")

    def _gitea_sync(self, *arguments: str) -> Any:
        program = (sys.executable, "-m", "gitea_sync")
        report = json.loads(self._command(*program, *arguments, "--json", codes=(0, 3)))
        done = [f"{b['id']} {b.get('action') or b.get('state')}" for b in report.get("bugs", ())]
        self.diary.append(f"gitea-sync {shlex.join(arguments)}: {', '.join(done)}")
        self.tally[f"gitea-sync {arguments[0]}"] += 1
        return report

    def _command(self, *command: str, codes: tuple[int, ...] = (0,)) -> str:
        done = subprocess.run(
            command,
            cwd=self._root,
            env=self._env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        _expect(done.returncode in codes, f"{shlex.join(command)}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def _api(self, method: str, route: str, body: object = None, user: str = _TEAM[0]) -> Any:
        return self._gitea.call(method, f"/repos/{self._repo}{route}", body, user=user)


_HELD = ("conflict", "duplicate", "mismatch", "missing", "invalid")


class Failure(Exception):
    pass


def _expect(holds: object, complaint: str) -> None:
    if not holds:
        raise Failure(complaint)


def _text(path: Path) -> str:
    return path.read_text().split("\n---\n", 1)[-1]


def _front(path: Path) -> Any:
    return yaml.load(path.read_text().split("\n---\n")[0], yaml.BaseLoader)


def _in_issue(issue: Any) -> dict[str, object]:
    names = {label["name"] for label in issue["labels"]}
    return {
        "title": issue["title"],
        "closed": issue["state"] == "closed",
        "labels": {name for name in names if not name.startswith(("status/", "priority/"))},
        "assignees": {user["login"] for user in issue["assignees"] or ()},
        "priority": "".join(n.partition("/")[2] for n in names if n.startswith("priority/")),
        "milestone": issue["milestone"]["title"] if issue["milestone"] else "",
        "due": (issue["due_date"] or "")[:10],
    }


def _in_task(task: Any) -> dict[str, object]:
    """From a file's frontmatter, or from Backlog.md's JSON, which spells two keys otherwise."""
    logins = task.get("assignee") or task.get("assignees") or ()
    _expect(task["status"] in ("To Do", "In Progress", "Done"), f"no column: {task['status']}")
    _expect(all(login.startswith("@") for login in logins), f"not its spelling: {logins}")
    return {
        "title": task["title"],
        "closed": task["status"] == "Done",
        "labels": {*task.get("labels", ())},
        "assignees": {login[1:] for login in logins},
        "priority": task.get("priority") or "",
        "milestone": task.get("milestone") or "",
        "due": (task.get("due_date") or task.get("dueDate") or "")[:10],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, nargs="+", default=[1], help="one week for each")
    parser.add_argument("--keep", type=Path, help="copy the folder of a week that fails to here")
    arguments = parser.parse_args()
    if not (backlog := shutil.which(os.environ.get("BACKLOG_BIN", "backlog"))):
        raise SystemExit("run `npm install --global backlog.md`, or set BACKLOG_BIN")
    failed, tally = [], Counter[str]()
    with server.running() as gitea:
        for login in _TEAM:
            gitea.add_user(login)
        for seed in arguments.seed:
            with tempfile.TemporaryDirectory(prefix="backlog-week-") as folder:
                week = Week(gitea, Path(folder), os.path.abspath(backlog), seed)
                try:
                    week.run()
                except Failure as failure:
                    print(*week.diary, f"Week {seed} failed: {failure}", sep="\n")
                    failed.append(seed)
                    if arguments.keep:
                        shutil.copytree(folder, arguments.keep / str(seed), dirs_exist_ok=True)
                tally += week.tally + Counter(bugs=len(week.bugs))
    for what, count in sorted(tally.items()):
        print(f"{count:6} {what}")
    if failed:
        raise SystemExit(f"These weeks failed: {failed}")
    print("Nothing was lost or duplicated, and Backlog.md read every task as Gitea has it.")


if __name__ == "__main__":
    main()
