"""Compare what the release gave with what today's code gives, which may have more keys."""


def cut_to(old, new):
    """`new` without the keys that `old` lacks, at any depth, so that the two can be compared."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: cut_to(old[key], value) for key, value in new.items() if key in old}
    if isinstance(old, list) and isinstance(new, list):
        return [*map(cut_to, old, new), *new[len(old) :]]
    return new
