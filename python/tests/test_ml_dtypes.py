"""The element types that NumPy has only with ml_dtypes."""

import sys

import numpy
import pytest

import wire
from support import assert_same, echo, refused

NAMES = """bfloat16 float8_e4m3fn float8_e5m2 float8_e8m0fnu float6_e2m3fn float6_e3m2fn
float4_e2m1fn int4 uint4 int2 uint2""".split()


@pytest.fixture
def ml_dtypes():
    return pytest.importorskip("ml_dtypes", reason="this Python has no ml_dtypes")


@pytest.fixture
def cross(listen, connect):
    client = connect(listen({"echo": echo}).address)
    return lambda value: client.call("echo", {"x": value})["x"]


@pytest.mark.parametrize("name", NAMES)
def test_every_type_comes_back_equal(ml_dtypes, cross, name):
    for shape in (), (0, 2), (1,), (3, 5), (2, 8):
        values = numpy.random.default_rng(1).uniform(-8, 8, shape)
        sent = numpy.asarray(values).astype(getattr(ml_dtypes, name))
        for array in sent, sent.T:
            assert_same(cross(array), array)


@pytest.mark.parametrize(
    "name, values, packed",
    [
        ("int4", [1, -2, 3], "e1 03"),
        ("uint2", [1, 2, 3, 0, 1], "39 01"),
        ("float4_e2m1fn", [0.5, -6], "f1"),
        ("float6_e2m3fn", [0.125, 0.25, 0.375, -7.5], "81 30 fc"),
    ],
)
def test_narrow_elements_are_packed_from_the_lowest_bit(ml_dtypes, cross, name, values, packed):
    assert cross(numpy.array(values, getattr(ml_dtypes, name))).data.hex(" ") == packed


def test_their_type_with_our_name_is_refused(ml_dtypes, cross):
    assert cross(numpy.ones(1, ml_dtypes.float8_e4m3fn)).dtype == "float8_e4m3"
    with refused("TENSOR_REFUSED", "Hurray's is their float8_e4m3fn"):
        cross(numpy.ones(1, ml_dtypes.float8_e4m3))


def test_without_them_the_error_says_what_to_install(client, monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with refused("TENSOR_REFUSED", "NumPy has no type bfloat16; install ml_dtypes"):
        client.allocate("bfloat16", (1,)).numpy()


def test_a_tensor_that_python_cannot_show_fails_alone_and_can_be_sent_on(listen, connect):
    server = listen({"echo": echo})
    with wire.Peer.connect(server.address) as peer:
        float128 = wire.descriptor([1], size=16, tag=0x46)
        peer.send(1, wire.put(b"wide", float128), wire.data(bytes(range(16))), wire.end())
        peer.read()
    client = connect(server.address)
    client.put("plain", numpy.ones(2))
    tensors = client.call("echo", client.fetch_all(""))
    assert_same(tensors["plain"], numpy.ones(2))
    assert (tensors["wide"].dtype, tensors["wide"].data) == ("float128", bytes(range(16)))
    with refused("TENSOR_REFUSED", "'wide'.*float128"):
        tensors["wide"].numpy()
