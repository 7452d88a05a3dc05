"""Request in parallel, with results in order and only a few items in memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def submitted_ahead(
    items: Iterable[Item], submit: Callable[[Item], "Future[Answer]"], ahead: int
) -> Iterator[tuple[Item, "Future[Answer]"]]:
    """Each item with its future, while the next `ahead` are already under way."""
    waiting: deque[tuple[Item, Future[Answer]]] = deque()
    try:
        for item in items:
            waiting.append((item, submit(item)))
            if len(waiting) > ahead:
                yield waiting.popleft()
        while waiting:
            yield waiting.popleft()
    finally:
        for _, future in waiting:
            future.cancel()
