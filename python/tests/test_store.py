"""The operations of a store."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import hurray4j
from support import assert_same, refused


@pytest.fixture(params=["python", "unix", "tcp"])
def address(request, listen, jvm):
    """A Python server's address, or one of the JVM's."""
    return listen().address if request.param == "python" else getattr(jvm, request.param)


@pytest.fixture
def client(address, connect):
    client = connect(address)
    yield client
    for key in client.keys("t/"):
        client.delete(key)


def test_a_group_is_listed_in_pages_and_fetched_by_prefix(client):
    tensors = {f"t/{n:04}é": numpy.full((2, n % 5), n, "i2") for n in range(1200)}
    client.put_all({**tensors, "t": numpy.ones(1), "u": numpy.ones(1)})
    assert client.keys("t/") == list(tensors)
    assert client.entries("t/0003") == [hurray4j.Entry("t/0003é", "int16", (2, 3), 12)]
    fetched = client.fetch_all("t/")
    assert list(fetched) == list(tensors)
    for key in tensors:
        assert_same(fetched[key], tensors[key])
    assert client.fetch_all("nothing") == {}


def test_a_deleted_key_is_gone(client):
    client.put("t/x", numpy.ones(3))
    client.delete("t/x")
    for operation in client.fetch, client.delete:
        with refused("UNKNOWN_TENSOR", "t/x"):
            operation("t/x")


def test_a_fetch_waits_for_its_key_and_holds_up_no_other_thread(client):
    with pytest.raises(TimeoutError):
        client.fetch("t/x", wait=0.05)
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(client.fetch, "t/x", wait=60)
        assert client.keys("t/") == [] and not waiting.done()
        client.put("t/x", numpy.ones(3))
        assert_same(waiting.result(), numpy.ones(3))


def test_a_reader_sees_one_whole_version(client, address, connect):
    reader, done = connect(address), threading.Event()

    def write():
        try:
            for version in range(40):
                client.put_all({f"t/{n}": numpy.full(500, version) for n in range(20)})
        finally:
            done.set()

    with ThreadPoolExecutor(1) as thread:
        writing = thread.submit(write)
        reader.fetch("t/0", wait=60)
        while not done.is_set():
            tensors = [tensor.numpy() for tensor in reader.fetch_all("t/").values()]
            assert len(tensors) == 20 and len(numpy.unique(tensors)) == 1
        writing.result()


def test_a_group_with_a_bad_array_changes_nothing(client):
    with refused("TENSOR_REFUSED", "tensor 't/b'"):
        client.put_all({"t/a": numpy.ones(1), "t/b": numpy.array(["a"])})
    assert client.keys("t/") == []


def test_a_full_store_refuses_and_keeps_what_it_has(listen, connect):
    store = hurray4j.Store(100_000)
    client = connect(listen(store=store).address)
    store.put("a", numpy.ones(10_000))
    with refused("NO_ROOM"):
        client.put_all({"a": numpy.zeros(10_000), "b": numpy.zeros(10_000)})
    assert_same(client.fetch("a"), numpy.ones(10_000))
    client.put("a", numpy.zeros(11_000))
    assert_same(store.fetch("a"), numpy.zeros(11_000))
    store.delete("a")
    assert (store.keys(), store.used_bytes) == ([], 0)
