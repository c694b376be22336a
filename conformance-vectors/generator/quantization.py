"""The quantization section, scheme by scheme."""

from math import inf, nan

from suite import Section
from tensors import DYNAMIC, TYPES, along, buffer, but, compressed, coo, csf, packed, paged
from tensors import per_tensor, quantized, resized, sizes, tensor
from wire import U32, Fields, descriptor

CHANNEL, BLOCK, NF4, MXFP = 2, 3, 4, 5
PAGES = {
    1: "per-tensor-affine",
    2: "per-channel-affine",
    3: "per-block-affine",
    4: "nf4",
    5: "mxfp",
}
NARROW = "int8 uint8 int4 uint4 int2 uint2".split()
INTEGERS = NARROW + "int16 uint16 int32 uint32".split()
STORAGE = {
    1: INTEGERS,
    CHANNEL: INTEGERS,
    BLOCK: NARROW,
    NF4: ["uint4"],
    MXFP: "int8 int4 float8_e4m3 float8_e5m2 float4_e2m1 float6_e2m3 float6_e3m2".split(),
}
MISMATCH = "BUFFER_SIZE_MISMATCH"
SMALL = "BUFFER_TOO_SMALL"
PARAMETER = "PARAMETER_BUFFER_INVALID"
BLOCK_SIZE = "BLOCK_SIZE_INVALID"


def schemes(s: Section) -> None:
    for tag in PAGES:
        storage_types(s, tag)
        header(s, tag)
    for tag in (CHANNEL, BLOCK, NF4, MXFP):
        parameters(s, tag)
    for tag, least in ((BLOCK, 2), (NF4, 8), (MXFP, 16)):
        blocks(s, tag, least)
    for group in (tags, inline_parameters, zero_points, other_layouts):
        group(s)


