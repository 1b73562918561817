"""Encoding of RGB images as H.264 in an MP4 that is fragmented until it is closed."""

from fractions import Fraction

import av
import cv2
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter
from PIL import Image, ImageOps

from shapescope.core.io.video_output import TransactionalOutput
from shapescope.core.utils.array_types import ImageArray

TICKS_PER_SECOND = 90_000
TIME_BASE = Fraction(1, TICKS_PER_SECOND)
NOMINAL_FRAME_RATE = 30  # frames per second, for rate control and for the duration of a last frame
KEYFRAME_INTERVAL = 60  # frames
FRAGMENT_MICROSECONDS = 500_000  # of video, which is the most that a killed process loses
MUXER_OPTIONS = {
    "movflags": "hybrid_fragmented+empty_moov+default_base_moof",
    "frag_duration": str(FRAGMENT_MICROSECONDS),
    "flush_packets": "1",
    "video_track_timescale": str(TICKS_PER_SECOND),
}
# Encoding shares the processor with the analysis. Without latency, each frame gives its packet at once.
ENCODER_OPTIONS = {"preset": "ultrafast", "tune": "zerolatency", "crf": "21"}


class VideoEncoder:
    """Encodes images into `output`, whose content is a playable file between any two calls.

    Parameters
    ----------
    output : TransactionalOutput
    size : tuple of int
        Width and height in pixels. An odd one gains a pixel, since 4:2:0 chroma needs even sizes.
    encoder_tag : str or None
        Replaces FFmpeg's own name in the metadata.
    """

    def __init__(self, output: TransactionalOutput, size: tuple[int, int], encoder_tag: str | None) -> None:
        self._size = size
        self._previous_pts = -1
        self._reformatter = VideoReformatter()
        self._container = av.open(output, "w", format="mp4", container_options=MUXER_OPTIONS)
        if encoder_tag:
            self._container.metadata["encoding_tool"] = encoder_tag
        self._stream = self._container.add_stream("libx264", NOMINAL_FRAME_RATE, ENCODER_OPTIONS)
        codec = self._stream.cctx
        codec.width, codec.height = (length + length % 2 for length in size)
        codec.pix_fmt = "yuv420p"
        codec.time_base = TIME_BASE
        codec.gop_size = KEYFRAME_INTERVAL
        codec.thread_count = 1
        codec.colorspace = Colorspace.ITU709
        codec.color_range = ColorRange.MPEG
        codec.color_primaries = ColorPrimaries.BT709
        codec.color_trc = ColorTrc.IEC61966_2_1  # sRGB
        self._container.start_encoding()

    def encode_image(self, image: ImageArray, timestamp: float, duration: float | None) -> None:
        """Add a (height, width, 3) uint8 RGB image at `timestamp` seconds, for `duration` if it is last."""
        frame = self._reformatter.reformat(
            av.VideoFrame.from_numpy_buffer(self._fit_image(image), format="rgb24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU709,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        self._previous_pts = max(round(timestamp * TICKS_PER_SECOND), self._previous_pts + 1)
        frame.pts = self._previous_pts
        frame.time_base = TIME_BASE
        for packet in self._stream.encode(frame):
            packet.duration = max(round((duration or 1 / NOMINAL_FRAME_RATE) * TICKS_PER_SECOND), 1)
            self._container.mux(packet)

    def close(self) -> None:
        """Write the last fragment and the index, which turn the file into an ordinary MP4."""
        self._container.close()

    def _fit_image(self, image: ImageArray) -> ImageArray:
        width, height = self._size
        if image.shape[:2] != (height, width):
            image = np.array(ImageOps.pad(Image.fromarray(image), self._size))
        return cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
