"""Follow the repository's comments in the local state."""

from gitea_sync.sync.context import Run
from gitea_sync.sync.cursor import safe_since

FEW = 100


def refresh(run: Run) -> None:
    """One request on an idle run.

    Only a whole listing shows a deletion. While comments are few, each run lists them all;
    beyond that, a deletion shows when its issue is next listed, within a day at the latest.
    """
    api, store, mirror = run.connection.api, run.connection.store, run.mirror
    since, total = store.notes.comments_cursor.get()
    counted = sum(summary.comments for summary in mirror.summaries.values())
    if since is None or mirror.listed_in_full:
        total = len(listed := api.comments())
        store.comments.replace_all(listed)
    elif max(total, counted) <= FEW:
        total = len(listed := api.comments_at_once())
        store.comments.replace_all(listed)
    else:
        store.comments.update(api.comments_at_once(since))
        held = store.comments.counts()
        for number, summary in list(mirror.summaries.items()):
            if summary.comments != held.get(number, 0):
                store.comments.replace_on(number, listed := api.comments_on(number))
                mirror.update([summary._replace(comments=len(listed))])
    store.notes.comments_cursor.set((safe_since(mirror.latest, run.now), total))
