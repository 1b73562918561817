"""Compilation and loading of the Numba kernels, without blocking the window."""

import threading
from functools import cache

from shapescope.app.runtime.executors import JobCancelled
from shapescope.core import warmup

_LOAD_LOCK = threading.Lock()


class KernelLoader:
    """Starts subprocesses that compile the kernels missing from Numba's cache, and loads them on demand."""

    def __init__(self) -> None:
        self._compiler_processes = warmup.start_compiling()
        self._is_stopped = False

    @property
    def is_compiling(self) -> bool:
        return any(process.poll() is None for process in self._compiler_processes)

    def format_progress(self, *, for_labels: bool = False) -> str:
        """Describe the progress of compilation, or return "" if it is complete.

        With `for_labels`, only the kernels that are needed to label a shape count.
        """
        if not self.is_compiling:
            return ""
        steps = warmup.LABEL_STEPS if for_labels else warmup.STEPS
        compiled_count = warmup.count_compiled_steps(steps)
        if compiled_count == len(steps):
            return ""
        return f"Getting ready, only this once: step {compiled_count + 1} of {len(steps)}"

    def load(self) -> None:
        """Block until every kernel is compiled and loaded. Do not call it on the GUI thread."""
        for process in self._compiler_processes:
            process.wait()
        if self._is_stopped:
            raise JobCancelled
        with _LOAD_LOCK:
            _load_kernels_once()

    def stop(self) -> None:
        """Kill the compiler processes. `load` then raises `JobCancelled`."""
        self._is_stopped = True
        for process in self._compiler_processes:
            process.kill()
            process.wait()


@cache
def _load_kernels_once() -> None:
    warmup.run_steps()
