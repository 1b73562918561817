"""Garbage collector settings that avoid traversing the libraries' objects, none of which is garbage."""

import gc

DEFAULT_THRESHOLDS = gc.get_threshold()
STARTUP_THRESHOLD = 50_000  # allocations between collections


def defer_gc() -> None:
    """Make collections rare until `freeze_gc` is called."""
    gc.set_threshold(STARTUP_THRESHOLD)


def freeze_gc() -> None:
    """Exclude all existing objects from collection, and restore the default thresholds.

    Call it once the libraries have loaded: traversing their objects would pause every thread for 0.1 s.
    """
    gc.freeze()
    gc.set_threshold(*DEFAULT_THRESHOLDS)
