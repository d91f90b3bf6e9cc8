"""What differs with Gitea's database. `.ci/run` runs this file on each of them."""

import httpx
import pytest

pytestmark = pytest.mark.gitea


def test_many_bugs_closed_with_one_new_label_and_milestone(clone, tracker, database):
    """On MySQL such writes deadlock when they overlap. SQLite takes one write at a time."""
    numbers = range(1, 7 if database == "sqlite" else 41)
    for number in numbers:
        clone.add(number)
    clone.run("push")
    for number in numbers:
        clone.replace('status: "open"', 'status: "wontfix"\nmilestone: "v2"', number)
    clone.run("push")
    landed = [
        (issue["state"], issue["milestone"]["title"], [label["name"] for label in issue["labels"]])
        for issue in tracker.issues()
    ]
    assert landed == [("closed", "v2", ["status/wontfix"])] * len(numbers)
    clone.assert_idle()


@pytest.mark.parametrize("profile", [None, "forgejo"])
def test_labels_of_one_name_at_a_page_boundary(clone, tracker, wire, profile):
    """PostgreSQL may order them differently for each page."""
    names = [f"a{number:02}" for number in range(48)] + ["severity/leak"] * 4 + ["z"] * 60
    ids = [tracker.call("POST", "/labels", {"name": n, "color": "ededed"})["id"] for n in names]
    clone.add(1, severity="leak")
    clone.run("push")
    assert [label["id"] for label in tracker.issue(1)["labels"]] == [ids[48]]
    assert len(wire.writes) == 1


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "refused_by"),
    [
        ("None yet.", "None\0yet.", ["postgres"]),
        ("\nstatus:", f"\nmilestone: {'m' * 300}\nstatus:", ["postgres", "mysql"]),
    ],
    ids=["nul", "milestone"],
)
def test_what_a_database_cannot_store(clone, tracker, wire, database, is_new, old, new, refused_by):
    def as_postgres(request, forward):
        values = [value for value in request.json.values() if isinstance(value, str)]
        is_long = len(request.json.get("title", "")) > 255
        if is_long or any("\0" in value for value in values):
            return httpx.Response(500, json={"message": ""})
        return forward()

    clone.add(1)
    if not is_new:
        clone.run("push")
    clone.replace(old, new)
    clone.add(2)
    wire.fault = None if database in refused_by else as_postgres
    first = clone.json("sync", code=1)
    assert "the server's log has the cause" in first.bug()["message"]
    assert first.bug("bug-2")["action"] == "created"
    assert clone.json("sync", code=1).bug()["message"] == first.bug()["message"]
    if database in refused_by:
        clone.replace(new, old)
        clone.replace("None yet.", "Mended.")
        clone.run("sync")
    else:
        wire.fault = None
        clone.run("sync")
    assert len(tracker.issues()) == 2
    clone.assert_idle()
