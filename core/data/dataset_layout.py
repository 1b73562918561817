"""Deriving the split, class and group of each file of a data set from its path. See docs/datasets.md."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from shapescope.core.data.annotations.discovery import (
    find_annotation_files,
    find_labelme_sidecars,
    is_annotation_path,
    list_annotation_files,
)
from shapescope.core.data.annotations.listing import (
    BOX_ONLY_REASON,
    Annotation,
    AnnotationListing,
    format_annotation_name,
)
from shapescope.core.data.annotations.mask_pairs import MaskPairs, has_photographs_and_masks, pair_masks
from shapescope.core.data.annotations.photographs import PHOTOGRAPH_DIRECTORY_PATTERN
from shapescope.core.data.dataset_files import (
    DatasetFile,
    FileListing,
    Omission,
    get_directory_name,
    list_dataset_files,
    make_omissions,
)
from shapescope.core.data.export import CLASS_NAMES_FILE, read_class_names
from shapescope.core.data.samples import normalise_name
from shapescope.core.data.split_names import DatasetSplit, parse_split_name
from shapescope.core.utils.errors import ShapescopeError

MIN_NUMBERED_FRACTION = 0.8  # of the files, for their names to be read as labels
NUMBERED_STEM_PATTERN = re.compile(r"(?P<label>.+?)(?:[-_. ]+\d+| ?\(\d+\)|(?<=\D)\d+)")

type _FilesByDirectory = dict[str, list[DatasetFile]]


class DatasetEntry(NamedTuple):
    """An image, a video or an annotation that has not been read yet, with its samples' label and group."""

    path: Path  # of an annotation, its file; but of a mask, its photograph
    label: str  # empty without a class, and for a mask whose pixel values are classes
    group: str
    split: DatasetSplit = DatasetSplit.TRAIN
    annotation: Annotation | None = None

    @property
    def name(self) -> str:
        """The path, followed by `#id` for one of the annotations in a file."""
        return format_annotation_name(self.path, self.annotation.id if self.annotation else "")

    @property
    def source_paths(self) -> list[Path]:
        """The files from which the entry is read."""
        annotation = self.annotation
        paths = (
            [annotation.path, annotation.photograph.path, *annotation.auxiliary_paths] if annotation else []
        )
        return list(dict.fromkeys(filter(None, [self.path, *paths])))


@dataclass(frozen=True)
class DatasetListing:
    """The labelled files of a data set.

    Attributes
    ----------
    entries : list of DatasetEntry
    omissions : list of Omission
    problems : list of str
        An error message for each broken link, unreadable directory and invalid annotation.
    split_names : dict of str
        The directory name of each split that has entries. It is empty for a data set without splits.
    """

    entries: list[DatasetEntry]
    omissions: list[Omission]
    problems: list[str]
    split_names: dict[DatasetSplit, str] = field(default_factory=dict)

    def select_splits(self, *splits: DatasetSplit) -> DatasetListing:
        """Return a copy with the entries of `splits`, and the others as an omission."""
        entries = [entry for entry in self.entries if entry.split in splits]
        split_names = {split: name for split, name in self.split_names.items() if split in splits}
        other_names = [name for split, name in self.split_names.items() if split not in splits]
        reason = f"of other splits than {' and '.join(split_names.values())}"
        noun = "annotation" if any(entry.annotation for entry in self.entries[:1]) else "file"
        omissions = make_omissions(noun, reason, other_names, len(self.entries) - len(entries))
        return DatasetListing(entries, [*omissions, *self.omissions], self.problems, split_names)


class _LabelledFile(NamedTuple):
    file: DatasetFile  # its `parts` are those below the class directory
    label: str
    split: DatasetSplit = DatasetSplit.TRAIN


def list_dataset(path: Path) -> DatasetListing:
    """List all splits of a directory or an annotation file. Raise `ShapescopeError` if it has no classes."""
    if not path.is_dir():
        return list_labelled_annotations([path])
    return _list_annotations_or_classes(list_dataset_files([path]), path)


