"""Masks against ground truth.

    python benchmarks/segmentation.py IMAGES MASKS [--segment MODE] [--inverted]

The two directories hold files in the same order. Pixels that a mask marks 170 are ignored.
"""

import argparse
from pathlib import Path

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
import cv2
import numpy as np

from shapescope.core import Segmentation, Settings, read_image
from shapescope.core.detection.detector import find_shapes
from shapescope.core.segmentation.image_ops import convert_to_rgb
from shapescope.core.segmentation.options import Mode
from shapescope.core.sources.files import require_images

IGNORED_LEVEL = 170


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("masks", type=Path)
    parser.add_argument("--segment", type=Mode, default=Mode.AUTO)
    parser.add_argument("--background", type=read_image)
    parser.add_argument("--inverted", action="store_true", help="the masks show the object as 0")
    parser.add_argument("--gain", type=float, default=1, help="brighten or darken the images")
    parser.add_argument("--only", nargs="+", default=[""], help="take files whose names hold one of these")
    arguments = parser.parse_args()
    options = Segmentation(arguments.segment, background=arguments.background)
    counts = []
    for image, mask in zip(require_images(arguments.images), require_images(arguments.masks), strict=True):
        if any(part in image.name for part in arguments.only):
            levels = convert_to_rgb(read_image(mask))[..., 0]
            scaled_image = cv2.convertScaleAbs(convert_to_rgb(read_image(image)), alpha=arguments.gain)
            is_counted = levels != IGNORED_LEVEL
            actual = find_shapes(scaled_image, Settings(), options)[0][is_counted]
            expected = (levels[is_counted] > 127) != arguments.inverted
            counts.append(((actual & expected).sum(), (actual | expected).sum()))
    intersections, unions = np.transpose(counts)
    mean_iou = np.mean(intersections[unions > 0] / unions[unions > 0])
    f_score = 2 * intersections.sum() / (intersections + unions).sum()
    print(f"{len(counts)} images: mean IoU {mean_iou:.3f}, F {f_score:.3f}")


if __name__ == "__main__":
    main()
