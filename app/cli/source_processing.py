"""The frame loop of `classify`: read each source, run the pipeline, write images and yield records."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from shapescope.app.cli.console import print_error
from shapescope.app.cli.overlay_sink import OverlaySink
from shapescope.app.cli.process_pool import map_in_processes
from shapescope.core import CountingLine, EventDetector, Model, Segmentation, ShapescopeError
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.pipeline import FrameResult, Pipeline
from shapescope.core.segmentation.polarity import format_polarity_notice
from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.coco import attach_masks
from shapescope.core.sinks.masks import LabelImageSink, MaskSink
from shapescope.core.sinks.records import FrameRecord, MeasurementLevel
from shapescope.core.sinks.reports import Report
from shapescope.core.source_tracking import add_missing_background, process_frames
from shapescope.core.sources.base import Source
from shapescope.core.sources.registry import PathSpec, open_source
from shapescope.core.sources.video import is_video_path
from shapescope.core.utils.progress import ProgressCallback, ignore_progress


class OutputDirectories(NamedTuple):
    """The directory of each kind of output image, or None if it is not requested."""

    masks: Path | None
    label_images: Path | None
    overlays: Path | None


@dataclass(frozen=True)
class ClassifyOptions:
    """The configuration that all sources of a run share. It is pickled for worker processes."""

    model: Model
    method: str
    segmentation: Segmentation
    strictness: float
    output_directories: OutputDirectories
    background_path: Path | None  # an input, which no output may replace
    includes_masks: bool = False  # in the records
    scale: ManualScale | None = None
    line: CountingLine | None = None
    needs_events: bool = False
    measurement_level: MeasurementLevel = MeasurementLevel.ALL


class InputFile(NamedTuple):
    """An image or video to classify."""

    name: str  # its path as the user typed it
    output_stem: str


class Omission(NamedTuple):
    """The counts of one frame's connected components that are not among its shapes."""

    source_name: str
    small_count: int  # below the minimum area
    excess_count: int  # beyond the maximum number of shapes


class FileFailure(NamedTuple):
    """An error that ended the processing of one file."""

    message: str


class Notice(NamedTuple):
    """A message for standard error that is not a failure."""

    message: str


type FileEvent = Report | Omission | Notice | FileFailure


def process_files(
    input_files: list[InputFile], options: ClassifyOptions, progress: ProgressCallback
) -> Generator[FileEvent]:
    """Yield the events of all files in input order. Consecutive still images are processed in parallel."""
    for is_video_group, group in groupby(
        input_files, lambda input_file: is_video_path(Path(input_file.name))
    ):
        if is_video_group:
            for input_file in group:
                yield from _process_file(input_file, options, progress)
        else:
            process_still = partial(_process_still, options=options)
            event_lists = map_in_processes("Classifying", process_still, list(group), progress)
            with closing(event_lists):
                yield from chain.from_iterable(event_lists)


def process_source(
    source: Source, source_name: str, output_stem: str, options: ClassifyOptions, progress: ProgressCallback
) -> Generator[Report | Omission | Notice]:
    """Run the pipeline on every frame, write the requested images, and yield the reports and messages."""
    create_pipeline = partial(
        Pipeline, options.model, options.method, options.segmentation, options.strictness, scale=options.scale
    )
    event_detector = EventDetector(options.line)
    image_sinks = _create_image_sinks(options.output_directories, output_stem, source, event_detector)
    decoded_count = 0
    start_timestamp = None
    record = None
    notices = {""}
    with ExitStack() as exit_stack:
        for sink in image_sinks:
            sink.open()
            exit_stack.callback(sink.close)
        frame_results = exit_stack.enter_context(
            closing(process_frames(source, create_pipeline, print_error))
        )
        for frame_result in frame_results:
            frame = frame_result.frame
            decoded_count += 1
            if start_timestamp is None:
                start_timestamp = frame.timestamp
            events = event_detector.detect_events(frame_result) if options.needs_events else []
            for sink in image_sinks:
                sink.write(frame_result)
            record = FrameRecord.from_frame_result(
                frame_result, source_name, start_timestamp, options.measurement_level
            )
            if options.includes_masks:
                record = attach_masks(record, frame_result)
            yield Report.from_events(record, events)
            small_count = 0 if source.is_video else frame_result.detection.small_count
            if small_count or frame_result.detection.excess_count:
                yield Omission(source_name, small_count, frame_result.detection.excess_count)
            if frame.is_still and frame_result.detection.segmentation_result.is_polarity_ambiguous:
                yield Notice(format_polarity_notice(source_name))
            for tracked_object in frame_result.objects:
                if tracked_object.prediction.notice not in notices:
                    notices.add(tracked_object.prediction.notice)
                    yield Notice(tracked_object.prediction.notice)
            progress(source.name, decoded_count, source.frame_count or decoded_count)
    if record and record.is_video:
        yield Report.from_events(record, event_detector.end_tracks(), is_repeated=True)


def _process_still(input_file: InputFile, options: ClassifyOptions) -> list[FileEvent]:
    return list(_process_file(input_file, options, ignore_progress))


def _process_file(
    input_file: InputFile, options: ClassifyOptions, progress: ProgressCallback
) -> Iterator[FileEvent]:
    path = Path(input_file.name)
    try:
        with open_source(PathSpec(path)) as source:
            options = replace(options, segmentation=add_missing_background(options.segmentation, source))
            yield from process_source(source, input_file.name, input_file.output_stem, options, progress)
    except ShapescopeError as error:
        yield FileFailure(error.format_with_path(path))


def _create_image_sinks(
    directories: OutputDirectories, stem: str, source: Source, event_detector: EventDetector
) -> list[Sink[FrameResult]]:
    sinks: list[Sink[FrameResult]] = []
    if directories.masks:
        sinks.append(MaskSink(directories.masks, stem))
    if directories.label_images:
        sinks.append(LabelImageSink(directories.label_images, stem))
    if directories.overlays:
        sinks.append(OverlaySink(directories.overlays, stem, event_detector, is_live=source.is_live))
    return sinks