def list_labelled_annotations(paths: Sequence[Path]) -> DatasetListing:
    """List the annotations of COCO, LabelMe or YOLO files. Raise `ShapescopeError` if none has a class."""
    if not any(map(is_annotation_path, paths)):
        raise ShapescopeError(
            f"{paths[0]} is not a folder: name one that holds a folder for each class, or a COCO or LabelMe "
            ".json file, or a YOLO data.yaml."
        )
    return _select_labelled(_convert_annotations(list_annotation_files(paths)), paths[0])


def list_annotations(path: Path) -> DatasetListing | None:
    """List all annotations of a file or a directory, also those without a class, whose label is empty.

    Returns
    -------
    DatasetListing or None
        None if `path` is an image, a video, or a directory of them that is read without annotations.
    """
    if path.is_dir():
        return _find_annotations(list_dataset_files([path]), path)
    return _convert_annotations(list_annotation_files([path])) if is_annotation_path(path) else None


def list_class(paths: Sequence[Path], label: str) -> DatasetListing:
    """List files, and those within directories, as entries of the class `label`."""
    return _label_class(list_dataset_files(paths), label)


def list_classes_or_dataset(directories: Sequence[Path]) -> DatasetListing:
    """List directories as the classes or the splits of a data set. A single one may be a whole data set."""
    if len(directories) > 1:
        listing = list_dataset_files(directories, is_name_included=True)
        return _list_annotations_or_classes(listing, directories[0].parent)
    (directory,) = directories
    listing = list_dataset_files(directories)
    if annotations := _find_annotations(listing, directory):
        if all(map(_is_unlabelled, annotations.entries)):  # such as nut/photos and nut/masks
            label = get_directory_name(directory)
            annotations = replace(
                annotations, entries=[entry._replace(label=label) for entry in annotations.entries]
            )
        return _select_labelled(annotations, directory)
    top_level_count = sum(len(file.parts) == 1 for file in listing.files)
    if 2 * top_level_count < len(listing.files):
        return _label_unannotated_dataset(listing, directory)
    if top_level_count == len(listing.files):
        with suppress(ShapescopeError):  # this succeeds if the file names encode classes
            return _label_dataset(listing, directory)
    return _label_class(listing, get_directory_name(directory))


def _list_annotations_or_classes(listing: FileListing, directory: Path) -> DatasetListing:
    if annotations := _find_annotations(listing, directory):
        return _select_labelled(annotations, directory)
    return _label_unannotated_dataset(listing, directory)


def _label_unannotated_dataset(listing: FileListing, directory: Path) -> DatasetListing:
    """Label files by their paths. Raise `ShapescopeError` if images/ or masks/ would pass for a class."""
    classes = _label_dataset(listing, directory)
    candidates = [file for file in listing.other_files if is_annotation_path(file.path)]
    if not (directory / CLASS_NAMES_FILE).exists():
        labels = {entry.label for entry in classes.entries}
        has_photograph_class = any(map(PHOTOGRAPH_DIRECTORY_PATTERN.fullmatch, labels))
        if len(labels) == 1 and has_photograph_class:
            json_paths = [file.path for file in candidates if file.path.suffix.lower() == ".json"]
            if problems := list_annotation_files(json_paths).problems:
                raise ShapescopeError(problems[0])
        if has_photograph_class and has_photographs_and_masks(listing):
            raise ShapescopeError(
                f"Most masks in {directory} have no photograph: name each mask as its photograph, like "
                "masks/apple/1.png for photos/apple/1.jpg."
            )
    names = ["/".join(file.parts) for file in candidates]
    reason = "of possible annotations, since the classes come from names"
    return replace(classes, omissions=[*make_omissions("file", reason, names), *classes.omissions])


