"""Silhouettes of a jointed hand, with any combination of raised fingers.

Lengths are in millimetres and angles in degrees. The wrist is the origin: x points to the thumb's side,
y along the straight fingers, and z out of the palm. A sphere is x, y, z and its radius, and a part of the
hand is the convex hull of a few spheres.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np
import scipy

from shapescope.core.utils.array_types import Array, Mask

type Rng = np.random.Generator

# From the index finger to the little finger.
KNUCKLES = np.array(((26, 86, 0), (5, 89, -2), (-14, 83, 0), (-31, 74, 3)), float)
PHALANX_LENGTHS = np.array(((43, 25, 16), (47, 29, 17), (44, 27, 17), (35, 20, 15)), float)
FINGER_WIDTHS = np.array((1, 1.02, 0.95, 0.85))  # factors on `JOINT_RADII`
SPREAD_ANGLES = np.array((14, 1, -11, -28))  # towards the thumb, when the fingers are spread
CLOSED_ANGLES = np.array((-3.5, -0.5, 2, 4))  # the same, when they touch
JOINT_RADII = np.array((11.5, 9.8, 8.5, 7.3))  # from the knuckle to the tip
THUMB_BASE = np.array((15, 20, 6.0))
THUMB_LENGTHS = np.array((46, 32, 21))
THUMB_RADII = np.array((17, 13.5, 10.8, 8.6))
WRIST = np.array(((11, 0, 0, 18), (-11, 0, 0, 18)), float)
HEEL = np.array((-24, 32, 5, 16.0))  # the bulge below the little finger
CLOSED_PROBABILITY = 0.16  # that the raised fingers touch
FLAT_HAND_PROBABILITY = 0.38  # the same, if all five are raised
PIXELS_PER_MILLIMETRE = 0.9
CANVAS_SIDE = 400  # pixels
UNIT_CIRCLE = np.exp(2j * np.pi * np.arange(20) / 20)


class ArmImage(NamedTuple):
    """A hand whose forearm runs down towards the bottom of the image."""

    mask: Mask  # (CANVAS_SIDE, CANVAS_SIDE)
    wrist_row: int


def render_arm(is_raised: Sequence[bool], rng: Rng) -> ArmImage:
    """Render a hand of random proportions and pose, from a random viewpoint.

    Parameters
    ----------
    is_raised : sequence of bool
        For the thumb, and then for each finger from the index to the little finger.
    rng : Generator
    """
    # People hold fingers together only in a run from the index finger. Other runs could not be counted.
    is_run_from_index = all(first or not second for first, second in pairwise(is_raised[1:]))
    closed_probability = FLAT_HAND_PROBABILITY if all(is_raised) else CLOSED_PROBABILITY
    is_closed = is_run_from_index and rng.random() < closed_probability
    fingers = _pose_fingers(is_raised[1:], rng, is_closed=is_closed)
    if is_raised[0]:
        thumb = _pose_raised_thumb(rng, is_adducted=is_closed and all(is_raised))
    else:
        thumb = _pose_folded_thumb(rng, is_index_raised=is_raised[1])
    wrist = WRIST * rng.uniform(0.82, 1.08)
    parts = [*_build_palm(fingers, thumb, wrist, rng), *_build_forearm(wrist, rng)]
    parts += [np.array(pair) for joints in (thumb, *fingers) for pair in pairwise(joints)]
    # From the side, fingers hide each other, so only a hand with few of them turns far.
    roll_sigma = 32 if sum(is_raised[1:]) <= 1 and not is_raised[0] else 18
    return _project_parts(parts, roll_sigma, rng)


def _chain_joints(start: Array, lengths: Array, abductions: Array, flexions: Array, radii: Array) -> Array:
    """Return the spheres of a finger, whose segments turn towards x by `abductions` and z by `flexions`."""
    abductions = np.radians(abductions)
    flexions = np.radians(flexions)
    directions = np.column_stack(
        (np.sin(abductions) * np.cos(flexions), np.cos(abductions) * np.cos(flexions), np.sin(flexions))
    )
    centres = np.cumsum(np.vstack((start, lengths[:, None] * directions)), axis=0)
    return np.column_stack((centres, radii))


def _pose_fingers(is_raised: Sequence[bool], rng: Rng, *, is_closed: bool) -> list[Array]:
    length_factor = rng.uniform(0.9, 1.15)
    width_factor = rng.uniform(0.86, 1.12)
    spread = rng.uniform(0, 0.12) if is_closed else rng.uniform(0.25, 1.3)
    abductions = CLOSED_ANGLES + spread * (SPREAD_ANGLES - CLOSED_ANGLES)
    abductions += rng.normal(0, 1 if is_closed else 3, 4) + rng.normal(0, 4)
    if sum(is_raised) == 2 and not is_closed:  # a V opens wider than the fingers of a whole hand
        abductions[np.flatnonzero(is_raised)] += rng.uniform(0, 9) * np.array((1, -1))
    raised_flexion = rng.uniform(-10, 18)
    folded_flexion = rng.uniform(45, 95)
    flexion_step = rng.uniform(0, 12)  # each finger of a relaxed hand folds further than the last
    fingers = []
    for index, knuckle in enumerate(KNUCKLES):
        if is_raised[index]:
            bends = (raised_flexion + rng.normal(0, 5), rng.uniform(-3, 10), rng.uniform(-3, 8))
        else:
            # The tendons of a raised neighbour keep a knuckle from folding fully.
            has_raised_neighbour = any(is_raised[max(index - 1, 0) : index + 2])
            knuckle_bend = folded_flexion + flexion_step * (index - 2) + rng.normal(0, 4)
            knuckle_bend = np.clip(knuckle_bend - has_raised_neighbour * rng.uniform(0, 25), 33, 95)
            bends = (knuckle_bend, rng.uniform(90, 115), rng.uniform(30, 70))
            abductions[index] = rng.uniform(0, 0.7) * abductions[index] + rng.normal(0, 4)
        lengths = PHALANX_LENGTHS[index] * length_factor * rng.normal(1, 0.025)
        radii = JOINT_RADII * FINGER_WIDTHS[index] * width_factor * rng.normal(1, 0.03, 4)
        segment_abductions = abductions[index] + rng.normal(0, 1.5, 3)
        fingers.append(_chain_joints(knuckle, lengths, segment_abductions, np.cumsum(bends), radii))
    return fingers


def _pose_raised_thumb(rng: Rng, *, is_adducted: bool) -> Array:
    if is_adducted:  # beside the index finger, as in a flat hand
        abductions = np.array((rng.uniform(20, 38), rng.uniform(-5, 20), rng.uniform(-8, 22)))
    else:
        abductions = np.cumsum((rng.uniform(36, 62), rng.uniform(-12, 22), rng.uniform(-10, 35)))
    return _chain_thumb(abductions, rng.uniform(0, 22) + rng.normal(0, 5, 3), rng)


def _pose_folded_thumb(rng: Rng, *, is_index_raised: bool) -> Array:
    if not is_index_raised and rng.random() < 0.5:  # against the side of the folded index finger
        abductions = np.array((rng.uniform(22, 42), rng.uniform(-10, 18), rng.uniform(-60, 0)))
    else:  # across the palm
        abductions = np.array((rng.uniform(-5, 36), rng.uniform(-65, -20), rng.uniform(-95, -50)))
    return _chain_thumb(abductions, np.array((rng.uniform(20, 45), rng.uniform(10, 35), 0)), rng)


def _chain_thumb(abductions: Array, flexions: Array, rng: Rng) -> Array:
    lengths = THUMB_LENGTHS * rng.uniform(0.9, 1.1)
    return _chain_joints(THUMB_BASE, lengths, abductions, flexions, THUMB_RADII * rng.uniform(0.88, 1.1))


def _build_palm(fingers: list[Array], thumb: Array, wrist: Array, rng: Rng) -> list[Array]:
    """Return the palm, its heel, and the webs between the fingers and at the thumb."""
    knuckles = np.array([finger[0] for finger in fingers])
    heel = HEEL + np.array((rng.normal(0, 2), rng.normal(0, 4), 0, 0))
    parts = [np.vstack((wrist, knuckles)), np.vstack((wrist, heel, knuckles[2:]))]
    web_fraction = rng.uniform(0.1, 0.35)  # of the first phalanx
    webs = [finger[0] + web_fraction * (finger[1] - finger[0]) for finger in fingers]
    parts += [np.vstack((*pair, knuckles[1:3])) for pair in pairwise(webs)]
    thumb_web = wrist[0] + rng.uniform(0.65, 0.9) * (knuckles[0] - wrist[0])
    return [*parts, np.vstack((wrist[0], thumb[:2], thumb_web))]


def _build_forearm(wrist: Array, rng: Rng) -> list[Array]:
    direction = np.array((rng.normal(0, 0.22), -1, rng.normal(0, 0.2), 0))
    narrowest = wrist + 18 * direction
    elbow = wrist * rng.uniform(1.2, 1.6) + 230 * direction
    return [np.vstack((wrist, narrowest)), np.vstack((narrowest, elbow))]


def _project_parts(parts: list[Array], roll_sigma: float, rng: Rng) -> ArmImage:
    """Rasterise `parts` in perspective. A mirror image stands for the other hand, or for its other side."""
    roll = np.clip(rng.normal(0, roll_sigma), -2 * roll_sigma, 2 * roll_sigma)
    pitch = np.clip(rng.normal(-4, 16), -40, 28)
    rotation = scipy.spatial.transform.Rotation.from_euler("yx", (roll, pitch), degrees=True).as_matrix()
    stretch = np.array((rng.choice((-1, 1)) * rng.uniform(0.9, 1.1), rng.uniform(0.92, 1.08), 1))
    inverse_distance = rng.choice((-1, 1)) / rng.uniform(350, 1200)  # negative from behind the hand
    origin = CANVAS_SIDE * (0.5 + 0.58j)
    canvas = np.zeros((CANVAS_SIDE, CANVAS_SIDE), np.uint8)
    for spheres in parts:
        x, y, z = (spheres[:, :3] @ rotation.T).T
        scales = PIXELS_PER_MILLIMETRE / (1 - z * inverse_distance)
        points = scales[:, None] * ((x - 1j * y)[:, None] + spheres[:, 3:] * UNIT_CIRCLE)
        points = origin + points.real * stretch[0] + 1j * points.imag * stretch[1]
        hull = cv2.convexHull(points.view(float).reshape(-1, 2).round().astype(np.int32))
        cv2.fillConvexPoly(canvas, hull, [1])
    return ArmImage(canvas.view(bool), round(origin.imag))
