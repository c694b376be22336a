"""Holds back Python's signal handlers while the main thread is changing a connection's state.

A handler runs between any two bytecodes of the main thread, and may raise, as that of Ctrl-C does.
In the middle of a message that would cost the connection. Blocking the signals is no cure, since
another thread then takes them, and their handlers still run on the main one.
"""

import ctypes
import importlib
import os
import signal
import threading
from collections.abc import Callable
from typing import Any, TypeVar

# The module `signal` makes an enum of each result, which takes thirty times as long.
_signal = importlib.import_module("_signal")
_get_handler, _set_handler = _signal.getsignal, _signal.signal
_sigaction = ctypes.PyDLL(None).sigaction
_SIGACTION_BYTES = 256
_NUMBERS = tuple(map(int, signal.valid_signals()))

_Result = TypeVar("_Result")


class _HeldSignals:
    def __init__(self) -> None:
        self._main_thread = threading.main_thread().ident
        self._is_holding = False
        self._arrived: list[tuple[int, object]] = []
        self._last_seen: tuple[object, ...] = ()
        self._handlers: dict[int, Callable[[int, Any], object]] = {}
        # Setting a handler also resets the signal's flags, and any handler of a native library.
        self._actions: list[tuple[int, ctypes.Array[ctypes.c_char]]] = []
        self._stand_in = self._on_signal

    def run(self, action: Callable[..., _Result], *arguments: object) -> _Result:
        """Runs `action`, which must not wait for long, and then the handlers that became due."""
        if threading.get_ident() != self._main_thread or self._is_holding:
            return action(*arguments)
        if (handlers := tuple(map(_get_handler, _NUMBERS))) != self._last_seen:
            self._learn(handlers)
        try:
            self._is_holding = True
            for number, saved in self._actions:
                _sigaction(number, None, saved)
                _set_handler(number, self._stand_in)
            return action(*arguments)
        finally:
            self._release()

    def after_fork_in_child(self) -> None:
        self._main_thread = threading.get_ident()
        self._arrived.clear()
        self._release()

    def _learn(self, handlers: tuple[object, ...]) -> None:
        found: dict[int, Any] = {n: h for n, h in zip(_NUMBERS, handlers) if callable(h)}
        # A handler that raises during `_release` leaves the stand-in for the later ones.
        self._handlers = {
            n: self._handlers[n] if h is self._stand_in else h for n, h in found.items()
        }
        self._actions = [(n, ctypes.create_string_buffer(_SIGACTION_BYTES)) for n in found]
        self._last_seen = handlers

    def _release(self) -> None:
        try:
            for number, saved in self._actions:
                if _get_handler(number) is self._stand_in:
                    _set_handler(number, self._handlers[number])
                    _sigaction(number, saved, None)
        finally:
            self._is_holding = False
            if self._arrived:
                self._deliver()

    def _deliver(self) -> None:
        number, frame = self._arrived.pop(0)
        try:
            self._handlers[number](number, frame)
        finally:
            if self._arrived:
                self._deliver()

    def _on_signal(self, number: int, frame: object) -> None:
        if self._is_holding:
            self._arrived.append((number, frame))
        else:
            self._handlers[number](number, frame)


_HELD_SIGNALS = _HeldSignals()
os.register_at_fork(after_in_child=_HELD_SIGNALS.after_fork_in_child)

uninterrupted = _HELD_SIGNALS.run
