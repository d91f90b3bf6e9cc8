"""Where the local state lives. All clones of one repository on a machine share it."""

import re
from pathlib import Path

from gitea_sync.core.record import digest
from gitea_sync.home import state_folder


def state_path(url: str, repo: str) -> Path:
    """The caches. The run log and the lock stand beside them, with other suffixes."""
    name = re.sub(r"[^\w.-]+", "-", f"{url.partition('://')[2]}/{repo}".lower())[:100]
    return state_folder() / f"{name}-{digest(f'{url}/{repo.lower()}')}.sqlite"


def log_path(state: Path) -> Path:
    return state.with_suffix(".runs")
