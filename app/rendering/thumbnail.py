"""Square thumbnails of sample masks."""

import io

import numpy as np
from PIL import Image, ImageOps

from shapescope.app.state.overlay_geometry import convert_to_bgra
from shapescope.core.utils.array_types import Array

BACKGROUND_COLOUR = (33, 37, 46)
CROP_BACKGROUND_COLOUR = (92, 98, 110)  # against which black and white objects both show
FOREGROUND_COLOUR = (225, 231, 242)


def render_thumbnail(png: bytes, side_length: int) -> Array:
    """Fit a PNG-encoded mask or RGBA crop into the centre of a (side_length, side_length, 4) BGRA image."""
    try:
        image = Image.open(io.BytesIO(png))
        if image.mode == "RGBA":
            return _render_crop(image, side_length)
        mask = image.convert("L")
    except OSError:  # training reports a damaged sample, and its blank tile lets the user delete it
        mask = Image.new("L", (1, 1))
    scale = side_length / max(mask.size)
    width = max(round(mask.width * scale), 1)
    height = max(round(mask.height * scale), 1)
    resized_mask = mask.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
    square = Image.new("L", (side_length, side_length))
    square.paste(resized_mask, ((side_length - width) // 2, (side_length - height) // 2))
    rgb = np.asarray(ImageOps.colorize(square, BACKGROUND_COLOUR, FOREGROUND_COLOUR))
    return convert_to_bgra(rgb, side_length**2)


def _render_crop(crop: Image.Image, side_length: int) -> Array:
    size = (side_length, side_length)
    square = Image.new("RGB", size, CROP_BACKGROUND_COLOUR)
    resized_crop = ImageOps.contain(crop, size) if min(crop.size) * side_length >= max(crop.size) else crop
    position = ((side_length - resized_crop.width) // 2, (side_length - resized_crop.height) // 2)
    square.paste(resized_crop, position, resized_crop)
    return convert_to_bgra(np.asarray(square), side_length**2)
