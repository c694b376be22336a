"""A descriptor's header, shape and buffer table, and its element types."""

from typing import Any

from suite import Section
from tensors import DYNAMIC, TYPES, buffer, but, packed, resized, sizes, tensor
from wire import U32, U64, Fields, descriptor

MATRIX = tensor("float32", [3, 4])
SMALL = "BUFFER_TOO_SMALL"
SHORT = "DESCRIPTOR_LENGTH_TOO_SMALL"
DECLARED = "All of a descriptor's declared bytes are needed, even those that hold no field"


def descriptors(s: Section) -> None:
    for group in (header, lengths, shapes, offsets, buffers):
        group(s)


def header(s: Section) -> None:
    s.clause = "metadata.md#fixed-header"
    s.accept("matrix", MATRIX)
    for magic in (b"hRRY", b"HRRX", b"YRRH", bytes(4)):
        s.refuse(f"magic/{magic.hex()}", descriptor(MATRIX, magic=magic), "BAD_MAGIC")
    s.clause = "metadata.md#flags"
    for bit in (5, 7, 8, 16, 31):
        s.refuse(f"flags/bit-{bit}", descriptor(MATRIX, flags=1 << bit), "RESERVED_FLAG_SET")
    s.clause = "versioning.md#compatibility-matrix"
    for major in (0, 2, 255):
        s.refuse(
            f"version/{major}.0", descriptor(MATRIX, version_major=major), "UNSUPPORTED_VERSION"
        )
    s.accept("version/1.255", but(MATRIX, version_minor=255))
    newer = but(MATRIX, version_minor=1)
    s.accept("version/1.1-with-unknown-tail", descriptor(newer, tail=b"later"))
    s.accept("version/1.1", newer)
    with s.ruling(DECLARED):
        s.refuse(
            "version/1.1-cut", descriptor(newer, tail=b"later").cut(-1), "DESCRIPTOR_TRUNCATED"
        )
    with s.ruling("Unknown flags and tags are refused in a newer minor version too"):
        s.refuse("version/1.1-unknown-flag", descriptor(newer, flags=32), "RESERVED_FLAG_SET")
        s.refuse("version/1.1-unknown-type", descriptor(newer, type_tag=5), "RESERVED_TYPE_TAG")


def lengths(s: Section) -> None:
    s.clause = "metadata.md#fixed-header"
    s.accept("length/exact", whole := descriptor(tensor("uint8", [3, 4])))
    for end in (0, 3, 4, 9, 10, 19, 20, 36, 44, 45, 60):
        s.refuse(f"length/cut-at-{end}", whole.cut(end), "DESCRIPTOR_TRUNCATED")
    for length in (0, 19, 20, 35, 43):
        s.refuse(f"length/says-{length}", descriptor(whole.fields, descriptor_length=length), SHORT)
    for length in (44, 45, 60):
        short = descriptor(whole.fields, descriptor_length=length)
        s.refuse(f"length/says-{length}", short, SHORT, "TABLE_TRUNCATED")
    for length in (62, 2**31, U32):
        long = descriptor(whole.fields, descriptor_length=length)
        with s.ruling(DECLARED):
            s.refuse(f"length/says-{length}", long, "DESCRIPTOR_TRUNCATED", "LIMIT_EXCEEDED")
    for bit, name in ((0, "quantization"), (1, "shard"), (3, "statistics"), (4, "member")):
        with s.given(**({"optional": name} if bit in (0, 3) else {})):
            s.refuse(f"length/no-room-for-{name}", descriptor(whole.fields, flags=1 << bit), SHORT)
    with s.ruling("Spare bytes within or after a 1.0 descriptor are a warning"):
        spare = descriptor(whole.fields, tail=b"\0")
        s.accept("length/one-spare-byte", spare, "DESCRIPTOR_SPARE_BYTES")
        s.accept("length/one-byte-after", whole.then(b"\0"), "TRAILING_BYTES")


