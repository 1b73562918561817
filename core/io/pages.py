"""Listing of the pages of a TIFF stack or an animation, without previews and reduced copies."""

from itertools import islice

from PIL import Image, ImageSequence, TiffImagePlugin

ANIMATED_FORMATS = frozenset({"AVIF", "GIF", "PNG", "WEBP"})  # the further images of an MPO are previews
NEW_SUBFILE_TYPE_TAG = 254
AUXILIARY_SUBFILE_BITS = 0b101  # a reduced copy of another page, or its transparency mask


def list_page_indices(image: Image.Image, max_count: int) -> list[int]:
    """Return the arguments of `image.seek` that select pages, from its first `max_count` images."""
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        return _list_tiff_pages(image, max_count) or [0]
    if image.format not in ANIMATED_FORMATS or not getattr(image, "is_animated", False):
        return [0]
    first_index = 1 if image.info.get("default_image") else 0  # an APNG's substitute for its animation
    return list(range(first_index, min(getattr(image, "n_frames", 1), max_count + first_index)))


def _list_tiff_pages(image: TiffImagePlugin.TiffImageFile, max_count: int) -> list[int]:
    full_width = image.width
    is_tiled = TiffImagePlugin.TILEWIDTH in image.tag_v2  # a slide's pyramid levels carry no mark
    indices: list[int] = []
    for index, _ in enumerate(islice(ImageSequence.Iterator(image), max_count)):
        is_auxiliary = image.tag_v2.get(NEW_SUBFILE_TYPE_TAG, 0) & AUXILIARY_SUBFILE_BITS
        if not is_auxiliary and not (is_tiled and indices and image.width < full_width):
            indices.append(index)
    return indices
