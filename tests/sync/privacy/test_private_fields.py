"""A private field stays local, also in a clone that lacks the setting."""

import shlex
from dataclasses import replace

import pytest

from gitea_sync.core.body import parts
from gitea_sync.core.marker import stored_format
from tests.support import bugs, hosting
from tests.support.privacy import held, remedy


def test_a_merge_moves_no_private_labels_into_public_tags(clone):
    clone.configure('private_fields = ["labels"]\n')
    clone.write(1, "---\nstatus: open\ntags: [slow]\n---\n# Slow\n")
    clone.write(2, "---\nstatus: open\nlabels: [Initech]\n---\n# Slower\n")
    clone.run("close", "bug-2", "--duplicate-of", "bug-1", "--merge")
    assert "Initech" not in clone.read(1)


def test_set_takes_a_private_field_for_no_heading(clone, tracker):
    clone.configure('private_fields = ["notes"]\n')
    clone.add(1, text="## Notes\nNone")
    clone.run("set", "bug-1", "notes=Initech")
    clone.run("sync")
    assert clone.record().word("notes") == "Initech" and "Initech" not in tracker.body(1)


def test_a_note_that_only_the_issue_withholds_stays_private_after_a_close(clone, tracker):
    clone.configure('private_fields = ["status_note"]\n')
    clone.add(1, status_note="Initech")
    clone.run("sync")
    clone.configure("")
    clone.run("close", "bug-1")
    clone.run("sync")
    assert tracker.state(1) == "closed" and "Initech" in clone.read()
    clone.configure('private_fields = ["status_note"]\n')
    clone.replace("None yet.", "More.")
    clone.run("sync")
    assert "More." in tracker.body(1) and "Initech" not in tracker.body(1)
    clone.assert_idle()


@pytest.fixture
def careless(clone):
    """A clone that lacks the setting with which bug-1 was pushed."""
    clone.configure('private_fields = ["customer", "severity", "occurrences"]\n')
    clone.add(1, customer="Initech", severity="Initech", occurrences=4711)
    clone.add(2)
    clone.run("sync")
    clone.commit()
    (other := clone.another()).configure("")
    return other


def sent(wire):
    return b"".join(request.body for request in wire.writes).decode()


@pytest.mark.parametrize("number", [2, 3])
def test_a_clone_without_the_setting_withholds_what_other_issues_do(careless, tracker, number):
    careless.add(3)
    careless.replace("---\n", "---\nCustomer: Initech\nos: plan9\n", number)
    careless.run("sync")
    assert "plan9" in tracker.body(number) and "Initech" not in sent(careless.wire)
    assert careless.record(number).word("customer") == "Initech"
    careless.assert_idle()


@pytest.mark.parametrize("lines", ["meta: {customer: Initech}\n---", "---\n---\ncustomer: Initech"])
def test_a_clone_without_the_setting_holds_a_field_that_is_out_of_place(careless, lines):
    careless.write(3, f"---\nid: bug-3\n{lines}\n# Crash\n")
    held(careless, "bug-3")
    assert "Initech" not in sent(careless.wire)


def test_a_clone_without_the_setting_remembers_a_deleted_marker(careless, tracker):
    careless.run("status")
    tracker.delete_marker(1)
    careless.add(3, customer="Initech")
    careless.run("sync")
    assert '"withheld"' in tracker.body(1) and "Initech" not in sent(careless.wire)
    careless.assert_idle()


@pytest.mark.parametrize("edit", ["None yet.", "More."])
def test_a_clone_that_never_saw_the_marker_holds_the_bug(careless, tracker, edit):
    tracker.delete_marker(1)
    careless.replace("None yet.", edit)
    careless.commit()
    careless.run("push", "bug-1", code=3)
    message = careless.json("resolve", "bug-1", "--local", code=3).bug()["message"]
    assert "left out customer, occurrences, severity" in message
    careless.configure('private_fields = ["customer", "severity", "occurrences"]\n')
    careless.run("sync")
    assert edit in tracker.body(1) and "Initech" not in sent(careless.wire)


def test_a_field_that_is_added_while_the_marker_is_gone_is_published(linked, tracker):
    linked.commit()
    linked.run("set", "bug-1", "os=plan9")
    tracker.delete_marker(1)
    linked.run("sync")
    assert "plan9" in tracker.body(1)


def test_a_refresh_publishes_what_a_deleted_marker_withheld(careless, tracker):
    tracker.delete_marker(1)
    careless.run(*remedy(held(careless)))
    assert "Initech" in tracker.body(1)


