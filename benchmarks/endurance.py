"""A long demo in the real window.

    python benchmarks/endurance.py VIDEO [--minutes 20] [--closings 12]

First it starts the command again and again, closes it at a random moment, and times its end. Then it switches
sources, models, modes and workspaces throughout, and prints memory and threads each round. Needs Linux.
"""

import argparse
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from speed.timing import read_process_status, use_temporary_home

from shapescope.app.inspect.renderer import STEPS
from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model
from shapescope.core.model.model import PRETRAINED_MODELS
from shapescope.core.segmentation.options import Mode
from shapescope.core.sources.registry import DemoSpec, PathSpec

STEP_INTERVAL_MS = 500
WARM_UP_MINUTES = 2
COMPARED_MINUTES = 3  # the median memory of the first and the last such interval is compared


def iterate_demo_steps(window: MainWindow, video: Path) -> Iterator[bool]:
    """Perform one action for each item, without end. True ends a round, which restores the window's state."""
    live = window.live
    rng = np.random.default_rng(0)
    while True:
        for name, source in zip(
            PRETRAINED_MODELS, (PathSpec(video), PathSpec(video), DemoSpec(), PathSpec(video)), strict=True
        ):
            window.model_actions.open_model(name)
            window.state.set_source(source)
            for mode in (Mode.THRESHOLD, Mode.SKIN, Mode.COLOUR, Mode.BACKGROUND, Mode.AUTO):
                window.state.update_segmentation(mode=mode)
                live.ranking_panel.keep_running_action.trigger()
                yield False
            window.switch_workspace(window.teach)
            for is_recording in (True, True, False, False, False, False):
                window.teach.record_button.set_recording(is_recording)
                yield False
            window.switch_workspace(window.draw)
            yield False
            canvas = window.draw.canvas
            positions = [QPoint(*position) for position in rng.integers(200, 600, (12, 2)).tolist()]
            QTest.mousePress(canvas, Qt.MouseButton.LeftButton, pos=positions[0])
            for position in positions:
                QTest.mouseMove(canvas, position)
            QTest.mouseRelease(canvas, Qt.MouseButton.LeftButton, pos=positions[-1])
            yield False
            window.draw.inspect_action.trigger()
            for step in STEPS:
                window.inspect.set_step(step)
                yield False
            window.draw.tool_panel.clear_action.trigger()
            while window.model_store.history.undo_stack:
                window.model_store.undo()
            window.switch_workspace(live)
        yield True


def run_long_demo(video: Path, minutes: float) -> None:
    application = QApplication([])
    window = MainWindow(Model.load(), video)
    window.show()
    start = time.monotonic()
    steps = iterate_demo_steps(window, video)
    rounds = []
    exceptions = []
    readings = []
    sys.excepthook = lambda *exception_info: (
        exceptions.append(exception_info) or sys.__excepthook__(*exception_info)
    )

    def run_next_step() -> None:
        readings.append(((time.monotonic() - start) / 60, read_process_status()[0]))
        if exceptions:
            application.exit()
        elif next(steps):
            rounds.append(((time.monotonic() - start) / 60, *read_process_status()))
            print("{:5.1f} min  {:6.1f} MB  {} threads".format(*rounds[-1]), flush=True)
            if rounds[-1][0] >= minutes:
                window.close()

    timer = QTimer(interval=STEP_INTERVAL_MS, timeout=run_next_step)
    timer.start()
    application.exec()
    if exceptions:
        sys.exit(f"Stopped by an unexpected error after {readings[-1][0]:.1f} minutes.")
    warm_rounds = [entry for entry in rounds if entry[0] >= WARM_UP_MINUTES]
    times, megabytes = np.transpose(readings)
    intervals = (
        (times >= WARM_UP_MINUTES) & (times < WARM_UP_MINUTES + COMPARED_MINUTES),
        times > times[-1] - COMPARED_MINUTES,
    )
    first, last = (np.median(megabytes[interval]) for interval in intervals)
    print(f"Memory: {first:.0f} MB at first, {last:.0f} MB at the end: {last / first - 1:+.1%}")
    print(f"Threads: {warm_rounds[0][2]}, then {warm_rounds[-1][2]}")


def time_closings(video: Path, count: int) -> None:
    """Time the exit after SIGINT, which closes the window as its close button does."""
    seconds = []
    for delay in np.random.default_rng(0).uniform(1, 7, count):
        with subprocess.Popen(["shapescope", video], stderr=subprocess.PIPE) as process:
            time.sleep(delay)
            start = time.perf_counter()
            process.send_signal(signal.SIGINT)
            errors = process.communicate(timeout=20)[1]
        seconds.append(time.perf_counter() - start)
        print(f"at {delay:.1f} s: {seconds[-1]:.2f} s, status {process.returncode} {errors.decode()}")
    print(f"Closing: {statistics.median(seconds):.2f} s, and {max(seconds):.2f} s at most")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--closings", type=int, default=12)
    arguments = parser.parse_args()
    with use_temporary_home():
        if arguments.closings:
            time_closings(arguments.video, arguments.closings)
        if arguments.minutes:
            run_long_demo(arguments.video, arguments.minutes)


if __name__ == "__main__":
    main()
