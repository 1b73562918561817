"""Python: the kernels, beside scikit-image and the reference implementations."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from skimage.morphology import medial_axis
from support.reference_implementations import (
    compute_shape_context_reference,
    evolve_curve_reference,
    scan_sides_reference,
)
from timing import Bench, print_row

from shapescope.core import Shape
from shapescope.core.descriptors.fragments import find_fragments
from shapescope.core.descriptors.general_bag import BAG_OPTIONS
from shapescope.core.descriptors.side_profiles import scan_sides
from shapescope.core.geometry.curve_evolution import MIN_RELEVANCE, evolve_curve


def run_benchmark(bench: Bench) -> None:
    shapes = bench.decode_shapes()
    masks = {shape: shape.mask(margin=2) for shape in shapes}
    spans = {shape: find_fragments(shape, BAG_OPTIONS).spans[1:] for shape in shapes}

    def compare_with_peer(
        name: str, function: Callable[[Shape], object], peer: Callable[[Shape], object], stride: int
    ) -> None:
        timed_shapes = shapes[::stride]
        milliseconds = bench.time_calls(name, function, timed_shapes.copy)
        peer_milliseconds = bench.time_calls("  its peer", peer, timed_shapes.copy, round_count=1)
        print_row("  fraction of the peer's time", f"1/{peer_milliseconds / milliseconds:.0f}")

    def compute_reference_contexts(shape: Shape) -> list[np.ndarray]:
        return [compute_shape_context_reference(shape, *span, BAG_OPTIONS) for span in spans[shape]]

    compare_with_peer(
        "pruned skeleton with radii, against medial_axis",
        lambda shape: replace(shape).skeleton.radii,
        lambda shape: medial_axis(masks[shape], return_distance=True),
        stride=1,
    )
    compare_with_peer(
        "critical points",
        lambda shape: evolve_curve(shape.even_outline),
        lambda shape: evolve_curve_reference(shape.even_outline, MIN_RELEVANCE),
        stride=3,
    )
    compare_with_peer(
        "24 × 100 sides",
        lambda shape: scan_sides(shape.standardised_outline, 24, 100, 0.0),
        lambda shape: scan_sides_reference(masks[shape], 24, 100),
        stride=10,
    )
    compare_with_peer(
        "shape contexts",
        lambda shape: find_fragments(shape, BAG_OPTIONS),
        compute_reference_contexts,
        stride=10,
    )
