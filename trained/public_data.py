"""Readers for the Quick, Draw! drawings and the COCO polygons."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from shapescope.core.detection.detector import find_shapes
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.geometry.shape import Shape
from shapescope.core.geometry.stroke_filling import draw_strokes
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import Points

CANVAS_SIZE = 320  # pixels
CANVAS_BOX = (0, 0, CANVAS_SIZE, CANVAS_SIZE)
DRAWING_MARGIN = 32  # pixels around a drawing's 256 × 256
POLYGON_EXTENT = 200  # pixels across a rendered COCO polygon
FILLING_SETTINGS = Settings(fill_outlines=True)


def list_drawing_files(data_directory: Path) -> dict[str, Path]:
    """Return the file of each Quick, Draw! class, in alphabetical order."""
    paths = [*data_directory.glob("quickdraw/*.ndjson"), *data_directory.glob("quickdraw-more/*.ndjson")]
    return {path.stem: path for path in sorted(paths, key=lambda path: path.stem)}


def read_drawings(path: Path, line_range: slice) -> Iterator[list[Points]]:
    """Yield the strokes of each drawing in `line_range` of an NDJSON file, as x, y in canvas pixels."""
    for line in path.read_text(encoding="utf-8").splitlines()[line_range]:
        yield [np.array(stroke[:2], float).T + DRAWING_MARGIN for stroke in json.loads(line)["drawing"]]


def render_drawn_shape(strokes: list[Points], stroke_width: int = 3) -> Shape:
    """Draw `strokes`, fill their outlines, and return the largest shape."""
    mask = draw_strokes(strokes, stroke_width, (CANVAS_SIZE, CANVAS_SIZE))
    _, shapes = find_shapes(mask, FILLING_SETTINGS)
    return shapes[0]


def list_coco_categories(data_directory: Path) -> list[str]:
    return sorted(path.stem for path in data_directory.glob("coco-polygons/*.ndjson"))


def read_coco_shapes(data_directory: Path, category: str) -> Iterator[tuple[int, Shape]]:
    """Yield the image id and the shape of each polygon of a COCO category."""
    path = data_directory / "coco-polygons" / f"{category}.ndjson"
    for annotation in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        ring = np.reshape(annotation["polygon"], (-1, 2)).astype(float)
        ring = (ring - ring.min(axis=0)) * POLYGON_EXTENT / np.ptp(ring, axis=0).max() + DRAWING_MARGIN
        for shape in trace_shapes(rasterise_rings([ring], CANVAS_BOX))[:1]:
            yield annotation["image_id"], shape
