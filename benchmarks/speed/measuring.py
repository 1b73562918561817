"""Python: measuring shapes, and the measuring mat in a video of 1280 × 720."""

from functools import partial
from itertools import count

import numpy as np
from support import mat_scenes
from timing import Bench

from shapescope.app.runtime.qt_application import start_qt_offscreen
from shapescope.core import Model, Shape
from shapescope.core.geometry.subpixel_edges import refine_ring
from shapescope.core.segmentation.mat_eraser import MatEraser
from shapescope.core.segmentation.mat_finder import MAX_VIDEO_SEARCH_PIXELS, MatFinder, detect_mat

FRAME_SIZE = (1280, 720)
FRAME_COUNT = 30


def run_benchmark(bench: Bench) -> None:
    start_qt_offscreen()
    bench.time_calls("measure, with the skeleton", Shape.measure, bench.decode_shapes)
    bench.time_calls("measure, without it", partial(Shape.measure, with_skeleton=False), bench.decode_shapes)
    view = mat_scenes.compute_view(FRAME_SIZE, 3, tilt=20)
    parts = [mat_scenes.make_part([mat_scenes.make_polygon(25)], (96, 130))]
    mat_image = mat_scenes.render_scene(parts, view, FRAME_SIZE)
    plain_image = mat_scenes.render_scene(parts, view, FRAME_SIZE, has_print=False)
    outline = Model.load().find_shapes(mat_image)[0].outline
    mat = detect_mat(mat_image, MAX_VIDEO_SEARCH_PIXELS)
    finder = MatFinder()
    timestamps = count(0, 1 / 30)
    rows = {
        f"sub-pixel edge of {len(outline)} points": (mat_image, partial(refine_ring, outline)),
        "search without a mat, twice a second": (
            plain_image,
            partial(detect_mat, max_pixels=MAX_VIDEO_SEARCH_PIXELS),
        ),
        "follow a static mat": (mat_image, lambda image: finder.find_mat(image, next(timestamps))),
        "follow a moving mat": (
            mat_image,
            lambda image: MatEraser(detect_mat(image, MAX_VIDEO_SEARCH_PIXELS), image.shape),
        ),
        "erase the mat": (mat_image, MatEraser(mat, mat_image.shape).erase_mat),
    }
    for name, (image, function) in rows.items():
        bench.time_calls(name, function, partial(np.broadcast_to, image, (FRAME_COUNT, *image.shape)))
