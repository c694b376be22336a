"""Runs a server's methods, and sends what they return."""

import asyncio
import functools
import inspect
import logging
import threading
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from .._marshal import calls
from .._marshal.packing import check_text
from .._memory.budget import Budget, Charge
from .._memory.gpu_outgoing import await_written, is_pending
from .._net.connection import State
from .._net.loop import Loop
from .._protocol import envelopes
from .._protocol.inbound import check_name
from .._protocol.outbound import Item
from .._protocol.server_session import Request
from ..call import Call
from ..errors import HurrayError, InvalidInputError, busy, quote, refusal
from ..tensor import NamedTensors
from .asyncio_thread import AsyncioThread
from .exchange import Exchange
from .exiting import exit_forked_child
from .runners import ParallelRunner, Runner, SerialRunner

Outputs = Mapping[str, Any] | None
Method = Callable[[Call], Outputs | Awaitable[Outputs]]

_INHERITED = State.INHERITED
# Behind this many calls, long metadata and descriptors count against the budget, as buffers do.
_SHORT_QUEUE = 16
_SHORT_HEADER_BYTES = 4096

log = logging.getLogger("hurray4j")


class Methods:
    """Admits `max_running` + `max_waiting` calls at once. Coroutines run on `event_loop`, or on
    a loop of our own, and need no thread each, so all that are admitted run."""

    def __init__(
        self,
        loop: Loop,
        budget: Budget,
        methods: Mapping[str, Method],
        max_running: int,
        max_waiting: int,
        event_loop: asyncio.AbstractEventLoop | None,
    ) -> None:
        if max_running < 1 or max_waiting < 0:
            raise ValueError("max_running_calls must be 1 or more, and max_waiting_calls 0 or more")
        for name, method in methods.items():
            check_text("a method's name", name)
            check_name(name)
            if not callable(method):
                raise TypeError(f"the method {name!r} is a {type(method).__name__}, not a callable")
        self._methods = dict(methods)
        self._coroutines = {name for name in methods if inspect.iscoroutinefunction(methods[name])}
        self._budget, self._capacity = budget, max_running + max_waiting
        self._short_queue = min(_SHORT_QUEUE, self._capacity)
        self._admitted: set[Request] = set()
        self.runner: Runner = (
            SerialRunner(loop, self._run)
            if max_running == 1
            else ParallelRunner(loop, self._run, max_running)
        )
        self._lock = threading.Lock()
        self._event_loop = event_loop
        self._own_loop: AsyncioThread | None = None
        self._is_stopped = False

    @property
    def threads(self) -> list[threading.Thread]:
        """The threads that we have started for methods."""
        return self.runner.threads + ([self._own_loop.thread] if self._own_loop else [])

    def submit(self, exchange: Exchange) -> None:
        """Starts a call, or raises why it is refused. It runs in the loop."""
        name = exchange.request.name
        if name not in self._methods:
            if not self._methods:
                raise refusal("OPERATION_UNSUPPORTED", "this server has no methods")
            known = ", ".join(map(quote, self._methods))
            raise refusal("UNKNOWN_METHOD", f"there is no method {quote(name)}; there are {known}")
        if len(self._admitted) >= self._short_queue:
            self._admit_to_long_queue(exchange.request)
        if exchange.request.envelope.wants_timing:
            exchange.request.arrived_nanos = time.monotonic_ns()
        self._admitted.add(exchange.request)
        if name in self._coroutines:
            self._start_task(exchange, None)
            return
        try:
            self.runner.submit(exchange)
        except RuntimeError as failure:
            self._finish(exchange, busy(str(failure)))

    def withdraw(self, request: Request) -> None:
        """Frees the place of a call that has been cancelled, if it was still waiting."""
        if self.runner.withdraw(request):
            self._admitted.discard(request)

    def is_held_up_by_this_thread(self) -> bool:
        """Whether waiting here for the calls to finish would keep one from finishing."""
        if threading.current_thread() in self.threads:
            return True
        try:
            return asyncio.get_running_loop() is self._event_loop and bool(self._admitted)
        except RuntimeError:
            return False

    def stop(self) -> None:
        with self._lock:
            self._is_stopped = True
            self.runner.stop()
            if self._own_loop is not None:
                self._own_loop.stop()

    def join(self, deadline: float) -> None:
        self.runner.join(deadline)
        if self._own_loop is not None:
            self._own_loop.join(deadline)

    def _admit_to_long_queue(self, request: Request) -> None:
        if len(self._admitted) >= self._capacity:
            raise busy(f"{self._capacity} calls are running or waiting, which is the limit")
        if (size := request.header_bytes()) > _SHORT_HEADER_BYTES:
            request.charge = Charge(self._budget, size)

    def _run(self, exchange: Exchange) -> None:
        """Runs a blocking method. Its outputs have been copied by the time that this returns."""
        answer: list[Item] | HurrayError
        try:
            outputs = self._invoke(exchange)
            if not (outputs is None or isinstance(outputs, dict)) and inspect.isawaitable(outputs):
                self._start_task(exchange, outputs)
                return
            answer = _result(exchange, outputs)
            del outputs
            if exchange.connection.memory.gpu.is_used:
                await_written(answer)
        except BaseException as failure:
            answer = _error(exchange, failure)
        self._finish(exchange, answer)

    def _invoke(self, exchange: Exchange) -> Any:
        try:
            call = Call(exchange.request, exchange.peer, exchange.connection.memory)
        except HurrayError as error:
            raise _Declined(str(error), error.number) from None
        if (call.deadline is not None or exchange.request.is_cancelled) and call.cancelled:
            late = refusal("DEADLINE_EXCEEDED", "the deadline passed before the method could run")
            raise _Declined(str(late), late.number)
        if exchange.request.arrived_nanos:
            exchange.started_nanos = time.monotonic_ns()
        return self._methods[call.method](call)

    def _start_task(self, exchange: Exchange, started: Awaitable[Outputs] | None) -> None:
        try:
            with self._lock:
                if self._is_stopped:
                    raise RuntimeError("the server is closed")
                if self._event_loop is None:
                    self._own_loop = AsyncioThread()
                    self._event_loop = self._own_loop.loop
                self._event_loop.call_soon_threadsafe(self._create_task, exchange, started)
        except (OSError, RuntimeError) as failure:
            self._finish(exchange, _error(exchange, failure))

    def _create_task(self, exchange: Exchange, started: Awaitable[Outputs] | None) -> None:
        loop, request = asyncio.get_running_loop(), exchange.request
        task = loop.create_task(self._await(exchange, started))

        def cancel() -> None:
            try:
                loop.call_soon_threadsafe(task.cancel)
            except RuntimeError:
                pass  # The loop has been closed, and the task with it.

        # The task's first step is queued before any cancellation, so it always gets to finish.
        request.on_cancel = cancel
        if request.is_cancelled:
            cancel()

    async def _await(self, exchange: Exchange, started: Awaitable[Outputs] | None) -> None:
        answer: list[Item] | HurrayError
        try:
            answer = _result(exchange, await (started or self._invoke(exchange)))
            if any(map(is_pending, answer)):
                await asyncio.to_thread(await_written, answer)
        except BaseException as failure:
            answer = _error(exchange, failure)
        exchange.request.on_cancel = None
        self._finish(exchange, answer)

    def _finish(self, exchange: Exchange, answer: list[Item] | HurrayError) -> None:
        # The place is free before the caller can learn of it, so its next call is admitted.
        self._admitted.discard(exchange.request)
        if isinstance(answer, HurrayError):
            exchange.decline(answer)
        else:
            exchange.answer(answer)


