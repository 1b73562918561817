"""An ordered, streaming map over worker processes. Threads gain little, since image decoding holds the GIL.

Unlike with `ProcessPoolExecutor`, the calling process computes results too, so the first one does not wait
for a worker's imports. A worker also exits when its parent process has died.
"""

import os
import signal
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from threading import Thread

from shapescope.core import ShapescopeError
from shapescope.core.utils.progress import ProgressCallback, map_in_threads

MIN_ITEMS_PER_PROCESS = 250  # fewer do not amortise a process's start-up
MAX_PROCESS_COUNT = 8


def map_in_processes[Item, Result](
    description: str,
    function: Callable[[Item], Result],
    items: Sequence[Item],
    progress: ProgressCallback,
    min_items_per_process: int | None = None,
) -> Generator[Result]:
    """Yield `function(item)` for each item in order. Closing the generator kills the workers.

    The items are assigned round-robin to this process, which has rank 0, and to its workers. A batch that
    is too small for two processes uses threads. `min_items_per_process` replaces `MIN_ITEMS_PER_PROCESS`.
    """
    amortised_count = len(items) // (min_items_per_process or MIN_ITEMS_PER_PROCESS)
    process_count = min(os.process_cpu_count() or 1, MAX_PROCESS_COUNT, amortised_count)
    if process_count < 2:
        yield from map_in_threads(description, function, items, progress)
        return
    with ExitStack() as exit_stack:
        connections = {
            rank: _start_worker(function, items[rank::process_count], exit_stack)
            for rank in range(1, process_count)
        }
        for index, item in enumerate(items):
            progress(description, index, len(items))
            rank = index % process_count
            if rank == 0:
                yield function(item)
            else:
                yield _receive_result(connections[rank])


def _start_worker(function: object, items: object, exit_stack: ExitStack) -> Connection:
    """Start a process that `exit_stack` will kill, and return the connection that delivers its results."""
    context = get_context("spawn")  # a fork would copy locks that other threads hold
    connection, worker_connection = context.Pipe()
    process = context.Process(target=_run_worker, args=(worker_connection,), daemon=True)
    # The worker inherits the ignored SIGINT. Otherwise Ctrl-C would end its imports with a traceback.
    previous_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    process.start()
    signal.signal(signal.SIGINT, previous_handler)
    worker_connection.close()
    exit_stack.callback(process.join)
    exit_stack.callback(process.kill)

    def send_job() -> None:
        with suppress(OSError):
            connection.send((function, items))

    Thread(target=send_job, daemon=True).start()  # sending blocks until the worker reads
    return connection


def _receive_result[Result](connection: Connection[object, Result]) -> Result:
    try:
        return connection.recv()
    except EOFError, OSError:
        raise ShapescopeError(
            "A worker process ended early: if no error is shown above, free some memory."
        ) from None


def _run_worker(connection: Connection) -> None:
    with suppress(EOFError, ConnectionError):  # the parent process has ended
        function, items = connection.recv()
        for item in items:
            connection.send(function(item))
