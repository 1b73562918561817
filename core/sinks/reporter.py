"""The sink through which an interactive caller counts crossings and feeds its outputs."""

import threading
from typing import override

from shapescope.core.detection.counting_line import CountingLine
from shapescope.core.events import EventDetector, LineCounts, TotalKey
from shapescope.core.pipeline import FrameResult
from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.outputs import OutputGroup
from shapescope.core.sinks.records import FrameRecord
from shapescope.core.sinks.reports import Report
from shapescope.core.sources.registry import CameraSpec, SourceSpec, format_source_name
from shapescope.core.sources.stream_url import StreamSpec


class Reporter(Sink[FrameResult]):
    """A sink that detects events, and writes reports to `outputs`. Every method is thread-safe.

    Results may be repeated, skipped or out of order. A frame whose record is unchanged is not sent again.
    """

    def __init__(self, outputs: OutputGroup, source_spec: SourceSpec) -> None:
        self.outputs = outputs
        self.line: CountingLine | None = None  # `set_line` changes it
        self.line_counts: LineCounts | None = None  # replaced whole, so that reading it never waits
        self._lock = threading.Lock()
        self._detector = EventDetector()
        self._last_record: FrameRecord | None = None
        self.set_source(source_spec)

    def get_totals(self) -> dict[TotalKey, int]:
        """Return the number of crossings for each label and direction that has any."""
        with self._lock:
            return self._detector.get_totals()

    def reset_totals(self) -> None:
        """Set all totals to zero."""
        with self._lock:
            self._detector.reset_totals()
            self.line_counts = self._detector.get_line_counts()

    def set_line(self, line: CountingLine | None) -> None:
        """Replace the counting line, and reset the totals."""
        with self._lock:
            self.line = line
            self._detector.set_line(line)
            self.line_counts = self._detector.get_line_counts()

    def set_source(self, spec: SourceSpec) -> None:
        """End the previous source's tracks, reset the totals, and name `spec` in later records."""
        with self._lock:
            self._end_tracks()
            self._detector = EventDetector(self.line)
            self.line_counts = self._detector.get_line_counts()
            self._source_name = format_source_name(spec)
            self._is_live = isinstance(spec, CameraSpec | StreamSpec)
            self._start_timestamp = 0.0  # as of a file, even if its first frames are not analysed
            self._frame_name: str | None = None

    @override
    def open(self) -> None:
        pass

    @override
    def write(self, frame_result: FrameResult, /) -> None:
        frame = frame_result.frame
        with self._lock:
            events = self._detector.detect_events(frame_result)
            self.line_counts = self._detector.get_line_counts()
            if self._is_live and frame.name != self._frame_name:  # the previous source's result may be late
                self._frame_name = frame.name
                self._start_timestamp = frame.timestamp
            if not self.outputs.specs:
                self._last_record = None
                return
            source_name = str(frame.path) if frame.path else self._source_name
            record = FrameRecord.from_frame_result(frame_result, source_name, self._start_timestamp)
            self.outputs.write(Report.from_events(record, events, is_repeated=record == self._last_record))
            self._last_record = record

    @override
    def close(self) -> None:
        with self._lock:
            self._end_tracks()
        self.outputs.close()

    def _end_tracks(self) -> None:
        events = self._detector.end_tracks()
        if self._last_record:
            self.outputs.write(Report.from_events(self._last_record, events, is_repeated=True))
        self._last_record = None
