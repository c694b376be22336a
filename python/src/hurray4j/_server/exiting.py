"""Lets the process exit plainly while a method is still running.

The interpreter ends a daemon thread wherever it next asks for the GIL. In C++ code, such as
PyTorch's, that aborts the process. So a method is first unwound, with SystemExit.
"""

import ctypes
import logging
import os
import sys
import threading
import time
import traceback
from typing import NoReturn

from .._net.connection import DRAIN_SECONDS

_RETRY_SECONDS = 0.05
# A thread that has used no CPU for this long is blocked, and the interpreter may leave it so.
_BLOCKED_SECONDS = 0.5

log = logging.getLogger("hurray4j")


def unwind(thread: threading.Thread) -> None:
    """Raises SystemExit in a thread, and returns once that has ended or is blocked."""
    started = last_busy = time.monotonic()
    used = _cpu_ticks(thread)
    while thread.is_alive() and time.monotonic() - last_busy < _BLOCKED_SECONDS:
        if time.monotonic() - started > DRAIN_SECONDS:
            exit_at_once(status=1 if hasattr(sys, "last_value") else 0)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(
            ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit)
        )
        thread.join(_RETRY_SECONDS)
        if used != (used := _cpu_ticks(thread)):
            last_busy = time.monotonic()


def exit_at_once(status: int) -> NoReturn:
    log.warning("a method cannot be interrupted, so the process exits without cleaning up")
    _flush_and_exit(status)


def exit_forked_child(failure: BaseException | None) -> NoReturn:
    """Ends a child that has left the method which forked it, as `multiprocessing` ends its own.

    What lies beyond the method is its parent's: the waiting calls, and the event loops.
    """
    status = 1
    try:
        code = failure.code if isinstance(failure, SystemExit) else failure
        if code is None or isinstance(code, int):
            status = code or 0
        elif code is failure:
            traceback.print_exc()
        else:
            print(code, file=sys.stderr)
    finally:
        _flush_and_exit(status)


def _flush_and_exit(status: int) -> NoReturn:
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)


def _cpu_ticks(thread: threading.Thread) -> int:
    """Returns a number that changes while the thread runs, or is waiting for a CPU."""
    try:
        with open(f"/proc/self/task/{thread.native_id}/stat", "rb") as stat:
            state, *fields = stat.read().rpartition(b")")[2].split()
    except (OSError, ValueError):
        return 0  # It has ended.
    return time.monotonic_ns() if state == b"R" else int(fields[10]) + int(fields[11])
