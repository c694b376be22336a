"""Lets the I/O thread run a short task itself, which saves waking another thread for it."""

import queue
import threading
import time
from collections.abc import Callable

# A task that has run for one of these, or at most two, loses the loop to the standby thread.
_CHECK_SECONDS = 0.005


class Standby:
    """A thread that watches the I/O thread's tasks, and calls `take_over` if one takes long.

    It sleeps while there are no tasks. Only the I/O thread calls the methods.
    """

    def __init__(self, take_over: Callable[[], None]) -> None:
        self._take_over = take_over
        self._wake_ups: queue.SimpleQueue[bool] = queue.SimpleQueue()
        self._exists = self._is_watching = False
        self._tasks_begun = 0
        # It has one item during a task. Whichever thread removes that is the I/O thread.
        self._baton: list[object] = []

    @property
    def is_in_task(self) -> bool:
        return bool(self._baton)

    def prepare(self) -> bool:
        """Returns whether `run` may be called, which it may not if no thread can be started."""
        if not self._exists:
            try:
                threading.Thread(target=self._watch, name="hurray4j-io", daemon=True).start()
            except RuntimeError:
                return False
            self._exists = True
        return True

    def run(self, task: Callable[[], None]) -> bool:
        """Runs a task, and returns whether this is still the I/O thread."""
        self._baton.append(task)
        self._tasks_begun += 1
        if not self._is_watching:
            self._is_watching = True
            self._wake_ups.put(True)
        try:
            task()
        finally:
            is_kept = self._take_baton(task)
        return is_kept

    def stop(self) -> None:
        self._wake_ups.put(False)

    def _take_baton(self, task: object) -> bool:
        try:
            self._baton.remove(task)
        except ValueError:
            return False
        return True

    def _watch(self) -> None:
        while self._wake_ups.get():
            begun = None
            while begun != (begun := self._tasks_begun):
                running = self._baton[:]
                time.sleep(_CHECK_SECONDS)
                if running and self._take_baton(running.pop()):
                    self._exists = self._is_watching = False
                    self._take_over()
                    return
            self._is_watching = False
            if self._tasks_begun != begun:  # That task may have seen us as still watching.
                self._wake_ups.put(True)
