"""The `window` command, which runs when no command is named."""

from typing import Annotated

import typer

from shapescope.app.cli.options import DEFAULT_MODEL, ModelOption
from shapescope.app.window.startup import open_window
from shapescope.core import Model


def run_window(
    source_text: Annotated[
        str | None,
        typer.Argument(metavar="source", help="A camera number, stream URL, video, image or folder."),
    ] = None,
    model_name: ModelOption = DEFAULT_MODEL,
) -> None:
    """Open the window (the default command).

    Example: shapescope clip.mp4 --model hands
    """
    exit_status = open_window(source_text, lambda: Model.load(model_name))
    raise typer.Exit(exit_status)
