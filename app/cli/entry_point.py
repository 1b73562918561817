"""Start-up and shutdown of the `shapescope` process: signal handling and exit statuses."""

import errno
import os
import signal
import sys
from contextlib import suppress

from shapescope.app.runtime import gc_tuning
from shapescope.app.runtime.termination import SIGNAL_EXIT_OFFSET, list_termination_signals

EXIT_BROKEN_PIPE = 141  # 128 + SIGPIPE, which Windows does not define


class _TerminationRequest(KeyboardInterrupt):
    """Raised for a termination signal, so that a command closes its files as it does after Ctrl-C."""

    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


def run_program() -> None:
    """Run the command line, and terminate the process with its exit status."""
    exit_status = 0
    gc_tuning.defer_gc()
    try:
        _run_command()
    except SystemExit as system_exit:
        exit_status = _find_signal_status(system_exit) or int(system_exit.code or 0)
    except OSError as error:
        exit_status = _report_system_error(error)
    except BaseException as error:
        exit_status = _find_signal_status(error)
        if not exit_status:
            raise
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError as error:
        exit_status = exit_status or _report_system_error(error)
    # Every file is closed. The interpreter's shutdown is slow, and a thread may be blocked in a driver.
    os._exit(exit_status)


def _run_command() -> None:
    # A KeyboardInterrupt during an import would abort the process with a traceback, or be lost.
    previous_handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    if sys.argv[1:] == ["--version"]:
        from importlib.metadata import version

        print(f"Shapescope {version('shapescope')}")
        return
    from shapescope.app.cli.main import main

    signal.signal(signal.SIGINT, previous_handler)
    for signal_number in list_termination_signals():
        signal.signal(signal_number, _raise_termination_request)
    main()


def _raise_termination_request(signal_number: int, _frame: object) -> None:
    # `timeout` and a closing terminal send their signal twice, which must not interrupt the clean-up.
    signal.signal(signal_number, lambda *_: None)
    raise _TerminationRequest(signal_number)


def _find_signal_status(error: BaseException | None) -> int:
    """Return the exit status for the signal that caused `error`, or 0 if none did.

    The exception chain is searched, since Typer and compiled code such as Numba's wrap a KeyboardInterrupt.
    """
    match error:
        case None:
            return 0
        case _TerminationRequest():
            return SIGNAL_EXIT_OFFSET + error.signal_number
        case KeyboardInterrupt():
            return SIGNAL_EXIT_OFFSET + signal.SIGINT
        case _:
            return _find_signal_status(error.__cause__ or error.__context__)


def _report_system_error(error: OSError) -> int:
    """Print `error`, such as a full disk, unless it is a closed pipe. Return the exit status."""
    if _is_closed_pipe(error):
        return EXIT_BROKEN_PIPE
    with suppress(OSError):  # standard error may be on the same disk
        print(f"shapescope: Stopped by the system: {error}.", file=sys.stderr)
    return 1


def _is_closed_pipe(error: OSError) -> bool:
    if isinstance(error, BrokenPipeError):
        return True
    # Windows reports a write to a closed pipe as an invalid argument.
    return sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None
