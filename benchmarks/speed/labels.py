"""Python: from an outline to its label."""

from functools import partial

from timing import Bench

from shapescope.core import Model
from shapescope.core.model.model import PRETRAINED_MODELS

LARGE_SAMPLE_COUNT = 50_000


def run_benchmark(bench: Bench) -> None:
    models = {name: Model.load(name) for name in PRETRAINED_MODELS}
    models[f"{len(bench.samples[1::2]):,} samples"] = Model.train(bench.samples[1::2])  # not the timed ones
    for name, model in models.items():
        for method in model.methods:
            model.fit_methods(method)
            bench.time_calls(f"{method}, {name}", partial(model.classify, method=method), bench.decode_shapes)
    if bench.includes_large_inputs:
        bench.time_calls(
            f"fast, {LARGE_SAMPLE_COUNT:,} samples",
            Model.train(bench.augment_samples(LARGE_SAMPLE_COUNT), methods=["fast"]).classify,
            bench.decode_shapes,
        )
