"""NumPy arrays cross to a JVM and back."""

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import hurray4j
from support import assert_same, is_shared, refused

TYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16 >i4 >f8 >c8".split()


@st.composite
def views(draw):
    shape = draw(arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5))
    array = draw(arrays.arrays(draw(st.sampled_from(TYPES)), shape))
    array = array[draw(arrays.basic_indices(shape))]
    array = numpy.transpose(array, draw(st.permutations(range(array.ndim))))
    return numpy.broadcast_to(array, (3, *array.shape)) if draw(st.booleans()) else array


def test_every_type_shape_and_stride_comes_back_equal(jvm, connect, scheme):
    client = connect(getattr(jvm, scheme))
    assert client.shares_memory == (scheme == "unix")

    @settings(max_examples=100)
    @given(views())
    def check(array):
        client.put("größe", array)
        assert_same(client.fetch("größe"), array)

    check()


def test_a_tensor_of_many_frames_comes_back_equal(jvm, connect, scheme):
    client = connect(getattr(jvm, scheme))
    array = numpy.random.default_rng(1).integers(0, 256, 9_000_001, numpy.uint8)
    client.put("large", array)
    assert_same(client.fetch("large"), array)
    client.put("large", array[:0])


def test_no_payload_crosses_a_unix_socket(jvm, client):
    before = jvm.counter("socket")
    client.put("drop", numpy.ones(1 << 20))
    for key in "pooled 7", "dedicated 7":
        tensor = client.fetch(key)
        assert not tensor.copied and is_shared(tensor.numpy().ctypes.data)
        assert (tensor.numpy() == 7).all()
    assert jvm.counter("socket") - before < 2000


def test_data_frames_are_reported_as_a_copy(jvm, connect):
    client = connect(jvm.tcp)
    assert client.fetch("pooled 3").copied
    assert client.copy_reason == "only a Unix socket shares memory"


def test_asarray_gives_the_values(client):
    tensor = client.fetch("pooled 5")
    for array in numpy.asarray(tensor), numpy.from_dlpack(tensor):
        assert array.dtype == numpy.int8 and (array == 5).all()
        assert array.ctypes.data == tensor.numpy().ctypes.data
    assert numpy.asarray(tensor, float).sum() == 5 << 16
    assert numpy.array(tensor).ctypes.data != tensor.numpy().ctypes.data


def test_any_object_with_dlpack_is_sent(client):
    class Foreign:
        def __dlpack__(self, **options):
            return numpy.arange(6.0).reshape(2, 3).T.__dlpack__(**options)

    client.put("x", Foreign())
    assert_same(client.fetch("x"), numpy.arange(6.0).reshape(2, 3).T)


def test_any_byte_that_numpy_shows_as_true_is_sent_as_true(client):
    client.put("x", numpy.array([0, 2, 255], numpy.uint8).view(bool))
    assert_same(client.fetch("x"), [False, True, True])


@pytest.mark.parametrize(
    "array, named",
    [
        (numpy.array([["a"]]), "<U1"),
        (numpy.array([None]), "object"),
        (numpy.zeros(1, "datetime64[s]"), "datetime64"),
        (numpy.zeros(1, numpy.longdouble), "float128"),
        (numpy.zeros(1, "i4,i4"), "f0"),
        (numpy.ma.masked_array([1, 2], [0, 1]), "masked"),
    ],
)
def test_what_hurray_cannot_represent_is_refused_by_name(client, array, named):
    with pytest.raises(hurray4j.UnsupportedError, match=named):
        client.put("x", array)


def test_what_python_cannot_represent_fails_by_name_when_it_is_used(jvm, client):
    with client.fetch("packed 0") as tensor, refused("TENSOR_REFUSED", "'packed 0'.*int4"):
        tensor.__dlpack__()
    jvm.await_leases(0)


def test_misuse_is_named(client):
    with pytest.raises(TypeError, match="item 0 is int"):
        client.put("x", [1, 2])
    with pytest.raises(TypeError, match="the key must be a str"):
        client.fetch(b"x")
    with pytest.raises(ValueError, match="type >f4"):
        client.allocate(numpy.dtype(">f4"), (1,))
    with pytest.raises(ValueError, match="shape"):
        client.allocate("int8", (-1, -1))
    with refused("NO_ROOM", "cannot allocate"):
        client.allocate("int8", (1 << 60,))
    with client.allocate("int8", (1,)) as tensor:
        pass
    with pytest.raises(ValueError, match="closed"):
        client.put("x", tensor)


def test_the_calls_of_the_released_client_still_work(jvm, connect):
    port = int(jvm.tcp.rpartition(":")[2])
    for address in jvm.unix.removeprefix("unix:"), ("127.0.0.1", port):
        with hurray4j.Client(address, timeout=30, max_bytes=16 << 30) as client:
            tensor = client.allocate(numpy.float32, (2, 3))
            numpy.frombuffer(tensor.data, tensor.dtype)[:] = range(6)
            client.put("x", tensor)
            with client.fetch("x") as x:
                values = numpy.frombuffer(x.data, x.dtype).reshape(x.shape)
            assert values.tolist() == [[0, 1, 2], [3, 4, 5]] and not values.flags.writeable
            with pytest.raises(hurray4j.HurrayError, match="missing") as unknown:
                client.fetch("missing")
            assert unknown.value.number == 2
            with refused("TENSOR_REFUSED", "not wanted"):
                client.put("refuse", values)
    with refused("NO_ROOM", "65536 bytes, and max_bytes is 100"):
        connect(jvm.tcp, max_bytes=100).fetch("pooled 1")
