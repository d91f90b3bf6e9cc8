"""`schedule`: the text of a job that runs `sync`. None of them holds the token."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from gitea_sync.errors import UsageError
from gitea_sync.git.checkout import Checkout
from gitea_sync.git.remote import GitRemote
from gitea_sync.operations.inputs import Sources
from gitea_sync.report import Report, Result
from gitea_sync.settings.credentials import stored_token
from gitea_sync.settings.declared import ENV_PREFIX, Settings
from gitea_sync.sync.options import Options

# A scheduled run must find the same token, certificates, state and lock as this shell does.
_INHERITED = (
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "GIT_CONFIG_GLOBAL",
    "NO_PROXY",
    "no_proxy",
)
_PROXIES = ("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
_CRONS_PATH = ("/usr/bin", "/bin")
_GIVEN_AS_FLAGS = tuple(ENV_PREFIX + name for name in ("TOKEN", "URL", "REPO", "DIR"))
_WORKFLOW_FOLDERS = (".forgejo/workflows", ".gitea/workflows", ".github/workflows")
_NEEDS_A_BRANCH = "needs the bug folder to be on a git branch; pass --branch"

_UNITS = """\
# ~/.config/systemd/user/{name}.service
[Unit]
Description=Sync bug files with {repo}

[Service]
Type=oneshot
{environment}ExecStart={command}
SuccessExitStatus=75

# ~/.config/systemd/user/{name}.timer
[Unit]
Description=Sync bug files with {repo} regularly

[Timer]
OnCalendar={calendar}

[Install]
WantedBy=timers.target

# Then: systemctl --user enable --now {name}.timer
# And, so that it also runs while you are logged out: loginctl enable-linger"""

_WORKFLOW = """\
# {folder}/gitea-sync.yml
# In the repository's Actions settings, add the secret SYNC_TOKEN (a token with the scopes
# write:issue and write:repository, whose user may push to the branch) and the variable
# SYNC_PACKAGE (the git URL that pip installs gitea-sync from).
name: gitea-sync
on:
  schedule:
    - cron: "{times}"
  workflow_dispatch:
concurrency:
  group: gitea-sync
jobs:
  sync:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          ref: {branch}
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pip install "$SYNC_PACKAGE"
        env:
          SYNC_PACKAGE: ${{{{ vars.SYNC_PACKAGE }}}}
      - run: |
          git remote set-url origin {address}
          {command}
        env:
          GITEA_SYNC_TOKEN: ${{{{ secrets.SYNC_TOKEN }}}}"""


def schedule(sources: Sources, scheduler: str, minutes: int, job: Options) -> Result[str]:
    """`scheduler` is `cron`, `systemd` or `actions`."""
    with Result[str]("schedule", key="text") as result:
        settings = sources.settings()
        settings.require_server()
        if 60 % minutes:
            raise UsageError("--every must divide an hour evenly, as 5, 15 and 30 do")
        checkout = Checkout.around(settings.dir)
        branch = job.branch or (settings.branch or checkout.branch() if checkout else "")
        flags = ["sync", "--quiet", "--remind", "24", *(["--branch", branch] if branch else [])]
        times = "0 * * * *" if minutes == 60 else f"*/{minutes} * * * *"
        if scheduler == "actions":
            result.value = _workflow(settings, flags, branch, times)
            return result

        if job.upstream:
            if not (checkout and branch):
                raise UsageError(f"--upstream {_NEEDS_A_BRANCH}")
            GitRemote.require(checkout, branch, None)
        flags += ["--upstream"] if job.upstream else ["--commit"] if job.commit else []
        flags += _settings_flags(sources, settings)
        script = Path(sys.executable).with_name("gitea-sync")
        program = [str(script)] if script.exists() else [sys.executable, "-m", "gitea_sync"]
        command = [*program, "-C", str(settings.root), *flags]
        env = list(_environment(result))
        if not all(word.isprintable() for word in (*command, *env)):
            raise UsageError("a path or a setting has a line break, which no scheduler can hold")
        if not (settings.token_file or stored_token(settings.url)):
            result.warn("a scheduled run will find no token; save one with `gitea-sync init`")
        if scheduler == "cron":
            words = shlex.join([*(["env", *env] if env else []), *command])
            result.value = f"{times} " + words.replace("%", r"\%")
        else:
            result.value = _UNITS.format(
                name="gitea-sync-" + re.sub(r"[^\w.-]", "-", settings.repo),
                repo=settings.repo,
                environment="".join(f"Environment={_systemd_word(pair)}\n" for pair in env),
                command=" ".join(_systemd_word(word).replace("$", "$$") for word in command),
                calendar="hourly" if minutes == 60 else f"*:0/{minutes}",
            )
    return result


def _workflow(settings: Settings, flags: list[str], branch: str, times: str) -> str:
    if not branch or not settings.dir.is_relative_to(settings.root):
        raise UsageError(f"a workflow {_NEEDS_A_BRANCH}")
    command = ["gitea-sync", *flags, "--upstream", "--url", settings.url, "--repo", settings.repo]
    command += ["--dir", settings.dir.relative_to(settings.root).as_posix()]
    if settings.file and settings.file.parent != settings.root:
        command += ["--config", os.path.relpath(settings.file, settings.root)]
    # Gitea reads only the first of these that exists, so a new one would turn the other off.
    in_use = (name for name in _WORKFLOW_FOLDERS if any((settings.root / name).glob("*")))
    return _WORKFLOW.format(
        folder=next(in_use, ".gitea/workflows"),
        times=times,
        branch=json.dumps(branch),
        # A runner may know the server by another address, to which the token would not be sent.
        address=shlex.quote(f"{settings.url}/{settings.repo}.git"),
        command=shlex.join(command),
    )


def _settings_flags(sources: Sources, settings: Settings) -> list[str]:
    """What this shell knows and the config does not."""
    flags = ["--config", str(settings.file)] if settings.file else []
    for name in ("url", "repo", "dir"):
        if getattr(sources, name) or os.environ.get(ENV_PREFIX + name.upper()):
            flags += [f"--{name}", str(getattr(settings, name))]
    return flags + (["--token-file", str(settings.token_file)] if settings.token_file else [])


def _environment(report: Report) -> Iterator[str]:
    for name, value in sorted(os.environ.items()):
        is_setting = name.startswith(ENV_PREFIX) and not name.startswith(_GIVEN_AS_FLAGS)
        if value and (is_setting or name in _INHERITED):
            yield f"{name}={value}"
        elif value and name.upper() in _PROXIES:
            # Others can read a job's command line, so a proxy's credentials are left out.
            if (bare := re.sub(r"^(\w+://)?.*@", r"\1", value)) != value:
                report.warn(f"the credentials in {name} are left out; the job may need them")
            yield f"{name}={bare}"
    # A scheduler would find another git than this shell's, or none.
    git = shutil.which("git")
    if git and (folder := os.path.dirname(os.path.abspath(git))) not in _CRONS_PATH:
        yield "PATH=" + os.pathsep.join([folder, *_CRONS_PATH])


def _systemd_word(word: str) -> str:
    plain = re.fullmatch(r"[\w./:=@+-]+", word)
    return word if plain else json.dumps(word, ensure_ascii=False).replace("%", "%%")
