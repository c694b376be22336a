"""A caller can tell why a call failed, without reading a message."""

import pickle
import time

import pytest

import hurray4j
import wire
from support import eventually, refused


class Broken(Exception):
    pass


def reject(inputs):
    raise hurray4j.InvalidInputError("x: must be square")


def crash(inputs):
    raise Broken("INVALID_INPUT: " + "é" * 5000)


def test_bad_input_has_its_own_class_and_code(listen, connect, scheme, caplog):
    client = connect(listen({"reject": reject}, scheme).address)
    with pytest.raises(hurray4j.InvalidInputError, match="^INVALID_INPUT: x: must be square$") as e:
        client.call("reject")
    for error in e.value, pickle.loads(pickle.dumps(e.value)):
        assert (error.code, error.number, error.is_busy) == ("INVALID_INPUT", 0xFA, False)
    assert hurray4j.InvalidInputError("NO_ROOM: for it").code == "INVALID_INPUT"
    assert not caplog.records


def test_a_methods_own_failure_has_its_type(listen, connect):
    client = connect(listen({"crash": crash, "divide": lambda inputs: 1 / 0}).address)
    for method, kind in ("crash", "test_call_errors.Broken"), ("divide", "ZeroDivisionError"):
        with refused("METHOD_FAILED") as failure:
            client.call(method)
        assert (failure.value.code, failure.value.exception_type) == ("METHOD_FAILED", kind)


def test_input_that_another_server_rejects_is_the_methods_failure(listen, connect):
    inner = connect(listen({"reject": reject}, "tcp").address)
    with refused("METHOD_FAILED", "must be square"):
        connect(listen({"outer": lambda inputs: inner.call("reject")}).address).call("outer")


def test_too_busy_is_not_a_passed_limit(listen, connect, gate, threads):
    client = connect(listen({"gate": gate}, max_waiting_calls=0).address)
    held = threads.submit(client.call, "gate")
    gate.await_calls(1)
    with refused("LIMIT_EXCEEDED") as busy:
        client.call("gate")
    with refused("LIMIT_EXCEEDED") as too_long:
        client.call("g" * 2000)
    assert (busy.value.is_busy, too_long.value.is_busy) == (True, False)
    gate.opened.set()
    eventually(held.done)


def test_java_and_python_read_each_others_failures(listen, client):
    with refused("METHOD_FAILED", "no good"):
        client.call("fail")
    address = listen({"reject": reject, "divide": lambda inputs: 1 / 0}).address
    described = [
        client.call("describe", metadata={"to": address, "method": method}).metadata
        for method in ("reject", "divide")
    ]
    assert described == [
        {"outcome": "INVALID_INPUT", "type": "hurray4j.errors.InvalidInputError"},
        {"outcome": "METHOD_FAILED", "type": "ZeroDivisionError"},
    ]
    with refused("METHOD_FAILED") as failure:
        client.call("describe", metadata={"to": "no address", "method": ""})
    assert failure.value.exception_type == "java.lang.IllegalArgumentException"


def test_a_java_observer_learns_how_long_a_python_method_took(listen, client):
    address = listen({"nap": lambda inputs: time.sleep(0.05)}).address
    timed = client.call("describe", metadata={"to": address, "method": "nap"}).metadata
    assert timed["outcome"] == "OK" and 50 <= int(timed["method millis"]) < 30_000


@pytest.mark.parametrize("wants_failures", [0, 1])
def test_a_failure_fits_the_smallest_message_limit(listen, wants_failures):
    with wire.Peer.connect(listen({"crash": crash}).address, max_payload=128) as peer:
        peer.send(2, wire.envelope(wire.CALL, name=b"crash", wants_failures=wants_failures))
        kind, stream, payload = peer.read()
    assert (kind, stream) == (wire.ENVELOPE if wants_failures else wire.ERROR, 2)
    assert b"METHOD_FAILED: 'crash' raised" in payload and len(payload) <= 128