def shapes(s: Section) -> None:
    s.clause = "data-model.md#rank"
    for rank in (0, 1, 64, 65):
        s.check(f"rank/{rank}", tensor("float32", [1] * rank), rank <= 64, "RANK_TOO_LARGE")
    for rank in (2**29, 2**31, U32):
        huge = descriptor(tensor("float32", [1] * 64), rank=rank)
        s.refuse(f"rank/{rank}", huge, "RANK_TOO_LARGE", SHORT)

    s.clause = "data-model.md#scalar-tensors"
    s.accept("scalar/float64", tensor("float64", []))
    s.refuse("scalar/float64-in-7-bytes", tensor("float64", [], 7), SMALL)
    s.refuse("scalar/bool-in-no-bytes", tensor("bool", [], 0), SMALL)

    s.clause = "data-model.md#empty-tensors"
    s.accept("empty/others-overflow", tensor("float64", [2**63, 2**63, 0]))
    s.accept("empty/vector", tensor("float32", [0]))
    s.accept("empty/middle-dimension", tensor("float32", [3, 0, 5]))
    s.accept("empty/last-dimension", tensor("float32", [3, 0]))
    s.accept("empty/first-dimension", tensor("float32", [0, 4]))
    with s.ruling("A dense buffer may be larger than needed"):
        s.accept("empty/with-a-byte", tensor("float32", [0, 4], 1), "BUFFER_OVERSIZED")

    s.clause = "data-model.md#dynamic-dimensions"
    s.accept("dynamic/no-bytes", tensor("float32", [DYNAMIC, 4], 0))
    s.accept("dynamic/some-bytes", tensor("float32", [4, DYNAMIC], 48))

    s.clause = "element-types.md#buffer-size-calculation"
    s.accept("huge/largest-dimension", tensor("uint8", [U64 - 1]))
    s.refuse("huge/largest-dimension-short", tensor("uint8", [U64 - 1], U64 - 2), SMALL)
    s.accept("huge/size-2-to-63", tensor("float64", [2**30, 2**30]))
    s.refuse("huge/size-2-to-63-short", tensor("float64", [2**30, 2**30], 2**63 - 1), SMALL)
    s.accept("huge/size-2-to-64-less-1", tensor("uint8", [2**32 + 1, U32]))
    s.refuse("huge/count-wraps-to-0", tensor("uint8", [2**32, 2**32], 0), SMALL)
    s.refuse("huge/count-passes-every-size", tensor("uint8", [2**32, 2**32], U64), SMALL)
    s.refuse("huge/bytes-wrap-to-8", tensor("float64", [2**61 + 1], 8), SMALL)
    s.refuse("huge/bits-wrap-to-8", tensor("uint8", [2**61 + 1], 1), SMALL)
    s.refuse("huge/count-wraps-at-32-bits", tensor("uint8", [2**16, 2**16], 0), SMALL)


def offsets(s: Section) -> None:
    s.clause = "metadata.md#byte_offset"
    s.accept("offset/sub-byte-type", tensor("int4", [4], 3, byte_offset=1))
    with s.ruling("A dense buffer may be larger than needed"):
        s.accept("offset/end-of-empty-tensor", tensor("float32", [0], 8, byte_offset=8))
    beyond = "BYTE_OFFSET_OUT_OF_BOUNDS"
    s.refuse("offset/past-empty-tensor", tensor("uint8", [0], 8, byte_offset=9), beyond, SMALL)
    s.refuse("offset/past-dynamic-tensor", tensor("uint8", [DYNAMIC], 8, byte_offset=9), beyond)
    s.accept("offset/one-element", shifted := but(sizes(MATRIX, 52), byte_offset=4))
    s.refuse("offset/last-element-outside", resized(shifted, 0, -1), SMALL)
    for offset in (2**63, U64 - 3):
        s.refuse(f"offset/{offset}", but(shifted, byte_offset=offset), beyond, SMALL)
    s.refuse("offset/sum-wraps", tensor("uint8", [8], U64, byte_offset=U64 - 3), SMALL)
    with s.ruling("A byte offset need not be a multiple of the element's alignment"):
        misaligned = but(sizes(MATRIX, 50), byte_offset=2)
        s.accept("offset/half-an-element", misaligned, "BYTE_OFFSET_MISALIGNED")


def buffers(s: Section) -> None:
    s.clause = "metadata.md#buffer-table"
    s.accept("buffers/exact", tensor("float32", [4, 3]))
    s.refuse("buffers/none", sizes(MATRIX), "BUFFER_COUNT_MISMATCH")
    s.refuse("buffers/two", sizes(MATRIX, 48, 48), "BUFFER_COUNT_MISMATCH")
    overrun = descriptor(MATRIX, buffer_count=255)
    s.refuse(
        "buffers/count-passes-the-end", overrun, SHORT, "TABLE_TRUNCATED", "BUFFER_COUNT_MISMATCH"
    )
    s.refuse("buffers/reserved-byte", descriptor(MATRIX, handle_reserved=1), "RESERVED_BYTE_SET")
    s.refuse(
        "buffers/alignment-32", but(MATRIX, buffers=[buffer(48, 32)]), "ALIGNMENT_BELOW_MINIMUM"
    )
    s.accept("buffers/one-byte-over", sizes(MATRIX, 49), "BUFFER_OVERSIZED")
    s.accept("buffers/worked-example", sizes(MATRIX, 192), "BUFFER_OVERSIZED")
    s.clause = "buffer-protocol.md#per-transport-constraints"
    s.accept("buffers/event-in-process", on_gpu := but(MATRIX, buffers=[buffer(48, 4096, 1, 1, 2)]))
    with s.given(transport="network"):
        s.refuse("buffers/event-on-network", on_gpu, "SYNC_MODE_NOT_ON_TRANSPORT")


