import cv2
import numpy as np
import pytest
from PIL import Image
from support.segmentation import detect_shapes
from support.synthetic_images import compute_iou, make_figure_mask

from shapescope.core import ShapescopeError, read_image
from shapescope.core.io import images
from shapescope.core.io.images import read_pages
from shapescope.core.sources.files import open_path

STAR = np.pad(make_figure_mask("star", 60), 40)
MASKS = [np.roll(STAR, shift, axis=1) for shift in (-20, 0, 20)]
PAGES = [Image.fromarray(mask * np.uint8(255)) for mask in MASKS]
NOISE = np.random.default_rng(0).normal(0, 4, STAR.shape)


def save_pages(path, **options):
    PAGES[0].copy().save(path, save_all=True, append_images=[page.copy() for page in PAGES[1:]], **options)
    return path


@pytest.mark.parametrize("suffix", ["tif", "gif", "webp", "png"])
def test_every_page_is_a_frame(tmp_path, suffix):
    with open_path(save_pages(tmp_path / f"a.{suffix}", lossless=True)) as source:
        assert source.frame_count == 3
        frames = list(iter(source.read, None))
        source.seek(1)
        frames.append(source.read())
    assert [frame.index for frame in frames] == [0, 1, 2, 1]
    for frame in frames:
        assert np.array_equal(detect_shapes(frame.image).mask, MASKS[frame.index])


def test_previews_are_not_pages(tmp_path):
    assert len(list(read_pages(save_pages(tmp_path / "a.jpg", format="mpo")))) == 1
    assert len(list(read_pages(save_pages(tmp_path / "a.png", default_image=True)))) == 2
    thumbnail = PAGES[0].reduce(4)
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}  # NewSubfileType: a reduced copy
    PAGES[0].copy().save(tmp_path / "a.tif", save_all=True, append_images=[thumbnail])
    assert [page.shape for page in read_pages(tmp_path / "a.tif")] == [STAR.shape]


def test_too_many_pages_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(images, "MAX_PAGE_COUNT", 2)
    with pytest.raises(ShapescopeError, match="over 2 pages"):
        next(read_pages(save_pages(tmp_path / "a.tif")))


@pytest.mark.parametrize("suffix", ["tif", "gif", "webp", "png"])
def test_truncated_stack_is_an_error(tmp_path, suffix):
    path = save_pages(tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(ShapescopeError):
        list(read_pages(path))


@pytest.mark.parametrize(
    ("dtype", "offset", "outlier", "window"),
    [
        (np.uint16, 100, 65_535, np.s_[9, 9]),
        (np.uint16, 100, 65_535, np.s_[9:12, 9:12]),
        (np.uint16, 100, 65_535, np.s_[:20]),
        (np.uint16, 30_000, 0, np.s_[9, 9]),
        (np.float32, 100, -9999, np.s_[9, 9]),
        (np.float32, 100, -9999, np.s_[:40, :70]),
        (np.float32, 100, -3.4e38, np.s_[:, :30]),
        (np.float32, 100, np.nan, np.s_[:40, :70]),
    ],
)
def test_outliers_do_not_set_the_range(dtype, offset, outlier, window):
    image = (offset + 100 * STAR + NOISE).astype(dtype)
    image[window] = outlier
    detection = detect_shapes(image)
    assert len(detection.shapes) == 1
    assert compute_iou(detection.mask, STAR) > 0.95


@pytest.mark.parametrize("side_length", [3, 8])
def test_small_saturated_object_is_kept(side_length):
    image = (100 + NOISE).astype(np.uint16)
    image[50 : 50 + side_length, 70 : 70 + side_length] = 65_535
    assert [shape.box for shape in detect_shapes(image).shapes] == [(70, 50, side_length, side_length)]


def test_valid_pixels_amid_nan_are_the_object():
    assert np.array_equal(detect_shapes(np.where(STAR, 0.7, np.nan)).mask, STAR)


@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_lower_bytes_of_16_bit_colours_are_read(tmp_path, suffix):
    cv2.imwrite(tmp_path / f"a.{suffix}", STAR[..., None] * np.uint16((0, 0, 200)))
    assert np.array_equal(read_image(tmp_path / f"a.{suffix}"), STAR[..., None] * np.uint8((255, 0, 0)))


def test_unsupported_tiff_names_the_cause(tmp_path):
    cv2.imwrite(tmp_path / "a.tif", np.dstack([STAR.astype(np.float64)] * 3))
    with pytest.raises(ShapescopeError, match="64-bit numbers"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize(("level", "expected_area"), [(200, 6000), (0, 3000)], ids=["glass", "shadow"])
def test_translucent_part_of_cutout_counts_unless_black(level, expected_area):
    rgba = np.zeros((120, 120, 4), np.uint8)
    rgba[10:60, 30:90] = (200, 30, 30, 255)
    rgba[60:110, 30:90] = (level, level, level, 70)
    assert [shape.area for shape in detect_shapes(rgba).shapes] == [expected_area]
