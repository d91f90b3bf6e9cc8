"""The product as it is installed, imported and documented."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import gitea_sync
from gitea_sync.cli import app
from gitea_sync.settings.validation import setting_names

ROOT = Path(__file__).parents[2]
# pip needs the developer's own index settings and cache, which the tests' home lacks.
REAL_ENVIRONMENT = dict(os.environ)
GROUP = typer.main.get_command(app)
COMMANDS = {name: GROUP.get_command(None, name) for name in GROUP.list_commands(None)}


def call(*command):
    done = subprocess.run(command, env=REAL_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.gitea
def test_a_clean_install_pushes_from_outside_the_checkout(tmp_path, clone, tracker):
    copy = tmp_path / "source"
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "gitea_sync", copy / "gitea_sync", ignore=caches)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, copy)
    for command in ("init --quiet", "add .", "commit --quiet --message source"):
        subprocess.run(["git", *command.split()], cwd=copy, check=True)
    call(sys.executable, "-m", "build", "--wheel", "--outdir", "dist", copy)
    (wheel,) = (tmp_path / "dist").iterdir()
    # To install from git, pip builds a wheel. It is the same one, so one install stands for both.
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", f"git+{copy.as_uri()}")
    assert (tmp_path / wheel.name).read_bytes() == wheel.read_bytes()
    call(sys.executable, "-m", "venv", "--without-pip", "clean")
    pip = [sys.executable, "-m", "pip", "--python", "clean/bin/python"]
    call(*pip, "install", "--no-compile", wheel)

    clone.add(1)
    program = tmp_path / "clean" / "bin" / "gitea-sync"
    subprocess.run([program, "push"], cwd=clone.root, env={**os.environ, **clone.env}, check=True)
    assert len(tracker.issues()) == 1
    assert b"gitea-sync search" in subprocess.check_output([program, "guide"], cwd=clone.root)
    assert list((tmp_path / "clean").glob("lib/*/site-packages/gitea_sync/py.typed"))


def test_the_python_api(clone, tracker, monkeypatch):
    for name, value in clone.env.items():
        monkeypatch.setenv(name, value)
    clone.add(1)
    settings = gitea_sync.load_settings(cwd=clone.root)
    with gitea_sync.Workspace(settings) as workspace:
        plan = gitea_sync.plan(workspace, gitea_sync.Options(gitea_sync.Mode.PUSH))
        assert [bug.planned for bug in plan.report.bugs] == [gitea_sync.Action.CREATED]
        assert tracker.issues() == []
        assert gitea_sync.apply(workspace, plan).bugs[0].issue == 1
    assert gitea_sync.run(settings, gitea_sync.Options()).counts == {"in_sync": 1}


def test_every_module_imports_without_posix_modules():
    script = """
import importlib, pkgutil, sys, filelock, getpass, subprocess, gitea_sync
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "termios", "resource", "pty"]))
for module in pkgutil.walk_packages(gitea_sync.__path__, "gitea_sync."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
"""
    call(sys.executable, "-c", script)


def section(heading):
    parts = re.split(r"(?m)^#+ (.+)$", (ROOT / "docs" / "reference.md").read_text())
    return parts[parts.index(heading) + 1]


def rows(text):
    """The cells of a table, below its head."""
    lines = [line for line in text.splitlines() if line.startswith("|")]
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in lines[2:]]


def commands_in(text):
    return re.findall(r"`([a-z][\w-]*)", text)


def flags_in(text):
    return set(re.findall(r"`(--?[a-zA-Z][\w-]*)", text))


def test_the_manual_has_the_real_commands_and_flags():
    text = section("Flags")
    common = flags_in(text.strip().split("\n\n")[0])
    documented = {
        name: set(common) for usage, _ in rows(section("Commands")) for name in commands_in(usage)
    }
    names = []
    for commands, flags, _ in rows(text):
        names = commands_in(commands) or names
        for name in names:
            documented[name] |= flags_in(flags)
    real = {
        name: {flag for p in command.params for flag in p.opts if flag.startswith("-")}
        for name, command in COMMANDS.items()
    }
    assert documented == real


def test_the_manual_has_the_real_settings():
    table = section("Settings")
    assert re.findall(r"(?m)^\| `([\w.]+)`", table) == setting_names()


@pytest.mark.parametrize("name", COMMANDS)
def test_each_help_has_an_example(name):
    assert re.search(rf"Example:\n.*gitea-sync {name}", COMMANDS[name].help)


def test_every_link_of_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.+)$", page.read_text())
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    dead = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / (path or page.name)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{page.name}: {path}#{anchor}")
    assert dead == []
