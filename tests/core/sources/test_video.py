"""Recognition, timing, seeking, geometry and damage of video files."""

import os
import socket
import subprocess
import sys
import wave
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image
from support.videos import (
    FRAME_COUNT,
    FRAME_RATE,
    OPEN_GOP_OPTIONS,
    copy_video,
    make_numbered_image,
    read_frames,
    read_number,
    write_video,
)

from shapescope.core import ShapescopeError
from shapescope.core.segmentation.background_estimation import estimate_background
from shapescope.core.sources.files import open_path
from shapescope.core.sources.video import is_video_path

VARIABLE_TICKS = [*range(20), *range(20, 160, 7)]
VIDEOS = {
    "open_gop.mp4": {"codec_options": OPEN_GOP_OPTIONS, "muxer_options": {"movflags": "faststart"}},
    "open_gop.ts": {"codec_options": OPEN_GOP_OPTIONS},
    "a.m2ts": {},
    "a.flv": {},
    "reordered.avi": {},
    "raw.h264": {"codec_options": OPEN_GOP_OPTIONS},
    "raw.mjpeg": {"codec_name": "mjpeg", "pixel_format": "yuvj420p"},
    "a.mpg": {"codec_name": "mpeg2video", "codec_options": {"bf": "2"}},
    "a.wmv": {"codec_name": "wmv2"},
    "a.y4m": {"codec_name": "rawvideo"},
    "no_duration.webm": {"codec_name": "libvpx", "muxer_options": {"live": "1"}},
    "longer_audio.mkv": {"audio_seconds": 4},
    "variable_rate.mkv": {"ticks": VARIABLE_TICKS},
    "variable_rate.avi": {"codec_name": "mpeg4", "ticks": VARIABLE_TICKS},
}


@pytest.fixture(scope="module", params=VIDEOS)
def numbered_path(request, tmp_path_factory):
    return write_video(tmp_path_factory.mktemp("video") / request.param, **VIDEOS[request.param])


def assert_frames(path, expected_numbers, expected_ticks):
    """Assert the frame count, and each frame's content and time, both in sequence and after a seek."""
    with open_path(path) as source:
        frames = list(iter(source.read, None))
        assert source.frame_count == len(expected_numbers)
        assert [read_number(frame.image) for frame in frames] == list(expected_numbers)
        assert [frame.timestamp * FRAME_RATE for frame in frames] == pytest.approx(expected_ticks)
        for index in np.random.default_rng(0).permutation(len(frames)).tolist():
            source.seek(index)
            frame = source.read()
            assert (frame.index, frame.timestamp) == (index, frames[index].timestamp)
            assert np.array_equal(frame.image, frames[index].image)


def read_until_error(path):
    frames = []
    with open_path(path) as source, pytest.raises(ShapescopeError, match=f"{path.name}.*damaged"):
        frames.extend(iter(source.read, None))
    return frames


def test_whole_video_has_exact_count_timestamps_and_seeking(numbered_path):
    assert_frames(
        numbered_path, range(FRAME_COUNT), VIDEOS[numbered_path.name].get("ticks", range(FRAME_COUNT))
    )


