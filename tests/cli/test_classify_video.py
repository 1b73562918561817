"""The times of `classify`'s records, and of its overlay videos."""

import json

import pytest
from support.videos import FRAME_RATE, read_frames, write_video


def test_records_and_overlay_keep_a_variable_frame_rate(run_cli, photograph_path, tmp_path):
    ticks = [0, 1, 2, 30, 170]
    expected_times = [tick / FRAME_RATE for tick in ticks]
    path = write_video(tmp_path / "a.mkv", ticks=ticks)
    options = ("--format", "jsonl", "--segment", "threshold", "--overlay", tmp_path / "overlays")
    for _ in range(2):
        status, stdout, _ = run_cli("classify", path, photograph_path, *options)
        assert status == 0
        assert [json.loads(line)["time"] for line in stdout.splitlines()] == [*expected_times, None]
        overlay_frames = read_frames(tmp_path / "overlays" / "a.mp4")
        assert [frame.timestamp for frame in overlay_frames] == pytest.approx(expected_times)
