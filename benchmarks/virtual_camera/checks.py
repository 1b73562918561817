"""The checks that run inside the guest. Each starts with two webcams, at the indices 0 and 2."""

import json
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
import vivid
from PySide6.QtWidgets import QApplication
from vivid import Pattern

from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model, ShapescopeError
from shapescope.core.segmentation.options import Mode
from shapescope.core.sources import camera
from shapescope.core.sources.base import Frame, Source
from shapescope.core.sources.registry import CameraSpec, open_source

SMALL_RESOLUTION = camera.RESOLUTIONS[0]
FIRST_NAME = "vivid-000-vid-cap"
SECOND_NAME = "vivid-001-vid-cap"
PAUSE_SECONDS = 2  # long enough for the driver to fill every buffer
WAIT_TIMEOUT_SECONDS = 240
POLL_INTERVAL_SECONDS = 0.05
COMMAND = [sys.executable, "-c", "from shapescope.app.cli.entry_point import run_program; run_program()"]


def check_listing() -> None:
    cameras = [(listed.index, listed.name) for listed in camera.list_cameras()]
    assert cameras == [(0, FIRST_NAME), (2, SECOND_NAME)], cameras
    assert CameraSpec().find_camera().index == 0


def check_resolutions() -> None:
    for width, height in camera.RESOLUTIONS:
        with open_source(CameraSpec(0, (width, height))) as source:
            shape = source.read().image.shape
        assert shape == (height, width, 3), shape


def check_busy() -> None:
    with open_camera() as holder:
        holder.read()
        with expect_error("is busy"), open_camera() as source:
            source.read()
        holder.read()
    with open_camera() as source:
        source.read()


def check_constant_images() -> None:
    """Neither a blank image nor a frozen one ends the capture, and only the blank one is reported."""
    notices = []
    with camera.CameraSource(CameraSpec().find_camera(), SMALL_RESOLUTION, notices.append) as source:
        for pattern, expected_notices in [(Pattern.COLOUR_BARS, []), (Pattern.BLACK, [camera.BLANK_MESSAGE])]:
            vivid.show_pattern(0, pattern)
            deadline = time.monotonic() + 3 * camera.FROZEN_TIMEOUT_SECONDS
            while time.monotonic() < deadline:
                source.read()
            assert notices == expected_notices, notices


def check_pause() -> None:
    vivid.show_pattern(0, Pattern.RED)
    with open_camera() as source:
        assert is_red(source.read())
        time.sleep(PAUSE_SECONDS)
        vivid.show_pattern(0, Pattern.BLUE)
        assert not is_red(source.read())


def check_unplugging() -> None:
    with open_camera() as source:
        source.read()
        vivid.unplug_cameras()
        with expect_error("stopped sending"):
            source.read()
    assert camera.list_cameras() == []


def check_classify() -> None:
    """`classify --camera` names a square, reports a blank image, and fails when the camera is unplugged."""
    vivid.show_pattern(0, Pattern.BLACK, has_square=True)
    with start_classify() as process:
        labels = [shape["label"] for shape in json.loads(process.stdout.readline())["shapes"]]
        assert labels == ["square"], labels
        vivid.show_pattern(0, Pattern.BLACK)
        assert camera.BLANK_MESSAGE in process.stderr.readline()
        vivid.unplug_cameras()
        _, stderr = process.communicate(timeout=WAIT_TIMEOUT_SECONDS)
    assert process.returncode == 1
    assert stderr == f"shapescope: {camera.make_stopped_error(FIRST_NAME)}\n", stderr


def check_termination() -> None:
    vivid.show_pattern(0, Pattern.BLACK, has_square=True)
    with start_classify() as process:
        process.stdout.readline()
        process.terminate()
        _, stderr = process.communicate(timeout=WAIT_TIMEOUT_SECONDS)
    assert (process.returncode, stderr) == (128 + signal.SIGTERM, ""), (process.returncode, stderr)


