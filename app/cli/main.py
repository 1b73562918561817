"""The table of commands, and the dispatch of the command line to one of them."""

import glob
import io
import sys
from collections.abc import Callable

import typer

from shapescope.app.cli.classify import run_classify
from shapescope.app.cli.console import EXIT_FAILURE, print_error
from shapescope.app.cli.doctor import run_doctor
from shapescope.app.cli.evaluate import run_evaluate
from shapescope.app.cli.inspect import run_inspect
from shapescope.app.cli.search import run_search
from shapescope.app.cli.train import run_train
from shapescope.app.cli.window import run_window
from shapescope.core import ShapescopeError

# Each function's docstring is the --help text of its command.
COMMANDS: dict[str, Callable[..., None]] = {
    "window": run_window,
    "classify": run_classify,
    "train": run_train,
    "evaluate": run_evaluate,
    "search": run_search,
    "inspect": run_inspect,
    "doctor": run_doctor,
}
DEFAULT_COMMAND = "window"
HELP_OPTIONS = ["-h", "--help"]


def main(arguments: list[str] | None = None) -> None:
    """Run the command in `arguments`, by default `sys.argv[1:]`, and raise `SystemExit` with its status."""
    if arguments is None:
        arguments = sys.argv[1:]
    if sys.platform == "win32":  # its shells pass wildcards on unexpanded
        arguments = [match for argument in arguments for match in _expand_wildcards(argument)]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if not arguments or arguments[0] not in {*COMMANDS, *HELP_OPTIONS}:
        arguments = [DEFAULT_COMMAND, *arguments]
    application = _create_typer_application()
    try:
        application(arguments, prog_name="shapescope")
    except ShapescopeError as error:
        print_error(str(error))
        sys.exit(EXIT_FAILURE)


def _expand_wildcards(argument: str) -> list[str]:
    """Return the paths that match `*` and `?` in `argument`, or `argument` itself if none does.

    Typer's expansion would also interpret brackets, and so open photo1.jpg when given photo[1].jpg.
    """
    if "*" not in argument and "?" not in argument:
        return [argument]
    pattern = argument.replace("[", "[[]")
    return sorted(glob.glob(pattern, recursive=True)) or [argument]  # noqa: PTH207 - it may be absolute


def _create_typer_application() -> typer.Typer:
    application = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": HELP_OPTIONS},
        help="Show it a shape, and see what it is and why.\n\n`shapescope [SOURCE]` opens the window.",
        epilog="Each command has its own --help, with an example. `shapescope --version` prints the version.",
    )
    for name, command in COMMANDS.items():
        application.command(name)(command)
    return application
