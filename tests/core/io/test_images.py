import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from support.synthetic_images import compute_iou, make_figure_mask, render_photograph

from shapescope.core import ShapescopeError, read_image
from shapescope.core.sources.files import open_path

MASK = np.pad(make_figure_mask("fish", 90, 0.4), ((0, 0), (0, 41)))
SMALL_MASK = make_figure_mask("fish", 40)[5:, :]
GREY = MASK * np.uint8(255)
SMALL_GREY = SMALL_MASK * np.uint8(255)
PHOTOGRAPH = render_photograph(MASK)
OPAQUE_ALPHA = np.full_like(GREY, 255)


def make_clockwise_exif():
    """Create EXIF data that tells the reader to rotate the image clockwise by 90 degrees."""
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return exif


def make_palette_image(mask):
    """Create an image in which index 0 is white, and index 1, where `mask` is true, is black."""
    image = Image.fromarray(mask.astype(np.uint8))
    image.putpalette([255, 255, 255, 0, 0, 0])
    return image


def make_cases(stem, extensions, image, **save_options):
    return [
        pytest.param(f"{stem}.{extension}", image, save_options, id=f"{stem}.{extension}")
        for extension in extensions.split()
    ]


ENCODING_CASES = [
    *make_cases("grey", "png jpg gif bmp tif webp pgm heic avif", Image.fromarray(GREY)),
    *make_cases("photo", "jpg gif heic", Image.fromarray(PHOTOGRAPH)),
    *make_cases("1-bit", "png pbm tif bmp", Image.fromarray(MASK)),
    *make_cases("16-bit", "png tif pgm", Image.fromarray(MASK * np.uint16(40_000))),
    *make_cases("cmyk", "jpg tif", Image.fromarray(~GREY).convert("CMYK")),
    *make_cases("alpha", "png webp gif tif", Image.fromarray(np.dstack((np.zeros_like(PHOTOGRAPH), GREY)))),
    *make_cases(
        "exif", "jpg png tif webp", Image.fromarray(np.rot90(PHOTOGRAPH)), exif=make_clockwise_exif()
    ),
    *make_cases("grey alpha", "png", Image.fromarray(np.dstack((np.full_like(GREY, 255), GREY)))),
    *make_cases("opaque alpha", "png", Image.fromarray(np.dstack((PHOTOGRAPH, OPAQUE_ALPHA)))),
    *make_cases("0 and 1", "png", Image.fromarray(MASK.astype(np.uint8))),
    *make_cases("0 and 1 in 16 bits", "png", Image.fromarray(MASK.astype(np.uint16))),
    *make_cases("float", "tif", Image.fromarray(MASK * np.float32(0.7))),
    *make_cases("black on white", "png jpg", Image.fromarray(~GREY)),
    *make_cases("palette", "png", make_palette_image(~MASK)),
    *make_cases("猫 и рыба", "PNG", Image.fromarray(GREY)),
    *make_cases("png content", "jpg", Image.fromarray(GREY), format="png"),
    *make_cases("heic content", "jpg", Image.fromarray(PHOTOGRAPH), format="heif"),
]
MASK_IMAGES = {
    "one bit.png": Image.fromarray(SMALL_MASK),
    "zero and one.png": Image.fromarray(SMALL_MASK.astype(np.uint8)),
    "black on white.bmp": Image.fromarray(~SMALL_GREY),
    "sixteen bits.png": Image.fromarray(SMALL_MASK * np.uint16(200)),
    "floats.tif": Image.fromarray(SMALL_MASK.astype(np.float32)),
    "reversed palette.gif": make_palette_image(SMALL_MASK),
    "black on transparent.png": Image.fromarray(SMALL_MASK[..., None] * np.uint8((0, 0, 0, 255))),
    "ünïcode 形.jpg": Image.fromarray(SMALL_GREY),
}


@pytest.mark.parametrize(("file_name", "image", "save_options"), ENCODING_CASES)
def test_shape_is_independent_of_encoding(sketches, tmp_path, file_name, image, save_options):
    image.copy().save(tmp_path / file_name, **save_options)
    with open_path(tmp_path) as source:
        (shape,) = sketches.find_shapes(source.read().image)
    x, y, width, height = shape.box
    assert compute_iou(shape.mask(), MASK[y : y + height, x : x + width]) > 0.96
    assert shape.area == pytest.approx(MASK.sum(), rel=0.04)
    assert sketches.classify(shape).label == "fish"


@pytest.mark.parametrize("file_name", MASK_IMAGES)
def test_mask_is_recovered_exactly_from_any_encoding(sketches, tmp_path, file_name):
    MASK_IMAGES[file_name].save(tmp_path / file_name)
    (shape,) = sketches.find_shapes(read_image(tmp_path / file_name))
    assert shape.area == SMALL_MASK.sum()
    assert shape.box == cv2.boundingRect(SMALL_MASK.view(np.uint8))


def test_read_image_applies_exif_orientation(tmp_path):
    Image.fromarray(SMALL_GREY).save(tmp_path / "phone.png", exif=make_clockwise_exif())
    assert np.array_equal(read_image(tmp_path / "phone.png") > 0, np.rot90(SMALL_MASK, -1))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side_length", [13_000, 100_000])
def test_read_image_rejects_too_many_pixels_from_header(tmp_path, side_length):
    path = tmp_path / "a.png"
    Image.new("1", (1, 1)).save(path)
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", side_length, side_length)  # the width and height in the IHDR chunk
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)
    with pytest.raises(ShapescopeError, match="150 megapixels"):
        read_image(path)


def test_read_image_names_missing_heic_package(tmp_path):
    Image.fromarray(PHOTOGRAPH).save(tmp_path / "a.heic")
    code = (
        "import sys; sys.modules['pillow_heif'] = None\n"
        "from shapescope.core import read_image; read_image('a.heic')"
    )
    process = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert "pip install pillow-heif" in process.stderr
