"""Helpers that drive the window with real input events, and wait for its results."""

import itertools
import time
from contextlib import contextmanager

import numpy as np
from PIL import Image
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMessageBox

WAIT_TIMEOUT_MS = 120_000  # the first window waits for the kernels to compile
HEADER_POSITION = QPoint(300, 5)  # in window coordinates; it is over no workspace widget


def save_test_image(image, directory):
    path = directory / "image.png"
    Image.fromarray(image).save(path)
    return path


def get_tracked_objects(window):
    return [geometry.tracked_object for geometry in window.live.canvas.geometries]


def get_shapes(window):
    return [tracked_object.shape for tracked_object in get_tracked_objects(window)]


def get_labels(window):
    return sorted(
        tracked_object.smoothed_prediction.caption for tracked_object in get_tracked_objects(window)
    )


def wait_for_labels(qtbot, window, *expected_labels):
    qtbot.waitUntil(lambda: get_labels(window) == sorted(expected_labels), timeout=WAIT_TIMEOUT_MS)


def wait_for_frame(qtbot, window, index):
    def is_frame_displayed():
        display_frame = window.state.display_frame
        return display_frame is not None and display_frame.frame.index == index

    qtbot.waitUntil(is_frame_displayed)


def wait_until_fitted(qtbot, window):
    model_store = window.model_store

    def is_model_current():
        fitted_arrays = model_store.build_archive().fitted_arrays["best"]
        return model_store.model.classifiers["best"].arrays is fitted_arrays

    qtbot.waitUntil(lambda: model_store.is_fitted and not model_store.activity_text, timeout=WAIT_TIMEOUT_MS)
    qtbot.waitUntil(lambda: "best" in model_store.model.classifiers)  # another thread rebuilds the model
    qtbot.waitUntil(is_model_current)


def press_keys(qtbot, window, *shortcuts):
    """Send shortcuts such as "Ctrl+Z" to the focused widget."""
    for shortcut in shortcuts:
        qtbot.keySequence(window.focusWidget() or window, QKeySequence(shortcut))


def select_item(qtbot, combo_box, text):
    combo_box.showPopup()
    view = combo_box.view()
    model_index = combo_box.model().index(combo_box.findText(text), 0)
    view.setCurrentIndex(view.indexAt(view.visualRect(model_index).center()))
    qtbot.keyClick(view, Qt.Key.Key_Return)


def click_widget(qtbot, widget, position=None, modifier=Qt.KeyboardModifier.NoModifier):
    qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, modifier, position or widget.rect().center())


def click_object(qtbot, window, label):
    canvas = window.live.canvas
    (geometry,) = (
        geometry
        for geometry in canvas.geometries
        if geometry.tracked_object.smoothed_prediction.label == label
    )
    click_widget(qtbot, canvas, canvas.get_view_transform().map_object_box(geometry).center().toPoint())


def click_banner_button(qtbot, window, text):
    def find_button():
        buttons = window.live.mask_issue_banner.buttons
        return next((button for button in buttons if button.isVisible() and button.text() == text), None)

    qtbot.waitUntil(lambda: find_button() is not None, timeout=WAIT_TIMEOUT_MS)
    click_widget(qtbot, find_button())


def drag_pointer(qtbot, window, *frame_points, button=Qt.MouseButton.LeftButton, should_release=True):
    """Drag over the active canvas through (x, y) points in frame pixels. A single point is a click."""
    canvas = window.active_workspace.canvas
    screen_points = canvas.get_view_transform().to_screen(np.array(frame_points))
    positions = [QPoint(x, y) for x, y in screen_points.round().astype(int).tolist()]
    qtbot.mousePress(canvas, button, pos=positions[0])
    for position in positions[1:]:
        qtbot.mouseMove(canvas, position)
    if should_release:
        qtbot.mouseRelease(canvas, button, pos=positions[-1])


def drop_files(window, *paths, target_widget=None):
    """Drop `paths` on the centre of the widget `target_widget`, or else on the window's header."""
    mime_data = QMimeData()
    mime_data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    position = (
        target_widget.mapTo(window, target_widget.rect().center()) if target_widget else HEADER_POSITION
    )
    arguments = (
        Qt.DropAction.CopyAction,
        mime_data,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    QApplication.sendEvent(window, QDragEnterEvent(QPointF(position), *arguments))
    QApplication.sendEvent(window, QDropEvent(position, *arguments))


@contextmanager
def answer_next_dialog(qtbot, button_text):
    """Click `button_text` in the next message box. Yields a list that receives the box's text."""
    questions = []

    def answer_dialog():
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox):
            questions.append(dialog.text())
            click_widget(qtbot, next(button for button in dialog.buttons() if button.text() == button_text))

    timer = QTimer(interval=10, timeout=answer_dialog)
    timer.start()
    try:
        yield questions
        qtbot.waitUntil(lambda: bool(questions))
        qtbot.wait(20)
    finally:
        timer.stop()


def reactivate_window(qtbot, window):
    """Activate `window` after a dialog has closed, as a window manager would."""
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)


class ScriptedCapture:
    """A fake `cv2.VideoCapture` that returns its RGB `image`, with alternating sensor noise."""

    def __init__(self, image, opening_seconds=0.0):
        time.sleep(opening_seconds)
        self.image = image
        self.properties = {}
        self.is_released = False
        self._noise_bits = itertools.cycle((0, 1))

    def isOpened(self):
        return True

    def set(self, name, value):
        self.properties[name] = value

    def grab(self):
        return True

    def retrieve(self):
        time.sleep(0.02)
        return True, self.image[..., ::-1] ^ next(self._noise_bits)

    def release(self):
        self.is_released = True