def types(s: Section) -> None:
    for name, (_, bits, alignment) in TYPES.items():
        s.clause = "element-types.md#buffer-size-calculation"
        # Both of the specification's formulas for 6-bit types agree on a multiple of 4.
        for count in (8, 9) if bits in (1, 2, 4) else (8,):
            s.accept(f"{name}/{count}-elements", exact := tensor(name, [count]))
            s.refuse(f"{name}/{count}-elements-short", resized(exact, 0, -1), SMALL)
        if bits == 6:
            with s.ruling("Six-bit elements take whole groups of three bytes"):
                s.accept(f"{name}/5-elements", tensor(name, [5]))
                s.refuse(f"{name}/5-elements-short", tensor(name, [5], 5), SMALL)
        if alignment > 1:
            s.clause = "element-types.md#type-properties-summary"
            size, half = packed(name, 1), alignment // 2
            s.accept(f"{name}/aligned", tensor(name, [1], size + alignment, byte_offset=alignment))
            with s.ruling("A byte offset need not be a multiple of the element's alignment"):
                misaligned = tensor(name, [1], size + half, byte_offset=half)
                s.accept(f"{name}/misaligned", misaligned, "BYTE_OFFSET_MISALIGNED")

    s.clause = "element-types.md#type-identifier-encoding"
    s.accept("tag/04", wide := tensor("float64", [1]))
    for tag in (0x05, 0x0F, 0x18, 0x1F, 0x21, 0x3F, 0x47, 0x4C, 0x4F, 0x52, 0x7F, 0x80, 0xEF):
        s.refuse(f"tag/{tag:02x}", descriptor(wide, type_tag=tag), "RESERVED_TYPE_TAG")
    for tag in (0x00, 0xFF):
        s.refuse(f"tag/{tag:02x}", descriptor(wide, type_tag=tag), "INVALID_TYPE_TAG")

    s.clause = "metadata.md#extension-type-section"
    with s.given(allow_private=True):
        private_types(s)
    s.refuse("private/not-agreed", private(16, 16), "PRIVATE_NOT_AGREED")


def private(width: int, size: int, tag: int = 0xF0, **changes: Any) -> Fields:
    """Eight elements of a private type."""
    section = dict(bit_width=width, is_float=False, is_signed=False, sign_bits=0, exponent_bits=0)
    section |= dict(mantissa_bits=0, exponent_bias=0, has_nan=False, has_inf=False)
    return tensor("uint8", [8], size, type_tag=tag, extension_type=section | changes)


def private_types(s: Section) -> None:
    invalid = "EXTENSION_TYPE_INVALID"
    for width in (1, 2, 4, 8, 24):
        s.accept(f"private/width-{width}", exact := private(width, width, is_signed=True))
        s.refuse(f"private/width-{width}-short", resized(exact, 0, -1), SMALL)
        for factor in (0, 3):
            wrong = descriptor(exact, packing_factor=factor)
            s.refuse(f"private/width-{width}-packed-{factor}", wrong, invalid)
    for width in (0, 3, 5, 6, 7):
        s.refuse(f"private/width-{width}", private(width, 8), invalid)
    with s.ruling("A private type may have a width that is not whole bytes"):
        s.accept("private/width-12", private(12, 8), "EXTENSION_WIDTH_ODD")

    fields = dict(is_float=True, sign_bits=1, exponent_bits=5, mantissa_bits=10, exponent_bias=15)
    s.accept("private/float-unsigned", private(16, 16, **fields | dict(sign_bits=0, has_inf=True)))
    s.accept("private/float", half := private(16, 16, 0xFE, **fields, has_nan=True))
    s.refuse("private/float-is-signed", private(16, 16, **fields, is_signed=True), invalid)
    s.refuse("private/float-two-sign-bits", private(16, 16, **fields | {"sign_bits": 2}), invalid)
    with s.ruling("A one-byte boolean is 0 or 1"):
        for field in ("is_float", "has_nan", "has_inf"):
            s.refuse(
                f"private/{field}-2", descriptor(half, **{field: 2}), "FIELD_OUT_OF_RANGE", invalid
            )

    s.accept("private/integer", integer := private(16, 16))
    for field in ("sign_bits", "exponent_bits", "mantissa_bits", "exponent_bias"):
        s.refuse(f"private/integer-with-{field}", private(16, 16, **{field: 1}), invalid)
    for field in ("type_reserved", "type_reserved2"):
        s.refuse(f"private/{field}", descriptor(integer, **{field: 0x100}), "RESERVED_FIELD_SET")
    mismatch = "EXTENSION_FLAG_MISMATCH"
    s.refuse(
        "private/no-section", descriptor(but(integer, extension_type=None)).read_only(), mismatch
    )
    s.refuse("private/section-on-named-type", descriptor(integer, type_tag=0x13), mismatch)
