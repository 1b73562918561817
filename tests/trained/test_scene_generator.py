"""The generator of the segmentation network's training scenes, on generated assets."""

import io
import json
import zipfile

import numpy as np
import pytest
from PIL import Image
from support.synthetic_images import make_blob_mask

from shapescope.trained.network import assets
from shapescope.trained.network.canvas import Canvas
from shapescope.trained.network.labels import SCENE_SHAPE, SIZE, TARGETS, PixelClass
from shapescope.trained.network.scenes import SceneGenerator
from shapescope.trained.network.sprites import Sprite


@pytest.fixture(scope="module")
def generated_assets(tmp_path_factory):
    mask = make_blob_mask(0, 70)
    colours = np.random.default_rng(0).integers(60, 200, (*mask.shape, 3), np.uint8)
    alpha = mask * np.uint8(assets.CODE_OBJECT)
    held = alpha.copy()
    held[110:, 60:100] = assets.CODE_HAND
    images = dict.fromkeys(
        ("renders", "cutouts", "people", "hands", "photos", "clothing"), np.dstack((colours, alpha))
    )
    images |= {"textures": colours, "silhouettes": alpha, "groceries": np.dstack((colours, held))}
    images["rooms"] = np.dstack((colours, mask * np.uint8(assets.CODE_PERSON)))
    path = tmp_path_factory.mktemp("assets") / "assets.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("drawings.json", json.dumps([[[[0, 250, 120, 0], [250, 250, 0, 250]]]]))
        for kind, image in images.items():
            Image.fromarray(image).save(content := io.BytesIO(), "PNG")
            archive.writestr(f"{kind}/a.png", content.getvalue())
    return assets.Assets([path])


def test_generate_scene_gives_examples_of_every_target(generated_assets):
    generator = SceneGenerator(np.random.default_rng(0), generated_assets)
    scenes = np.array([generator.generate_scene() for _ in range(40)])
    assert scenes.shape[1:] == SCENE_SHAPE
    targets = TARGETS[np.unique(scenes[..., 3])]
    assert (targets == 0).any(axis=0).all()
    assert (targets == 1).any(axis=0).all()
    assert scenes[..., 4][scenes[..., 3] == PixelClass.OBJECT].all()


@pytest.mark.parametrize("scale", [0.3, 1.4])
def test_paste_labels_the_pixels_that_it_paints(scale):
    canvas = Canvas(np.random.default_rng(0), np.zeros((SIZE, SIZE, 3)))
    sprite = Sprite(np.dstack([make_blob_mask(1, 60).astype(np.float32)] * 4))
    canvas.paste(sprite.transform(scale, 33, np.array((40.0, 200.0))), canvas.allocate_instance())
    assert canvas.classes.any()
    assert np.array_equal(canvas.classes == PixelClass.OBJECT, canvas.image[..., 0] > 0.25)


@pytest.mark.parametrize(("gap", "has_contact"), [(0, True), (8, False)])
def test_stack_channels_marks_contact_between_adjacent_objects(gap, has_contact):
    canvas = Canvas(np.random.default_rng(0), np.zeros((SIZE, SIZE, 3)))
    for left in (50, 90 + gap):
        canvas.paste(Sprite(np.ones((40, 40, 4), np.float32), corner=(left, 50)), canvas.allocate_instance())
    contacts = canvas.stack_channels(np.zeros((SIZE, SIZE, 3), np.uint8))[..., 5]
    assert np.flatnonzero(contacts[70]).tolist() == ([88, 89, 90, 91] if has_contact else [])
