"""A peer that lies or stalls is refused, and harms nothing else."""

import os
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hurray4j
import wire
from support import assert_same, echo, refused
from wire import LOCATE, data, described, descriptor, end, envelope

CONTENT = bytes(range(128))
PLAIN = descriptor([64])


def locate(**fields):
    return envelope(LOCATE, **{"lease": 1, "segment": 1, **fields})


# The code of each refusal, the descriptor, and what follows it. Segments 2 to 4 are not sealed.
FAULTS = [
    ("SEGMENT_NOT_SEALED", PLAIN, [locate(segment=2)]),
    ("SEGMENT_NOT_SEALED", PLAIN, [locate(segment=3)]),
    ("SEGMENT_NOT_SEALED", PLAIN, [locate(segment=4)]),
    ("SEGMENT_UNKNOWN", PLAIN, [locate(segment=9)]),
    ("LOCATOR_OUT_OF_BOUNDS", PLAIN, [locate(offset=128)]),
    ("LOCATOR_OUT_OF_BOUNDS", PLAIN, [locate(offset=(1 << 64) - 64)]),
    ("LOCATOR_OUT_OF_BOUNDS", descriptor([1 << 62]), [locate()]),
    ("LOCATOR_MISALIGNED", PLAIN, [locate(offset=1)]),
    ("LEASE_IN_USE", PLAIN, [locate(lease=0)]),
    ("UNEXPECTED_MESSAGE", PLAIN, [locate(), locate(lease=2)]),
    ("UNEXPECTED_MESSAGE", PLAIN, [locate(), data(bytes(64))]),
    ("MESSAGE_MALFORMED", PLAIN, [(wire.ENVELOPE, b"\x08")]),
    ("DATA_LENGTH_MISMATCH", PLAIN, [data(bytes(65))]),
    ("DATA_LENGTH_MISMATCH", PLAIN, [data(bytes(63))]),
    ("DATA_OUT_OF_ORDER", PLAIN, [data(bytes(32), offset=32)]),
    ("NO_ROOM", descriptor([1 << 62]), [data(b"x")]),
    ("BAD_MAGIC", b"X" + PLAIN[1:], [locate()]),
    ("BUFFER_TOO_SMALL", descriptor([65], size=64), [locate()]),
    ("BUFFER_TOO_SMALL", descriptor([2], 64, layout=3, strides=[64]), [locate()]),
    ("ELEMENT_BEFORE_BUFFER", descriptor([2], 64, layout=3, strides=[-1]), [locate()]),
]
each_fault = pytest.mark.parametrize("code, head, body", FAULTS, ids=[f[0] for f in FAULTS])


def share_segments(peer):
    peer.share(1, CONTENT)
    peer.share(2, CONTENT, seals=wire.SEALS & ~2)
    peer.share(3, CONTENT, seals=0)
    with open(__file__) as ordinary:
        peer.send_descriptor(4, ordinary.fileno())


@pytest.fixture
def liar(folder, connect):
    """A server that the test plays, its client, and a function that answers one fetch."""
    with (
        socket.socket(socket.AF_UNIX) as main,
        socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as side,
        ThreadPoolExecutor(1) as thread,
    ):
        for listener, name in (main, "s"), (side, "s.fd"):
            listener.bind(str(folder / name))
            listener.listen()

        class Liar:
            def start(self, **options):
                accepted = thread.submit(wire.Peer.accept, main, side)
                self.client = connect(folder / "s", **options)
                self.peer = accepted.result()
                share_segments(self.peer)
                return self

            def fetch(self, *messages):
                peer = self.peer
                thread.submit(lambda: peer.send(peer.read_until(wire.REQUEST)[1], *messages))
                return self.client.fetch("x")

        liar = Liar()
        yield liar
        liar.client.abort()
        liar.peer.close()


@each_fault
def test_a_client_refuses_a_bad_tensor_and_goes_on(liar, code, head, body):
    with refused(code):
        liar.start().fetch(described(head), *body, end())
    good = liar.fetch(described(PLAIN), locate(lease=7, offset=64), end())
    assert good.data == CONTENT[64:]


