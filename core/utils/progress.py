"""Progress callbacks, and a parallel map that reports to one."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

type ProgressCallback = Callable[[str, int, int], None]  # description, completed count, total count

MAX_THREAD_COUNT = 4  # the Python code between kernels holds the GIL, so more threads gain nothing


def ignore_progress(description: str, completed_count: int, total_count: int) -> None:
    """Discard a progress report. This is the default `ProgressCallback`."""


def map_in_threads[Item, Result](
    description: str, function: Callable[[Item], Result], items: Sequence[Item], progress: ProgressCallback
) -> Iterator[Result]:
    """Yield `function(item)` for each item, in order, from a thread pool.

    `progress` is called with `description` in the consumer's thread, at the start and after each result.
    An exception, or closing the iterator, cancels the calls that have not started.
    """
    executor = ThreadPoolExecutor(min(os.process_cpu_count() or 1, MAX_THREAD_COUNT))
    try:
        progress(description, 0, len(items))
        for completed_count, result in enumerate(executor.map(function, items), 1):
            yield result
            progress(description, completed_count, len(items))
    finally:
        executor.shutdown(cancel_futures=True)
