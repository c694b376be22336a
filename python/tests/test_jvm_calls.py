"""Calls with a JVM at either end."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

from support import assert_same, echo, eventually, is_shared, refused

INPUTS = {
    "pixels": numpy.arange(300_000, dtype="f4").reshape(3, -1).T,
    "mask": numpy.arange(13) % 3 == 0,
    "é": numpy.int64(7),
    "none": numpy.zeros((2, 0), "c8"),
}


def assert_echoed(outputs):
    assert list(outputs) == list(INPUTS)
    for name in INPUTS:
        assert_same(outputs[name], INPUTS[name])


def test_python_calls_a_jvm(jvm, connect, scheme):
    outputs = connect(getattr(jvm, scheme)).call("echo", INPUTS, metadata={"trace": "ü"})
    assert_echoed(outputs)
    assert outputs.metadata == {"trace": "ü"}


def test_a_jvm_calls_python(client, listen, scheme):
    shared = []

    def check(inputs):
        assert_echoed(inputs)
        shared.append(is_shared(inputs["pixels"].numpy().ctypes.data))
        return inputs

    metadata = {"to": listen({"check": check}, scheme).address, "method": "check"}
    outputs = client.call("relay", INPUTS, metadata=metadata)
    assert_echoed(outputs)
    assert outputs.metadata == metadata and shared == [scheme == "unix"]


def test_each_end_learns_of_the_others_exception(jvm, client, listen):
    with refused("METHOD_FAILED", "no good"):
        client.call("fail", INPUTS)
    with refused("UNKNOWN_METHOD", "echo"):
        client.call("nothing", INPUTS)
    metadata = {"to": listen({"divide": lambda inputs: 1 / 0}).address, "method": "divide"}
    with refused("METHOD_FAILED", "METHOD_FAILED.*ZeroDivisionError"):
        client.call("relay", INPUTS, metadata=metadata)
    jvm.await_leases(0)


def test_a_timeout_passes_through_a_jvm_to_the_python_method(jvm, client, listen):
    started, cancelled = threading.Event(), threading.Event()

    def wait(call):
        started.set()
        eventually(lambda: call.cancelled)
        cancelled.set()

    address = listen({"wait": wait, "echo": echo}).address
    client.call("relay", metadata={"to": address, "method": "echo"})
    with pytest.raises(TimeoutError):
        client.call("relay", INPUTS, timeout=1, metadata={"to": address, "method": "wait"})
    assert started.wait(30) and cancelled.wait(30)
    assert_echoed(client.call("echo", INPUTS))
    jvm.await_leases(0)


def test_sixteen_threads_on_one_client_each_get_their_own_answers(client):
    def work(thread):
        for n in range(50):
            sent = numpy.full(1 + 9 * n * n, 1000 * thread + n)
            assert_same(client.call("echo", {"x": sent})["x"], sent)

    with ThreadPoolExecutor(16) as threads:
        list(threads.map(work, range(16)))
