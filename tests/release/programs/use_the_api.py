"""A user's program, written against the release. It prints what it saw, as JSON.

It runs in a checkout with the new bugs 1 to 3. The server and the token are in the environment.
"""

import dataclasses
import inspect
import json
import os
import warnings
from pathlib import Path
from types import SimpleNamespace

import frontmatter
import httpx
import pydantic

import gitea_sync
from gitea_sync import (
    Action,
    BugHandler,
    Entry,
    Mode,
    Options,
    Plan,
    Report,
    Settings,
    State,
    SyncError,
    Workspace,
    __version__,
    apply,
    load_settings,
    plan,
    run,
)


class Recorder(httpx.HTTPTransport):
    def __init__(self):
        super().__init__()
        self.requests = []

    def handle_request(self, request):
        self.requests.append(request)
        return super().handle_request(request)

    def creates(self):
        return sum(r.method == "POST" and r.url.path.endswith("/issues") for r in self.requests)


def parameters(function):
    def default(value):
        return repr(value) if isinstance(value, int | str | tuple | None) else "some value"

    return [
        {"name": p.name, "kind": p.kind.name}
        | ({} if p.default is p.empty else {"default": default(p.default)})
        for p in inspect.signature(function).parameters.values()
    ]


def attributes(thing, names):
    return {name: getattr(thing, name) for name in names.split()}


def seen(report):
    assert isinstance(report, Report) and all(isinstance(bug, Entry) for bug in report.bugs)
    as_json = json.loads(json.dumps(report.to_json()))
    return {
        **attributes(report, "command dry_run counts unlisted interrupted exit_code"),
        "bugs": [
            attributes(bug, "id path issue url state action planned changes is_problem")
            for bug in report.bugs
        ],
        "waits": bool(report.waiting),
        "failed": isinstance(report.error, SyncError),
        "json": as_json,
    }


