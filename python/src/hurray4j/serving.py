"""Runs a server as a process's main job."""

import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ._net.addresses import AddressLike
from ._server.methods import Method
from .server import Server

# A signal may reach any thread, and its handler runs only once the main thread wakes.
_POLL_SECONDS = 0.1


def serve(
    address: AddressLike, methods: Mapping[str, Method] | None = None, **options: Any
) -> None:
    """Runs a Server with these arguments until SIGTERM or SIGINT, and then closes it.

    A second signal aborts it. Only the main thread may call this.
    """
    if threading.current_thread() is not threading.main_thread():
        raise RuntimeError("only the main thread gets signals; on another, use Server")
    with _stop_signals() as received:
        server = Server(address, methods, **options)
        try:
            while not received and not server.wait(_POLL_SECONDS):
                pass
            closing = threading.Thread(target=server.close, name="hurray4j-close", daemon=True)
            closing.start()
            while closing.is_alive() and len(received) < 2:
                closing.join(_POLL_SECONDS)
        finally:
            server.abort()


@contextmanager
def _stop_signals() -> Iterator[list[int]]:
    """Collects SIGTERM and SIGINT in a list. A forked child handles them as it would have."""
    received: list[int] = []
    process = os.getpid()
    before = {n: signal.getsignal(n) or signal.SIG_DFL for n in (signal.SIGTERM, signal.SIGINT)}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def on_signal(number: int, frame: object) -> None:
        if os.getpid() == process:
            received.append(number)
        else:
            restore()
            signal.raise_signal(number)

    try:
        for number in before:
            signal.signal(number, on_signal)
        yield received
    finally:
        restore()
