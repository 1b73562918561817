"""The command line: whole processes, on every core."""

import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from PIL import Image
from timing import Bench, print_row

from shapescope.core.sources.files import open_path, require_images


def run_benchmark(bench: Bench) -> None:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an install has its bytecode
    images = require_images(bench.mask_directory)
    model = bench.temporary_directory / "trained.shapescope"
    with open_path(bench.video_path) as source:
        frame_count = source.frame_count
    time_command("filling the caches", 1, "classify", images[0], "--method", "best")
    time_command("--help", 9, "--help")
    time_command("classify one image", 9, "classify", images[0])
    time_command(f"classify {len(images):,} images", 5, "classify", bench.mask_directory, "--format", "jsonl")
    time_command("  with best", 1, "classify", bench.mask_directory, "--format", "jsonl", "--method", "best")
    time_command("  ten times as many", 1, "classify", *[bench.mask_directory] * 10, "--format", "jsonl")
    time_command(
        f"classify the video's {frame_count:,} frames", 1, "classify", bench.video_path, "--format", "jsonl"
    )
    time_command(
        "  with --overlay",
        1,
        "classify",
        bench.video_path,
        "--overlay",
        bench.temporary_directory / "overlays",
    )
    time_command(
        "inspect to SVG", 3, "inspect", images[0], "-o", bench.temporary_directory / "inspection.svg"
    )
    time_command("evaluate, ten halves", 1, "evaluate", bench.mask_directory)
    time_command(f"train on {len(images):,} images", 1, "train", bench.mask_directory, "-o", model)
    if bench.includes_large_inputs:
        output_directory = bench.temporary_directory / "larger"
        write_rotated_copies(bench, output_directory)
        time_command("  ten times as many", 1, "train", output_directory, "-o", model)


def time_command(name: str, repeat_count: int, *arguments: str | Path) -> None:
    seconds = []
    for _ in range(repeat_count):
        start = time.perf_counter()
        status = subprocess.call([shutil.which("shapescope"), *arguments], stdout=subprocess.DEVNULL)

        seconds.append(time.perf_counter() - start)
    failure_note = ", but it failed" if status else ""
    print_row(name, f"{statistics.median(seconds):8.2f} s{failure_note}")


def write_rotated_copies(bench: Bench, output_directory: Path) -> None:
    for index, sample in enumerate(bench.samples):
        (output_directory / sample.label).mkdir(parents=True, exist_ok=True)
        mask = Image.fromarray(sample.decode_shape().mask(margin=2))
        for degrees in range(0, 360, 36):
            mask.rotate(degrees, expand=True).save(output_directory / sample.label / f"{index}-{degrees}.png")
