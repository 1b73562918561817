"""COCO instance annotations, in one JSON file."""

from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from shapescope.core.data.annotations.listing import (
    BOX_ONLY_REASON,
    Annotation,
    AnnotationListing,
    make_group_name,
    parse_class_name,
)
from shapescope.core.data.annotations.photographs import (
    PHOTOGRAPH_DIRECTORY_PATTERN,
    Photograph,
    find_photograph,
)
from shapescope.core.data.annotations.regions import (
    ImageSize,
    Region,
    decode_rle,
    parse_image_size,
    parse_points,
    rasterise_polygons,
)
from shapescope.core.data.split_names import parse_split_name
from shapescope.core.io.directories import has_image_suffix
from shapescope.core.segmentation.options import Polarity
from shapescope.core.utils.errors import ShapescopeError

PREDICTIONS_DESCRIPTION = "Shapescope predictions"  # in the `info` of a file that `CocoSink` wrote
UNKNOWN_CATEGORY_KEY = "is_unknown"  # marks the category of the shapes that a model rejected
CVAT_ATTRIBUTES_KEY = "attributes"  # CVAT writes it, and sets iscrowd on each single object that is a mask

type JsonObject = dict[str, Any]


def is_coco(content: Any) -> bool:
    """Return whether parsed JSON is a COCO data set with categories."""
    return isinstance(content, dict) and all(
        isinstance(content.get(key), list) for key in ("annotations", "categories")
    )


def is_prediction_file(content: JsonObject) -> bool:
    """Return whether a COCO data set is the output of `CocoSink`."""
    info = content.get("info")
    return isinstance(info, dict) and info.get("description") == PREDICTIONS_DESCRIPTION


def index_by_id(items: object) -> dict[str, JsonObject]:
    """Map the ids of COCO images or categories, as text, to them. Items without an id are left out."""
    return dict(_list_identified_items(items))


def add_coco_annotations(
    listing: AnnotationListing, path: Path, content: JsonObject, split_name: str
) -> None:
    """Add the annotations of the file `path`, whose parsed `content` passes `is_coco`, to `listing`.

    `pycocotools.coco.COCO` is no substitute: it prints, and one invalid annotation fails the whole file.
    """
    images = index_by_id(content.get("images"))
    categories = index_by_id(content["categories"])
    ambiguous_image_ids = _find_ambiguous_ids(content.get("images"), "file_name")
    ambiguous_category_ids = _find_ambiguous_ids(content["categories"], "name")
    # Some tools set iscrowd on every RLE, so a file of nothing else has no crowds.
    has_crowds = not all(map(_has_crowd_flag, content["annotations"]))
    id_counts: Counter[str] = Counter()
    items_by_image: dict[str, list[tuple[str, str | None, object]]] = defaultdict(list)
    for number, item in enumerate(content["annotations"], 1):
        if not isinstance(item, dict):
            listing.add_problem(path, f"[{number}]", "it is not a JSON object")
            continue
        annotation_id = _format_id(item.get("id", f"[{number}]"))
        id_counts[annotation_id] += 1
        if id_counts[annotation_id] > 1:
            annotation_id += f"~{id_counts[annotation_id]}"
        image_id, category_id = _format_id(item.get("image_id")), _format_id(item.get("category_id"))
        category = categories.get(category_id, {})
        class_name = parse_class_name(category.get("name"))
        if has_crowds and _has_crowd_flag(item) and CVAT_ATTRIBUTES_KEY not in item:
            listing.add_omission(path, annotation_id, "of a crowd (iscrowd)")
        elif not class_name:
            listing.add_problem(path, annotation_id, f"its category_id {category_id} names no category")
        elif "image_id" not in item or (images and image_id not in images):
            listing.add_problem(path, annotation_id, f"its image_id {image_id} names no image")
        elif category_id in ambiguous_category_ids:
            listing.add_problem(path, annotation_id, f"several categories have its category_id {category_id}")
        elif image_id in ambiguous_image_ids:
            listing.add_problem(path, annotation_id, f"several images have its image_id {image_id}")
        elif not item.get("segmentation") and item.get("bbox"):
            listing.add_omission(path, annotation_id, BOX_ONLY_REASON)
        else:
            label = None if category.get(UNKNOWN_CATEGORY_KEY) else class_name
            items_by_image[image_id].append((annotation_id, label, item.get("segmentation")))

    directories = _list_image_directories(path)
    for image_id, items in items_by_image.items():
        image = images.get(image_id, {})
        name = str(image.get("file_name") or f"image {image_id}")
        is_still = has_image_suffix(Path(name)) and not image.get("frame")
        class_directories = dict.fromkeys(
            directory / label for _, label, _ in items if label for directory in directories
        )
        image_path = find_photograph(name, [*directories, *class_directories]) if is_still else None
        photograph = Photograph(name, image_path)
        size = parse_image_size(image.get("width"), image.get("height"))
        group = make_group_name(name, split_name)
        for annotation_id, label, segmentation in items:
            decode = partial(_decode_segmentation, segmentation, size, photograph)
            listing.annotations.append(
                Annotation(path, annotation_id, label, group, photograph, decode, split_name)
            )


