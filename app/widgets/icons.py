"""Material Design icons, rendered from the font file in the QtAwesome package.

Importing the package would load a dozen fonts and a Qt shim, which slows the window's start by a quarter.
"""

import importlib.util
import json
from functools import cache
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QGuiApplication, QIcon, QPainter, QPixmap

ICON_RGB = (125, 135, 153)  # legible in the light and in the dark theme
ICON_SIZES = (16, 20, 26)  # the side lengths that the window uses, in logical pixels
ALPHA_BY_MODE = {QIcon.Mode.Normal: 255, QIcon.Mode.Disabled: 80}
GLYPH_FRACTION = 0.875  # of the icon's side length


@cache
def get_icon(name: str) -> QIcon:
    """Return the icon with a Material Design `name`, rendered for the pixel ratio of every screen."""
    family, hex_code_points = _load_icon_font()
    glyph = chr(int(hex_code_points[name], 16))
    pixel_ratios = {screen.devicePixelRatio() for screen in QGuiApplication.screens()}
    side_lengths = {round(size * ratio) for size in ICON_SIZES for ratio in pixel_ratios}
    icon = QIcon()
    for side_length in side_lengths:
        for mode, alpha in ALPHA_BY_MODE.items():
            icon.addPixmap(_render_glyph(glyph, family, side_length, QColor(*ICON_RGB, alpha)), mode)
    return icon


def _render_glyph(glyph: str, family: str, side_length: int, colour: QColor) -> QPixmap:
    font = QFont(family)
    font.setPixelSize(round(GLYPH_FRACTION * side_length))
    pixmap = QPixmap(side_length, side_length)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setFont(font)
        painter.setPen(colour)
        painter.drawText(pixmap.rect(), Qt.AlignmentFlag.AlignCenter, glyph)
    return pixmap


@cache
def _load_icon_font() -> tuple[str, dict[str, str]]:
    """Register the font with Qt, and return its family and the hexadecimal code point of each icon name."""
    package_spec = importlib.util.find_spec("qtawesome")
    font_directory = Path(str(package_spec and package_spec.origin)).with_name("fonts")
    font_path = next(font_directory.glob("materialdesignicons6*.ttf"))
    character_map_path = next(font_directory.glob("materialdesignicons6*.json"))
    font_id = QFontDatabase.addApplicationFont(str(font_path))
    family = QFontDatabase.applicationFontFamilies(font_id)[0]
    return family, json.loads(character_map_path.read_bytes())
