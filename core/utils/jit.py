"""Decorators that compile kernels with uniform Numba options, and import Numba only on the first call."""

import os
import threading
from collections.abc import Callable
from functools import cached_property, update_wrapper
from pathlib import Path
from typing import Any, cast

from platformdirs import user_cache_path

# The installation may be read-only, so machine code is stored in the user's cache directory.
CACHE_DIRECTORY = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("shapescope") / "kernels")
_DISPATCHER_LOCK = threading.Lock()


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a module-level function on its first call, to run without the GIL, and cache it on disk.

    A kernel takes positional arguments only. It may call only kernels of its own module, since Numba's
    cache does not detect changes in other files.
    """
    return cast(Function, _LazyKernel(function, fastmath_flags=set()))


def fastmath_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a `kernel` whose floating-point operations may be reordered, and so vectorised.

    No operand may be NaN.
    """
    return cast(Function, _LazyKernel(function, fastmath_flags={"reassoc", "contract", "nnan", "nsz"}))


class _LazyKernel:
    """A proxy for a Numba dispatcher.

    The first call replaces every proxy in the function's module with its dispatcher, since compiled code
    can call only dispatchers.
    """

    def __init__(self, function: Callable[..., Any], fastmath_flags: set[str]) -> None:
        self._function = function
        self._fastmath_flags = fastmath_flags
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> Any:
        return self._dispatcher(*arguments)

    @cached_property
    def _dispatcher(self) -> Callable[..., Any]:
        module_globals = self._function.__globals__
        with _DISPATCHER_LOCK:
            module_globals |= {
                name: value._create_dispatcher()
                for name, value in list(module_globals.items())
                if isinstance(value, _LazyKernel) and value._function.__globals__ is module_globals
            }
        return module_globals[self._function.__name__]

    def _create_dispatcher(self) -> Callable[..., Any]:
        import numba

        # Numba reads CACHE_DIR while decorating. It is restored for the calling program's own kernels.
        original_directory = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(CACHE_DIRECTORY)
        try:
            return numba.njit(
                self._function,
                nogil=True,
                cache=True,
                error_model="numpy",
                fastmath=self._fastmath_flags or False,
                no_cfunc_wrapper=True,  # no kernel is passed as a value, and it would slow compilation
            )
        finally:
            numba.config.CACHE_DIR = original_directory
