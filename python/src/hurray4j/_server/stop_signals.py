"""Reports SIGTERM and SIGINT to another thread, whatever the main thread is doing."""

import contextlib
import os
import signal
import socket
import struct
import threading
import time

from .._memory.forks import FORKS

_NUMBERS = signal.SIGTERM, signal.SIGINT
_CREDENTIALS = struct.Struct("iII")  # The process, the user and the group.
# Besides the numbers of signals, the socket carries these.
_HANDLED, _CANCELLED = 0xFE, 0xFF


class Interrupted(SystemExit):
    """Unwinds the method that is running on the main thread when its server is aborted."""


class StopSignals:
    """The main thread enters and leaves it. A forked child handles the signals as it would have.

    Python runs a handler only between the main thread's bytecodes, which may be minutes apart in
    a method. The wake-up descriptor is written at once, but another library may replace it. So
    signals are counted both ways.
    """

    def __init__(self) -> None:
        self._process = os.getpid()
        self._reader, self._writer = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._reader.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        self._writer.setblocking(False)
        self._raised = self._handled = 0
        self._handlers_before = {n: signal.getsignal(n) or signal.SIG_DFL for n in _NUMBERS}
        self._descriptor_before: int | None = None
        self._interrupts = False
        self.is_cancelled = False

    def __enter__(self) -> "StopSignals":
        for number in _NUMBERS:
            signal.signal(number, self._on_signal)
        self._descriptor_before = signal.set_wakeup_fd(
            self._writer.fileno(), warn_on_full_buffer=False
        )
        FORKS.register(self)
        return self

    def __exit__(self, *exception: object) -> None:
        # In a forked child a signal's handler may enter this again, and must then do all of it.
        if (descriptor := self._descriptor_before) is not None:
            signal.set_wakeup_fd(descriptor)
            for number, handler in self._handlers_before.items():
                signal.signal(number, handler)
            self._descriptor_before = None
            self._reader.close()
            self._writer.close()

    def before_fork(self) -> None:
        pass

    def after_fork_in_child(self) -> None:
        self.__exit__()

    def wait(self, count: int, timeout: float | None) -> bool:
        """Returns whether `count` signals have come, unless it times out or is cancelled first."""
        started = time.monotonic()
        with contextlib.suppress(TimeoutError, BlockingIOError):
            while max(self._raised, self._handled) < count and not self.is_cancelled:
                # Every signal that has a handler wakes us, a profiler's too.
                self._reader.settimeout(timeout and max(0, started + timeout - time.monotonic()))
                data, extras, _, _ = self._reader.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
                # A child that is terminated as it starts still has our wake-up descriptor.
                if _CREDENTIALS.unpack(extras[0][2])[0] == self._process:
                    self._raised += data[0] in _NUMBERS
        return max(self._raised, self._handled) >= count

    def cancel(self) -> None:
        """Ends every wait, and interrupts nothing more."""
        self.is_cancelled = True
        self._send(_CANCELLED)

    def interrupt_main_thread(self) -> None:
        """Raises Interrupted in the main thread, at its next bytecode or out of a system call."""
        self._interrupts = True
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    def _on_signal(self, number: int, frame: object) -> None:
        if os.getpid() != self._process:
            self.__exit__()
            signal.raise_signal(number)
        elif self._interrupts and not self.is_cancelled:
            self._interrupts = False
            raise Interrupted
        else:
            self._handled += 1
            self._send(_HANDLED)

    def _send(self, message: int) -> None:
        with contextlib.suppress(OSError):  # It is full of wake-ups, or closed in a forked child.
            self._writer.send(bytes([message]))
