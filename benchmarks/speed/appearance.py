"""Python: what the setting appearance adds to a label, including the crop."""

import cv2
import numpy as np
from timing import Bench, subsample

from shapescope.core import Model, Sample, Settings, Shape
from shapescope.core.data.samples import decode_mask
from shapescope.core.geometry.outline import trace_shapes

OBJECT_SIDES = (100, 300, 1000)  # pixels


def paint_sample(sample: Sample, side_length: int) -> tuple[Shape, np.ndarray]:
    """Return the shape at this size, and an image of random colours."""
    mask = decode_mask(sample.png) * np.uint8(255)
    scale = side_length / max(mask.shape)
    mask = cv2.resize(mask, None, fx=scale, fy=scale) > 127
    colours = np.random.default_rng(len(sample.png)).integers(0, 256, (12, 12, 3), np.uint8)
    return trace_shapes(mask)[0], cv2.resize(colours, mask.shape[::-1])


def run_benchmark(bench: Bench) -> None:
    samples = []
    for sample in subsample(bench.samples[1::2]):
        shape, image = paint_sample(sample, OBJECT_SIDES[1])
        samples.append(Sample.of(shape, sample.label, sample.group, image=image))
    for appearance in (False, True):
        model = Model.train(samples, Settings(appearance=appearance))
        for method in ("fast", "best"):
            for side in OBJECT_SIDES:
                bench.time_calls(
                    f"{method}, {side} px, {'with' if appearance else 'without'} appearance",
                    lambda item, model=model, method=method: model.classify(item[0], method, image=item[1]),
                    lambda side=side: [
                        paint_sample(sample, side) for sample in subsample(bench.samples)[::4]
                    ],
                )
