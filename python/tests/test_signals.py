"""Signal handlers, which Python runs between any two bytecodes of a client's main thread."""

import asyncio
import ctypes
import signal
import sys
import threading
import time

import numpy
import pytest

import hurray4j
from support import assert_same, echo, eventually

X = {"x": numpy.arange(5)}


@pytest.mark.parametrize("closes", [False, True])
def test_a_signal_handler_may_interrupt_a_call_or_use_the_client(listen, connect, gate, closes):
    client = connect(listen({"gate": gate, "echo": echo}, max_running_calls=2).address)

    def on_signal(*arguments):
        assert_same(client.call("echo", X)["x"], X["x"])
        if not closes:
            raise KeyboardInterrupt
        client.close()

    def send_signal():
        gate.await_calls(1)
        time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, on_signal)
    try:
        client.call("echo", X)
        threading.Thread(target=send_signal).start()
        with pytest.raises(ConnectionError if closes else KeyboardInterrupt):
            client.call("gate", X)
    finally:
        signal.signal(signal.SIGUSR1, before)
    eventually(lambda: gate.calls[0].cancelled)
    assert closes or client.call("echo") == {}


def test_a_signal_handler_may_close_the_client_at_any_moment(listen, connect):
    address = listen({"echo": echo}).address
    before = signal.signal(signal.SIGALRM, lambda *arguments: client.close())
    try:
        for n in range(100):
            client = connect(address)
            signal.setitimer(signal.ITIMER_REAL, 0.001 + n * 37e-6)
            with pytest.raises(ConnectionError):
                while True:
                    assert_same(client.call("echo", X)["x"], X["x"])
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


@pytest.fixture
def alarm_interrupts():
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


def interrupt(operation, number):
    # An interrupt that lands in a finalizer is only reported, and pytest would fail on that.
    report, sys.unraisablehook = sys.unraisablehook, lambda unraisable: None
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.001 + number * 13e-6)
        while signal.getitimer(signal.ITIMER_REAL)[0]:
            operation()
        time.sleep(0.01)
    except KeyboardInterrupt:
        return True
    finally:
        sys.unraisablehook = report
    return False


@pytest.mark.parametrize("verb", ["call", "put", "fetch"])
def test_ctrl_c_ends_one_operation_and_the_client_goes_on(
    alarm_interrupts, listen, connect, threads, verb
):
    client = connect(listen({"echo": echo}).address)
    client.put("x", X["x"])
    operation = {
        "call": lambda: assert_same(client.call("echo", X)["x"], X["x"]),
        "put": lambda: client.put("x", X["x"]),
        "fetch": lambda: assert_same(client.fetch("x"), X["x"]),
    }[verb]
    interrupts = 0
    for number in range(100):
        bystander = threads.submit(operation) if number % 2 else None
        interrupts += interrupt(operation, number)
        operation()
        assert bystander is None or bystander.result(30) is None
    assert interrupts > 50


def test_ctrl_c_in_an_event_loop_leaves_its_client_open(alarm_interrupts, listen):
    loop = asyncio.new_event_loop()
    client = loop.run_until_complete(hurray4j.AsyncClient.connect(listen({"echo": echo}).address))

    async def call_without_waiting():
        steps = client.call("echo", X)
        try:
            steps.send(None)
        finally:
            steps.close()

    async def main():
        for number in range(100):
            interrupt(lambda: next(call_without_waiting().__await__(), None), number)
            assert_same((await client.call("echo", X))["x"], X["x"])

    try:
        loop.run_until_complete(main())
    finally:
        loop.run_until_complete(client.abort())
        loop.close()


def test_calls_leave_the_handlers_and_their_flags_as_they_were(listen, connect):
    def action():
        saved = ctypes.create_string_buffer(256)
        assert ctypes.CDLL(None).sigaction(int(signal.SIGUSR2), None, saved) == 0
        return saved.raw[:16], saved.raw[136:140]  # The handler, the mask and the flags.

    client = connect(listen({"echo": echo}).address)
    before = signal.signal(signal.SIGUSR2, handler := lambda *arguments: None)
    try:
        signal.siginterrupt(signal.SIGUSR2, False)
        expected = action()
        client.call("echo", X)
        assert (signal.getsignal(signal.SIGUSR2), action()) == (handler, expected)
    finally:
        signal.signal(signal.SIGUSR2, before)
