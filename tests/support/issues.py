"""Issues made and read with no server."""

from gitea_sync.core import body, labels
from gitea_sync.core.issue import Issue, Label, shown_title
from gitea_sync.core.labels import LabelRules
from gitea_sync.core.marker import Lineage
from gitea_sync.core.reading import Rules, read
from gitea_sync.core.render import Display, Draft, render
from gitea_sync.core.snapshot import Snapshot
from gitea_sync.core.status import Vocabulary

LINKS = {f"bug-{n}": f"http://h/o/r/issues/{n}" for n in (2, 3)}


class EveryLabelExists:
    def label_named(self, name):
        return Label(0, name)

    def label_exists(self, label_id, number):
        return True

    def milestone_exists(self, milestone_id):
        return True


RULES = Rules(Vocabulary(), LabelRules(), EveryLabelExists())


def issue_of(record, rules=RULES, lineage=None):
    wanted = dict(enumerate(labels.wanted(record, rules.labels, rules.vocabulary, rules.catalog)))
    snapshot = Snapshot(
        shown_title(record.title), rules.vocabulary.is_closed(record.status), wanted
    )
    draft = Draft(record, lineage or Lineage("bug-1", "bug-1.md", 1))
    text = render(draft, snapshot, Display("bugs/bug-1.md", None, LINKS), rules)
    attached = tuple(Label(i, labels.label_name(meaning)) for i, meaning in wanted.items())
    return Issue(1, snapshot.title, text, snapshot.closed, attached)


def reading_of(issue, rules=RULES):
    parts = body.split(issue.body)
    return read(issue, parts, parts.marker, rules)
