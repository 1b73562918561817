"""Output of frame records as CSV that a spreadsheet opens correctly."""

import csv
import io
from collections.abc import Iterable
from typing import TextIO, override

from shapescope.core.geometry.measurements import Measurements
from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.records import FrameRecord, ShapeRecord

# The fields of `Measurements`, in order. "width" and "area" are taken by the columns in pixels.
MEASUREMENT_COLUMNS = (
    "length", "measured_width", "measured_area", "perimeter", "equivalent_diameter", "hole_diameters",
    "skeleton_length", "circularity", "solidity", "unit",
)  # fmt: skip
COLUMNS = (
    "source", "frame", "id", "label", "confidence", "steady_label",
    "x", "y", "width", "height", "centroid_x", "centroid_y", "area", "angle", "holes", "cut_off", "time",
    *MEASUREMENT_COLUMNS,
)  # fmt: skip
BYTE_ORDER_MARK = "\ufeff"
FORMULA_PREFIXES = ("=", "+", "-", "@")


class CsvSink(Sink[FrameRecord]):
    """A sink that writes a row per shape, and a row with empty shape columns for a frame without shapes.

    Parameters
    ----------
    stream : text file
        Encoded as UTF-8. It is flushed after each frame, and the caller closes it.
    names : iterable of str
        The source and class names that the records can contain. If any is not ASCII, the output starts
        with a byte order mark, without which a spreadsheet misreads UTF-8. ASCII output has none, since
        it breaks some scripts, and neither has a terminal's.
    """

    def __init__(self, stream: TextIO, names: Iterable[str]) -> None:
        self._stream = stream
        self._is_ascii = all(name.isascii() for name in names)

    @override
    def open(self) -> None:
        if not self._is_ascii and not self._stream.isatty():
            self._stream.write(BYTE_ORDER_MARK)
        self._stream.write(format_csv_row(COLUMNS))

    @override
    def write(self, record: FrameRecord, /) -> None:
        frame_cells = (record.source_name, record.frame_index)
        for shape in record.shapes:
            cells = (*frame_cells, *_get_shape_cells(shape), record.timestamp)
            self._stream.write(format_csv_row((*cells, *_get_measurement_cells(shape.measurements))))
        if not record.shapes:
            empty_cells = [""] * (COLUMNS.index("time") - len(frame_cells))
            cells = (*frame_cells, *empty_cells, record.timestamp)
            self._stream.write(format_csv_row((*cells, *_get_measurement_cells(None))))
        self._stream.flush()

    @override
    def close(self) -> None:
        self._stream.flush()


def format_csv_row(cells: Iterable[object], delimiter: str = ",") -> str:
    """Format one line of CSV. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(map(_escape_formula, cells))
    return line.getvalue().removesuffix("\r\n") + "\n"


def _escape_formula(cell: object) -> object:
    if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_PREFIXES):
        return f"'{cell}"
    return cell


def _get_measurement_cells(measurements: Measurements | None) -> Iterable[object]:
    """Return the values of `MEASUREMENT_COLUMNS`. The diameters of the holes share a cell."""
    if measurements is None:
        return [""] * len(MEASUREMENT_COLUMNS)
    hole_diameters = " ".join(map(str, measurements.hole_diameters))
    return (vars(measurements) | {"hole_diameters": hole_diameters}).values()


def _get_shape_cells(shape: ShapeRecord) -> tuple[object, ...]:
    """Return the values of `COLUMNS` from `id` to `cut_off`."""
    return (
        shape.id,
        shape.label,
        shape.confidence,
        shape.smoothed_label,
        *shape.box,
        *shape.centroid,
        shape.area,
        shape.angle,
        shape.hole_count,
        shape.is_cut_off,
    )
