"""Bug files for tests."""

import json

from gitea_sync.files import bugfile

TEXT = """\
## Description
The worker stops answering.

## Steps
- [ ] start the worker
- [ ] send a job

## Fix
None yet."""


def source(number=1, title=None, text=TEXT, **fields):
    values = {"id": f"bug-{number}", "status": "open", **fields}
    lines = [f"{k}: {json.dumps(v, ensure_ascii=False)}\n" for k, v in values.items()]
    title = title or f"bug-{number}: worker {number} hangs"
    return f"---\n{''.join(lines)}---\n\n# {title}\n\n{text}\n"


def parse(text, name="bug-1.md"):
    return bugfile.read(name, text if isinstance(text, bytes) else text.encode())


def without_keys(text):
    return "".join(line for line in text.splitlines(True) if not line.startswith("gitea_"))


def changed_lines(before, after):
    """The lines that are new, but for sync keys."""
    old = before.splitlines()
    return [line for line in without_keys(after).splitlines() if line not in old]
