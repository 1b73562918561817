"""Run `shapescope SOURCE` with timing output, for the `startup` benchmark.

    python instrumented_window.py SECONDS SOURCE

It prints when the window and the first label are painted. After that many more seconds it pauses the
video, and prints the longest time for which the window had not answered before that label.
"""

import builtins
import sys
import time
from itertools import pairwise

from shapescope.app.cli.entry_point import run_program


def show_instrumented(window: object) -> None:
    from PySide6.QtCore import QTimer

    ticks = []
    live = window.live
    timer = QTimer(window, interval=50, timeout=lambda: ticks.append(time.time()))

    def report_window() -> None:
        ticks.append(time.time())
        print(ticks[0], flush=True)
        timer.start()

    def report_label() -> None:
        if window.state.selected_object and timer.isActive():
            timer.stop()
            ticks.append(time.time())
            print(ticks[-1], flush=True)
            QTimer.singleShot(1000 * playing_seconds, pause_playback)

    def pause_playback() -> None:
        live.playback_bar.play_action.trigger()
        print(max(later - earlier for earlier, later in pairwise(ticks)), flush=True)

    def paint(event: object) -> None:
        paint_canvas(event)
        if not ticks:
            report_window()

    paint_canvas = live.canvas.paintEvent
    live.canvas.paintEvent = paint
    live.latency_meter.frame_measured.connect(report_label)
    window.setVisible(True)


def import_and_instrument(name: str, *arguments: object, **options: object) -> object:
    """Patch the window when the command imports it, since an earlier import would change the timing."""
    module = original_import(name, *arguments, **options)
    if name == "shapescope.app.window.main_window":
        module.MainWindow.show = show_instrumented
        builtins.__import__ = original_import
    return module


playing_seconds = int(sys.argv.pop(1))
original_import = builtins.__import__
builtins.__import__ = import_and_instrument
run_program()
