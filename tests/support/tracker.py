"""A repository's issues as a teammate works on them, on the real Gitea or the stand-in."""

import secrets
import time

from tests.support.fake_gitea import FakeGitea


def a_second_begins():
    time.sleep(1.05 - time.time() % 1)


class Tracker:
    def __init__(self, gitea, repo):
        self.gitea, self.repo = gitea, repo

    @classmethod
    def create(cls, gitea, organisation=None):
        route = f"/orgs/{organisation}/repos" if organisation else "/user/repos"
        repo = gitea.call("POST", route, {"name": f"r{secrets.token_hex(5)}"})["full_name"]
        gitea.call("PUT", f"/repos/{repo}/collaborators/mate", {"permission": "write"})
        return cls(gitea, repo)

    def call(self, method, path, body=None, user="mate"):
        return self.gitea.call(method, f"/repos/{self.repo}{path}", body, user=user)

    def admin(self, method, path, body=None):
        return self.call(method, path, body, user="owner")

    def next_second(self):
        """Gitea's times are whole seconds. The stand-in's clock skips, but not the machine's."""
        if isinstance(self.gitea, FakeGitea):
            self.gitea.skip_a_second()
        else:
            a_second_begins()

    def issue(self, number):
        return self.call("GET", f"/issues/{number}")

    def issues(self):
        found, page = [], 1
        while batch := self.call("GET", f"/issues?state=all&type=issues&limit=50&page={page}"):
            found, page = found + batch, page + 1
        return sorted(found, key=lambda issue: issue["number"])

    def body(self, number):
        return self.issue(number)["body"]

    def state(self, number):
        return self.issue(number)["state"]

    def labels(self, number):
        return {label["name"] for label in self.issue(number)["labels"]}

    def open(self, title, body="", user="mate", **more):
        return self.call("POST", "/issues", {"title": title, "body": body, **more}, user)["number"]

    def edit(self, number, **values):
        return self.call("PATCH", f"/issues/{number}", values)

    def replace(self, number, old, new):
        body = self.body(number)
        before, found, after = body.partition("-->") if "gitea-sync v" in body else ("", "", body)
        assert old in after
        self.edit(number, body=before + found + after.replace(old, new, 1))

    def delete_marker(self, number):
        self.edit(number, body=self.body(number).partition("\n")[2])

    def label_id(self, name, exclusive=None):
        known = [label["id"] for label in self.call("GET", "/labels") if label["name"] == name]
        exclusive = "/" in name if exclusive is None else exclusive
        values = {"name": name, "color": "ededed", "exclusive": exclusive}
        return known[0] if known else self.call("POST", "/labels", values)["id"]

    def label(self, number, name):
        self.call("POST", f"/issues/{number}/labels", {"labels": [self.label_id(name)]})

    def unlabel(self, number, name):
        self.call("DELETE", f"/issues/{number}/labels/{self.label_id(name)}")

    def comment(self, number, words):
        return self.call("POST", f"/issues/{number}/comments", {"body": words})["id"]

    def attach(self, number, name, data, comment=None):
        """On the real Gitea only."""
        owner = f"comments/{comment}" if comment else number
        response = self.gitea.admin.post(
            f"/repos/{self.repo}/issues/{owner}/assets",
            params={"name": name},
            files={"attachment": ("upload.log", data)},
            headers={"Sudo": "mate"},
        )
        return response.raise_for_status().json()

    def comments(self, number):
        return self.call("GET", f"/issues/{number}/comments")

    def due(self, number):
        return (self.issue(number)["due_date"] or "")[:10]

    def set_due(self, number, day):
        self.edit(number, **{"due_date": f"{day}T23:59:59Z"} if day else {"unset_due_date": True})

    def blockers(self, number):
        return sorted(i["number"] for i in self.call("GET", f"/issues/{number}/dependencies"))

    def block(self, number, blocker, method="POST", repo=None):
        owner, name = (repo or self.repo).split("/")
        values = {"owner": owner, "repo": name, "index": blocker}
        self.call(method, f"/issues/{number}/dependencies", values)
