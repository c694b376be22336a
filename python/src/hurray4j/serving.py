"""Runs a server as a process's main job."""

import contextlib
import threading
import time
from collections.abc import Mapping
from typing import Any

from ._net.addresses import AddressLike
from ._net.connection import DRAIN_SECONDS
from ._server.exiting import exit_at_once
from ._server.methods import Method
from ._server.stop_signals import Interrupted, StopSignals
from .server import Server

_POLL_SECONDS = 0.1
# Once its server is aborted, a method on the main thread has this long to unwind.
_UNWIND_SECONDS = 5.0


def serve(
    address: AddressLike | None = None, methods: Mapping[str, Method] | None = None, **options: Any
) -> None:
    """Runs a Server with these arguments until SIGTERM or SIGINT, and then closes it.

    Blocking methods run on the calling thread, which must be the main one. A second signal aborts
    the server, and raises SystemExit in a method that is still running.
    """
    if threading.current_thread() is not threading.main_thread():
        raise RuntimeError("only the main thread gets signals; on another, use Server")
    with StopSignals() as signals:
        _MainThreadServer(address, methods, **options).run(signals)


class _MainThreadServer(Server):
    def run(self, signals: StopSignals) -> None:
        supervisor = threading.Thread(
            target=self._supervise, args=(signals,), name="hurray4j-signals", daemon=True
        )
        try:
            supervisor.start()
        except BaseException:
            self._loop.end()
            raise
        try:
            with contextlib.suppress(Interrupted):
                try:
                    self._methods.runner.run()
                finally:
                    signals.is_cancelled = True
        finally:
            signals.cancel()
            supervisor.join()
            self.abort()
        if not isinstance(self._failure, Interrupted):
            self.wait()

    def _start(self) -> None:
        """Starts nothing, since `run` follows."""

    def _supervise(self, signals: StopSignals) -> None:
        if not signals.wait(1, None):
            return
        self._loop.post(self._drain)
        deadline = time.monotonic() + DRAIN_SECONDS
        while not signals.wait(2, _POLL_SECONDS) and time.monotonic() < deadline:
            if signals.is_cancelled:
                return
        self._loop.stop()
        self._loop.join()
        deadline = time.monotonic() + _UNWIND_SECONDS
        while time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            if signals.is_cancelled:
                return
            signals.interrupt_main_thread()
        exit_at_once(status=0)
