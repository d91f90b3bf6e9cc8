"""An in-memory Gitea with one repository. tests/model/test_contract.py holds it to the real one."""

import json
import re
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import httpx

REPO = "owner/repo"
URL = "http://127.0.0.1:1"
MEMBERS = ("mate", "owner")


class Refused(Exception):
    pass


class FakeGitea:
    url, sync_token = URL, "a-token-for-the-stand-in"

    def __init__(self):
        self.issues, self.labels, self.milestones = {}, {}, {}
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

    def _answer(self, request):
        self.now += timedelta(seconds=0.2)
        path = request.url.path.removeprefix(f"/api/v1/repos/{REPO}")
        name = request.method.lower() + re.sub(r"/\d+", "_n", path).replace("/", "_")
        self._query, self._user = request.url.params, request.headers.get("Sudo", "owner")
        self._headers = {"Date": format_datetime(self.now, usegmt=True)}
        arguments = [int(number) for number in re.findall(r"/(\d+)", path)]
        arguments += [json.loads(request.content)] if request.method in ("POST", "PATCH") else []
        try:
            data = getattr(self, name)(*arguments)
            status = {"GET": 200, "DELETE": 204}.get(request.method, 201)
            status = 200 if name == "post_issues_n_labels" else status
        except Refused as refusal:
            data, status = {"message": "refused"}, refusal.args[0]
        return httpx.Response(status, json=data, headers=self._headers)

    def get(self):
        return {
            "id": 1,
            "full_name": REPO,
            "html_url": f"{URL}/{REPO}",
            "archived": False,
            "has_issues": True,
            "permissions": {"push": True},
            "empty": True,
            "default_branch": "main",
        }

    def get_teams(self):
        raise Refused(405)

    def get_assignees(self):
        return [{"login": login} for login in MEMBERS]

    def get_issues(self):
        since = self._query.get("since", "")
        numbers = [n for n, issue in reversed(self.issues.items()) if issue["updated_at"] >= since]
        return [self.get_issues_n(number) for number in self._page(numbers)]

    def get_issues_n(self, number):
        issue = self._issue(number)
        return {
            **issue,
            "labels": [self.labels[i] for i in issue["labels"] if i in self.labels],
            "assignees": [{"login": login} for login in issue["assignees"]] or None,
            "milestone": self.milestones.get(issue["milestone"]),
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
            "user": {"login": self._user},
            "comments": 0,
            "created_at": self._stamp(),
            "updated_at": self._stamp(),
            "closed_at": self._stamp() if values.get("closed") else None,
            "closer": self._user,
        }
        return self.get_issues_n(number)

    def patch_issues_n(self, number, values):
        issue = self._issue(number)
        for name in ("title", "body", "assignees", "milestone", "state"):
            if name in values and (values[name] != issue[name] or name == "body"):
                issue |= {name: values[name], "updated_at": self._stamp()}
                if name == "state":
                    closed_at = self._stamp() if values[name] == "closed" else None
                    issue |= {"closed_at": closed_at, "closer": self._user}
        return self.get_issues_n(number)

    def delete_issues_n(self, number):
        del self.issues[number]

    def post_issues_n_labels(self, number, values):
        issue = self._issue(number)
        for new in values["labels"]:
            if new in self.labels and new not in issue["labels"]:
                scope = self._scope(new)
                kept = [old for old in issue["labels"] if not scope or self._scope(old) != scope]
                issue |= {"labels": [*kept, new], "updated_at": self._stamp()}
        return self.get_issues_n(number)["labels"]

    def delete_issues_n_labels_n(self, number, label_id):
        issue = self._issue(number)
        if label_id not in self.labels:
            raise Refused(422)
        if label_id in issue["labels"]:
            issue["labels"].remove(label_id)
            issue["updated_at"] = self._stamp()

    def get_issues_n_timeline(self, number):
        issue = self._issue(number)
        return [{"type": "close", "user": {"login": issue["closer"]}}] * bool(issue["closed_at"])

    def get_issues_comments(self):
        return self._page([])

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
        del self.labels[label_id]

    def get_milestones(self):
        return self._page(list(self.milestones.values()))

    def post_milestones(self, values):
        milestone = {"id": len(self.milestones) + 1, "title": values["title"].strip()}
        return self.milestones.setdefault(milestone["id"], milestone)

    def _issue(self, number):
        if number not in self.issues:
            raise Refused(404)
        return self.issues[number]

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
