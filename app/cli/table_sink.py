"""Output of frame records as an aligned text table."""

import shutil
from typing import NamedTuple, TextIO, override

from rich.cells import cell_len, set_cell_size

from shapescope.app.cli.console import escape_unprintable
from shapescope.core.classifiers.prediction import UNKNOWN_CAPTION
from shapescope.core.geometry.measurements import format_length
from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.records import FrameRecord, ShapeRecord

FIXED_COLUMNS_WIDTH = 48  # terminal cells for all columns but source, label and size
BOX_WIDTH = 21  # terminal cells
SIZE_WIDTH = 18  # terminal cells
MIN_SOURCE_WIDTH = 20  # terminal cells
NO_SHAPE_LABEL = "no shape"


class TableRow(NamedTuple):
    """The text of each column."""

    source: str
    frame: str
    id: str = ""
    label: str = ""
    confidence: str = ""
    box: str = ""
    size: str = ""


HEADER = TableRow("source", "frame", "id", "label", "confidence", "box", "length × width")


class TableSink(Sink[FrameRecord]):
    """A sink that writes and flushes a row per shape, or one for a frame without shapes.

    The column widths are set in advance from `source_names` and `class_names`, so that rows can stream.
    On a terminal, the source column is narrowed to fit. If that is not enough, the size replaces the box
    for a shape that has a scale, and is otherwise left out.
    """

    def __init__(self, stream: TextIO, source_names: list[str], class_names: list[str]) -> None:
        self._stream = stream
        self._source_width = _compute_column_width([HEADER.source, *source_names])
        self._label_width = _compute_column_width([NO_SHAPE_LABEL, *class_names])
        self._has_size_column = True
        if stream.isatty():
            available_width = shutil.get_terminal_size().columns - self._label_width - FIXED_COLUMNS_WIDTH
            self._has_size_column = available_width - SIZE_WIDTH >= min(self._source_width, MIN_SOURCE_WIDTH)
            available_width -= SIZE_WIDTH * self._has_size_column
            self._source_width = min(self._source_width, max(available_width, MIN_SOURCE_WIDTH))

    @override
    def open(self) -> None:
        self._write_row(HEADER)

    @override
    def write(self, record: FrameRecord, /) -> None:
        for shape in record.shapes:
            self._write_row(_make_shape_row(record, shape))
        if not record.shapes:
            self._write_row(TableRow(record.source_name, str(record.frame_index), label=NO_SHAPE_LABEL))

    @override
    def close(self) -> None:
        self._stream.flush()

    def _write_row(self, row: TableRow) -> None:
        source = _fit_path(escape_unprintable(row.source), self._source_width)
        label = set_cell_size(escape_unprintable(row.label), self._label_width)
        line = f"{source}  {row.frame:>5}  {row.id:>3}  {label}  {row.confidence:>10}  "
        if self._has_size_column:
            line += f"{row.box:<{BOX_WIDTH}}  {row.size}"
        else:
            line += row.size if row.size.endswith("mm") else row.box
        print(line.rstrip(), file=self._stream, flush=True)


def _make_shape_row(record: FrameRecord, shape: ShapeRecord) -> TableRow:
    x, y, width, height = shape.box
    return TableRow(
        source=record.source_name,
        frame=str(record.frame_index),
        id=str(shape.id),
        label=UNKNOWN_CAPTION if shape.label is None else shape.label,
        confidence="" if shape.label is None else f"{shape.confidence:.0%}",
        box=f"{width}×{height} at {x}, {y}",
        size=_format_size(*shape.dimensions) if shape.dimensions else "",
    )


def _format_size(length: float, width: float, unit: str) -> str:
    return f"{format_length(length)} × {format_length(width)} {unit}"


def _compute_column_width(texts: list[str]) -> int:
    return max(cell_len(escape_unprintable(text)) for text in texts)


def _fit_path(path: str, width: int) -> str:
    """Pad `path` to `width` terminal cells, or elide its start, which is the least informative part."""
    if cell_len(path) > width:
        return "…" + set_cell_size(path[::-1], width - 1)[::-1]
    return set_cell_size(path, width)
