"""Settings for glibc's allocator that keep the heap from growing over a long session."""

import ctypes
import sys

from PySide6.QtCore import QObject, QTimer

TRIM_INTERVAL_MS = 5000
M_ARENA_MAX = -8  # the `mallopt` parameter, from malloc.h


def limit_heap_growth(parent: QObject) -> None:
    """Use a single arena, and return free memory to the system periodically while `parent` exists.

    Call it before starting threads: each would get an arena that stays at its peak size.
    """
    libc = ctypes.CDLL(None) if sys.platform == "linux" else None
    if libc and hasattr(libc, "malloc_trim"):
        libc.mallopt(M_ARENA_MAX, 1)
        timer = QTimer(parent, interval=TRIM_INTERVAL_MS)
        timer.timeout.connect(lambda: libc.malloc_trim(0))
        timer.start()
