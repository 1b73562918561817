"""The `classify` command: print a record for every frame of the given files, a camera or a stream."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from shapescope.app.cli.console import (
    EXIT_FAILURE,
    format_name_list,
    make_usage_error,
    print_error,
    show_progress_bar,
)
from shapescope.app.cli.options import DEFAULT_MODEL, MethodOption, ModelOption, OverwriteOption
from shapescope.app.cli.output_checks import check_distinct
from shapescope.app.cli.output_plan import OutputPlanner
from shapescope.app.cli.reporting import count_crossings, open_outputs
from shapescope.app.cli.segmentation_options import SegmentationOptions, add_segmentation_options
from shapescope.app.cli.source_processing import (
    ClassifyOptions,
    FileFailure,
    Notice,
    Omission,
    OutputDirectories,
    process_files,
    process_source,
)
from shapescope.app.cli.table_sink import TableSink
from shapescope.app.runtime.qt_application import start_qt_offscreen
from shapescope.core import CountingLine, Model, ShapescopeError
from shapescope.core.detection.detector import MAX_VIDEO_SHAPES
from shapescope.core.geometry.outline import MAX_SHAPE_COUNT
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.io.directories import list_other_files
from shapescope.core.methods.registry import Method
from shapescope.core.model.model import DEFAULT_STRICTNESS
from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.coco import CocoGroundTruth, CocoResultsSink, CocoSink, UnknownImageError
from shapescope.core.sinks.csv import CsvSink
from shapescope.core.sinks.jsonl import JsonlSink
from shapescope.core.sinks.output_specs import OutputSpec, parse_output
from shapescope.core.sinks.records import FrameRecord, MeasurementLevel
from shapescope.core.sinks.reports import Report
from shapescope.core.sources.base import Source
from shapescope.core.sources.camera import CameraSource
from shapescope.core.sources.files import require_images
from shapescope.core.sources.registry import CameraSpec, format_source_name, open_source
from shapescope.core.sources.stream_url import StreamSpec, is_url
from shapescope.core.utils.progress import ignore_progress

MAX_CAMERA_SIDE = 16_384  # pixels


class OutputFormat(StrEnum):
    """The values of --format."""

    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    COCO = "coco"


class Destinations(NamedTuple):
    """Where the records go."""

    output_format: OutputFormat  # of standard output
    output_specs: list[OutputSpec]
    ground_truth: CocoGroundTruth | None  # whose ids COCO results refer to


@add_segmentation_options
def run_classify(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Images, videos, folders, or one stream URL."),
    ] = None,
    *,
    camera_index: Annotated[
        int | None, typer.Option("--camera", metavar="N", min=0, help="Stream this camera's results instead.")
    ] = None,
    resolution: Annotated[
        tuple[int, int] | None,
        typer.Option("--resolution", metavar="WIDTH HEIGHT", help="Ask the camera for this size, in pixels."),
    ] = None,
    model_name: ModelOption = DEFAULT_MODEL,
    method: MethodOption = Method.FAST,
    output_format: Annotated[
        OutputFormat | None,
        typer.Option("--format", help="By default a table, or jsonl for a camera or a stream."),
    ] = None,
    ground_truth_path: Annotated[
        Path | None,
        typer.Option(
            "--coco-ids", metavar="FILE.json", help="With --format coco, write results with this file's ids."
        ),
    ] = None,
    segmentation_options: SegmentationOptions,
    strictness: Annotated[
        float, typer.Option("--strictness", min=0, max=1, help="How readily a shape is unknown; at 0, never.")
    ] = DEFAULT_STRICTNESS,
    mm_per_pixel: Annotated[
        float | None,
        typer.Option(
            "--scale", metavar="MM_PER_PIXEL", help="Measure in millimetres, where no mat is in view."
        ),
    ] = None,
    mask_directory: Annotated[
        Path | None, typer.Option("--masks", metavar="DIR", help="Write each foreground mask here.")
    ] = None,
    label_image_directory: Annotated[
        Path | None,
        typer.Option(
            "--instances", metavar="DIR", help="Write label images here, with each shape as its id."
        ),
    ] = None,
    overlay_directory: Annotated[
        Path | None, typer.Option("--overlay", metavar="DIR", help="Write annotated copies here.")
    ] = None,
    line_text: Annotated[
        str | None,
        typer.Option(
            "--line", metavar="X1,Y1,X2,Y2", help="Count objects that cross it, in fractions of the frame."
        ),
    ] = None,
    output_urls: Annotated[
        list[str] | None,
        typer.Option(
            "--send",
            metavar="URL",
            help="Also send to log.csv, log.jsonl, osc://HOST:PORT or serial:PORT. It may end in ?events.",
        ),
    ] = None,
    should_overwrite: OverwriteOption = False,
) -> None:
    """Name the shapes in images and videos.

    Example: shapescope classify photos clip.mp4 --format jsonl

    Example: shapescope classify --camera 0 --model hands | my-program

    Example: shapescope classify belt.mp4 --line 0.5,0,0.5,1 --send "counts.csv?events"
    """
    if bool(paths) == (camera_index is not None):
        raise make_usage_error(
            "Name either some files or a --camera: for example, shapescope classify a.png."
        )
    if ground_truth_path and not (paths and output_format == OutputFormat.COCO):
        raise make_usage_error("--coco-ids needs image files and --format coco: add them, or leave it out.")
    ground_truth = CocoGroundTruth(ground_truth_path) if ground_truth_path else None
    try:
        live_spec = _parse_live_source(paths or [], camera_index, resolution)
        line = None if line_text is None else CountingLine.parse(line_text)
        scale = None if mm_per_pixel is None else ManualScale(mm_per_pixel)
        output_specs = [parse_output(url) for url in output_urls or ()]
    except ShapescopeError as error:
        raise make_usage_error(str(error)) from None
    output_directories = OutputDirectories(mask_directory, label_image_directory, overlay_directory)
    check_distinct(
        {"--masks": mask_directory, "--instances": label_image_directory, "--overlay": overlay_directory}
    )
    output_format = output_format or (OutputFormat.JSONL if live_spec else OutputFormat.TABLE)
    model = Model.load(model_name)
    options = ClassifyOptions(
        model=model,
        method=method,
        segmentation=segmentation_options.override_segmentation(model.settings.segmentation),
        strictness=strictness,
        output_directories=output_directories,
        background_path=segmentation_options.background_path,
        includes_masks=output_format == OutputFormat.COCO,
        scale=scale,
        line=line,
        needs_events=bool(line) or any(spec.is_events_only for spec in output_specs),
        measurement_level=MeasurementLevel.ALL if output_specs else _select_measurement_level(output_format),
    )
    planner = OutputPlanner(options, should_overwrite=should_overwrite)
    if overlay_directory:
        start_qt_offscreen()  # only the main thread may start Qt, so start it before any sink opens
    destinations = Destinations(output_format, output_specs, ground_truth)
    if live_spec:
        _classify_live_source(live_spec, options, planner, destinations)
    elif _classify_paths(paths or [], options, planner, destinations):
        raise typer.Exit(EXIT_FAILURE)


def _select_measurement_level(output_format: OutputFormat) -> MeasurementLevel:
    levels = {OutputFormat.TABLE: MeasurementLevel.DIMENSIONS, OutputFormat.COCO: MeasurementLevel.NONE}
    return levels.get(output_format, MeasurementLevel.ALL)


def _parse_live_source(
    paths: list[str], camera_index: int | None, resolution: tuple[int, int] | None
) -> CameraSpec | StreamSpec | None:
    """Return the camera or the stream that the arguments name, or None if they name files."""
    if resolution and (camera_index is None or not all(0 < side <= MAX_CAMERA_SIDE for side in resolution)):
        raise ShapescopeError("--resolution is a camera's size: write --camera 0 --resolution 640 480.")
    if camera_index is not None:
        return CameraSpec(camera_index, resolution or CameraSpec.resolution)
    if not any(map(is_url, paths)):
        return None
    if len(paths) > 1:
        raise ShapescopeError("A stream has no end: give its URL as the only source.")
    return StreamSpec(paths[0])


def _classify_paths(
    paths: list[str], options: ClassifyOptions, planner: OutputPlanner, destinations: Destinations
) -> int:
    """Print the records of all files. Report and skip those that fail, and return their count."""
    file_names, failure_count = _expand_directories(paths)
    input_files = planner.plan_files(file_names)
    file_names = [input_file.name for input_file in input_files]
    _fit_classifier(options)
    names_without_shape: list[str] = []
    omissions: list[Omission] = []
    notices: set[Notice] = set()
    with (
        _open_destinations(destinations, file_names, options, is_live=False) as write_report,
        # On a terminal, the printed records show the progress.
        show_progress_bar(is_enabled=not sys.stdout.isatty()) as progress,
        closing(process_files(input_files, options, progress)) as events,
    ):
        for event in events:
            match event:
                case Report(record):
                    try:
                        write_report(event)
                    except UnknownImageError as error:
                        print_error(str(error))
                        failure_count += 1
                    if not record.shapes and not record.is_video:
                        names_without_shape.append(record.source_name)
                case Omission():
                    omissions.append(event)
                case Notice() if event not in notices:
                    notices.add(event)
                    print_error(event.message)
                case FileFailure():
                    print_error(event.message)
                    failure_count += 1
    if names_without_shape:
        print_error(
            f"No shape was found in {len(names_without_shape)} of {len(file_names)}: "
            f"{format_name_list(names_without_shape)}."
        )
    _report_omissions(omissions)
    return failure_count


def _classify_live_source(
    spec: CameraSpec | StreamSpec,
    options: ClassifyOptions,
    planner: OutputPlanner,
    destinations: Destinations,
) -> None:
    """Print a record for each frame, until Ctrl-C, a closed pipe or a failure of the source."""
    source_name = format_source_name(spec)
    open_live_source: Callable[[], Source]
    if isinstance(spec, CameraSpec):
        open_live_source = partial(CameraSource, spec.find_camera(), spec.resolution, print_error)
        output_stem = planner.plan_live_source(source_name)
    else:
        open_live_source = partial(open_source, spec)
        output_stem = planner.plan_live_source(f"stream {spec.address}")
    _fit_classifier(options)
    with (
        _open_destinations(destinations, [source_name], options, is_live=True) as write_report,
        open_live_source() as source,
    ):
        for event in process_source(source, source_name, output_stem, options, ignore_progress):
            # Omissions are summarised at the end of a run, which a live source does not have.
            if isinstance(event, Report):
                write_report(event)
            elif isinstance(event, Notice):
                print_error(event.message)


@contextmanager
def _open_destinations(
    destinations: Destinations, source_names: list[str], options: ClassifyOptions, *, is_live: bool
) -> Iterator[Callable[[Report], None]]:
    """Yield a function that prints a report's record, sends the report, and counts its crossings."""
    output_format = destinations.output_format
    class_names = options.model.classes
    totals_stream = sys.stdout if output_format == OutputFormat.TABLE else sys.stderr
    with (
        open_outputs(destinations.output_specs, [*source_names, *class_names], is_live=is_live) as outputs,
        count_crossings(totals_stream if options.line else None) as add_crossings,
        closing(_open_record_sink(destinations, source_names, class_names)) as record_sink,
    ):

        def write_report(report: Report) -> None:
            outputs.write(report)
            add_crossings(report)
            if not report.is_repeated:
                record_sink.write(report.record)

        yield write_report


