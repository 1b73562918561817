"""The scheduling priority of this process."""

import ctypes
import os
import sys

NICENESS_INCREMENT = 10
BELOW_NORMAL_PRIORITY_CLASS = 0x4000  # of Windows
CURRENT_PROCESS_HANDLE = ctypes.c_void_p(-1)  # the constant that `GetCurrentProcess` returns


def lower_process_priority() -> None:
    if sys.platform == "win32":
        ctypes.windll.kernel32.SetPriorityClass(CURRENT_PROCESS_HANDLE, BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS_INCREMENT)
