import errno
from unittest.mock import Mock

import numpy as np
from support.gui_actions import drop_files, press_keys, save_test_image, wait_for_labels
from support.synthetic_images import make_figure_mask

from shapescope.app.live import video_recorder
from shapescope.core import ShapescopeError, read_image
from shapescope.core.io.video_output import TransactionalOutput
from shapescope.core.sources.files import open_path


def test_recorder_writes_snapshots_and_video_only_on_request(
    qtbot, open_window, photograph_path, tmp_path, monkeypatch
):
    monkeypatch.setattr(video_recorder, "user_pictures_path", lambda: tmp_path)
    monkeypatch.setattr(video_recorder, "user_videos_path", lambda: tmp_path)
    output_directory = tmp_path / "Shapescope"
    window = open_window(photograph_path)
    wait_for_labels(qtbot, window, "heart", "star")
    assert not output_directory.exists()

    press_keys(qtbot, window, "S", "S", "R")
    drop_files(window, save_test_image(make_figure_mask("moon"), tmp_path))  # a smaller, darker image
    wait_for_labels(qtbot, window, "moon")
    qtbot.wait(500)
    window.close()  # finalises the video

    snapshot_paths = sorted(output_directory.glob("*.png"))
    assert len(snapshot_paths) == 2
    overlay_fraction = np.mean(read_image(snapshot_paths[0]) != read_image(photograph_path))
    assert 0.01 < overlay_fraction < 0.3
    (video_path,) = output_directory.glob("*.mp4")
    with open_path(video_path) as video:
        frames = list(iter(video.read, None))
    assert len(frames) > 2
    assert frames[-1].image.mean() < frames[0].image.mean() / 2


def test_snapshot_reports_unwritable_directory(qtbot, open_window, photograph_path, monkeypatch):
    monkeypatch.setattr(video_recorder, "user_pictures_path", lambda: photograph_path)
    window = open_window(photograph_path)
    wait_for_labels(qtbot, window, "heart", "star")
    press_keys(qtbot, window, "S")
    assert "cannot be made" in window.live.notification_bar.label.text()


def test_failed_snapshot_does_not_abort_recording(qtbot, open_window, photograph_path, tmp_path, monkeypatch):
    monkeypatch.setattr(video_recorder, "user_pictures_path", lambda: tmp_path)
    monkeypatch.setattr(video_recorder, "user_videos_path", lambda: tmp_path)
    monkeypatch.setattr(video_recorder, "save_image", Mock(side_effect=ShapescopeError("No space.")))
    window = open_window(photograph_path)
    wait_for_labels(qtbot, window, "heart", "star")
    press_keys(qtbot, window, "R", "S")
    qtbot.waitUntil(lambda: window.live.notification_bar.label.text() == "No space.")
    assert window.live.video_recorder.is_recording


def test_failed_recording_is_never_reported_as_saved(
    qtbot, open_window, photograph_path, tmp_path, monkeypatch
):
    monkeypatch.setattr(video_recorder, "user_videos_path", lambda: tmp_path)
    monkeypatch.setattr(TransactionalOutput, "commit", Mock(side_effect=OSError(errno.ENOSPC, "No space")))
    window = open_window(photograph_path)
    wait_for_labels(qtbot, window, "heart", "star")
    recorder = window.live.video_recorder
    messages = []
    recorder.message_posted.connect(messages.append)
    recorder.record_action.trigger()
    recorder.record_action.trigger()  # stops before the failure has reached the GUI thread
    recorder.stop()
    qtbot.waitUntil(lambda: bool(messages))
    assert all("cannot be written (No space)" in message for message in messages)