def _find_annotations(listing: FileListing, directory: Path) -> DatasetListing | None:
    """Return the annotations of a directory, unless it has none, or its class directories take precedence."""
    if (directory / CLASS_NAMES_FILE).exists():
        return None
    if any(is_annotation_path(file.path) or file.path.suffix == ".txt" for file in listing.other_files):
        entries = []
        with suppress(ShapescopeError):
            entries = _label_dataset(listing, directory).entries
        labels = {entry.label for entry in entries}
        directory_names = {normalise_name(name) for file in listing.files for name in file.parts[:-1]}
        image_names = set(filter(PHOTOGRAPH_DIRECTORY_PATTERN.fullmatch, labels))
        if len((labels & directory_names) - image_names) < 2:
            annotations = find_annotation_files(directory, listing)
        elif annotations := find_labelme_sidecars(listing):
            _copy_groups(entries, annotations)
        if annotations:
            _add_unannotated_files(annotations, listing)
            return _convert_annotations(annotations)
    pairs = pair_masks(listing)
    return pairs and _label_mask_pairs(pairs, listing, directory)


def _copy_groups(entries: list[DatasetEntry], annotations: AnnotationListing) -> None:
    """Give each annotation the group of its photograph among `entries`, which a directory may define."""
    groups: dict[Path | None, str] = {entry.path: entry.group for entry in entries}
    annotations.annotations = [
        replace(item, group=groups.get(item.photograph.path, item.group)) for item in annotations.annotations
    ]


def _add_unannotated_files(annotations: AnnotationListing, listing: FileListing) -> None:
    """Account for the images of a directory that no annotation describes, and for its unreadable paths."""
    photographs = {annotation.photograph for annotation in annotations.annotations}
    used_paths = {os.path.abspath(item.path) for item in photographs if item.path}  # noqa: PTH100
    for file in listing.files:
        if os.path.abspath(file.path) not in used_paths:  # noqa: PTH100 - `resolve` would access each file
            annotations.add_omission(file.path, "", "without an annotated object")
    annotations.problems[:0] = listing.problems


def _label_mask_pairs(pairs: MaskPairs, listing: FileListing, directory: Path) -> DatasetListing:
    """Give each mask the split, class and group that its photograph would have without the masks."""
    converted = _convert_annotations(AnnotationListing(pairs.annotations))
    labelled = DatasetListing([], [], [], converted.split_names)
    if all(map(_is_unlabelled, converted.entries)):
        with suppress(ShapescopeError):
            labelled = _label_dataset(FileListing(list(dict.fromkeys(pairs.files))), directory)
    entries_by_path = {entry.path: entry for entry in labelled.entries}
    files = dict(zip(pairs.annotations, pairs.files, strict=True))
    entries = []
    for entry in converted.entries:
        assert entry.annotation
        labelled_entry = entries_by_path.get(files[entry.annotation].path, entry)
        path = entry.annotation.photograph.path or entry.path
        entries.append(labelled_entry._replace(path=path, annotation=entry.annotation))
    omissions = make_omissions("photograph", "without a mask", pairs.unpaired_names)
    return DatasetListing(entries, omissions, listing.problems, labelled.split_names)


def _convert_annotations(listing: AnnotationListing) -> DatasetListing:
    """Make an entry of each annotation. Splits count only if one of several is the training split."""
    splits = dict.fromkeys(item.split_name for item in listing.annotations)
    names_by_split = {
        split: [name for name in splits if parse_split_name(name) == split] for split in DatasetSplit
    }
    split_names = {split: ", ".join(names) for split, names in names_by_split.items() if names}
    if DatasetSplit.TRAIN not in split_names or len(split_names) < 2:
        split_names = {}
    entries = []
    unsplit_names = []
    for item in listing.annotations:
        split = parse_split_name(item.split_name) if split_names else DatasetSplit.TRAIN
        if split:
            entries.append(DatasetEntry(item.path, normalise_name(item.label or ""), item.group, split, item))
        else:
            unsplit_names.append(str(item.path))
    omissions = make_omissions("file", "in no split", list(dict.fromkeys(unsplit_names)))
    return DatasetListing(entries, [*listing.omissions, *omissions], listing.problems, split_names)


def _is_unlabelled(entry: DatasetEntry) -> bool:
    return not entry.label and (entry.annotation is None or entry.annotation.label is None)


