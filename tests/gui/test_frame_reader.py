"""Playback of video files by the reader's thread."""

from support.videos import read_number, write_video

from shapescope.app.state import frame_reader
from shapescope.core.sources.registry import PathSpec


def start_reader(path, numbers, errors):
    reader = frame_reader.FrameReader(
        PathSpec(path),
        lambda frame, is_consecutive: numbers.append(read_number(frame.image)),
        lambda: None,
        lambda _, message: errors.append(message),
    )
    reader.start()
    return reader


def test_playback_waits_for_each_frames_own_duration(qtbot, tmp_path, monkeypatch):
    intervals = []
    monkeypatch.setattr(
        frame_reader, "_compute_next_deadline", lambda *values: intervals.append(values[-1]) or 0
    )
    numbers = []
    reader = start_reader(write_video(tmp_path / "a.mkv", ticks=[0, 1, 26, 28]), numbers, [])
    qtbot.waitUntil(lambda: len(numbers) > 5)
    reader.stop()
    assert numbers[:6] == [0, 1, 2, 3, 0, 1]
    assert intervals[:3] == [0.04, 1, 0.08]


def test_truncated_video_pauses_with_an_error_and_remains_seekable(qtbot, tmp_path):
    path = write_video(tmp_path / "a.mkv", ticks=range(8))
    path.write_bytes(path.read_bytes()[:-1000])
    numbers, errors = [], []
    reader = start_reader(path, numbers, errors)
    qtbot.waitUntil(lambda: bool(errors) and not reader.playback.is_playing)
    reader.seek(1)
    qtbot.waitUntil(lambda: numbers[-1] == 1)
    reader.stop()
    (message,) = errors
    assert "truncated" in message
