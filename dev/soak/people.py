"""What the two people do with files and git, and what their teammate does on the web."""

import itertools
import random
import re
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from dev import server
from dev.soak.ledger import CLASH, STEPS, WORD, Ledger, order, steps, with_steps, words
from dev.soak.machines import Machine

# Each of the three editors has sections of their own, so that most edits can be merged.
_SECTIONS_EACH = 3
_STRAYING = 0.03
_WEB = 2


def source(bug: int, title: str = "t") -> str:
    text = "".join(f"\n## Part {part}\nSome words.\n" for part in range(3 * _SECTIONS_EACH))
    front = f'id: "bug-{bug}"\nstatus: "open"\nsteps: []\ntags: ["a"]\n'
    return with_steps(f"---\n{front}---\n\n# bug-{bug}: {title}\n{text}", STEPS)


def _section(text: str, heading: str) -> set[str]:
    return words(text.partition(heading)[2].partition("## ")[0])


class People:
    def __init__(
        self,
        gitea: server.Server,
        repo: str,
        bugs: int,
        rng: random.Random,
        tally: Counter[str],
        sync: Callable[[Machine], None],
    ) -> None:
        """`sync` runs a person's `sync` until it gets to its end."""
        self._gitea, self._repo, self._bugs = gitea, f"/repos/{repo}", bugs
        self._rng, self._tally, self._sync = rng, tally, sync
        self._numbers = itertools.count()
        self.ledger = Ledger()
        self.deleted: dict[int, str] = {}
        """The title of each bug that was deleted."""
        self.filed_again: set[int] = set()
        """Those of them whose file now holds another bug."""

    def edit(self, machines: list[Machine]) -> None:
        editor, bug = self._rng.randrange(3), self._rng.randint(1, self._bugs)
        machine = machines[editor % 2]
        if editor != _WEB:
            self._edit_a_file(machine, editor, bug)
        elif issue := self._issue(machine, bug):
            self.edit_on_the_web(issue["number"], self._rng)

    def _edit_a_file(self, machine: Machine, editor: int, bug: int) -> None:
        text = machine.path(bug).read_text()
        kind = self._rng.choices(["line", "tag", "step", "reorder", "repeat"], [8, 6, 2, 2, 1])[0]
        if kind == "line":
            heading = self._heading(editor, bug, self._rng)
            if _section(text, heading) & self.ledger.undone:
                self.ledger.contested.add(bug)
            text = text.replace(heading, f"{heading}{self._word(bug)}\n")
        elif kind == "tag":
            text = text.replace("tags: [", f'tags: ["{self._word(bug)}", ')
        elif kind == "step":
            text = with_steps(text, [*steps(text), self._word(bug)])
        elif self._has_the_order(machine, bug):
            first, second, *rest = steps(text)
            start = [second, first] if kind == "reorder" else [first, first, second]
            text = with_steps(text, start + rest)
            self.ledger.order[bug] = order(text)
            self._tally["lists rearranged"] += 1
        machine.path(bug).write_text(text)

    def edit_on_the_web(self, number: int, rng: random.Random) -> None:
        route = f"{self._repo}/issues/{number}"
        issue = self._gitea.call("GET", route)
        if (bug := int(re.findall(r"\d+", issue["title"])[0])) > self._bugs:
            return
        if rng.random() < 0.5:
            heading = self._heading(_WEB, bug, rng)
            if _section(issue["body"], heading) & self.ledger.undone:
                self.ledger.contested.add(bug)
            body = issue["body"].replace(heading, f"{heading}{self._word(bug)}\n")
            self._gitea.call(
                "PATCH", route, {"body": body, "state": rng.choice(["open", "closed"])}
            )
        else:
            values = {"name": self._word(bug), "color": "fff"}
            label = self._gitea.call("POST", f"{self._repo}/labels", values)
            self._gitea.call("POST", f"{route}/labels", {"labels": [label["id"]]})

    def _heading(self, editor: int, bug: int, rng: random.Random) -> str:
        if rng.random() < _STRAYING:
            editor = rng.randrange(3)
            self.ledger.contested.add(bug)
        return f"## Part {editor * _SECTIONS_EACH + rng.randrange(_SECTIONS_EACH)}\n"

    def _word(self, bug: int) -> str:
        self._tally["edits"] += 1
        self.ledger.written[bug].add(word := f"edit{next(self._numbers)}x")
        return word

    def _issue(self, machine: Machine, bug: int) -> Any:
        number = re.search(r"gitea_issue: (\d+)", machine.path(bug).read_text())
        return number and self._gitea.call("GET", f"{self._repo}/issues/{number[1]}")

    def _has_the_order(self, machine: Machine, bug: int) -> bool:
        """People take turns at a list: its last order must have reached Gitea and this file."""
        issue, meant = self._issue(machine, bug), self.ledger.order[bug]
        return bool(issue) and order(issue["body"]) == order(machine.path(bug).read_text()) == meant

    def use_git(self, machine: Machine) -> None:
        """Start a branch, or bring the work to main and push it."""
        if machine.branch == "main" and self._rng.random() < 0.6:
            self._tally["branches"] += 1
            machine.branch = f"topic-{self._tally['branches']}"
            machine.git("checkout", "-qb", machine.branch)
        else:
            self.share(machine)

    def share(self, machine: Machine) -> None:
        machine.commit()
        while True:
            machine.git("fetch", "-q")
            self._combine(machine, self._rng.choice(["merge", "merge", "rebase"]))
            if not machine.git("push", "-q", "origin", "HEAD:main", check=False).returncode:
                break
            self._tally["pushes that a job came before"] += 1
        machine.git("checkout", "-qB", "main")
        machine.branch = "main"

    def work_on_the_side(self, machine: Machine, editor: int) -> None:
        """Edit on a second branch, perhaps sync there, and merge it into the first."""
        machine.commit()
        self._tally["side branches"] += 1
        first, side = machine.branch, f"side-{self._tally['side branches']}"
        start = machine.git("merge-base", "HEAD", "origin/main").stdout.strip()
        changed = [bug for bug in self._changed(machine, start, "HEAD") if bug <= self._bugs]
        machine.git("checkout", "-qb", side, start)
        machine.branch, bug = side, self._rng.choice(changed or range(1, self._bugs + 1))
        self._edit_a_file(machine, editor, bug)
        self.ledger.contested.add(bug)  # One person's sections may now differ on two branches.
        machine.commit()
        if self._rng.random() < 0.7:
            self._sync(machine)
            machine.commit()
        machine.git("checkout", "-q", first)
        machine.branch = first
        self._combine(machine, "merge", side)

    def stash(self, machine: Machine) -> None:
        """Put the work aside, take in what the others have pushed, and get it back."""
        if "No local changes" in machine.git("stash").stdout:
            return
        self._tally["stashes"] += 1
        machine.git("fetch", "-q")
        self._combine(machine, "merge")
        if (done := machine.git("stash", "pop", check=False)).returncode:
            self._settle(machine, done.stdout + done.stderr)
            machine.git("stash", "drop")

    def revert(self, machine: Machine) -> None:
        machine.commit()
        commit = self._recent(machine)
        parents = machine.git("show", "--no-patch", "--format=%p", commit).stdout.split()
        mainline = ["--mainline=1"] * (len(parents) > 1)
        failed = machine.git("revert", "--no-commit", *mainline, commit, check=False).returncode
        # A revert that changes nothing cannot be committed, and would stay under way.
        is_empty = not machine.git("diff", "--cached", "--name-only").stdout
        if not (failed or is_empty) and self._take_back(machine, f"{commit}^", commit):
            self._tally["merges reverted" if mainline else "commits reverted"] += 1
        else:
            machine.git("reset", "-q", "--hard")

    def check_out_an_old_version(self, machine: Machine) -> None:
        machine.commit()
        commit = f"{self._recent(machine)}^"
        if bugs := [bug for bug in self._changed(machine, commit, "HEAD") if bug <= self._bugs]:
            bug = self._rng.choice(bugs)
            machine.git("checkout", commit, "--", str(machine.path(bug)))
            if self._take_back(machine, commit, "HEAD", [bug]):
                self._tally["old versions checked out"] += 1
            else:
                machine.git("reset", "-q", "--hard")

    def _recent(self, machine: Machine) -> str:
        commits = machine.git("rev-list", "--first-parent", "--min-parents=1", "-4", "HEAD").stdout
        return self._rng.choice(commits.split() or ["HEAD"])

    def _changed(self, machine: Machine, old: str, new: str) -> list[int]:
        names = machine.git("diff", "--name-only", "--no-renames", old, new, check=False).stdout
        return [int(number) for number in re.findall(r"bugs/bug-(\d+)", names)]

    def _take_back(
        self, machine: Machine, old: str, new: str, bugs: list[int] | None = None
    ) -> bool:
        """Note that what happened from `old` to `new` is undone in the files, and commit.

        False if that would leave it unclear what was meant.
        """
        bugs = bugs or self._changed(machine, old, new)
        if not bugs or max(bugs) > self._bugs:
            return False
        versions = {
            bug: [machine.git("show", f"{at}:bugs/bug-{bug}.md").stdout for at in (old, new)]
            for bug in bugs
        }
        for bug, (before, after) in versions.items():
            if words(before) - words(after) or CLASH.search(before + after):
                return False
            if order(before) != order(after):
                issue = self._issue(machine, bug)
                if not (issue and order(issue["body"]) == order(after) == self.ledger.order[bug]):
                    return False
        for bug, (before, after) in versions.items():
            gone, text = words(after) - words(before), machine.path(bug).read_text()
            self.ledger.undone |= gone
            if order(before) != order(after):
                self.ledger.order[bug] = order(before)
            # A line that this person has not seen may stand next to one that they take out.
            unseen = self.ledger.written[bug] - self.ledger.undone - words(text)
            if unseen and any(f"\n{word}\n" in after for word in gone):
                self.ledger.contested.add(bug)
        machine.commit()
        if self._rng.random() < 0.5:
            self._sync(machine)
        return True

    def delete_a_bug_and_file_another(self, machine: Machine) -> None:
        """Only one person files bugs, and nobody edits these. `new` must not reuse their ids."""
        bug, title = self._bugs + len(self.deleted) + 1, f"rattles {next(self._numbers)}"
        machine.run("new", title)
        if not machine.path(bug).exists():
            raise SystemExit(f"`new` did not give out bug-{bug}")
        machine.path(bug).write_text(source(bug, title))
        self._sync(machine)
        machine.commit()
        machine.path(bug).unlink()
        machine.commit()
        self.deleted[bug] = title
        self._tally["bugs deleted"] += 1
        if self._rng.random() < 0.5:
            machine.path(bug).write_text(source(bug, "leaks"))
            machine.commit()
            self.filed_again.add(bug)

    def _combine(self, machine: Machine, how: str, other: str = "origin/main") -> None:
        self._tally[f"{how}s"] += 1
        if how == "rebase":
            time.sleep(1 - time.time() % 1)  # Nobody rebases a commit in its first second.
        done = machine.git(how, other, check=False)
        while done.returncode:
            self._settle(machine, done.stdout + done.stderr)
            done = machine.git(how, "--continue", check=False)

    def _settle(self, machine: Machine, said: str) -> None:
        names = machine.git("diff", "--name-only", "--diff-filter=U").stdout.split()
        if not names:
            raise SystemExit(f"git was blocked:\n{said}")
        for name in names:
            path, bug = machine.root / name, int(re.findall(r"\d+", name)[0])
            needless = "" if bug in self.ledger.contested else ", needless"
            self._tally[f"git conflicts{needless}"] += 1
            while CLASH.search(text := path.read_text()):
                path.write_text(CLASH.sub(partial(self._both_sides, bug), text))
        machine.git("add", "--update")

    def _both_sides(self, bug: int, clash: re.Match[str]) -> str:
        """As people who talk would: keep what is still meant, and one value of a field."""
        ours, theirs = clash[1].splitlines(True), clash[2].splitlines(True)
        keys = {line.partition(": ")[0] for line in ours if ": " in line}
        added = [x for x in theirs if x not in ours and x.partition(": ")[0] not in keys]
        tags = [tag for x in theirs if x.startswith("tags:") for tag in re.findall(r'"\w+"', x)]
        more = "".join(f"{tag}, " for tag in tags if tag not in clash[1])
        text = "".join([*ours, *added]).replace("tags: [", f"tags: [{more}")
        new = dict.fromkeys(filter(WORD.match, steps(clash[1]) + steps(clash[2])))
        text = with_steps(text, [*self.ledger.order[bug], *new])
        for word in words(text) & self.ledger.undone:
            text = re.sub(f'"{word}", |, "{word}"|{word}\n', "", text)
        return text