def refusal(function, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except SyncError as error:
        return {"exit_code": error.exit_code, "explained": bool(str(error))}
    raise AssertionError(f"{function.__name__} refused nothing")


def edit(name, old, new):
    path = Path("bugs", name)
    path.write_text(path.read_text().replace(old, new))


def use_the_data():
    entry = Entry("bug-1", "bugs/bug-1.md", 1, None, State.CONFLICT, changes=["text"])
    report = Report("sync", bugs=[entry], unlisted=2, notes=["a note"], extra={"more": 1})
    report.warn("once")
    report.warn("once")
    options = dataclasses.replace(Options(Mode.PUSH, ["bug-1"], True), limit=1)
    return {
        "version": isinstance(__version__, str),
        "enums": {e.__name__: {m.name: m for m in e} for e in (Action, Mode, State)},
        "directions": {mode: [mode.pushes, mode.pulls] for mode in Mode},
        "options": dataclasses.asdict(options),
        "report": seen(report) | {"said": [report.notes, report.warnings, report.extra]},
        "error": seen(Report("push", error=SyncError("no"))),
        "interrupted": seen(Report("push", interrupted=True)),
    }


def use_the_handler():
    texts = [
        '--- id: "bug-9" occurrences: 01 tags: ["a", "b"] --- # bug-9: one line ## Fix None.',
        "---\nid: bug-8\ntitle: near: YAML\nseen: 2026-03-11\n---\n\nText.\n",
    ]
    post = frontmatter.Post("Text.", id="bug-7", tags=["a"])
    return {
        "parsed": [frontmatter.parse(text, handler=BugHandler()) for text in texts],
        "dumped": frontmatter.dumps(post, handler=BugHandler()),
    }


def use_the_settings():
    Path("other.toml").write_text('max_changes = 3\nprivate_fields = ["host"]\n')
    settings = load_settings(
        url="https://git.example.com/",
        repo="team/other",
        dir="elsewhere",
        config="other.toml",
        token_file="token",
        cwd=Path.cwd(),
    )
    assert isinstance(settings, Settings)
    return {
        **attributes(settings, "url repo dir max_changes root file token_file url_from_file"),
        "private": sorted(settings.private),
        "refused": refusal(load_settings, repo="no owner"),
    }


def use_the_settings_as_a_model():
    def errors(**values):
        try:
            Settings(**values)
        except pydantic.ValidationError as error:
            return [[one["type"], one["loc"], one["msg"]] for one in error.errors()]
        raise AssertionError(f"{values} was not refused")

    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")

        class Labels(type(Settings().labels)):
            scoped: tuple[str, ...] = ("status",)

        class Mine(Settings):
            max_changes: int = 5
            dir: Path = Path("tickets")
            labels: Labels = pydantic.Field(default_factory=Labels)

    wrong = [{"max_changes": -1}, {"max_changes": "many"}, {"create": "some"}, {"repo": "name"}]
    wrong += [{"colour": "red"}, {"labels": {"scoped": ["tags"]}}, {"status": {"shut": []}}]
    return {
        "errors": [errors(**values) for values in wrong],
        "schema": Settings.model_json_schema(),
        "subclass": Mine().model_dump(mode="json", exclude={"url", "repo"}),
        "warned": [str(warning.message) for warning in warned],
        "class attributes": [name for name in Settings.model_fields if hasattr(Settings, name)],
    }


def use_a_workspace():
    settings, transport, steps = load_settings(), Recorder(), {}
    # The release exported no class for tokens. These two attributes are what it read from one.
    secret = os.environ.pop("GITEA_SYNC_TOKEN")
    token = SimpleNamespace(secret=secret, source="the program")
    with Workspace(settings) as workspace:
        steps["no token"] = refusal(plan, workspace, Options())
    with Workspace(settings, token=token, transport=transport) as workspace:
        assert isinstance(workspace, Workspace) and workspace.settings is settings
        options = Options(mode=Mode.PUSH, limit=2)
        found = plan(workspace, options)
        assert isinstance(found, Plan) and found.options == options
        steps["planned"] = seen(found.report) | {"creates": transport.creates()}
        with Workspace(settings, token=token) as rival:
            steps["locked"] = refusal(plan, rival, Options())
        steps["applied"] = seen(apply(workspace, found)) | {"creates": transport.creates()}

        # One workspace serves a second plan, here with a report that the caller made.
        edit("bug-1.md", "None yet.", "Restart it.")
        mine = Report("mine")
        found = plan(workspace=workspace, options=Options(bugs=["#1"]), report=mine)
        assert found.report is mine
        steps["again"] = seen(apply(workspace=workspace, plan=found, watcher=None))
    os.environ["GITEA_SYNC_TOKEN"] = secret
    return steps


def use_run():
    settings, transport = load_settings(), Recorder()
    Path("bugs/bug-4.md").write_text("---\nid: bug-4\nid: bug-5\n---\n\n# Two ids\n")
    return {
        "dry": seen(run(settings, Options(dry_run=True))),
        "offline": seen(run(settings, Options(dry_run=True, offline=True))),
        "other branch": seen(run(settings, Options(branch="other"))),
        "whole": seen(run(settings, Options(yes=True, full=True), None, transport=transport)),
        "creates": transport.creates(),
        "no repository": seen(run(load_settings(repo="owner/absent"), Options(Mode.PULL))),
    }


CALLABLES = (load_settings, plan, apply, run, Workspace, Options, Report, Entry, BugHandler)
results = {
    "data": use_the_data(),
    "handler": use_the_handler(),
    "settings": use_the_settings(),
    "model": use_the_settings_as_a_model(),
    "workspace": use_a_workspace(),
    "run": use_run(),
}
output = {
    "package": gitea_sync.__file__,
    "names": list(globals()),
    "signatures": {function.__name__: parameters(function) for function in CALLABLES},
    "results": results,
}
print(json.dumps(output, default=str))
