"""Python: a whole frame, from its pixels to labels and the overlays' geometry."""

from collections.abc import Iterable
from itertools import cycle

import cv2
import numpy as np
from timing import Bench, subsample

from shapescope.app.state.overlay_geometry import build_frame_geometry
from shapescope.core import Model, Segmentation, read_image
from shapescope.core.pipeline import Pipeline
from shapescope.core.segmentation.background_estimation import estimate_background
from shapescope.core.segmentation.options import Mode
from shapescope.core.sources.base import Frame
from shapescope.core.sources.files import open_path, require_images
from shapescope.core.sources.synthetic_shapes import paint_rings
from shapescope.core.utils.array_types import ImageArray

SIZES = ((640, 480), (1280, 720), (1920, 1080))
HD_SIZE = SIZES[1]
TEN_TIMES_HD_SIZE = (4048, 2276)
FRAME_COUNT = 36


def render_cutouts(
    bench: Bench, size: tuple[int, int], columns: int, rows: int, count: int = FRAME_COUNT
) -> list[ImageArray]:
    """Render the data set's shapes as dark cut-outs on a noisy desk, each filling most of its cell."""
    shapes = cycle(bench.decode_shapes())
    cell = np.divide(size, (columns, rows))
    noise = np.random.default_rng(0).integers(0, 12, (*size[::-1], 3), np.uint8)
    images = [np.full_like(noise, (214, 208, 196)) for _ in range(count)]
    for image in images:
        for cell_index, shape in zip(np.ndindex(columns, rows), shapes, strict=False):
            centre = np.add(shape.box[:2], np.divide(shape.box[2:], 2))
            scale = 0.8 * (cell / shape.box[2:]).min()
            paint_rings(
                image,
                [(ring - centre) * scale + cell * np.add(cell_index, 0.5) for ring in shape.rings],
                (44, 62, 96),
            )
        image += noise
    return images


def run_benchmark(bench: Bench) -> None:
    model = Model.load()

    def time_frames(name: str, images: Iterable[ImageArray], options: Segmentation | None = None) -> None:
        frames = [Frame(image, index, "", index / 30) for index, image in enumerate(images)]
        pipeline = Pipeline(model, segmentation=options)
        name = "{2}, {1} × {0}".format(*frames[0].image.shape[:2], name)
        bench.time_calls(name, lambda frame: build_frame_geometry(pipeline.process_frame(frame)), frames.copy)

    for size in (*SIZES, TEN_TIMES_HD_SIZE):
        time_frames("one cut-out", render_cutouts(bench, size, 1, 1, FRAME_COUNT if size in SIZES else 12))
    for name, directory in (("a mask", bench.mask_directory), ("a photograph", bench.photo_directory)):
        for size in SIZES if directory else ():
            time_frames(
                name, (cv2.resize(read_image(path), size) for path in subsample(require_images(directory)))
            )
    time_frames("20 cut-outs", render_cutouts(bench, HD_SIZE, 5, 4))
    rng = np.random.default_rng(0)
    time_frames("colour noise", rng.integers(0, 256, (3, *HD_SIZE[::-1], 3), np.uint8))
    for fraction in (0.2, 0.38, 0.5):
        time_frames(
            f"noise that is {fraction:.0%} white",
            (rng.random((3, *HD_SIZE[::-1])) < fraction) * np.uint8(255),
        )
    time_frames("a checkerboard", [np.indices(HD_SIZE[::-1]).sum(axis=0).astype(np.uint8) % 2 * 255])
    with open_path(bench.video_path) as source:
        empty = cv2.resize(estimate_background(source), HD_SIZE)
        source.seek((source.frame_count or 0) // 10)
        images = [cv2.resize(source.read().image, HD_SIZE) for _ in range(FRAME_COUNT)]
    for mode in Mode:
        time_frames(f"the video, in {mode}", images, Segmentation(mode, background=empty))
