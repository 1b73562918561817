"""Emission of psygnal signals with Qt's handling of observers' exceptions."""

import sys

from psygnal import EmitLoopError, SignalInstance


def notify_observers(signal: SignalInstance, *arguments: object) -> None:
    """Emit `signal`, and pass an observer's exception to `sys.excepthook`, as Qt does.

    psygnal raises it in the emitter, where it would interrupt a state transition.
    """
    try:
        signal.emit(*arguments)
    except EmitLoopError as error:
        sys.excepthook(type(error), error, error.__traceback__)
