"""Annotations: a COCO file of the shapes, as polygons and as RLE."""

import json
import time

from timing import Bench, print_row

from shapescope.core import Shape, read_dataset
from shapescope.core.data.annotations.regions import ImageSize, encode_rle

IMAGE_SIZE = ImageSize(8000, 6000)  # much larger than the shapes, on whose size alone the times depend
POLYGON_STRIDE = 8  # outline points for each vertex


def run_benchmark(bench: Bench) -> None:
    bench.time_calls("encode a shape as RLE", make_rle, bench.decode_shapes)
    shapes = [sample.decode_shape() for sample in bench.samples]
    for name, make_segmentation in (("polygons", make_polygons), ("RLE", make_rle)):
        annotations = [
            {"id": index, "image_id": index, "category_id": 1, "segmentation": make_segmentation(shape)}
            for index, shape in enumerate(shapes)
        ]
        path = bench.temporary_directory / "annotations.json"
        path.write_text(json.dumps({"annotations": annotations, "categories": [{"id": 1, "name": "shape"}]}))
        start_time = time.perf_counter()
        sample_count = len(read_dataset(path).samples)
        milliseconds = 1000 * (time.perf_counter() - start_time) / sample_count
        print_row(f"read {sample_count:,} {name}, for each", f"{milliseconds:8.2f} ms")


def make_polygons(shape: Shape) -> list[list[float]]:
    return [shape.even_outline[::POLYGON_STRIDE].ravel().tolist()]


def make_rle(shape: Shape) -> dict[str, object]:
    return {"size": IMAGE_SIZE[::-1], "counts": encode_rle(shape.mask(), *shape.box[:2], IMAGE_SIZE)}
