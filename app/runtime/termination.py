"""The signals by which the system asks a process to end, and their exit statuses."""

import signal
import sys

SIGNAL_EXIT_OFFSET = 128  # a shell reports a fatal signal as this plus its number


def list_termination_signals() -> list[signal.Signals]:
    """List SIGTERM and SIGHUP, which a closed terminal sends, unless they are ignored, as under `nohup`."""
    signals = [signal.SIGTERM]
    if sys.platform != "win32":
        signals.append(signal.SIGHUP)
    return [signal_number for signal_number in signals if signal.getsignal(signal_number) != signal.SIG_IGN]
