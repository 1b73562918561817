"""Measures the frame rate and latency, and charts the latency by pipeline stage."""

import time
from collections import deque
from statistics import median
from typing import NamedTuple, override

from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from shapescope.app.rendering.colours import OBJECT_COLOURS
from shapescope.app.widgets.factories import create_action, create_text_button
from shapescope.core.utils.timing import PipelineStage, StageTimer

WINDOW_FRAME_COUNT = 30  # the medians and the frame rate cover this many frames
REFRESH_INTERVAL_MS = 250  # figures that change faster are unreadable
TOOLTIP = "From reading a frame until it is on the screen. Click, or press T, to see each stage."


class _Measurement(NamedTuple):
    display_time: float  # `time.perf_counter()` when the frame reached the screen
    timer: StageTimer


class LatencyMeter(QWidget):
    """The chart of stages. Its `summary_button`, which toggles it, goes in the status bar."""

    frame_measured = Signal(object)  # the `StageTimer` of a frame that has reached the screen

    def __init__(self) -> None:
        super().__init__()
        self.stage_milliseconds: dict[PipelineStage, float] = {}  # the median duration of each stage
        self.breakdown_action = create_action(
            self, "Frame &time by stage", self._update_visibility, "T", checked=False
        )
        self.breakdown_action.setToolTip(TOOLTIP)
        self.summary_button = create_text_button(self.breakdown_action, "meter")
        self._measurements: deque[_Measurement] = deque(maxlen=WINDOW_FRAME_COUNT)
        self._unpainted_timer: StageTimer | None = None
        self._refresh_timer = QTimer(self, interval=REFRESH_INTERVAL_MS, singleShot=True)
        self._refresh_timer.timeout.connect(self._refresh_figures)
        self.setAccessibleName("Frame time by stage")
        self.setFixedHeight(58)
        self._update_visibility()
        self._refresh_figures()

    def begin_frame(self, timer: StageTimer | None, *, is_consecutive: bool) -> None:
        """Register the frame that the canvas paints next. `timer` is None if it was not analysed."""
        self._unpainted_timer = timer
        if timer:
            timer.end_stage(PipelineStage.WAITING)
        if not is_consecutive:
            self._measurements.clear()
            self._schedule_refresh()

    def record_paint(self) -> None:
        """End the measurement once Qt has also painted the other widgets and flushed them to the screen."""
        if timer := self._unpainted_timer:
            self._unpainted_timer = None
            QTimer.singleShot(0, self, lambda: self._end_frame(timer))

    def reset_frame_rate(self) -> None:
        """Keep only the last measurement, which gives a latency but no rate. Call on pausing or resuming."""
        while len(self._measurements) > 1:
            self._measurements.popleft()
        self._schedule_refresh()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        area = QRectF(self.rect()).adjusted(14, 2, -14, -4)
        total_ms = sum(self.stage_milliseconds.values())
        legend_width = area.width() / len(PipelineStage)
        bar_left = area.left()
        with QPainter(self) as painter:
            for index, (stage, stage_ms) in enumerate(self.stage_milliseconds.items()):
                colour = QColor(OBJECT_COLOURS[index])
                bar_width = area.width() * stage_ms / total_ms
                painter.fillRect(QRectF(bar_left, area.top(), max(bar_width - 2, 1), 10), colour)
                bar_left += bar_width
                legend_left = area.left() + index * legend_width
                legend = QRectF(legend_left, area.top() + 16, legend_width, area.height() - 16)
                painter.fillRect(QRectF(legend_left, legend.top() + 3, 4, legend.height() - 8), colour)
                text = f"{stage}\n{stage_ms:.1f} ms"
                painter.drawText(legend.adjusted(10, 0, 0, 0), Qt.AlignmentFlag.AlignLeft, text)

    def _update_visibility(self) -> None:
        self.setVisible(self.breakdown_action.isChecked())

    def _end_frame(self, timer: StageTimer) -> None:
        timer.end_stage(PipelineStage.PAINTING)
        self._measurements.append(_Measurement(time.perf_counter(), timer))
        self.frame_measured.emit(timer)
        self._schedule_refresh()

    def _schedule_refresh(self) -> None:
        if not self._refresh_timer.isActive():
            self._refresh_timer.start()

    def _refresh_figures(self) -> None:
        timers = [measurement.timer for measurement in self._measurements]
        self.stage_milliseconds = {}
        if timers:
            for stage in PipelineStage:
                self.stage_milliseconds[stage] = 1000 * median(timer.seconds[stage] for timer in timers)
        self.breakdown_action.setIconText(self._format_summary())
        self.update()

    def _format_summary(self) -> str:
        measurements = self._measurements
        if not measurements:
            return "Frame time"
        latency_ms = 1000 * median(measurement.timer.total_seconds for measurement in measurements)
        summary = f"{latency_ms:.0f} ms latency"
        if len(measurements) <= 3:
            return summary
        # The oldest measurement is skipped, since it may precede a pause.
        elapsed_seconds = measurements[-1].display_time - measurements[1].display_time
        frame_rate = (len(measurements) - 2) / elapsed_seconds
        return f"{frame_rate:.0f} fps  ·  {summary}"
