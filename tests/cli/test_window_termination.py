import signal
from functools import partial

import pytest
from platformdirs import user_state_path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from support.gui_actions import get_labels
from support.synthetic_images import make_samples

from shapescope.app.live import video_recorder
from shapescope.app.window.main_window import MainWindow
from shapescope.core import Model
from shapescope.core.sources.files import open_path


@pytest.mark.parametrize("has_open_dialog", [False, True])
def test_sigterm_finalises_recording_and_keeps_unsaved_samples(
    has_open_dialog, run_cli, photograph_path, tmp_path, monkeypatch
):
    monkeypatch.setattr(video_recorder, "user_videos_path", lambda: tmp_path)
    windows = []

    def start_recording():
        for window in QApplication.topLevelWidgets():
            if isinstance(window, MainWindow) and window.isVisible() and get_labels(window):
                timer.stop()
                windows.append(window)
                window.live.video_recorder.record_action.trigger()
                QTimer.singleShot(300, partial(edit_and_terminate, window))

    def edit_and_terminate(window):
        window.model_store.edit(window.model_store.training_set.with_samples(make_samples(["star"], 1)))
        QTimer.singleShot(0, lambda: signal.raise_signal(signal.SIGTERM))
        if has_open_dialog:
            window.close()  # asks whether to save

    timer = QTimer(interval=20, timeout=start_recording)
    timer.start()
    status, _, _ = run_cli(photograph_path)
    assert status == 128 + signal.SIGTERM
    assert not windows[0].isVisible()
    (autosave_path,) = user_state_path("shapescope").rglob("*.shapescope")
    assert [sample.label for sample in Model.load(autosave_path).samples] == ["star"]
    (video_path,) = tmp_path.rglob("*.mp4")
    with open_path(video_path) as video:
        assert list(iter(video.read, None))
