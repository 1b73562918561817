"""Generated hands as segmentation would find them: with rough edges, and cut at the wrist."""

from collections.abc import Iterable

import cv2
import numpy as np

from shapescope.core.data.samples import Sample
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.shape import Shape
from shapescope.core.segmentation.instances import InstanceKind
from shapescope.core.segmentation.wrist import label_hands
from shapescope.core.utils.array_types import Array, Mask
from shapescope.trained.hand_poses import CANVAS_SIDE, Rng, render_arm

GROUP_COUNT = 20  # for cross-validation
SLEEVE_PROBABILITY = 0.35  # that a sleeve or the image's border ends the arm near the wrist
UNCUT_PROBABILITY = 0.06  # that the wrist is not found
SPUR_PROBABILITY = 0.25  # that some background adheres to the mask
# In pixels of the canvas.
SLEEVE_OFFSET_RANGE = (-22, 45)  # from the wrist towards the elbow
UNCUT_OFFSET_RANGE = (45, 120)  # the same, of an arm that stays whole
WARP_SIGMA = 2
BLUR_SIGMA_RANGE = (1, 3)
FOREARM_LOGIT_DISTANCE = 8  # along the arm, over which the network's forearm logit grows by 1


def generate_samples(label: str, combinations: Iterable[str], rng: Rng) -> list[Sample]:
    """Generate a sample of the class `label` for each of `combinations`, as `generate_hand` takes them."""
    return [
        Sample.of(generate_hand(combination, rng), label, f"generated {rng.integers(GROUP_COUNT):02}")
        for combination in combinations
    ]


def generate_hand(combination: str, rng: Rng) -> Shape:
    """Generate an upright hand. `combination` has a digit for each finger from the thumb: 1 if raised."""
    mask, wrist_row = render_arm([digit == "1" for digit in combination], rng)
    columns, rows = np.meshgrid(*[np.arange(CANVAS_SIDE, dtype=np.float32)] * 2)
    wrist_distances = rows - wrist_row
    is_uncut = rng.random() < UNCUT_PROBABILITY
    if is_uncut or rng.random() < SLEEVE_PROBABILITY:
        sleeve_offset = rng.uniform(*(UNCUT_OFFSET_RANGE if is_uncut else SLEEVE_OFFSET_RANGE))
        sleeve_distances = sleeve_offset + rng.normal(0, 0.25) * (columns - CANVAS_SIDE / 2)
        mask &= wrist_distances < sleeve_distances
    if rng.random() < SPUR_PROBABILITY:
        mask = _add_spurs(mask, rng)
    mask = _degrade_mask(mask, rng)
    if is_uncut:
        return trace_shapes(mask)[0]
    return _cut_at_wrist(mask, cv2.resize(wrist_distances / FOREARM_LOGIT_DISTANCE, mask.shape))


def _add_spurs(mask: Mask, rng: Rng) -> Mask:
    """Attach a few strokes to the outline, each much smaller than a finger."""
    canvas = mask.astype(np.uint8)
    for start in rng.choice(trace_shapes(mask)[0].outline, rng.integers(1, 5)):
        stroke = start + np.cumsum([(0, 0), *rng.normal(0, 5, (2, 2))], axis=0)
        cv2.polylines(canvas, [stroke.astype(np.int32)], False, [1], int(rng.integers(3, 8)))
    return canvas.view(bool)


def _degrade_mask(mask: Mask, rng: Rng) -> Mask:
    """Warp and blur a mask, roughen and shift its edge, and lower its resolution."""
    rows, columns = (
        indices + WARP_SIGMA * _generate_noise(10, rng) for indices in np.indices(mask.shape, np.float32)
    )
    coverage = cv2.remap(mask.astype(np.float32), columns, rows, cv2.INTER_LINEAR)
    coverage = cv2.GaussianBlur(coverage, (0, 0), rng.uniform(*BLUR_SIGMA_RANGE))
    roughness = rng.random() ** 2 * coverage * (1 - coverage)
    coverage += roughness * _generate_noise(int(rng.integers(25, 120)), rng)
    side = int(CANVAS_SIDE * rng.uniform(0.35, 1))
    return cv2.resize(coverage, (side, side), interpolation=cv2.INTER_AREA) > rng.uniform(0.38, 0.62)


def _generate_noise(cell_count: int, rng: Rng) -> Array:
    """Return smooth noise of about unit variance, with `cell_count` cells across the canvas."""
    cells = rng.standard_normal((cell_count, cell_count), np.float32)
    return cv2.resize(cells, (CANVAS_SIDE, CANVAS_SIDE), interpolation=cv2.INTER_CUBIC)


def _cut_at_wrist(mask: Mask, forearm_logits: Array) -> Shape:
    instances = label_hands(mask, mask.astype(np.float32), forearm_logits)
    return trace_shapes(instances.kinds.take(instances.labels) == InstanceKind.HAND)[0]