def _select_labelled(listing: DatasetListing, path: Path) -> DatasetListing:
    """Leave out the annotations without a class. Raise `ShapescopeError` if none remains."""
    entries = [entry for entry in listing.entries if not _is_unlabelled(entry)]
    if entries:
        names = [entry.name for entry in listing.entries if _is_unlabelled(entry)]
        omissions = [*listing.omissions, *make_omissions("annotation", "without a class", names)]
        return replace(listing, entries=entries, omissions=omissions)
    if listing.entries:
        raise ShapescopeError(
            f"The annotations of {path} have no classes: lay masks out like photos/apple/1.jpg and "
            "masks/apple/1.png, or name the files like apple-1.jpg."
        )
    if any(omission.description.endswith(BOX_ONLY_REASON) for omission in listing.omissions):
        raise ShapescopeError(
            f"{path} has only bounding boxes, which have no shape: export it with polygons or masks."
        )
    raise ShapescopeError(
        listing.problems[0] if listing.problems else f"{path} has no polygon or mask: annotate some objects."
    )


def _label_class(listing: FileListing, label: str) -> DatasetListing:
    entries = _make_entries(_LabelledFile(file, label) for file in listing.files)
    return DatasetListing(entries, listing.omissions, listing.problems)


def _label_dataset(listing: FileListing, directory: Path) -> DatasetListing:
    is_export = (directory / CLASS_NAMES_FILE).exists()
    split_directories = {} if is_export else _find_split_directories(listing.files)
    if split_directories:
        labelled_files, split_names = _label_splits(split_directories)
    else:
        labelled_files, split_names = _label_files(listing.files), {}
    if split_directories and DatasetSplit.TRAIN not in split_names:
        raise ShapescopeError(
            f"{directory} has the splits {', '.join(split_directories)}, but no training split with classes: "
            "lay it out like train/apple/1.png, or name a folder that holds a folder for each class."
        )
    if not labelled_files:
        if listing.problems:
            raise ShapescopeError(listing.problems[0])
        raise ShapescopeError(
            f"{directory} has no class folders with images or videos: put each class in a folder of its own, "
            "or name the files like apple-1.png."
        )
    entries = _make_entries(labelled_files)
    labelled_paths = {entry.path for entry in entries}
    unlabelled_names = ["/".join(file.parts) for file in listing.files if file.path not in labelled_paths]
    omissions = make_omissions("file", "in no class", unlabelled_names)
    omissions += [omission for omission in listing.omissions if omission.names != [CLASS_NAMES_FILE]]
    return DatasetListing(entries, omissions, listing.problems, split_names)


def _find_split_directories(files: list[DatasetFile]) -> _FilesByDirectory:
    """Return the files of each split directory, without that directory, or {} if there are no splits."""
    directories = _group_by_directory(files)
    if len(directories) == 1:  # an unpacked archive adds a directory
        (inner_files,) = directories.values()
        if inner_directories := _find_split_directories(inner_files):
            return inner_directories
    split_directories = {
        name: _strip_repeated_directory(name, members)
        for name, members in directories.items()
        if parse_split_name(name)
    }
    if _are_splits(split_directories, directories):
        return split_directories
    # The splits may be inside the classes instead, as in apple/train/1.png.
    inner_directories = _group_by_directory(files, depth=1)
    inner_splits = set(map(parse_split_name, inner_directories))
    has_only_splits = None not in inner_splits and all(len(file.parts) != 2 for file in files)
    is_split = has_only_splits and DatasetSplit.TRAIN in inner_splits and len(inner_splits) > 1
    return inner_directories if is_split else {}