def _format_id(value: object) -> str:
    """Return an id as text. A data frame writes 1 as 1.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _list_identified_items(items: object) -> list[tuple[str, JsonObject]]:
    if not isinstance(items, list):
        return []
    return [(_format_id(item["id"]), item) for item in items if isinstance(item, dict) and "id" in item]


def _find_ambiguous_ids(items: object, name_key: str) -> set[str]:
    """Return the ids that items of different names share, as they do after files were concatenated."""
    last_items = index_by_id(items)
    return {
        item_id
        for item_id, item in _list_identified_items(items)
        if item.get(name_key) != last_items[item_id].get(name_key)
    }


def _has_crowd_flag(item: object) -> bool:
    return isinstance(item, dict) and item.get("iscrowd") in (1, "1")


def _list_image_directories(path: Path) -> list[Path]:
    """List where COCO, CVAT, Roboflow and FiftyOne put the images of annotations/instances_SUBSET.json."""
    subset = path.stem.removeprefix("instances_")
    roots = [path.parent, path.absolute().parent.parent]
    names = [f"images/{subset}", subset, "", "images", "data"]
    directories = [root / name for root in roots for name in names if (root / name).is_dir()]
    # Data sets that people arrange have other spellings, such as photos/, or train2017/ for train.json.
    split = parse_split_name(path.name.partition(".")[0])
    root = roots[1] if "annotation" in path.absolute().parent.name.lower() else roots[0]
    return directories + [
        directory
        for directory in sorted(root.glob("*/"))
        if PHOTOGRAPH_DIRECTORY_PATTERN.fullmatch(directory.name)
        or (split and parse_split_name(directory.name) == split)
    ]


def _decode_segmentation(
    segmentation: object, image_size: ImageSize | None, photograph: Photograph, _: Polarity
) -> list[Region]:
    if isinstance(segmentation, list) and segmentation:
        is_nested = all(isinstance(part, list) for part in segmentation)
        is_point_list = is_nested and all(len(part) == 2 for part in segmentation)
        parts = segmentation if is_nested and not is_point_list else [segmentation]
        return [rasterise_polygons([parse_points(part) for part in parts], image_size or photograph.size)]
    match segmentation:
        case {"size": [height, width], "counts": counts} if size := parse_image_size(width, height):
            if image_size and sorted(size) != sorted(image_size):
                raise ShapescopeError(
                    f"its RLE has {size.width} × {size.height} pixels, "
                    f"but its image has {image_size.width} × {image_size.height}"
                )
            return [decode_rle(counts, size)]
    raise ShapescopeError("its segmentation is neither a list of polygons nor an RLE with a valid size")
