"""The files that a search reads, for the gallery and for the queries alike."""

from pathlib import Path
from typing import NamedTuple

from shapescope.core.data.dataset_files import Omission, list_dataset_files
from shapescope.core.data.dataset_layout import DatasetEntry, DatasetListing, list_annotations
from shapescope.core.data.datasets import read_listing
from shapescope.core.segmentation.options import Segmentation
from shapescope.core.settings import Settings
from shapescope.core.utils.errors import ShapescopeError
from shapescope.core.utils.progress import ProgressCallback


class ListedMask(NamedTuple):
    """A shape that was read from a listing."""

    entry: DatasetEntry
    source: str  # starts with `entry.path`
    png: bytes  # as `Sample.png`


class MaskReading(NamedTuple):
    """The shapes of some entries, and an account of what gave none."""

    masks: list[ListedMask]
    problems: list[str]
    omissions: list[Omission]


def list_entries(path: Path) -> DatasetListing:
    """List the annotations of a file or a directory, or else its images and videos, of all splits.

    Raises
    ------
    ShapescopeError
        If `path` does not exist or has nothing to read.
    """
    if not path.exists():
        raise ShapescopeError(f"{path} does not exist: check the name and the folder.")
    listing = list_annotations(path)
    empty_message = f"{path} has no polygon or mask: annotate some objects."
    if listing is None:
        files = list_dataset_files([path])
        entries = [DatasetEntry(file.path, "", "") for file in files.files]
        listing = DatasetListing(entries, files.omissions, files.problems)
        empty_message = f"{path} holds no images: choose a folder of PNG or JPEG files."
    if not listing.entries:
        raise ShapescopeError(next(iter(listing.problems), empty_message))
    return listing


def get_source_paths(entry: DatasetEntry) -> tuple[Path, ...]:
    """Return the files on which the shapes of `entry` depend."""
    return tuple(entry.source_paths)


def read_masks(
    entries: list[DatasetEntry], settings: Settings, segmentation: Segmentation, progress: ProgressCallback
) -> MaskReading:
    """Read the shapes of `entries`, as `train` reads its samples."""
    dataset = read_listing(DatasetListing(entries, [], []), settings, progress, segmentation)
    masks = [
        ListedMask(entry, entry.name, sample.png)
        for entry, sample in zip(dataset.entries, dataset.samples, strict=True)
    ]
    return MaskReading(masks, dataset.problems, dataset.omissions)
