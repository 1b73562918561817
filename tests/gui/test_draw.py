"""The Draw workspace, driven by real input events. Coordinates are in the drawing's pixels."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QImage, QInputDevice, QPointingDevice, QTabletEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QFileDialog
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    ScriptedCapture,
    click_widget,
    drag_pointer,
    drop_files,
    press_keys,
    wait_for_labels,
)
from support.synthetic_images import compute_iou, make_figure_mask, make_scene_mask, render_photograph

STAR = [(512 + 350 * np.sin(angle), 512 - 350 * np.cos(angle)) for angle in np.arange(6) * 0.8 * np.pi]
OPEN_CIRCLE = [(512 + 300 * np.cos(angle), 512 + 300 * np.sin(angle)) for angle in np.linspace(0, 5.9, 50)]
LEFT_BUTTON = Qt.MouseButton.LeftButton
RIGHT_BUTTON = Qt.MouseButton.RightButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier


@pytest.fixture
def window(qtbot, open_window, photograph_path):
    window = open_window(photograph_path)
    switch_to_draw(qtbot, window)
    return window


def switch_to_draw(qtbot, window):
    window.resize(1200, 760)  # independent of the screen's size
    press_keys(qtbot, window, "Ctrl+2")
    qtbot.waitUntil(lambda: window.draw.result is not None, timeout=WAIT_TIMEOUT_MS)


def wait_for_result(qtbot, window):
    """Return the `DrawingResult` once it is that of the current drawing."""
    qtbot.waitUntil(lambda: window.draw.result.drawing is window.draw.editor.drawing)
    return window.draw.result


def wait_for_shapes(qtbot, window):
    return [geometry.tracked_object.shape for geometry in wait_for_result(qtbot, window).geometries]


def wait_for_best_label(qtbot, window, label):
    def has_label():
        prediction = wait_for_result(qtbot, window).best_prediction
        return prediction is not None and prediction.label == label

    qtbot.waitUntil(has_label, timeout=WAIT_TIMEOUT_MS)


def scroll_wheel(canvas, position, angle_delta):
    event = QWheelEvent(
        QPointF(position),
        QPointF(),
        QPoint(),
        QPoint(0, angle_delta),
        Qt.MouseButton.NoButton,
        NO_MODIFIER,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    QApplication.sendEvent(canvas, event)


def pan_canvas(qtbot, canvas, start, end):
    qtbot.keyPress(canvas, Qt.Key.Key_Space)
    qtbot.mousePress(canvas, LEFT_BUTTON, pos=start)
    qtbot.mouseMove(canvas, end)
    qtbot.mouseRelease(canvas, LEFT_BUTTON, pos=end)
    qtbot.keyRelease(canvas, Qt.Key.Key_Space)


def measure_painted_centroid(canvas):
    """Return x, y of the foreground in a screenshot, in device-independent pixels."""
    QApplication.sendEvent(canvas, QEvent(QEvent.Type.Leave))  # hides the brush cursor
    screenshot = canvas.grab().toImage()
    pixels = np.array(screenshot.constBits()).reshape(screenshot.height(), screenshot.width(), 4)
    return np.argwhere(pixels[..., 0] > 140).mean(axis=0)[::-1] / canvas.devicePixelRatio()


def drag_stylus(canvas, pointer_type, start, end, *, pressure):
    device = QPointingDevice(
        "pen", 1, QInputDevice.DeviceType.Stylus, pointer_type, QInputDevice.Capability.Pressure, 1, 2
    )
    steps = (
        (QEvent.Type.TabletPress, start),
        (QEvent.Type.TabletMove, end),
        (QEvent.Type.TabletRelease, end),
    )
    for event_type, point in steps:
        position = QPointF(*canvas.get_view_transform().to_screen(np.array(point)))
        event = QTabletEvent(
            event_type,
            device,
            position,
            position,
            pressure,
            0,
            0,
            0,
            0,
            0,
            NO_MODIFIER,
            LEFT_BUTTON,
            LEFT_BUTTON,
        )
        QApplication.sendEvent(canvas, event)


def test_stroke_is_classified_by_fast_until_release_and_then_by_best(qtbot, window):
    drag_pointer(qtbot, window, *STAR, should_release=False)
    geometry = wait_for_result(qtbot, window).geometries[0]
    qtbot.wait(50)
    assert window.draw.fast_bars.prediction.label == "star"
    assert window.draw.best_bars.prediction is None
    assert len(geometry.endpoints) == 5
    assert len(geometry.critical_points) >= 10
    qtbot.mouseRelease(window.draw.canvas, LEFT_BUTTON)
    wait_for_best_label(qtbot, window, "star")
    assert window.draw.canvas.geometries[0].tracked_object.smoothed_prediction.method == "best"


@pytest.mark.parametrize(
    ("tool_key", "corner_keys", "final_keys"), [("P", [], ["D"]), ("L", ["D"], [])], ids=["pen", "polygon"]
)
def test_keyboard_draws_square(qtbot, window, tool_key, corner_keys, final_keys):
    press_keys(qtbot, window, tool_key, "D")
    for arrow_key in ("Right", "Down", "Left", "Up"):
        press_keys(qtbot, window, *[arrow_key] * 8, *corner_keys)
    press_keys(qtbot, window, *final_keys)
    wait_for_best_label(qtbot, window, "square")
    width = wait_for_shapes(qtbot, window)[0].box[2]
    assert width * window.draw.canvas.get_view_transform().scale == pytest.approx(160, abs=5)


def test_erase_fill_and_clear_are_undoable_edits(qtbot, window):
    def count_holes():
        return [len(shape.holes) for shape in wait_for_shapes(qtbot, window)]

    drag_pointer(qtbot, window, *OPEN_CIRCLE)
    wait_for_best_label(qtbot, window, "circle")

    press_keys(qtbot, window, "E", *["]"] * 9)  # the eraser at its maximum diameter, 200 pixels
    drag_pointer(qtbot, window, (512, 512))
    assert count_holes() == [1]
    assert wait_for_shapes(qtbot, window)[0].holes[0].std(axis=0) == pytest.approx(200 / 8**0.5, rel=0.05)

    press_keys(qtbot, window, "G")  # fill
    drag_pointer(qtbot, window, (30, 30))
    assert "open all round" in window.draw.canvas.hint
    drag_pointer(qtbot, window, (512, 512))
    assert count_holes() == [0]

    for shortcut, expected in (("Ctrl+Z", [1]), ("Ctrl+Shift+Z", [0]), ("Del", []), ("Ctrl+Z", [0])):
        press_keys(qtbot, window, shortcut)
        assert count_holes() == expected


def test_polygon_is_moved_flipped_and_rotated(qtbot, window):
    def assert_box(*expected):
        assert wait_for_shapes(qtbot, window)[0].box == pytest.approx(expected, abs=4)

    press_keys(qtbot, window, "L")  # polygon
    for vertex in ((200, 200), (600, 200), (900, 900)):
        drag_pointer(qtbot, window, vertex)
    press_keys(qtbot, window, "Ctrl+Z")  # removes the last vertex
    drag_pointer(qtbot, window, (200, 400))
    press_keys(qtbot, window, "Return")
    assert not window.draw.editor.gesture_points

    press_keys(qtbot, window, "V")  # move
    assert_box(200, 200, 400, 200)
    drag_pointer(qtbot, window, (300, 250), (400, 450))
    assert_box(300, 400, 400, 200)

    press_keys(qtbot, window, "H")  # flip
    assert wait_for_shapes(qtbot, window)[0].centroid == pytest.approx((567, 467), abs=4)

    press_keys(qtbot, window, "R")  # rotate
    drag_pointer(qtbot, window, (900, 500), (800, 800), (500, 900))
    assert_box(400, 300, 200, 400)


def test_escape_cancels_unfinished_polygon(qtbot, window):
    press_keys(qtbot, window, "L")
    for vertex in STAR[:3]:
        drag_pointer(qtbot, window, vertex)
    assert wait_for_shapes(qtbot, window)
    press_keys(qtbot, window, "Esc")
    assert not wait_for_shapes(qtbot, window)


def test_brush_paints_under_pointer_after_zoom_and_pan(qtbot, window):
    canvas = window.draw.canvas
    start = QPoint(200, 150)
    end = start + QPoint(60, 40)
    expected_centroid = canvas.get_view_transform().to_image(np.array((start.x(), start.y())))
    scroll_wheel(canvas, start, angle_delta=480)
    assert canvas.zoom > 2
    pan_canvas(qtbot, canvas, start, end)
    press_keys(qtbot, window, "B", "1", "2", "3", "4")  # the brush, without the overlay layers
    click_widget(qtbot, canvas, end)
    assert wait_for_shapes(qtbot, window)[0].centroid == pytest.approx(expected_centroid, abs=1)
    assert measure_painted_centroid(canvas) == pytest.approx((end.x(), end.y()), abs=1.5)
    assert canvas.devicePixelRatio() == float(os.environ.get("QT_SCALE_FACTOR", "1"))


def test_brush_paints_under_pointer_at_fractional_scale_factor():
    # Qt reads the scale factor once per process.
    node_id = f"{__file__}::{test_brush_paints_under_pointer_after_zoom_and_pan.__name__}"
    process = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--numprocesses=0", "-p", "no:cacheprovider", node_id],
        env=os.environ | {"QT_SCALE_FACTOR": "1.5"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert process.returncode == 0, process.stdout


def test_stylus_paints_by_pressure_and_erases_with_eraser_end(qtbot, window):
    canvas = window.draw.canvas
    press_keys(qtbot, window, "B")
    drag_stylus(canvas, QPointingDevice.PointerType.Pen, (100, 200), (900, 200), pressure=1)
    drag_stylus(canvas, QPointingDevice.PointerType.Pen, (100, 600), (900, 600), pressure=0.5)
    assert [shape.box[3] for shape in wait_for_shapes(qtbot, window)] == pytest.approx([32, 16], abs=2)
    drag_stylus(canvas, QPointingDevice.PointerType.Eraser, (500, 100), (500, 300), pressure=1)
    assert len(wait_for_shapes(qtbot, window)) == 3


@pytest.mark.parametrize("input_method", ["drop", "paste"])
def test_imported_image_becomes_editable_mask(qtbot, window, tmp_path, input_method):
    path = tmp_path / "a.png"
    mask = make_scene_mask("heart", "star", size=(331, 451))
    Image.fromarray(render_photograph(mask)).save(path)
    if input_method == "drop":
        drop_files(window, path)
    else:
        QApplication.clipboard().setImage(QImage(str(path)))
        press_keys(qtbot, window, "Ctrl+V")
    wait_for_best_label(qtbot, window, "heart")
    assert compute_iou(window.draw.editor.drawing.mask, mask) > 0.95
    press_keys(qtbot, window, "G")  # fill, which erases a component with the right button
    drag_pointer(qtbot, window, wait_for_shapes(qtbot, window)[0].centroid, button=RIGHT_BUTTON)
    wait_for_best_label(qtbot, window, "star")


def test_unreadable_image_shows_error_and_keeps_drawing(qtbot, window, tmp_path):
    drag_pointer(qtbot, window, *STAR)
    path = tmp_path / "a.png"
    path.write_text("not an image")
    drop_files(window, path)
    qtbot.waitUntil(lambda: "a.png is not a readable image" in window.draw.notification_bar.label.text())
    wait_for_best_label(qtbot, window, "star")


def test_camera_action_imports_mask_of_current_frame(qtbot, open_window, install_camera):
    camera = ScriptedCapture(render_photograph(make_scene_mask("heart")))
    install_camera(lambda _: camera)
    window = open_window()
    wait_for_labels(qtbot, window, "heart")
    switch_to_draw(qtbot, window)
    camera.image = render_photograph(make_scene_mask("star"))
    qtbot.wait(300)
    press_keys(qtbot, window, "C")
    wait_for_best_label(qtbot, window, "star")


def test_saved_mask_has_same_ranking_on_command_line(qtbot, window, tmp_path, monkeypatch, run_cli):
    drag_pointer(qtbot, window, *OPEN_CIRCLE[:40], (700, 100))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "v1.2"), ""))
    press_keys(qtbot, window, "Ctrl+E")
    _, stdout, _ = run_cli("classify", tmp_path / "v1.2.png", "--format", "jsonl")
    ranking = json.loads(stdout)["shapes"][0]["ranking"]
    assert dict(ranking) == pytest.approx(
        dict(wait_for_result(qtbot, window).fast_prediction.ranking), abs=1e-3
    )


def test_gallery_click_adds_undoable_sample_to_copy_of_model(qtbot, window, sketches, tmp_path):
    panel = window.draw.add_sample_panel
    gallery = panel.gallery
    apple_position = gallery.visualItemRect(gallery.item(gallery.class_names.index("apple"))).center()
    click_widget(qtbot, gallery.viewport(), apple_position)
    assert "Draw a shape first" in panel.status_label.text()

    path = tmp_path / "a.png"
    Image.fromarray(make_figure_mask("fish", 100, 1.2) | make_figure_mask("moon", 100)).save(path)
    drop_files(window, path)
    qtbot.waitUntil(lambda: bool(window.draw.result.best_prediction))
    assert window.draw.result.fast_prediction.label != "apple"
    click_widget(qtbot, gallery.viewport(), apple_position)
    wait_for_best_label(qtbot, window, "apple")
    assert window.draw.result.fast_prediction.label == "apple"
    assert window.model_store.model.classes == sketches.classes
    assert window.windowTitle().startswith("• untitled")

    press_keys(qtbot, window, "Ctrl+Z")
    assert window.draw.editor.drawing.mask.any()
    qtbot.waitUntil(lambda: window.model_store.model is sketches)
    assert window.windowTitle().startswith("sketches")


def test_drawings_train_new_model(qtbot, window):
    class_name_edit = window.draw.add_sample_panel.class_name_edit
    press_keys(qtbot, window, "Ctrl+N")
    for label, stroke in (("<b>pointy", STAR), ("round", OPEN_CIRCLE)):
        drag_pointer(qtbot, window, *stroke)
        click_widget(qtbot, class_name_edit)
        qtbot.keyClicks(class_name_edit, label)
        press_keys(qtbot, window, "Return", "Del")
    transposed_star = np.array(STAR)[:, ::-1] * 0.7
    drag_pointer(qtbot, window, *transposed_star)
    qtbot.waitUntil(lambda: wait_for_result(qtbot, window).fast_prediction.label == "<b>pointy")
    wait_for_best_label(qtbot, window, "<b>pointy")
    assert window.model_store.model.classes == ["<b>pointy", "round"]
