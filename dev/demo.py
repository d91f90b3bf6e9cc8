"""Walk through gitea-sync on a throwaway Gitea: `make demo`."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from dev import server

SEEDS = Path(__file__).parent.parent / "seeds"


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with server.running() as gitea, tempfile.TemporaryDirectory(prefix="gitea-sync-") as scratch:
        project, repo = Path(scratch) / "project", gitea.add_repo("stash")
        shutil.copytree(SEEDS, project / "bugs")
        token_file = Path(scratch) / "token"
        token_file.write_text(gitea.token())
        settings = {"GITEA_SYNC_URL": gitea.url, "GITEA_SYNC_REPO": repo}
        settings["XDG_STATE_HOME"] = str(Path(scratch) / "state")
        env = {k: v for k, v in os.environ.items() if not k.startswith(("GITEA_", "GIT_"))}
        env |= {**settings, "PAGER": "", "GITEA_SYNC_TOKEN": token_file.read_text()}

        def git(*arguments: str) -> None:
            identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.com"]
            command = ["git", "--no-pager", *identity, "-c", "commit.gpgsign=false", *arguments]
            subprocess.run(command, cwd=project, env=env, check=True)

        def show(why: str, command: str) -> None:
            print(f"\n# {why}\n$ gitea-sync {command}", flush=True)
            program = [sys.executable, "-m", "gitea_sync", *shlex.split(command)]
            subprocess.run(program, cwd=project, env=env, check=True)

        git("init", "--quiet")
        git("add", ".")
        git("commit", "--quiet", "--message", "Add the bugs")
        show("What is open? This needs no server.", "list")
        show("Is this fault known?", "search --limit 3 prune hangs waiting for a lease")
        show("Eight bug files, and an empty repository.", "status")
        show("Give each bug an issue.", "push")
        git("commit", "--quiet", "--all", "--message", "Link the bugs")

        print("\n# On Gitea, a teammate closes #7 (bug-21) and labels #6 (bug-18) `help wanted`.")
        gitea.add_user("teammate")
        gitea.call("PUT", f"/repos/{repo}/collaborators/teammate", {"permission": "write"})
        label = {"name": "help wanted", "color": "128a0c"}
        label_id = gitea.call("POST", f"/repos/{repo}/labels", label, user="teammate")["id"]
        gitea.call("PATCH", f"/repos/{repo}/issues/7", {"state": "closed"}, user="teammate")
        gitea.call(
            "POST", f"/repos/{repo}/issues/6/labels", {"labels": [label_id]}, user="teammate"
        )
        show("Both changes are seen.", "status")
        show("Bring them into the files.", "pull")
        print("\n# Only the lines that had to change have changed.\n$ git diff", flush=True)
        git("diff", "--unified=0")
        show("Who did that?", "activity")
        title = "a sleeping laptop keeps the repository lease"
        show("File a bug under the next free id.", f"new '{title}' --set severity=hang")
        show("It was known after all.", "close 24 --duplicate-of 12")

        if sys.stdin.isatty() and sys.stdout.isatty():
            variables = " ".join(f"{name}={value}" for name, value in settings.items())
            program = Path(sys.executable).with_name("gitea-sync")
            print(f"\nBrowse {gitea.url}/{repo}/issues as `teammate`, password {gitea.password}.")
            print(f"To try more, in another terminal:\n  export {variables}")
            print(f"  {program} -C {project} sync --token-file {token_file}")
            input("Press Enter to stop the server and remove it all. ")


if __name__ == "__main__":
    try:
        main()
    except (KeyboardInterrupt, EOFError):
        print()
    except (RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"demo: {error}")
