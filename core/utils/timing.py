"""Measurement of a frame's latency, by pipeline stage."""

import time
from enum import StrEnum


class PipelineStage(StrEnum):
    """A part of a frame's latency. The values are the labels in the window."""

    SEGMENTATION = "Segmenting"
    TRACING = "Outlines"
    CLASSIFICATION = "Labels"
    SKELETONISATION = "Skeletons"
    PAINTING = "Painting"
    WAITING = "Waiting"


class StageTimer:
    """Accumulates one frame's time per stage. It is passed between threads, and used by one at a time."""

    def __init__(self) -> None:
        self.seconds: dict[PipelineStage, float] = dict.fromkeys(PipelineStage, 0.0)
        self._stage_start_time = time.perf_counter()

    def end_stage(self, stage: PipelineStage) -> None:
        """Add the time since the previous call, or since construction, to `stage`."""
        timestamp = time.perf_counter()
        self.seconds[stage] += timestamp - self._stage_start_time
        self._stage_start_time = timestamp

    @property
    def total_seconds(self) -> float:
        """The sum over all stages."""
        return sum(self.seconds.values())