def _are_splits(candidates: _FilesByDirectory, directories: _FilesByDirectory) -> bool:
    """Return whether those of `directories` that are named like splits are splits, and not classes."""
    splits = set(map(parse_split_name, candidates))
    other_directories = [files for name, files in directories.items() if name not in candidates]
    if len(splits) > 1 and not other_directories:
        return True
    has_training_classes = any(
        _label_files(files)
        for name, files in candidates.items()
        if parse_split_name(name) == DatasetSplit.TRAIN
    )
    if len(splits) == 1:  # beside other directories, "train" is a vehicle
        return has_training_classes and len(directories) == 1
    # Where many directories have subdirectories, all are classes with groups.
    nested_count = sum(bool(_group_by_directory(files)) for files in other_directories)
    return has_training_classes and nested_count < len(candidates)


def _group_by_directory(files: list[DatasetFile], depth: int = 0) -> _FilesByDirectory:
    """Group `files` by the directory `parts[depth]`, and remove it. Files above that depth are left out."""
    directories = defaultdict(list)
    for file in files:
        if len(file.parts) > depth + 1:
            directories[file.parts[depth]].append(file.strip_directory(depth))
    return dict(directories)


def _strip_repeated_directory(name: str, files: list[DatasetFile]) -> list[DatasetFile]:
    """Remove the inner directory of train/train/apple/1.png, which unpacking train.zip leaves."""
    is_repeated = all(file.parts[0] == name for file in files)
    return [file.strip_directory() for file in files] if is_repeated else files


def _label_splits(directories: _FilesByDirectory) -> tuple[list[_LabelledFile], dict[DatasetSplit, str]]:
    """Label the files of each split. One that shares no class with the training split is unlabelled."""
    labelled_files: list[_LabelledFile] = []
    training_labels: set[str] = set()
    split_names = {}
    for split in DatasetSplit:
        names = []
        for name in (name for name in directories if parse_split_name(name) == split):
            known_labels = () if split == DatasetSplit.TRAIN else training_labels
            members = _label_files(directories[name], known_labels)
            labels = {member.label for member in members}
            if split == DatasetSplit.TRAIN:
                training_labels |= labels
            if labels & training_labels:
                labelled_files += [member._replace(split=split) for member in members]
                names.append(name)
        if names:
            split_names[split] = ", ".join(names)
    return labelled_files, split_names


def _label_files(files: list[DatasetFile], known_labels: Collection[str] = ()) -> list[_LabelledFile]:
    """Label files by their class directories or, if there are none, by their names."""
    get_class_names = cache(read_class_names)
    labelled_files = []
    for name, members in _group_by_directory(files).items():
        parent_directory = members[0].path.parents[len(members[0].parts)]
        label = normalise_name(get_class_names(parent_directory).get(name, name))
        labelled_files += [_LabelledFile(file, label) for file in members]
    return labelled_files or _label_by_file_name(files, known_labels)


def _label_by_file_name(files: list[DatasetFile], known_labels: Collection[str]) -> list[_LabelledFile]:
    """Label numbered files by their stems, or return none if the stems do not look like classes.

    Most files must be numbered, with several labels or a known one, or IMG_0001.jpg would define a class.
    """
    labelled_files = []
    for file in files:
        if match := NUMBERED_STEM_PATTERN.fullmatch(file.path.stem):
            labelled_files.append(_LabelledFile(file, normalise_name(match["label"])))
    labels = {file.label for file in labelled_files}
    is_mostly_numbered = len(labelled_files) > MIN_NUMBERED_FRACTION * len(files)
    are_classes = is_mostly_numbered and 1 < len(labels) < len(labelled_files)
    return labelled_files if are_classes or not labels.isdisjoint(known_labels) else []


def _make_entries(labelled_files: Iterable[_LabelledFile]) -> list[DatasetEntry]:
    """Derive each group from the path below the class directory. A file directly in it is its own group."""
    entries = []
    name_counts: Counter[str] = Counter()
    for file, label, split in labelled_files:
        group = normalise_name(file.parts[0])
        if len(file.parts) == 1:
            group = f"{label}/{group}"
            name_counts[group] += 1
            if name_counts[group] > 1:  # a namesake in another split or directory
                group = f"{group}/{name_counts[group]}"
        entries.append(DatasetEntry(file.path, normalise_name(label), group, split))
    return entries
