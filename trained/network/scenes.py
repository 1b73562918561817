"""Labelled training scenes: python -m shapescope.trained.network.scenes SHEET.png ARCHIVE..."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from shapescope.trained.network import backgrounds, foregrounds, glassware, hand_placement
from shapescope.trained.network.assets import Assets
from shapescope.trained.network.camera import simulate_camera
from shapescope.trained.network.canvas import Canvas
from shapescope.trained.network.hands import generate_hand
from shapescope.trained.network.labels import SIZE, Array, PixelClass, Rng
from shapescope.trained.network.sprites import Pool, generate_furniture, generate_object, generate_package
from shapescope.trained.network.textures import (
    choose,
    fill_image,
    generate_colour,
    generate_paper,
    sample_log_uniform,
)

EVERYWHERE = np.ones((SIZE, SIZE), bool)


class SceneGenerator:
    """Composes random labelled scenes from `assets`."""

    def __init__(self, rng: Rng, assets: Assets) -> None:
        self._rng = rng
        self._assets = assets
        self._objects = Pool(rng, lambda: generate_object(rng, assets), use_count=8)
        self._furniture = Pool(rng, lambda: generate_furniture(rng, assets), use_count=20)
        self._free_hands = Pool(rng, lambda: generate_hand(rng, assets, is_holding=False), use_count=6)
        self._holding_hands = Pool(rng, lambda: generate_hand(rng, assets, is_holding=True), use_count=8)
        weights: dict[Callable[[], Canvas], float] = {
            self._compose_table_top: 10,
            self._compose_cluster: 9,
            self._compose_flat_objects: 9,
            self._compose_close_up: 7,
            self._compose_cluttered_surface: 18,
            self._compose_sheet: 11,
            self._compose_drawings: 3,
            self._compose_side_view: 5,
            self._compose_glassware: 7,
            self._compose_room: 13,
            self._compose_free_hand: 16,
            self._compose_held_object: 18,
            self._compose_presented_object: 6,
            self._compose_object_on_palm: 4,
            self._compose_standing_people: 3,
            self._compose_photograph: 7,
        }
        self._composers = list(weights)
        self._probabilities = np.array(list(weights.values())) / sum(weights.values())

    def generate_scene(self) -> Array:
        """Generate a uint8 array of `SCENE_SHAPE`."""
        canvas = self._composers[self._rng.choice(len(self._composers), p=self._probabilities)]()
        return canvas.stack_channels(simulate_camera(self._rng, canvas.image))

    def _make_surface(self, clutter_count: int = 0) -> Canvas:
        canvas = Canvas(self._rng, backgrounds.generate_surface(self._rng, self._assets))
        backgrounds.add_clutter(canvas, self._assets, clutter_count)
        return canvas

    def _make_room(self, person_probability: float) -> Canvas:
        canvas = backgrounds.generate_room(self._rng, self._assets, self._furniture)
        while self._rng.random() < person_probability:
            choose(self._rng, (backgrounds.add_person, backgrounds.add_dressed_person))(canvas, self._assets)
            person_probability /= 3
        return canvas

    def _make_any_background(self) -> Canvas:
        draw = self._rng.random()
        if draw < 0.5:
            return self._make_room(0.7)
        if draw < 0.65:
            return backgrounds.generate_torso(self._rng, self._assets)
        return self._make_surface(choose(self._rng, (0, 0, 1, 3)))

    def _scatter_objects(self, canvas: Canvas, allowed: Array) -> None:
        rng = self._rng
        size = sample_log_uniform(rng, choose(rng, (7, 25, 25)), 190) * math.sqrt(allowed.mean())
        count = rng.uniform(0.05, 0.8) * choose(rng, (0.1, 0.5, 1.5)) * allowed.sum() / size**2
        foregrounds.scatter_objects(canvas, self._objects, allowed, size, int(np.clip(count, 1, 60)))

    def _compose_table_top(self) -> Canvas:
        rng = self._rng
        canvas = self._make_surface(choose(rng, (0, 0, 0, 0, 1)))
        draw = rng.random()
        if draw < 0.05:
            foregrounds.add_tiles(canvas)
        elif draw < 0.95:
            self._scatter_objects(canvas, EVERYWHERE)
        if rng.random() < 0.06:
            hand_placement.add_free_hand(canvas, self._free_hands.sample(), rng.uniform(60, 160))
        return canvas

    def _compose_cluster(self) -> Canvas:
        canvas = self._make_surface()
        size = sample_log_uniform(self._rng, 22, 100)
        count = 2 + int(self._rng.uniform(0.1, 0.6) * min(SIZE / size, 7) ** 2)
        foregrounds.scatter_objects(canvas, self._objects, EVERYWHERE, size, count)
        return canvas

    def _compose_flat_objects(self) -> Canvas:
        rng = self._rng
        canvas = Canvas(rng, fill_image(generate_colour(rng) ** choose(rng, (0.3, 1)), SIZE))
        allowed = (
            backgrounds.add_sheet(canvas, self._assets, rng.uniform(0.7, 0.95))
            if rng.random() < 0.15
            else EVERYWHERE
        )
        if rng.random() < 0.15:
            foregrounds.add_tiles(canvas)
        elif allowed.mean() > 0.05:
            foregrounds.add_flat_objects(canvas, allowed)
        return canvas

    def _compose_close_up(self) -> Canvas:
        canvas = self._make_surface(choose(self._rng, (0, 0, 0, 1)))
        foregrounds.add_close_up(canvas, self._objects.sample())
        return canvas

    def _compose_cluttered_surface(self) -> Canvas:
        rng = self._rng
        canvas = (
            backgrounds.generate_torso(rng, self._assets) if rng.random() < 0.15 else self._make_surface()
        )
        canvas.classes[canvas.classes == PixelClass.PERSON] = PixelClass.BACKGROUND_OR_PERSON
        backgrounds.add_clutter(canvas, self._assets, int(rng.integers(1, 5)))
        if rng.random() < 0.9:
            size = sample_log_uniform(rng, 12, 130)
            foregrounds.scatter_objects(canvas, self._objects, EVERYWHERE, size, choose(rng, (1, 1, 1, 2, 3)))
        return canvas

    def _compose_sheet(self) -> Canvas:
        rng = self._rng
        canvas = self._make_any_background()
        relative_size = rng.uniform(0.45, 1.3)
        interior = backgrounds.add_sheet(canvas, self._assets, relative_size)
        if interior.mean() < 0.05:
            return canvas
        if rng.random() < 0.5:
            foregrounds.add_drawings(canvas, self._assets, interior)
            if rng.random() < 0.5:
                hand_placement.add_holding_hand(canvas, self._holding_hands.sample(), interior)
        elif relative_size < 0.9 or rng.random() < 0.8:
            self._scatter_objects(canvas, interior)
        return canvas

    def _compose_drawings(self) -> Canvas:
        canvas = Canvas(self._rng, generate_paper(self._rng))
        foregrounds.add_drawings(canvas, self._assets, EVERYWHERE)
        return canvas

    def _compose_side_view(self) -> Canvas:
        horizon = self._rng.uniform(110, 230)
        canvas = backgrounds.generate_wall(self._rng, self._assets, horizon)
        backgrounds.add_clutter(canvas, self._assets, choose(self._rng, (0, 0, 1)))
        foregrounds.add_standing_objects(canvas, self._objects, horizon)
        return canvas

    def _compose_glassware(self) -> Canvas:
        rng = self._rng
        horizon = rng.uniform(110, 230)
        canvas = backgrounds.generate_wall(rng, self._assets, horizon)
        backgrounds.add_clutter(canvas, self._assets, choose(rng, (0, 0, 0, 1)))
        glassware.add_glassware(canvas, horizon)
        if rng.random() < 0.3:
            hand_placement.add_free_hand(canvas, self._free_hands.sample(), rng.uniform(50, 110))
        return canvas

    def _compose_room(self) -> Canvas:
        rng = self._rng
        canvas = self._make_room(0.7)
        if rng.random() < 0.25:  # objects in the room, for a click to select
            size = sample_log_uniform(rng, 25, 130)
            foregrounds.scatter_objects(canvas, self._objects, EVERYWHERE, size, int(rng.integers(1, 5)))
            canvas.classes[canvas.classes == PixelClass.OBJECT] = PixelClass.OPTIONAL_OBJECT
        return canvas

    def _compose_free_hand(self) -> Canvas:
        canvas = self._make_any_background()
        length = sample_log_uniform(self._rng, choose(self._rng, (30, 80, 120)), 270)
        for _ in range(2 if length < 110 and self._rng.random() < 0.4 else 1):
            hand_placement.add_free_hand(canvas, self._free_hands.sample(), length)
        return canvas

    def _compose_held_object(self) -> Canvas:
        rng = self._rng
        canvas = self._make_any_background()
        if rng.random() < 0.35:
            replacement = self._objects.sample() if rng.random() < 0.65 else None
            hand_placement.add_photographed_grip(
                canvas, self._assets.choose_image(rng, "groceries"), replacement
            )
        else:
            held = generate_package(rng, self._assets) if rng.random() < 0.25 else self._objects.sample()
            hand_placement.add_held_object(canvas, self._holding_hands, held)
        return canvas

    def _compose_presented_object(self) -> Canvas:
        canvas = self._make_room(0.9)
        is_package = self._rng.random() < 0.7
        sprite = generate_package(self._rng, self._assets) if is_package else self._objects.sample()
        hand_placement.add_presented_object(canvas, self._holding_hands, sprite)
        return canvas

    def _compose_object_on_palm(self) -> Canvas:
        canvas = self._make_any_background()
        hand_placement.add_object_on_palm(canvas, self._free_hands.sample(), self._objects.sample())
        return canvas

    def _compose_standing_people(self) -> Canvas:
        canvas = self._make_room(0)
        for _ in range(choose(self._rng, (1, 1, 2))):
            backgrounds.add_standing_person(canvas, self._assets)
        return canvas

    def _compose_photograph(self) -> Canvas:
        rng = self._rng
        photo = self._assets.choose_image(rng, choose(rng, ("groceries", "groceries", "clothing", "photos")))
        return backgrounds.load_photograph(rng, photo, rng.uniform(0.8, 1.3), choose(rng, (15, 180)))


def draw_contact_sheet(generator: SceneGenerator, row_count: int = 6, column_count: int = 8) -> Array:
    """Scenes with the boundaries of their classes and instances, for checking by eye."""
    palette = np.random.default_rng(3).integers(0, 2, (len(PixelClass), 3)).astype(np.uint8) * 255
    palette[PixelClass.OBJECT] = (0, 255, 0)
    tiles = []
    for _ in range(row_count * column_count):
        scene = generator.generate_scene()
        gradient = cv2.morphologyEx(scene[..., 3:5].copy(), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
        is_boundary = gradient.any(axis=-1) & (scene[..., 3] > 0)
        tiles.append(np.where(is_boundary[..., None], palette[scene[..., 3]], scene[..., :3]))
    return np.vstack([np.hstack(tiles[row::row_count]) for row in range(row_count)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheet", type=Path)
    parser.add_argument("archives", type=Path, nargs="+")
    arguments = parser.parse_args()
    generator = SceneGenerator(np.random.default_rng(), Assets(arguments.archives))
    Image.fromarray(draw_contact_sheet(generator)).save(arguments.sheet)


if __name__ == "__main__":
    main()
