"""Output of annotated copies of images and videos, which Qt renders offscreen."""

import sys
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import override

from shapescope.app.runtime.qt_application import start_qt_offscreen
from shapescope.app.state.overlay_geometry import build_frame_geometry
from shapescope.core.events import EventDetector
from shapescope.core.io.video_writer import VideoWriter
from shapescope.core.io.writers import create_directory, save_image
from shapescope.core.pipeline import FrameResult
from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.output_paths import format_png_name


class OverlaySink(Sink[FrameResult]):
    """A sink that writes a still image to `stem.png`, and video frames to `stem.mp4` at their timestamps.

    Unless Qt is running already, `open` must be called from the main thread. If `close` is called while an
    exception propagates, an earlier video is kept, unless the source `is_live` and has no other way to end.
    """

    def __init__(self, directory: Path, stem: str, event_detector: EventDetector, *, is_live: bool) -> None:
        self._directory = directory
        self._stem = stem
        self._event_detector = event_detector  # its counting line is drawn
        self._is_live = is_live
        self._video_writer: VideoWriter | None = None
        self._encoder = ThreadPoolExecutor(1, "overlay")  # encodes one frame while the next is analysed
        self._last_append: Future[None] | None = None

    @override
    def open(self) -> None:
        start_qt_offscreen()
        create_directory(self._directory)

    @override
    def write(self, frame_result: FrameResult, /) -> None:
        from shapescope.app.rendering.overlay import annotate_image  # it imports Qt

        frame = frame_result.frame
        line_counts = self._event_detector.get_line_counts()
        image = annotate_image(frame.image, build_frame_geometry(frame_result), line_counts=line_counts)
        if frame.is_still:
            save_image(image, self._directory / format_png_name(self._stem, frame), is_reproducible=True)
            return
        if self._video_writer is None:
            self._video_writer = VideoWriter(self._directory / f"{self._stem}.mp4", is_generated=True)
        if self._last_append:
            self._last_append.result()
        append = self._video_writer.append
        self._last_append = self._encoder.submit(append, image, frame.timestamp, frame.duration)

    @override
    def close(self) -> None:
        with self._encoder:
            if self._video_writer:
                is_complete = self._is_live or sys.exception() is None
                self._encoder.submit(self._video_writer.close, is_complete=is_complete).result()
