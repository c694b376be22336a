"""Small repeated calls, which travel as one message."""

import struct
import tracemalloc

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import hurray4j
import wire
from support import assert_same, echo, refused

X = {"x": numpy.arange(5)}
ROW = b"x", wire.descriptor((3,)), b"abc"
TYPES = "? i1 u2 >i4 i8 f2 f4 >f8 c8".split()
ARRAYS = arrays.arrays(st.sampled_from(TYPES), arrays.array_shapes(min_dims=0, min_side=0))


def warm(client, method="echo"):
    for _ in range(3):
        client.call(method, X)
    return client


@pytest.fixture(params=["python", "java"])
def echoing(request, listen, connect, jvm, scheme):
    is_java = request.param == "java"
    return warm(
        connect(getattr(jvm, scheme) if is_java else listen({"echo": echo}, scheme).address)
    )


def test_any_small_tensors_come_back_the_same(echoing):
    @settings(max_examples=40)
    @given(st.dictionaries(st.text(max_size=3), ARRAYS, max_size=4), st.booleans())
    def check(inputs, is_transposed):
        inputs = {name: array.T if is_transposed else array for name, array in inputs.items()}
        outputs = echoing.call("echo", inputs, metadata={"k": str(len(inputs))})
        assert list(outputs) == list(inputs) and outputs.metadata == {"k": str(len(inputs))}
        for name, array in inputs.items():
            assert_same(outputs[name], array)

    check()
    assert echoing.call("echo", {"text": ["é", ""]})["text"].strings() == ["é", ""]


def test_pytorchs_tensors_come_back_the_same(torch, client):
    grid = torch.arange(12.0).reshape(3, 4)
    needs_gradient, conjugate = grid.clone().requires_grad_(), (grid * 1j).conj()
    for sent in grid, grid.T, grid[::2], grid.bfloat16(), grid > 3, needs_gradient, conjugate:
        assert torch.equal(warm(client).call("echo", {"x": sent})["x"].torch(), sent)


def test_only_small_repeated_calls_are_copied(listen, connect, client):
    def describe(inputs):
        return {"copied": numpy.bool_(inputs["x"].copied)}

    server = listen({"describe": describe})
    caller = connect(server.address)

    def is_copied(x):
        return bool(caller.call("describe", {"x": x})["copied"].numpy())

    small, large = numpy.zeros(64 << 10, "u1"), numpy.zeros((64 << 10) + 1, "u1")
    assert [is_copied(x) for x in (small, small, large)] == [False, True, False]
    assert not is_copied(caller.allocate("uint8", [16]))

    def paths(size):
        inputs, to = {"x": numpy.zeros(size, "u1")}, {"to": server.address, "method": "describe"}
        return client.call("paths", inputs, metadata=to).metadata

    assert paths(64 << 10) == {
        "first": "SHARED_MEMORY",
        "later": "SOCKET",
        "strict": "SHARED_MEMORY",
    }
    assert set(paths((64 << 10) + 1).values()) == {"SHARED_MEMORY"}


@pytest.mark.parametrize("count, most", [(16, 64 << 10), (17, 68 << 10), (300, 1 << 20)])
def test_many_tensors_may_total_more(listen, connect, client, count, most):
    server = listen({"describe": lambda call: {"copied": numpy.bool_(call["x"].copied)}})
    caller = warm(connect(server.address), "describe")
    others = {str(n): numpy.zeros(1, "u1") for n in range(count - 1)}
    for total, path in (most, "SOCKET"), (most + 1, "SHARED_MEMORY"):
        inputs = {"x": numpy.zeros(total - len(others), "u1"), **others}
        assert caller.call("describe", inputs)["copied"].numpy() == (path == "SOCKET")
        to = {"to": server.address, "method": "describe"}
        assert client.call("paths", inputs, metadata=to).metadata["later"] == path


@pytest.mark.parametrize("count, width", [(65, 1), (4096, 1), (4096, 200), (4096, 1024)])
def test_many_tensors_come_back_the_same_whatever_their_table_takes(echoing, count, width):
    for start in range(2):
        inputs = {str(n).zfill(width): numpy.full(1, start + n) for n in range(count)}
        outputs = echoing.call("echo", inputs)
        assert list(outputs) == list(inputs)
        assert [t.numpy()[0] for t in outputs.values()] == list(range(start, start + count))


