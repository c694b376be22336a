"""PyTorch tensors cross to a JVM and back."""

import math
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hurray4j
from support import is_shared

torch = pytest.importorskip("torch", reason="this Python has no PyTorch")

TYPES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64
complex64 complex128 float8_e4m3fn float8_e5m2 float8_e8m0fnu""".split()
# Java reads these into primitive arrays, which shows that it sees the same values.
READ_BY_JAVA = "bool int8 int16 int32 int64 uint8 uint16 uint32 float16 bfloat16 float32 float64"


@st.composite
def tensors(draw, dtype):
    """Any bits, as a scalar or with any of the strides that PyTorch's views have."""
    shape = draw(st.lists(st.sampled_from([3, 2, 5, 1, 9, 0]), max_size=4))
    generator = torch.Generator().manual_seed(draw(st.integers(0, 1000)))
    size, top = math.prod(shape) * dtype.itemsize, 2 if dtype is torch.bool else 256
    raw = torch.randint(0, top, (size + 16,), dtype=torch.uint8, generator=generator)
    tensor = raw.view(dtype)[: math.prod(shape)].reshape(shape)
    if dtype.is_floating_point or dtype.is_complex:
        tensor.requires_grad_(draw(st.booleans()))
    slices = [slice(draw(st.integers(0, 1)), None, draw(st.integers(1, 3))) for _ in shape]
    tensor = tensor[tuple(slices)].permute(draw(st.permutations(range(len(shape)))))
    return tensor.expand(3, *tensor.shape) if draw(st.booleans()) else tensor


def bits(tensor):
    packed = torch.empty(tensor.numel(), dtype=tensor.dtype)
    packed.view(tensor.shape).copy_(tensor.detach())
    return tensor.dtype, tensor.shape, packed.view(torch.uint8).tolist() if len(packed) else []


@pytest.mark.parametrize("name", TYPES)
def test_every_type_shape_and_stride_comes_back_equal(client, name):
    @settings(max_examples=30)
    @given(tensors(getattr(torch, name)))
    def check(sent):
        client.put("x", sent)
        received = client.fetch("x")
        assert bits(received.torch()) == bits(torch.from_dlpack(received)) == bits(sent)
        if sent.numel() and name != "bool":
            assert is_shared(received.torch().data_ptr())
        assert bits(client.call("echo", {"x": sent})["x"].torch()) == bits(sent)
        if name in READ_BY_JAVA.split():
            seen = client.fetch("values x").torch()
            expected = sent.detach().to(seen.dtype)
            torch.testing.assert_close(seen, expected, rtol=0, atol=0, equal_nan=True)

    check()


@pytest.mark.parametrize("name", TYPES)
def test_every_type_is_taken_through_dlpack(client, name):
    sent = torch.tensor([[1, 2, 4], [8, 16, 32]]).to(getattr(torch, name)).T

    class Foreign:
        __dlpack__, __dlpack_device__ = sent.__dlpack__, sent.__dlpack_device__

    client.put("x", Foreign())
    assert bits(client.fetch("x").torch()) == bits(sent)


def test_a_received_tensor_lies_in_the_shared_mapping(client):
    for key in "pooled 3", "dedicated 3":
        received = client.fetch(key)
        assert is_shared(received.torch().data_ptr())
        assert torch.from_dlpack(received).data_ptr() == received.torch().data_ptr()


def test_an_operation_in_place_is_seen_by_its_writer_alone(client):
    client.put("x", torch.full((5000,), 510.0))
    first, second = client.fetch("x").torch(), client.fetch("x").torch()
    assert (first.div_(255) == 2).all() and (second == 510).all()
    del first, second
    assert (client.fetch("x").torch() == 510).all()


def test_a_conjugation_or_a_negation_that_pytorch_put_off_is_applied(client):
    number = torch.tensor([1 + 2j, 3 - 4j])
    for sent, values in (number.conj(), [1 - 2j, 3 + 4j]), (number.conj().imag, [-2, 4]):
        assert sent.is_conj() or sent.is_neg()
        client.put("x", sent)
        assert client.fetch("x").torch().tolist() == values


def test_an_allocated_tensor_is_filled_by_pytorch_and_sent(client):
    tensor = client.allocate(torch.bfloat16, (2, 3))
    assert is_shared(tensor.torch().data_ptr())
    client.put("x", tensor.torch().fill_(1.5))
    assert client.fetch("values x").torch().tolist() == [[1.5] * 3] * 2


def test_float4_crosses_as_pairs(listen, connect):
    client = connect(listen().address)
    pairs = torch.arange(8, dtype=torch.uint8).reshape(2, 4)
    allocated = client.allocate(torch.float4_e2m1fn_x2, (2, 8))
    allocated.torch().view(torch.uint8).copy_(pairs)
    sent = pairs.view(torch.float4_e2m1fn_x2)

    class Foreign:
        __dlpack__, __dlpack_device__ = sent.__dlpack__, sent.__dlpack_device__

    client.put_all({"a": sent, "b": allocated, "c": Foreign()})
    for tensor in client.fetch_all("").values():
        assert (tensor.dtype, tensor.shape) == ("float4_e2m1", (2, 8))
        for found in tensor.torch(), torch.from_dlpack(tensor):
            assert found.dtype == sent.dtype and found.view(torch.uint8).equal(pairs)


def test_a_copy_is_made_or_refused_on_request(client):
    received = client.fetch("pooled 3")
    assert received.torch("cpu", copy=False).data_ptr() == received.numpy().ctypes.data
    assert received.torch(copy=True).zero_().sum() == 0 and (received.numpy() == 3).all()
    assert received.torch("meta").is_meta
    with pytest.raises(ValueError, match="is not on cuda"):
        received.torch("cuda", copy=False)


@pytest.mark.parametrize(
    "make, named",
    [
        (lambda: torch.eye(3).to_sparse(), "sparse_coo"),
        (lambda: torch.ones(3, device="meta"), "meta"),
        (lambda: torch.zeros(2, dtype=torch.float8_e4m3fnuz), "float8_e4m3fnuz"),
        (lambda: torch.zeros(2, dtype=torch.complex32), "complex32"),
        (lambda: torch.quantize_per_tensor(torch.ones(2), 0.1, 0, torch.qint8), "qint8"),
        (lambda: torch.nested.nested_tensor([torch.ones(1), torch.ones(2)]), "nested"),
        (lambda: torch.masked.masked_tensor(torch.ones(2), torch.ones(2) > 0), "MaskedTensor"),
    ],
)
def test_what_hurray_cannot_represent_is_refused_by_name(client, make, named):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with pytest.raises(hurray4j.UnsupportedError, match=named):
            client.put("x", make())