@each_fault
def test_a_server_refuses_a_bad_tensor_and_goes_on(listen, connect, code, head, body):
    server = listen()
    with wire.Peer.connect(server.address) as peer:
        share_segments(peer)
        peer.send(5, wire.put(b"bad", head), *body, end())
        assert peer.read_error().startswith(code + ": ")
        peer.send(6, wire.put(b"good", PLAIN), locate(lease=7, offset=64), end())
        assert peer.read_until(wire.ACK)[1] == 6
    assert {k: t.data for k, t in connect(server.address).fetch_all().items()} == {
        "good": CONTENT[64:]
    }


def test_the_lease_of_a_refused_tensor_is_released(listen):
    with wire.Peer.connect(listen().address) as peer:
        share_segments(peer)
        peer.send(5, wire.put(b"bad", descriptor([65], size=64)), locate(lease=3), end())
        assert peer.read_until(wire.ENVELOPE)[2] == envelope(wire.RELEASE, lease=3)[1]


def test_every_dense_layout_is_read_as_its_descriptor_says(liar):
    liar.start()

    @settings(max_examples=150)
    @given(
        st.lists(st.tuples(st.integers(0, 3), st.integers(-9, 9)), min_size=1, max_size=3),
        st.sampled_from([(wire.UINT8, "u1"), (wire.INT32, "<i4"), (wire.BOOL, "?")]),
        st.integers(0, 128),
    )
    def check(dimensions, element, offset):
        (shape, strides), (tag, dtype) = zip(*dimensions), element
        head = descriptor(shape, 128, tag, layout=3, strides=strides, offset=offset)
        content, width = numpy.frombuffer(CONTENT, "u1"), numpy.dtype(dtype).itemsize
        if tag == wire.BOOL:
            content, offset = numpy.unpackbits(content, bitorder="little"), 8 * offset
        starts = [offset + width * numpy.dot(at, strides) for at in numpy.ndindex(*shape)]
        reply = described(head), data(CONTENT), end()
        if all(0 <= start <= len(content) - width for start in starts):
            tensor = liar.fetch(*reply)
            assert tensor.shape == shape
            assert tensor.data == b"".join(content[start:][:width].tobytes() for start in starts)
        else:
            with refused("(BUFFER_TOO_SMALL|ELEMENT_BEFORE_BUFFER)"):
                liar.fetch(*reply)

    check()
    by_columns = liar.fetch(described(descriptor([2, 3], 128, layout=2)), locate(), end())
    assert by_columns.numpy().tolist() == [[0, 2, 4], [1, 3, 5]]


def test_a_peers_text_is_escaped(liar):
    with pytest.raises(hurray4j.HurrayError) as error:
        liar.start().fetch((wire.ERROR, struct.pack("<I", 2) + wire.sized(b"a\x1b[2J\nb\xff")))
    assert str(error.value) == "a\\x1b[2J\\nb\ufffd"


def test_a_client_gives_up_on_a_server_that_answers_no_ping(liar):
    with pytest.raises(ConnectionError, match="CONNECTION_STALLED.*no ping"):
        liar.start(stall_timeout=0.3).fetch()
    assert liar.peer.read_until(wire.PING)


def test_a_client_waits_for_a_slow_server_that_answers_pings(listen, connect):
    client = connect(listen().address, stall_timeout=0.8)
    with refused("DEADLINE_EXCEEDED"):
        client.fetch("x", wait=1.2)


def test_a_server_drops_a_client_that_stops_within_a_tensor(listen):
    with wire.Peer.connect(listen(stall_timeout=0.3).address) as peer:
        peer.send(5, wire.put(b"x", PLAIN), data(b"x"))
        assert peer.read_error().startswith("CONNECTION_STALLED")
        assert peer.read() is None


def test_a_put_is_charged_as_its_bytes_arrive(listen, connect):
    server = listen(max_held_bytes=16 << 20)
    with wire.Peer.connect(server.address) as peer:
        peer.send(5, wire.put(b"x", descriptor([16 << 20])), data(b"x"), (wire.PING, b""))
        peer.read_until(wire.PONG)
        connect(server.address).put("y", numpy.ones(1 << 20))


