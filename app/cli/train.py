"""The `train` command: fit a model to a data set and save it."""

from pathlib import Path
from typing import Annotated

import typer

from shapescope.app.cli.console import EXIT_FAILURE, show_progress_bar
from shapescope.app.cli.options import (
    AppearanceOption,
    AssignmentsOption,
    DatasetArgument,
    OverwriteOption,
    ScaleOption,
    SizedOption,
    UprightOption,
)
from shapescope.app.cli.output_checks import check_model_replaceable, check_output_path
from shapescope.app.cli.segmentation_options import SegmentationOptions, add_segmentation_options
from shapescope.app.cli.training_data import build_settings, parse_scale, read_training_data
from shapescope.core import Model
from shapescope.core.data.dataset_layout import list_dataset
from shapescope.core.data.split_names import DatasetSplit
from shapescope.core.methods.registry import DEFAULT_METHODS, Method
from shapescope.core.model.serialisation import SUFFIX


@add_segmentation_options
def run_train(
    dataset_directory: DatasetArgument,
    *,
    output_path: Annotated[
        Path, typer.Option("--output", "-o", metavar=f"FILE{SUFFIX}", help="The model to write.")
    ],
    extra_method: Annotated[
        Method, typer.Option("--method", help="A method to hold beside fast and best.")
    ] = Method.FAST,
    segmentation_options: SegmentationOptions,
    is_upright: UprightOption = False,
    is_sized: SizedOption = False,
    mm_per_pixel: ScaleOption = None,
    uses_appearance: AppearanceOption = False,
    assignments: AssignmentsOption = None,
    should_overwrite: OverwriteOption = False,
) -> None:
    """Train a model on annotated objects, or on the largest shape in each image and in some video frames.

    Example: shapescope train parts -o parts.shapescope
    """
    settings, segmentation = build_settings(
        segmentation_options,
        assignments,
        is_upright=is_upright,
        is_sized=is_sized,
        uses_appearance=uses_appearance,
    )
    scale = parse_scale(mm_per_pixel)
    check_output_path("--output", output_path, (SUFFIX,))
    listing = list_dataset(dataset_directory).select_splits(DatasetSplit.TRAIN)
    dataset, settings = read_training_data(listing, settings, segmentation, assignments, scale)
    if not should_overwrite:
        check_model_replaceable(output_path, dataset.samples)
    with show_progress_bar() as progress:
        model = Model.train(dataset.samples, settings, (*DEFAULT_METHODS, extra_method), progress)
    model.save(output_path)
    print(f"Saved {output_path}: {len(model.classes)} classes, {len(model.samples)} samples.")
    raise typer.Exit(EXIT_FAILURE if dataset.problems else 0)
