"""Time every feature through each interface.

    python benchmarks/speed SHAPES VIDEO [--peer FILE.onnx]

docs/performance.md explains the rows. The parts that open the window need a display, and those that
read a process's memory need Linux.
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

from shapescope import app  # noqa: F401 - first, so that the libraries keep to one thread

# isort: split
from timing import Bench, use_temporary_home

# Modules with a `run_benchmark(bench)`.
PARTS = (
    "labels",
    "appearance",
    "kernels",
    "frames",
    "outputs",
    "search",
    "commands",
    "annotation_files",
    "startup",
    "playback",
    "live_tables",
    "draw_workspace",
    "teach_workspace",
    "inspect_workspace",
    "inspect_batch",
    "measuring",  # last, since it starts Qt offscreen unless a window has started it
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", type=Path, help="a directory of masks for each class")
    parser.add_argument("video", type=Path, help="objects on a plain background")
    parser.add_argument("--photos", type=Path, help="photographs of one object each, for whole frames")
    parser.add_argument("--peer", type=Path, help="an ONNX network to time beside the product")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--large", action="store_true", help="also ten times the default sizes or more: slow")
    arguments = parser.parse_args()
    sys.path.append(str(Path(__file__).parents[2] / "tests"))  # for the reference implementations
    with use_temporary_home() as directory:
        bench = Bench(
            arguments.shapes, arguments.video, arguments.photos, arguments.peer, arguments.large, directory
        )
        for part in arguments.only:
            module = import_module(part)
            print(f"\n{module.__doc__.splitlines()[0]}", flush=True)
            module.run_benchmark(bench)


if __name__ == "__main__":
    main()
