"""Lists of text and of bytes, and plain numbers."""

import struct

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import assert_same, echo, refused


@pytest.fixture
def cross(listen, connect):
    client = connect(listen({"echo": echo}).address)
    return lambda value: client.call("echo", {"x": value})["x"]


def form(magic, count, offsets, data):
    encoded = magic + struct.pack(f"<{1 + len(offsets)}q", count, *offsets) + data
    return numpy.frombuffer(encoded, "u1").reshape((1,) * 7 + (-1,))


def test_any_list_comes_back_from_a_jvm(client):
    @given(st.lists(st.text()) | st.lists(st.binary()))
    def check(items):
        tensor = client.call("echo", {"x": items})["x"]
        assert tensor.strings() == items and tensor.shape == (len(items),)

    check()


def test_the_form_is_that_of_the_specification(cross):
    assert cross(["hi", ""]).data == form(b"HRRYUTF8", 2, [0, 2, 2], b"hi").tobytes()


@pytest.mark.parametrize(
    "sent, items",
    [
        (("", "a\0", "日本語😀"), ["", "a\0", "日本語😀"]),
        ("one", ["one"]),
        (b"\xff", [b"\xff"]),
        (numpy.array(["a", "é\0z"])[::-1], ["é\0z", "a"]),
        (numpy.array([b"a", b""]), [b"a", b""]),
        (numpy.array(["a\0", "b"], object), ["a\0", "b"]),
        (numpy.array([], str), []),
    ],
)
def test_strings_are_taken_as_people_have_them(cross, sent, items):
    assert cross(sent).strings() == items


def test_a_store_keeps_text(listen, connect):
    client = connect(listen(scheme="tcp").address)
    client.put("x", ["é"])
    assert (client.fetch("x").dtype, client.fetch("x").strings()) == ("str", ["é"])


@pytest.mark.parametrize("number", [True, -7, 1 << 62, 0.1, 1j])
def test_a_plain_number_is_a_scalar(cross, number):
    assert_same(cross(number), number)


def test_what_cannot_be_sent_is_refused_by_name(cross):
    with pytest.raises(TypeError, match="'x'.*item 1 is bytes"):
        cross(["a", b"b"])
    with pytest.raises(TypeError, match="'x'.*item 1 is str"):
        cross([b"a", "b"])
    with refused("TENSOR_REFUSED", "'x'.*string 1 has half a surrogate"):
        cross(["a", "\ud800", "b"])
    with refused("TENSOR_REFUSED", "'x'.*int64"):
        cross(1 << 63)


def test_strings_and_numbers_are_not_mistaken_for_each_other(cross):
    with refused("TENSOR_REFUSED", "'x' is a list of str; use strings"):
        numpy.asarray(cross(["a"]))
    with refused("TENSOR_REFUSED", "holds numbers"):
        cross(form(b"HRRYUTF8", 0, [0], b"").reshape(-1)).strings()
    assert cross(form(b"HRRYUTF9", 0, [0], b"")).numpy().ndim == 8


@pytest.mark.parametrize(
    "count, offsets, data, code, text",
    [
        (-1, [0], b"", "POINTERS_INVALID", "cannot hold"),
        (1 << 61, [0], b"", "POINTERS_INVALID", "cannot hold"),
        (1, [1, 2], b"ab", "POINTERS_INVALID", "string 0 starts at 1"),
        (3, [0, 2, 1, 2], b"ab", "POINTERS_INVALID", "string 1 runs from 2 to 1"),
        (1, [0, 3], b"ab", "POINTERS_INVALID", "string 0 runs from 0 to 3"),
        (1, [0, 1], b"ab", "POINTERS_INVALID", "ends at 1"),
        (3, [0, 1, 2, 3], "aé".encode(), "TEXT_NOT_UTF8", "string 1"),
        (1, [0, 3], b"\xed\xa0\x80", "TEXT_NOT_UTF8", "string 0"),
    ],
)
def test_a_form_that_lies_is_refused_by_name(cross, count, offsets, data, code, text):
    with refused(code, f"'x'.*{text}"):
        cross(form(b"HRRYUTF8", count, offsets, data)).strings()
