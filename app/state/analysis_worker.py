"""Runs the pipeline on the latest frame, off the GUI thread."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

from shapescope.app.runtime import gc_tuning
from shapescope.app.runtime.error_logging import report_error
from shapescope.app.runtime.executors import LatestJobExecutor
from shapescope.app.runtime.kernel_loader import KernelLoader
from shapescope.app.state.display_frame import DisplayFrame
from shapescope.app.state.overlay_geometry import build_frame_geometry, convert_to_bgra
from shapescope.app.state.sink_group import SinkGroup
from shapescope.core import Model, Segmentation
from shapescope.core.detection.detector import ShapeDetector
from shapescope.core.detection.tracking import Tracker
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.mask_diagnostics import diagnose_mask
from shapescope.core.methods.registry import Method
from shapescope.core.pipeline import FrameResult, Pipeline
from shapescope.core.segmentation.options import Mode
from shapescope.core.sources.base import Frame
from shapescope.core.utils.timing import PipelineStage, StageTimer

MAX_DISPLAY_PIXELS = 4_000_000
MAX_MASK_PREVIEW_PIXELS = 140_000


class PipelineConfig(NamedTuple):
    """The options that a frame is analysed with."""

    model: Model
    method: Method | None  # None: shapes are not classified
    segmentation: Segmentation | None  # None: frames are displayed without analysis
    strictness: float
    scale: ManualScale | None = None


class _AnalysisJob(NamedTuple):
    """The worker's state for one frame, copied under its lock."""

    frame: Frame
    timer: StageTimer
    pipeline: Pipeline
    tracker: Tracker
    segmentation: Segmentation | None
    progress_message: str
    source_generation: int


