"""Lets a thread that waits for an answer read it, which saves two thread switches."""

import select
import time

from .._net.connection import Connection
from .._net.poller import Poller
from .._protocol.client_session import ClientSession, Operation
from .held_signals import uninterrupted

# A caller reads for this long, and then leaves the socket to the I/O thread and sleeps.
_READ_SECONDS = 0.005
# The I/O thread also reads again once no caller has for this long.
_IDLE_SECONDS = 0.01


class CallerReads:
    """While operations are quick and follow each other closely, the I/O thread does not read.

    One caller reads at a time, for the others too. If the I/O thread starts again meanwhile and
    takes that caller's answer, the caller finds it once its few milliseconds are over.
    """

    def __init__(self, connection: Connection[ClientSession], fd: int) -> None:
        self._connection = connection
        readable = select.poll()
        readable.register(fd, select.POLLIN)
        self._poller = Poller(lambda seconds, _: readable.poll(1000 * seconds))
        self._has_reader = self._is_checking = False
        self._reads = 0

    def claim(self) -> bool:
        """Returns whether the caller must `read`. It needs the connection's lock."""
        if self._connection.loop_reads or self._has_reader:
            return False
        self._has_reader = True
        self._reads += 1
        return True

    def read(self, operation: Operation) -> None:
        """Reads until the operation is done, or for a few milliseconds."""
        connection = self._connection
        end = time.monotonic() + _READ_SECONDS
        try:
            while not operation.is_done and self._poller.wait(_READ_SECONDS):
                connection.act(connection.read)
                if time.monotonic() > end:
                    return
        finally:
            self._has_reader = False
            if not connection.session.is_idle:
                connection.act(self._return_to_loop)

    def offer(self) -> None:
        """Leaves the reading to the next caller, if no operation is open."""
        if self._connection.loop_reads and self._connection.session.is_idle:
            uninterrupted(self._connection.act, self._take_from_loop)

    def _take_from_loop(self) -> None:
        connection = self._connection
        if connection.loop_reads and connection.session.is_idle and not self._has_reader:
            connection.loop_reads = False
            if not self._is_checking:
                self._is_checking = True
                connection.loop.post(lambda: self._check(None))

    def _return_to_loop(self) -> None:
        self._connection.loop_reads = True

    def _check(self, reads_before: int | None) -> None:
        reads = self._reads
        if reads == reads_before:
            self._connection.act(self._stop_checking)
        else:
            self._connection.loop.call_later(_IDLE_SECONDS, lambda: self._check(reads))

    def _stop_checking(self) -> None:
        self._is_checking = False
        self._return_to_loop()
