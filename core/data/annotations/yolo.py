"""YOLO polygons, in a text file for each image. The ultralytics package would install PyTorch."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path, PureWindowsPath
from typing import Any

from shapescope.core.data.annotations.listing import (
    BOX_ONLY_REASON,
    Annotation,
    AnnotationListing,
    find_split_name,
    make_group_name,
    make_unreadable_error,
    read_lines,
)
from shapescope.core.data.annotations.photographs import Photograph, find_recorded_path
from shapescope.core.data.annotations.regions import Region, parse_points, rasterise_polygons
from shapescope.core.data.samples import normalise_name
from shapescope.core.io.directories import has_image_suffix, walk_directory
from shapescope.core.segmentation.options import Polarity
from shapescope.core.utils.errors import ShapescopeError

YAML_SUFFIXES = (".yaml", ".yml")
CLASS_LIST_NAMES = ("classes.txt", "obj.names", "classes.names")
IMAGE_DIRECTORY = "images"
LABEL_DIRECTORY = "labels"
SPLIT_KEYS = ("train", "val", "valid", "test")
BOX_VALUE_COUNTS = (4, 5)  # after the class index: x, y, width, height, and optionally a confidence
MAX_OVERSHOOT = 0.5  # by which a normalised coordinate may lie outside 0 to 1

type _ClassNames = dict[str, str]  # by class index
type _SplitNames = dict[Path, str]  # by label file


def read_yolo_config(path: Path) -> dict[str, Any] | None:
    """Parse data.yaml or a list of classes, with every scalar as text. Return None if it has no `names`."""
    if path.suffix.lower() not in YAML_SUFFIXES:
        return {"names": [line.strip() for line in read_lines(path) if line.strip()]}
    import yaml

    try:
        content = yaml.load(path.read_bytes(), yaml.BaseLoader)  # it constructs only str, list and dict
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise make_unreadable_error(path, error) from None
    return content if isinstance(content, dict) and isinstance(content.get("names"), list | dict) else None


def list_yolo_annotations(config_path: Path, config: dict[str, Any] | None) -> AnnotationListing:
    """List the polygons of a data set.

    Parameters
    ----------
    config_path : Path
        The file of `config` or, without one, the data set's directory.
    config : dict or None
        As from `read_yolo_config`. Without it, the class indices are the class names.
    """
    if config and "kpt_shape" in config:
        raise ShapescopeError(f"{config_path} describes keypoints: export the data set for segmentation.")
    directory = config_path if config is None else config_path.parent
    if config and directory.absolute().name.lower() == LABEL_DIRECTORY:  # LabelImg keeps its classes there
        directory = directory.absolute().parent
    root = _find_root(directory, config or {})
    split_names = _list_configured_files([root, directory], config or {}) or _list_label_files(root)
    class_names = _index_class_names(config["names"]) if config else None
    listing = AnnotationListing()
    index_images = cache(_index_images)
    for path, split_name in split_names.items():
        try:
            _add_label_file(listing, path, class_names, split_name, index_images)
        except ShapescopeError as error:
            listing.problems.append(str(error))
    return listing


def _find_root(directory: Path, config: dict[str, Any]) -> Path:
    recorded_path = config.get("path")
    has_own_labels = (directory / LABEL_DIRECTORY).is_dir()
    if has_own_labels or not isinstance(recorded_path, str):
        return directory
    return find_recorded_path(recorded_path, [directory, directory / "datasets"]) or directory


def _index_class_names(names: list[Any] | dict[str, Any]) -> _ClassNames:
    items = names.items() if isinstance(names, dict) else enumerate(names)
    return {str(index): name.strip() for index, name in items if isinstance(name, str) and name.strip()}


def _list_configured_files(directories: Sequence[Path], config: dict[str, Any]) -> _SplitNames:
    """List the label files of the image directories and image lists that `config` gives for each split."""
    split_names: _SplitNames = {}
    for key in SPLIT_KEYS:
        value = config.get(key)
        for recorded_path in value if isinstance(value, list) else [value]:
            if isinstance(recorded_path, str):
                for path in _find_label_files(recorded_path, directories):
                    split_names.setdefault(path, key)
        if not split_names:  # the training split was not found
            break
    return split_names


def _find_label_files(recorded_path: str, directories: Sequence[Path]) -> list[Path]:
    if not recorded_path.lower().endswith(".txt"):
        label_path = _replace_directory(PureWindowsPath(recorded_path), IMAGE_DIRECTORY, LABEL_DIRECTORY)
        directory = find_recorded_path(str(label_path), directories)
        if directory is None or not directory.is_dir():
            return []
        return list(_list_label_files(directory, is_below_labels=LABEL_DIRECTORY in label_path.parts))
    list_path = find_recorded_path(recorded_path, directories)
    if list_path is None or not list_path.is_file():
        return []
    paths = []
    for line in read_lines(list_path):
        image_path = _replace_directory(PureWindowsPath(line.strip()), IMAGE_DIRECTORY, LABEL_DIRECTORY)
        label_name = str(image_path.parent / f"{image_path.stem}.txt")
        if (path := find_recorded_path(label_name, [list_path.parent, *directories])) and path.is_file():
            paths.append(path)
    return paths


def _list_label_files(directory: Path, *, is_below_labels: bool = False) -> _SplitNames:
    """List the text files that are below a directory `labels`, or beside an image with their stem."""
    files = walk_directory(directory).files
    image_stems = {path.with_suffix("") for path in files if has_image_suffix(path)}
    split_names = {}
    for path in files:
        if path.suffix.lower() == ".txt" and path.name.lower() not in CLASS_LIST_NAMES:
            names = [name.lower() for name in path.relative_to(directory).parts[:-1]]
            if is_below_labels or LABEL_DIRECTORY in names or path.with_suffix("") in image_stems:
                split_names[path] = find_split_name(names)
    return split_names


def _replace_directory[PathType: (Path, PureWindowsPath)](
    path: PathType, old_name: str, new_name: str
) -> PathType:
    """Replace the last part of `path` that is `old_name`, as Ultralytics does."""
    parts = list(path.parts)
    if indices := [index for index, part in enumerate(parts) if part.lower() == old_name]:
        parts[indices[-1]] = new_name
    return type(path)(*parts)


def _index_images(directory: Path) -> dict[str, Path]:
    paths = sorted(directory.glob("*"))
    return {normalise_name(path.stem): path for path in paths if has_image_suffix(path) and path.is_file()}


def _add_label_file(
    listing: AnnotationListing,
    path: Path,
    class_names: _ClassNames | None,
    split_name: str,
    index_images: Callable[[Path], dict[str, Path]],
) -> None:
    stem = normalise_name(path.stem)
    image_directory = _replace_directory(path.parent.absolute(), LABEL_DIRECTORY, IMAGE_DIRECTORY)
    photograph = Photograph(
        stem, index_images(image_directory).get(stem) or index_images(path.parent).get(stem)
    )
    is_nested = path.parent.name.lower() != LABEL_DIRECTORY and not find_split_name([path.parent.name])
    group = make_group_name(f"{path.parent.name}/{stem}" if is_nested else stem, split_name)
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        class_text, *values = line.split()
        class_index = class_text.removesuffix(".0")
        label = class_index if class_names is None else class_names.get(class_index)
        if label is None or not class_index.isdecimal():
            listing.add_problem(path, str(number), f"its class index {class_text[:20]!r} names no class")
        elif len(values) in BOX_VALUE_COUNTS:
            listing.add_omission(path, str(number), BOX_ONLY_REASON)
        else:
            decode = partial(_decode_polygon, line, photograph)
            listing.annotations.append(
                Annotation(path, str(number), label, group, photograph, decode, split_name)
            )


def _decode_polygon(line: str, photograph: Photograph, _: Polarity) -> list[Region]:
    points = parse_points(line.split()[1:])
    if (abs(points - 0.5) > 0.5 + MAX_OVERSHOOT).any():
        raise ShapescopeError("its coordinates are not fractions of the image's size, from 0 to 1")
    if photograph.size is None:
        raise ShapescopeError(
            f"Its image {photograph.name}, whose size scales the coordinates, is missing or unreadable: "
            f"put it in the folder {IMAGE_DIRECTORY} beside {LABEL_DIRECTORY}."
        )
    return [rasterise_polygons([points * photograph.size], photograph.size)]
