"""Run a released commit against a real Gitea, and store what it wrote as a sample."""

import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from dev import proxy, server
from dev.release import story
from dev.release.stage import ROOT, Stage, under_fixed_address

SAMPLES = ROOT / "tests" / "release" / "samples"
PROJECT, SERVER = "@PROJECT@", "@SERVER@"
"""Placeholders for the project's folder, and for the address in the setting `url`."""
KEPT_LOCAL = "kept-local.txt"
"""The memory of private marks. Its real name follows from the path of the bug folder."""
_ANSWERS = ("status --all", "log", "log --patch")
_ISSUE = "id number title body state user labels assignees milestone due_date assets"
_REPOSITORY = "id full_name html_url empty default_branch size updated_at"
_COMMENT = "id html_url issue_url user original_author body assets created_at updated_at"


def record(commit: str) -> Path:
    with (
        server.running() as gitea,
        proxy.before(gitea.url, lambda r, send: under_fixed_address(send(r), gitea.url)) as wire,
        tempfile.TemporaryDirectory(prefix="release-") as folder,
    ):
        stage = Stage.set_up(commit, gitea, wire, Path(folder).resolve())
        version = stage.run("--version").split()[-1]
        story.play(stage, version)
        texts = {f"state{p.suffix}.sql": _dump(p) for p in _databases(stage)}
        for path in stage.state.glob("kept-local/*"):
            texts[KEPT_LOCAL] = path.read_text(encoding="utf-8")
        answers = {line: json.loads(stage.run(f"{line} --json")) for line in _ANSWERS}
        texts |= {"answers.json": _as_json(answers), "gitea.json": _as_json(_on_gitea(stage))}
        for path in stage.project.rglob("*"):
            if path.is_file() and ".git" not in path.parts:
                texts[f"project/{path.relative_to(stage.project)}"] = path.read_bytes().decode()
        texts = {name: _portable(name, text, stage) for name, text in texts.items()}

    sample = SAMPLES / version
    shutil.rmtree(sample, ignore_errors=True)
    for name, text in texts.items():
        (sample / name).parent.mkdir(parents=True, exist_ok=True)
        (sample / name).write_bytes(text.encode())
    return sample


def _databases(stage: Stage) -> list[Path]:
    return [*stage.state.glob("*.sqlite"), *stage.state.glob("*.runs")]


def _dump(path: Path) -> str:
    with closing(sqlite3.connect(path)) as database:
        ((version,),) = database.execute("PRAGMA user_version")
        statements = [*database.iterdump(), f"PRAGMA user_version = {version};"]
    # That table may be left from a dropped one, and then does not exist when the dump is loaded.
    if not any("AUTOINCREMENT" in statement for statement in statements):
        statements = [line for line in statements if '"sqlite_sequence"' not in line]
    return "\n".join(statements) + "\n"


def _on_gitea(stage: Stage) -> dict[str, Any]:
    """The repository as the API gives it, less the keys that say nothing about a bug."""

    def get(path: str) -> Any:
        response = stage.gitea.admin.get(f"/repos/{stage.env['GITEA_SYNC_REPO']}{path}")
        return under_fixed_address(response.raise_for_status(), stage.gitea.url).json()

    issues = [
        _only(issue, f"{_ISSUE} created_at updated_at closed_at")
        | {
            "user": _only(issue["user"], "login"),
            "labels": [label["id"] for label in issue["labels"]],
            "assignees": [user["login"] for user in issue["assignees"] or []],
            "milestone": issue["milestone"]["id"] if issue["milestone"] else 0,
            "blockers": [b["number"] for b in get(f"/issues/{issue['number']}/dependencies")],
        }
        for issue in reversed(get("/issues?state=all&limit=50"))
    ]
    return {
        "repository": _only(get(""), _REPOSITORY),
        "labels": [_only(label, "id name color exclusive") for label in get("/labels")],
        "milestones": [_only(milestone, "id title") for milestone in get("/milestones")],
        "issues": issues,
        "comments": [
            _only(comment, _COMMENT) | {"user": _only(comment["user"], "login")}
            for comment in get("/issues/comments")
        ],
        "tree": {e["path"]: e["sha"] for e in get("/git/trees/main?recursive=1")["tree"]},
    }


def _only(data: dict[str, Any], keys: str) -> dict[str, Any]:
    return {key: data[key] for key in keys.split()}


def _as_json(data: object) -> str:
    return json.dumps(data, indent=1, ensure_ascii=False) + "\n"


def _portable(name: str, text: str, stage: Stage) -> str:
    """Put in the placeholders, and refuse a text that still tells of this machine."""
    bugs = str(stage.project / "bugs").encode().hex().upper()
    text = text.replace(f"X'{bugs}'", f"CAST('{PROJECT}/bugs' AS BLOB)")
    text = text.replace(str(stage.project), PROJECT).replace(stage.env["GITEA_SYNC_URL"], SERVER)
    private = [stage.env["HOME"], stage.env["GITEA_SYNC_TOKEN"], stage.gitea.password]
    private += ["127.0.0.1", "localhost"]
    if any(word in text or word.encode().hex() in text.lower() for word in private):
        raise RuntimeError(f"{name} would hold a path, an address or a credential")
    return text
