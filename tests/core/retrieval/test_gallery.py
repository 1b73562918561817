"""Galleries of samples and of directories, and the cache of the latter."""

import io
import os

import numpy as np
import pytest
from PIL import Image
from support.annotation_files import write_image, write_text
from support.coloured_objects import make_coloured_samples
from support.synthetic_images import (
    make_blob_mask,
    make_figure_mask,
    make_figure_shape,
    render_photograph,
    trace_largest_shape,
)

from shapescope.core import Gallery, Sample, Segmentation, ShapescopeError, open_gallery
from shapescope.core.retrieval import directory_gallery
from shapescope.core.retrieval.cache import CachedIndex
from shapescope.core.retrieval.closing import close_shape
from shapescope.core.retrieval.metrics import evaluate_retrieval

METHOD = "side"  # the cheapest to index

pytestmark = pytest.mark.usefixtures("search_cache_directory")


@pytest.fixture
def directory(tmp_path):
    for name in ("star", "heart", "moon"):
        save_figure(name, tmp_path / f"{name}.png")
    return tmp_path


@pytest.fixture
def read_names(monkeypatch):
    """Return a list that receives the name of each file that `open_gallery` reads."""
    names = []
    read_masks = directory_gallery.read_masks

    def record_names(entries, *arguments):
        names.extend(entry.path.name for entry in entries)
        return read_masks(entries, *arguments)

    monkeypatch.setattr(directory_gallery, "read_masks", record_names)
    return names


def save_figure(name, path):
    Image.fromarray(make_figure_mask(name, 40)).save(path)


def find_best_source(gallery, figure_name):
    return gallery.search(make_figure_shape(figure_name, 40))[0].source


@pytest.mark.parametrize("method", ["fast", "best", "bscp"])
def test_search_finds_a_rotated_scaled_and_mirrored_copy(method):
    samples = [Sample.of(trace_largest_shape(make_blob_mask(seed, 50)), seed, seed) for seed in range(6)]
    query = trace_largest_shape(make_blob_mask(4, 80, angle=2)[::-1].copy())
    assert Gallery.from_samples(samples, method).search(query, top=1)[0].source == "4 #1"


def test_close_shape_removes_a_slit():
    mask = np.pad(np.ones((100, 100), bool), 5)
    mask[:70, 53:57] = False
    closed = close_shape(trace_largest_shape(mask), 0.2)
    assert closed.area > 0.97 * closed.box[2] * closed.box[3]


def test_open_gallery_reads_only_added_and_changed_files(directory, read_names):
    open_gallery(directory, METHOD)
    read_names.clear()
    status = (directory / "star.png").stat()
    save_figure("fish", directory / "star.png")
    os.utime(directory / "star.png", ns=(status.st_atime_ns, status.st_mtime_ns))
    save_figure("arrow", directory / "added.png")
    (directory / "heart.png").unlink()
    gallery = open_gallery(directory, METHOD)
    assert read_names == ["added.png", "star.png"]
    assert gallery.sources == [str(directory / name) for name in ("added.png", "moon.png", "star.png")]
    assert [find_best_source(gallery, name) for name in ("arrow", "moon", "fish")] == gallery.sources


def test_open_gallery_gives_the_same_matches_from_the_cache(directory, read_names):
    query = make_figure_shape("crown")
    expected = open_gallery(directory, METHOD).search(query)
    read_names.clear()
    assert open_gallery(directory, METHOD).search(query) == expected
    assert read_names == []


def test_open_gallery_reads_again_with_other_options(directory, read_names):
    open_gallery(directory, METHOD)
    open_gallery(directory, METHOD, segmentation=Segmentation(least_size=50))
    assert len(read_names) == 6


def test_open_gallery_reports_a_damaged_file_every_time(directory):
    (directory / "damaged.png").write_bytes(b"no image")
    for _ in range(2):
        (problem,) = open_gallery(directory, METHOD).problems
        assert "damaged.png" in problem


def test_open_gallery_replaces_a_truncated_cache_file(directory, search_cache_directory):
    open_gallery(directory, METHOD)
    (path,) = search_cache_directory.iterdir()
    path.write_bytes(path.read_bytes()[:1000])
    assert find_best_source(open_gallery(directory, METHOD), "moon").endswith("moon.png")
    assert CachedIndex.load(path) is not None


def test_open_gallery_works_without_a_writable_cache(directory, search_cache_directory):
    search_cache_directory.write_text("a file in place of the directory")
    gallery = open_gallery(directory, METHOD)
    assert "not cached" in gallery.cache_error
    assert len(gallery.sources) == 3


def test_cache_holds_the_mask_of_a_photograph(tmp_path, search_cache_directory):
    Image.fromarray(render_photograph(np.pad(make_figure_mask("star", 40), 20))).save(tmp_path / "star.png")
    open_gallery(tmp_path, METHOD, segmentation=Segmentation("threshold"))
    (mask,) = CachedIndex.load(next(search_cache_directory.iterdir())).masks
    assert Image.open(io.BytesIO(mask)).mode == "1"


def test_open_gallery_reads_class_maps_again_after_their_table_changes(tmp_path):
    labels = np.zeros((80, 120), np.uint8)
    labels[10:40, 10:30], labels[10:30, 50:90] = 1, 2
    write_image(tmp_path / "JPEGImages" / "a.jpg")
    write_image(tmp_path / "SegmentationClass" / "a.png", labels)
    for table, expected_count in (("background\nnut", 1), ("background\nnut\nbolt", 2)):
        write_text(tmp_path / "class_names.txt", table)
        assert len(open_gallery(tmp_path, METHOD).sources) == expected_count


def test_match_of_a_sample_keeps_its_pixels():
    samples = make_coloured_samples(["lemon", "lime"], 1)
    matches = Gallery.from_samples(samples, METHOD).search(samples[0].decode_shape())
    assert {match.source: match.decode_shape().pixels.tobytes() for match in matches} == {
        f"{sample.label} #1": sample.decode_pixels().tobytes() for sample in samples
    }


def test_open_gallery_rejects_an_empty_directory(tmp_path):
    with pytest.raises(ShapescopeError, match="holds no images"):
        open_gallery(tmp_path)


def test_evaluate_retrieval_counts_an_image_without_a_shape_as_a_miss():
    samples = [Sample.of(make_figure_shape("star", 40, angle), "star", angle) for angle in range(3)]
    result = evaluate_retrieval(samples, METHOD, missing_labels=["star"])
    assert result.scores.bullseye == pytest.approx(3 / 4 * 3 / 4)