@pytest.mark.parametrize("keep", [lambda t: t, lambda t: t.numpy()[1:], lambda t: t.data])
def test_what_is_kept_of_one_call_is_not_changed_by_the_next(listen, connect, keep):
    inputs = []
    client = connect(listen({"keep": lambda call: inputs.append(keep(call["x"])) or call}).address)
    warm(client, "keep")
    inputs.clear()
    outputs = [keep(client.call("keep", {"x": numpy.full(9, n, "u1")})["x"]) for n in range(9)]
    for kept in inputs, outputs:
        assert [set(numpy.asarray(values)) for values in kept] == [{n} for n in range(9)]


def test_inputs_are_aligned_and_each_may_be_written(listen, connect):
    def add(inputs):
        a, b = inputs["a"].numpy(), inputs["b"].numpy()
        assert a.ctypes.data % 64 == b.ctypes.data % 64 == 0
        a += b
        return inputs

    client, ones = connect(listen({"add": add}).address), numpy.ones(3, "u1")
    for _ in range(5):
        outputs = client.call("add", {"a": ones, "b": ones})
        assert [set(tensor.numpy()) for tensor in outputs.values()] == [{2}, {1}]


def test_what_is_kept_counts_against_the_limit(listen, connect):
    kept, x = [], {"x": numpy.zeros(50_000, "u1")}
    client = connect(listen({"keep": kept.append}, "tcp", max_held_bytes=220_000).address)
    for _ in range(4):
        client.call("keep", x)
    with refused("NO_ROOM"):
        client.call("keep", x)
    kept.clear()
    client.call("keep", x)


def test_a_run_of_calls_in_one_write_is_answered_in_full(listen):
    with wire.Peer.connect(listen({"echo": echo}).address) as peer:
        for _ in range(3):
            rows = {n: (b"x", ROW[1], b"%03d" % n) for n in range(2, 200)}
            peer.main.sendall(b"".join(wire.frames(n, call(row)) for n, row in rows.items()))
            answers = [peer.read() for _ in rows]
            assert [(kind, n, payload[-64:-61]) for kind, n, payload in answers] == [
                (wire.INLINE, n, row[2]) for n, row in rows.items()
            ]


def test_an_answer_does_not_wait_for_a_method_that_turns_slow(listen, gate):
    def method(inputs):
        return gate(inputs) if bytes(inputs["x"].data) == b"hmm" else inputs

    with wire.Peer.connect(listen({"echo": method}).address) as peer:
        for _ in range(20):
            peer.send(2, call(ROW))
            assert peer.read()[1] == 2
        peer.main.sendall(wire.frames(3, call(ROW)) + wire.frames(4, call((*ROW[:2], b"hmm"))))
        assert peer.read()[1] == 3
        gate.opened.set()
        assert peer.read()[1] == 4


def call(*rows, kind=wire.CALL, name=b"echo", **fields):
    fields = {"count": len(rows), "wants_inline": 1, **fields}
    return wire.inline(wire.envelope(kind, name=name, **fields), *rows)


def cut(message, change):
    return message[0], change(message[1])


