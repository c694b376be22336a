"""The threads on which a server's blocking methods run."""

import math
import queue
import threading
import time
from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Callable

from .._net.loop import Loop
from .._protocol.server_session import Request
from .exchange import Exchange
from .standby import Standby

# A method that takes this long leaves the loop to the standby thread as soon as it next starts.
_SLOW_SECONDS = 0.002
# While quick calls are waiting, the loop gets a turn this often.
_TURN_SECONDS = 0.001
# An answer waits about this long at most for those that follow, to be written with them.
_HOLD_SECONDS = 150e-6


class Runner(ABC):
    """Runs calls in the order of their arrival. Only the loop submits them."""

    def __init__(self, loop: Loop, run_call: Callable[[Exchange], None]) -> None:
        # The threads that we have started for methods.
        self.threads: list[threading.Thread] = []
        self._loop, self._run_call = loop, run_call
        # Each of its operations is atomic, so it needs no lock.
        self._waiting: OrderedDict[Request, Exchange] = OrderedDict()

    @abstractmethod
    def start(self) -> None:
        """Runs the loop and the calls on other threads."""

    @abstractmethod
    def run(self) -> None:
        """Runs the loop and the calls, on this thread as far as it can, until the loop ends."""

    def submit(self, exchange: Exchange) -> None:
        """Raises RuntimeError if no thread can be had for the call."""
        self._waiting[exchange.request] = exchange

    def withdraw(self, request: Request) -> bool:
        """Forgets a call that has not started, and returns whether it was one."""
        return self._waiting.pop(request, None) is not None

    @abstractmethod
    def stop(self) -> None:
        """Lets the threads end, once the loop has."""

    def join(self, deadline: float) -> None:
        for thread in self.threads:
            if thread is not threading.current_thread():
                thread.join(max(0, deadline - time.monotonic()))

    def _start_thread(self, target: Callable[[], None]) -> None:
        # It is a daemon, so that a method that never returns cannot keep the process from exiting.
        thread = threading.Thread(target=target, name="hurray4j-method", daemon=True)
        thread.start()
        self.threads.append(thread)


class SerialRunner(Runner):
    """Runs every call on one thread, which also runs the loop while it has no call.

    So a quick call needs no switch of threads. During a slow one, `Standby` runs the loop.
    """

    def __init__(self, loop: Loop, run_call: Callable[[Exchange], None]) -> None:
        super().__init__(loop, run_call)
        self._standby = Standby(loop)
        self._held_seconds = 0.0

    def start(self) -> None:
        self._standby.start()
        self._start_thread(self._serve)

    def run(self) -> None:
        try:
            self._standby.start()
            self._serve()
        except BaseException:
            # A signal handler may raise at any line, so there is no telling who has the baton.
            self._standby.dismiss()
            self._loop.end()
            raise

    def stop(self) -> None:
        self._standby.stop()

    def join(self, deadline: float) -> None:
        self._standby.join()
        super().join(deadline)

    def _serve(self) -> None:
        loop, standby, waiting, now = self._loop, self._standby, self._waiting, time.monotonic
        # How long each method took when it last ran, and how long the last call took.
        durations: dict[str, float] = {}
        duration, next_turn, has_loop = math.inf, 0.0, True
        while not loop.has_ended:
            if not has_loop and (duration < _SLOW_SECONDS or not waiting):
                standby.take_loop_back()
                has_loop = True
                continue
            if has_loop and (not waiting or now() > next_turn):
                loop.turn(not waiting, duration < _SLOW_SECONDS)
                duration, next_turn = math.inf, 0.0
            try:
                request, exchange = waiting.popitem(False)
            except KeyError:
                continue
            name, started = request.name, now()
            expected, next_turn = durations.get(name, 0.0), next_turn or started + _TURN_SECONDS
            if has_loop:
                if waiting:
                    exchange.answer_may_wait = self._may_hold_answer(exchange, expected)
                standby.offer_loop(expected >= _SLOW_SECONDS)
            self._run_call(exchange)
            del request, exchange
            has_loop = standby.try_to_take_loop_back()
            duration = durations[name] = now() - started

    def _may_hold_answer(self, exchange: Exchange, expected_seconds: float) -> bool:
        """The answers to a run of very quick calls from one client share a write."""
        try:
            following = next(iter(self._waiting.values()))
        except (RuntimeError, StopIteration):
            return False  # Another thread has just withdrawn a call.
        is_run = following.connection is exchange.connection
        is_run = is_run and following.request.name == exchange.request.name
        self._held_seconds += expected_seconds or math.inf
        if not is_run or self._held_seconds > _HOLD_SECONDS:
            self._held_seconds = 0.0
        return self._held_seconds > 0


class ParallelRunner(Runner):
    """Runs calls on up to `limit` threads, which start as they are needed.

    The thread that became idle last is used first, since PyTorch keeps caches for each thread.
    """

    def __init__(self, loop: Loop, run_call: Callable[[Exchange], None], limit: int) -> None:
        super().__init__(loop, run_call)
        self._limit = limit
        self._lock = threading.Lock()
        self._idle: list[queue.SimpleQueue[None]] = []
        self._is_stopped = False

    def start(self) -> None:
        self._loop.start()

    def run(self) -> None:
        self._loop.start()
        self._loop.join()

    def submit(self, exchange: Exchange) -> None:
        with self._lock:
            if self._idle:
                self._idle.pop().put(None)
            elif len(self.threads) < self._limit:
                try:
                    self._start_thread(self._work)
                except RuntimeError:
                    if not self.threads:
                        raise
            super().submit(exchange)

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            while self._idle:
                self._idle.pop().put(None)

    def _work(self) -> None:
        wake_ups: queue.SimpleQueue[None] = queue.SimpleQueue()
        while not self._is_stopped:
            if exchange := self._take_or_become_idle(wake_ups):
                self._run_call(exchange)
                del exchange
            else:
                wake_ups.get()

    def _take_or_become_idle(self, wake_ups: "queue.SimpleQueue[None]") -> Exchange | None:
        with self._lock:
            try:
                return self._waiting.popitem(False)[1]
            except KeyError:
                if self._is_stopped:
                    wake_ups.put(None)
                self._idle.append(wake_ups)
                return None