def blocked(tag: int, length: int, size: int, element: str = "") -> Fields:
    """Two rows of this length, in whole blocks of this size."""
    count = 2 * -(-length // max(size, 1))
    element = element or STORAGE[tag][0]
    data = tensor(element, [2, length], packed(element, count * max(size, 1)))
    return along(data, tag, count * (1 if tag == MXFP else 4), axis=1, block_size=size)


def example(tag: int, element: str = "") -> Fields:
    if tag > CHANNEL:
        return blocked(tag, 32, 16, element)
    data = tensor(element or "int8", [2, 32])
    return along(data, tag, 8) if tag == CHANNEL else per_tensor(data)


def storage_types(s: Section, tag: int) -> None:
    s.clause = f"quantization/{PAGES[tag]}.md#valid-storage-types"
    for name in sorted(TYPES, key=lambda name: name not in STORAGE[tag]):
        allowed = name in STORAGE[tag]
        s.check(f"{PAGES[tag]}/{name}", example(tag, name), allowed, "STORAGE_TYPE_NOT_ON_SCHEME")


def header(s: Section, tag: int) -> None:
    s.clause = "quantization.md#descriptor-header"
    name, good = PAGES[tag], example(tag)
    s.near = f"{s.name}/{name}/{STORAGE[tag][0]}"
    s.refuse(f"{name}/version-2", descriptor(good, scheme_version=2), "UNSUPPORTED_SCHEME_VERSION")
    symmetric = tag in (CHANNEL, BLOCK)
    for bit in (int(symmetric), 15):
        changed = descriptor(good, scheme_flags=symmetric | 1 << bit)
        s.refuse(f"{name}/flag-bit-{bit}", changed, "RESERVED_FLAG_SET")
    s.refuse(
        f"{name}/a-byte-short", descriptor(good, scheme_end=-1), "QUANTIZATION_LENGTH_TOO_SMALL"
    )
    s.accept(f"{name}/padded", descriptor(good, scheme_tail=b"\0"), "QUANTIZATION_SPARE_BYTES")
    s.clause = f"quantization/{name}.md#binary-encoding"
    with s.ruling("A scheme version below the first is refused, as an older major version is"):
        older = descriptor(good, scheme_version=0)
        s.refuse(f"{name}/version-0", older, "UNSUPPORTED_SCHEME_VERSION")
    if tag <= BLOCK:
        s.refuse(
            f"{name}/reserved", descriptor(good, scheme_reserved=1 << 16), "RESERVED_FIELD_SET"
        )
    s.clause = "metadata.md#buffer-table"
    extra = but(good, buffers=[*good["buffers"], buffer(8)])
    s.refuse(f"{name}/buffer-extra", extra, "BUFFER_COUNT_MISMATCH")


def scheme(fields: Fields, **changes: int) -> Fields:
    return but(fields, quantization=fields["quantization"] | changes)


def parameters(s: Section, tag: int) -> None:
    name, good = PAGES[tag], example(tag)
    s.clause = f"quantization/{name}.md#validity-constraints"
    s.near = f"{s.name}/{name}/{STORAGE[tag][0]}"
    for axis in (2, U32):
        s.refuse(f"{name}/axis-{axis}", descriptor(good, axis=axis), "QUANTIZATION_AXIS_INVALID")
    shape = [DYNAMIC, 32] if tag == CHANNEL else [2, DYNAMIC]
    s.refuse(f"{name}/axis-dynamic", but(good, shape=shape), "QUANTIZATION_AXIS_INVALID")
    s.clause = f"quantization/{name}.md#referenced-buffer" + "s" * (tag <= BLOCK)
    s.refuse(f"{name}/scales-short", resized(good, 1, -1), MISMATCH, SMALL)
    s.refuse(f"{name}/scales-long", resized(good, 1, 4), MISMATCH)
    if tag > BLOCK:
        s.clause = f"quantization/{name}.md#validity-constraints"
    for index in (2, 257, U32):
        absent = descriptor(good, scale_buffer_index=index)
        s.refuse(f"{name}/scales-in-buffer-{index}", absent, PARAMETER)
    s.clause = "quantization.md#buffer-table-placement-rules"
    s.refuse(f"{name}/scales-in-buffer-0", descriptor(good, scale_buffer_index=0), PARAMETER)
    elsewhere = [good["buffers"][0], good["buffers"][1] | {"device": 1, "alignment": 4096}]
    s.refuse(f"{name}/scales-on-another-device", but(good, buffers=elsewhere), "MIXED_DEVICES")


def blocks(s: Section, tag: int, least: int) -> None:
    name = PAGES[tag]
    s.clause = f"quantization/{name}.md#validity-constraints"
    s.accept(f"{name}/one-block", blocked(tag, 64, 64))
    s.refuse(f"{name}/block-passes-axis", blocked(tag, 64, 128), BLOCK_SIZE)
    for size in (least, least // 2, 0, 24):
        s.check(f"{name}/block-{size}", blocked(tag, 48, size), size == least, BLOCK_SIZE)
    for size in (2048, 4096):
        s.check(
            f"{name}/block-{size}",
            blocked(tag, 4096, size),
            tag != MXFP or size == 2048,
            BLOCK_SIZE,
        )
    s.check(f"{name}/empty-axis", blocked(tag, 0, 32), tag != MXFP, BLOCK_SIZE)
    s.clause = "quantization.md#partial-block-policy"
    s.accept(f"{name}/whole-blocks", blocked(tag, 48, 16))
    partial = blocked(tag, 40, 16)
    if tag == MXFP:
        s.refuse(f"{name}/partial-block", partial, BLOCK_SIZE)
        return
    s.accept(f"{name}/partial-block", partial, "BLOCK_PARTIAL")
    with s.ruling("A partial block needs the room, and the parameters, of a whole one"):
        s.refuse(f"{name}/partial-block-short", resized(partial, 0, -1), SMALL)


def tags(s: Section) -> None:
    s.clause = "quantization.md#scheme-tag-space"
    s.accept("tag/01", good := per_tensor(data := tensor("int8", [4])))
    for tag in (0x06, 0x3F, 0x40, 0x5F, 0x60, 0x7F, 0x80, 0xEF):
        s.refuse(f"tag/{tag:02x}", descriptor(good, scheme_tag=tag), "RESERVED_SCHEME_TAG")
    for tag in (0x00, 0xFF):
        s.refuse(f"tag/{tag:02x}", descriptor(good, scheme_tag=tag), "INVALID_SCHEME_TAG")
    s.clause = "metadata.md#quantization-section"
    for end in (0, 3):
        s.refuse(f"length/{end}", descriptor(good, scheme_end=end), "QUANTIZATION_LENGTH_TOO_SMALL")
    for length in (17, U32):
        overrun = descriptor(good, quantization_length=length)
        s.refuse(f"length/{length}", overrun, "DESCRIPTOR_LENGTH_TOO_SMALL")
    s.clause = "quantization.md#extension-schemes-0xf0--0xfe"
    for tag, payload in ((0xF0, b""), (0xFE, b"\1\2\3")):
        private = quantized(data, tag, scheme_version=9, scheme_flags=0x8001, scheme_data=payload)
        unknown = "A reader that does not know a private scheme refuses it"
        with s.given(allow_private=True, may_refuse=unknown):
            s.accept(f"private/{tag:02x}", private)
        s.refuse(f"private/{tag:02x}-not-agreed", private, "PRIVATE_NOT_AGREED")


def inline_parameters(s: Section) -> None:
    s.clause = "quantization/per-tensor-affine.md#validity-constraints"
    data = tensor("int8", [4])
    for name, scale in (
        ("negative", -2.0),
        ("largest", 2.0**128 - 2.0**104),
        ("least", 2.0**-149),
    ):
        s.accept(f"scale/{name}", per_tensor(data, scale))
    for name, scale in dict(zero=0.0, minus_zero=-0.0, nan=nan, inf=inf, minus_inf=-inf).items():
        s.refuse(f"scale/{name}", per_tensor(data, scale), "SCALE_INVALID")
    for name in INTEGERS:
        bits = TYPES[name][1]
        low = 0 if name.startswith("u") else -(2 ** (bits - 1))
        high = low + 2**bits - 1
        for value in (low, low - 1, min(high, 2**31 - 1), high + 1):
            if -(2**31) <= value < 2**31:
                sample = per_tensor(tensor(name, [4]), 0.5, value)
                vector = f"zero-point/{name}/{value}"
                s.check(vector, sample, low <= value <= high, "ZERO_POINT_OUT_OF_RANGE")


def zero_points(s: Section) -> None:
    data = tensor("int8", [3, 4])
    for tag, size in ((CHANNEL, 16), (BLOCK, 24)):
        more = {"block_size": 2} if tag == BLOCK else {}
        name = PAGES[tag]
        s.clause = f"quantization/{name}.md#referenced-buffers"
        good = along(data, tag, size, size, axis=1, **more)
        swapped = scheme(good, scale_buffer_index=2, zero_point_buffer_index=1)
        s.accept(f"{name}/zero-points-first", swapped)
        s.accept(f"{name}/zero-points", good)
        s.refuse(f"{name}/zero-points-short", resized(good, 2, -4), MISMATCH, SMALL)
        s.refuse(f"{name}/zero-points-long", resized(good, 2, 4), MISMATCH)
        for index in (0, 3):
            wrong = scheme(good, zero_point_buffer_index=index)
            s.refuse(f"{name}/zero-points-in-buffer-{index}", wrong, PARAMETER)
        s.refuse(f"{name}/zero-points-absent", descriptor(example(tag), scheme_flags=0), PARAMETER)
        s.clause = f"quantization/{name}.md#binary-encoding"
        # Only the per-block page also says that the index is ignored.
        with s.ruling("A symmetric scheme's zero-point index is 0xFFFFFFFF", tag == BLOCK):
            indexed = descriptor(example(tag), zero_point_buffer_index=1)
            s.refuse(f"{name}/symmetric-with-index", indexed, PARAMETER)
        s.clause = "quantization.md#buffer-table-placement-rules"
        with s.ruling("Scales and zero points in one buffer need the sum of their sizes"):
            shared = sizes(scheme(good, zero_point_buffer_index=1), 12, 2 * size)
            s.accept(f"{name}/shared", shared, "PARAMETER_BUFFER_SHARED")
            s.refuse(f"{name}/shared-short", resized(shared, 1, -1), SMALL, MISMATCH)
        s.clause = f"quantization/{name}.md#binary-encoding"
        for scale_type in (0x01, 0x02) if tag == BLOCK else ():
            half = scheme(resized(good, 1, -12), scale_type_tag=scale_type)
            s.accept(f"{name}/scale-type-{scale_type:02x}", half)
        for scale_type in (0x00, 0x04) if tag == BLOCK else (0x01, 0x02, 0x04):
            wrong_type = descriptor(good, scale_type_tag=scale_type)
            s.refuse(f"{name}/scale-type-{scale_type:02x}", wrong_type, "SCALE_TYPE_INVALID")


def other_layouts(s: Section) -> None:
    s.clause = "layouts/csf.md#quantization-compatibility"
    fibers = but(resized(csf([2, 3, 4], [2, 3, 4]), 0, -12), type_tag=0x10)
    s.accept("csf/per-channel", good := along(fibers, CHANNEL, 8))
    s.refuse("csf/scales-in-an-index-buffer", scheme(good, scale_buffer_index=6), PARAMETER)
    with s.ruling("Parameter buffers follow those of a sparse layout"):
        for name, sparse in (("coo", coo([4, 5], 3)), ("csr", compressed(0x07, [4, 5], 3))):
            s.accept(
                f"{name}/per-channel",
                along(but(resized(sparse, 0, -9), type_tag=0x10), CHANNEL, 16),
            )

    s.clause = "layouts/block-paged.md#per-scheme-composition"
    cache, code = paged("int8"), "QUANTIZATION_NOT_ON_PAGES"
    s.accept("paged/per-tensor", per_tensor(cache))
    for axis, size in ((2, 8), (1, 8), (0, 36)):
        with s.ruling("Per-channel scales of a paged tensor follow the channels", axis > 0):
            channels = along(cache, CHANNEL, size, axis=axis)
            s.check(f"paged/per-channel-axis-{axis}", channels, axis > 0, code)
    s.accept("paged/per-block", slots := along(cache, BLOCK, 80, block_size=4))
    s.refuse("paged/per-block-of-half-a-page", scheme(slots, block_size=2), code)
    s.refuse(
        "paged/per-block-axis-1",
        sizes(but(scheme(slots, axis=1), shape=[9, 4, 1]), 80, 12, 12, 80),
        code,
    )
    s.clause = "layouts/block-paged.md#scale-buffer-size"
    s.refuse("paged/per-block-scale-missing", resized(slots, 3, -4), MISMATCH, SMALL)
