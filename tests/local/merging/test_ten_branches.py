"""A day's work: ten branches that each edit one bug twice, with teammates active on Gitea."""

from tests.support import hosting
from tests.support.fake_gitea import FakeGitea

NUMBERS = range(1, 11)


def test_with_an_upstream_job_git_never_stands_in_the_way(clone, gitea, tracker, monkeypatch):
    hosting.with_the_program_on_the_path(monkeypatch)
    for number in NUMBERS:
        clone.add(number, occurrences=1, status_note="new", status_updated="2026-01-01")
    clone.run("init")
    # The job runs from the very checkout in which the person works.
    if isinstance(gitea, FakeGitea):
        hosting.on_disk(clone)
    else:
        address = hosting.on_gitea(clone, gitea, tracker)
        address = address.replace(gitea.url.partition("//")[2], clone.wire.url.partition("//")[2])
        clone.git("remote", "set-url", "--push", "origin", address)

    def cron():
        before = hosting.everything_in(clone)
        assert clone.run("sync", "--upstream", "--quiet").err == ""
        assert hosting.everything_in(clone) == before

    def on(branch):
        assert clone.git("status", "--porcelain") == ""
        clone.git("checkout", "--quiet", branch)

    cron()
    clone.git("pull", "--quiet", "--ff-only")
    for number in NUMBERS:
        clone.git("checkout", "--quiet", "-b", f"fix-{number}", "main")
        clone.replace('"open"', '"partial"', number)
        clone.replace("occurrences: 1", "occurrences: 2", number)
        clone.commit()
        assert "Nothing done" in clone.run("sync").out
        tracker.comment(number, "Seen here too.")
        tracker.label(number, "severity/high")
    cron()
    assert not any("status/partial" in tracker.labels(number) for number in NUMBERS)
    for number in NUMBERS:
        on(f"fix-{number}")
        clone.replace('"partial"', '"fixed"', number)
        clone.replace("None yet.", f"The fix for {number}.", number)
        clone.commit()
        tracker.replace(number, "stops answering", "stops answering under load")
        if number % 3 == 1:
            cron()
        on("main")
        clone.git("pull", "--quiet", "--no-rebase", "--no-edit")
        clone.git("merge", "--quiet", "--no-edit", f"fix-{number}")
        if number % 3 == 0 or number == NUMBERS[-1]:
            clone.git("push", "--quiet")
    cron()
    clone.git("pull", "--quiet", "--ff-only")
    assert clone.git("status", "--porcelain") == ""
    assert len(tracker.issues()) == len(NUMBERS)
    for number in NUMBERS:
        assert tracker.state(number) == "closed" and "severity/high" in tracker.labels(number)
        for words in (f"The fix for {number}.", "under load"):
            assert words in tracker.body(number) and words in clone.read(number)
    clone.assert_idle()
