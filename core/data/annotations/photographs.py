"""The photograph of an annotation: finding its file, and aligning it with the annotation's coordinates."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import cv2
import numpy as np
from PIL import ExifTags, Image, TiffImagePlugin

from shapescope.core.data.annotations.regions import ImageSize, Region
from shapescope.core.io.images import read_image
from shapescope.core.utils.array_types import ImageArray
from shapescope.core.utils.errors import ShapescopeError

PHOTOGRAPH_DIRECTORY_PATTERN = re.compile(
    r"(jpeg|png|rgb[-_ ]?)?(image|img|photo|photograph|picture|frame)s?|rgb", re.IGNORECASE
)
# The EXIF orientations that transpose an image, and whether each then flips its x and its y axis.
TRANSPOSING_ORIENTATIONS = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}
MAX_ASPECT_ERROR = 0.02  # relative, between a photograph and a scaled copy that was annotated
MAX_PATH_DEPTH = 32  # trailing parts of a recorded path that are tried


class _Header(NamedTuple):
    size: ImageSize  # after the EXIF orientation is applied
    orientation: int


@dataclass(frozen=True, eq=False)
class Photograph:
    """The image that some annotations describe. Shapes need no pixels, so its file may be missing.

    Attributes
    ----------
    name : str
        As the annotation file records it.
    path : Path or None
        None if no file was found.
    read_embedded_file : callable, optional
        Returns the content of a copy within the annotation file. It takes precedence over `path`, which
        may name another image since files were renamed.
    """

    name: str
    path: Path | None
    read_embedded_file: Callable[[], bytes] | None = None

    @property
    def size(self) -> ImageSize | None:
        """The size of the upright image, or None if its file is missing or unreadable."""
        return self._header.size if self._header else None

    def orient_region(self, region: Region) -> Region:
        """Apply the EXIF orientation to a region that, by its `image_size`, was drawn without it."""
        if not self._header or self._header.orientation not in TRANSPOSING_ORIENTATIONS:
            return region
        size = self._header.size
        if region.image_size != size[::-1] or size.width == size.height:
            return region
        mask, left, top = region.mask.T, region.top, region.left
        flips_x, flips_y = TRANSPOSING_ORIENTATIONS[self._header.orientation]
        if flips_x:
            mask, left = mask[:, ::-1], size.width - left - mask.shape[1]
        if flips_y:
            mask, top = mask[::-1], size.height - top - mask.shape[0]
        return replace(region, mask=mask, left=left, top=top, image_size=size)

    def read_pixels(self, image_size: ImageSize | None) -> ImageArray:
        """Read the upright image as `read_image` does, scaled to the annotation's `image_size`.

        Raises
        ------
        ShapescopeError
            If the file is missing or unreadable, or has another aspect ratio.
        """
        if self.read_embedded_file:
            image = read_image(io.BytesIO(self.read_embedded_file()))
        elif self.path:
            image = read_image(self.path)
        else:
            raise ShapescopeError(f"its image {self.name} was not found beside it or in a folder images")
        height, width = image.shape[:2]
        if image_size is None or image_size == (width, height):
            return image
        aspect_error = abs(np.log(image_size.width * height / (image_size.height * width)))
        if aspect_error > MAX_ASPECT_ERROR or image.dtype == bool or image_size.width > 4 * width:
            raise ShapescopeError(
                f"it is drawn on {image_size.width} × {image_size.height} pixels, "
                f"but its image {self.name} has {width} × {height}"
            )
        return cv2.resize(image, image_size, interpolation=cv2.INTER_AREA)

    @cached_property
    def _header(self) -> _Header | None:
        if self.path is None:
            return None
        try:
            with Image.open(self.path) as image:
                # The `getexif` of a PNG file would decode its pixels.
                orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
                width, height = image.size
                is_size_upright = isinstance(image, TiffImagePlugin.TiffImageFile)
        except OSError, SyntaxError, ValueError, Image.DecompressionBombError:
            return None  # `read_pixels` reports the cause
        is_transposed = orientation in TRANSPOSING_ORIENTATIONS and not is_size_upright
        return _Header(ImageSize(height, width) if is_transposed else ImageSize(width, height), orientation)


def find_recorded_path(recorded_path: str, directories: Sequence[Path]) -> Path | None:
    """Find a file or directory whose path was recorded on any machine, with either separator.

    Each of `directories` is searched for the whole path, and then for ever fewer of its trailing parts.
    A network path is only searched for in that way.
    """
    windows_path = PureWindowsPath(recorded_path)
    local_path = Path(windows_path.as_posix())
    if local_path.is_absolute() and not windows_path.drive.startswith("\\") and local_path.exists():
        return local_path
    parts = windows_path.parts[bool(windows_path.anchor) :][-MAX_PATH_DEPTH:]
    for start in range(len(parts)):
        for directory in directories:
            if (path := directory.joinpath(*parts[start:])).exists():
                return path
    return None


def find_photograph(recorded_path: str, directories: Sequence[Path]) -> Path | None:
    """Return the result of `find_recorded_path` if it is a regular file."""
    path = find_recorded_path(recorded_path, directories)
    return path if path and path.is_file() else None
