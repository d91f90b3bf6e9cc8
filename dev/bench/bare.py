"""Baselines: the same requests, one after another, from a script that does nothing else."""

import json
import os
import sys

import httpx


def main(job: str, repo: str, creates: str = "") -> None:
    url = f"{os.environ['GITEA_SYNC_URL']}/api/v1/repos/{repo}/issues"
    headers = {"Authorization": f"token {os.environ['GITEA_SYNC_TOKEN']}"}
    with httpx.Client(headers=headers, timeout=60, trust_env=False) as client:
        if job == "list":
            query, page = {"state": "all", "type": "issues", "limit": "50"}, 1
            while client.get(url, params={**query, "page": str(page)}).raise_for_status().json():
                page += 1
        else:
            with open(creates) as lines:
                for line in lines:
                    client.post(url, json=json.loads(line)).raise_for_status()


if __name__ == "__main__":
    main(*sys.argv[1:])
