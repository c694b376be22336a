"""The operations of a store."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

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
    assert [client.delete("t/x"), client.delete("t/x")] == [True, False]
    with refused("UNKNOWN_TENSOR", "t/x"):
        client.fetch("t/x")


def test_replacing_a_prefix_deletes_its_other_keys(client):
    one = numpy.ones(1)
    client.put_all({"t/m.a": one, "t/m.b": one, "t/m": one, "t/n": one})
    client.put_all({"t/m.b": 2 * one, "t/m.c": one, "t/o": one}, replace="t/m.")
    assert client.keys("t/") == ["t/m", "t/m.b", "t/m.c", "t/n", "t/o"]
    assert_same(client.fetch("t/m.b"), 2 * one)
    client.put_all({}, replace="t/m")
    assert client.keys("t/") == ["t/n", "t/o"]


def test_a_version_grows_just_when_a_key_under_its_prefix_changes(client):
    chance, present = random.Random(5), set()
    prefixes = ["t/" + "".join(path) for n in range(3) for path in product("ab", repeat=n)]
    keys = prefixes + [prefix + "c" for prefix in prefixes]
    versions = {prefix: client.fetch_all(prefix).version for prefix in prefixes}
    for _ in range(120):
        key, action = chance.choice(keys), chance.choice(["put", "put", "delete", "replace"])
        if action == "delete":
            changed = {key} if client.delete(key) else set()
            present -= changed
        else:
            replace = chance.choice(prefixes[1:]) if action == "replace" else None
            client.put_all({key: numpy.ones(1)}, replace=replace)
            changed = {key} | {k for k in present if replace and k.startswith(replace)}
            present = present - changed | {key}
        for prefix, before in versions.items():
            found = client.fetch_all(prefix)
            if any(k.startswith(prefix) for k in changed):
                assert found.version > before
            else:
                assert found.version == before or (not found and found.version > before)
            versions[prefix] = found.version


def test_a_fetch_waits_for_a_newer_version(client):
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(client.fetch_all, "t/m.", wait=60)
        client.put_all({"t/m.a": numpy.ones(1), "t/m.b": numpy.ones(1)})
        first = waiting.result()
        assert client.fetch_all("t/m.", newer_than=first.version - 1).version == first.version
        waiting = thread.submit(client.fetch_all, "t/m.", newer_than=first.version, wait=60)
        client.put("t/other", numpy.ones(1))
        for wait in None, 0, 0.05:
            with pytest.raises(TimeoutError):
                client.fetch_all("t/m.", newer_than=first.version, wait=wait)
        assert not waiting.done()
        client.delete("t/m.a")
        assert list(waiting.result()) == ["t/m.b"] and waiting.result().version > first.version


def test_a_new_server_goes_on_above_the_versions_of_the_last(listen, connect):
    versions = []
    for _ in range(2):
        client = connect(listen(scheme="tcp").address)
        client.put("w", numpy.ones(1))
        versions.append(client.fetch_all().version)
    assert 0 < versions[0] < versions[1]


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
        client.put_all({"t/a": numpy.ones(1), "t/b": numpy.array([["a"]])})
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
    client.put_all({"b": numpy.zeros(11_000)}, replace="")
    assert [store.delete("a"), store.delete("b")] == [False, True]
    assert (store.keys(), store.used_bytes) == ([], 0)