def test_truncated_video_raises_after_its_intact_frames(numbered_path, tmp_path):
    content = numbered_path.read_bytes()
    path = tmp_path / numbered_path.name
    path.write_bytes(content[: len(content) * 2 // 3])
    frames = read_until_error(path)
    assert [read_number(frame.image) for frame in frames[:10]] == list(range(10))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_corrupt_video_resumes_at_next_keyframe_and_then_raises(tmp_path, suffix):
    path = write_video(tmp_path / f"a{suffix}", codec_options={"sc_threshold": "0"})
    content = bytearray(path.read_bytes())
    start = len(content) * 2 // 5
    content[start : start + 2000] = bytes(2000)
    path.write_bytes(content)
    numbers = [read_number(frame.image) for frame in read_until_error(path)]
    assert numbers[:10] == list(range(10))
    assert numbers[-10:] == list(range(30, 40))


@pytest.mark.parametrize(("suffix", "first_number"), [(".mp4", 13), (".mkv", 10)])
def test_video_trimmed_without_decoding_is_whole(tmp_path, suffix, first_number):
    original_path = write_video(tmp_path / "original.mp4", codec_options=OPEN_GOP_OPTIONS)
    path = copy_video(original_path, tmp_path / f"a{suffix}", first_keyframe_index=1, start_seconds=0.52)
    assert_frames(path, range(first_number, FRAME_COUNT), range(FRAME_COUNT - first_number))


def test_concatenated_streams_keep_their_resolutions_and_continue_the_time(tmp_path):
    large_images = [
        np.pad(make_numbered_image(number), ((0, 32), (0, 0), (0, 0))) for number in range(20, 40)
    ]
    first_path = write_video(tmp_path / "first.ts", ticks=range(20))
    second_path = write_video(tmp_path / "second.ts", images=large_images)
    path = tmp_path / "a.ts"
    path.write_bytes(first_path.read_bytes() + second_path.read_bytes())
    assert_frames(path, range(40), range(40))
    assert [len(frame.image) for frame in read_frames(path)] == [64] * 20 + [96] * 20
    with open_path(path) as source:
        assert estimate_background(source).shape == (64, 96, 3)


@pytest.mark.parametrize("is_flipped", [False, True])
@pytest.mark.parametrize("turn_count", range(4))
def test_display_matrix_is_applied(tmp_path, turn_count, is_flipped):
    image = make_numbered_image(3)
    path = write_video(
        tmp_path / "a.mov",
        "png",
        images=[image],
        pixel_format="rgb24",
        configure_stream=lambda stream: stream.set_display_rotation(90 * turn_count, hflip=is_flipped),
    )
    rotated_image = np.rot90(image, turn_count)
    assert np.array_equal(read_frames(path)[0].image, rotated_image[:, ::-1] if is_flipped else rotated_image)


def test_non_square_pixels_are_stretched_before_rotation(tmp_path):
    def configure_stream(stream):
        stream.cctx.sample_aspect_ratio = Fraction(4, 3)
        stream.set_display_rotation(90)

    path = write_video(tmp_path / "a.mp4", ticks=[0], configure_stream=configure_stream)
    assert read_frames(path)[0].image.shape == (128, 64, 3)


@pytest.mark.parametrize("pixel_format", ["yuv420p", "yuv420p10le"])
@pytest.mark.parametrize(("colour_space", "colour_range"), [(1, 1), (1, 2), (6, 1), (6, 2)])
def test_colour_matrix_and_range_are_applied_at_an_odd_size(
    tmp_path, pixel_format, colour_space, colour_range
):
    def configure_stream(stream):
        stream.cctx.colorspace = colour_space
        stream.cctx.color_range = colour_range

    image = np.full((33, 47, 3), (220, 30, 60), np.uint8)
    options = {"images": [image], "pixel_format": pixel_format, "configure_stream": configure_stream}
    (frame,) = read_frames(write_video(tmp_path / "a.mkv", "ffv1", **options))
    np.testing.assert_allclose(frame.image, image.astype(int), atol=3)


@pytest.mark.parametrize("name", ["a.dat", "a.png", "a", "a%02d.jpg", "concat:a", os.fsdecode(b"\xe9.bin")])
def test_video_is_recognised_under_any_name(tmp_path, monkeypatch, name):
    if sys.platform != "linux" and not name.isidentifier():
        pytest.skip("other systems reject some names")
    monkeypatch.chdir(tmp_path)
    path = write_video(tmp_path / "original.ts", ticks=range(12)).rename(name)
    assert is_video_path(path)
    assert len(read_frames(path)) == 12


@pytest.mark.parametrize(
    "image_format", ["PNG", "JPEG", "GIF", "WEBP", "TIFF", "AVIF", "JPEG2000", "ICO", "TGA"]
)
def test_image_is_recognised_under_any_name(tmp_path, image_format):
    Image.fromarray(make_numbered_image(1)).save(tmp_path / "a.dat", image_format)
    assert not is_video_path(tmp_path / "a.dat")
    assert read_frames(tmp_path / "a.dat")[0].is_still


def test_image_is_read_without_importing_pyav(photograph_path):
    script = (
        "import sys, pathlib, shapescope.core.io.video_writer, shapescope.core.sources.files as files;"
        "files.open_path(pathlib.Path(sys.argv[1])).read(); sys.exit('av' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, photograph_path], check=True)


@pytest.mark.parametrize("content", [b"", b"Some notes.\n" * 99])
@pytest.mark.parametrize("name", ["a.mp4", "a.txt"])
def test_text_or_empty_file_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ShapescopeError, match="not a readable video or image"):
        open_path(tmp_path / name)


def test_audio_file_is_refused(tmp_path):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(8000))
    assert not is_video_path(tmp_path / "a.wav")
    with pytest.raises(ShapescopeError, match="no video stream"):
        open_path(tmp_path / "a.wav")


@pytest.mark.parametrize(
    "template",
    ["ffconcat version 1.0\nfile {}\n", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n"],
)
def test_playlist_opens_neither_a_file_nor_a_socket(tmp_path, monkeypatch, template):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.ts")
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        for target in ("a.ts", f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"):
            (tmp_path / "a.m3u8").write_text(template.format(target))
            with pytest.raises(ShapescopeError, match="not a readable video"):
                open_path(tmp_path / "a.m3u8")
        with pytest.raises(BlockingIOError):
            server.accept()
