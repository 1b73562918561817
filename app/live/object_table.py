"""The table of the objects in view, whose selection is the picture's."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import partial
from typing import override

from shapescope.app.live.data_table import CellValue, Column, Row
from shapescope.app.live.frame_table import FrameTable
from shapescope.app.rendering.colours import get_object_colour
from shapescope.app.runtime.qt_executor import QtExecutor
from shapescope.app.state.app_state import AppState
from shapescope.app.state.display_frame import DisplayFrame
from shapescope.core.detection.tracking import TrackedObject
from shapescope.core.geometry.measurements import Measurements, format_length
from shapescope.core.sinks.records import SCORE_DECIMALS, ShapeRecord

# The fields of `Measurements`, in order. Its last, the unit, is displayed within the cells.
MEASUREMENT_COLUMNS = (
    Column("length", "Length"),
    Column("width", "Width"),
    Column("area", "Area", 92),
    Column("perimeter", "Perimeter"),
    Column("equivalent_diameter", "Diameter"),
    Column("hole_diameters", "Holes Ø"),
    Column("skeleton_length", "Skeleton"),
    Column("circularity", "Circularity", 78),
    Column("solidity", "Solidity", 68),
)
COLUMNS = (
    Column("id", "Id", 64, is_text=True),
    Column("label", "Name", 112, is_text=True),
    Column("confidence", "Confidence", 92),
    *MEASUREMENT_COLUMNS,
)
PLACEHOLDER = "No objects in view. Show one to the camera, open a picture, or click a thing to add it."


class ObjectTable(FrameTable):
    """A row for each object, by its id. `executor` measures them, since that can call kernels."""

    def __init__(self, state: AppState, is_playing: Callable[[], bool]) -> None:
        super().__init__(state, "Objects", COLUMNS)
        self.executor = QtExecutor(self, "object table", cooldown_ratio=1)
        self._is_playing = is_playing
        self._tracker: object = None  # whose ids the rows have
        self.placeholder_label.setText(PLACEHOLDER)
        self.row_selected.connect(self._select_object)
        state.selection_changed.connect(self._show_selection)

    @override
    def list_export_rows(self) -> list[Sequence[CellValue]]:
        names, *rows = super().list_export_rows()
        return [[*names, "unit"], *rows]

    @override
    def _refresh_rows(self) -> None:
        display_frame = self._state.display_frame
        tracker = display_frame.tracker if display_frame else None
        self.executor.submit(partial(build_rows, display_frame), partial(self._apply_rows, tracker))

    def _apply_rows(self, tracker: object, rows: list[Row]) -> None:
        is_same_tracker = tracker is self._tracker
        self._tracker = tracker
        self.show_rows(rows, is_jittering=is_same_tracker and self._is_playing())
        self._show_selection(should_scroll=False)

    def _show_selection(self, *, should_scroll: bool = True) -> None:
        if self.isVisible():
            selected_object = self._state.selected_object
            self.select_key(selected_object.id if selected_object else None, should_scroll=should_scroll)

    def _select_object(self, object_id: int) -> None:
        """Ignore a row whose object has left since the last refresh."""
        display_frame = self._state.display_frame
        geometries = (
            display_frame.geometries if display_frame and display_frame.tracker is self._tracker else []
        )
        if any(geometry.tracked_object.id == object_id for geometry in geometries):
            self._state.select_object(object_id)


def build_rows(display_frame: DisplayFrame | None) -> list[Row]:
    """Measure the objects of a frame. In a frame of noise, the measurements' cells are empty."""
    if display_frame is None:
        return []
    return [
        _build_row(geometry.tracked_object, is_noise=display_frame.is_noise)
        for geometry in display_frame.geometries
    ]


def _build_row(tracked_object: TrackedObject, *, is_noise: bool) -> Row:
    """Use the label and the confidence that the picture shows, and the measurements that outputs get."""
    prediction = tracked_object.smoothed_prediction
    confidence = None if prediction.label is None else round(prediction.confidence, SCORE_DECIMALS)
    values: list[CellValue] = [tracked_object.id, prediction.caption, confidence]
    confidence_text = "" if confidence is None else f"{prediction.confidence:.0%}"
    texts = [str(tracked_object.id), prediction.caption, confidence_text]
    record = ShapeRecord.from_tracked_object(tracked_object, is_video=False, is_noise=is_noise)
    if record.measurements:
        values += astuple(record.measurements)
        texts += _format_measurements(record.measurements)
    else:
        values += [None] * (len(MEASUREMENT_COLUMNS) + 1)
        texts += [""] * len(MEASUREMENT_COLUMNS)
    if record.is_cut_off:
        texts[1] += " (cut off)"
    return Row(tracked_object.id, values, texts, get_object_colour(tracked_object.id))


def _format_measurements(measurements: Measurements) -> list[str]:
    def format_with_unit(value: float) -> str:
        return f"{format_length(value)} {measurements.unit}"

    holes = measurements.hole_diameters
    hole_text = format_with_unit(holes[0]) if holes else ""
    return [
        format_with_unit(measurements.length),
        format_with_unit(measurements.width),
        f"{format_with_unit(measurements.area)}²",
        format_with_unit(measurements.perimeter),
        format_with_unit(measurements.equivalent_diameter),
        f"{hole_text} +{len(holes) - 1}" if len(holes) > 1 else hole_text,
        format_with_unit(measurements.skeleton_length),
        f"{measurements.circularity:.2f}",
        f"{measurements.solidity:.2f}",
    ]
