"""A stream as the window's source."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit
from support.gui_actions import WAIT_TIMEOUT_MS, save_test_image, wait_for_labels
from support.stream_server import PASSWORD, StreamServer
from support.synthetic_images import make_figure_mask, render_photograph


def test_opened_stream_is_shown_and_reconnects(qtbot, open_window, tmp_path):
    window = open_window(save_test_image(make_figure_mask("moon"), tmp_path))
    live = window.live
    prompts = []
    with StreamServer(render_photograph(make_figure_mask("star"))) as server:
        urls = ["camera", server.url]

        def enter_next_url():
            dialog = QApplication.activeModalWidget()
            prompts.append(dialog.findChild(QLabel).text())
            line_edit = dialog.findChild(QLineEdit)
            line_edit.selectAll()
            qtbot.keyClicks(line_edit, urls.pop(0))
            qtbot.keyClick(line_edit, Qt.Key.Key_Return)
            if urls:
                QTimer.singleShot(0, enter_next_url)

        QTimer.singleShot(0, enter_next_url)
        qtbot.keyClick(window, Qt.Key.Key_U, Qt.KeyboardModifier.ControlModifier)
        wait_for_labels(qtbot, window, "star")
        assert "not a valid" in prompts[1]
        assert live.source_panel.source_box.currentText() == server.name

        server.is_online = False
        qtbot.waitUntil(lambda: f"Waiting for {server.name}" in live.canvas.hint, timeout=WAIT_TIMEOUT_MS)
        assert PASSWORD not in live.notification_bar.label.text()

        server.is_online = True
        wait_for_labels(qtbot, window, "star")
        assert live.notification_bar.isHidden()
