"""Qt start-up, with an error message instead of Qt's abort when a display or a library is missing.

Qt is imported only inside these functions, so that the other commands work without it.
"""

import ctypes
import os
import platform
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from shapescope.core import ShapescopeError

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

DEBIAN_PACKAGES = (
    "libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 "
    "libxcb-keysyms1 libxcb-shape0"
)
NO_DISPLAY_MESSAGE = (
    "There is no display to open the window on: start it from a desktop, or use `shapescope classify`."
)


def start_qt_offscreen() -> None:
    """Start Qt for painting into images, which needs no display."""
    start_qt(["-platform", "offscreen"] if sys.platform == "linux" else [])


def start_qt(arguments: list[str]) -> QApplication:
    """Return the existing `QApplication`, or create one with Qt's command-line `arguments`."""
    try:
        from PySide6.QtCore import QtMsgType, qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise ShapescopeError(_format_missing_library(error)) from None
    existing_application = QApplication.instance()
    if isinstance(existing_application, QApplication):
        return existing_application

    def exit_on_fatal_message(message_type: QtMsgType, *_: object) -> None:
        if message_type == QtMsgType.QtFatalMsg:
            print(f"shapescope: {_diagnose_startup_failure()}", file=sys.stderr, flush=True)
            os._exit(1)  # Qt aborts as soon as this handler returns

    qInstallMessageHandler(exit_on_fatal_message)
    application = QApplication(["shapescope", *arguments])
    qInstallMessageHandler(None)
    return application


def _diagnose_startup_failure() -> str:
    from PySide6.QtCore import QLibraryInfo

    if platform_name := os.environ.get("QT_QPA_PLATFORM", "").removeprefix("xcb"):
        return f"Qt cannot start its {platform_name} platform: unset QT_QPA_PLATFORM."
    if os.environ.get("DISPLAY"):
        plugin_directory = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath))
        try:
            ctypes.CDLL(str(plugin_directory / "platforms" / "libqxcb.so"))
        except OSError as error:
            return _format_missing_library(error)
    return NO_DISPLAY_MESSAGE


def _format_missing_library(error: Exception) -> str:
    if sys.platform != "linux" or isinstance(error, ModuleNotFoundError):
        cause = str(error).partition("\n")[0]
        return f"Qt cannot be loaded ({cause}): run `pip install --force-reinstall PySide6-Essentials`."
    library = str(error).partition(":")[0]
    if _is_debian_derivative():
        return f"Qt cannot load {library}: run `sudo apt install {DEBIAN_PACKAGES}`."
    return f"Qt cannot load {library}: install the package of your distribution that provides it."


def _is_debian_derivative() -> bool:
    try:
        release = platform.freedesktop_os_release()
    except OSError:
        return False
    distribution_ids = {release["ID"], *release.get("ID_LIKE", "").split()}
    return not distribution_ids.isdisjoint({"debian", "ubuntu"})


if __name__ == "__main__":  # `shapescope doctor` probes Qt in a subprocess
    try:
        print(start_qt([]).platformName())
    except ShapescopeError as startup_error:
        sys.exit(str(startup_error))
