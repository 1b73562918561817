"""Conversion of exceptions to messages for the user, with a log file for the unexpected ones."""

import logging
from logging.handlers import RotatingFileHandler
from pathlib import Path

from platformdirs import user_log_path

from shapescope.core import ShapescopeError

MAX_LOG_BYTES = 1_000_000


def get_log_path() -> Path:
    return user_log_path("shapescope") / "errors.log"


def report_error(error: BaseException) -> str:
    """Return the message to show for `error`, and log its traceback unless it is a `ShapescopeError`."""
    error = _unwrap_observer_error(error)
    if isinstance(error, ShapescopeError):
        return str(error)
    message = f"Something went wrong ({type(error).__name__}: {error})."
    logger = logging.Logger("shapescope")
    try:
        logger.addHandler(_open_log_file())
    except OSError:
        pass  # a logger without handlers writes to standard error
    else:
        message += f" The details are in {get_log_path()}."
    logger.error("Unexpected error", exc_info=error)
    for handler in logger.handlers:
        handler.close()
    return message


def _unwrap_observer_error(error: BaseException) -> BaseException:
    """Remove psygnal's wrapper, which has a multi-line message, from an observer's exception."""
    from psygnal import EmitLoopError  # late, because only the window uses psygnal

    if isinstance(error, EmitLoopError) and error.__cause__:
        return error.__cause__
    return error


def _open_log_file() -> logging.Handler:
    path = get_log_path()
    path.parent.mkdir(parents=True, exist_ok=True)
    handler = RotatingFileHandler(
        path, maxBytes=MAX_LOG_BYTES, backupCount=1, encoding="utf-8", errors="replace"
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(threadName)s %(message)s"))
    return handler
