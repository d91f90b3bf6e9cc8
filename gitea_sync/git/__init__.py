"""Git: the user's checkout, its remote, and the private clone of `sync --upstream`."""

from gitea_sync.git.addresses import Remote, parse_remote
from gitea_sync.git.checkout import Checkout

__all__ = ["Checkout", "Remote", "parse_remote"]
