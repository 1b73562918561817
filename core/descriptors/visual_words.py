"""The bag of visual words of the side descriptor paper's Table 3: dense multi-scale SIFT, and colour."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from shapescope.core.descriptors.colour import COLOUR_FEATURE_COUNT, compute_colour_histogram
from shapescope.core.descriptors.pixel_crop import compute_normalised_size, extend_colours, resize_crop
from shapescope.core.utils.array_types import Array

OBJECT_AREA = 6000  # pixels, to which the object is resized
GRID_STEP = 5  # pixels between keypoints
CELL_WIDTHS = (3, 4.5, 7)  # pixels, of the 4×4 cells of a descriptor at each scale
CELL_WIDTH_PER_KEYPOINT_SIZE = 1.5  # OpenCV's convention
SIFT_SIZE = 128
MIN_CONTRAST = (
    0.04  # of the object's brightness; SIFT would scale the noise of a flatter patch to unit length
)
DARK_LEVEL = 40.0  # 8-bit levels added to that brightness
WORD_COUNT = 400
MAX_VOCABULARY_DESCRIPTOR_COUNT = 30_000  # of all crops together
COLOUR_WEIGHT = 0.6  # against the SIFT words


@dataclass(frozen=True, eq=False)
class VisualVocabulary:
    """The cluster centres of SIFT descriptors. The colour words are fixed."""

    words: Array  # (word_count, SIFT_SIZE)

    @classmethod
    def fit(cls, crops: Sequence[Array]) -> Self:
        """Cluster a random subset of the descriptors of `crops`, which may be empty."""
        from sklearn.cluster import MiniBatchKMeans  # takes a second, so only fitting imports it

        rng = np.random.default_rng(0)
        subsets = [np.zeros((1, SIFT_SIZE), np.float32)]
        for pixels in crops:
            descriptors, _ = compute_dense_sift(pixels, MAX_VOCABULARY_DESCRIPTOR_COUNT // len(crops), rng)
            subsets.append(descriptors)
        descriptors = np.unique(np.concatenate(subsets), axis=0)
        if len(descriptors) <= WORD_COUNT:
            return cls(descriptors)
        k_means = MiniBatchKMeans(WORD_COUNT, init="random", n_init=1, max_iter=10, random_state=0)
        return cls(k_means.fit(descriptors).cluster_centers_)

    @property
    def size(self) -> int:
        """The length of a bag."""
        return len(self.words) + 1 + COLOUR_FEATURE_COUNT

    def compute_bag(self, pixels: Array) -> Array:
        """Return the (size,) float32 square roots of the word frequencies of a result of `crop_pixels`.

        One further word counts the flat patches.
        """
        descriptors, flat_count = compute_dense_sift(pixels)
        nearest = (descriptors @ self.words.T - np.vecdot(self.words, self.words) / 2).argmax(axis=1)
        counts = np.append(np.bincount(nearest, minlength=len(self.words)), flat_count)
        sift_bag = np.sqrt(counts / max(counts.sum(), 1))
        return np.concatenate((sift_bag, COLOUR_WEIGHT * compute_colour_histogram(pixels)), dtype=np.float32)


def compute_dense_sift(
    pixels: Array, max_count: int | None = None, rng: np.random.Generator | None = None
) -> tuple[Array, int]:
    """Describe patches on a grid inside the object, each turned to its mean gradient.

    Parameters
    ----------
    pixels : ndarray of shape (height, width, 4), uint8
    max_count, rng : optional
        Limit the result to a random subset.

    Returns
    -------
    descriptors : ndarray of shape (descriptor_count, SIFT_SIZE), float32
        RootSIFT, of unit length.
    flat_count : int
        The number of patches with too little contrast to describe.
    """
    pixels = resize_crop(pixels, compute_normalised_size(pixels, OBJECT_AREA))
    mask = pixels[..., 3] > 0
    grey = cv2.cvtColor(extend_colours(pixels), cv2.COLOR_RGB2GRAY)
    levels = grey.astype(np.float32)
    min_deviation = MIN_CONTRAST * (cv2.mean(levels, mask.view(np.uint8))[0] + DARK_LEVEL)
    grid_points = GRID_STEP * np.argwhere(mask[::GRID_STEP, ::GRID_STEP])
    keypoints = []
    for cell_width in CELL_WIDTHS:
        means = cv2.GaussianBlur(levels, (0, 0), cell_width)
        variances = cv2.GaussianBlur(levels * levels, (0, 0), cell_width) - means * means
        angles = cv2.phase(cv2.Sobel(means, -1, 1, 0), cv2.Sobel(means, -1, 0, 1), angleInDegrees=True)
        size = cell_width / CELL_WIDTH_PER_KEYPOINT_SIZE
        keypoints += [
            cv2.KeyPoint(x, y, size, float(angles[y, x]))
            for y, x in grid_points.tolist()
            if variances[y, x] >= min_deviation**2
        ]
    flat_count = len(CELL_WIDTHS) * len(grid_points) - len(keypoints)
    if rng is not None:
        keypoints = [keypoints[index] for index in rng.permutation(len(keypoints))[:max_count]]
    if not keypoints:
        return np.zeros((0, SIFT_SIZE), np.float32), flat_count
    _, descriptors = cv2.SIFT.create(sigma=0.9).compute(grey, keypoints)
    return np.sqrt(descriptors / (descriptors.sum(axis=1, keepdims=True) + 1e-6)), flat_count
