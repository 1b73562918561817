"""The demo scene: synthetic shapes that drift and rotate on a plain background, under a moving light."""

import math
from typing import override

import cv2
import numpy as np

from shapescope.core.sources.base import Frame, Source
from shapescope.core.sources.synthetic_shapes import FIGURES, generate_figure, paint_rings
from shapescope.core.utils.array_types import ImageArray, Points

FRAME_RATE = 30.0  # frames per second
COLUMN_COUNT = 3
ROW_COUNT = 2
CELL_COUNT = COLUMN_COUNT * ROW_COUNT  # each cell of the grid shows one figure
FIGURE_DURATION_SECONDS = 9.0
FIGURE_RADIUS_FRACTION = 0.34  # of the cell's shorter side
DRIFT_AMPLITUDE_FRACTION = 0.09  # of the cell's width and height
DRIFT_FREQUENCIES = (0.7, 0.5)  # radians per second, along x and y
NOISE_LEVEL_COUNT = 6  # 8-bit levels
NOISE_EXTRA_ROW_COUNT = 64  # each frame takes its noise from one array, at a row offset below this
BACKGROUND_COLOUR = (226, 221, 211)
CELL_COLOURS = ((44, 62, 96), (150, 58, 52), (38, 96, 88), (96, 60, 120), (56, 58, 66), (168, 104, 36))


class DemoSource(Source):
    """An endless video in which each frame is a function of its index.

    Parameters
    ----------
    size : tuple of int
        Width and height, in pixels.
    """

    name = "Demo scene"
    frame_rate = FRAME_RATE

    def __init__(self, size: tuple[int, int] = (960, 600)) -> None:
        width, height = size
        self._size = size
        self._next_index = 0
        self._background = np.full((height, width, 3), BACKGROUND_COLOUR, np.uint8)
        noise_shape = (height + NOISE_EXTRA_ROW_COUNT, width, 3)
        self._noise = np.random.default_rng(0).integers(0, NOISE_LEVEL_COUNT, noise_shape, np.uint8)

    @override
    def read(self) -> Frame:
        index = self._next_index
        self._next_index += 1
        return Frame(self._render_image(index), index, self.name, index / FRAME_RATE)

    @override
    def seek(self, index: int) -> None:
        self._next_index = index

    def compute_figures(self, index: int) -> list[tuple[str, list[Points]]]:
        """Return the ground truth of frame `index`: each figure's name, and its rings as x, y in pixels."""
        return [self._compute_figure(cell_index, index / FRAME_RATE) for cell_index in range(CELL_COUNT)]

    def _compute_figure(self, cell_index: int, seconds: float) -> tuple[str, list[Points]]:
        # The cells change their figures at staggered times. A figure shrinks quickly, and the next one grows.
        cycle_index, phase = divmod(seconds / FIGURE_DURATION_SECONDS + (cell_index + 0.5) / CELL_COUNT, 1)
        figure_index = (3 + cell_index + int(cycle_index) * (CELL_COUNT + 1)) % len(FIGURES)
        name = list(FIGURES)[figure_index]
        transition_scale = min(0.3 + 30 * min(phase, 1 - phase), 1)

        cell_size = np.divide(self._size, (COLUMN_COUNT, ROW_COUNT))
        row, column = divmod(cell_index, COLUMN_COUNT)
        drift = DRIFT_AMPLITUDE_FRACTION * np.sin(np.array(DRIFT_FREQUENCIES) * seconds + 2 * cell_index)
        centre = cell_size * (np.array((column, row)) + 0.5 + drift)

        radius = FIGURE_RADIUS_FRACTION * cell_size.min() * transition_scale
        angular_velocity = (-1) ** cell_index * (0.3 + 0.05 * cell_index)  # radians per second
        similarity = radius * np.exp(1j * angular_velocity * seconds)  # scales and rotates x + iy
        rings = [(ring.view(complex) * similarity).view(float) + centre for ring in generate_figure(name)]
        return name, rings

    def _render_image(self, index: int) -> ImageArray:
        image = self._background.copy()
        for (_, rings), colour in zip(self.compute_figures(index), CELL_COLOURS, strict=True):
            paint_rings(image, rings, colour)
        lit_image = cv2.multiply(image, self._render_illumination(index), scale=1 / 255)
        first_noise_row = index * 23 % NOISE_EXTRA_ROW_COUNT
        return cv2.add(lit_image, self._noise[first_noise_row : first_noise_row + len(image)])

    def _render_illumination(self, index: int) -> ImageArray:
        """Render the gain of each pixel as an RGB image, in which 255 stands for 1."""
        y, x = np.mgrid[-1:1:12j, -1:1:16j]
        light_x = 0.6 * math.sin(0.3 * index / FRAME_RATE)
        light_y = 0.4 * math.cos(0.2 * index / FRAME_RATE)
        squared_distances = (x - light_x) ** 2 + (y - light_y) ** 2
        gains = (250 / (1 + 0.2 * squared_distances)).astype(np.uint8)
        return cv2.cvtColor(cv2.resize(gains, self._size), cv2.COLOR_GRAY2RGB)
