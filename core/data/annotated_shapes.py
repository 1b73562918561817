"""From the annotations of a data set to shapes, with the photographs in which they lie."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from shapescope.core.data.annotations.listing import format_problem
from shapescope.core.data.annotations.photographs import Photograph
from shapescope.core.data.annotations.regions import ImageSize, Region
from shapescope.core.data.dataset_layout import DatasetEntry
from shapescope.core.data.samples import normalise_name
from shapescope.core.descriptors.size import FrameSize
from shapescope.core.detection.detector import ShapeDetector
from shapescope.core.detection.scaling import select_scale
from shapescope.core.geometry.scale import ManualScale, Scale
from shapescope.core.geometry.shape import Shape
from shapescope.core.segmentation.mat_finder import Mat, MatFinder
from shapescope.core.segmentation.options import Polarity, Segmentation
from shapescope.core.settings import Settings
from shapescope.core.utils.array_types import ImageArray
from shapescope.core.utils.errors import ShapescopeError

MARGIN = 32  # pixels of background around a region, so that only the image's own border cuts it off


class FoundShape(NamedTuple):
    """A shape of a data set, in the coordinates of its image."""

    entry: DatasetEntry  # with the id and label of this shape
    shape: Shape
    image: ImageArray | None  # None if an annotation's photograph is missing, unusable or not requested
    detached_count: int = 0  # smaller parts of the same annotation


def batch_entries(entries: Sequence[DatasetEntry]) -> list[list[DatasetEntry]]:
    """Collect the consecutive annotations of each photograph. Any other entry is a batch of its own."""
    batches = groupby(entries, lambda entry: entry.annotation.photograph if entry.annotation else object())
    return [list(batch) for _, batch in batches]


def read_annotated_shapes(
    entries: Sequence[DatasetEntry],
    settings: Settings,
    problems: list[str],
    polarity: Polarity = Polarity.AUTO,
    *,
    reads_photographs: bool = True,
    scale: ManualScale | None = None,
) -> Iterator[FoundShape]:
    """Yield the largest part of each annotated object.

    Parameters
    ----------
    entries : sequence of DatasetEntry
        Each has an `annotation`. A label image yields a shape for each of its ids.
    settings : Settings
        Only `fill_outlines` and `only_hands` apply, as they do to a mask file.
    problems : list of str
        Receives a message for each invalid annotation, which names its file and id.
    polarity : Polarity
        Of two-tone mask files.
    reads_photographs : bool
        Whether to decode the photographs that exist, each once.
    scale : ManualScale, optional
        That of the shapes, unless their photograph shows the measuring mat.
    """
    for batch in batch_entries(entries):
        read_photograph = cache(_read_photograph)
        for entry in batch:
            annotation = entry.annotation
            assert annotation
            try:
                for raw_region in annotation.decode_regions(polarity):
                    region = annotation.photograph.orient_region(raw_region)
                    shape, *other_parts = _trace_region(region, settings)
                    image, mat = (
                        read_photograph(annotation.photograph, region.image_size)
                        if reads_photographs
                        else (None, None)
                    )
                    shape = replace(
                        shape,
                        frame_size=_get_frame_size(region, image),
                        scale=select_scale(
                            shape, mat, Scale.from_factor(scale.mm_per_pixel) if scale else None
                        ),
                    )
                    yield FoundShape(_specialise_entry(entry, region), shape, image, len(other_parts))
            except ShapescopeError as error:
                problems.append(format_problem(annotation.path, annotation.id, error))


def _read_photograph(
    photograph: Photograph, image_size: ImageSize | None
) -> tuple[ImageArray | None, Mat | None]:
    try:
        image = photograph.read_pixels(image_size)
    except ShapescopeError:  # the shape does not depend on it
        return None, None
    return image, None if image is None else MatFinder().find_mat(image, None)


def _get_frame_size(region: Region, image: ImageArray | None) -> FrameSize | None:
    if region.image_size:
        return region.image_size.width, region.image_size.height
    return None if image is None else (image.shape[1], image.shape[0])


def _specialise_entry(entry: DatasetEntry, region: Region) -> DatasetEntry:
    """Return the entry of one of the objects in a mask file."""
    if not (region.id and entry.annotation):
        return entry
    label = normalise_name(region.label) or entry.label
    return entry._replace(label=label, annotation=replace(entry.annotation, id=region.id))


def _trace_region(region: Region, settings: Settings) -> list[Shape]:
    """Trace the parts of a region, largest first, in the coordinates of its image."""
    if not region.mask.any():
        raise ShapescopeError("it covers no pixel")
    height, width = region.mask.shape
    left = top = right = bottom = MARGIN
    if region.image_size:
        left, top = min(region.left, MARGIN), min(region.top, MARGIN)
        right = min(region.image_size.width - region.left - width, MARGIN)
        bottom = min(region.image_size.height - region.top - height, MARGIN)
    mask = np.ascontiguousarray(np.pad(region.mask, ((top, bottom), (left, right))))
    shapes = ShapeDetector().detect(mask, settings, Segmentation()).shapes
    if not shapes:
        raise ShapescopeError("no outline can be traced in it")
    return [_translate_shape(shape, region.left - left, region.top - top) for shape in shapes]


def _translate_shape(shape: Shape, x_offset: int, y_offset: int) -> Shape:
    x, y, width, height = shape.box
    outline, *holes = (ring + np.array((x_offset, y_offset), ring.dtype) for ring in shape.rings)
    return replace(
        shape, outline=outline, holes=tuple(holes), box=(x + x_offset, y + y_offset, width, height)
    )
