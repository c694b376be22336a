"""Serves pings, cancellations and new connections while the loop's thread is in a long method."""

import queue
import threading

from .._net.loop import Loop

# A method that has run for one of these, or at most two, loses the loop to the standby thread.
_CHECK_SECONDS = 0.01
# After this many checks with no call, the thread sleeps until the next call.
_IDLE_CHECKS = 10


class Standby:
    """A thread that runs the loop in place of its owner, the method thread.

    Whichever of the two holds the baton may run the loop. The owner has it at the start.
    """

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._baton = threading.Lock()
        self._baton.acquire()
        # True asks for the loop to be taken at once, and False for checks to begin.
        self._wake_ups: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._offers = 0
        self._is_checking = self._is_loop_wanted = self._is_stopped = False
        self._thread = threading.Thread(target=self._run, name="hurray4j-io", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def offer_loop(self, at_once: bool) -> None:
        """Puts the baton down. The standby thread takes it `at_once`, or if it is left for long."""
        self._offers += 1
        self._baton.release()
        if at_once or not self._is_checking:
            self._is_checking = True
            self._wake_ups.put(at_once)

    def try_to_take_loop_back(self) -> bool:
        return self._baton.acquire(False)

    def take_loop_back(self) -> None:
        self._is_loop_wanted = True
        self._loop.wake()
        self._baton.acquire()
        self._is_loop_wanted = False

    def stop(self) -> None:
        self._is_stopped = True
        self._wake_ups.put(False)

    def dismiss(self) -> None:
        """Ends the thread, which leaves the loop to the caller for good."""
        self._is_loop_wanted = True
        self._loop.wake()
        self.stop()
        self.join()

    def join(self) -> None:
        thread = self._thread
        if self._is_stopped and thread.is_alive() and thread is not threading.current_thread():
            thread.join()

    def _run(self) -> None:
        idle_checks = _IDLE_CHECKS
        while not self._is_stopped:
            offers, is_asleep = self._offers, idle_checks >= _IDLE_CHECKS
            if is_asleep:
                self._is_checking = False
                # An offer made since the last check may have seen us as still checking.
                is_asleep = self._baton.locked()
            try:
                is_due = self._wake_ups.get(timeout=None if is_asleep else _CHECK_SECONDS)
                idle_checks = 0
            except queue.Empty:
                is_due = offers == self._offers
                idle_checks = idle_checks + 1 if is_due else 0
            if is_due and not self._is_loop_wanted and self._baton.acquire(False):
                idle_checks = 0
                self._run_loop()

    def _run_loop(self) -> None:
        try:
            while not (self._is_loop_wanted or self._loop.has_ended):
                self._loop.turn()
        finally:
            self._baton.release()
