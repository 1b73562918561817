"""The export of one image file in a batch of `inspect`. It runs in a thread or in a worker process."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from shapescope.app.cli.console import escape_unprintable
from shapescope.app.cli.inspect_plan import FIGURE_FORMATS, BatchInput, ExportFormat, OutputDirectory
from shapescope.app.cli.inspect_views import ViewOptions, select_shape
from shapescope.app.state.inspect_view_state import Crop, InspectViewState
from shapescope.core import Inspection, Model, Segmentation, Shape, ShapescopeError
from shapescope.core.detection.detector import ShapeDetector
from shapescope.core.inspection.skeleton_graph import SkeletonGraph
from shapescope.core.inspection.skeleton_raster import rasterise_skeletons
from shapescope.core.io.writers import save_bytes, save_image, save_json
from shapescope.core.segmentation.polarity import format_polarity_notice
from shapescope.core.sinks.csv import format_csv_row
from shapescope.core.sinks.output_paths import format_png_name
from shapescope.core.sources.base import Frame
from shapescope.core.sources.files import open_path
from shapescope.core.utils.errors import make_no_shape_error


@dataclass(frozen=True, kw_only=True)
class BatchOptions:
    """The configuration that all images of a batch share. It is pickled for worker processes."""

    model: Model
    method: str
    segmentation: Segmentation
    shape_number: int | None  # None selects every shape
    view_options: ViewOptions
    formats: frozenset[ExportFormat]


@dataclass
class FileReport:
    """The results of one file that the main process collects."""

    table_rows: list[str] = field(default_factory=list)  # lines of CSV
    error_messages: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    shape_count: int = 0
    omitted_count: int = 0  # components that were too small, or too many


def export_file(batch_input: BatchInput, options: BatchOptions, directory: OutputDirectory) -> FileReport:
    """Write the outputs of every page of an image file. Errors are reported, not raised."""
    exporter = _FileExporter(batch_input, options, directory)
    exporter.export_pages()
    return exporter.report


class _FileExporter:
    def __init__(self, batch_input: BatchInput, options: BatchOptions, directory: OutputDirectory) -> None:
        self.report = FileReport()
        self._input = batch_input
        self._path = Path(batch_input.name)
        self._options = options
        self._directory = directory

    def export_pages(self) -> None:
        try:
            with open_path(self._path) as source:
                if source.is_video:
                    raise ShapescopeError(
                        f"{self._path} is a video: inspect the masks that `classify --masks` writes."
                    )
                for frame in iter(source.read, None):
                    try:
                        self._export_page(frame)
                    except ShapescopeError as error:
                        self._report_error(error, self._format_page_name(frame))
        except ShapescopeError as error:
            self._report_error(error, self._input.name)

    def _report_error(self, error: ShapescopeError, source_name: str) -> None:
        # `format_with_path` would accept the file name alone, which other inputs may share.
        message = str(error)
        self.report.error_messages.append(message if source_name in message else f"{source_name}: {message}")

    def _format_page_name(self, frame: Frame) -> str:
        return f"{self._path} (frame {frame.index})" if frame.is_page else self._input.name

    def _export_page(self, frame: Frame) -> None:
        options = self._options
        stem = format_png_name(self._input.output_stem, frame).removesuffix(".png")
        graph = SkeletonGraph()
        skeletons = []
        for shape_number, shape in self._detect_shapes(frame).items():
            inspection = Inspection(options.model, shape, options.method)
            pruned = inspection.anatomy.pruned(options.view_options.branch_count)
            graph.add_skeleton(pruned, shape_number)
            skeletons.append((shape.completed, pruned.skeleton))
            self._export_shape(inspection, frame, f"{stem}_shape{shape_number}")

        height, width = frame.image.shape[:2]
        if ExportFormat.RASTER in options.formats:
            raster = rasterise_skeletons(skeletons, height, width) * np.uint8(255)
            save_image(raster, self._directory.prepare_path(ExportFormat.RASTER, stem), is_reproducible=True)
        if ExportFormat.GRAPHML in options.formats:
            content = graph.encode_graphml(
                source=escape_unprintable(self._input.name), frame=frame.index, width=width, height=height
            )
            save_bytes(
                content, self._directory.prepare_path(ExportFormat.GRAPHML, stem), is_reproducible=True
            )
        self.report.table_rows += [
            format_csv_row((self._input.name, frame.index, *branch)) for branch in graph.branches
        ]
        self.report.shape_count += len(skeletons)

    def _detect_shapes(self, frame: Frame) -> dict[int, Shape]:
        """Return the selected shapes by their numbers."""
        options = self._options
        page_name = self._format_page_name(frame)
        detection = ShapeDetector().detect(
            frame.image, options.model.settings, options.segmentation, path=self._path
        )
        if detection.segmentation_result.is_polarity_ambiguous:
            self.report.notices.append(format_polarity_notice(page_name))
        if not detection.shapes:
            raise make_no_shape_error(Path(page_name))
        if options.shape_number:
            return {options.shape_number: select_shape(detection.shapes, options.shape_number, page_name)}
        self.report.omitted_count += detection.small_count + detection.excess_count
        return dict(enumerate(detection.shapes, 1))

    def _export_shape(self, inspection: Inspection, frame: Frame, stem: str) -> None:
        view_options = self._options.view_options
        if ExportFormat.JSON in self._options.formats:
            path = self._directory.prepare_path(ExportFormat.JSON, stem)
            save_json(inspection.geometry(view_options.branch_count), path)
        if figure_formats := sorted(self._options.formats & FIGURE_FORMATS):
            crop = Crop.from_shape(inspection.shape, frame.image)
            view_state = view_options.configure_view(InspectViewState(inspection, crop, self._path.name))
            for figure_format in figure_formats:
                view_options.export_figure([view_state], self._directory.prepare_path(figure_format, stem))
