"""Timing, colours, replacement and failures of written videos."""

import errno
import os
import shutil
from contextlib import suppress

import av
import numpy as np
import pytest
from support.videos import copy_video, make_numbered_image, read_frames, read_number

from shapescope.core import ShapescopeError
from shapescope.core.io.video_writer import VideoWriter, is_generated_video


def start_video(path, frame_count=30, *, is_generated=True):
    writer = VideoWriter(path, is_generated=is_generated)
    for number in range(frame_count):
        writer.append(make_numbered_image(number), number / 10, 0.1)
    return writer


def read_numbers(path):
    return [read_number(frame.image) for frame in read_frames(path)]


def limit_file_size(monkeypatch, byte_count):
    """Make writes beyond `byte_count` fail as they do on a full disk: first partially, then with an error."""
    write = os.write

    def write_within_limit(file_descriptor, data):
        free_count = byte_count - os.lseek(file_descriptor, 0, os.SEEK_CUR)
        if free_count <= 0:
            raise OSError(errno.ENOSPC, "No space left on device")
        return write(file_descriptor, data[:free_count])

    monkeypatch.setattr(os, "write", write_within_limit)


@pytest.mark.parametrize("timestamps", [[0, 0.04, 0.08, 1.5, 1.51, 6.8], np.arange(9) / 119.947])
def test_video_keeps_timing_and_colours_at_an_odd_size(tmp_path, timestamps):
    writer = VideoWriter(tmp_path / "a.mp4")
    for timestamp in timestamps:
        writer.append(np.full((33, 47, 3), (220, 30, 60), np.uint8), 1000 + timestamp, 0.25)
    writer.close()
    frames = read_frames(writer.path)
    assert [frame.timestamp for frame in frames] == pytest.approx(timestamps, abs=1e-5)
    np.testing.assert_allclose(frames[-1].image, np.full((34, 48, 3), (220, 30, 60)), atol=4)
    with av.open(str(writer.path)) as container:
        codec = container.streams.video[0].cctx
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")
        assert container.duration / av.time_base == pytest.approx(timestamps[-1] + 0.25, abs=1e-3)


def test_unclosed_video_is_playable_and_marked(tmp_path):
    writer = start_video(tmp_path / "a.mp4")
    killed_path = shutil.copy(writer.path, tmp_path / "killed.mp4")
    writer.close()
    assert read_numbers(killed_path) == list(range(25))
    assert is_generated_video(killed_path)


@pytest.mark.parametrize("missing_byte_count", [1, 20_000])
def test_full_disk_is_an_error_and_leaves_a_playable_video(tmp_path, monkeypatch, missing_byte_count):
    start_video(tmp_path / "whole.mp4").close()
    limit_file_size(monkeypatch, (tmp_path / "whole.mp4").stat().st_size - missing_byte_count)
    writer = start_video(tmp_path / "a.mp4", 0)
    with suppress(ShapescopeError):
        for number in range(30):
            writer.append(make_numbered_image(number), number / 10, 0.1)
    with pytest.raises(ShapescopeError, match=r"a\.mp4 cannot be written \(No space"):
        writer.close()
    assert read_numbers(writer.path)[:5] == list(range(5))


@pytest.mark.parametrize("earlier_content", [None, b"earlier"])
def test_failure_before_first_frame_leaves_directory_unchanged(tmp_path, monkeypatch, earlier_content):
    if earlier_content:
        (tmp_path / "a.mp4").write_bytes(earlier_content)
    limit_file_size(monkeypatch, 2000)
    with pytest.raises(ShapescopeError, match="No space"):
        start_video(tmp_path / "a.mp4")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == (
        [earlier_content] if earlier_content else []
    )


@pytest.mark.parametrize("create_link", [os.link, os.symlink])
def test_link_is_replaced_only_by_a_complete_video(tmp_path, create_link):
    path = tmp_path / "a.mp4"
    target_path = tmp_path / "target"
    target_path.write_bytes(b"target")
    create_link(target_path, path)
    start_video(path).close(is_complete=False)
    assert path.read_bytes() == b"target"
    start_video(path).close()
    assert read_numbers(path) == list(range(30))
    assert target_path.read_bytes() == b"target"
    assert sorted(tmp_path.iterdir()) == [path, target_path]


def test_recording_never_replaces_a_file(tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"earlier")
    with pytest.raises(ShapescopeError, match="cannot be written"):
        VideoWriter(tmp_path / "a.mp4")
    assert (tmp_path / "a.mp4").read_bytes() == b"earlier"


def test_only_an_unedited_overlay_is_generated(tmp_path):
    start_video(tmp_path / "overlay.mp4").close()
    start_video(tmp_path / "recording.mp4", is_generated=False).close()
    copy_video(tmp_path / "overlay.mp4", tmp_path / "edited.mp4")
    (tmp_path / "empty.mp4").touch()
    assert [path.name for path in tmp_path.iterdir() if is_generated_video(path)] == ["overlay.mp4"]
