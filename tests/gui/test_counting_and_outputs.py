"""The counting line and the outputs in Live."""

import os
import threading
from dataclasses import astuple
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QImage, QPainter
from serial.tools import list_ports
from support.gui_actions import (
    WAIT_TIMEOUT_MS,
    drag_pointer,
    get_shapes,
    press_keys,
    reactivate_window,
    save_test_image,
)
from support.outputs import open_udp_receiver, receive_osc_messages
from support.videos import write_video

from shapescope.app.live import video_recorder
from shapescope.app.rendering.counting_line import LINE_COLOUR, lay_out_badge
from shapescope.app.rendering.layers.base import PaintContext
from shapescope.app.rendering.view_transform import ViewTransform
from shapescope.app.state.playback_pacer import PlaybackPacer
from shapescope.core import CountingLine, read_image
from shapescope.core.events import LineCounts
from shapescope.core.segmentation.options import Mode
from shapescope.core.sinks.osc import OscSink
from shapescope.core.sinks.output_specs import OscSpec
from shapescope.core.sources.base import Frame


def create_image(left):
    """Return an RGB image of 320 × 200 pixels with a square of 50."""
    image = np.zeros((200, 320, 3), np.uint8)
    image[100:150, left : left + 50] = 255
    return image


@pytest.fixture
def window(qtbot, open_window, tmp_path):
    window = open_window(save_test_image(create_image(40)[..., 0], tmp_path))
    qtbot.waitUntil(lambda: len(get_shapes(window)) == 1, timeout=WAIT_TIMEOUT_MS)
    return window


def draw_line(qtbot, window, x):
    press_keys(qtbot, window, "D")
    drag_pointer(qtbot, window, (x - 0.5, 19.5), (x - 0.5, 179.5))


def assert_line(window, *expected):
    assert astuple(window.state.reporting.line) == pytest.approx(expected, abs=0.005)


def open_dialog(window, tab_index):
    window.live.output_table.add_action.trigger()
    dialog = window.live.output_table.dialog
    dialog.tab_bar.setCurrentIndex(tab_index)
    return dialog


def submit_text(qtbot, line_edit, text):
    line_edit.selectAll()
    qtbot.keyClicks(line_edit, text)
    qtbot.keyClick(line_edit, Qt.Key.Key_Return)


def test_mirrored_line_is_drawn_moved_and_cleared(qtbot, window):
    press_keys(qtbot, window, "M")
    draw_line(qtbot, window, 80)
    assert_line(window, 0.25, 0.1, 0.25, 0.9)
    drag_pointer(qtbot, window, (79.5, 179.5), (159.5, 159.5))
    assert_line(window, 0.25, 0.1, 0.5, 0.8)
    drag_pointer(qtbot, window, (119.5, 89.5), (319, 89.5))  # as far as the frame's edge allows
    assert_line(window, 0.75, 0.1, 1, 0.8)
    drag_pointer(qtbot, window, (239.5, 19.5), (100, 100), should_release=False)
    press_keys(qtbot, window, "Esc")
    qtbot.mouseRelease(window.live.canvas, Qt.MouseButton.LeftButton)
    assert_line(window, 0.75, 0.1, 1, 0.8)
    assert window.state.segmentation.region is None
    assert len(window.state.sinks) == 1
    press_keys(qtbot, window, "Shift+D")
    assert window.live.canvas.line_counts is None
    assert len(window.state.sinks) == 0


def test_mirrored_snapshot_shows_line(qtbot, window, tmp_path, monkeypatch):
    monkeypatch.setattr(video_recorder, "user_pictures_path", lambda: tmp_path)
    draw_line(qtbot, window, 32)
    press_keys(qtbot, window, "M", "S")
    window.close()
    (path,) = tmp_path.glob("Shapescope/*.png")
    assert list(LINE_COLOUR.getRgb()[:3]) in read_image(path)[45, 286:290].tolist()


def test_badge_avoids_banner(qapp):
    image = QImage(640, 400, QImage.Format.Format_RGB32)
    bounds = QRectF(image.rect())
    banner = QRectF(100, 10, 440, 40)
    with QPainter(image) as painter:
        context = PaintContext(
            painter, [], ViewTransform((640, 400), bounds), bounds, occupied_rects=[banner]
        )
        badge = lay_out_badge(context, LineCounts(CountingLine(0.5, 0, 0.5, 1), {}, {}))
    assert bounds.contains(badge.rect)
    assert not badge.rect.intersects(banner)


