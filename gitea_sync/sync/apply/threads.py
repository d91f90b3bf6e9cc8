"""Do one job for many bugs, on a few threads where there are many requests to wait for."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from gitea_sync.sync.apply.shared import Shared

THREADS = 3
WORTH_THREADS = 8

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def side_by_side(
    shared: Shared, job: Callable[[_Item], _Result], items: Sequence[_Item], requests: int
) -> Iterator[_Result]:
    """The results in the order of `items`. `requests` is how many of them write to Gitea."""
    if requests < WORTH_THREADS:
        yield from map(job, items)
        return
    with ThreadPoolExecutor(THREADS) as pool:
        try:
            yield from pool.map(job, items)
        except BaseException:
            shared.failed.set()  # The workers finish the bugs in hand, and no more.
            raise
