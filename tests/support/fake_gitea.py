"""An in-memory Gitea with one repository. tests/gitea/test_contract.py holds it to the real one."""

import json
import re
import threading
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import count

import httpx

REPO = "owner/repo"
URL = "http://127.0.0.1:1"
MEMBERS = ("mate", "owner")


class Refused(Exception):
    def __init__(self, status, message="refused"):
        self.status, self.message = status, message


def _event(kind, values):
    return {"type": kind, "old_title": "", "new_title": "", "label": None, **values}


def _required(values, name):
    if not values.get(name):
        raise Refused(422)
    return values[name]


class FakeGitea:
    url, sync_token = URL, "a-token-for-the-stand-in"

    def __init__(self):
        self.issues, self.labels, self.milestones = {}, {}, {}
        self.comments = {}
        self.blockers = defaultdict(set)
        self._events = defaultdict(list)
        # Comments and other events share one series of ids, which orders a timeline.
        self._event_ids = count(1)
        self.now = datetime(2026, 1, 1, tzinfo=UTC)
        self._lock = threading.Lock()
        self.transport = httpx.MockTransport(self.handle)

    def call(self, method, path, body=None, *, user="owner"):
        request = httpx.Request(method, f"{URL}/api/v1{path}", json=body, headers={"Sudo": user})
        response = self.handle(request)
        if response.is_error:
            raise RuntimeError(f"{method} {path}: {response.status_code}")
        return response.json() if response.content else None

    def handle(self, request):
        with self._lock:
            return self._answer(request)

    def skip_a_second(self):
        self.now += timedelta(seconds=1)

    def _tick(self):
        self.now += timedelta(seconds=0.2)

    def _answer(self, request):
        self._tick()
        path = request.url.path.removeprefix(f"/api/v1/repos/{REPO}")
        name = request.method.lower() + re.sub(r"/\d+", "_n", path).replace("/", "_")
        self._query, self._user = request.url.params, request.headers.get("Sudo", "owner")
        self._headers = {"Date": format_datetime(self.now, usegmt=True)}
        arguments = [int(number) for number in re.findall(r"/(\d+)", path)]
        arguments += [json.loads(request.content)] if request.content else []
        try:
            if re.fullmatch(r"/api/v1/repos/[^/]+/[^/]+", path) and "/issues/search" not in path:
                raise Refused(404)  # There is no other repository.
            data = getattr(self, name)(*arguments)
            status = {"GET": 200, "DELETE": 204}.get(request.method, 201)
            status = 200 if name in ("post_issues_n_labels", "patch_issues_comments_n") else status
            status = 201 if name == "delete_issues_n_dependencies" else status
        except Refused as refusal:
            data, status = {"message": refusal.message}, refusal.status
        self._headers["Content-Type"] = "application/json"
        content = b"" if status == 204 else json.dumps(data)
        return httpx.Response(status, content=content, headers=self._headers)

    def get(self):
        return {
            "id": 1,
            "full_name": REPO,
            "html_url": f"{self.url}/{REPO}",
            "url": f"{self.url}/api/v1/repos/{REPO}",
            "private": False,
            "owner": {"visibility": "public"},
            "archived": False,
            "has_issues": True,
            "permissions": {"push": True},
            "empty": True,
            "default_branch": "main",
        }

    def get_api_v1_version(self):
        return {"version": "1.25.0"}

    def get_api_v1_user(self):
        raise Refused(403, "token does not have at least one of required scope(s)")

    def get_api_v1_repos_issues_search(self):
        def is_own(issue):
            if self._query.get("assigned") == "true":
                return self._user in issue["assignees"]
            return issue["user"]["login"] == self._user

        numbers = [number for number, issue in reversed(self.issues.items()) if is_own(issue)]
        return [self.get_issues_n(number) for number in self._page(numbers)]

    def get_pulls(self):
        raise Refused(404)  # A repository with no commit has no such route.

    def get_teams(self):
        raise Refused(405)

    def get_assignees(self):
        return [{"login": login} for login in MEMBERS]

    def get_collaborators_stranger_permission(self):
        return {"permission": "read"}

    def get_issues(self):
        since = self._query.get("since", "")
        numbers = [n for n, issue in reversed(self.issues.items()) if issue["updated_at"] >= since]
        return [self.get_issues_n(number) for number in self._page(numbers)]

    def get_issues_n(self, number):
        issue = self._issue(number)
        return {
            **issue,
            "labels": [self.labels[i] for i in issue["labels"] if i in self.labels],
            "assignee": next(({"login": login} for login in issue["assignees"]), None),
            "assignees": [{"login": login} for login in issue["assignees"]] or None,
            "milestone": self.milestones.get(issue["milestone"]),
            "comments": len(self._comments_on(number)),
        }

    def post_issues(self, values):
        if not set(values.get("assignees", ())) <= set(MEMBERS):
            raise Refused(422)
        self._created = number = getattr(self, "_created", 0) + 1
        self.issues[number] = {
            "id": number,
            "number": number,
            "title": values["title"].strip(),
            "body": values.get("body", ""),
            "state": "closed" if values.get("closed") else "open",
            "labels": [i for i in values.get("labels", ()) if i in self.labels],
            "assignees": list(values.get("assignees", ())),
            "milestone": values.get("milestone", 0),
            "due_date": values.get("due_date"),
            "repository": {"full_name": REPO},
            "user": {"login": self._user},
            "created_at": self._stamp(),
            "updated_at": self._stamp(),
            "closed_at": self._stamp() if values.get("closed") else None,
        }
        for label_id in self.issues[number]["labels"]:
            self._record_label(number, label_id, "1")
        if values.get("closed"):
            self._record(number, "close")
        return self.get_issues_n(number)

    def patch_issues_n(self, number, values):
        issue = self._issue(number)
        if values.get("unset_due_date") or values.get("due_date"):
            day = values.get("due_date", "")[:10]
            values = {**values, "due_date": f"{day}T23:59:59Z" if day else None}
        for name in ("title", "body", "due_date", "assignees", "milestone", "state"):
            if name in values and (values[name] != issue[name] or name == "body"):
                if name == "title":
                    self._record(
                        number, "change_title", old_title=issue[name], new_title=values[name]
                    )
                if name == "state":
                    closed = values[name] == "closed"
                    blockers = self.get_issues_n_dependencies(number)
                    if closed and any(blocker["state"] == "open" for blocker in blockers):
                        raise Refused(412)
                    issue["closed_at"] = self._stamp() if closed else None
                    self._record(number, "close" if closed else "reopen")
                self._record_sidebar(number, name, issue[name], values[name])
                issue |= {name: values[name], "updated_at": self._stamp()}
        return self.get_issues_n(number)

    def _record_sidebar(self, number, name, old, new):
        if name == "assignees":
            for login in sorted({*old} ^ {*new}):
                user = {"login": login}
                self._record(number, "assignees", assignee=user, removed_assignee=login in old)
        elif name == "milestone":
            old, new = self.milestones.get(old), self.milestones.get(new)
            self._record(number, "milestone", milestone=new, old_milestone=old)
        elif name == "due_date":
            kind = "removed" if not new else "modified" if old else "added"
            days = "|".join(moment[:10] for moment in (new, old) if moment)
            self._record(number, f"{kind}_deadline", body=days)

    def delete_issues_n(self, number):
        del self.issues[number]
        for comment in self._comments_on(number):
            del self.comments[comment["id"]]

    def get_issues_n_dependencies(self, number):
        self._issue(number)
        numbers = sorted(self.blockers[number] & self.issues.keys())
        return [self.get_issues_n(blocker) for blocker in self._page_if_asked(numbers)]

    def post_issues_n_dependencies(self, number, values):
        blocker = values["index"]
        if blocker in self.blockers[number] or number in self.blockers[blocker]:
            raise Refused(500)
        return self._toggle_dependency(number, blocker)

    def delete_issues_n_dependencies(self, number, values):
        if values["index"] not in self.blockers[number]:
            raise Refused(500)
        return self._toggle_dependency(number, values["index"])

    def _toggle_dependency(self, number, blocker):
        for issue in (self._issue(number), self._issue(blocker)):
            issue["updated_at"] = self._stamp()
        self.blockers[number] ^= {blocker}
        kind = "add_dependency" if blocker in self.blockers[number] else "remove_dependency"
        for one, other in ((number, blocker), (blocker, number)):
            self._record(one, kind, dependent_issue=self.get_issues_n(other))
        return self.get_issues_n(number)

    def post_issues_n_labels(self, number, values):
        issue = self._issue(number)
        for new in values["labels"]:
            if new in self.labels and new not in issue["labels"]:
                scope = self._scope(new)
                kept = [old for old in issue["labels"] if not scope or self._scope(old) != scope]
                for old in issue["labels"]:
                    if old not in kept:
                        self._record_label(number, old, "")
                self._record_label(number, new, "1")
                issue |= {"labels": [*kept, new], "updated_at": self._stamp()}
        return self.get_issues_n(number)["labels"]

    def delete_issues_n_labels_n(self, number, label_id):
        issue = self._issue(number)
        if label_id not in self.labels:
            raise Refused(422)
        if label_id in issue["labels"]:
            issue["labels"].remove(label_id)
            self._record_label(number, label_id, "")
            issue["updated_at"] = self._stamp()

    def get_issues_n_timeline(self, number):
        """Comments, and all that a push can change. The real one has more kinds of event."""
        self._issue(number)
        comments = [_event("comment", comment) for comment in self._comments_on(number)]
        events = sorted(self._events[number] + comments, key=lambda event: event["id"])
        return self._page_if_asked(self._since(events)) or None

    def get_issues_comments(self):
        return self._page_if_asked(self._since(self.comments.values()))

    def get_issues_n_comments(self, number):
        self._issue(number, missing=500)
        comments = self._since(self._comments_on(number))
        self._headers["X-Total-Count"] = str(len(comments))
        return comments

    def get_issues_comments_n(self, comment_id):
        if comment_id not in self.comments:
            raise Refused(404)
        return self.comments[comment_id]

    def post_issues_n_comments(self, number, values):
        issue = self._issue(number, missing=500)
        comment = self._entry(number, body=_required(values, "body"), original_author="")
        issue["updated_at"] = self._stamp()
        return self.comments.setdefault(comment["id"], comment)

    def patch_issues_comments_n(self, comment_id, values):
        comment = self.get_issues_comments_n(comment_id)
        if _required(values, "body") != comment["body"]:
            comment |= {"body": values["body"], "updated_at": self._stamp()}
        return comment

    def delete_issues_comments_n(self, comment_id):
        del self.comments[self.get_issues_comments_n(comment_id)["id"]]

    def get_labels(self):
        return self._page(list(self.labels.values()))

    def post_labels(self, values):
        self._labelled = label_id = getattr(self, "_labelled", 0) + 1
        self.labels[label_id] = {"exclusive": False, **values, "id": label_id}
        return self.labels[label_id]

    def patch_labels_n(self, label_id, values):
        self.labels[label_id] |= values
        return self.labels[label_id]

    def delete_labels_n(self, label_id):
        label = self.labels.pop(label_id)
        for events in self._events.values():
            events[:] = [event for event in events if event["label"] is not label]

    def get_milestones(self):
        return self._page(list(self.milestones.values()))

    def post_milestones(self, values):
        milestone = {"id": len(self.milestones) + 1, "title": values["title"].strip()}
        return self.milestones.setdefault(milestone["id"], milestone)

    def _issue(self, number, missing=404):
        if number not in self.issues:
            raise Refused(missing, "issue does not exist")
        return self.issues[number]

    def _issue_url(self, number):
        return f"{self.url}/{REPO}/issues/{number}"

    def _comments_on(self, number):
        return [c for c in self.comments.values() if c["issue_url"] == self._issue_url(number)]

    def _entry(self, number, **values):
        """What a comment and every other event of a timeline have in common."""
        entry_id = next(self._event_ids)
        return {
            "id": entry_id,
            "html_url": f"{self._issue_url(number)}#issuecomment-{entry_id}",
            "issue_url": self._issue_url(number),
            "user": {"login": self._user},
            "body": "",
            "created_at": self._stamp(),
            "updated_at": self._stamp(),
            **values,
        }

    def _record(self, number, kind, **values):
        self._events[number].append(_event(kind, self._entry(number, **values)))

    def _record_label(self, number, label_id, body):
        self._record(number, "label", label=self.labels[label_id], body=body)

    def _since(self, items):
        return [item for item in items if item["updated_at"] >= self._query.get("since", "")]

    def _page_if_asked(self, items):
        """Some routes ignore `limit` unless `page` is given too."""
        page = self._page(items)
        return page if "page" in self._query else items

    def _scope(self, label_id):
        label = self.labels.get(label_id)
        return label and label["exclusive"] and label["name"].rpartition("/")[0]

    def _page(self, items):
        self._headers["X-Total-Count"] = str(len(items))
        if "limit" not in self._query:
            return items
        size = min(int(self._query["limit"]), 50)
        start = (int(self._query.get("page", 1)) - 1) * size
        return items[start : start + size]

    def _stamp(self):
        return self.now.strftime("%Y-%m-%dT%H:%M:%SZ")