def _expand_directories(paths: list[str]) -> tuple[list[str], int]:
    """Replace each directory by its images. Also return the count of directories reported as empty.

    The paths remain strings, because `Path` would normalise them, and the output repeats them as typed.
    """
    file_names = []
    failure_count = 0
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112
            file_names.append(path)
            continue
        _report_other_files(Path(path))
        try:
            for image_path in require_images(Path(path)):
                file_names.append(os.path.join(path, image_path.relative_to(path)))  # noqa: PTH118
        except ShapescopeError as error:
            print_error(str(error))
            failure_count += 1
    return file_names, failure_count


def _report_other_files(directory: Path) -> None:
    if names := [path.relative_to(directory).as_posix() for path in list_other_files(directory)]:
        print_error(
            f"Files without an image's extension were left out of {directory} ({len(names):,} in all): "
            f"{format_name_list(names)}. To classify a video, give its own path."
        )


def _fit_classifier(options: ClassifyOptions) -> None:
    with show_progress_bar() as progress:
        options.model.fit_methods(options.method, progress=progress)


def _open_record_sink(
    destinations: Destinations, source_names: list[str], class_names: list[str]
) -> Sink[FrameRecord]:
    sink: Sink[FrameRecord]
    match destinations.output_format:
        case OutputFormat.TABLE:
            sink = TableSink(sys.stdout, source_names, class_names)
        case OutputFormat.JSONL:
            sink = JsonlSink(sys.stdout)
        case OutputFormat.CSV:
            sink = CsvSink(sys.stdout, [*source_names, *class_names])
        case OutputFormat.COCO if destinations.ground_truth:
            sink = CocoResultsSink(sys.stdout, destinations.ground_truth, print_error)
        case OutputFormat.COCO:
            sink = CocoSink(sys.stdout, class_names)
    sink.open()
    return sink


def _report_omissions(omissions: list[Omission]) -> None:
    names_with_small_components = [omission.source_name for omission in omissions if omission.small_count]
    if names_with_small_components:
        small_count = sum(omission.small_count for omission in omissions)
        print_error(
            f"Small components were left out of {format_name_list(names_with_small_components)} "
            f"({small_count} in all): give --least-size 1 to keep them."
        )
    # A video has an omission for each frame.
    names_over_limit = dict.fromkeys(omission.source_name for omission in omissions if omission.excess_count)
    if names_over_limit:
        print_error(
            f"Only the largest objects were kept in {format_name_list(list(names_over_limit))}: "
            f"the limit is {MAX_SHAPE_COUNT} in a still, and {MAX_VIDEO_SHAPES} in a video frame or in noise."
        )
