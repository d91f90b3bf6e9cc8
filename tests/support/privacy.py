"""Made-up secrets, and the hold that keeps something private."""

import re
import shlex

from dev.secret_score import filled

SECRET = filled("«a14»")
LEAK, OTHER_LEAK = f"DB_PASS={SECRET}", f"DB_PASS={SECRET[::-1]}"
COPY = "comments/bug-1.md"


def remedy(message):
    return shlex.split(re.search(r"`gitea-sync ([^`]*)`", message)[1])


def held(clone, bug_id="bug-1", *flags):
    """The message of a sync that holds this bug."""
    result = clone.json("sync", *flags, code=3)
    assert SECRET not in result.out + result.err and result.bug(bug_id)["state"] == "invalid"
    return result.bug(bug_id)["message"]
