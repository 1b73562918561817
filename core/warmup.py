"""Ahead-of-time compilation of every kernel: python -m shapescope.core.warmup [PROCESS_INDEX].

Compilation holds the GIL for seconds, so the window delegates it to subprocesses, which it can kill. Each
step calls a set of kernels on small inputs, and a stamp file in the cache records that it has completed.
"""

import hashlib
import importlib.util
import subprocess
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import numpy as np

from shapescope.core.descriptors.texture import compute_texture_features
from shapescope.core.detection.detector import ShapeDetector
from shapescope.core.geometry.mean_outline import compute_mean_outline
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.shape import Shape
from shapescope.core.geometry.simplify import simplify_paths
from shapescope.core.geometry.stroke_filling import fill_strokes
from shapescope.core.geometry.subpixel_edges import refine_ring
from shapescope.core.inspection.inspection import Inspection
from shapescope.core.model.model import Model
from shapescope.core.segmentation.mask_refinement import trim_fringe
from shapescope.core.segmentation.options import Mode, Segmentation
from shapescope.core.segmentation.segmenter import Segmenter
from shapescope.core.settings import Settings
from shapescope.core.sources.demo import DemoSource
from shapescope.core.utils.jit import CACHE_DIRECTORY

type WarmupStep = Callable[[], object]


def _make_shape() -> Shape:
    return trace_shapes(np.tri(40, dtype=bool))[0]


@cache
def _load_model() -> Model:
    return Model.load()


def _compile_auto_mode() -> None:
    image = DemoSource((320, 200)).read().image
    image[8:11, 20:23] = 0  # a detail that the network misses
    ShapeDetector().detect(image, Settings())


def _compile_skeletons() -> None:
    skeleton = _make_shape().skeleton
    simplify_paths(skeleton.points, *skeleton.traverse_branches(), 0.3)


def _compile_outlines() -> None:
    _ = _make_shape().critical_points
    refine_ring(_make_shape().outline, np.zeros((40, 40), np.uint8))
    fill_strokes([np.array(((10.0, 10), (90, 10), (50, 90)))], (100, 100))


def _compile_fast_method() -> None:
    _load_model().classify(_make_shape(), "fast")


def _compile_best_method() -> None:
    _load_model().classify(_make_shape(), "best")


def _compile_appearance() -> None:
    compute_texture_features(np.full((8, 8, 4), 255, np.uint8))


def _compile_inspection() -> None:
    inspection = Inspection(_load_model(), _make_shape())
    _ = inspection.anatomy.pruned().error
    inspection.anatomy.evolved(3)
    inspection.fragments.detail(0, 0)
    compute_mean_outline([_make_shape()])


def _compile_segmentation_modes() -> None:
    image = DemoSource((480, 320)).read().image
    for mode in Mode:
        segmenter = Segmenter()
        options = Segmentation(mode, background=np.full_like(image, 200))
        for timestamp in (0, 1):
            mask = segmenter.segment(image, options, timestamp).mask
    trim_fringe(mask, image)


# The steps that the window needs before it can label its first frame.
LABEL_STEPS: tuple[WarmupStep, ...] = (
    _compile_auto_mode,
    _compile_skeletons,
    _compile_outlines,
    _compile_fast_method,
)
# The two processes share few kernels, and each begins with its part of LABEL_STEPS.
STEPS_BY_PROCESS: tuple[tuple[WarmupStep, ...], ...] = (
    (_compile_auto_mode, _compile_skeletons, _compile_segmentation_modes),
    (_compile_outlines, _compile_fast_method, _compile_best_method, _compile_inspection, _compile_appearance),
)
STEPS = tuple(step for steps in STEPS_BY_PROCESS for step in steps)


def start_compiling() -> list[subprocess.Popen[bytes]]:
    """Start the subprocesses that fill the kernel cache. Return an empty list if it is complete."""
    command = [sys.executable, "-P", "-m", "shapescope.core.warmup"]
    return [
        subprocess.Popen([*command, str(process_index)], stderr=subprocess.DEVNULL)
        for process_index, steps in enumerate(STEPS_BY_PROCESS)
        if count_compiled_steps(steps) < len(steps)
    ]


def count_compiled_steps(steps: Iterable[WarmupStep]) -> int:
    """Count the steps that have a stamp file for the current sources."""
    return sum(_get_stamp_path(step).exists() for step in steps)


def run_steps(steps: Iterable[WarmupStep] = STEPS) -> None:
    """Call the steps' kernels, which compiles them or loads them from the cache."""
    for step in steps:
        step()
    _load_model.cache_clear()


def _get_stamp_path(step: WarmupStep) -> Path:
    return CACHE_DIRECTORY / f"compiled-{_compute_source_digest()}{step.__name__}"


@cache
def _compute_source_digest() -> str:
    """Hash all that invalidates Numba's cache: the Python version, and the files of core and of Numba."""
    numba_spec = importlib.util.find_spec("numba")
    numba_path = Path(str(numba_spec and numba_spec.origin))
    paths = [*sorted(Path(__file__).parent.rglob("*.py")), numba_path]
    modification_times = [(str(path), path.stat().st_mtime) for path in paths]
    return hashlib.sha256(repr((sys.version, modification_times)).encode()).hexdigest()[:16]


def main(arguments: list[str]) -> None:
    """Compile and stamp the steps of the process whose index is `arguments[0]`, or by default all steps."""
    steps = STEPS_BY_PROCESS[int(arguments[0])] if arguments else STEPS
    for step in steps:
        run_steps([step])
        _get_stamp_path(step).touch()


if __name__ == "__main__":
    main(sys.argv[1:])
