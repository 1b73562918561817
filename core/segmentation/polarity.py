"""The polarity of a ready-made mask: whether its dark or its light tone is the foreground."""

import os
from collections import Counter
from functools import lru_cache
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from shapescope.core.io.images import IMAGE_SUFFIXES, read_image
from shapescope.core.segmentation.binary_image import MIN_CONTRAST, extract_binary_mask
from shapescope.core.segmentation.options import Polarity
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.utils.array_types import ImageArray, Mask, get_border_pixels
from shapescope.core.utils.errors import ShapescopeError

MIN_UNCERTAIN_BORDER_FRACTION = 0.03  # of the border pixels in the foreground; with fewer, the border decides
MIN_AMBIGUOUS_CONTACT_FRACTION = 0.12  # of the foreground's perimeter, that runs along the border
MIN_PIECE_FRACTION = 0.002  # of the image, for a component that is not a speck
MAX_LISTED_FILES = 10_000  # of a directory
MAX_VOTER_COUNT = 24  # images of a directory that are read
MAX_VOTER_BYTES = 2_000_000  # a larger file is not a mask
MIN_MAJORITY_FRACTION = 0.75  # of the votes
MAX_CACHED_DIRECTORIES = 256


def orient_mask(mask: Mask, image: ImageArray, polarity: Polarity, path: Path | None) -> SegmentationResult:
    """Return `mask` or its complement, whichever is the foreground.

    Parameters
    ----------
    mask : ndarray of bool, shape (height, width)
        The pixels of `image` that differ from most of its border.
    image : ndarray of uint8, shape (height, width) or (height, width, 3)
    polarity : Polarity
        With `AUTO`, a tightly cropped mask takes the polarity of the other masks beside `path`.
    path : Path or None
        The file of `image`.
    """
    is_ambiguous = False
    if polarity == Polarity.AUTO and _is_uncertain(mask):
        if image.max() < MIN_CONTRAST:  # 0 and an id
            polarity = Polarity.LIGHT
        elif path:
            polarity = _find_directory_polarity(path.absolute().parent)
        is_ambiguous = polarity == Polarity.AUTO and _measure_contact(mask) >= MIN_AMBIGUOUS_CONTACT_FRACTION
    if polarity != Polarity.AUTO and mask.any() and polarity != _measure_polarity(mask, image):
        mask = ~mask
    return SegmentationResult(
        mask, is_exact=True, has_reliable_holes=True, is_polarity_ambiguous=is_ambiguous
    )


def format_polarity_notice(source_name: str) -> str:
    """Return the message for a result with `is_polarity_ambiguous`."""
    return (
        f"{source_name} is cropped so tightly that either tone could be the object: "
        "give --polarity dark or --polarity light, or add a margin."
    )


def _measure_polarity(mask: Mask, image: ImageArray) -> Polarity:
    is_light = sum(cv2.mean(image, mask.view(np.uint8))) > sum(cv2.mean(image))
    return Polarity.LIGHT if is_light else Polarity.DARK


def _is_uncertain(mask: Mask) -> bool:
    """Return whether the complement of `mask` could be a shape that was cropped to its bounding box."""
    if get_border_pixels(mask).mean() < MIN_UNCERTAIN_BORDER_FRACTION:
        return False
    is_tight = cv2.boundingRect(mask.view(np.uint8))[2:] == mask.shape[::-1]
    return not (is_tight and _count_pieces(mask) < _count_pieces(~mask))


def _count_pieces(mask: Mask) -> int:
    areas = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, cv2.CC_STAT_AREA]
    return int(np.count_nonzero(areas > MIN_PIECE_FRACTION * mask.size))


def _measure_contact(mask: Mask) -> float:
    """Return the fraction of the foreground's perimeter that lies on the border of the image."""
    contact_length = np.count_nonzero(get_border_pixels(mask))
    edge_length = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(mask[:, 1:] != mask[:, :-1])
    return float(contact_length / (contact_length + edge_length))


def _find_directory_polarity(directory: Path) -> Polarity:
    try:
        return _vote_on_polarity(directory, directory.stat().st_mtime_ns)
    except OSError:  # it cannot be listed, so the mask is alone
        return Polarity.AUTO


@lru_cache(MAX_CACHED_DIRECTORIES)
def _vote_on_polarity(directory: Path, _modification_time: int) -> Polarity:
    """Return the polarity that the unambiguous masks of `directory` share, or `AUTO`."""
    with os.scandir(directory) as entries:
        names = sorted(entry.name for entry in islice(entries, MAX_LISTED_FILES) if entry.is_file())
    paths = [directory / name for name in names if not name.startswith(".")]
    paths = [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES]
    votes = Counter(map(_read_polarity, paths[:: len(paths) // MAX_VOTER_COUNT + 1]))
    del votes[Polarity.AUTO]
    for polarity, vote_count in votes.items():
        if vote_count >= MIN_MAJORITY_FRACTION * votes.total():
            return polarity
    return Polarity.AUTO


def _read_polarity(path: Path) -> Polarity:
    """Return the polarity of a mask file, or `AUTO` if it is uncertain, a cut-out, or no mask."""
    if path.stat().st_size > MAX_VOTER_BYTES:
        return Polarity.AUTO
    try:
        image = read_image(path)
    except ShapescopeError:  # it is reported when it is an input itself
        return Polarity.AUTO
    mask = None if image.dtype == bool else extract_binary_mask(image)
    if mask is None or not mask.any() or _is_uncertain(mask):
        return Polarity.AUTO
    return _measure_polarity(mask, image)
