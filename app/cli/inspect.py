"""The `inspect` command: show the steps from a shape to its label in the window, or export them."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from shapescope.app.cli.console import EXIT_FAILURE, make_usage_error, print_error
from shapescope.app.cli.inspect_batch import run_batch
from shapescope.app.cli.inspect_export import BatchOptions
from shapescope.app.cli.inspect_plan import DEFAULT_FORMATS, ExportFormat, parse_formats
from shapescope.app.cli.inspect_views import SelectionError, StepName, ViewOptions, select_shape
from shapescope.app.cli.options import DEFAULT_MODEL, ModelOption, OverwriteOption
from shapescope.app.cli.output_checks import check_not_an_input, check_output_path, check_replaceable
from shapescope.app.cli.segmentation_options import SegmentationOptions, add_segmentation_options
from shapescope.app.state.inspect_view_state import Crop, InspectViewState
from shapescope.app.window.startup import open_window
from shapescope.core import Inspection, Model, Segmentation
from shapescope.core.detection.detector import ShapeDetector
from shapescope.core.io.writers import save_json
from shapescope.core.segmentation.polarity import format_polarity_notice
from shapescope.core.sources.files import open_path
from shapescope.core.utils.errors import make_no_shape_error

OUTPUT_SUFFIXES = (".svg", ".png", ".pdf", ".json")
FIGURE_REMEDY = "add -o FILE.svg, FILE.png or FILE.pdf"
LinearMethodName = Literal["best", "bscp"]


@add_segmentation_options
def run_inspect(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH", help="Images, or directories of images.")],
    *,
    output_name: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE.svg|png|pdf|json|DIR",
            help="Many images need a directory. Without it, the window opens.",
        ),
    ] = None,
    format_lists: Annotated[
        list[str] | None,
        typer.Option(
            "--format",
            metavar="NAME,...",
            help=f"What a directory receives: {', '.join(ExportFormat)}. "
            f"By default {','.join(DEFAULT_FORMATS)}.",
        ),
    ] = None,
    should_omit_label: Annotated[
        bool, typer.Option("--no-label", help="Leave the prediction and the file name out of figures.")
    ] = False,
    model_name: ModelOption = DEFAULT_MODEL,
    method: Annotated[
        LinearMethodName, typer.Option("--method", help="Whose fragments and evidence are shown.")
    ] = "best",
    segmentation_options: SegmentationOptions,
    shape_number: Annotated[
        int | None,
        typer.Option(
            "--shape", min=1, help="Which one, from the largest. By default 1, or all for a directory."
        ),
    ] = None,
    step: Annotated[StepName, typer.Option("--step", help="The view.")] = "layers",
    layer_list: Annotated[
        str | None, typer.Option("--layers", metavar="NAME,...", help="In place of the step's own.")
    ] = None,
    branch_count: Annotated[
        int | None, typer.Option("--branches", min=0, help="How many the skeleton keeps.")
    ] = None,
    vertex_count: Annotated[
        int | None, typer.Option("--vertices", min=3, help="How many curve evolution leaves.")
    ] = None,
    fragment_endpoints: Annotated[
        tuple[int, int] | None, typer.Option("--fragment", metavar="FROM TO", help="Two critical points.")
    ] = None,
    side_number: Annotated[int, typer.Option("--side", min=1, help="Which of the U sides.")] = 1,
    target_class: Annotated[
        str | None, typer.Option("--for", metavar="CLASS", help="The evidence's class.")
    ] = None,
    contrast_class: Annotated[
        str | None, typer.Option("--against", metavar="CLASS", help="Its rival.")
    ] = None,
    comparison_path: Annotated[
        Path | None, typer.Option("--compare", metavar="IMAGE", help="Draw this one beside it.")
    ] = None,
    should_overwrite: OverwriteOption = False,
) -> None:
    """Show every step from a shape to its label.

    Example: shapescope inspect horse.png -o horse.svg --step fragments

    Example: shapescope inspect masks -o results --format pdf,raster,graphml,csv --no-label
    """
    output_path = Path(output_name) if output_name else None
    background_path = segmentation_options.background_path
    formats = parse_formats(format_lists)
    view_options = ViewOptions(
        step=step,
        layer_list=layer_list,
        branch_count=branch_count,
        vertex_count=vertex_count,
        fragment_endpoints=fragment_endpoints,
        side_number=side_number,
        target_class=target_class,
        contrast_class=contrast_class,
        has_label=not should_omit_label,
    )
    is_batch = _is_batch(paths, output_name, has_formats=bool(format_lists))
    _check_figure_options(view_options, output_path, comparison_path, is_batch=is_batch)
    if output_path and not is_batch:
        _check_output_format(output_path)
        check_not_an_input("--output", output_path, (*paths, comparison_path, background_path))
        check_output_path("--output", output_path, OUTPUT_SUFFIXES)
        if not should_overwrite:
            check_replaceable([output_path])
    model = Model.load(model_name)
    segmentation = segmentation_options.override_segmentation(model.settings.segmentation)
    view_options.check_against_model(model)

    if output_path and is_batch:
        options = BatchOptions(
            model=model,
            method=method,
            segmentation=segmentation,
            shape_number=shape_number,
            view_options=view_options,
            formats=formats,
        )
        error_count = run_batch(
            paths, output_path, options, background_path, should_overwrite=should_overwrite
        )
        raise typer.Exit(EXIT_FAILURE if error_count else 0)

    try:
        view_state = create_view_state(paths[0], model, method, segmentation, shape_number or 1)
        view_states = [view_options.configure_view(view_state)]
    except SelectionError as error:
        raise make_usage_error(str(error)) from None
    if comparison_path:
        view_state = create_view_state(comparison_path, model, method, segmentation)
        view_states.append(replace(view_options, fragment_endpoints=None).configure_view(view_state))
    if output_path is None:
        if method != "best":  # the window fits `best` itself
            model.fit_methods(method)
        exit_status = open_window(str(paths[0]), lambda: model, view_states[0])
        raise typer.Exit(exit_status)
    if _is_json_path(output_path):
        save_json(view_states[0].inspection.geometry(branch_count), output_path)
    else:
        view_options.prepare_figures(model, method)
        view_options.export_figure(view_states, output_path)


def create_view_state(
    image_path: Path, model: Model, method: str, segmentation: Segmentation, shape_number: int = 1
) -> InspectViewState:
    """Inspect one shape of an image file. `shape_number` is 1 for the largest."""
    with open_path(image_path) as source:
        frame = source.read()
        if source.is_video or source.frame_count != 1:
            print_error(f"{image_path} has several frames, of which the first is shown.")
    if frame is None:
        raise make_no_shape_error(image_path)
    image = frame.image
    detection = ShapeDetector().detect(image, model.settings, segmentation, path=image_path)
    if detection.segmentation_result.is_polarity_ambiguous:
        print_error(format_polarity_notice(str(image_path)))
    if not detection.shapes:
        raise make_no_shape_error(image_path)
    shape = select_shape(detection.shapes, shape_number, str(image_path))
    return InspectViewState(Inspection(model, shape, method), Crop.from_shape(shape, image), image_path.name)


def _is_json_path(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _is_batch(paths: list[Path], output_name: str | None, *, has_formats: bool) -> bool:
    """Return whether the output is a directory. Raise a usage error if it must be one and is not."""
    has_many_images = len(paths) > 1 or paths[0].is_dir()
    if output_name:
        path = Path(output_name)
        if path.is_dir() or not path.suffix or output_name.endswith(("/", os.sep)):
            return True
        if path.suffix.lower() not in OUTPUT_SUFFIXES:
            return has_many_images or has_formats
    # Of one directory, the window or a file shows the first image.
    if len(paths) > 1 or has_formats:
        raise make_usage_error("Several images, and --format, need an output directory: give -o DIRECTORY.")
    return False


def _check_output_format(output_path: Path) -> None:
    if output_path.suffix.lower() not in OUTPUT_SUFFIXES:
        raise make_usage_error(
            f"--output {output_path} is no kind of file that can be written: "
            f"use {', '.join(OUTPUT_SUFFIXES)}, or end a directory's name with {os.sep}."
        )


def _check_figure_options(
    view_options: ViewOptions, output_path: Path | None, comparison_path: Path | None, *, is_batch: bool
) -> None:
    if comparison_path and (output_path is None or is_batch or _is_json_path(output_path)):
        raise make_usage_error(f"--compare is for a figure of one image: {FIGURE_REMEDY}.")
    if output_path is None and view_options.layer_list is not None:
        raise make_usage_error(f"--layers is for a figure: {FIGURE_REMEDY}.")
    if output_path is None and not view_options.has_label:
        raise make_usage_error(f"--no-label is for a figure: {FIGURE_REMEDY}.")
