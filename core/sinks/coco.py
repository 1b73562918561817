"""Output of frame records as a COCO data set, or as COCO results for a ground truth."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import TextIO, override

from shapescope.core.classifiers.prediction import UNKNOWN_CAPTION
from shapescope.core.data.annotations.coco import (
    PREDICTIONS_DESCRIPTION,
    UNKNOWN_CATEGORY_KEY,
    JsonObject,
    index_by_id,
)
from shapescope.core.data.annotations.listing import parse_class_name, read_json
from shapescope.core.data.annotations.regions import ImageSize, encode_rle, parse_image_size
from shapescope.core.data.samples import normalise_name
from shapescope.core.pipeline import FrameResult
from shapescope.core.sinks.base import Sink
from shapescope.core.sinks.records import FrameRecord
from shapescope.core.utils.errors import ShapescopeError


def attach_masks(record: FrameRecord, frame_result: FrameResult) -> FrameRecord:
    """Return `record` with the image's size and each shape's mask, which the COCO sinks need."""
    height, width = frame_result.frame.image.shape[:2]
    size = ImageSize(width, height)
    encoded_masks = []
    for tracked_object in frame_result.objects:
        x, y, _, _ = tracked_object.shape.box
        left, top = max(x, 0), max(y, 0)
        mask = tracked_object.shape.mask()[top - y : height - y, left - x : width - x]
        encoded_masks.append((encode_rle(mask, left, top, size), int(mask.sum())))
    return replace(record, image_size=size, encoded_masks=tuple(encoded_masks))


class CocoSink(Sink[FrameRecord]):
    """A sink that writes one JSON object, which `pycocotools.coco.COCO` loads. The caller closes `stream`.

    Each frame is an image, and each shape an annotation with a `score` and an RLE mask, which keeps its
    holes. Records must come from `attach_masks`. Annotations are written at once, and the rest in `close`.

    Parameters
    ----------
    stream : text file
    class_names : sequence of str
        The categories, with ids from 1. Unknown shapes have a further one.
    """

    def __init__(self, stream: TextIO, class_names: Sequence[str]) -> None:
        self._stream = stream
        self._category_ids: dict[str | None, int] = {
            name: number for number, name in enumerate(class_names, 1)
        }
        self._images: list[JsonObject] = []
        self._annotation_count = 0

    @override
    def open(self) -> None:
        info = json.dumps({"description": PREDICTIONS_DESCRIPTION})
        self._stream.write(f'{{"info": {info}, "licenses": [], "annotations": [')

    @override
    def write(self, record: FrameRecord, /) -> None:
        image_id = len(self._images) + 1
        width, height = record.image_size
        image = {"id": image_id, "file_name": record.source_name, "width": width, "height": height}
        self._images.append(image | {"frame": record.frame_index})
        for shape, fields in zip(record.shapes, _format_shapes(record), strict=True):
            category_id = self._category_ids.setdefault(shape.label, len(self._category_ids) + 1)
            ids = {"id": self._annotation_count + 1, "image_id": image_id, "category_id": category_id}
            track = {"track_id": shape.id} if record.is_video else {}
            _write_item(self._stream, ids | fields | track, self._annotation_count)
            self._annotation_count += 1

    @override
    def close(self) -> None:
        categories = [
            {"id": number, "name": UNKNOWN_CAPTION, UNKNOWN_CATEGORY_KEY: True}
            if name is None
            else {"id": number, "name": name}
            for name, number in self._category_ids.items()
        ]
        self._stream.write(
            f'\n], "images": {json.dumps(self._images)}, "categories": {json.dumps(categories)}}}\n'
        )
        self._stream.flush()


class UnknownImageError(ShapescopeError):
    """A frame is not one of the images of the ground truth."""


class CocoGroundTruth:
    """The ids of the images and categories of a COCO file. Raises `ShapescopeError` if it has none."""

    def __init__(self, path: Path) -> None:
        content = read_json(path)
        fields = content if isinstance(content, dict) else {}
        self.path = path
        self.category_ids = {
            normalise_name(parse_class_name(category.get("name"))): category["id"]
            for category in index_by_id(fields.get("categories")).values()
        }
        self._images: dict[tuple[str, ...], list[JsonObject]] = defaultdict(list)  # by trailing path parts
        for image in index_by_id(fields.get("images")).values():
            parts = _split_path(str(image.get("file_name")))
            for start in range(len(parts)):
                self._images[parts[start:]].append(image)
        if not (self.category_ids and self._images):
            raise ShapescopeError(f"{path} has no images or no categories: name a COCO annotation file.")

    def find_image_id(self, record: FrameRecord) -> object:
        """Return the id of the only image whose `file_name` has the longest ending in common with the source.

        Raises
        ------
        UnknownImageError
            If there is no such image, or it has another size than the frame.
        """
        parts = _split_path(str(Path(record.source_name).absolute()))
        images = next(filter(None, (self._images.get(parts[start:]) for start in range(len(parts)))), [])
        images = [image for image in images if image.get("frame", 0) == record.frame_index]
        if len(images) != 1:
            raise UnknownImageError(
                f"{record.source_name} matches {len(images)} images of {self.path}: "
                "give it the file_name of one."
            )
        size = parse_image_size(images[0].get("width"), images[0].get("height"))
        if size and size != record.image_size:
            raise UnknownImageError(
                f"{record.source_name} is not {size.width} × {size.height} pixels after its EXIF rotation, "
                f"as in {self.path}: classify the image that was annotated."
            )
        return images[0]["id"]


class CocoResultsSink(Sink[FrameRecord]):
    """A sink that writes the JSON list that `COCO.loadRes` loads, with the ids of `ground_truth`.

    Parameters
    ----------
    stream : text file
    ground_truth : CocoGroundTruth
    report_notice : callable
        Called in `close` with a message, if shapes were unknown or of a class that is no category.
    """

    def __init__(
        self, stream: TextIO, ground_truth: CocoGroundTruth, report_notice: Callable[[str], None]
    ) -> None:
        self._stream = stream
        self._ground_truth = ground_truth
        self._report_notice = report_notice
        self._result_count = 0
        self._omitted_counts: dict[str, int] = defaultdict(int)  # by label

    @override
    def open(self) -> None:
        self._stream.write("[")

    @override
    def write(self, record: FrameRecord, /) -> None:
        """Write the shapes of a frame, or raise `UnknownImageError` if the ground truth lacks its image."""
        image_id = self._ground_truth.find_image_id(record)
        category_ids = self._ground_truth.category_ids
        for shape, fields in zip(record.shapes, _format_shapes(record), strict=True):
            if shape.label is not None and shape.label in category_ids:
                ids = {"image_id": image_id, "category_id": category_ids[shape.label]}
                _write_item(self._stream, ids | fields, self._result_count)
                self._result_count += 1
            else:
                self._omitted_counts[shape.label or UNKNOWN_CAPTION] += 1

    @override
    def close(self) -> None:
        self._stream.write("\n]\n")
        self._stream.flush()
        if self._omitted_counts:
            counts = ", ".join(f"{count:,} {label}" for label, count in self._omitted_counts.items())
            self._report_notice(f"Left out the shapes of no category of {self._ground_truth.path}: {counts}.")


def _format_shapes(record: FrameRecord) -> list[JsonObject]:
    """Return the fields of each shape, other than its ids."""
    width, height = record.image_size
    return [
        {
            "score": shape.confidence,
            "bbox": shape.box,
            "area": area,
            "iscrowd": 0,
            "segmentation": {"size": [height, width], "counts": counts},
        }
        for shape, (counts, area) in zip(record.shapes, record.encoded_masks, strict=True)
    ]


def _write_item(stream: TextIO, item: JsonObject, index: int) -> None:
    stream.write(f"{',' if index else ''}\n{json.dumps(item)}")


def _split_path(path: str) -> tuple[str, ...]:
    return PureWindowsPath(normalise_name(path)).parts
