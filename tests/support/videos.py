"""Generation of videos whose frames carry their own numbers."""

from fractions import Fraction

import av
import numpy as np

from shapescope.core.sources.files import open_path

FRAME_RATE = 25
FRAME_COUNT = 40
BIT_COUNT = 6
OPEN_GOP_OPTIONS = {"x264-params": "keyint=10:bframes=3:b-adapt=0:scenecut=0:open-gop=1"}


def make_numbered_image(number):
    """Return a 96 × 64 RGB image with `number` as black and white bars, above some noise."""
    image = np.random.default_rng(number).integers(96, 160, (64, 96, 3), np.uint8)
    image[:32] = np.repeat(number >> np.arange(BIT_COUNT) & 1, 16)[:, None] * 255
    return image


def read_number(image):
    return int((image[16, 8::16, 1] > 128) @ (1 << np.arange(BIT_COUNT)))


def write_video(
    path,
    codec_name="libx264",
    *,
    images=None,
    ticks=range(FRAME_COUNT),
    pixel_format="yuv420p",
    codec_options=None,
    muxer_options=None,
    audio_seconds=0,
    configure_stream=lambda stream: None,
):
    """Write `images`, or numbered ones, at `ticks` frame intervals in the format of `path`'s suffix."""
    images = images or [make_numbered_image(number) for number in range(len(ticks))]
    with av.open(str(path), "w", container_options=muxer_options) as container:
        stream = container.add_stream(codec_name, FRAME_RATE, {"g": "10", **(codec_options or {})})
        codec = stream.cctx
        codec.height, codec.width = images[0].shape[:2]
        codec.pix_fmt = pixel_format
        codec.thread_count = 1
        configure_stream(stream)
        if audio_seconds:
            _add_silence(container, audio_seconds)
        for image, tick in zip(images, ticks, strict=False):
            frame = av.VideoFrame.from_ndarray(image).reformat(
                format=pixel_format,
                dst_colorspace="itu709" if codec.colorspace == 1 else None,
                dst_color_range=codec.color_range or None,
            )
            frame.pts = tick
            frame.time_base = Fraction(1, FRAME_RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def _add_silence(container, seconds):
    stream = container.add_stream("aac", 8000, layout="mono")
    frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * seconds), np.float32), "fltp", "mono")
    frame.sample_rate = 8000
    frame.pts = 0
    container.mux(stream.encode(frame) + stream.encode())


def copy_video(source_path, path, *, first_keyframe_index=0, start_seconds=0):
    """Copy the packets and the metadata without decoding, as `ffmpeg -ss … -c copy` does."""
    with av.open(str(source_path)) as source, av.open(str(path), "w") as container:
        container.metadata.update(source.metadata)
        stream = container.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux(video=0) if packet.size]
        start = [index for index, packet in enumerate(packets) if packet.is_keyframe][first_keyframe_index]
        for packet in packets[start:]:
            start_ticks = round(start_seconds / packet.time_base)
            packet.pts -= start_ticks
            packet.dts -= start_ticks
            packet.stream = stream
            container.mux(packet)
    return path


def read_frames(path):
    with open_path(path) as source:
        return list(iter(source.read, None))