def test_a_bad_packet_on_the_side_channel_ends_that_connection_alone(listen, connect):
    server = listen({"echo": echo})
    client = connect(server.address)
    with wire.Peer.connect(server.address) as peer:
        peer.side.send(b"no descriptor")
        peer.send(5, wire.put(b"x", PLAIN), locate(), end())
        assert "side channel" in peer.read_error() and peer.read() is None
    assert client.call("echo") == {}


def test_a_name_may_not_come_twice(listen):
    with wire.Peer.connect(listen({"echo": echo}).address) as peer:
        tensor = envelope(wire.NAME, name=b"x"), described(PLAIN), data(bytes(64)), end()
        peer.send(5, envelope(wire.CALL, name=b"echo", count=2), *tensor, *tensor)
        assert peer.read_error().startswith("NAME_DUPLICATE")


def a_call(stream):
    return wire.frames(
        stream,
        envelope(wire.CALL, name=b"echo", count=2),
        *(envelope(wire.NAME, name=b"a"), described(PLAIN), locate(lease=stream), end()),
        *(envelope(wire.NAME, name=b"b"), described(PLAIN), data(CONTENT[:64]), end()),
    )


def test_a_call_is_understood_wherever_it_is_split(listen):
    calls = []

    def record(inputs):
        calls.append({name: bytes(tensor.data) for name, tensor in inputs.items()})

    with wire.Peer.connect(listen({"echo": record}).address) as peer:
        peer.share(1, CONTENT)
        size = len(a_call(1))
        for cut in range(1, size):
            call = a_call(cut)
            peer.main.sendall(wire.frames(1, (wire.PING, b"")) + call[:cut])
            peer.read_until(wire.PONG)
            peer.main.sendall(call[cut:])
            while peer.read()[1:] != (cut, envelope(wire.RESULT)[1]):
                pass
    assert calls == [{"a": CONTENT[:64], "b": CONTENT[:64]}] * (size - 1)


def test_damaged_calls_are_refused_with_no_unexpected_exception(listen, connect, caplog):
    server = listen({"echo": echo})
    client, original = connect(server.address), a_call(5) + a_call(6)
    changes = st.tuples(st.integers(0, len(original) - 1), st.integers(0, 255))

    @settings(max_examples=300)
    @given(st.lists(changes, min_size=1, max_size=4))
    def check(changes):
        damaged = bytearray(original)
        for place, value in changes:
            damaged[place] = value
        with wire.Peer.connect(server.address) as peer:
            peer.share(1, CONTENT)
            peer.main.sendall(damaged)
            peer.main.shutdown(socket.SHUT_WR)
            while peer.read() is not None:
                pass

    check()
    assert_same(client.call("echo", {"x": numpy.ones(2)})["x"], numpy.ones(2))
    assert not caplog.records and os.path.exists(server.address.removeprefix("unix:"))


@each_fault
def test_a_server_refuses_a_bad_input_of_a_call(listen, code, head, body):
    with wire.Peer.connect(listen({"echo": echo}).address) as peer:
        share_segments(peer)
        start = envelope(wire.CALL, name=b"echo", count=1), envelope(wire.NAME, name=b"x")
        peer.send(5, *start, described(head), *body, end())
        assert peer.read_error().startswith(code + ": tensor 'x': ")


def test_a_live_lease_may_not_be_used_again(listen):
    with wire.Peer.connect(listen({"echo": echo}).address) as peer:
        share_segments(peer)
        rest = described(PLAIN), locate(), end()
        x, y = envelope(wire.NAME, name=b"x"), envelope(wire.NAME, name=b"y")
        peer.send(5, envelope(wire.CALL, name=b"echo", count=2), x, *rest, y, *rest)
        assert peer.read_error().startswith("LEASE_IN_USE")
        rest = described(PLAIN), locate(lease=2), end(), x, described(PLAIN), locate(lease=3), end()
        peer.send(6, envelope(wire.CALL, name=b"echo", count=2), x, *rest)
        assert peer.read_error().startswith("NAME_DUPLICATE")


def test_answers_do_not_pile_up_for_a_peer_that_has_shut_down_its_input(listen):
    pings = wire.frames(1, (wire.PING, b"")) * 10_000
    with wire.Peer.connect(listen().address) as peer:
        peer.main.shutdown(socket.SHUT_RD)
        with pytest.raises(ConnectionError):
            for _ in range(60):
                peer.main.sendall(pings)
