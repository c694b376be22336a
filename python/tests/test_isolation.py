"""What one holder of a tensor does never changes what another sees."""

import threading

import numpy
import pytest

import wire
from support import assert_same, echo, eventually, is_shared, mapping_of


@pytest.fixture
def kept():
    return []


@pytest.fixture
def keeping(listen, connect, kept):
    """A client of a server whose method keeps its input, where it is, in `kept`."""
    yield connect(listen({"keep": lambda inputs: kept.append(inputs["x"].numpy())}).address)
    kept.clear()


@pytest.mark.parametrize("size", [1, 70_000, 3 << 20])
def test_a_write_is_not_seen_in_a_later_tensor_at_the_same_place(keeping, kept, size):
    places = set()
    for value in range(12):
        keeping.call("keep", {"x": numpy.full(size, value, numpy.uint8)})
        assert (kept[0] == value).all()
        kept[0][[0, size // 2, -1][value % 3]] = 99
        places.add(kept.pop().ctypes.data)
    assert len(places) < 6


def test_a_write_is_not_seen_by_the_sender_or_by_other_tensors(client):
    client.put("x", numpy.ones(100_000))
    first, second = client.fetch("x").numpy(), client.fetch("x").numpy()
    first += 1
    assert (first == 2).all() and (second == 1).all()
    assert (client.fetch("values x").numpy() == 1).all()


def test_buffers_that_share_a_page_keep_their_writes_apart(listen, kept):
    server = listen({"keep": lambda inputs: kept.append(inputs["x"].numpy())})
    with wire.Peer.connect(server.address) as peer:
        peer.share(1, bytes(4096))

        def lend(lease, offset):
            peer.send(
                lease,
                wire.envelope(wire.CALL, name=b"keep", count=1),
                wire.envelope(wire.NAME, name=b"x"),
                wire.described(wire.descriptor([64])),
                wire.envelope(wire.LOCATE, lease=lease, segment=1, offset=offset),
                wire.end(),
            )
            while peer.read()[1:] != (lease, wire.envelope(wire.RESULT)[1]):
                pass
            assert not kept[-1].any() and is_shared(kept[-1].ctypes.data)
            kept[-1][:] = lease

        for lease in range(1, 101):
            lend(lease, lease % 64 * 64)
        del kept[::2]
        assert [set(array) for array in kept] == [{lease} for lease in range(2, 101, 2)]
        for lease in range(101, 111):
            lend(lease, 0)
    kept.clear()


@pytest.mark.parametrize("allocated", [False, True])
def test_a_write_after_sending_does_not_reach_the_peer(keeping, kept, allocated):
    array = keeping.allocate("int32", (5000,)).numpy() if allocated else numpy.empty(5000, "i4")
    array[:] = 1
    keeping.call("keep", {"x": array})
    array[2500] = 2
    assert (kept[0] == 1).all() and array.sum() == 5001
    keeping.call("keep", {"x": array})
    assert (kept[0] == 1).all() and kept[1].sum() == 5001


def test_an_allocated_tensor_is_sent_from_where_it_is(keeping, kept):
    tensor = keeping.allocate("uint8", (5 << 20,))
    tensor.numpy()[:] = 7
    keeping.call("keep", {"x": tensor})
    # A copy would need a second segment, since this tensor fills its own.
    assert mapping_of(kept[0].ctypes.data) == mapping_of(tensor.numpy().ctypes.data)
    assert (kept[0] == 7).all()


def test_a_method_allocates_its_output_in_the_callers_pool(listen, connect):
    filled = []

    def ones(call):
        output = call.allocate("uint8", (5 << 20,))
        output.numpy()[:] = 1
        filled.append(mapping_of(output.numpy().ctypes.data))
        return {"y": output}

    y = connect(listen({"ones": ones}).address).call("ones")["y"].numpy()
    assert (y == 1).all() and filled == [mapping_of(y.ctypes.data)]


def test_allocated_memory_is_zeroed_unless_the_call_says_otherwise(jvm, client):
    for allocate, rest in (client.allocate, 0), (client.allocate_uninitialized, 9):
        client.put("drop", numpy.full(10_000, 9, numpy.uint8))
        jvm.await_leases(0)
        client.fetch("counter leases")  # The release has come by now.
        with allocate("uint8", (10_000,)) as tensor:
            tensor.numpy()[:10] = 1
            client.put("x", tensor)
        assert_same(client.fetch("x"), numpy.uint8([1] * 10 + [rest] * 9990))
        client.put("x", numpy.zeros(0))


def test_the_pool_reuses_only_what_the_peer_has_released(keeping, kept):
    keeping.call("keep", {"x": numpy.full(1000, -1)})
    for value in range(200):
        keeping.call("keep", {"x": numpy.full(1000, value)})
        assert (kept.pop() == value).all()
    assert (kept[0] == -1).all()


def test_an_array_outlives_its_tensor_its_client_and_its_server(listen, connect):
    server = listen({"echo": echo})
    client = connect(server.address)
    with client.call("echo", {"x": numpy.arange(9999)}) as outputs:
        tail = outputs["x"].numpy()[5:]
    client.close()
    server.close()
    eventually(lambda: threading.active_count() == 1, threading.enumerate)
    assert (tail == numpy.arange(5, 9999)).all()


def test_an_allocated_tensor_is_sent_again_from_where_it_is_until_it_is_written(keeping, kept):
    tensor = keeping.allocate("uint8", (5 << 20,))
    for value in 0, 0, 1, 1:
        if value:
            tensor.numpy()[-1] = value
        keeping.call("keep", {"x": tensor})
    own = mapping_of(tensor.numpy().ctypes.data)
    found = [(array[-1], mapping_of(array.ctypes.data) == own) for array in kept]
    assert found == [(0, True), (0, True), (1, False), (1, False)]
