"""Rendering of a confusion matrix as SVG or PNG, without Qt. Coordinates are pixels, with y down."""

import html
import unicodedata
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import ImageColor

from shapescope.app.cli.console import escape_unprintable, format_name_list, print_error
from shapescope.core.evaluation.cross_validation import EvaluationResult
from shapescope.core.io.writers import save_bytes, save_image
from shapescope.core.utils.array_types import Array, ImageArray

PLOT_SUFFIXES = (".png", ".svg")
CORRECT_RGB = np.array((0, 114, 178))
ERROR_RGB = np.array((213, 94, 0))
EMPTY_RGB = np.array((243, 244, 247))
TEXT_COLOUR = "#1c2029"
MAX_DARK_TEXT_INTENSITY = 0.7  # from 0 to 1; a cell of higher intensity has white text
FONT = cv2.FontFace("sans")  # Pillow's built-in font has only ASCII glyphs
FONT_SIZE = 12  # pixels
FONT_WEIGHT = 400
BASELINE_OFFSET = 4  # pixels below a label's position, which centres the text vertically
CHARACTER_WIDTH = 8  # pixels reserved per character
MAX_NAME_LENGTH = 28  # characters
PREFERRED_MATRIX_SIZE = 900  # pixels
MIN_CELL_SIZE = 22  # pixels
MAX_CELL_SIZE = 56  # pixels
ANCHOR_FRACTIONS = {"start": 0, "middle": 0.5, "end": 1}  # of the text's width, before its position


class MatrixCell(NamedTuple):
    """A filled square, by its top left corner."""

    x: int
    y: int
    size: int
    colour: str


class TextLabel(NamedTuple):
    """A line of text, with an anchor as in SVG."""

    x: int
    y: int
    text: str
    anchor: Literal["start", "middle", "end"]
    is_vertical: bool = False  # it reads upwards
    colour: str = TEXT_COLOUR


class PlotLayout(NamedTuple):
    """The elements of a plot, independent of the file format."""

    width: int
    height: int
    cells: list[MatrixCell]
    labels: list[TextLabel]


def save_confusion_plot(result: EvaluationResult, title: str, path: Path) -> None:
    """Plot true classes as rows and predicted classes as columns, in the format of the suffix of `path`."""
    class_names = [
        unicodedata.normalize("NFC", escape_unprintable(name))[:MAX_NAME_LENGTH] for name in result.classes
    ]
    if path.suffix.lower() == ".svg":
        layout = _compute_layout(result.confusion_matrix, class_names, title)
        save_bytes(_render_svg(layout).encode(), path, is_reproducible=True)
    else:
        layout = _compute_layout(result.confusion_matrix, _replace_unrenderable_names(class_names), title)
        save_image(_render_bitmap(layout), path, is_reproducible=True)


