import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import make_figure_mask

from shapescope.core import ShapescopeError, read_dataset


def save_star_masks(directory, relative_paths):
    """Save a mask of a different size under each path."""
    for radius, relative_path in enumerate(relative_paths, 50):
        path = directory / relative_path
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(make_figure_mask("star", radius) * np.uint8(255)).save(path)


def test_read_dataset_ignores_unrelated_files_and_empty_directories(tmp_path):
    save_star_masks(tmp_path, ("star/a.png", "fish/b.PNG"))
    for name in (".DS_Store", "star/Thumbs.db", "star/._a.png", "fish/notes.txt", "__MACOSX/fish/._b.PNG"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("not an image")
    (tmp_path / "empty").mkdir()
    dataset = read_dataset(tmp_path)
    assert [sample.label for sample in dataset.samples] == ["fish", "star"]
    assert dataset.problems == []


def test_read_dataset_takes_labels_from_file_names_in_flat_directory(tmp_path):
    file_names = (
        "device0-1.gif",
        "device0-12.gif",
        "device1-1.gif",
        "sea star_03.png",
        "sea star (2).png",
        "fish7.png",
    )
    save_star_masks(tmp_path, file_names)
    labels = [sample.label for sample in read_dataset(tmp_path).samples]
    assert labels == ["device0", "device0", "device1", "fish", "sea star", "sea star"]


def test_read_dataset_rejects_flat_directory_of_camera_file_names(tmp_path):
    save_star_masks(tmp_path, ("IMG_1.png", "IMG_2.png"))
    with pytest.raises(ShapescopeError, match="like apple-1"):
        read_dataset(tmp_path)


@pytest.mark.parametrize("is_dark", [False, True])
def test_class_of_tight_masks_takes_polarity_of_other_classes(tmp_path, is_dark):
    rows, columns = np.indices((100, 100))
    masks = {"corner": (columns < 30) | (rows >= 70), "disc": np.hypot(rows - 50, columns - 50) < 30}
    for label, mask in masks.items():
        (tmp_path / label).mkdir()
        Image.fromarray((mask ^ is_dark) * np.uint8(255)).save(tmp_path / label / "a.png")
    areas = [sample.decode_shape().mask().sum() for sample in read_dataset(tmp_path).samples]
    assert areas == [mask.sum() for mask in masks.values()]
