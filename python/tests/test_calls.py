"""Calls between a Python client and a Python server."""

import numpy
import pytest

from support import assert_same, echo, eventually, refused

X = {"x": numpy.arange(5)}


def test_named_tensors_and_metadata_cross_in_order(listen, connect, scheme):
    client = connect(listen({"echo": echo}, scheme).address)
    inputs = {"z": numpy.ones((2, 3), "f4"), "é": numpy.bool_(True), "": numpy.zeros((0, 2))}
    inputs["large"] = numpy.arange(1 << 20)
    outputs = client.call("echo", inputs, metadata={"trace": "ü", "": ""})
    assert list(outputs) == list(inputs) and outputs.metadata == {"trace": "ü", "": ""}
    for name in inputs:
        assert_same(outputs[name], inputs[name])
    assert outputs["large"].copied == (scheme != "unix")
    assert client.call("echo") == {}


def test_a_failure_fails_that_call_alone(listen, connect):
    methods = {
        "echo": echo,
        "divide": lambda inputs: 1 / 0,
        "exit": lambda inputs: exit(),
        "lacks": lambda inputs: inputs["y"],
        "list": lambda inputs: [1],
        "text": lambda inputs: {"y": numpy.array([["a"]])},
    }
    client = connect(listen(methods).address)
    for method, text in [
        ("divide", "ZeroDivisionError: division by zero"),
        ("exit", "SystemExit"),
        ("lacks", r"no input 'y'; it has \['x'\]"),
        ("list", "not list"),
        ("text", "tensor 'y'.*<U1"),
    ]:
        with refused("METHOD_FAILED", text):
            client.call(method, X)
        assert_same(client.call("echo", X)["x"], X["x"])
    with refused("UNKNOWN_METHOD", "'nothing'.*'echo', 'divide'"):
        client.call("nothing", X)


def test_a_server_says_what_it_lacks(listen, connect):
    client = connect(listen(store=None).address)
    with refused("OPERATION_UNSUPPORTED", "no methods"):
        client.call("echo", X)
    with refused("OPERATION_UNSUPPORTED", "no store"):
        client.keys()


def test_names_and_counts_have_limits(listen, connect):
    client = connect(listen({"echo": echo}).address)
    many = {str(n): numpy.int32(n) for n in range(4096)}
    assert [int(t.numpy()) for t in client.call("echo", many).values()] == list(range(4096))
    with refused("LIMIT_EXCEEDED", "4097 tensors"):
        client.call("echo", {**many, **X})
    with refused("LIMIT_EXCEEDED", "1026 bytes"):
        client.call("echo", {"é" * 513: X["x"]})
    with refused("MESSAGE_TOO_LARGE"):
        client.call("echo", X, metadata={"text": "a" * (5 << 20)})


def test_sixteen_threads_on_one_client_each_get_their_own_answers(listen, connect, threads, scheme):
    client = connect(listen({"echo": echo}, scheme).address)

    def work(thread):
        for n in range(60):
            sent = numpy.full(1 + n * n * 9, 1000 * thread + n)
            assert_same(client.call("echo", {"x": sent})["x"], sent)

    list(threads.map(work, range(16)))


def test_a_timeout_reaches_the_method_and_the_client_goes_on(listen, connect, gate):
    client = connect(listen({"gate": gate, "echo": echo}).address)
    with pytest.raises(TimeoutError):
        client.call("gate", X, timeout=1)
    gate.await_calls(1)
    eventually(lambda: gate.calls[0].cancelled)
    assert gate.calls[0].deadline is not None
    gate.opened.set()
    assert_same(client.call("echo", X)["x"], X["x"])


def test_the_clients_own_timeout_applies_where_a_call_has_none(listen, connect, gate):
    client = connect(listen({"gate": gate}).address, timeout=1)
    with pytest.raises(TimeoutError):
        client.call("gate", X)
    eventually(lambda: gate.calls[0].cancelled)


def test_closing_a_client_ends_the_waits_of_other_threads(listen, connect, gate, threads):
    client = connect(listen({"gate": gate}).address)
    waits = [threads.submit(client.call, "gate", X), threads.submit(client.fetch, "y", wait=60)]
    gate.await_calls(1)
    client.close()
    for wait in waits:
        with pytest.raises(ConnectionError, match="the client is closed"):
            wait.result(30)
    eventually(lambda: gate.calls[0].cancelled)


def test_calls_beyond_the_bounds_are_refused(listen, connect, gate, threads):
    client = connect(listen({"gate": gate}, max_running_calls=2, max_waiting_calls=1).address)
    calls = [threads.submit(client.call, "gate") for _ in range(4)]
    eventually(lambda: any(call.done() for call in calls))
    with refused("LIMIT_EXCEEDED", "3 calls"):
        next(call for call in calls if call.done()).result()
    gate.await_calls(2)
    gate.opened.set()
    assert sum(call.exception() is None for call in calls) == 3
