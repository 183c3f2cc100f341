"""Keep a Ctrl-C that lands in a finalizer. Python would print it with a traceback, and go on."""

import os
import signal
import sys
import threading
from contextlib import suppress

_PAUSE = 0.05  # sent at once, the signal would land in the hook, and be dropped again


def _resend(dropped: "sys.UnraisableHookArgs") -> None:
    if not issubclass(dropped.exc_type, KeyboardInterrupt):
        sys.__unraisablehook__(dropped)
        return
    number = signal.SIGTERM if signal.getsignal(signal.SIGINT) == signal.SIG_IGN else signal.SIGINT
    timer = threading.Timer(_PAUSE, os.kill, (os.getpid(), number))
    timer.daemon = True
    with suppress(RuntimeError):  # no thread starts in a process that is already exiting
        timer.start()


def keep_interrupts() -> None:
    sys.unraisablehook = _resend
