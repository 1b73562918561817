"""The `search` command: print the shapes of a directory that are most similar to each query."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from shapescope.app.cli.console import EXIT_FAILURE, print_error, show_progress_bar
from shapescope.app.cli.evaluate_retrieval import NoRerankOption, check_retrieval_settings
from shapescope.app.cli.options import AssignmentsOption, MethodOption
from shapescope.app.cli.search_output import SearchFormat, print_header, print_matches
from shapescope.app.cli.segmentation_options import SegmentationOptions, add_segmentation_options
from shapescope.app.cli.training_data import build_settings, report_omissions
from shapescope.core import Gallery, Segmentation, Settings, ShapescopeError, open_gallery
from shapescope.core.data.dataset_layout import DatasetListing
from shapescope.core.data.datasets import contains_drawings
from shapescope.core.retrieval.channels import DEFAULT_METHOD
from shapescope.core.retrieval.gallery import DEFAULT_MATCH_COUNT, decode_shape
from shapescope.core.retrieval.listing import MaskReading, list_entries, read_masks


@add_segmentation_options
def run_search(
    query_paths: Annotated[
        list[str], typer.Argument(metavar="QUERY", help="Images, folders of images, or annotations.")
    ],
    *,
    gallery_path: Annotated[
        str,
        typer.Option(
            "--in", metavar="DIRECTORY", help="A folder of images, or annotations. It needs no labels."
        ),
    ],
    match_count: Annotated[
        int, typer.Option("--top", min=1, help="How many matches to print for each query.")
    ] = DEFAULT_MATCH_COUNT,
    method: MethodOption = DEFAULT_METHOD,
    is_rerank_disabled: NoRerankOption = False,
    output_format: Annotated[
        SearchFormat, typer.Option("--format", help="How the matches are printed.")
    ] = SearchFormat.TABLE,
    segmentation_options: SegmentationOptions,
    assignments: AssignmentsOption = None,
) -> None:
    """Find the most similar shapes in a folder, best first.

    Example: shapescope search part.png --in catalogue --top 5
    """
    settings, segmentation = build_settings(
        segmentation_options, assignments, is_upright=False, is_sized=False
    )
    check_retrieval_settings(settings)
    listings = _list_queries(query_paths)
    if not listings:  # before the gallery, whose index may take minutes
        raise typer.Exit(EXIT_FAILURE)
    fill_outlines = _get_fill_assignment(settings, assignments)
    with show_progress_bar() as progress:
        gallery = open_gallery(
            gallery_path, method, settings, progress, segmentation, fill_outlines=fill_outlines
        )
    report_omissions(gallery.omissions)
    for message in filter(None, [*gallery.problems, gallery.cache_error]):
        print_error(message)

    has_failed = bool(gallery.problems) or len(listings) < len(query_paths)
    query_names = [entry.name for _, listing in listings for entry in listing.entries]
    print_header(output_format, [*query_names, *gallery.sources])
    for typed_path, listing in listings:
        is_in_gallery = Path(typed_path).resolve().is_relative_to(Path(gallery_path).resolve())
        may_be_drawing = fill_outlines is None and not is_in_gallery
        reading = _read_queries(listing, gallery, segmentation, may_be_drawing=may_be_drawing)
        has_failed |= bool(listing.problems or reading.problems)
        for query in reading.masks:
            matches = gallery.search(decode_shape(query.png), match_count, rerank=not is_rerank_disabled)
            matches = [
                replace(match, source=_restore_prefix(match.source, gallery_path)) for match in matches
            ]
            print_matches(output_format, _restore_prefix(query.source, typed_path), matches)
    raise typer.Exit(EXIT_FAILURE if has_failed else 0)


def _list_queries(typed_paths: list[str]) -> list[tuple[str, DatasetListing]]:
    """Pair each path with its listing. Report and skip those that have none."""
    listings = []
    for typed_path in typed_paths:
        try:
            listings.append((typed_path, list_entries(Path(typed_path))))
        except ShapescopeError as error:
            print_error(str(error))
    return listings


def _get_fill_assignment(settings: Settings, assignments: list[str] | None) -> bool | None:
    """Return the value that --set gives `fill_outlines`, or None if it gives none."""
    inverted = replace(settings, fill_outlines=not settings.fill_outlines)
    return settings.fill_outlines if inverted.with_assignments(assignments or ()) == settings else None


def _read_queries(
    listing: DatasetListing, gallery: Gallery, segmentation: Segmentation, *, may_be_drawing: bool
) -> MaskReading:
    """Read queries with the gallery's settings, but fill a pen sketch. Report what gives no shape."""
    settings = gallery.settings
    if may_be_drawing and not settings.fill_outlines:
        settings = replace(settings, fill_outlines=contains_drawings(listing.entries, settings, segmentation))
    with show_progress_bar(is_enabled=len(listing.entries) > 1) as progress:
        reading = read_masks(listing.entries, settings, segmentation, progress)
    report_omissions([*listing.omissions, *reading.omissions])
    for problem in (*listing.problems, *reading.problems):
        print_error(problem)
    return reading


def _restore_prefix(name: str, typed_path: str) -> str:
    """Make `name`, which is at or below `Path(typed_path)`, start with `typed_path` as it was typed."""
    normalised = str(Path(typed_path))
    if name == normalised:
        return typed_path
    if name.startswith(normalised + os.sep):
        return os.path.join(typed_path, name.removeprefix(normalised + os.sep))  # noqa: PTH118
    return name
