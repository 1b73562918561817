"""Inspect in bulk: whole processes, on every core."""

from commands import time_command
from timing import Bench

from shapescope.core.sources.files import require_images

FIGURE_COUNT = 200


def run_benchmark(bench: Bench) -> None:
    images = require_images(bench.mask_directory)
    output_options = ("-o", bench.temporary_directory / "skeletons")
    time_command(
        f"rasters, graphs and table of {len(images):,} images",
        1,
        *("inspect", bench.mask_directory, *output_options, "--format", "raster,graphml,csv"),
    )
    subset = images[:FIGURE_COUNT]
    for options in (("png",), ("png", "--no-label"), ("pdf", "--no-label")):
        name = f"{len(subset)} figures, {' '.join(options)}"
        time_command(name, 1, "inspect", *subset, *output_options, "--format", *options)
