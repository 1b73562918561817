"""Recognising the annotation format of a file or a directory."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from shapescope.core.data.annotations.coco import add_coco_annotations, is_coco, is_prediction_file
from shapescope.core.data.annotations.labelme import add_labelme_annotations, is_labelme
from shapescope.core.data.annotations.listing import AnnotationListing, find_split_name, read_json
from shapescope.core.data.annotations.yolo import (
    CLASS_LIST_NAMES,
    IMAGE_DIRECTORY,
    LABEL_DIRECTORY,
    SPLIT_KEYS,
    YAML_SUFFIXES,
    list_yolo_annotations,
    read_yolo_config,
)
from shapescope.core.data.dataset_files import DatasetFile, FileListing, get_directory_name
from shapescope.core.data.export import CLASS_NAMES_FILE
from shapescope.core.data.split_names import parse_split_name
from shapescope.core.utils.errors import ShapescopeError

ANNOTATION_PATTERNS = ("*.json", *(f"*{suffix}" for suffix in YAML_SUFFIXES), *CLASS_LIST_NAMES)
YOLO_CONFIG_NAME = "data.yaml"
KEYPOINT_FILE_PREFIX = "person_keypoints_"  # COCO's copy of the people in its instances file


def is_annotation_path(path: Path) -> bool:
    """Return whether `path` is named like a COCO or LabelMe file, or like the classes of a YOLO data set."""
    name = path.name.lower()
    has_annotation_name = name.endswith((".json", *YAML_SUFFIXES)) or name in CLASS_LIST_NAMES
    return has_annotation_name and name != CLASS_NAMES_FILE


def list_annotation_files(paths: Sequence[Path]) -> AnnotationListing:
    """List the annotations of files that the user named. A single COCO file is read whole, as no split."""
    json_files = [DatasetFile(path, (path.name,)) for path in paths if path.suffix.lower() == ".json"]
    listing = _list_json_files(json_files, are_named=True)
    config_paths = [path for path in paths if is_annotation_path(path) and path.suffix.lower() != ".json"]
    if config_paths and not listing.annotations:
        config = read_yolo_config(config_paths[0])
        if config is None:
            raise ShapescopeError(
                f"{config_paths[0]} has no class names: name the data.yaml of a YOLO data set."
            )
        return list_yolo_annotations(config_paths[0], config)
    photograph_paths = {annotation.photograph.path for annotation in listing.annotations}
    for path in paths:
        if path.suffix.lower() != ".json" and path not in photograph_paths:
            listing.add_omission(path, "", "in neither COCO nor LabelMe format")
    return listing


def find_annotation_files(directory: Path, files: FileListing) -> AnnotationListing | None:
    """List the YOLO, COCO or LabelMe annotations among the `files` of `directory`, or return None."""
    candidates = [file for file in files.other_files if is_annotation_path(file.path)]
    config_files = [file for file in candidates if file.path.suffix.lower() != ".json"]
    problems = []
    # YAML comes first, since it gives the splits.
    for file in sorted(
        config_files, key=lambda file: (file.path.suffix not in YAML_SUFFIXES, len(file.parts))
    ):
        try:
            config = read_yolo_config(file.path)
        except ShapescopeError as error:
            problems.append(str(error))
            continue
        if config and _has_content(listing := list_yolo_annotations(file.path, config)):
            return listing
    json_files = [file for file in candidates if file not in config_files]
    listing = _list_json_files(json_files, are_named=False)
    # Otherwise the images of an export with a damaged file would be read as a class.
    is_export = any("annotation" in name.lower() for file in json_files for name in file.parts)
    if _has_content(listing) or (is_export and listing.problems):
        return listing
    if _has_yolo_directories(files):
        if problems:  # class indices would silently replace the names
            raise ShapescopeError(problems[0])
        with suppress(ShapescopeError):
            listing = _list_yolo_split(directory)
    return listing if _has_content(listing) else None


def find_labelme_sidecars(files: FileListing) -> AnnotationListing | None:
    """List the LabelMe files that lie beside the images, if most have one and they name several classes."""
    image_stems = {file.path.with_suffix("") for file in files.files}
    sidecar_files = [
        file
        for file in files.other_files
        if file.path.suffix.lower() == ".json" and file.path.with_suffix("") in image_stems
    ]
    if 2 * len(sidecar_files) <= len(files.files):
        return None
    listing = _list_json_files(sidecar_files, are_named=False)
    return listing if len({annotation.label for annotation in listing.annotations}) > 1 else None


def _list_yolo_split(directory: Path) -> AnnotationListing:
    """List a directory without a configuration. If it is a split, such as test/, its parent's names apply."""
    config_path = directory.resolve().parent / YOLO_CONFIG_NAME
    is_split = parse_split_name(get_directory_name(directory)) and config_path.is_file()
    if is_split and (config := read_yolo_config(config_path)):
        config = {key: value for key, value in config.items() if key not in ("path", *SPLIT_KEYS)}
        return list_yolo_annotations(directory / YOLO_CONFIG_NAME, config)
    return list_yolo_annotations(directory, None)


def _has_content(listing: AnnotationListing) -> bool:
    return bool(listing.annotations) or any(noun == "annotation" for noun, _ in listing.omitted_names)


def _has_yolo_directories(files: FileListing) -> bool:
    return any(IMAGE_DIRECTORY in file.parts for file in files.files) and any(
        LABEL_DIRECTORY in file.parts and file.path.suffix == ".txt" for file in files.other_files
    )


def _list_json_files(files: list[DatasetFile], *, are_named: bool) -> AnnotationListing:
    """Read COCO and LabelMe files. Unless they `are_named` by the user, other JSON is no error."""
    listing = AnnotationListing()
    for path, parts in files:
        try:
            content = read_json(path)
        except ShapescopeError as error:
            listing.problems.append(str(error))
            continue
        if is_labelme(content):
            split_name = find_split_name(parts[:-1])
            image_name = "/".join(name for name in (*parts[:-1], path.stem) if name != split_name)
            add_labelme_annotations(listing, path, content, image_name, split_name)
        elif is_coco(content):
            if not are_named and (is_prediction_file(content) or path.name.startswith(KEYPOINT_FILE_PREFIX)):
                listing.add_omission(path, "", "of predictions or keypoints")
            else:
                split_name = find_split_name([*parts[:-1], path.name.partition(".")[0]])
                add_coco_annotations(listing, path, content, split_name if len(files) > 1 else "")
        elif are_named:
            listing.problems.append(
                f"{path} is neither a COCO file, with annotations and categories, nor a LabelMe file, with "
                "shapes: export it in one of these formats."
            )
        else:
            listing.add_omission(path, "", "in no annotation format")
    return listing
