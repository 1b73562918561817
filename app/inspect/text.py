"""Single lines of text, for the screen and for exported figures."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from shapescope.app.rendering.fonts import set_font_size

ALIGN_CENTRE = Qt.AlignmentFlag.AlignHCenter
ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight
TEXT_FLAGS = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine | Qt.TextFlag.TextDontClip
DEFAULT_FONT_SIZE = 12  # screen pixels


def draw_text(
    painter: QPainter,
    text: str,
    area: QRectF,
    colour: str,
    alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft,
    font_size: int = DEFAULT_FONT_SIZE,
) -> None:
    """Draw `text` on one line, elided to the width of `area`."""
    set_font_size(painter, font_size)
    painter.setPen(QColor(colour))
    # SVG allows no control characters.
    printable_text = "".join(character if character.isprintable() else " " for character in text)
    metrics = painter.fontMetrics()
    elided_text = metrics.elidedText(printable_text, Qt.TextElideMode.ElideRight, int(area.width()))
    painter.drawText(area, alignment.value | TEXT_FLAGS, elided_text)
