"""Large buffers that come through the socket, and are read in place."""

import numpy
import pytest

import wire
from support import assert_same, echo

SIZE = 3 << 20


def filled(value):
    return numpy.arange(SIZE // 4, dtype="u4") + value


def test_memory_is_reused_only_once_nothing_shows_it(listen, connect, scheme):
    client = connect(listen(scheme=scheme).address)
    client.put("kept", filled(0))
    tail = client.fetch("kept").numpy()[5:]
    for value in range(1, 6):
        client.put("replaced", filled(value))
        assert_same(client.fetch("replaced"), filled(value))
    assert numpy.array_equal(tail, filled(0)[5:])
    assert_same(client.fetch("kept"), filled(0))


def test_what_a_store_keeps_counts_against_the_store_alone(listen, connect):
    client = connect(listen(scheme="tcp", max_held_bytes=SIZE + 4096).address)
    for value in range(4):
        client.put(str(value), filled(value))
    assert [client.fetch(str(value)).numpy()[0] for value in range(4)] == [0, 1, 2, 3]


@pytest.mark.parametrize("between", [(wire.PING, b""), wire.envelope(wire.CALL, name=b"echo")])
def test_other_messages_may_come_between_large_frames(listen, connect, between):
    server, sent = listen({"echo": echo}), filled(7).tobytes()
    with wire.Peer.connect(server.address) as peer:
        peer.send(2, wire.put(b"x", wire.descriptor((SIZE,))))
        for number, offset in enumerate(range(0, SIZE, 700_001)):
            frame = wire.frames(2, wire.data(sent[offset : offset + 700_001], offset))
            peer.main.sendall(frame + wire.frames(3 + number, between))
        peer.send(2, wire.end())
        peer.read_until(wire.ACK)
    client = connect(server.address)
    assert client.fetch("x").data == sent
