"""The error of measured lengths on rendered scenes, end to end through the default segmentation.

    python benchmarks/measurement.py [--first-seed 1000] [--scenes 30] [--video] [--save DIRECTORY]

Each scene has six flat parts on an A4 sheet, with random lighting, soft shadows, blur and noise. Seeds under
1000 served to choose the parameters.
"""

import argparse
import math
import sys
from pathlib import Path

from shapescope.app.runtime.qt_application import start_qt_offscreen

# isort: split
import cv2
import numpy as np
from PIL import Image

from shapescope.core import Model
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.pipeline import Pipeline
from shapescope.core.sources.base import Frame

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import mat_scenes

FRAME_SIZE = (1280, 960)
MIN_LENGTH_PIXELS = 80
VIDEO_FRAME_COUNT = 8  # an object must be confident for 0.15 s to appear
CELL_CENTRES = [(x, y) for x in (63, 129) for y in (58, 130, 202)]  # millimetres on the mat
PALE_GREY = (135, 138, 142)  # the tone of the darkest shadow, beside which its edge is all but invisible
COLOURS = ((35, 35, 38), (90, 92, 98), PALE_GREY, (170, 130, 50), (170, 40, 35), (40, 80, 160))
# The name, the tilt in degrees, whether the mat is printed, and the permitted relative error.
CONDITIONS = (
    ("--scale, from above", 0, False, 0.01),
    ("mat, from above", 0, True, 0.01),
    ("mat, tilted by 30°", 30, True, 0.02),
)


def make_part_rings(length, rng):
    """Return the rings of each kind of part, with about `length` millimetres."""
    disc = mat_scenes.make_polygon(length / 2)
    half_bolt = np.array(((-0.5, 0.16), (-0.32, 0.16), (-0.32, 0.09), (0.5, 0.09))) * length
    return {
        "disc": [disc],
        "washer": [disc, disc * rng.uniform(0.3, 0.6)],
        "ellipse": [disc * (1, rng.uniform(0.4, 0.7))],
        "plate": [mat_scenes.make_rectangle(length, length * rng.uniform(0.2, 0.7))],
        "nut": [mat_scenes.make_polygon(length / 2, 6), disc / 2],
        "bolt": [np.vstack((half_bolt * (1, -1), half_bolt[::-1]))],
    }


def render_random_scene(seed, tilt, has_print):
    """Return the image, its homography from the mat, the parts by kind, and the mm per pixel."""
    rng = np.random.default_rng(seed)
    pixels_per_mm = rng.uniform(2.4, 3.4)
    rotation = rng.choice((90, 270)) + rng.uniform(-20, 20)
    view = mat_scenes.compute_view(FRAME_SIZE, pixels_per_mm, tilt, rotation, rng.uniform(-10, 10))
    parts = {}
    for index, centre in enumerate(rng.permutation(CELL_CENTRES)):
        length = math.exp(rng.uniform(math.log(MIN_LENGTH_PIXELS / pixels_per_mm), math.log(54)))
        kind, rings = list(make_part_rings(length, rng).items())[index]
        colour = COLOURS[rng.integers(len(COLOURS))]
        parts[kind] = mat_scenes.make_part(rings, centre + rng.uniform(-2, 2, 2), rng.uniform(0, 7), colour)
    image = mat_scenes.render_scene(
        list(parts.values()),
        view,
        FRAME_SIZE,
        has_print=has_print,
        desk_colour=rng.uniform(30, 210) * np.array((1, 0.85, 0.7)) if has_print else (228, 226, 220),
        blur=rng.uniform(0.6, 1.5),
        noise=rng.uniform(2, 6),
        shadow_strength=rng.uniform(0.15, 0.4),
        shadow_offset=rng.uniform(-7, 7, 2),
        shadow_blur=rng.uniform(2, 5),
        light_gradient=rng.uniform(-0.1, 0.1, 2),
        seed=seed,
    )
    return image, view, parts, 1 / pixels_per_mm


def detect_shapes(model, image, scale, is_video):
    pipeline = Pipeline(model, None, scale=scale)
    for index in range(VIDEO_FRAME_COUNT if is_video else 1):
        result = pipeline.process_frame(Frame(image, index, "scene", index / 30, is_still=not is_video))
    return result.detection.shapes


def compute_errors(shape, part, view):
    """Return the relative errors of those sides of the part's box that span `MIN_LENGTH_PIXELS`."""
    measurements = shape.measure(with_skeleton=False)
    corners = cv2.boxPoints(cv2.minAreaRect(part.rings[0].astype(np.float32)))
    sides = sorted((corners[:2], corners[1:3]), key=lambda ends: -math.dist(*ends))
    return [
        measured / math.dist(*ends) - 1
        for measured, ends in zip((measurements.length, measurements.width), sides, strict=True)
        if math.dist(*mat_scenes.project_points(ends, view)) >= MIN_LENGTH_PIXELS
    ]


def evaluate_condition(model, condition, arguments):
    name, tilt, has_print, tolerance = condition
    errors = {"other parts": [], "pale grey parts": []}  # with the seed and the kind of part
    missed_count = spurious_count = 0
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.scenes):
        image, view, parts, mm_per_pixel = render_random_scene(seed, tilt, has_print)
        if arguments.save:
            Image.fromarray(image).save(arguments.save / f"{seed}-{CONDITIONS.index(condition)}.png")
        shapes = detect_shapes(
            model, image, None if has_print else ManualScale(mm_per_pixel), arguments.video
        )
        for kind, part in parts.items():
            centre = mat_scenes.project_points(part.centre, view)[0]
            matches = [shape for shape in shapes if math.dist(shape.centroid, centre) < MIN_LENGTH_PIXELS / 2]
            if matches and matches[0].scale:
                shapes.remove(matches[0])
                group = "pale grey parts" if part.colour == PALE_GREY else "other parts"
                errors[group] += [(error, seed, kind) for error in compute_errors(matches[0], part, view)]
            else:
                missed_count += 1
        spurious_count += len(shapes)
    print(f"{name}: {missed_count} parts missed, {spurious_count} spurious shapes")
    for group, group_errors in errors.items():
        if group_errors:
            print_errors(group, group_errors, tolerance)


def print_errors(name, errors, tolerance):
    errors.sort(key=lambda entry: -abs(entry[0]))
    magnitudes = np.abs([error for error, _, _ in errors])
    worst = ", ".join(f"{error:+.2%} ({kind}, seed {seed})" for error, seed, kind in errors[:3])
    print(
        f"  {name}: {np.count_nonzero(magnitudes <= tolerance)} of {len(errors)} lengths "
        f"within {tolerance:.0%}; median {np.median(magnitudes):.2%}, "
        f"95th percentile {np.quantile(magnitudes, 0.95):.2%}; worst: {worst}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--scenes", type=int, default=30, help="for each condition")
    parser.add_argument("--video", action="store_true", help="segment as in a video, and not as a still")
    parser.add_argument("--save", type=Path, help="an existing directory for the scenes")
    arguments = parser.parse_args()
    start_qt_offscreen()
    model = Model.load()
    for condition in CONDITIONS:
        evaluate_condition(model, condition, arguments)


if __name__ == "__main__":
    main()
