"""Font helpers for painters."""

from PySide6.QtGui import QPainter


def set_font_size(painter: QPainter, font_size: int) -> None:
    font = painter.font()
    font.setPixelSize(font_size)
    painter.setFont(font)
