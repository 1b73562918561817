"""Stretches of an outline, the notches within them, and the chords that bridge those.

A stretch is an array of consecutive indices into a ring, and may wrap around its end. A notch is a stretch
that lies on the inner side of the chord between its first and last points.
"""

import math
from collections.abc import Iterator

import numpy as np

from shapescope.core.utils.array_types import Array, Mask, Points

MAX_BULGE = 1.0  # pixels by which a notch may lie outside its chord
MIN_BRIDGED_DEPTH = 2.0  # pixels; a shallower notch is as good as straight


def find_stretches(flags: Mask) -> list[Array]:
    """Return the maximal stretches in which the (n,) `flags` of a ring are true."""
    offset = int(flags.argmin())
    rotated = np.concatenate(([False], flags[offset:], flags[:offset], [False]))
    bounds = offset + np.flatnonzero(rotated[1:] != rotated[:-1])
    return [np.arange(start, stop) % len(flags) for start, stop in bounds.reshape(-1, 2).tolist()]


def find_notches(outline: Points, flags: Mask, min_depth: float) -> Iterator[Array]:
    """Yield the notches, at least `min_depth` pixels deep, among the points of `outline` with `flags`.

    Each stretch is split at its outermost point until none lies outside a chord, as in Quickhull.
    """
    points = _convert_to_complex(outline)
    stretches = find_stretches(flags)
    while stretches:
        stretch = stretches.pop()
        offsets = points[stretch] - points[stretch[0]]
        chord = complex(offsets[-1])
        if chord == 0:
            continue
        depths = (offsets * (abs(chord) / chord)).imag
        outermost = int(depths.argmin())
        if depths[outermost] < -MAX_BULGE:
            stretches += [stretch[: outermost + 1], stretch[outermost:]]
        elif depths.max() >= min_depth:
            yield stretch


def bridge_notches(outline: Points, flags: Mask) -> tuple[Points, Mask]:
    """Replace each notch among the flagged points by its chord, unless that would cross the outline.

    Parameters
    ----------
    outline : ndarray of shape (n, 2)
    flags : ndarray of bool, shape (n,)

    Returns
    -------
    outline : ndarray of shape (m, 2)
        The argument itself, if nothing was bridged.
    flags : ndarray of bool, shape (m,)
        True on the chords, and as before elsewhere.
    """
    notches = [
        notch
        for notch in find_notches(outline, flags, MIN_BRIDGED_DEPTH)
        if not _is_chord_crossed(outline, notch)
    ]
    if not notches:
        return outline, flags
    notches.sort(key=lambda notch: notch[0])
    points = _convert_to_complex(outline)
    point_parts = []
    flag_parts = []
    for notch, next_notch in zip(notches, notches[1:] + notches[:1], strict=True):
        start = points[notch[0]]
        chord = points[notch[-1]] - start
        # The points are as dense as the outline's, since the number of points stands for the perimeter.
        step_count = math.ceil(abs(chord.real) + abs(chord.imag))
        retained = _make_stretch(notch[-1], next_notch[0], len(points))
        point_parts += [start + chord * np.arange(1, step_count) / step_count, points[retained]]
        flag_parts += [np.ones(step_count - 1, bool), flags[retained]]
    return np.concatenate(point_parts).view(float).reshape(-1, 2), np.concatenate(flag_parts)


def _convert_to_complex(points: Points) -> Array:
    return np.ascontiguousarray(points, float).view(complex).ravel()


def _make_stretch(first: int, last: int, point_count: int) -> Array:
    return np.arange(first, first + (last - first) % point_count + 1) % point_count


def _is_chord_crossed(outline: Points, notch: Array) -> bool:
    """Return whether the rest of `outline` crosses the chord of `notch`."""
    points = _convert_to_complex(outline)
    start = points[notch[0]]
    remainder = _make_stretch(notch[-1], notch[0], len(points))[1:-1]
    aligned = (points[remainder] - start) / (points[notch[-1]] - start)  # the chord runs from 0 to 1
    crossings = np.flatnonzero(np.diff(aligned.imag > 0))
    before = aligned[crossings]
    after = aligned[crossings + 1]
    positions = before.real + (after.real - before.real) * before.imag / (before.imag - after.imag)
    return bool(((positions >= 0) & (positions <= 1)).any())
