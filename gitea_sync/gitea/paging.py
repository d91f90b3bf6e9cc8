"""Walk a listing that Gitea pages by offset while people add and delete its items."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gitea_sync.errors import ServerError
from gitea_sync.gitea.client import Client, Reply
from gitea_sync.gitea.failures import not_the_api

PAGE_SIZE = 50
_PAGES_AT_ONCE = 3
_WALKS = 3


def pages(
    client: Client, path: str, query: Mapping[str, str], *, anonymous: bool = False
) -> Iterator[list[Any]]:
    """Every item once or more. A walk that may have skipped one is repeated, or fails."""

    def page(number: int) -> Reply:
        reply = client.get(path, {**query, "page": number, "limit": PAGE_SIZE}, anonymous=anonymous)
        reply = Reply(reply.data or [], reply.total, reply.date)
        if not isinstance(reply.data, list) or not all(
            isinstance(item, dict) and "id" in item for item in reply.data
        ):
            raise not_the_api(client.url)
        return reply

    for _ in range(_WALKS):
        seen, totals = set(), []
        for reply in _walk(page):
            seen |= {item["id"] for item in reply.data}
            totals.append(reply.total or 0)
            yield reply.data
        # A create repeats an item and does no harm; a delete makes the walk skip a live one.
        if totals == sorted(totals) and len(seen) >= totals[0]:
            return
    raise ServerError(f"the listing of {path} stays incomplete; the next run tries again")


def _walk(page: Callable[[int], Reply]) -> Iterator[Reply]:
    """The server may cap a page below what was asked, so the first page tells the size."""
    reply, done = page(1), 1
    size = len(reply.data)
    yield reply
    while reply.data and (reply.total is None or done * size < reply.total):
        last = done + 1 if reply.total is None else -(-reply.total // size)
        for reply in _fetched(page, range(done + 1, last + 1)):
            yield reply
        done = last


def _fetched(page: Callable[[int], Reply], numbers: range) -> Iterator[Reply]:
    with ThreadPoolExecutor(_PAGES_AT_ONCE) as pool:
        ahead = [pool.submit(page, number) for number in numbers[:_PAGES_AT_ONCE]]
        for number in numbers:
            reply = ahead.pop(0).result()
            if number + _PAGES_AT_ONCE in numbers:
                ahead.append(pool.submit(page, number + _PAGES_AT_ONCE))
            yield reply
