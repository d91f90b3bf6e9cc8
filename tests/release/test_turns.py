"""A team upgrades one machine at a time, so two versions work on one repository."""

import pytest

from tests.support import bugs


def share(giver, taker):
    """Pull with git. Where both clones wrote sync keys, `check --fix` settles git's conflict."""
    giver.commit()
    taker.commit()
    taker.git("pull", "--no-rebase", "--no-edit", str(giver.root), "main", check=False)
    if taker.git("ls-files", "--unmerged"):
        taker.run("check", "--fix")
        taker.commit()
    taker.git("merge-base", "--is-ancestor", giver.git("rev-parse", "HEAD").strip(), "HEAD")


def contents(clone):
    return {path.relative_to(clone.bugs): data for path, (data, _) in clone.snapshot().items()}


@pytest.mark.parametrize("starter", ["the release", "today's code"])
def test_two_versions_take_turns(starter, clone, released, tracker):
    first, second = clone, clone.another()
    if starter == "the release":
        first = released(first)
    else:
        second = released(second)

    first.add(1, severity="high", assignees=["mate"], milestone="v1")
    first.add(2, text=f"Like bug-1, and like bug-3.\n\n{bugs.TEXT}")
    first.run("sync")
    share(first, second)
    second.assert_idle()

    # The second merges over the first's marker, creates a bug and imports one.
    web = tracker.open("Found on the web", "It rattles.")
    tracker.comment(1, "Seen again today.")
    tracker.replace(1, "None yet.", "Restart it.")
    second.replace("start the worker", "start two workers", 1)
    second.add(3)
    second.run("sync")
    second.commit()

    # The first has not pulled from git, so it edits a file whose issue has moved on.
    first.replace("stops answering", "answers slowly", 1)
    tracker.edit(2, state="closed")
    assert first.json("sync").bug("bug-1")["action"] == "merged"
    for words in ("answers slowly", "start two workers", "Restart it."):
        assert words in first.read(1) and words in tracker.body(1)

    share(second, first)
    share(first, second)

    # Both get one new file before either has pushed it, as from a third person's branch.
    for machine in (first, second):
        machine.add(4)
    first.replace("It rattles.", "It rattles loudly.", f"issue-{web}.md")
    first.replace('status: "open"', 'status: "wontfix"', 3)
    first.run("sync")
    tracker.label(1, "severity/low")
    tracker.edit(web, title="Found in the rain")
    tracker.comment(web, "Only when cold.")
    second.replace("send a job", "send a large job", 2)
    second.run("sync")
    first.run("sync")
    share(first, second)
    share(second, first)

    issues = tracker.issues()
    assert [(issue["title"], issue["state"]) for issue in issues] == [
        ("bug-1: worker 1 hangs", "open"),
        ("bug-2: worker 2 hangs", "closed"),
        ("Found in the rain", "open"),
        ("bug-3: worker 3 hangs", "closed"),
        ("bug-4: worker 4 hangs", "open"),
    ]
    edits = {
        "bug-1.md": (1, ["answers slowly", "start two workers", "Restart it."]),
        "bug-2.md": (2, ["send a large job"]),
        "issue-3.md": (3, ["It rattles loudly."]),
    }
    for name, (number, phrases) in edits.items():
        for words in phrases:
            assert (first.read(name).count(words), tracker.body(number).count(words)) == (1, 1)
    assert (issues[0]["assignees"][0]["login"], issues[0]["milestone"]["title"]) == ("mate", "v1")
    assert first.record(1).fields["severity"] == "low"
    assert [first.record(n).fields["status"] for n in (2, 3)] == ["fixed", "wontfix"]
    assert first.record("issue-3.md").title == "Found in the rain"
    assert first.read("comments/bug-1.md").count("Seen again today.") == 1
    assert first.read("comments/issue-3.md").count("Only when cold.") == 1
    assert len(list(first.bugs.glob("*-*.md"))) == len(issues)
    assert contents(first) == contents(second)
    for machine in (first, second):
        machine.assert_idle()


@pytest.mark.parametrize("latecomer", ["the release", "today's code"])
def test_a_clash_between_the_versions_is_held_until_someone_chooses(
    latecomer, linked, released, tracker
):
    early, late = linked, linked.another()
    if latecomer == "the release":
        late = released(late)
    else:
        early.forget()  # The release refuses the local state of a newer version.
        early = released(early)
    early.replace("None yet.", "Restart it.")
    early.run("sync")
    late.replace("None yet.", "Replace it.")

    assert late.json("sync", code=3).bug()["state"] == "conflict"
    assert "Replace it." in late.read() and "Restart it." in tracker.body(1)

    late.run("resolve", "bug-1", "--local")
    early.run("sync")
    assert "Replace it." in early.read() and "Replace it." in tracker.body(1)
    late.assert_idle()