def test_a_refresh_ends_the_withholding_of_the_issues_that_it_writes(careless, tracker):
    careless.add(3, customer="Acme")
    careless.run("sync")
    careless.run("push", "bug-3", "--refresh", "--yes")
    careless.replace("Acme", "Hooli", 3)
    careless.run("sync")
    assert "Hooli" in tracker.body(3) and "Initech" not in tracker.body(1)
    careless.run("push", "--refresh", "--yes")
    careless.add(4, customer="Globex")
    careless.run("sync")
    assert "Initech" in tracker.body(1) and "Globex" in tracker.body(4)


@pytest.mark.parametrize("names", [(), ("bug-1", "bug-3")])
def test_a_refresh_for_another_purpose_publishes_no_withheld_field(careless, tracker, names):
    careless.configure('[labels]\ntags = "all"\n')
    careless.add(3, customer="Initech", tags=["slow"])
    careless.run("push", "--refresh", *names)
    assert "slow" in tracker.labels(3) and "Initech" not in sent(careless.wire)
    assert '"withheld"' in tracker.body(1)
    careless.assert_idle()


def test_a_refresh_for_another_purpose_holds_a_bug_whose_marker_is_gone(careless, tracker):
    tracker.delete_marker(1)
    careless.run("push", "--refresh", code=3)
    assert "Initech" not in sent(careless.wire)


def test_a_clone_without_the_setting_says_what_it_does_not_send(careless, clone, tracker):
    assert "not sent" not in clone.run("sync").err
    careless.run("set", "bug-2", "customer=Acme")
    for command in ("status", "push", "sync"):
        (warning,) = (w for w in careless.json(command).json["warnings"] if "`customer`" in w)
    careless.run(*remedy(warning))
    assert "Acme" in tracker.body(2) and "not sent" not in careless.run("sync").err


def test_a_withheld_field_that_is_typed_into_a_conflict_is_not_sent(careless, tracker, tmp_path):
    tracker.replace(2, "None yet.", "Theirs.")
    careless.replace("None yet.", "Mine.", 2)
    (settled := tmp_path / "settled.md").write_text(
        careless.read(2).replace("---\n", "---\ncustomer: Initech\n", 1)
    )
    careless.env["EDITOR"] = shlex.join(["cp", str(settled)])
    careless.run("resolve", "bug-2", "--edit")
    assert "Mine." in tracker.body(2) and "Initech" not in sent(careless.wire)
    assert careless.record(2).word("customer") == "Initech"
    careless.assert_idle()


def test_undo_passes_over_a_field_that_only_the_issue_withholds(careless, tracker):
    before = careless.record()
    tracker.replace(1, "None yet.", "Theirs.")
    careless.run("sync")
    careless.run("undo")
    assert careless.record() == before


def test_an_issue_that_is_closed_as_a_twin_withholds_nothing(careless, tracker):
    careless.add(3, customer="Acme")
    careless.run("sync")
    careless.path(3).unlink()
    tracker.edit(3, body=parts.twin_notice(1), state="closed")
    careless.run("push", "--refresh", "--yes")
    careless.add(4, customer="Globex")
    careless.run("sync")
    assert "Globex" in tracker.body(4)


def test_an_outsiders_marker_withholds_nothing_from_other_bugs(careless, tracker):
    body = tracker.body(1)
    marker = parts.marker_in(body)
    lineage = replace(marker.lineage, id="other", path="other.md")
    forged = stored_format.encode(replace(marker, lineage=lineage, withheld=("os",)))
    tracker.open(marker.outline.title, forged, user="stranger")
    careless.add(3, os="plan9")
    careless.run("sync")
    assert "plan9" in tracker.body(4)


@pytest.mark.parametrize("has_run", [False, True])
def test_a_clone_without_the_setting_keeps_the_field_out_of_its_pages(careless, has_run):
    if has_run:
        careless.run("status")
    pages = careless.json("report").out + careless.run("guide").out
    assert "hangs" in pages and "4711" not in pages and "Initech" not in pages


def test_a_report_has_a_field_that_is_yet_to_be_pushed(linked):
    linked.run("set", "bug-1", "occurrences=4711")
    linked.commit()
    assert "4711" in linked.json("report").out


@pytest.mark.parametrize("field", ["fixed_in", "status_note"])
def test_a_report_draws_on_no_private_field(clone, field):
    (clone.root / "hole.c").write_text("mended")
    clone.commit()
    fix = clone.git("rev-parse", "HEAD")[:10]
    clone.add(1, status="fixed", occurrences=4711, **{field: fix})
    clone.commit()
    words = ["4711", fix, "hole.c", "hangs"]
    assert [word for word in words if word in clone.json("report").out] == words
    clone.configure(f'private_fields = ["occurrences", "{field}"]\n')
    assert [word for word in words if word in clone.json("report").out] == ["hangs"]


