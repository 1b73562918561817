"""Painting of the measuring mat, at its physical size."""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPainterPath, QPen, QTransform

from shapescope.core.segmentation.mat_layout import (
    CAPTION_AREA,
    MARKER_CELL_COUNT,
    MARKER_ORIGINS,
    MARKER_SIDE,
    MAT_SIZE,
    PRINT_LEVEL,
    RULER_AREA,
    RULER_LENGTH,
    generate_marker_cells,
)

PRINT_COLOUR = QColor(PRINT_LEVEL, PRINT_LEVEL, PRINT_LEVEL)
CAPTION_LINES = (
    "Shapescope measuring mat for {paper_name} paper. Lay it flat, with things between the markers.",
    f"Print at actual size (100%), and check that the ruler is {RULER_LENGTH} mm long.",
)
LAYOUT_FONT_SIZE = 100  # pixels at which glyphs are outlined, since a font's size is an integer
# These lengths are in millimetres.
FONT_SIZE = 2.7
TICK_WIDTH = 0.2
TICK_LENGTHS = {10: 3.5, 5: 2.5, 1: 1.5}  # at each multiple of the key


def paint_mat(painter: QPainter, centre: QPointF, pixels_per_mm: float, paper_name: str) -> None:
    """Paint the mat around `centre`, in the painter's coordinates."""
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.translate(centre)
    painter.scale(pixels_per_mm, pixels_per_mm)
    painter.translate(-MAT_SIZE[0] / 2, -MAT_SIZE[1] / 2)
    _paint_markers(painter)
    _paint_ruler(painter)
    area = QRectF(*CAPTION_AREA)
    for index, line in enumerate(CAPTION_LINES):
        baseline = QPointF(area.center().x(), area.top() + 3 + 6 * index)
        _paint_text(painter, line.format(paper_name=paper_name), baseline)
    painter.restore()


def _paint_markers(painter: QPainter) -> None:
    cell_side = MARKER_SIDE / MARKER_CELL_COUNT
    for (x, y), is_white in zip(MARKER_ORIGINS, generate_marker_cells(), strict=True):
        path = QPainterPath()  # one path, so that no seam shows between cells
        for row, column in np.argwhere(~is_white).tolist():
            path.addRect(column, row, 1, 1)
        transform = QTransform(cell_side, 0, 0, cell_side, x, y)
        painter.fillPath(transform.map(path.simplified()), QColor("black"))


def _paint_ruler(painter: QPainter) -> None:
    area = QRectF(*RULER_AREA)
    left = area.center().x() - RULER_LENGTH / 2
    bottom = area.bottom() - 1
    painter.setPen(QPen(PRINT_COLOUR, TICK_WIDTH, c=Qt.PenCapStyle.FlatCap))
    for millimetre in range(RULER_LENGTH + 1):
        x = left + millimetre
        length = next(length for step, length in TICK_LENGTHS.items() if millimetre % step == 0)
        painter.drawLine(QLineF(x, bottom, x, bottom - length))
        if millimetre % 10 == 0:
            text = f"{millimetre} mm" if millimetre == RULER_LENGTH else str(millimetre)
            _paint_text(painter, text, QPointF(x, bottom - length - 2))


def _paint_text(painter: QPainter, text: str, baseline_centre: QPointF) -> None:
    """Paint one line, smaller than `FONT_SIZE` if the system's font would overrun the caption's area."""
    font = QFont()
    font.setPixelSize(LAYOUT_FONT_SIZE)
    path = QPainterPath()
    path.addText(0, 0, font, text)
    bounds = path.boundingRect()
    factor = min(FONT_SIZE / LAYOUT_FONT_SIZE, CAPTION_AREA[2] / max(bounds.width(), 1))
    left = baseline_centre.x() - factor * bounds.center().x()
    painter.fillPath(QTransform(factor, 0, 0, factor, left, baseline_centre.y()).map(path), PRINT_COLOUR)
