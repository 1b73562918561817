"""Declarations of the options and arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from shapescope.core.methods.registry import Method
from shapescope.core.model.model import PRETRAINED_MODELS
from shapescope.core.model.serialisation import SUFFIX

DEFAULT_MODEL = PRETRAINED_MODELS[0]

ModelOption = Annotated[
    str, typer.Option("--model", help=f"A {SUFFIX} file, or {', '.join(PRETRAINED_MODELS)}.")
]
MethodOption = Annotated[Method, typer.Option("--method", help="How shapes are described and compared.")]
AssignmentsOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a setting, such as sides=12.")
]
UprightOption = Annotated[
    bool, typer.Option("--upright", help="Orientation matters: up or down, left or right.")
]
SizedOption = Annotated[
    bool,
    typer.Option("--sized", help="Size matters: in millimetres with a scale, or else against the frame."),
]
ScaleOption = Annotated[
    float | None,
    typer.Option("--scale", metavar="MM_PER_PIXEL", help="The images' scale, where no mat is in view."),
]
AppearanceOption = Annotated[
    bool,
    typer.Option(
        "--appearance", help="Colour and texture matter. The model stores each sample's masked crop."
    ),
]
OverwriteOption = Annotated[
    bool, typer.Option("--overwrite", help="Also replace files that cannot be made again. Never an input.")
]
DatasetArgument = Annotated[
    Path,
    typer.Argument(
        metavar="folder",
        help="Holds a folder for each class, files like apple-1.png, or annotations. Or a COCO or YOLO file.",
    ),
]
