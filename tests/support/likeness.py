"""Compare what the release gave with what today's code gives, which may have more keys."""

import json
import re

PROSE = ("message", "error", "notes", "warnings", "waiting")


def cut_to(old, new):
    """`new` without the keys that `old` lacks, at any depth, so that the two can be compared."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(cut_to, old, new), *new[len(old) :]]
    return new


def comparable(text, clone):
    """JSON without times, the clone's own names, or sentences, which may be reworded."""

    def without_sentences(found):
        kinds = {key: type(found[key]).__name__ for key in PROSE if key in found}
        return found | kinds

    text = text.replace(str(clone.root.resolve()), "ROOT")
    text = text.replace(clone.env["GITEA_SYNC_REPO"], "REPO")
    text = re.sub(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", "TIME", text)
    return json.loads(text, object_hook=without_sentences)
