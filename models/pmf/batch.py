"""Independent fits, or the parts of a large one, on every core."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]
_WORTH_A_CORE = 100_000
"""Cells. With fewer, waking a thread takes about as long as its work."""


def core_count(workers: int | None = None) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return workers or cores or 1


def in_parallel(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Result]:
    """`map` on threads, in order. The kernels release the interpreter lock."""
    from threadpoolctl import threadpool_limits

    items = list(items)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(core_count(workers)) as pool:
        for done, result in enumerate(pool.map(function, items), 1):
            yield result
            if progress:
                progress(done, len(items))


class Team:
    """Threads that share out `parts`, which hold so many `cells` in all. The caller's is one."""

    def __init__(self, parts: int, cells: int, workers: int) -> None:
        self.size = size = max(min(workers, parts, cells // _WORTH_A_CORE), 1)
        self._spans = list(pairwise(parts * n // size for n in range(size + 1)))
        # Its threads end when it is let go.
        self._pool = ThreadPoolExecutor(size - 1) if size > 1 else None

    def share(self, function: Callable[[int, int], object]) -> None:
        """Each calls `function` with its first part and the one after its last."""
        others = [self._pool.submit(function, *s) for s in self._spans[1:]] if self._pool else []
        function(*self._spans[0])
        for other in others:
            other.result()