def test_a_new_bug_takes_no_key_and_no_folder_from_a_private_one(clone, tracker):
    clone.write("acme/bug-1.md", bugs.source(1, gitea_sync=False, acme_contacts=["Kim"]))
    clone.run("new", "It rattles")
    clone.run("sync")
    assert clone.record(2).status == "open" and "acme" not in tracker.body(1)


def test_a_duplicate_names_an_original_in_another_worktree_without_its_title(clone):
    clone.git("worktree", "add", "--quiet", str(other := clone.root.with_name("other")))
    (other / ".gitignore").write_text("bug-2*\n")
    (other / "bugs/bug-2-acme-breach.md").write_text("---\nstatus: open\n---\n# Acme breach\n")
    clone.add(1)
    clone.run("close", "bug-1", "--duplicate-of", "bug-2")
    assert clone.record().word("duplicate_of") == "bug-2"


def test_a_private_field_gives_its_value_to_no_public_text(clone, tracker):
    clone.configure('private_fields = ["status_note", "component"]\n')
    clone.add(1, status_note="Initech", component="Initech")
    clone.run("close", "bug-1")
    clone.run("sync")
    assert clone.record().word("status_note") == "Initech"
    assert "Initech" not in tracker.body(1) + clone.run("guide").out


@pytest.mark.parametrize(
    "lines",
    [
        "meta: {customer: Initech}",
        "meta:\n  billing:\n    Customer: {name: Initech}",
        "meta:\n  - os: linux\n  - customer: Initech",
        "meta:\n  payer: Initech",
    ],
)
def test_a_private_key_inside_a_field_holds_the_bug(clone, tracker, wire, lines):
    clone.configure('private_fields = ["customer", "meta.payer"]\n')
    clone.write(1, f"---\nother: {{os: customer, payer: Kim}}\n{lines}\n---\n# Crash\n")
    message = held(clone)
    assert "bug-1.md:3: `meta." in message and "Initech" not in message
    assert "add `meta` to `private_fields`" in clone.run("check", code=3).out
    clone.run("push", "bug-1", "--allow-secrets", code=3)
    assert wire.writes == []
    clone.configure('private_fields = ["customer", "meta.payer", "meta"]\n')
    clone.run("sync")
    assert "Kim" in tracker.body(1) and "Initech" not in tracker.body(1)


def test_a_private_key_inside_a_field_is_held_only_for_a_new_value(clone, tracker):
    clone.write(1, "---\nmeta: {customer: Acme, os: linux}\n---\n# Crash\n")
    clone.run("sync")
    clone.configure('private_fields = ["customer"]\n')
    clone.replace("linux", "plan9")
    clone.run("sync")
    clone.replace("Acme", "Initech")
    held(clone)
    assert "plan9" in tracker.body(1) and "Initech" not in tracker.body(1)


@pytest.mark.parametrize("home, folder", [("app", "app/bugs"), ("bugs", "bugs")])
def test_the_folders_own_config_is_obeyed_from_elsewhere(clone, tracker, home, folder):
    (clone.root / folder).mkdir(parents=True, exist_ok=True)
    config = 'private_fields = ["customer"]\nexclude = ["bug-2.md"]\n'
    (clone.root / home / "gitea-sync.toml").write_text(config)
    for number in (1, 2):
        (clone.root / folder / f"bug-{number}.md").write_text(bugs.source(number, customer="Acme"))
    clone.run("sync", "--dir", folder)
    assert len(tracker.issues()) == 1 and "Acme" not in tracker.body(1)


def test_the_job_goes_by_the_stricter_of_two_configs(clone, tracker):
    clone.add(1, customer="Initech")
    clone.add(2)
    hosting.on_disk(clone)
    clone.configure('branch = "main"\nprivate_fields = ["customer"]\nexclude = ["bug-2.md"]\n')
    clone.run("sync", "--upstream")
    assert len(tracker.issues()) == 1 and "Initech" not in tracker.body(1)


@pytest.mark.parametrize(
    "place", ["{}: Initech\n---", "meta: {{{}: Initech}}\n---", "---\n{}: Initech"]
)
@pytest.mark.parametrize("key", ["customer-name", "Customer Name", "customerName"])
def test_a_private_field_that_is_spelled_otherwise_holds_the_bug(clone, wire, key, place):
    clone.configure('private_fields = ["customer_name"]\n')
    clone.write(1, f"---\nid: bug-1\n{place.format(key)}\n\n# Crash\n")
    assert "private" in held(clone) and wire.writes == []
