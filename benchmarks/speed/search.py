"""Python: from an outline to its most similar shapes."""

import time
from functools import partial

from timing import Bench, print_row

from shapescope.core import Gallery

LARGE_SHAPE_COUNT = 50_000


def run_benchmark(bench: Bench) -> None:
    collections = [bench.samples]
    if bench.includes_large_inputs:
        collections.append(bench.augment_samples(LARGE_SHAPE_COUNT))
    for samples in collections:
        for method in ("fast", "best"):
            name = f"{method}, {len(samples):,} shapes"
            start_time = time.perf_counter()
            gallery = Gallery.from_samples(samples, method)
            print_row(f"{name}, indexing", f"{time.perf_counter() - start_time:8.1f} s")
            bench.time_calls(f"{name}, a query", gallery.search, bench.decode_shapes)
            bench.time_calls(
                "  without re-ranking", partial(gallery.search, rerank=False), bench.decode_shapes
            )
