"""Git: the user's checkout, its remote, and the private clone of `sync --upstream`."""

from gitea_sync.git.addresses import Remote, parse_remote
from gitea_sync.git.checkout import Checkout
from gitea_sync.git.process import GitError

__all__ = ["Checkout", "GitError", "Remote", "parse_remote"]