def test_totals_follow_mirror_and_survive_loop_as_last_pass(qtbot, open_window, tmp_path):
    images = [create_image(left) for left in range(20, 260, 12)]
    window = open_window(write_video(tmp_path / "belt.mp4", images=images))
    window.state.update_segmentation(mode=Mode.THRESHOLD)
    qtbot.waitUntil(lambda: bool(get_shapes(window)), timeout=WAIT_TIMEOUT_MS)
    reporting = window.state.reporting
    draw_line(qtbot, window, 160)
    qtbot.waitUntil(lambda: bool(reporting.line_counts.previous_totals), timeout=WAIT_TIMEOUT_MS)
    window.live.playback_bar.loop_action.trigger()
    qtbot.waitUntil(lambda: window.live.playback_bar.play_action.text() == "&Play", timeout=WAIT_TIMEOUT_MS)

    table = window.live.totals_table
    window.live.table_panel.show_table(table)

    def sum_columns():
        _, *columns = zip(*table.list_export_rows(), strict=True)
        return {name: sum(counts) for name, *counts in columns}

    expected = {"in_view": 1, "crossed": 1, "leftward": 0, "rightward": 1, "last_pass": 1}
    qtbot.waitUntil(lambda: sum_columns() == expected)
    press_keys(qtbot, window, "M")
    qtbot.waitUntil(lambda: sum_columns() == expected | {"leftward": 1, "rightward": 0})
    press_keys(qtbot, window, "0")
    qtbot.waitUntil(lambda: sum_columns() == {"in_view": 1, "crossed": 0, "leftward": 0, "rightward": 0})


def test_pacer_holds_reader_until_display_catches_up():
    pacer = PlaybackPacer()
    first, second, third = (Frame(create_image(0), 0, "clip", timestamp) for timestamp in (0, 0.15, 0.3))
    pacer.set_displayed_frame(first)
    pacer.wait_until_due(second, is_consecutive=True)
    reader = threading.Thread(target=lambda: pacer.wait_until_due(third, is_consecutive=True))
    reader.start()
    reader.join(0.05)
    assert reader.is_alive()
    pacer.set_displayed_frame(second)
    reader.join()


def test_dialog_refuses_other_file_then_logs_still_frame(qtbot, window, open_window, tmp_path):
    other_path = tmp_path / "other.csv"
    other_path.write_text("name,price\n")
    draw_line(qtbot, window, 160)
    dialog = open_dialog(window, 0)
    submit_text(qtbot, dialog.log_form.path_edit, str(other_path))
    assert "is not a log" in dialog.error_label.text()
    assert other_path.read_text() == "name,price\n"
    for name in ("first", "second"):
        submit_text(qtbot, open_dialog(window, 0).log_form.path_edit, str(tmp_path / name))
        assert not dialog.isVisible()
        qtbot.waitUntil(lambda name=name: (tmp_path / f"{name}.csv").read_text().count("\n") == 2)
    window.close()
    assert (tmp_path / "first.csv").read_text() == (tmp_path / "second.csv").read_text()
    assert open_window(tmp_path / "image.png").state.reporting.get_output_statuses() == {}


def test_osc_output_sends_events_until_removed(qtbot, window):
    table = window.live.output_table
    with open_udp_receiver() as receiver:
        dialog = open_dialog(window, 1)
        dialog.osc_form.port_box.setValue(receiver.getsockname()[1])
        dialog.events_button.click()
        submit_text(qtbot, dialog.osc_form.host_edit, "127.0.0.1:9000")
        assert "without the port" in dialog.error_label.text()
        submit_text(qtbot, dialog.osc_form.host_edit, "127.0.0.1")
        addresses = [message[0] for message in receive_osc_messages(receiver, 2)]
        assert addresses == ["/shapescope/connected", "/shapescope/appeared"]
        qtbot.waitUntil(lambda: list(table.rows[0].values[1:5]) == ["Only events", "Connected", 1, 0])
        reactivate_window(qtbot, window)
        table.remove_action.trigger()
    assert table.placeholder_label.isVisible()
    assert not table.summary_button.isVisible()
    assert len(window.state.sinks) == 0


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="It needs a pseudo-terminal.")
def test_listed_serial_port_shows_unplugging(qtbot, window, monkeypatch):
    controller, device = os.openpty()
    port = SimpleNamespace(device=os.ttyname(device), description="Arduino Uno", vid=1)
    monkeypatch.setattr(list_ports, "comports", lambda: [port])
    table = window.live.output_table
    dialog = open_dialog(window, 2)
    qtbot.waitUntil(lambda: "Arduino Uno" in dialog.serial_form.port_box.currentText())
    dialog.accept()
    assert os.read(controller, 10) == b"frame,0,1\n"
    os.close(controller)
    os.close(device)
    qtbot.waitUntil(lambda: table.summary_button.text() == "1 output: waiting")
    assert table.item(0, 5).text()


def test_window_closes_while_receiver_is_stalled(qtbot, window, monkeypatch):
    release_event = threading.Event()
    monkeypatch.setattr(OscSink, "open", lambda _: release_event.wait())
    window.state.reporting.add_output(OscSpec("127.0.0.1", 1), [])
    window.close()
    (status,) = window.state.reporting.get_output_statuses().values()
    assert status.state == "connecting"  # it would be closed if the window had waited for it
    release_event.set()
