"""The settings and the data set that `train` and `evaluate` derive from their options."""

from dataclasses import replace

from shapescope.app.cli.console import format_name_list, make_usage_error, print_error, show_progress_bar
from shapescope.app.cli.segmentation_options import SegmentationOptions
from shapescope.core import Segmentation, Settings, ShapescopeError
from shapescope.core.data.dataset_files import Omission
from shapescope.core.data.dataset_layout import DatasetListing
from shapescope.core.data.datasets import Dataset, contains_drawings, read_listing
from shapescope.core.data.samples import describe_stored_crops
from shapescope.core.data.size_basis import SizeBasis
from shapescope.core.descriptors.size import SizeUnit
from shapescope.core.geometry.scale import ManualScale
from shapescope.core.segmentation.options import Mode


def build_settings(
    options: SegmentationOptions,
    assignments: list[str] | None,
    *,
    is_upright: bool,
    is_sized: bool,
    uses_appearance: bool = False,
) -> tuple[Settings, Segmentation]:
    """Combine the options into settings, and return also their segmentation with any background image.

    The NAME=VALUE `assignments` of --set take precedence.
    """
    segmentation = options.override_segmentation(Segmentation())
    settings = Settings(upright=is_upright, sized=is_sized, appearance=uses_appearance).with_segmentation(
        segmentation
    )
    try:
        settings = settings.with_assignments(assignments or ())
    except ShapescopeError as error:
        raise make_usage_error(str(error)) from None
    if settings.size_unit != SizeUnit.AUTO and not settings.sized:
        raise make_usage_error("size_unit has no effect unless size matters: add --sized.")
    if settings.segment == Mode.BACKGROUND and segmentation.background is None:
        raise make_usage_error("--segment background needs the empty scene: add --background IMAGE.")
    if settings.segment != segmentation.mode:  # the other options are checked against the mode of --set
        segmentation = replace(options, mode=settings.segment).override_segmentation(settings.segmentation)
        settings = settings.with_segmentation(segmentation).with_assignments(assignments or ())
    return settings, replace(settings.segmentation, background=segmentation.background)


def parse_scale(mm_per_pixel: float | None) -> ManualScale | None:
    """Validate the value of --scale."""
    try:
        return None if mm_per_pixel is None else ManualScale(mm_per_pixel)
    except ShapescopeError as error:
        raise make_usage_error(str(error)) from None


def report_omissions(omissions: list[Omission]) -> None:
    for omission in omissions:
        print_error(f"Left out {omission.description}: {format_name_list(omission.names)}.")


def read_training_data(
    listing: DatasetListing,
    settings: Settings,
    segmentation: Segmentation,
    assignments: list[str] | None,
    scale: ManualScale | None = None,
) -> tuple[Dataset, Settings]:
    """Read the files of `listing`, and report everything that gave no sample.

    The returned settings have `fill_outlines` on if the images are line drawings, unless `assignments`
    turn it off.
    """
    entries = listing.entries
    if contains_drawings(entries, settings, segmentation):
        settings = replace(settings, fill_outlines=True).with_assignments(assignments or ())
        if settings.fill_outlines:
            print_error(
                "These look like pen drawings, so outlines are filled. If not, --set fill_outlines=off."
            )
    with show_progress_bar() as progress:
        dataset = read_listing(listing, settings, progress, segmentation, scale=scale)
    report_dataset(dataset, len(entries))
    if empty_classes := {entry.label for entry in entries if entry.label} - {
        sample.label for sample in dataset.samples
    }:
        print_error(f"These classes have no sample: {format_name_list(sorted(empty_classes))}.")
    if settings.appearance:
        print_error(describe_stored_crops(dataset.samples))
    if settings.sized:
        size_basis = SizeBasis(dataset.samples, settings)
        size_basis.check_requested_unit()
        print_error(size_basis.describe_unit())
    return dataset, settings


def report_dataset(dataset: Dataset, entry_count: int) -> None:
    """Print everything that gave no sample. Raise `ShapescopeError` if there is no sample."""
    report_omissions(dataset.omissions)
    for problem in dataset.problems:
        print_error(problem)
    if dataset.entries_without_shape:
        print_error(f"No shape was found in {len(dataset.entries_without_shape)} of {entry_count} images.")
    if not dataset.samples:
        raise ShapescopeError("No image gave a sample: try another --segment, or correct the annotations.")