class AnalysisWorker:
    """Analyses the latest frame, writes every result to the sinks, and keeps the latest for display.

    Every method is thread-safe. `on_result` and `on_error` are called on the analysis thread.
    """

    def __init__(
        self,
        config: PipelineConfig,
        kernel_loader: KernelLoader,
        sinks: SinkGroup,
        on_result: Callable[[], None],
        on_error: Callable[[str], None],
    ) -> None:
        self._kernel_loader = kernel_loader
        self._sinks = sinks
        self._on_result = on_result
        self._on_error = on_error
        # The detector outlives pipelines, so that changing an option keeps the adapted background.
        self._detector = ShapeDetector()
        self._is_warmed_up = False

        self._lock = threading.Lock()  # guards the attributes below
        self._config = config
        self._pipeline: Pipeline | None = None
        # The tracker outlives models, so that an object stays selected while it is being trained on.
        self._tracker = Tracker()
        self._frame: Frame | None = None
        self._timer: StageTimer | None = None  # of `_frame`, until its analysis starts
        self._result: DisplayFrame | None = None
        self._progress_message = ""
        self._source_generation = 0  # identifies late results of a previous source
        self._is_result_stale = False
        self._is_suspended = False
        self._is_started = False

        self._executor = LatestJobExecutor("analysis", on_error)

    @property
    def has_frame(self) -> bool:
        return self._frame is not None

    def start(self) -> None:
        """Begin analysing. Calling it again has no effect."""
        if not self._is_started:
            self._is_started = True
            self.schedule_update()

    def submit_frame(self, frame: Frame, *, is_consecutive: bool) -> None:
        """Replace any frame that is still waiting. Tracking restarts unless `is_consecutive`."""
        with self._lock:
            options = self._config.segmentation
            if options and options.cutout:  # a GrabCut prompt applies only to the frame it was drawn on
                # `PointerTools` clears it in `AppState` once this frame is displayed.
                self._config = self._config._replace(segmentation=replace(options, cutout=None))
                is_consecutive = False
            if not is_consecutive:
                self._pipeline = None
                self._tracker = Tracker()
            self._frame = frame
            self._timer = StageTimer()
            self._is_result_stale = True
        self.schedule_update()

    def set_config(self, config: PipelineConfig) -> None:
        """Apply `config` immediately, analysing a still or paused frame again."""
        with self._lock:
            if not _preserves_tracks(self._config.segmentation, config.segmentation):
                self._tracker = Tracker()
            self._config = config
            self._pipeline = None
            self._is_result_stale = True
        self.schedule_update()

    def set_suspended(self, *, is_suspended: bool) -> None:
        """While suspended, the latest frame waits. Resuming always produces a new result for it."""
        with self._lock:
            self._is_suspended = is_suspended
            self._is_result_stale = True
        self.schedule_update()

    def reset_source(self) -> None:
        """Discard the current frame and its result, including one that is still being computed."""
        with self._lock:
            self._frame = None
            self._result = None
            self._source_generation += 1

    def schedule_update(self) -> None:
        """Produce a new result if the frame, the options or the kernels' compilation progress has changed."""
        if self._is_started:
            self._executor.submit(self._process_latest_frame)

    def take_result(self) -> DisplayFrame | None:
        with self._lock:
            result = self._result
            self._result = None
        return result

    def stop(self) -> None:
        self._executor.stop()

    def _process_latest_frame(self) -> None:
        job = self._take_job()
        if job is None:
            return
        # Stages accumulate: pixel conversion counts as painting, and mask diagnostics as segmentation.
        job.timer.end_stage(PipelineStage.WAITING)
        pixels = convert_to_bgra(job.frame.image, MAX_DISPLAY_PIXELS)
        display_frame = DisplayFrame(job.frame, pixels, job.timer, job.progress_message)
        job.timer.end_stage(PipelineStage.PAINTING)
        if job.segmentation and not job.progress_message:
            analyse = self._analyse_frame if self._is_warmed_up else self._analyse_first_frame
            display_frame = analyse(job, display_frame, job.segmentation)
        self._publish_result(display_frame, job.source_generation)

    def _take_job(self) -> _AnalysisJob | None:
        with self._lock:
            config = self._config
            is_default_mode = config.segmentation is None or config.segmentation.mode == Mode.AUTO
            progress_message = self._kernel_loader.format_progress(for_labels=is_default_mode)
            if progress_message != self._progress_message:
                self._progress_message = progress_message
                self._is_result_stale = True
            if self._frame is None or self._is_suspended or not self._is_result_stale:
                return None
            timer = self._timer or StageTimer()
            self._timer = None
            self._is_result_stale = False
            if self._pipeline is None:
                self._pipeline = Pipeline(
                    config.model,
                    config.method,
                    config.segmentation,
                    config.strictness,
                    self._detector,
                    self._tracker,
                    config.scale,
                )
            return _AnalysisJob(
                self._frame,
                timer,
                self._pipeline,
                self._tracker,
                config.segmentation,
                progress_message,
                self._source_generation,
            )

    def _analyse_first_frame(
        self, job: _AnalysisJob, unanalysed: DisplayFrame, options: Segmentation
    ) -> DisplayFrame:
        """Publish the bare image before analysing it, because the first analysis loads Numba."""
        preview = replace(unanalysed, timer=StageTimer(), progress_message="Getting ready")
        self._publish_result(preview, job.source_generation)
        display_frame = self._analyse_frame(job, unanalysed, options)
        self._is_warmed_up = True
        gc_tuning.freeze_gc()
        # Analyse the frame again, or a still would report the loading time as its latency.
        with self._lock:
            self._is_result_stale = True
        self.schedule_update()
        return display_frame

    def _analyse_frame(
        self, job: _AnalysisJob, unanalysed: DisplayFrame, options: Segmentation
    ) -> DisplayFrame:
        """Run the pipeline and feed the sinks. After an error, the frame is displayed without an overlay."""
        display_frame = replace(unanalysed, tracker=job.tracker)
        try:
            frame_result = job.pipeline.process_frame(job.frame, job.timer)
            if job.source_generation == self._source_generation:  # or sinks would name the wrong source
                for sink_error in self._sinks.write(frame_result):
                    self._on_error(report_error(sink_error))
            return _add_analysis_results(display_frame, frame_result, options)
        except Exception as error:
            self._on_error(report_error(error))
            return display_frame

    def _publish_result(self, result: DisplayFrame, source_generation: int) -> None:
        """Replace any result that the GUI thread has not taken; it has been notified of that one already."""
        with self._lock:
            if source_generation != self._source_generation:
                return
            is_notified = self._result is not None
            self._result = result
        if not is_notified:
            self._on_result()


def _preserves_tracks(old: Segmentation | None, new: Segmentation | None) -> bool:
    """Return whether object ids stay valid: the options are unchanged, or a click has edited the objects."""
    if new is old:
        return True
    return old is not None and new is not None and new.clicks != old.clicks


def _add_analysis_results(
    display_frame: DisplayFrame, frame_result: FrameResult, options: Segmentation
) -> DisplayFrame:
    geometries = build_frame_geometry(frame_result)
    display_frame.timer.end_stage(PipelineStage.SKELETONISATION)
    mask_pixels = convert_to_bgra(frame_result.detection.foreground, MAX_MASK_PREVIEW_PIXELS)
    mask_issue = diagnose_mask(frame_result, options)
    display_frame.timer.end_stage(PipelineStage.SEGMENTATION)
    detection = frame_result.detection
    clicked_ids = (tracked.id for tracked in frame_result.objects if tracked.shape is detection.clicked_shape)
    return replace(
        display_frame,
        mask=detection.foreground,
        mask_pixels=mask_pixels,
        geometries=geometries,
        mask_issue=mask_issue,
        small_count=detection.small_count,
        excess_count=detection.excess_count,
        is_noise=detection.is_noise,
        clicked_id=next(clicked_ids, None),
        mat=detection.segmentation_result.mat,
    )
