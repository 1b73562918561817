"""Reading the labelled images, videos and annotations of a data set as samples."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from shapescope.core.data.annotated_shapes import FoundShape, batch_entries, read_annotated_shapes
from shapescope.core.data.dataset_files import Omission, make_omissions
from shapescope.core.data.dataset_layout import DatasetEntry, DatasetListing, list_dataset
from shapescope.core.data.duplicates import compute_image_signature, find_originals, merge_duplicate_groups
from shapescope.core.data.samples import Sample
from shapescope.core.data.size_basis import SizeBasis
from shapescope.core.data.size_metadata import restore_size_fields
from shapescope.core.data.split_names import DatasetSplit
from shapescope.core.detection.detector import ShapeDetector, find_shapes
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.geometry.shape import Shape
from shapescope.core.geometry.stroke_filling import are_drawings
from shapescope.core.segmentation.options import Polarity, Segmentation
from shapescope.core.segmentation.polarity import find_shared_polarity, format_polarity_notice
from shapescope.core.settings import Settings
from shapescope.core.sources.base import Source
from shapescope.core.sources.files import open_path
from shapescope.core.utils.array_types import ImageArray
from shapescope.core.utils.errors import ShapescopeError, make_no_shape_error
from shapescope.core.utils.progress import ProgressCallback, ignore_progress, map_in_threads

MAX_PROBE_COUNT = 24  # images that `contains_drawings` reads
MAX_FRAMES_PER_FILE = 20  # of a video or a stack, so that a long one does not outweigh the other files
UNUSABLE_PHOTOGRAPH_REASON = "with unreadable pixels or another size than annotated (the shapes are kept)"
MISSING_PHOTOGRAPH_REASON = "not found beside the annotations or in images/ (shape alone counts)"

type ShapeCallback = Callable[[Sample, FoundShape], None]


@dataclass(frozen=True)
class Dataset:
    """The result of reading labelled images and videos.

    Attributes
    ----------
    samples : list of Sample
        Duplicates share a group.
    entries : list of DatasetEntry
        The file or annotation of each sample. A video gives several.
    original_indices : list of int
        For each sample, the index of the first of its duplicates, which may be its own.
    problems : list of str
        An error message for each file or annotation that is invalid or yielded no sample.
    entries_without_shape : list of DatasetEntry
        Those of the failed files that were readable but contained no shape.
    omissions : list of Omission
        Everything else that was left out, such as other splits and files in no class.
    """

    samples: list[Sample]
    entries: list[DatasetEntry]
    original_indices: list[int]
    problems: list[str]
    entries_without_shape: list[DatasetEntry]
    omissions: list[Omission]

    @cached_property
    def paths(self) -> list[Path]:
        """The file of each sample."""
        return [entry.path for entry in self.entries]

    @property
    def entry_names(self) -> list[str]:
        """The file or `file#id` of each sample, followed by those of `entries_without_shape`."""
        return [entry.name for entry in (*self.entries, *self.entries_without_shape)]

    def without_entries(self, entries: Collection[DatasetEntry], omissions: list[Omission]) -> Dataset:
        """Return a copy without the samples of `entries`, and with the `omissions` that account for them."""
        indices = [index for index, entry in enumerate(self.entries) if entry not in entries]
        first_indices: dict[int, int] = {}
        return replace(
            self,
            samples=[self.samples[index] for index in indices],
            entries=[self.entries[index] for index in indices],
            original_indices=[
                first_indices.setdefault(self.original_indices[index], new_index)
                for new_index, index in enumerate(indices)
            ],
            omissions=[*self.omissions, *omissions],
        )


@dataclass
class _BatchResult:
    """The samples of one file, or of the annotations of one photograph."""

    samples: list[Sample] = field(default_factory=list)
    entries: list[DatasetEntry] = field(default_factory=list)  # for each sample
    problems: list[str] = field(default_factory=list)
    frame_count: int = 0  # in a file
    fragmented_names: list[str] = field(default_factory=list)  # the annotation of each detached part
    unusable_names: list[str] = field(default_factory=list)  # photographs that exist, but gave no pixels
    missing_names: list[str] = field(default_factory=list)  # photographs that `appearance` needs
    small_names: list[str] = field(default_factory=list)  # annotations below `least_size`


def read_dataset(
    directory: str | Path,
    settings: Settings | None = None,
    progress: ProgressCallback = ignore_progress,
    segmentation: Segmentation | None = None,
    *,
    split: str = DatasetSplit.TRAIN,
    scale: float | None = None,
) -> Dataset:
    """Read as samples each annotated object, or the largest shape of each image and of some video frames.

    Parameters
    ----------
    directory : str or Path
        In one of the layouts of docs/datasets.md, or a COCO or LabelMe file, or a YOLO data.yaml.
    settings : Settings, optional
        Their `segmentation` and `fill_outlines` determine how shapes are detected.
    progress : callable, optional
        Called with a description, the number of files read and the total.
    segmentation : Segmentation, optional
        Overrides that of `settings`. `Model.train` stores it in a model of these samples.
    split : {"train", "val", "test"}
        The split to read. All of a data set without splits is "train".
    scale : float, optional
        Millimetres per pixel, for images in which the measuring mat is not in view.

    Raises
    ------
    ShapescopeError
        If `directory` is not a data set, or lacks `split`. An error in one file or annotation goes into
        `Dataset.problems`.
    """
    listing = list_dataset(Path(directory)).select_splits(DatasetSplit(split))
    if not listing.entries:
        raise ShapescopeError(f"{directory} has no labelled split {split!r}: choose another split.")
    manual_scale = None if scale is None else ManualScale(scale)
    return read_listing(listing, settings or Settings(), progress, segmentation, scale=manual_scale)


def read_listing(
    listing: DatasetListing,
    settings: Settings,
    progress: ProgressCallback,
    segmentation: Segmentation | None,
    *,
    scale: ManualScale | None = None,
    on_shape: ShapeCallback | None = None,
) -> Dataset:
    """Read the samples of each entry, in a thread pool. See `read_dataset` for the parameters.

    `on_shape` is called in the pool's threads, with each sample and what it was created from.
    """
    reader = _BatchReader(listing, settings, segmentation or settings.segmentation, scale, on_shape)
    batches = batch_entries(listing.entries)
    total = _BatchResult(problems=list(listing.problems))
    entries_without_shape = []
    subsampled_names = []
    unused_frame_count = 0
    results = map_in_threads("Reading", reader.read_batch, batches, progress)
    for result, (entry, *_) in zip(results, batches, strict=True):
        total.samples += result.samples
        total.entries += result.entries
        total.problems += result.problems
        total.fragmented_names += result.fragmented_names
        total.unusable_names += dict.fromkeys(result.unusable_names)
        total.missing_names += dict.fromkeys(result.missing_names)
        total.small_names += result.small_names
        if entry.annotation or result.problems:
            continue
        if not result.samples:
            total.problems.append(str(make_no_shape_error(entry.path)))
            entries_without_shape.append(entry)
        elif result.frame_count > len(result.samples):
            subsampled_names.append(entry.path.name)
            unused_frame_count += result.frame_count - len(result.samples)
    reason = f"without a new shape, or beyond {MAX_FRAMES_PER_FILE} for each file"
    omissions = [
        *listing.omissions,
        *make_omissions("frame", reason, subsampled_names, unused_frame_count),
        *make_omissions("photograph", UNUSABLE_PHOTOGRAPH_REASON, total.unusable_names),
        *make_omissions("photograph", MISSING_PHOTOGRAPH_REASON, total.missing_names),
        *make_omissions("annotation", "below the least size", total.small_names),
        *make_omissions(
            "part",
            "detached from the largest of an annotation",
            list(dict.fromkeys(total.fragmented_names)),
            len(total.fragmented_names),
        ),
    ]
    samples = total.samples
    original_indices = find_originals(
        samples, compare_crops=settings.appearance, size_unit=SizeBasis(samples, settings).unit
    )
    samples = merge_duplicate_groups(samples, original_indices)
    return Dataset(samples, total.entries, original_indices, total.problems, entries_without_shape, omissions)


def contains_drawings(
    entries: Sequence[DatasetEntry], settings: Settings, segmentation: Segmentation | None
) -> bool:
    """Estimate from a subset of the files whether a model of them needs the setting `fill_outlines`."""
    entries = [entry for entry in entries if not entry.annotation]
    unfilled_settings = replace(settings, fill_outlines=False)
    largest_shapes = []
    for entry in entries[:: len(entries) // MAX_PROBE_COUNT + 1]:
        with suppress(ShapescopeError), open_path(entry.path) as source:  # `read_listing` reports an error
            for image in _read_spread_frames(source, _count_frames(source), max_count=1):
                _, shapes = find_shapes(image, unfilled_settings, segmentation, entry.path)
                largest_shapes += shapes[:1]
    return are_drawings(largest_shapes)


class _BatchReader:
    """Creates the samples of the results of `batch_entries`."""

    def __init__(
        self,
        listing: DatasetListing,
        settings: Settings,
        segmentation: Segmentation,
        scale: ManualScale | None,
        on_shape: ShapeCallback | None,
    ) -> None:
        self._settings = settings
        self._segmentation = segmentation
        self._scale = scale
        self._on_shape = on_shape
        self._directories = sorted(
            {path.absolute().parent for path in {entry.path for entry in listing.entries}}
        )

    def read_batch(self, entries: Sequence[DatasetEntry]) -> _BatchResult:
        return self._read_annotations(entries) if entries[0].annotation else self._read_file(entries[0])

    def _read_annotations(self, entries: Sequence[DatasetEntry]) -> _BatchResult:
        result = _BatchResult()
        for found in read_annotated_shapes(
            entries, self._settings, result.problems, self._segmentation.polarity, scale=self._scale
        ):
            annotation = found.entry.annotation
            if annotation and annotation.photograph.path and found.image is None:
                result.unusable_names.append(str(annotation.photograph.path))
            elif annotation and found.image is None and self._settings.appearance:
                result.missing_names.append(annotation.photograph.name)
            if found.shape.area < (self._segmentation.least_size or 0):
                result.small_names.append(found.entry.name)
            else:
                result.fragmented_names += [found.entry.name] * found.detached_count
                self._add_sample(result, found)
        return result

    def _read_file(self, entry: DatasetEntry) -> _BatchResult:
        """Read an image or a video. The frames before a damaged part of it are kept."""
        result = _BatchResult()
        try:
            with open_path(entry.path) as source:
                result.frame_count = _count_frames(source)
                scale = self._scale
                if scale and source.is_video:  # it refers to the first frame
                    source.seek(0)
                    if frame := source.read():
                        scale = scale.convert_to_resolution((frame.image.shape[1], frame.image.shape[0]))
                for image in _read_spread_frames(source, result.frame_count, MAX_FRAMES_PER_FILE):
                    for shape in self._detect_shapes(image, entry.path, scale)[:1]:
                        found = FoundShape(entry, restore_size_fields(shape, entry.path), image)
                        self._add_sample(result, found)
        except ShapescopeError as error:
            result.problems.append(error.format_with_path(entry.path))
        return result

    def _detect_shapes(self, image: ImageArray, path: Path, scale: ManualScale | None) -> list[Shape]:
        """Detect shapes. A mask whose directory leaves its polarity ambiguous takes the data set's."""
        detection = ShapeDetector().detect(image, self._settings, self._segmentation, path=path, scale=scale)
        if not detection.segmentation_result.is_polarity_ambiguous:
            return detection.shapes
        polarity = find_shared_polarity(self._directories)
        if polarity == Polarity.AUTO:
            raise ShapescopeError(format_polarity_notice(str(path)))
        return (
            ShapeDetector()
            .detect(image, self._settings, replace(self._segmentation, polarity=polarity), scale=scale)
            .shapes
        )

    def _add_sample(self, result: _BatchResult, found: FoundShape) -> None:
        """Add the sample of `found`, unless it repeats an earlier frame."""
        entry, shape, image = found.entry, found.shape, found.image
        sample = Sample.of(shape, entry.label, entry.group, image=image)
        if not entry.annotation and sample in result.samples:
            return
        signature = None if image is None else compute_image_signature(image, shape)
        sample = replace(sample, segmentation=self._segmentation, image_signature=signature)
        result.samples.append(sample)
        result.entries.append(entry)
        if self._on_shape:
            self._on_shape(sample, found)


def _count_frames(source: Source) -> int:
    return source.frame_count or sum(1 for _ in iter(source.read, None))


def _read_spread_frames(source: Source, frame_count: int, max_count: int) -> Iterator[ImageArray]:
    """Divide the frames into at most `max_count` equal intervals, and yield the middle frame of each."""
    interval_count = min(frame_count, max_count)
    for interval in range(interval_count):
        source.seek((2 * interval + 1) * frame_count // (2 * interval_count))
        if frame := source.read():
            yield frame.image
