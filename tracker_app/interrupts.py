"""Ctrl-C and SIGTERM as an exception that is never lost, so that partial files are removed."""

import _thread
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_RETRY = 0.02  # Seconds.


@contextmanager
def interruptible() -> Iterator[None]:
    """Round a whole command. The handlers stay."""
    report, raised = sys.unraisablehook, False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal raised
        modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
        if not any(name.startswith("llvmlite.binding") for name in modules):
            raised = True
            raise KeyboardInterrupt
        _retry(signal.Signals(number))  # An exception in one of LLVM's callbacks would break the compiler.

    def recover(lost: "sys.UnraisableHookArgs") -> None:
        if lost.exc_type is KeyboardInterrupt:  # Python drops what a destructor raises.
            _retry(signal.SIGTERM)
        else:
            report(lost)

    sys.unraisablehook = recover
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except (Exception, KeyboardInterrupt):
        if raised:  # A library may have made another error of it.
            sys.exit(128 + signal.SIGINT)
        raise


def _retry(number: signal.Signals) -> None:
    timer = threading.Timer(_RETRY, _thread.interrupt_main, [number])
    timer.daemon = True
    timer.start()
