"""Error messages and progress bars on standard error, and the exit statuses of failures."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from shapescope.core.utils.progress import ProgressCallback, ignore_progress

EXIT_FAILURE = 1
EXIT_USAGE_ERROR = 2
MAX_LISTED_NAMES = 20  # in one message


def escape_unprintable(text: str) -> str:
    """Escape the characters that could move a terminal's cursor or break a line."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def format_name_list(names: list[str]) -> str:
    """Join the first `MAX_LISTED_NAMES` names with commas, and append the count of the others."""
    text = ", ".join(names[:MAX_LISTED_NAMES])
    if len(names) > MAX_LISTED_NAMES:
        text += f" and {len(names) - MAX_LISTED_NAMES} more"
    return text


def print_error(message: str) -> None:
    print(f"shapescope: {escape_unprintable(message)}", file=sys.stderr)


def make_usage_error(message: str) -> typer.Exit:
    """Print `message`, and return the exception that exits with the status of a usage error."""
    print_error(message)
    return typer.Exit(EXIT_USAGE_ERROR)


@contextmanager
def show_progress_bar(*, is_enabled: bool = True) -> Iterator[ProgressCallback]:
    """Yield the callback of a progress bar, which is drawn only if standard error is a terminal."""
    if not (is_enabled and sys.stderr.isatty()):
        yield ignore_progress
        return
    # These imports are slow, and most runs show no bar.
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task_id = bar.add_task("Starting", total=None)

        def update_bar(description: str, completed_count: int, total_count: int) -> None:
            bar.update(task_id, description=description, completed=completed_count, total=total_count)

        yield update_bar
