"""Made-up bugs, and work on them that makes a release write each of its stored forms.

Bug N gets issue N. When a release learns to store something new, add a bug or a step for it here.
"""

import time

from dev.release.stage import Stage

_TEXT = """\
## Description
The worker stops answering.

## Steps
- [ ] start the worker
- [ ] send a job

## Fix
None yet.
"""
_ONE_LINE = (
    '--- id: "bug-3" status: "open" severity: "low" tags: ["nfs"] --- '
    "# bug-3: links get the wrong time ## Description It follows bug-1. ## Fix None yet."
)
_NOTE = f"""\
---
title: It rattles
status: open
tags: ["#regression"]
updated: "2026-03-01T09:00"
---

# It rattles

{_TEXT}"""
_SINCE_0_2 = 'branch = "main"\n\n[fields]\ndue = "due"\nblocked_by = "blocked_by"\n'


def play(stage: Stage, version: str) -> None:
    is_first = version.startswith("0.1.")
    stage.write("gitea-sync.toml", 'private_fields = ["host"]\n' + ("" if is_first else _SINCE_0_2))
    _file_the_bugs(stage)
    for name in ("crash", "regression", "ui"):
        stage.web("POST", "/labels", {"name": name, "color": "ededed"})
    stage.publish()
    # Only this run has the setting, so that from then on only bug-10's marker knows the key.
    stage.run("push " + " ".join(f"bug-{number}" for number in range(1, 10)))
    stage.run(
        "push bug-10", 0, **({} if is_first else {"GITEA_SYNC_FIELDS__ASSIGNEES": "assignee"})
    )
    stage.run("sync")

    _work_on_the_web(stage, with_attachments=not is_first)
    _merge_and_resolve(stage)
    if is_first:
        stage.edit_file("bug-9", '"bug-9"', '"bug-19"')
        (stage.project / "bugs/bug-9.md").rename(stage.project / "bugs/bug-19.md")
    else:
        stage.run("renumber bug-9 bug-19")
        stage.edit_file("comments/bug-1", "again today.\n", "again today.\n\nAsk about the disk.\n")
    stage.edit_file("bug-11", "09:00", "10:00")
    stage.edit_file("bug-11", "None yet.", "Wait longer.")
    stage.publish()
    stage.run("sync")

    # Git never has this bug, so only the local state knows that it was private.
    stage.write("bugs/bug-40.md", _bug(40, "gitea_sync: false\n", "For our eyes only.\n\n"))
    stage.run("status")
    (stage.project / "bugs/bug-40.md").unlink()

    # What a plain pull has taken in is in no marker yet.
    stage.web("PATCH", "/issues/7", {"title": "It rattles loudly"})
    stage.web("POST", "/issues/7/labels", {"labels": ["ui"]})
    stage.run("pull")

    stage.edit_file("bug-2", "stops answering", "answers slowly")
    stage.run("push bug-2")
    time.sleep(4)  # A run trusts its listing only once the last edit is some seconds old.
    stage.run("pull")


def _file_the_bugs(stage: Stage) -> None:
    bugs = {
        1: _bug(
            1,
            'severity: "high"\ntags: ["crash"]\nassignees: ["mate"]\nmilestone: "v1"\n'
            'related: ["bug-2"]\n',
            "Like bug-3, with --sim=<file>.\n\n#1 0x55 in main\n\n",
        ),
        2: _bug(2),
        3: _ONE_LINE,
        4: _bug(4, words="Größe → 漢\n\n").replace("open", "fixed").replace("\n", "\r\n"),
        5: _bug(5, 'host: "build-seven"\nseen:\n  count: 02\n  on: [arm, x86]\n'),
        6: _bug(6),
        7: _NOTE,
        8: _bug(
            8,
            'due: 2026-03-14\nblocked_by: ["bug-2"]\nfiles: ["src/queue.txt:1"]\n',
            "See [the queue](../src/queue.txt#L1), [that bug](bug-2.md) and [[bug-1]].\n\n",
        ),
        9: _bug(9),
        10: _bug(10, "assignee: ['@mate']\n"),
        11: _bug(11, 'updated: "2026-03-01T09:00"\n', "It prints &#060; for a <b.\n\n"),
        12: _bug(12, 'status_note: "Waits for a disk."\n'),
    }
    for number, text in bugs.items():
        stage.write(f"bugs/bug-{number}.md", text)
    stage.write("src/queue.txt", "The queue.\n")


def _bug(number: int, fields: str = "", words: str = "") -> str:
    frontmatter = f'---\nid: "bug-{number}"\nstatus: "open"\n{fields}---\n'
    return f"{frontmatter}\n# bug-{number}: worker {number} hangs\n\n{words}{_TEXT}"


def _work_on_the_web(stage: Stage, *, with_attachments: bool) -> None:
    stage.web("POST", "/issues", {"title": "Found on the web", "body": _TEXT})
    stage.web("POST", "/issues/13/labels", {"labels": ["crash"]})
    stage.web("POST", "/issues/13/comments", {"body": "Only when cold."})
    stage.web("POST", "/issues/1/comments", {"body": "Seen again today."})
    if with_attachments:
        comment = stage.web("POST", "/issues/1/comments", {"body": "Here is the log."})
        stage.attach(f"comments/{comment['id']}", "crash.log")
        stage.attach("1", "trace.txt")
    stage.edit_issue(1, "None yet.", "Restart it.")
    stage.web("PATCH", "/issues/12", {"state": "closed"})
    stage.run("sync")


def _merge_and_resolve(stage: Stage) -> None:
    stage.edit_file("bug-5", "stops answering", "answers late")
    stage.edit_issue(5, "None yet.", "Add a timeout.")
    stage.edit_file("bug-6", "None yet.", "Mend it.")
    stage.edit_issue(6, "None yet.", "Replace it.")
    stage.run("sync", code=3)
    stage.run("resolve bug-6 --remote")
