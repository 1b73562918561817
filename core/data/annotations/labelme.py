"""LabelMe annotations, in a JSON file for each image. The labelme package is a Qt application."""

import base64
import io
from collections import defaultdict
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from shapescope.core.data.annotations.listing import (
    Annotation,
    AnnotationListing,
    make_group_name,
    parse_class_name,
    read_json,
)
from shapescope.core.data.annotations.photographs import Photograph, find_photograph
from shapescope.core.data.annotations.regions import (
    ImageSize,
    Region,
    merge_regions,
    parse_image_size,
    parse_points,
    rasterise_polygons,
)
from shapescope.core.io.images import read_image
from shapescope.core.segmentation.options import Polarity
from shapescope.core.utils.array_types import Points
from shapescope.core.utils.errors import ShapescopeError

OPEN_SHAPE_TYPES = ("point", "points", "line", "linestrip")
IGNORED_LABELS = ("__ignore__", "_background_")
CIRCLE_VERTEX_COUNT = 360

type _ShapeItem = dict[str, Any]


def is_labelme(content: Any) -> bool:
    """Return whether parsed JSON is a LabelMe file, and not a `FrameRecord`, which has shapes too."""
    return isinstance(content, dict) and isinstance(content.get("shapes"), list) and "frame" not in content


def add_labelme_annotations(
    listing: AnnotationListing, path: Path, content: dict[str, Any], image_name: str, split_name: str
) -> None:
    """Add the objects of the file `path`, whose parsed `content` passes `is_labelme`, to `listing`.

    Shapes with the same label and `group_id` are one object, whose id is the position of the first, from 1.
    `image_name` identifies the image within the data set.
    """
    objects: dict[tuple[str, str], list[_ShapeItem]] = defaultdict(list)
    ids: dict[tuple[str, str], str] = {}
    for number, item in enumerate(content["shapes"], 1):
        if not isinstance(item, dict) or not (label := parse_class_name(item.get("label"))):
            listing.add_problem(path, str(number), "it has no label")
        elif item.get("shape_type") in OPEN_SHAPE_TYPES:
            listing.add_omission(path, str(number), "of a point or a line")
        elif label in IGNORED_LABELS:
            listing.add_omission(path, str(number), f"labelled {' or '.join(IGNORED_LABELS)}")
        else:
            group_id = item.get("group_id")
            key = label, f"shape {number}" if group_id is None else f"group {group_id}"
            objects[key].append(item)
            ids.setdefault(key, str(number))
    if not content["shapes"]:
        listing.add_omission(path, "", "without an annotated object")

    recorded_path = str(content.get("imagePath") or path.stem)
    directories = [path.parent, path.absolute().parent.parent / "images"]
    read_embedded_file = partial(_read_embedded_file, path) if content.get("imageData") else None
    # Renaming an image together with its JSON file leaves a stale imagePath, which may name another image.
    namesake_path = find_photograph(path.stem + PureWindowsPath(recorded_path).suffix, [path.parent])
    image_path = namesake_path or find_photograph(recorded_path, directories)
    photograph = Photograph(recorded_path, image_path, read_embedded_file)
    size = parse_image_size(content.get("imageWidth"), content.get("imageHeight"))
    group = make_group_name(image_name, split_name)
    for key, items in objects.items():
        decode = partial(_decode_object, items, size, photograph)
        listing.annotations.append(Annotation(path, ids[key], key[0], group, photograph, decode, split_name))


def _read_embedded_file(path: Path) -> bytes:
    """Parse the file again, so that a listing holds no image."""
    return _decode_base64(read_json(path).get("imageData"), "imageData")


def _decode_base64(text: Any, key: str) -> bytes:
    try:
        return base64.b64decode(text)
    except TypeError, ValueError:
        raise ShapescopeError(f"its {key} is not base64") from None


def _decode_object(
    items: list[_ShapeItem], image_size: ImageSize | None, photograph: Photograph, _: Polarity
) -> list[Region]:
    image_size = image_size or photograph.size
    regions = [_decode_mask(item) for item in items if item.get("shape_type") == "mask"]
    if polygons := [_convert_to_polygon(item) for item in items if item.get("shape_type") != "mask"]:
        regions.append(rasterise_polygons(polygons, image_size))
    return [merge_regions(regions, image_size)]


def _convert_to_polygon(item: _ShapeItem) -> Points:
    points = parse_points(item.get("points") or [])
    shape_type = item.get("shape_type") or "polygon"
    match shape_type, len(points):
        case ("polygon", _) | ("rectangle" | "oriented_rectangle" | "rotation", 4):
            return points
        case "rectangle", 2:
            return np.column_stack([points[[0, 1, 1, 0], 0], points[[0, 0, 1, 1], 1]])
        case "circle", 2:
            angles = np.linspace(0, 2 * np.pi, CIRCLE_VERTEX_COUNT, endpoint=False)
            radius = np.linalg.norm(points[1] - points[0])
            return points[0] + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    raise ShapescopeError(f"shape_type {shape_type!r} with {len(points)} points is not supported")


def _decode_mask(item: _ShapeItem) -> Region:
    """Decode a PNG file that covers the box whose corners are the `points`."""
    points = parse_points(item.get("points") or [])
    if len(points) != 2:
        raise ShapescopeError(f"its mask has {len(points)} points in place of 2 corners")
    content = _decode_base64(item.get("mask"), "mask")
    try:
        mask = np.atleast_3d(read_image(io.BytesIO(content))).any(axis=2)
    except ShapescopeError:
        raise ShapescopeError("its mask is not a readable image") from None
    left, top = points.min(axis=0).astype(int).tolist()
    return Region(np.asarray(mask), left, top, None)
