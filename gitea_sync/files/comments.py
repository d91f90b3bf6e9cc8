"""Read-only copies of an issue's comments, quoted so that they are plainly others' words."""

from collections.abc import Sequence

from gitea_sync.core.issue import Comment
from gitea_sync.core.record import clean_text, digest
from gitea_sync.files.folder import COMMENTS, safe_stem

NOTICE = "<!-- Copied from Gitea by gitea-sync. Edits here are overwritten. -->"


def copy_name(bug_id: str) -> str:
    stem = safe_stem(bug_id)
    return f"{COMMENTS}/{stem}.md" if stem == bug_id else f"{COMMENTS}/{stem}-{digest(bug_id)}.md"


def copy_of(bug_id: str, comments: Sequence[Comment]) -> bytes:
    parts = [NOTICE, f"# Comments on {bug_id}"]
    for comment in comments:
        when = comment.created_at[:16].replace("T", " ")
        lines = clean_text(comment.body).split("\n")
        parts.append(f"## {comment.author}, [{when} UTC]({comment.url})")
        parts.append("\n".join(f"> {line}" if line else ">" for line in lines))
    return ("\n\n".join(parts) + "\n").encode()


def is_copy(data: bytes) -> bool:
    return data.startswith(NOTICE.encode())
