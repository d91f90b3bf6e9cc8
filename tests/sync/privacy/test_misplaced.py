"""A mark or a private field that stands in the wrong place holds the bug."""

import pytest

from gitea_sync.files.nodes import Parser
from tests.support import hosting
from tests.support.privacy import SECRET, held, remedy


@pytest.mark.parametrize("top", ["<!-- A notice -->\n", "---\nid: bug-1\n---\n"])
def test_a_private_field_in_misplaced_frontmatter_holds_the_bug(clone, tracker, top):
    clone.configure('private_fields = ["customer"]\n')
    clone.write(1, f"{top}---\nCustomer: Initech\n---\n# Crash\n")
    clone.add(2, text="It crashes.\nCustomer: it is slow\n\n---\nMore\n---")
    message = held(clone)
    assert len(tracker.issues()) == 1 and "Initech" not in tracker.body(1)
    clone.run(*remedy(message))
    clone.replace("Crash", "Hang")
    clone.run("sync")


@pytest.mark.parametrize(
    "block",
    [
        '---\n"customer": Initech\n---',
        "---\nPaid by: Initech\n---",
        "--- \ncustomer: Initech\n--- ",
        "---\nos: linux\n\ncustomer: Initech\n---",
        "---\ncustomer: Initech\n...",
        "---\nos: linux\nprivate: true\n---",
        '---\n"Confidential": yes\n---',
        "---\n\nprivate: true\n---",
        "---\n  os: linux\n  private: true\n---",
        "---\n{os: linux, private: true}\n---",
        "---\ngitea:\n  sync: false\n---",
        "---\nA rule stands above.\n---\nprivate: true\n---",
        "--- os: linux gitea_sync: false --- ## Description",
        "--- os: linux customer: Initech --- ## Description",
        '+++\ncustomer = "Initech"\n+++',
        "+++\nprivate = true\n+++",
        "---\nmeta:\n  customer: Initech\n---",
        "---\nmeta:\n  os: linux\n  bill: {payer: Initech}\n---",
        "---\ngitea:\n  team: core\n  enabled: false\n---",
        "---\ncustomer: Initech",
        "---\nos: linux\nprivate: true\n",
        "---\ntags:\n- slow\n\n# Billing\nPaid by: Initech\n\nIt crashes.\n\n```\nlog\n```",
        "```\n---\nconfidential: true\n```",
        "--- os: linux customer: Initech ## Description",
        '+++\ncustomer = "Initech"',
    ],
)
def test_misplaced_frontmatter_is_known_in_any_spelling(clone, wire, block):
    clone.configure('private_fields = ["customer", "paid by", "meta.bill.payer"]\n')
    clone.write(1, f"<!-- A notice -->\n{block}\n# Crash\n")
    assert "private field" in held(clone) and wire.writes == []


def test_frontmatter_that_is_not_closed_is_held_only_for_what_is_new_in_it(linked, tracker):
    linked.configure('private_fields = ["customer"]\n')
    linked.replace("None yet.", "---\ncustomer: Initech\n\nNone yet.")
    linked.run(*remedy(held(linked)))
    linked.replace("None yet.", "More.")
    linked.run("sync")
    linked.replace("Initech", "Acme")
    held(linked)
    assert "customer: Initech\n\nMore." in tracker.body(1)


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("None yet.", "More.", 0),
        ("Initech", "Acme", 3),
        ("Texas", "Ohio", 3),
        ("End.", "---\nprivate: true\n---\nAnother draft.", 3),
    ],
)
def test_an_edit_beside_a_private_key_that_gitea_has_is_not_held(linked, tracker, old, new, code):
    block = "---\n\nprivate: true\nCustomer: Initech,\n  Texas\n\nNone yet.\n\n---\n\nEnd."
    linked.replace("None yet.", block)
    linked.run("push", "bug-1", "--allow-secrets")
    linked.configure('private_fields = ["customer"]\n')
    linked.replace(old, new)
    linked.run("sync", code=code)
    assert (new in tracker.body(1)) == (code == 0)


def test_the_blocks_of_a_text_are_not_parsed(clone, monkeypatch):
    parsed, entries = [], Parser.entries
    monkeypatch.setattr(Parser, "entries", lambda self: parsed.append(self) or entries(self))
    clone.add(1, text="".join(f"---\nsync: {n}\n" for n in range(1, 500)) + "private: true")
    assert "private field" in held(clone) and len(parsed) < 10


@pytest.mark.parametrize("mark", ["gitea_sync: false", "private: true"])
def test_a_private_file_that_is_given_to_set_holds_the_bug(linked, tracker, mark):
    (linked.root / "draft.md").write_text(f"---\nid: bug-2\ntitle: Breach\n{mark}\n---\nInitech\n")
    linked.run("set", "bug-1", "--section", "More", "--body-file", "draft.md")
    message = held(linked)
    linked.run("push", "bug-1", code=3)
    assert "Initech" not in tracker.body(1)
    linked.run(*remedy(message))
    assert "Initech" in tracker.body(1)


