"""Reading of image files, normalisation of pixel arrays, and the order of file names."""

import re
import struct
import warnings
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO, Protocol

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError
from PIL import ImageFile as PillowImageFile

from shapescope.core.io.cutout import CutoutMask
from shapescope.core.io.flat_regions import convert_ids_to_image
from shapescope.core.io.pages import list_page_indices
from shapescope.core.io.transparency import resolve_alpha
from shapescope.core.io.value_range import rescale_to_uint8
from shapescope.core.utils.array_types import Array, ImageArray
from shapescope.core.utils.errors import ShapescopeError

IMAGE_SUFFIXES = frozenset({
    ".apng", ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png",
    ".pnm", ".ppm", ".tif", ".tiff", ".webp",
})  # fmt: skip
HEIC_REMEDY = "run `pip install pillow-heif`, which the extra [heic] does too"
MAX_PIXEL_COUNT = 150_000_000
MAX_PAGE_COUNT = 10_000  # of a stack or an animation
MAX_TOTAL_PIXEL_COUNT = 20_000_000_000  # of all its pages
MIN_UPPER_BYTE_PEAK = 64  # of 16-bit colours; below it, their lower bytes hold much of the picture
SORT_KEY_DIGIT_COUNT = 20  # numbers are padded to this width

try:
    import pillow_heif
except ImportError:
    _UNKNOWN_FORMAT_REMEDY = f"save it as PNG or JPEG or, if it is HEIC, {HEIC_REMEDY}"
else:
    pillow_heif.register_heif_opener()
    _UNKNOWN_FORMAT_REMEDY = "save it as PNG or JPEG"
_UNKNOWN_TIFF_REMEDY = (
    "it is a TIFF that is damaged, or has extra channels or an unsupported compression, "
    "so save it uncompressed, as grey or RGB"
)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # `MAX_PIXEL_COUNT` is the limit


class _Decoder(Protocol):
    """The images in an open file, by their indices. Previews have an index too."""

    def count_pixels(self, index: int) -> int: ...
    def list_page_indices(self, max_count: int) -> list[int]: ...
    def decode_pixels(self, index: int) -> Array: ...
    def close(self) -> None: ...


class _PillowDecoder:
    def __init__(self, path: str | Path | IO[bytes]) -> None:
        self._path = path
        self._image = Image.open(path)

    def count_pixels(self, index: int) -> int:
        self._image.seek(index)
        return self._image.width * self._image.height

    def list_page_indices(self, max_count: int) -> list[int]:
        return list_page_indices(self._image, max_count)

    def decode_pixels(self, index: int) -> Array:
        self._image.seek(index)
        has_deep_colours = _has_deep_colours(self._image)
        pixels = _decode_pixels(self._image)
        if has_deep_colours and isinstance(self._path, str | Path) and _needs_lower_bytes(pixels):
            return _decode_deep_colours(self._path, self._image.tell())
        return pixels

    def close(self) -> None:
        self._image.close()


