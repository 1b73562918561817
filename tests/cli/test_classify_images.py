import json

import cv2
import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import make_figure_mask

ROWS, COLUMNS = np.indices((200, 200))
TIGHT_L = (COLUMNS < 50) | (ROWS >= 140)
STAR = np.pad(make_figure_mask("star", 60), 20)


def save_mask(path, mask):
    Image.fromarray(mask * np.uint8(255)).save(path)
    return path


@pytest.fixture
def classify(run_cli):
    """Return a function that runs `classify`, and returns its records and standard error."""

    def run_classify(*arguments):
        result = run_cli("classify", *arguments, "--format", "jsonl")
        return [json.loads(line) for line in result.stdout.splitlines()], result.stderr

    return run_classify


def get_areas(record):
    return [shape["area"] for shape in record["shapes"]]


@pytest.mark.parametrize("is_dark", [False, True])
def test_tight_mask_takes_polarity_of_its_directory(classify, tmp_path, is_dark):
    save_mask(tmp_path / "star.png", STAR ^ is_dark)
    (record,), errors = classify(save_mask(tmp_path / "l.png", TIGHT_L ^ is_dark))
    assert get_areas(record) == [TIGHT_L.sum()]
    assert "--polarity" not in errors


def test_tight_mask_alone_names_the_polarity_option(classify, tmp_path):
    path = save_mask(tmp_path / "l.png", TIGHT_L)
    assert "--polarity" in classify(path)[1]
    for polarity, expected in (("light", TIGHT_L), ("dark", ~TIGHT_L)):
        (record,), errors = classify(path, "--polarity", polarity)
        assert get_areas(record) == [expected.sum()]
        assert "--polarity" not in errors


def test_each_page_has_a_record_and_a_mask(classify, tmp_path):
    pages = [Image.fromarray(np.roll(STAR, shift, axis=0)) for shift in range(3)]
    pages[0].save(tmp_path / "a.tif", save_all=True, append_images=pages[1:])
    records, _ = classify(tmp_path / "a.tif", "--masks", tmp_path / "masks")
    assert [record["frame"] for record in records] == [0, 1, 2]
    assert len(list((tmp_path / "masks").glob("*.png"))) == 3


def test_instances_output_is_read_back(classify, tmp_path):
    labels = (COLUMNS // 70 + 1) * (ROWS > 20)
    Image.fromarray(labels.astype(np.uint8)).save(tmp_path / "a.png")
    (record,), _ = classify(tmp_path / "a.png", "--instances", tmp_path / "out")
    (second_record,), _ = classify(tmp_path / "out" / "a.png")
    assert get_areas(record) == get_areas(second_record) == [70 * 179, 70 * 179, 60 * 179]


def test_masks_output_agrees_with_reported_shapes(classify, tmp_path):
    pixels = np.zeros((200, 400), np.uint8)
    cv2.circle(pixels, (100, 100), 70, [1], 3)
    pixels[50:150, 250:350] = 1
    pixels[100, 300] = 0
    pixels[5:7, 390:392] = 1
    (record,), _ = classify(save_mask(tmp_path / "a.png", pixels), "--masks", tmp_path / "out")
    mask = np.array(Image.open(tmp_path / "out" / "a.png")) > 0
    assert mask[100, 100]
    assert not mask[5, 390]
    assert mask.sum() == sum(get_areas(record))


@pytest.mark.parametrize("kind", ["branched", "tapered"])
def test_plant_mask_is_not_filled(classify, tmp_path, kind):
    pixels = np.zeros((400, 500), np.uint8)
    arcs = [((180, 150), 70, -1), ((350, 230), 100, 1), ((165, 300), 85, -1)]
    cv2.line(pixels, (250, 150), (250, 380), [1], 7)
    for (x, y), radius, direction in arcs if kind == "branched" else arcs[:1]:
        for angle in np.linspace(0, 3, 400):
            centre = round(x - direction * radius * np.cos(angle)), round(y - radius * np.sin(angle))
            cv2.circle(
                pixels, centre, 3 if kind == "branched" else round(1 + 6 * np.sin(angle)), [1], cv2.FILLED
            )
    (record,), _ = classify(save_mask(tmp_path / "a.png", pixels))
    assert get_areas(record) == [pixels.sum()]
