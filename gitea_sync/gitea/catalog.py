"""The repository's labels, milestones and members, each fetched at most once and on demand."""

import zlib
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Self
from urllib.parse import quote

from gitea_sync.core.fields.labels import label_name, name_key
from gitea_sync.core.fields.sidebar.field import Warn
from gitea_sync.core.issue import Catalog, Label, Meaning, Milestone
from gitea_sync.core.mentions import composed
from gitea_sync.core.record import login_key, word_key
from gitea_sync.gitea import shapes
from gitea_sync.gitea.api import Api
from gitea_sync.gitea.failures import absent_on

_SCOPE_COLOURS = {
    "status": "fbca04",
    "severity": "d93f0b",
    "component": "1d76db",
    "priority": "e8790c",
    "type": "7057c7",
}
_VALUE_COLOURS = {
    **dict.fromkeys(["critical", "blocker", "crash", "urgent", "security", "blocked"], "b60205"),
    **dict.fromkeys(["low", "minor", "trivial", "cosmetic"], "8fbf7f"),
    **dict.fromkeys(["wontfix", "duplicate", "invalid", "cancelled", "scrapped"], "9aa0a6"),
}
_TAG_COLOURS = ("c5def5", "bfdadc", "c2e0c6", "d4c5f9", "f9d0c4", "fef2c0")


class RepositoryCatalog(Catalog):
    def __init__(self, api: Api, seen_labels: Callable[[], Iterable[Label]], warn: Warn) -> None:
        """The labels on issues stand in for an organisation's that are not listed."""
        self._api, self._seen_labels, self._warn = api, seen_labels, warn
        self._unlisted: dict[int, bool] = {}
        """For each label id that our listing lacks, whether the label exists all the same."""

    def label_named(self, name: str) -> Label | None:
        return self._labels_by_name.get(name_key(name))

    def label_exists(self, label_id: int, number: int) -> bool:
        """For a label that has left issue `number`: was it taken off, or deleted altogether?

        One that is not listed may be new, or an organisation's. Deleting it deletes its events.
        """
        if any(label.id == label_id for label in self._listed_labels):
            return True
        if label_id not in self._unlisted:
            named = self._api.timeline(lambda event: (event.get("label") or {}).get("id"), number)
            self._unlisted[label_id] = label_id in named
        return self._unlisted[label_id]

    def milestone_exists(self, milestone_id: int) -> bool:
        return any(milestone.id == milestone_id for milestone in self._milestones)

    def ensure_label(self, meaning: Meaning) -> Label:
        if label := self.label_named(name := label_name(meaning)):
            return label
        if self._organisation_labels is None:
            self._warn(
                "the token cannot list the organisation's labels, so a new label may repeat "
                "one of them; give it the read:organization scope"
            )
        values = {"name": name, "color": _colour(meaning), "exclusive": meaning.field != "tags"}
        create = partial(self._api.create, shapes.label, "labels", values)
        label = self._api.client.once(create, lambda: self._afresh().label_named(name))
        self._listed_labels.append(label)
        return self._labels_by_name.setdefault(name_key(name), label)

    def ensure_milestone(self, title: str) -> Milestone:
        if not (found := self._milestone_named(title)):
            create = partial(self._api.create, shapes.milestone, "milestones", {"title": title})
            found = self._api.client.once(create, lambda: self._afresh()._milestone_named(title))
            self._milestones.append(found)
        return found

    def assignable(self, login: str) -> str | None:
        """The login as Gitea spells it, if that user can be assigned."""
        return self._members.get(login_key(login))

    def is_member(self, login: str) -> bool:
        """Site administrators and the Actions user write here without being assignable."""
        # Forgejo has a name of its own for that user, which anyone could register on Gitea.
        is_forgejos = login == "forgejo-actions" and "+gitea-" in self._api.version()
        if is_forgejos or login == "gitea-actions" or self.assignable(login):
            return True
        path = f"{self._api.path}/collaborators/{quote(login, safe='')}/permission"
        data = self._api.optional(path, 403, 404)  # Only an administrator may ask about others.
        return isinstance(data, dict) and data.get("permission") in ("write", "admin", "owner")

    def _milestone_named(self, title: str) -> Milestone | None:
        alike = (
            m for m in self._milestones if composed(m.title).lower() == composed(title).lower()
        )
        return min(alike, key=lambda m: (m.title != title, m.id), default=None)

    def _afresh(self) -> Self:
        """Gitea takes one name twice, so after a create with no answer all are listed again."""
        for name in ("_listed_labels", "_labels_by_name", "_milestones"):
            vars(self).pop(name, None)
        return self

    @cached_property
    def _organisation_labels(self) -> list[Label] | None:
        """None where the owner is an organisation whose labels this token cannot list."""
        api, path = self._api, f"/orgs/{self._api.repo.partition('/')[0]}/labels"
        if api.client.send("GET", f"{api.path}/teams").status_code == 405:
            return []  # The owner is a user.
        with absent_on(403, 404):
            return api.listing(shapes.label, path)
        # Without the read:organization scope, a public organisation still answers a stranger.
        # A proxy in front of it may not, and sends a 401, a redirect or a sign-on page instead.
        answer = api.client.send("GET", path, {"page": 1, "limit": 1}, anonymous=True)
        is_open = answer.is_success and "json" in answer.headers.get("content-type", "")
        if is_open or answer.is_server_error:
            return api.listing(shapes.label, path, anonymous=True)
        return None

    @cached_property
    def _listed_labels(self) -> list[Label]:
        own = self._api.listing(shapes.label, f"{self._api.path}/labels")
        return [*own, *(self._organisation_labels or [])]

    @cached_property
    def _labels_by_name(self) -> dict[str, Label]:
        """Of labels with one name, the oldest wins, on every machine."""
        seen = self._seen_labels() if self._organisation_labels is None else []
        listed = sorted(self._listed_labels, key=lambda label: -label.id)
        return {name_key(label.name): label for label in (*seen, *listed)}

    @cached_property
    def _milestones(self) -> list[Milestone]:
        return self._api.listing(shapes.milestone, f"{self._api.path}/milestones", {"state": "all"})

    @cached_property
    def _members(self) -> dict[str, str]:
        logins = self._api.listing(shapes.login, f"{self._api.path}/assignees", key="login")
        return {login_key(login): login for login in logins}


def _colour(meaning: Meaning) -> str:
    if colour := _VALUE_COLOURS.get(word_key(meaning.value)) or _SCOPE_COLOURS.get(meaning.field):
        return colour
    seed = meaning.value if meaning.field == "tags" else meaning.field
    return _TAG_COLOURS[zlib.crc32(seed.encode()) % len(_TAG_COLOURS)]
