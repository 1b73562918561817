"""Regenerate the images of inspect.md from the synthetic shapes. Run as `python docs/pictures.py`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from shapescope.app.inspect.export import save_figure
from shapescope.app.inspect.renderer import STEPS
from shapescope.app.runtime.qt_application import start_qt_offscreen
from shapescope.app.state.inspect_view_state import Crop, InspectViewState
from shapescope.core import Inspection, Model
from shapescope.core.geometry.outline import trace_shapes
from shapescope.core.geometry.polygon import rasterise_rings
from shapescope.core.sources.synthetic_shapes import generate_figure

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "assets" / "inspect"


def build_view_state(shape_name: str, step: str, *extra_layers: str, **fields: object) -> InspectViewState:
    rings = [ring * 150 + 200 for ring in generate_figure(shape_name)]
    (shape,) = trace_shapes(rasterise_rings(rings, (0, 0, 400, 400)))
    view_state = InspectViewState(
        Inspection(Model.load(), shape),
        Crop.from_shape(shape, None),
        step=step,
        layers=STEPS[step].DEFAULT_LAYERS | set(extra_layers),
    )
    return replace(view_state, **fields)


def main() -> None:
    start_qt_offscreen()
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    figures = {
        "layers": [build_view_state(name, "layers", "distance", "discs") for name in ("fish", "crown")],
        "skeleton": [
            build_view_state("fish", "skeleton", branch_count=2),
            build_view_state("fish", "skeleton", pointer=np.array((150, 200))),
        ],
        "evolution": [build_view_state("cloud", "evolution", vertex_count=count) for count in (None, 5)],
        "fragments": [build_view_state("fish", "fragments")],
        "sides": [build_view_state("crown", "sides", side=3)],
        "neighbours": [build_view_state("moon", "neighbours")],
        "evidence": [build_view_state("crown", "evidence", against="star")],
    }
    for name, view_states in figures.items():
        path = OUTPUT_DIRECTORY / f"{name}.png"
        save_figure(view_states, path, scale=1.25)
        Image.open(path).quantize(256, Image.Quantize.FASTOCTREE).save(path, optimize=True)


if __name__ == "__main__":
    main()
