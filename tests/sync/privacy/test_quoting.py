"""A private bug gives its words to no other bug, comment or page."""

import pytest

from tests.support import bugs
from tests.support.privacy import LEAK, remedy


@pytest.mark.parametrize("line", ["private: true", "customer: Initech"])
def test_a_bug_with_misplaced_private_frontmatter_gives_its_words_to_nothing(clone, tracker, line):
    clone.configure('private_fields = ["customer"]\n')
    text = f"# Acme breach\n\n---\n{line}\n---\n\n## What acme lost\nAll.\n"
    clone.write("bug-1-acme.md", f"---\nstatus: open\nseverity: acme\ntags: [acme]\n---\n{text}")
    assert "acme" not in clone.run("report").out + clone.run("guide").out
    clone.run("new", "It rattles")
    clone.run("close", "bug-1", "--duplicate-of", "bug-2", "--merge", code=2)
    clone.run("close", "bug-2", "--duplicate-of", "bug-1")
    clone.run("sync", code=3)
    assert len(tracker.issues()) == 1 and "acme" not in tracker.body(1)


@pytest.mark.parametrize("how", ["ignored", "marked", "was marked"])
def test_a_private_bug_gives_its_words_to_no_public_text(clone, tracker, how):
    (clone.root / ".gitignore").write_text("bug-2.md\n" * (how == "ignored"))
    clone.add(1)
    fields = {"text": "Ours", "tags": ["Embargoed"], "severity": "Embargoed"}
    clone.add(2, **fields, gitea_sync=how == "ignored")
    if how == "was marked":
        clone.run("list")
        clone.add(2, **fields)
    close = ["close", "bug-2", "--duplicate-of", "bug-1"]
    assert "leave out --merge" in clone.run(*close, "--merge", code=2).err
    clone.run(*close)
    clone.run("seen", "bug-2", "--note", "Embargoed too")
    clone.run("sync", code=3 if how == "was marked" else 0)
    assert "Embargoed too" in clone.read(2)
    assert "Embargoed" not in tracker.body(1) + clone.run("guide").out


@pytest.mark.parametrize("mark, rule", [("gitea_sync: false\n", ""), ("", "bug-1.md\n")])
def test_a_new_bug_takes_no_heading_from_a_private_one(clone, tracker, mark, rule):
    (clone.root / ".gitignore").write_text(rule)
    clone.write(1, f"---\nid: bug-1\n{mark}---\n\n# Lost\n\n## What Acme lost\nAll.\n")
    clone.run("new", "It rattles")
    clone.run("sync")
    assert len(tracker.issues()) == 1 and "Acme" not in clone.read(2) + tracker.body(1)


@pytest.mark.parametrize("mark, rule", [("gitea_sync: false\n", ""), ("", "bug-2*\n")])
def test_a_duplicate_names_a_private_original_without_its_title(clone, tracker, mark, rule):
    (clone.root / ".gitignore").write_text(rule)
    clone.write("bug-1-slow.md", "---\nstatus: open\n---\n# Slow\n")
    clone.write("bug-2-acme-breach.md", f"---\nstatus: open\n{mark}---\n# Acme breach\n")
    clone.run("close", "bug-1", "--duplicate-of", "bug-2")
    clone.run("sync")
    assert "Duplicate of bug-2" in tracker.body(1) and "acme" not in tracker.body(1)
    assert "counts for bug-2-acme-breach" in clone.run("seen", "bug-1").err


def test_an_ignored_draft_is_filed_once_it_is_opted_in(clone, tracker):
    (clone.root / ".gitignore").write_text("draft.md\n")
    clone.write("draft.md", "---\nstatus: open\n---\n# Crash\n\nAt the start.\n")
    command = ("new", "--body-file", "bugs/draft.md")
    assert "`gitea_sync: true`" in clone.run(*command, code=2).err
    clone.replace("---\n", "---\ngitea_sync: true\n", "draft.md")
    clone.run(*command)
    clone.run("sync")
    assert len(tracker.issues()) == 1 and "At the start." in tracker.body(1)


@pytest.mark.parametrize("how", ["ignored", "marked", "was marked"])
def test_a_private_bugs_file_is_not_taken_as_the_text_of_a_public_one(clone, how):
    (clone.root / ".gitignore").write_text("bug-2.md\n" * (how == "ignored"))
    clone.add(1)
    clone.add(2, **({} if how == "ignored" else {"gitea_sync": False}))
    clone.run("list")
    if how == "was marked":
        clone.add(2)
    for command in (["new", "Again"], ["set", "bug-1", "--section", "Fix"]):
        error = clone.run(*command, "--body-file", "bugs/bug-2.md", code=2).err
        assert "bugs/bug-2.md, which is private" in error
    clone.run("set", "bug-2", "--section", "Copy", "--body-file", "bugs/bug-2.md")


@pytest.mark.gitea
@pytest.mark.parametrize("command", ["comment bug-1 --body-file", "attach bug-1"])
def test_a_private_bug_or_field_is_not_posted_or_attached(linked, tracker, command):
    linked.configure('private_fields = ["customer"]\n')
    (linked.root / ".gitignore").write_text("bug-2.md\n")
    linked.add(2)
    linked.write("quote.txt", f"See:\n{bugs.source(3, customer='Acme')}")
    assert "which is private" in linked.run(*command.split(), "bugs/bug-2.md", code=2).err
    error = linked.json(*command.split(), "bugs/quote.txt", code=3).json["error"]
    assert "`customer`" in error and tracker.comments(1) == tracker.issue(1)["assets"] == []
    linked.run(*remedy(error))
    assert tracker.comments(1) or tracker.issue(1)["assets"]


def test_an_ignored_bug_with_an_issue_gives_no_words_to_a_page(clone, tracker):
    (clone.root / ".gitignore").write_text("issue-*.md\n")
    tracker.open("Acme breach", "## Acme\n\nIt leaks.")
    clone.run("pull")
    clone.run("new", "Crash")
    pages = clone.run("report").out + clone.run("guide").out
    assert all(
        "Acme" not in path.read_text() for path in clone.bugs.glob("*.md") if path.stem != "issue-1"
    )
    assert "Acme" not in pages and "Crash" in pages


@pytest.mark.parametrize("command", ["comment bug-1 -m Hello", "show bug-1 --web", "check"])
def test_a_remedy_that_would_publish_a_private_bug_says_so(clone, command):
    clone.add(1, text=LEAK)
    result = clone.run(*command.split(), code=None)
    assert "push bug-1" in result.out + result.err and "private" not in result.out + result.err
    clone.add(1, text=LEAK, gitea_sync=False)
    clone.commit()
    clone.add(1, text=LEAK)
    result = clone.run(*command.split(), code=None)
    assert "may be private" in " ".join((result.out + result.err).split())


def test_an_ignored_duplicate_gives_no_words_to_a_private_original_in_git(clone):
    (clone.root / ".gitignore").write_text("bug-2.md\n")
    clone.add(1, gitea_sync=False)
    clone.add(2, tags=["Embargoed"])
    close = ["close", "bug-2", "--duplicate-of", "bug-1"]
    assert "leave out --merge" in clone.run(*close, "--merge", code=2).err
    clone.run(*close)
    clone.run("seen", "bug-2", "--note", "Embargoed too")
    assert "Embargoed too" in clone.read(2) and "Embargoed" not in clone.read(1)