@pytest.mark.parametrize(
    "code, message",
    [
        ("MESSAGE_MALFORMED", call(ROW, count=2)),
        ("MESSAGE_MALFORMED", call(ROW, kind=11)),
        ("MESSAGE_MALFORMED", call((b"\xff", *ROW[1:]))),
        ("MESSAGE_MALFORMED", call(*[(b"%d" % n, *ROW[1:]) for n in range(4097)])),
        ("MESSAGE_MALFORMED", cut(call(ROW), lambda payload: payload[:-1])),
        ("MESSAGE_MALFORMED", cut(call(ROW), lambda payload: payload + b"\0")),
        ("MESSAGE_MALFORMED", cut(call(ROW), lambda payload: payload[:30])),
        ("MESSAGE_MALFORMED", cut(call(ROW), lambda payload: payload[:3])),
        ("MESSAGE_MALFORMED", cut(call(ROW), lambda p: struct.pack("<I", 1 << 31) + p[4:])),
        ("UNEXPECTED_MESSAGE", call(ROW, kind=wire.RESULT)),
        ("NAME_DUPLICATE", call(ROW, ROW)),
        ("LIMIT_EXCEEDED", call((b"n" * 1025, *ROW[1:]))),
        ("LIMIT_EXCEEDED", call(ROW, name=b"n" * 1025)),
        ("DATA_LENGTH_MISMATCH", call((*ROW[:2], b"ab"))),
        ("BUFFER_TOO_SMALL", call((b"x", wire.descriptor((100,), 3), b"abc"))),
        ("UNKNOWN_METHOD", call(ROW, name=b"nothing")),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("language", ["python", "java"])
def test_a_bad_message_ends_only_its_own_call(listen, jvm, language, code, message):
    address = jvm.unix if language == "java" else listen({"echo": echo}).address
    with wire.Peer.connect(address) as peer:
        for stream in 2, 4:
            peer.send(stream, call(ROW))
            assert peer.read()[:2] == (wire.INLINE, stream)
            peer.send(stream + 1, message)
            assert peer.read_error().startswith(code)


@pytest.mark.parametrize("language", ["python", "java"])
def test_a_peer_that_has_not_asked_never_sees_one(listen, jvm, language):
    address = jvm.unix if language == "java" else listen({"echo": echo}).address
    with wire.Peer.connect(address) as peer:
        for stream in range(2, 6):
            peer.send(stream, wire.envelope(wire.CALL, name=b"echo"))
            assert peer.read() == (wire.ENVELOPE, stream, wire.envelope(wire.RESULT)[1])


def padded_descriptor(size):
    """A later minor version may add any bytes to a descriptor."""
    padded = bytearray(ROW[1].ljust(size, b"\0"))
    struct.pack_into("<BI", padded, 5, 9, size)
    return bytes(padded)


@pytest.mark.parametrize("long", ["metadata", "inline descriptor", "descriptor"])
def test_what_a_long_queue_holds_counts_against_the_limit(listen, gate, long):
    padded = padded_descriptor(100_000)
    metadata = b"\x0a\x01k\x12" + wire.varint(len(padded)) + b"v" * len(padded)
    messages = {
        "metadata": [call(ROW, metadata=metadata)],
        "inline descriptor": [call((b"x", padded, b"abc"))],
        "descriptor": [
            wire.envelope(wire.CALL, name=b"echo", count=1),
            wire.envelope(wire.NAME, name=b"x"),
            (wire.DESCRIPTOR, padded + struct.pack("<QII", 3, 0, 1)),
            wire.data(b"abc"),
            wire.end(),
        ],
    }[long]
    with wire.Peer.connect(listen({"echo": gate}, max_held_bytes=1 << 20).address) as peer:
        for stream in range(2, 42):
            peer.send(stream, *messages)
        peer.send(1, (wire.PING, b""))
        kind, stream, payload = peer.read()
        assert kind == wire.ERROR and b"NO_ROOM" in payload and stream > 20


def test_long_descriptors_are_not_cached(listen):
    padded = padded_descriptor(500_000)
    with wire.Peer.connect(listen({"echo": echo}).address) as peer:
        tracemalloc.start()
        try:
            for stream in range(2, 42):
                peer.send(stream, call((b"x", padded, b"abc")))
                assert peer.read()[:2] == (wire.INLINE, stream)
            assert tracemalloc.get_traced_memory()[0] < 10 * len(padded)
        finally:
            tracemalloc.stop()


def test_the_clients_limit_on_a_tensor_holds(listen, connect):
    server = listen({"make": lambda inputs: {"y": numpy.zeros(len(inputs) * 2000, "u1")}}, "tcp")
    client = connect(server.address, max_bytes=1000)
    for _ in range(3):
        client.call("make")
    with pytest.raises(hurray4j.HurrayError, match="NO_ROOM.*max_bytes"):
        client.call("make", X)
    assert client.call("make")["y"].shape == (0,)