@pytest.mark.parametrize(
    "text",
    [
        "```\n---\nenv:\n  - key: MODE\n    sync: false\n---\n```",
        "Mine:\n\n---\n\n```\nsync: false\n```\n\n---",
        "kind: App\nspec:\n  repo:\n    private: true",
        "Mine:\n\n---\n\nname: app\nprivate: true",
        "---\nos: linux\n\nThe manifest says\nprivate: true",
        "---\nos: linux\ngitea_sync: true\n---",
    ],
)
def test_a_pasted_config_is_no_mark(clone, tracker, text):
    clone.add(1, text=text)
    clone.run("sync")
    assert len(tracker.issues()) == 1


def test_the_job_obeys_a_misplaced_mark_that_is_not_on_the_branch_yet(clone, tracker):
    clone.add(1)
    hosting.on_disk(clone)
    clone.configure('branch = "main"\n')
    clone.replace("None yet.", "---\nprivate: true\n---")
    assert "private field or mark" in held(clone, "bug-1", "--upstream")
    assert tracker.issues() == []


def test_misplaced_frontmatter_hides_no_lost_mark(clone):
    clone.add(1, text="---\nprivate: true\n---", gitea_sync=False)
    clone.commit()
    clone.replace("gitea_sync: false\n", "")
    message = held(clone)
    assert "private field" in message and "was marked" in message


@pytest.mark.parametrize("key", ["customer: Initech Inc", "gitea_sync: false", "private: yes"])
@pytest.mark.parametrize(
    "place",
    [
        "---\n{}",
        "---\n\nos: linux\n{}",
        "note: |\n  Seen twice\n  {}\n---",
        "note: >\n  Seen twice\n  {}\n---",
        "note: >-\n  Seen twice\n  {}\n---",
        "title: >-\n  A long title\n  {}\n---",
        "steps:\n  - >-\n    Start it\n    {}\n---",
        "meta:\n  note: |\n    Seen twice\n    {}\n---",
        'note: "Seen twice\n  {}"\n---',
    ],
)
def test_a_key_that_slipped_below_the_fence_or_into_a_value_holds_the_bug(clone, wire, place, key):
    clone.configure('private_fields = ["customer"]\n')
    clone.write(1, f"---\nid: bug-1\nstatus: open\n{place.format(key)}\n\n# Crash\n")
    assert "private field" in held(clone) and wire.writes == []


def test_a_key_inside_a_value_passes_if_that_is_private_or_was_sent(clone, tracker):
    clone.configure('private_fields = ["customer", "bill"]\n')
    clone.add(1)
    clone.replace("---\n", "---\nnote: >\n  Ask\n  customer: Acme\nbill: |\n  customer: Initech\n")
    message = held(clone)
    assert "at `customer`" in message
    clone.run(*remedy(message))
    clone.replace("None yet.", "More.")
    clone.run("sync")
    assert "More." in tracker.body(1) and "Initech" not in tracker.body(1)


@pytest.mark.parametrize(
    "words",
    [
        "fixed by passing sync=false",
        "Gitea: 1.25.3",
        "Sync: n/a",
        "Sync: no progress after a restart.",
        "GET /repos gives {id: 3, private: true}",
        "waiting for the customer: see the mail",
    ],
)
def test_prose_in_a_note_or_at_the_top_is_no_key(clone, tracker, words):
    clone.configure('private_fields = ["customer"]\n')
    clone.write(1, f'---\ntitle: Crash\nstatus_note: "{words}"\nlog: |\n  {words}\n---\n{words}\n')
    clone.run("sync")
    assert words in tracker.body(1)


def test_the_message_shows_the_key_and_nothing_else_of_its_line(clone):
    clone.add(1, text=f"---\nmysql -p{SECRET} --json {{private: true, gitea_sync: no}}\n---")
    assert "at `private`" in held(clone)


def test_the_job_holds_nothing_for_a_line_that_its_stale_checkout_once_pulled(linked, tracker):
    linked.configure('private_fields = ["customer"]\n')
    tracker.replace(1, "None yet.", "---\ncustomer: Acme\n---")
    linked.run("sync")
    mate = hosting.teammate(linked, hosting.on_disk(linked))
    mate.replace("---\ncustomer: Acme\n---", "None yet.")
    hosting.share(mate)
    linked.run("sync", "--upstream")
    mate.git("pull", "--quiet")
    mate.replace("None yet.", "More.")
    hosting.share(mate)
    linked.run("sync", "--upstream")
    assert "More." in tracker.body(1)
