"""Selection of the source for a file or directory."""

from pathlib import Path

from PIL import Image, UnidentifiedImageError

from shapescope.core.io.directories import list_images
from shapescope.core.io.images import IMAGE_SUFFIXES
from shapescope.core.sources.base import Source
from shapescope.core.sources.images import ImageSource
from shapescope.core.sources.video import VideoSource, is_video_path
from shapescope.core.utils.errors import ShapescopeError


def open_path(path: Path) -> Source:
    """Open a video file, an image file or a directory of images.

    Raises
    ------
    ShapescopeError
        If `path` is missing, neither a readable video nor an image, or a directory without images. An
        unreadable image raises only in `read`.
    """
    if not path.exists():
        raise ShapescopeError(f"{path} does not exist: check the name and the folder.")
    if path.is_dir():
        return ImageSource(require_images(path), path.resolve().name)
    if is_video_path(path) or not _may_be_image(path):
        return VideoSource(path)
    return ImageSource([path], path.name)


def _may_be_image(path: Path) -> bool:
    """Return False for a file such as a text or a sound, for which `VideoSource` has the better message."""
    if path.suffix.lower() in IMAGE_SUFFIXES or not path.is_file():
        return True
    try:
        Image.open(path).close()
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        return not isinstance(error, UnidentifiedImageError)
    return True


def require_images(directory: Path) -> list[Path]:
    """Return `list_images(directory)`, or raise `ShapescopeError` if it is empty."""
    paths = list_images(directory)
    if not paths:
        raise ShapescopeError(f"{directory} holds no images: choose a folder of PNG or JPEG files.")
    return paths
