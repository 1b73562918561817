"""Starts the window. Qt is imported only then, so that the other commands work without it."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from shapescope.app.runtime.error_logging import report_error
from shapescope.app.runtime.qt_application import start_qt
from shapescope.app.runtime.termination import SIGNAL_EXIT_OFFSET, list_termination_signals
from shapescope.app.state.inspect_view_state import InspectViewState
from shapescope.core import Model
from shapescope.core.sources.registry import PathSpec, SourceSpec, open_source, parse_source

if TYPE_CHECKING:
    from shapescope.app.window.main_window import MainWindow

SIGNAL_POLL_INTERVAL_MS = 200


def open_window(
    source: str | None, load_model: Callable[[], Model], view_state: InspectViewState | None = None
) -> int:
    """Run the window until it is closed, and return the exit status.

    `source` is a camera index, a URL or a path, as for `parse_source`. A `view_state` is opened in Inspect.
    """
    executor = ThreadPoolExecutor(1)
    model_future = executor.submit(load_model)  # the model loads while Qt starts
    executor.shutdown(wait=False)
    spec = parse_source(source)
    _validate_file_source(spec)

    # Qt aborts if an exception interrupts its import.
    previous_handlers = {
        signal_number: signal.signal(signal_number, signal.SIG_DFL)
        for signal_number in (signal.SIGINT, *list_termination_signals())
    }
    application = start_qt([])
    from shapescope.app.window.main_window import MainWindow

    window = MainWindow(model_future.result(), None if source is None else spec)
    window.show()
    if view_state:
        window.switch_workspace(window.inspect)
        window.inspect.show_view_state(view_state)
    try:
        with _report_uncaught_errors(window):
            _install_signal_handlers(window)
            exit_status = application.exec()
        if window.isVisible():  # a termination signal has ended the event loop
            window.terminate()
        return exit_status
    finally:
        for signal_number, handler in previous_handlers.items():
            signal.signal(signal_number, handler)


def _validate_file_source(spec: SourceSpec) -> None:
    """Read one frame of a file, so that a bad path is reported in the terminal where it was typed."""
    if isinstance(spec, PathSpec) and not spec.path.is_dir():
        with open_source(spec) as source:
            source.read()


def _install_signal_handlers(window: MainWindow) -> None:
    """Make Ctrl-C close `window`, and a termination signal end every event loop, a dialog's included."""
    from PySide6.QtCore import QCoreApplication, QTimer

    def exit_event_loops(signal_number: int, _frame: object) -> None:
        QTimer.singleShot(0, lambda: QCoreApplication.exit(SIGNAL_EXIT_OFFSET + signal_number))

    for signal_number in list_termination_signals():
        signal.signal(signal_number, exit_event_loops)
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))
    # Python handles a signal only while it executes bytecode, which it never does in an idle window.
    poll_timer = QTimer(window, interval=SIGNAL_POLL_INTERVAL_MS)
    poll_timer.timeout.connect(lambda: None)
    poll_timer.start()


@contextmanager
def _report_uncaught_errors(window: MainWindow) -> Iterator[None]:
    """Log the uncaught exceptions of every thread, and show them in `window`."""

    def show_error(error: BaseException) -> None:
        window.failed.emit(report_error(error))

    previous_hook = sys.excepthook
    previous_thread_hook = threading.excepthook
    sys.excepthook = lambda _type, error, _traceback: show_error(error)
    threading.excepthook = lambda arguments: show_error(arguments.exc_value or Exception())
    try:
        yield
    finally:
        sys.excepthook = previous_hook
        threading.excepthook = previous_thread_hook