class ImageFile:
    """An open image file, whose pages are decoded on request. Every method may raise `ShapescopeError`."""

    def __init__(self, path: str | Path | IO[bytes]) -> None:
        self.path = path
        with _translate_errors(path):
            self._decoder = _open_decoder(path)

    @property
    def page_count(self) -> int:
        """The number of pages of a stack or frames of an animation, or else 1."""
        return len(self._page_indices)

    def read_page(self, page_index: int) -> ImageArray:
        """Decode the page with this index, from 0, into the layout that `read_image` returns."""
        with _translate_errors(self.path):
            index = self._page_indices[page_index]
            _check_pixel_count(self._decoder.count_pixels(index))
            return convert_to_image(self._decoder.decode_pixels(index))

    def close(self) -> None:
        """Release the file."""
        self._decoder.close()

    @cached_property
    def _page_indices(self) -> list[int]:
        with _translate_errors(self.path):
            pixel_count = self._decoder.count_pixels(0)
            _check_pixel_count(pixel_count)
            max_count = min(MAX_PAGE_COUNT, MAX_TOTAL_PIXEL_COUNT // pixel_count)
            indices = self._decoder.list_page_indices(max_count + 1)
        if len(indices) > max_count:
            raise ShapescopeError(f"{self.path} has over {max_count:,} pages: split it into several files.")
        return indices


def read_pages(path: str | Path) -> Generator[ImageArray]:
    """Yield each page of a TIFF stack, each frame of an animation, or the only image of another file.

    A page is decoded when it is requested. Its layout and the errors are those of `read_image`.
    """
    with closing(ImageFile(path)) as file:
        for page_index in range(file.page_count):
            yield file.read_page(page_index)


def read_image(path: str | Path | IO[bytes]) -> ImageArray:
    """Read an image file, or the first page of several, and apply its EXIF orientation.

    Parameters
    ----------
    path : str, Path or binary file

    Returns
    -------
    image : ndarray
        RGB of shape (height, width, 3) or grey of shape (height, width), both uint8. A cut-out on a
        transparent background is returned as its boolean mask, of shape (height, width). A label
        image of more than 8 bits, or with a transparent background, has a colour for each id.

    Raises
    ------
    ShapescopeError
        If the file is missing or unreadable, or has more than `MAX_PIXEL_COUNT` pixels.
    """
    with closing(ImageFile(path)) as file:
        return file.read_page(0)


def _open_decoder(path: str | Path | IO[bytes]) -> _Decoder:
    try:
        return _PillowDecoder(path)
    except UnidentifiedImageError:
        if not (isinstance(path, str | Path) and _is_tiff(path)):
            raise
    from shapescope.core.io.numeric_tiff import NumericTiff  # it imports tifffile

    return NumericTiff(Path(path))


@contextmanager
def _translate_errors(path: str | Path | IO[bytes]) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise ShapescopeError(f"{path} does not exist: check the name and the folder.") from None
    except UnidentifiedImageError:
        remedy = _UNKNOWN_TIFF_REMEDY if _is_tiff(path) else _UNKNOWN_FORMAT_REMEDY
        raise ShapescopeError(f"{path} is not a readable image: {remedy}.") from None
    except Image.DecompressionBombError:
        raise ShapescopeError(
            f"{path} has too many pixels: scale it to {MAX_PIXEL_COUNT // 10**6} megapixels or fewer."
        ) from None
    except (OSError, SyntaxError, ValueError, EOFError, LookupError, TypeError, struct.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ShapescopeError(f"{path} cannot be read ({cause}): check the file or save it again.") from None


def _is_tiff(path: str | Path | IO[bytes]) -> bool:
    if not isinstance(path, str | Path) or not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(4) in TiffImagePlugin.PREFIXES


def _check_pixel_count(pixel_count: int) -> None:
    if pixel_count > MAX_PIXEL_COUNT:
        raise Image.DecompressionBombError


def _decode_pixels(image: Image.Image) -> Array:
    image.load()  # which orients a TIFF
    if ExifTags.Base.Orientation in image.getexif():
        image = ImageOps.exif_transpose(image)  # a copy, since an animation draws on its previous frame
    if image.has_transparency_data:
        return np.array(image.convert("RGBA"))
    if image.mode in ("L", "I", "F") or image.mode.startswith("I;16"):
        return np.array(image)
    return np.array(image.convert("RGB"))


def _has_deep_colours(image: PillowImageFile.ImageFile) -> bool:
    """Return whether a page that is not yet loaded has 16-bit colours, of which Pillow keeps 8 bits."""
    return (
        image.mode in ("RGB", "RGBA")
        and any(";16" in str(tile.args) for tile in image.tile[:1])
        and image.format in ("PNG", "TIFF")
    )


def _needs_lower_bytes(pixels: Array) -> bool:
    return bool(pixels[..., :3].max() < MIN_UPPER_BYTE_PEAK and pixels[..., 3:].all())


def _decode_deep_colours(path: str | Path, index: int) -> Array:
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_COLOR
    is_decoded, pages = cv2.imdecodemulti(np.memmap(path, mode="r"), flags, range=(index, index + 1))
    if not is_decoded:
        raise ValueError("its 16-bit colours cannot be decoded")
    return pages[0][..., ::-1]


def convert_to_image(array: ImageArray) -> ImageArray:
    """Normalise a grey, RGB or RGBA array to one of the layouts that the pipeline accepts.

    Parameters
    ----------
    array : array_like of shape (height, width) or (height, width, 1, 3 or 4)
        Boolean, integer or floating-point. Types other than uint8 are rescaled to a maximum of 255,
        except that each id of a label array becomes a colour.

    Returns
    -------
    image : ndarray
        RGB of shape (height, width, 3) or grey of shape (height, width), both uint8. A boolean mask is
        returned unchanged, and an RGBA cut-out as its boolean mask.

    Raises
    ------
    ShapescopeError
        If `array` is empty, or has another shape or type.
    """
    if not isinstance(array, CutoutMask):
        array = np.asarray(array)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    has_image_shape = array.ndim >= 2 and array.shape[2:] in ((), (3,), (4,))
    if array.size == 0 or array.dtype.kind not in "biuf" or not has_image_shape:
        raise ShapescopeError(
            f"An array of shape {array.shape} and type {array.dtype} is not a picture: "
            "pass numbers as (height, width) or (height, width, 3)."
        )
    if array.dtype == bool and array.ndim == 2:
        return array
    if array.dtype != np.uint8:
        array = _convert_to_uint8(array)
    if array.shape[2:] == (4,):
        array = resolve_alpha(array)
    return array if isinstance(array, CutoutMask) else np.ascontiguousarray(array)


def _convert_to_uint8(array: Array) -> Array:
    if array.shape[2:] == (4,):
        alpha = np.nan_to_num(array[..., 3].astype(np.float32), posinf=0).clip(min=0)
        alpha = np.round(alpha / (alpha.max() or 1) * 255).astype(np.uint8)
        return np.dstack((rescale_to_uint8(array[..., :3]), alpha))
    label_image = convert_ids_to_image(array) if array.ndim == 2 else None
    return rescale_to_uint8(array) if label_image is None else label_image


def make_natural_sort_key(text: str) -> tuple[str, str]:
    """Return a sort key that ignores case and puts 2 before 10. Model files depend on this order."""
    padded_text = re.sub(r"\d+", lambda match: match[0].zfill(SORT_KEY_DIGIT_COUNT), text.casefold())
    return padded_text, text