def check_window() -> None:
    """Open the second camera in the window, and make it busy, blank, paused, stalled and unplugged."""
    vivid.show_pattern(2, Pattern.BLACK, has_square=True)
    with open_camera(2) as holder:
        holder.read()
        window = open_window(CameraSpec(2))
        notification_label = window.live.notification_bar.label
        wait_until("busy", lambda: "is busy" in notification_label.text())
    state = window.state
    wait_until("labelled", lambda: get_selected_label(window) == "square")

    vivid.show_pattern(2, Pattern.RED)
    wait_until("blank", lambda: window.live.canvas.hint == camera.BLANK_MESSAGE)
    playback_bar = window.live.playback_bar
    playback_bar.play_action.trigger()
    resume_time = time.monotonic() + 3 * PAUSE_SECONDS
    wait_until("paused", lambda: time.monotonic() > resume_time)
    paused_index = state.display_frame.frame.index
    vivid.show_pattern(2, Pattern.BLUE)
    playback_bar.step_forward_action.trigger()
    wait_until("stepped", lambda: state.display_frame.frame.index > paused_index)
    assert not is_red(state.display_frame.frame)
    playback_bar.play_action.trigger()

    vivid.set_stalled(2, is_stalled=True)
    wait_until("stalled", lambda: "stopped sending" in notification_label.text())
    vivid.set_stalled(2, is_stalled=False)
    wait_until("recovered", lambda: state.display_frame and not notification_label.isVisible())

    vivid.unplug_cameras()
    wait_until("unplugged", lambda: window.live.canvas.hint.startswith(f"Waiting for {SECOND_NAME}"))
    wait_until("released", vivid.unload_driver)
    vivid.plug_cameras(2, 6)  # the first camera takes the index that the second had
    wait_until("reconnected", lambda: state.display_frame and not notification_label.isVisible())
    assert (state.display_frame.frame.name, state.source_spec.index) == (SECOND_NAME, 6)
    window.close()

    window = open_window(None)
    wait_until("remembered", lambda: window.state.display_frame)
    assert window.state.display_frame.frame.name == SECOND_NAME
    window.close()


def open_camera(index: int = 0) -> Source:
    return open_source(CameraSpec(index, SMALL_RESOLUTION))


def open_window(spec: CameraSpec | None) -> MainWindow:
    window = MainWindow(Model.load("sketches"), spec)
    window.state.update_segmentation(mode=Mode.THRESHOLD)  # the network is slow under emulation
    window.show()
    return window


@contextmanager
def start_classify() -> Iterator[subprocess.Popen[str]]:
    command = [*COMMAND, "classify", "--camera", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def expect_error(text: str) -> Iterator[None]:
    try:
        yield
    except ShapescopeError as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"No error contained {text!r}.")


def get_selected_label(window: MainWindow) -> str | None:
    selected_object = window.state.selected_object
    return selected_object.smoothed_prediction.label if selected_object else None


def is_red(frame: Frame) -> bool:
    red, _, blue = frame.image[0, 0]
    return red > blue


def wait_until(description: str, predicate: Callable[[], object]) -> None:
    deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline, f"Timed out before the state {description!r}."
        time.sleep(POLL_INTERVAL_SECONDS)
        QApplication.processEvents()
    print(f"  {description}")


CHECKS = {
    "listing": check_listing,
    "resolutions": check_resolutions,
    "busy": check_busy,
    "constant": check_constant_images,
    "pause": check_pause,
    "unplugging": check_unplugging,
    "classify": check_classify,
    "termination": check_termination,
    "window": check_window,
}


def main() -> None:
    _application = QApplication([])
    failure_count = 0
    for name in sys.argv[1:] or CHECKS:
        vivid.plug_cameras(0, 2)
        try:
            CHECKS[name]()
            assert vivid.unload_driver(), "A camera was not released."
        except Exception:
            traceback.print_exc()
            vivid.unload_driver()
            failure_count += 1
            print(f"FAILED {name}")
        else:
            print(f"ok     {name}")
    sys.exit(1 if failure_count else 0)


if __name__ == "__main__":
    main()
