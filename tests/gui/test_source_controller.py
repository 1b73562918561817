import threading

from PIL import Image
from PySide6.QtCore import Qt
from support.gui_actions import wait_for_labels
from support.synthetic_images import make_figure_mask

from shapescope.app.live.source_controller import UNREADABLE_IMAGE_HINT


def test_queued_error_does_not_discard_next_image(qtbot, open_window, tmp_path, monkeypatch):
    Image.fromarray(make_figure_mask("moon")).save(tmp_path / "1.png")
    (tmp_path / "2.png").write_text("not an image")
    Image.fromarray(make_figure_mask("star")).save(tmp_path / "3.png")
    window = open_window(tmp_path)
    wait_for_labels(qtbot, window, "moon")
    analysis = window.live.analysis_controller
    submit_frame = analysis.submit_frame
    submitted = threading.Event()

    def submit_and_notify(frame, *, is_consecutive):
        submit_frame(frame, is_consecutive=is_consecutive)
        submitted.set()

    monkeypatch.setattr(analysis, "submit_frame", submit_and_notify)
    # The event loop does not run between these steps, so the error stays queued.
    failed = threading.Event()
    window.live._source_controller._reader_failed.connect(
        lambda *_: failed.set(), Qt.ConnectionType.DirectConnection
    )
    window.live.playback_bar.step_forward_action.trigger()
    failed.wait()
    window.live.playback_bar.step_forward_action.trigger()
    submitted.wait()

    wait_for_labels(qtbot, window, "star")
    assert window.live.canvas.hint != UNREADABLE_IMAGE_HINT
    assert "2.png" in window.live.notification_bar.label.text()