class _Declined(HurrayError):
    """The call was refused before its method ran."""


def _result(exchange: Exchange, outputs: Any) -> list[Item]:
    connection, outputs = exchange.connection, {} if outputs is None else outputs
    if connection.state is _INHERITED:
        exit_forked_child(None)
    if exchange.request.is_cancelled:
        return []
    metadata = outputs.metadata if isinstance(outputs, NamedTensors) else None
    session, count = connection.session, calls.check_tensors(outputs)
    # A client that takes FAILURE envelopes is no older than inline messages.
    offers = session.sends_failures or session.peer_wants_inline
    envelope = _envelope(count, offers, metadata) if metadata else _bare_envelope(count, offers)
    if arrived := exchange.request.arrived_nanos:
        started = exchange.started_nanos
        envelope += envelopes.timing(started - arrived, time.monotonic_ns() - started)
    return calls.pack(session, connection.memory, envelope, outputs)


def _envelope(count: int, offers_inline: bool, metadata: dict[str, str] | None = None) -> bytes:
    envelope = envelopes.encode(envelopes.RESULT, "", count, metadata)
    return envelope + envelopes.WANTS_INLINE if offers_inline else envelope


_bare_envelope = functools.lru_cache(_envelope)


def _error(exchange: Exchange, failure: BaseException) -> HurrayError:
    """Returns an error without the traceback, whose frames hold the inputs and their leases."""
    if exchange.connection.state is _INHERITED:
        exit_forked_child(failure)
    if isinstance(failure, _Declined):
        return HurrayError(str(failure), failure.number, failure.code)
    kind = type(failure)
    # One that has a type has come from another server, and is about inputs that the method made.
    if isinstance(failure, InvalidInputError) and failure.exception_type is None:
        error = refusal("INVALID_INPUT", "".join(map(str, failure.args[:1])))
    else:
        name = quote(exchange.request.name)
        try:
            summary = "".join(traceback.format_exception_only(kind, failure)).strip()
            details = traceback.format_exc().rstrip()
        except Exception:  # Formatting runs the exception's own code, such as its __getattr__.
            summary = kind.__qualname__
            details = "".join(traceback.format_tb(failure.__traceback__)) + summary
        if not exchange.request.is_cancelled:
            log.warning("the method %s failed\n%s", name, details)
        error = refusal("METHOD_FAILED", f"{name} raised {summary}")
    error.exception_type = f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")
    return error
