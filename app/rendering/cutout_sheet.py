"""The printable sheet: a page of shapes to cut out, and the measuring mat for each size of paper."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPageLayout, QPageSize, QPainter, QPdfWriter

from shapescope.app.rendering.mat_page import paint_mat
from shapescope.app.rendering.qt_arrays import to_painter_path
from shapescope.core.io.writers import save_bytes
from shapescope.core.sources.synthetic_shapes import FIGURES, generate_figure

MM_PER_INCH = 25.4
MAT_PAGE_SIZES = {"A4": QPageSize.PageSizeId.A4, "Letter": QPageSize.PageSizeId.Letter}
COLUMN_COUNT = 3
ROW_COUNT = 4
GRID_HEIGHT_FRACTION = 0.96  # of the page; the caption takes the remainder
RADIUS_FRACTION = 0.45  # of a cell's shorter side
CAPTION = "Cut these out and lay them on a plain desk, or show the whole page to the camera."


def save_cutout_sheet(path: Path) -> None:
    """Write a PDF: the cut-outs on A4 with margins that also suit Letter, and then a mat on each."""
    buffer = QBuffer()
    buffer.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle("Shapescope cut-outs and measuring mat")
    writer.setPageSize(QPageSize.PageSizeId.A4)
    writer.setPageMargins(QMarginsF(12, 14, 12, 24), QPageLayout.Unit.Millimeter)
    with QPainter(writer) as painter:
        _paint_page(painter, writer.width(), writer.height())
        for paper_name, page_size in MAT_PAGE_SIZES.items():
            writer.setPageLayout(
                QPageLayout(QPageSize(page_size), QPageLayout.Orientation.Portrait, QMarginsF())
            )
            writer.newPage()
            centre = QPointF(writer.width() / 2, writer.height() / 2)
            paint_mat(painter, centre, writer.resolution() / MM_PER_INCH, paper_name)
    save_bytes(bytes(buffer.data().data()), path)


def _paint_page(painter: QPainter, width: int, height: int) -> None:
    cell_width = width / COLUMN_COUNT
    cell_height = GRID_HEIGHT_FRACTION * height / ROW_COUNT
    radius = RADIUS_FRACTION * min(cell_width, cell_height)
    for index, name in enumerate(list(FIGURES)[: COLUMN_COUNT * ROW_COUNT]):
        row, column = divmod(index, COLUMN_COUNT)
        centre = ((column + 0.5) * cell_width, (row + 0.5) * cell_height)
        rings = [ring * radius + centre for ring in generate_figure(name)]
        painter.fillPath(to_painter_path(rings), QColor("black"))
    painter.setPen(QColor("gray"))
    alignment = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
    painter.drawText(QRectF(0, 0, width, height), alignment, CAPTION)
