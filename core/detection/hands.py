"""Cutting a shape at the wrist by its outline alone, where the network has not found the forearm."""

import math
from dataclasses import replace

import cv2
import numpy as np

from shapescope.core.geometry.outline import trace_components
from shapescope.core.geometry.shape import Shape
from shapescope.core.segmentation.image_ops import dilate_mask
from shapescope.core.segmentation.result import SegmentationResult
from shapescope.core.segmentation.wrist import MAX_ELONGATION, compute_depths, find_hand
from shapescope.core.utils.array_types import Array, Mask

WORKING_AREA = 2500  # pixels of a shape, at the scale at which its wrist is found
MIN_ARM_AREA = 200  # pixels of the source
# Lengths are in radii of the largest circle within the arm.
MIN_CORE_DEPTH = 0.5  # of the pixels that give the arm's axis; fingers are thinner
OUTLINE_TOLERANCE = 0.04  # of the polygon that approximates the outline
MIN_END_SLOPE = 0.7  # of an edge against the axis, for it to be the arm's end
CONCAVITY_WEIGHT = 0.5  # of a radian of concave corners, against the length of a straight end
FOREARM_PROBABILITY_SLOPE = 0.1  # per unit of distance from the fingertips
# What tells an arm from other long shapes, which stay whole.
MAX_WRIST_RATIO = 0.9  # of the wrist's width to the palm's
MIN_FOREARM_SOLIDITY = 0.83  # its area over that of its convex hull


def remove_forearms(shapes: list[Shape], result: SegmentationResult) -> list[Shape]:
    """Cut at the wrist each of the `shapes` of `result` that is not a cut hand yet. Largest first.

    A shape without a forearm stays whole. In a ready-made mask it may be no hand, so `is_hand` stays false.
    """
    hands = []
    for shape in shapes:
        hand = shape if shape.is_hand else _remove_forearm(shape, result.mask.shape)
        is_hand = hand is not shape or not result.is_exact
        hands.append(replace(hand, is_hand=True) if is_hand and not hand.is_hand else hand)
    return sorted(hands, key=lambda shape: -shape.area)


def _remove_forearm(shape: Shape, image_shape: tuple[int, ...]) -> Shape:
    if shape.area < MIN_ARM_AREA:
        return shape
    scale = math.sqrt(WORKING_AREA / shape.area)
    mask = shape.filled.mask()
    size = [math.ceil(scale * side) for side in shape.box[2:]]
    arm = cv2.resize(mask * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 127
    depths = compute_depths(arm)
    if not 0 < np.count_nonzero(arm) <= MAX_ELONGATION * depths.max() ** 2:
        return shape
    distances = _measure_fingertip_distances(arm, depths, scale * (shape.even_outline - shape.box[:2]))
    probabilities = np.tanh(FOREARM_PROBABILITY_SLOPE * distances).astype(np.float32)
    hand = find_hand(arm, depths, probabilities, np.zeros_like(arm))
    forearm = arm & ~hand
    if not _is_plausible_forearm(forearm, hand, depths):
        return shape
    hand_weights = cv2.resize(cv2.blur(hand.astype(np.float32) - forearm, (3, 3)), shape.box[2:])
    hand_mask = (shape.mask() if shape.holes else mask) & (hand_weights >= 0)
    hands = trace_components(hand_mask, 1, 1, shape.box[:2], image_shape).shapes
    return hands[0] if hands else shape


def _measure_fingertip_distances(arm: Mask, depths: Array, outline: Array) -> Array:
    """Return each pixel's distance along the arm's axis from the end with the hand, in radii of the arm."""
    radius = depths.max()
    rows, columns = np.indices(arm.shape)
    positions = (columns + 1j * rows) / radius
    core = positions[depths > MIN_CORE_DEPTH * radius]
    centre = core.mean()
    axis = np.exp(0.5j * np.angle(np.sum((core - centre) ** 2)))
    polygon = cv2.approxPolyDP((outline / radius).astype(np.float32), OUTLINE_TOLERANCE, True)
    vertices = (polygon.view(np.complex64).ravel() - centre) / axis
    if _score_hand_end(vertices) > _score_hand_end(-vertices):
        axis = -axis
    distances = ((positions - centre) / axis).real
    return distances - distances[arm].min()


def _score_hand_end(vertices: Array) -> float:
    """Score the half of a polygon with positive x. A hand has concave corners, and an arm ends straight."""
    edges = np.roll(vertices, -1) - vertices
    turns = np.angle(edges * np.roll(edges, 1).conj())
    concavity = -turns[(vertices.real > 0) & (turns < 0)].sum()
    is_end = ((vertices + edges / 2).real > 0) & (np.abs(edges.imag) > MIN_END_SLOPE * np.abs(edges.real))
    return float(CONCAVITY_WEIGHT * concavity - np.abs(edges.imag[is_end]).max(initial=0))


def _is_plausible_forearm(forearm: Mask, hand: Mask, depths: Array) -> bool:
    wrist_depths = depths[forearm & dilate_mask(hand, 1)]
    if not 0 < wrist_depths.max(initial=0) < MAX_WRIST_RATIO * depths[hand].max():
        return False
    hull = cv2.convexHull(cv2.findNonZero(forearm.view(np.uint8)))
    return bool(np.count_nonzero(forearm) > MIN_FOREARM_SOLIDITY * cv2.contourArea(hull))
