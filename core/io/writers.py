"""Atomic writing of image, JSON and other files, with failures reported as `ShapescopeError`."""

import io
import json
from pathlib import Path

from PIL import Image

from shapescope.core.io.atomic import write_atomically
from shapescope.core.io.provenance import add_signature
from shapescope.core.utils.array_types import ImageArray
from shapescope.core.utils.errors import ShapescopeError


def create_directory(directory: Path) -> Path:
    """Create `directory` and its parents if they are missing, and return its resolved path."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ShapescopeError(
            f"The folder {directory} cannot be made ({error.strerror}): choose another."
        ) from None
    return directory.resolve()


def save_bytes(content: bytes, path: Path, *, is_reproducible: bool = False) -> None:
    """Write a file. One that `is_reproducible` is signed, so that a command may replace it."""
    with write_atomically(path) as file:
        file.write(add_signature(content, path.suffix) if is_reproducible else content)


def save_image(image: ImageArray, path: Path, *, is_reproducible: bool = False) -> None:
    """Write an RGB, grey or boolean image as PNG, with fast compression. See `save_bytes`."""
    buffer = io.BytesIO()
    Image.fromarray(image).save(buffer, "PNG", compress_level=1)
    save_bytes(buffer.getvalue(), path, is_reproducible=is_reproducible)


def save_json(content: object, path: Path) -> None:
    """Write `content` as one line of JSON."""
    save_bytes(json.dumps(content).encode(), path)
