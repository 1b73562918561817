"""Pairing of photographs with the files of a parallel directory of masks."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from shapescope.core.data.annotations.listing import Annotation, find_split_name, make_group_name, read_lines
from shapescope.core.data.annotations.mask_files import (
    CLASS_TABLE_NAMES,
    ClassTable,
    decode_class_map,
    decode_mask_file,
    is_mask,
    read_class_table,
)
from shapescope.core.data.annotations.photographs import PHOTOGRAPH_DIRECTORY_PATTERN, Photograph
from shapescope.core.data.annotations.regions import Region
from shapescope.core.data.dataset_files import DatasetFile, FileListing
from shapescope.core.data.samples import normalise_name
from shapescope.core.data.split_names import parse_split_name
from shapescope.core.io.images import read_image
from shapescope.core.segmentation.options import Polarity
from shapescope.core.utils.errors import ShapescopeError

INSTANCE_DIRECTORY_PATTERN = re.compile(r"instances?|segmentationobject(png)?", re.IGNORECASE)
MASK_DIRECTORY_PATTERN = re.compile(
    r"(.+[-_ ])?(mask|label|annotation|segmentation|seg|gt|ground[-_ ]?truth)s?|segmentationclass(png)?",
    re.IGNORECASE,
)
PREVIEW_DIRECTORY_PATTERN = re.compile(r".*(visuali[sz]ation|overlay|preview)s?", re.IGNORECASE)
# What a mask's stem may add to that of its photograph, as in a_mask.png, mask_a.png and a.jpg.png.
MASK_WORDS = "(mask|label|seg|segmentation|instance|gt|map|jpe?g|png)s?"
MASK_SUFFIX_PATTERN = re.compile(rf"[-_. ]{MASK_WORDS}\d?$", re.IGNORECASE)
MASK_PREFIX_PATTERN = re.compile(rf"^{MASK_WORDS}([-_. ]|(?=\d))", re.IGNORECASE)
# What a photograph's stem may have in its place, as in img_1.jpg for mask_1.png.
PHOTOGRAPH_WORDS = f"({PHOTOGRAPH_DIRECTORY_PATTERN.pattern})"
PHOTOGRAPH_STEM_PATTERN = re.compile(
    rf"[-_. ]{PHOTOGRAPH_WORDS}$|^{PHOTOGRAPH_WORDS}([-_. ]|(?=\d))", re.IGNORECASE
)
VOC_MASK_DIRECTORY = "SegmentationClass"
ROBOFLOW_MASK_ENDING = "_mask.png"  # beside its photograph
MAX_PROBE_COUNT = 3  # pairs that are read to verify the layout

type _Key = tuple[str, ...]  # the directories and the stem of a file, without its kind's directory


class MaskPairs(NamedTuple):
    """The masks of a data set, with their photographs."""

    annotations: list[Annotation]
    files: list[DatasetFile]  # for each annotation, the photograph or mask whose path gives its class
    unpaired_names: list[str]  # of the photographs without a mask


class _SortedFiles(NamedTuple):
    photographs: list[DatasetFile]
    masks: list[DatasetFile]
    label_images: list[DatasetFile]


def pair_masks(listing: FileListing) -> MaskPairs | None:
    """Pair the files of `listing`, or return None if its directories are not photographs and masks.

    The `parts` of a returned file lack the directory of its kind, so that they give its class and group.
    """
    table_paths = {
        file.path.parent: file.path for file in listing.other_files if file.path.name in CLASS_TABLE_NAMES
    }
    files = _sort_files(listing.files, table_paths)
    if files is None:
        return None
    has_class_maps = bool(table_paths and files.masks)
    masks = files.masks if has_class_maps else files.label_images or files.masks
    photographs = _match_files(masks, files.photographs)
    # An export may lack its photographs.
    is_export = has_class_maps and masks[0].path.parent.name == VOC_MASK_DIRECTORY
    if not masks or not (is_export or _are_pairs(photographs, len(masks))):
        return None
    label_images = _match_files(masks, files.label_images) if has_class_maps else {}
    read_table = cache(read_class_table)
    listed_splits = _read_image_sets(listing.other_files) if has_class_maps else {}
    paired_files = set(photographs.values())
    pairs = MaskPairs([], [], [str(file.path) for file in files.photographs if file not in paired_files])
    for mask in masks:
        file = photographs.get(mask, mask)
        photograph = Photograph(file.path.name, None if file is mask else file.path)
        split_name = find_split_name(file.parts[:-1]) or listed_splits.get(mask.path.stem, "")
        group = make_group_name("/".join(part for part in file.parts if part != split_name), split_name)
        table_path = next(filter(None, map(table_paths.get, mask.path.parents)), None)
        decode: Callable[[Polarity], Iterable[Region]]
        auxiliary_paths: tuple[Path, ...] = ()
        if has_class_maps and table_path and (table := read_table(table_path)):
            instance_path = label_images[mask].path if mask in label_images else None
            label, decode = "", partial(_decode_class_map, mask.path, instance_path, table)
            auxiliary_paths = tuple(filter(None, (table_path, instance_path)))
        else:
            label, decode = None, partial(decode_mask_file, mask.path)
        pairs.annotations.append(
            Annotation(mask.path, "", label, group, photograph, decode, split_name, auxiliary_paths)
        )
        pairs.files.append(mask if len(mask.parts) > len(file.parts) else file)
    return pairs


def has_photographs_and_masks(listing: FileListing) -> bool:
    """Return whether the directories are photographs and masks by their names and by their first files."""
    files = _sort_files(listing.files, {})
    if files is None:
        return False
    pairs = dict(zip((files.label_images or files.masks)[:1], files.photographs, strict=False))
    return bool(pairs) and _are_pairs(pairs, len(pairs))


def _read_image_sets(files: list[DatasetFile]) -> dict[str, str]:
    """Map image stems to the names of the splits that list them, as in ImageSets/Segmentation/val.txt."""
    return {
        Path(line.strip()).name: path.stem
        for path, parts in files
        if parts[-3:-1] == ("ImageSets", "Segmentation") and parse_split_name(path.stem)
        for line in read_lines(path)
    }


def _decode_class_map(
    path: Path, instance_path: Path | None, table: ClassTable, _: Polarity
) -> Iterable[Region]:
    return decode_class_map(path, instance_path, table)


def _sort_files(files: list[DatasetFile], table_paths: dict[Path, Path]) -> _SortedFiles | None:
    """Sort files by their kind. Return None if a directory is of no kind, since it then is a class."""
    sorted_files = _SortedFiles([], [], [])
    kinds: tuple[tuple[re.Pattern[str], list[DatasetFile]], ...] = (
        (PHOTOGRAPH_DIRECTORY_PATTERN, sorted_files.photographs),
        (INSTANCE_DIRECTORY_PATTERN, sorted_files.label_images),
        (MASK_DIRECTORY_PATTERN, sorted_files.masks),
        (PREVIEW_DIRECTORY_PATTERN, []),
    )
    for file in files:
        matches = (
            (index, members)
            for index, name in enumerate(file.parts[:-1])
            for pattern, members in kinds
            if pattern.fullmatch(name)
        )
        if match := next(matches, None):
            index, members = match
            members.append(file.strip_directory(index))
        elif table_paths.get(file.path.parent, file.path).suffix == ".csv":
            has_mask_ending = file.path.name.endswith(ROBOFLOW_MASK_ENDING)
            (sorted_files.masks if has_mask_ending else sorted_files.photographs).append(file)
        elif len(file.parts) > 1:
            return None
    return sorted_files


def _match_files(masks: list[DatasetFile], candidates: list[DatasetFile]) -> dict[DatasetFile, DatasetFile]:
    """Find for each mask the only candidate with its directories and stem, or else with its stem."""
    matches = _match_stems(masks, {file: file.path.stem for file in candidates})
    unmatched_stems = {
        file: PHOTOGRAPH_STEM_PATTERN.sub("", file.path.stem) for file in {*candidates} - {*matches.values()}
    }
    return matches | _match_stems([mask for mask in masks if mask not in matches], unmatched_stems)


def _match_stems(
    masks: list[DatasetFile], candidate_stems: dict[DatasetFile, str]
) -> dict[DatasetFile, DatasetFile]:
    candidates_by_key: dict[_Key, list[DatasetFile]] = defaultdict(list)
    for file, stem in candidate_stems.items():
        key = _make_key(file, stem)
        for index_key in {key, key[-1:]}:
            candidates_by_key[index_key].append(file)
    matches = {}
    for mask in masks:
        stems = [pattern.sub("", mask.path.stem) for pattern in (MASK_SUFFIX_PATTERN, MASK_PREFIX_PATTERN)]
        keys = [_make_key(mask, stem) for stem in dict.fromkeys([mask.path.stem, *stems])]
        for key in (*keys, *(key[-1:] for key in keys)):
            # Of two photographs in class directories, neither is that of a mask in a third.
            found = [
                file
                for file in candidates_by_key.get(key, [])[:2]
                if len(key) == len(mask.parts) or len(file.parts) != len(mask.parts)
            ]
            if found and len(candidates_by_key[key]) == 1:
                matches[mask] = found[0]
                break
    return matches


def _make_key(file: DatasetFile, stem: str) -> _Key:
    return tuple(normalise_name(name).casefold() for name in (*file.parts[:-1], stem))


def _are_pairs(photographs: dict[DatasetFile, DatasetFile], mask_count: int) -> bool:
    """Return whether most masks have a photograph, and some of the files are what their directories say."""
    if 2 * len(photographs) < mask_count:
        return False
    for mask, photograph in list(photographs.items())[:: len(photographs) // MAX_PROBE_COUNT + 1]:
        with suppress(ShapescopeError):  # reading the data set reports it
            if is_mask(read_image(mask.path)) and not _is_silhouette(photograph.path):
                return True
    return False


def _is_silhouette(path: Path) -> bool:
    image = read_image(path)
    is_grey = image.ndim == 2 or not np.ptp(image, axis=2).any()
    return image.dtype != bool and is_grey and is_mask(image)
