"""`show`'s commits, and finding bugs by the files that they are about."""

import shutil

from tests.support.clone import Clone
from tests.support.code import commit, head


def commits(clone, bug="1"):
    return clone.json("show", bug).json["bugs"][0]["commits"]


def test_show_lists_the_commits_that_name_a_bug_or_that_it_names(local):
    build = commit(local, "Start")
    typed = commit(local, "Part one")
    local.add(1, status="fixed", status_note=f"see {typed[:8]}", text=f"Seen in {build}-dirty.")
    local.add(10)
    named = commit(local, "Log more for bug-1, and not for bug-10")
    commit(local, "Fixes bug-10")
    commit(local, "Sync bugs with Gitea: 1 pulled\n\nbug-1 pulled")
    fix = commit(local, "Part two\n\nFixes bug-1")
    local.git("switch", "--quiet", "--create", "side")
    commit(local, "A draft for bug-1")
    assert len(commits(local)) == 5
    local.git("commit", "--quiet", "--amend", "--message", "A test for bug-1")
    local.git("switch", "--quiet", "main")
    assert [(c["hash"][:10], c["fixes"], c["in_head"]) for c in commits(local)] == [
        (head(local, "side"), False, False),
        (fix, True, True),
        (named, False, True),
        (typed, True, True),
        (build, False, True),
    ]
    assert local.json("show", "1").bug()["closing_commit"] == f"{fix} Part two"
    local.git("revert", "--no-edit", fix)
    assert f"Part two (fix, reverted by {head(local)})" in local.run("show", "1").out


def test_bugs_by_file_folder_and_glob_through_renames(local, ids):
    local.add(1, files=["src/queue.c:12 (drain/fill); docs/my notes.md", "docs/a b.md"])
    local.add(2, status="fixed")
    local.add(3, files=["lib/pool.c (START/FAIL sites)", "tools/gone.sh"])
    for path in ("src/queue.c", "src/lib/pool.c", "docs/a b.md"):
        commit(local, "Start", path, "line 1", path)
    commit(local, "Fixes bug-2")
    for old, new in (("queue", "jobs"), ("jobs", "work")):
        local.git("mv", f"src/{old}.c", f"src/{new}.c")
        local.commit()

    def about(*paths):
        return [int(i[4:]) for i in ids(local, "list", *(f"--file={path}" for path in paths))]

    assert about("src/work.c") == about("src/queue.c") == about("work.c") == [1, 2]
    assert about("src") == about("src/") == about("*.c") == about("src/**/*.c") == [1, 2, 3]
    assert about("src/lib/pool.c") == about("tools") == [3]
    assert about("docs/a b.md", "tools/gone.sh") == [1, 3]
    assert about("src/wor") == about("bugs") == about("START/FAIL") == []
    for path in ("../work.c", "../queue.c", "../w*.c", "../work.c:12", "src/work.c"):
        assert ids(local, "-C", "src/lib", "list", "--file", path) == ["bug-1", "bug-2"]
    for path in ("*.c", "../../tools/gone.sh"):
        assert ids(local, "-C", "src/lib", "list", "--file", path) == ["bug-3"]
    assert ids(local, "search", "worker", "--file", "src/lib") == ["bug-3"]
    counts = local.json("list", "--count-by", "file").json["counts"]
    assert (counts["src/work.c"], counts["src/lib/pool.c"], "src/queue.c" in counts) == (
        2,
        1,
        False,
    )


def test_the_bugs_of_a_change(local, ids):
    for number in range(1, 5):
        local.add(number, files=[f"src/{number}.c"])
        commit(local, "Start", f"src/{number}.c")
    local.git("switch", "--quiet", "--create", "side")
    commit(local, "Change", "src/1.c")
    local.git("switch", "--quiet", "main")
    commit(local, "Another change", "src/2.c")
    local.git("switch", "--quiet", "side")
    (local.root / "src" / "3.c").write_text("uncommitted")
    (local.root / "src" / "4.c").touch()
    assert ids(local, "list", "--diff", "main") == ["bug-1", "bug-3"]
    assert "no commit `mian`" in local.run("list", "--diff", "mian", code=2).err
    apart = local.git("commit-tree", "-m", "Apart", "HEAD^{tree}").strip()
    assert "shares no commit with HEAD" in local.run("list", "--diff", apart, code=2).err


def test_what_cannot_be_known_is_said_and_the_rest_works(local, ids):
    fix = commit(local, "Start")
    local.add(1, status="fixed", status_note=f"by {fix}", files=["src/queue.c (drain)"])
    local.commit()
    root = local.root.with_name("shallow")
    local.git("clone", "--quiet", "--depth=1", local.root.as_uri(), str(root))
    shutil.rmtree(local.root / ".git")
    for clone, cause in ((Clone(root, {}), "shallow"), (local, "not in a git checkout")):
        assert cause in clone.run("show", "1").err
        assert cause in clone.run("list", "--file", "src").err
        assert ids(clone, "list", "--file", "src") == ["bug-1"]
        seen = clone.json("seen", "1")
        assert seen.bug()["verdict"] == "unknown" and cause in seen.out
        assert cause in clone.run("report").err
    assert "not in a git checkout" in local.run("list", "--diff", "main", code=2).err
    assert "use --since" in local.run("report", "a..b", code=2).err
