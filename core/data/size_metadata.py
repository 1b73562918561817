"""A sample's frame size and scale as JSON, in a model's manifest and in an exported PNG file."""

import io
import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from shapescope.core.data.samples import Sample
from shapescope.core.descriptors.size import FrameSize
from shapescope.core.geometry.scale import MAX_MM_PER_PIXEL, MIN_MM_PER_PIXEL, Scale
from shapescope.core.geometry.shape import Shape

PNG_TEXT_KEY = "Shapescope sample"


def encode_size_fields(sample: Sample) -> dict[str, Any]:
    """Return those of the keys `frame_size` and `mm_per_pixel` that `sample` has."""
    fields = {"frame_size": sample.frame_size, "mm_per_pixel": sample.mm_per_pixel}
    return {key: value for key, value in fields.items() if value is not None}


def decode_size_fields(fields: dict[str, Any]) -> tuple[FrameSize | None, float | None]:
    """Return the frame size and the scale in `fields`. Raise ValueError or TypeError if one is invalid."""
    frame_size = None
    if "frame_size" in fields:
        width, height = map(int, fields["frame_size"])
        if not 0 < min(width, height) <= max(width, height) < 2**31:
            raise ValueError(f"frame_size is {fields['frame_size']}")
        frame_size = (width, height)
    mm_per_pixel = fields.get("mm_per_pixel")
    if mm_per_pixel is not None and not MIN_MM_PER_PIXEL <= mm_per_pixel <= MAX_MM_PER_PIXEL:
        raise ValueError(f"mm_per_pixel is {mm_per_pixel}")
    return frame_size, mm_per_pixel


def embed_size_fields(png: bytes, sample: Sample) -> bytes:
    """Return `png` with the frame size and the scale of `sample` in a text chunk, if it has either."""
    fields = encode_size_fields(sample)
    if not fields:
        return png
    image = Image.open(io.BytesIO(png))
    info = PngInfo()
    info.add_text(PNG_TEXT_KEY, json.dumps(fields | {"image_size": image.size}))
    buffer = io.BytesIO()
    image.save(buffer, "PNG", pnginfo=info)
    return buffer.getvalue()


def restore_size_fields(shape: Shape, path: Path) -> Shape:
    """Give `shape` the frame size and the scale that `embed_size_fields` wrote to its file.

    They are ignored if they are damaged, or if the image has been resized since.
    """
    if path.suffix.lower() != ".png":
        return shape
    with (
        suppress(OSError, LookupError, TypeError, ValueError, OverflowError, Image.DecompressionBombError),
        Image.open(path) as image,
    ):
        fields = json.loads(image.info[PNG_TEXT_KEY])
        if tuple(fields["image_size"]) == image.size:
            frame_size, mm_per_pixel = decode_size_fields(fields)
            scale = Scale.from_factor(mm_per_pixel) if mm_per_pixel else shape.scale
            return replace(shape, frame_size=frame_size, scale=scale)
    return shape
