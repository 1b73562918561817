"""A batch of `inspect`: export many images in parallel, and collect their branches in one table."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import BinaryIO

from shapescope.app.cli.console import format_name_list, make_usage_error, print_error, show_progress_bar
from shapescope.app.cli.inspect_export import BatchOptions, export_file
from shapescope.app.cli.inspect_plan import (
    BRANCH_TABLE_NAME,
    FIGURE_FORMATS,
    BatchInput,
    ExportFormat,
    OutputDirectory,
    plan_inputs,
)
from shapescope.app.cli.output_checks import check_not_an_input, check_replaceable
from shapescope.app.cli.process_pool import map_in_processes
from shapescope.core.inspection.skeleton_graph import BRANCH_TABLE_COLUMNS
from shapescope.core.io.atomic import write_atomically
from shapescope.core.io.writers import create_directory
from shapescope.core.sinks.csv import BYTE_ORDER_MARK, format_csv_row

MIN_FIGURES_PER_PROCESS = 25  # painting is slow and holds the GIL, so fewer images amortise a process


def run_batch(
    paths: Sequence[Path],
    output_path: Path,
    options: BatchOptions,
    background_path: Path | None,
    *,
    should_overwrite: bool,
) -> int:
    """Export the images in `paths`. Report and skip those that fail, and return the count of errors."""
    if output_path.exists() and not output_path.is_dir():
        raise make_usage_error(f"--output {output_path} is a file: choose a directory.")
    inputs, error_messages = plan_inputs(paths, output_path)
    if not inputs:
        for message in error_messages or ["All of the images are earlier outputs: choose another --output."]:
            print_error(message)
        return 1
    input_paths = [*(Path(batch_input.name) for batch_input in inputs), *filter(None, [background_path])]
    table_path = output_path / BRANCH_TABLE_NAME if ExportFormat.CSV in options.formats else None
    if table_path:
        check_not_an_input("--output", table_path, input_paths)
        if not should_overwrite:
            check_replaceable([table_path])
    _prepare_model(options)
    create_directory(output_path)
    for message in error_messages:
        print_error(message)
    directory = OutputDirectory(output_path, input_paths, should_overwrite=should_overwrite)
    with _open_table(table_path, inputs) as table_file:
        return len(error_messages) + _export_inputs(inputs, options, directory, table_file)


def _prepare_model(options: BatchOptions) -> None:
    """Fit the classifiers that the outputs need, so that the workers do not each fit them."""
    if options.formats & FIGURE_FORMATS:
        options.view_options.prepare_figures(options.model, options.method)
    if options.method == "bscp" and options.formats & {*FIGURE_FORMATS, ExportFormat.JSON}:
        options.model.fit_methods(options.method)  # its codebook defines the fragments


@contextmanager
def _open_table(path: Path | None, inputs: Sequence[BatchInput]) -> Iterator[BinaryIO | None]:
    """Yield the branch table after its header, which has a byte order mark where `CsvSink` writes one."""
    if path is None:
        yield None
        return
    prefix = "" if all(batch_input.name.isascii() for batch_input in inputs) else BYTE_ORDER_MARK
    with write_atomically(path) as file:
        file.write((prefix + format_csv_row(BRANCH_TABLE_COLUMNS)).encode())
        yield file


def _export_inputs(
    inputs: Sequence[BatchInput],
    options: BatchOptions,
    directory: OutputDirectory,
    table_file: BinaryIO | None,
) -> int:
    """Export `inputs`, print their messages and a summary, and return the count of errors."""
    export = partial(export_file, options=options, directory=directory)
    min_item_count = MIN_FIGURES_PER_PROCESS if options.formats & FIGURE_FORMATS else None
    error_count = shape_count = exported_count = 0
    names_with_omissions = []
    with (
        show_progress_bar() as progress,
        closing(map_in_processes("Inspecting", export, inputs, progress, min_item_count)) as reports,
    ):
        for batch_input, report in zip(inputs, reports, strict=True):
            for message in (*report.notices, *report.error_messages):
                print_error(message)
            if table_file:
                table_file.write("".join(report.table_rows).encode(errors="backslashreplace"))
            if report.omitted_count:
                names_with_omissions.append(batch_input.name)
            error_count += len(report.error_messages)
            shape_count += report.shape_count
            exported_count += report.shape_count > 0
    if names_with_omissions:
        print_error(
            f"The smallest components were left out of {format_name_list(names_with_omissions)}: "
            "--least-size sets the minimum area."
        )
    print(f"Images: {exported_count:,} of {len(inputs):,}. Shapes: {shape_count:,}. Output: {directory.path}")
    return error_count