def _compute_layout(confusion: Array, class_names: list[str], title: str) -> PlotLayout:
    cell_size = int(np.clip(PREFERRED_MATRIX_SIZE // len(class_names), MIN_CELL_SIZE, MAX_CELL_SIZE))
    # The matrix is square and has equal margins, so these hold for both axes.
    matrix_start = CHARACTER_WIDTH * max(map(len, class_names)) + 50
    matrix_end = matrix_start + cell_size * len(class_names)
    matrix_centre = (matrix_start + matrix_end) // 2
    labels = [
        TextLabel(20, matrix_end + 28, title, "start"),
        TextLabel(matrix_centre, 16, "predicted", "middle"),
        TextLabel(16, matrix_centre, "true", "middle", is_vertical=True),
    ]
    for class_index, name in enumerate(class_names):
        cell_centre = matrix_start + class_index * cell_size + cell_size // 2
        labels.append(TextLabel(matrix_start - 6, cell_centre, name, "end"))
        labels.append(TextLabel(cell_centre, matrix_start - 6, name, "start", is_vertical=True))
    cells = []
    for (row, column), count in np.ndenumerate(confusion):
        row_fraction = count / max(confusion[row].sum(), 1)
        intensity = row_fraction**0.5
        x = matrix_start + column * cell_size
        y = matrix_start + row * cell_size
        cell_colour = _blend_cell_colour(CORRECT_RGB if row == column else ERROR_RGB, intensity)
        cells.append(MatrixCell(x, y, cell_size - 1, cell_colour))
        if count:
            text_colour = "white" if intensity > MAX_DARK_TEXT_INTENSITY else TEXT_COLOUR
            labels.append(
                TextLabel(x + cell_size // 2, y + cell_size // 2, str(count), "middle", colour=text_colour)
            )
    width = max(matrix_end + 20, CHARACTER_WIDTH * len(title))
    return PlotLayout(width, matrix_end + 50, cells, labels)


def _blend_cell_colour(full_rgb: Array, intensity: float) -> str:
    """Interpolate from `EMPTY_RGB` at intensity 0 to `full_rgb` at 1, and return the hexadecimal colour."""
    red, green, blue = (EMPTY_RGB + intensity * (full_rgb - EMPTY_RGB)).astype(int)
    return f"#{red:02x}{green:02x}{blue:02x}"


def _render_svg(layout: PlotLayout) -> str:
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{layout.width}" height="{layout.height}"',
        f' font-family="sans-serif" font-size="{FONT_SIZE}"><rect width="100%" height="100%" fill="white"/>',
    ]
    for cell in layout.cells:
        lines.append(
            f'<rect x="{cell.x}" y="{cell.y}" width="{cell.size}" height="{cell.size}" fill="{cell.colour}"/>'
        )
    for label in layout.labels:
        rotation = -90 if label.is_vertical else 0
        lines.append(
            f'<text transform="translate({label.x} {label.y}) rotate({rotation})" y="{BASELINE_OFFSET}" '
            f'text-anchor="{label.anchor}" fill="{label.colour}">{html.escape(label.text)}</text>'
        )
    lines.append("</svg>")
    return "\n".join(lines)


def _render_bitmap(layout: PlotLayout) -> ImageArray:
    image = np.full((layout.height, layout.width, 3), 255, np.uint8)
    for cell in layout.cells:
        image[cell.y : cell.y + cell.size, cell.x : cell.x + cell.size] = ImageColor.getrgb(cell.colour)
    for label in layout.labels:
        if not label.is_vertical:
            _draw_label(image, label)
    # OpenCV draws only horizontal text, so the vertical labels are drawn on the image rotated clockwise.
    rotated_image = np.ascontiguousarray(np.rot90(image, -1))
    for label in layout.labels:
        if label.is_vertical:
            _draw_label(rotated_image, label._replace(x=layout.height - label.y, y=label.x))
    return np.ascontiguousarray(np.rot90(rotated_image))


def _draw_label(image: ImageArray, label: TextLabel) -> None:
    font_arguments = FONT, FONT_SIZE, FONT_WEIGHT, cv2.PUT_TEXT_ALIGN_LEFT
    left, _, width, _ = cv2.getTextSize((0, 0), label.text, (0, 0), *font_arguments)
    x = label.x - left - round(width * ANCHOR_FRACTIONS[label.anchor])
    origin = (x, label.y + BASELINE_OFFSET)
    cv2.putText(image, label.text, origin, ImageColor.getrgb(label.colour), *font_arguments)


def _replace_unrenderable_names(class_names: list[str]) -> list[str]:
    """Replace each name that has characters without a glyph in `FONT` by its number, and report that."""
    fallback_glyph = _render_glyph("?")  # OpenCV draws a missing glyph as a question mark
    characters = set("".join(class_names)) - {"?"}
    missing_characters = {character for character in characters if _render_glyph(character) == fallback_glyph}
    replacements = {
        name: f"class {class_number}"
        for class_number, name in enumerate(class_names, 1)
        if missing_characters.intersection(name)
    }
    if replacements:
        legend = format_name_list([f"{replacement} is {name}" for name, replacement in replacements.items()])
        print_error(f"The PNG's font lacks some letters, so {legend}. An SVG shows every name.")
    return [replacements.get(name, name) for name in class_names]


def _render_glyph(character: str) -> bytes:
    image = np.full((32, 32, 3), 255, np.uint8)
    _draw_label(image, TextLabel(16, 16, character, "middle"))
    return image.tobytes()
