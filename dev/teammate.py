"""The sandbox's `teammate` command, which does through the API what one does in a browser."""

import argparse
import sys

import httpx


def main(repository: str, token: str, *arguments: str) -> None:
    parser = argparse.ArgumentParser("teammate", description="Act on an issue as the teammate.")
    parser.add_argument("action", choices=("label", "comment"))
    parser.add_argument("issue", type=int, help="the issue's number")
    parser.add_argument("text", help="the name of a label, or the comment")
    asked = parser.parse_args(arguments)

    headers = {"Authorization": f"token {token}"}
    with httpx.Client(base_url=repository, headers=headers, timeout=60, trust_env=False) as api:
        if asked.action == "comment":
            reply = api.post(f"/issues/{asked.issue}/comments", json={"body": asked.text})
        else:
            reply = api.post(f"/issues/{asked.issue}/labels", json={"labels": [asked.text]})
    if reply.is_error:
        sys.exit(f"teammate: Gitea answered {reply.status_code} for issue {asked.issue}")
    # Gitea passes over a label that it does not have.
    if asked.action == "label" and asked.text not in (label["name"] for label in reply.json()):
        sys.exit(f"teammate: the repository has no label {asked.text}")


if __name__ == "__main__":
    main(*sys.argv[1:])
