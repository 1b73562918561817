"""Decoding of a mask file that annotates a photograph: a two-tone mask, a label image or a class map."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import scipy
from PIL import Image

from shapescope.core.data.annotations.listing import make_unreadable_error, read_lines
from shapescope.core.data.annotations.regions import ImageSize, Region
from shapescope.core.geometry.outline import MAX_SHAPE_COUNT, MIN_COMPONENT_PIXELS
from shapescope.core.io.images import read_image
from shapescope.core.segmentation.binary_image import extract_binary_mask
from shapescope.core.segmentation.label_image import extract_label_image
from shapescope.core.segmentation.options import Polarity
from shapescope.core.segmentation.polarity import orient_mask
from shapescope.core.utils.array_types import Array, ImageArray
from shapescope.core.utils.errors import ShapescopeError

# Those of CVAT, LabelMe and Roboflow.
CLASS_TABLE_NAMES = ("labelmap.txt", "class_names.txt", "_classes.csv")
BACKGROUND_NAMES = ("background", "_background_", "__ignore__")

type ClassTable = dict[tuple[int, ...], str]  # class names by pixel value: (index,) or (red, green, blue)


def is_mask(image: ImageArray) -> bool:
    """Return whether a result of `read_image` is a two-tone mask or a label image."""
    return image.dtype == bool or bool(extract_label_image(image)) or extract_binary_mask(image) is not None


def decode_mask_file(path: Path, polarity: Polarity) -> list[Region]:
    """Return a region for each id or colour of a label image, or the foreground of a two-tone mask."""
    regions = list(_iterate_regions(_read_instance_labels(path, polarity)))
    if not regions:
        raise ShapescopeError("its mask is empty")
    return regions if len(regions) > 1 else [replace(regions[0], id="")]


def decode_class_map(path: Path, instance_path: Path | None, class_table: ClassTable) -> Iterator[Region]:
    """Yield a labelled region for each connected component of each class.

    Parameters
    ----------
    path : Path
        A mask in which a pixel's value is its class.
    instance_path : Path or None
        A label image that separates touching objects of one class.
    class_table : ClassTable
    """
    image = read_image(path)
    values = np.atleast_3d(image)
    if len(next(iter(class_table))) == 1 and image.ndim == 3:
        with Image.open(path) as file:  # `read_image` resolves a palette
            values = np.atleast_3d(np.asarray(file))[..., :1]
    instance_labels = _read_instance_labels(instance_path, Polarity.LIGHT) if instance_path else None
    if instance_labels is not None and instance_labels.shape != values.shape[:2]:
        raise ShapescopeError(f"{instance_path} has another size")
    object_count = 0
    for value, label in class_table.items():
        is_class = (values == value).all(axis=2)
        if instance_labels is None:
            _, labels = cv2.connectedComponents(is_class.view(np.uint8))
        else:
            labels = instance_labels * is_class
        for region in _iterate_regions(labels):
            if np.count_nonzero(region.mask) >= MIN_COMPONENT_PIXELS:
                object_count += 1
                yield replace(region, id=str(object_count), label=label)
    if not object_count:
        raise ShapescopeError("its mask has no pixel value of a listed class")


def read_class_table(path: Path) -> ClassTable:
    """Read a file with one of the `CLASS_TABLE_NAMES`, without its background class."""
    table: ClassTable = {}
    lines = [line.strip() for line in read_lines(path) if line.strip()]
    try:
        if path.name == "labelmap.txt":  # name:red,green,blue:parts:actions
            for name, colour, *_ in (line.split(":") for line in lines if not line.startswith("#")):
                red, green, blue = map(int, colour.split(","))
                table[red, green, blue] = name
        elif path.suffix == ".csv":
            table = {(int(index),): name.strip() for index, name in csv.reader(lines[1:])}
        else:
            table = {(index,): name for index, name in enumerate(lines)}
    except (ValueError, csv.Error) as error:
        raise make_unreadable_error(path, error) from None
    return {value: name for value, name in table.items() if name.lower() not in BACKGROUND_NAMES}


def _read_instance_labels(path: Path, polarity: Polarity) -> Array:
    """Return an integer array of shape (height, width), with 0 for the background."""
    image = read_image(path)
    if image.dtype == bool:
        return image.view(np.uint8)
    if result := extract_label_image(image):
        assert result.instance_labels is not None
        return result.instance_labels
    mask = extract_binary_mask(image)
    if mask is None:
        raise ShapescopeError("it is neither a mask nor a label image")
    result = orient_mask(mask, image, polarity, path)
    if result.is_polarity_ambiguous:
        result = orient_mask(mask, image, Polarity.LIGHT, path)
    return result.mask.view(np.uint8)


def _iterate_regions(labels: Array) -> Iterator[Region]:
    size = ImageSize(labels.shape[1], labels.shape[0])
    windows = {
        number: window for number, window in enumerate(scipy.ndimage.find_objects(labels), 1) if window
    }
    if len(windows) > MAX_SHAPE_COUNT:
        raise ShapescopeError(f"its {len(windows):,} objects exceed the limit of {MAX_SHAPE_COUNT:,}")
    for number, (rows, columns) in windows.items():
        yield Region(labels[rows, columns] == number, columns.start, rows.start, size, str(number))
