"""The file container."""

from dataclasses import replace
from math import inf
from typing import Any

from container import ARRAY, BOOL, BYTES, FLOAT64, INT64, STRING, UINT64, file
from suite import Section
from tensors import GROUP, PARTITION, along, buffer, but, coo, head, holding, shard, tensor
from wire import U32, U64, Fields, Sample, numbers, plus

APART = "Regions do not overlap"
A = tensor("uint8", [3], name="a")
B = tensor("int16", [2], name="b")
# A head takes no page for data, which keeps the vectors that need several tensors small.
NOTHING = head(GROUP, 0)
BOUNDS = "REGION_OUT_OF_BOUNDS"
MISALIGNED = "REGION_MISALIGNED"
SECTION = "SECTION_LENGTH_MISMATCH"
RESERVED = "RESERVED_FIELD_SET"
LIMIT = "LIMIT_EXCEEDED"
PADDING = "PADDING_IRREGULAR"


def files(s: Section) -> None:
    for group in (header, trailer, regions, padding, index, names, metadata, composites, writing):
        group(s)


def named(*names: str | bytes) -> list[Fields]:
    return [but(NOTHING, name=name) for name in names]


def pair(key: str | bytes, tag: int, value: Any, **more: int) -> Fields:
    return dict(key=key, value_tag=tag, value=value, **more)


def header(s: Section) -> None:
    s.clause = "file-format.md#file-header"
    s.accept("header/one-tensor", file(A))
    s.refuse("header/magic", file(A, file_magic=b"HRRYFILF"), "BAD_MAGIC")
    s.refuse("header/version-2.0", file(A, container_version_major=2), "UNSUPPORTED_VERSION")
    s.clause = "versioning.md#compatibility-matrix"
    s.refuse("header/version-0.0", file(A, container_version_major=0), "UNSUPPORTED_VERSION")
    s.accept("header/version-1.1", file(A, container_version_minor=1))
    s.clause = "file-format.md#file-header"
    s.accept("header/count-hint-1", file(A, tensor_count_hint=1))
    s.accept("header/count-hint-2", file(A, tensor_count_hint=2), "TENSOR_COUNT_HINT_WRONG")
    s.accept("header/first-descriptor-at-72", file(A, descriptor_gap=8))
    s.refuse("header/first-descriptor-at-68", file(A, descriptor_gap=4), MISALIGNED)
    for offset in (56, 2**63):
        s.refuse(
            f"header/first-descriptor-at-{offset}", file(A, first_descriptor_offset=offset), BOUNDS
        )

    only = named("a")
    s.accept("header/alignment-8192", file(A, alignment=8192))
    for alignment in (2**21, 2**22, 2**31, 4096, 2048, 0, 4097, 12288):
        sample = file(*only, alignment=alignment)
        valid = alignment in (4096, 2**21)
        s.check(f"header/alignment-{alignment}", sample, valid, "DATA_ALIGNMENT_INVALID")
    s.refuse("header/reserved-11", file(*only, file_reserved=0x100), RESERVED)
    for byte in (36, 63):
        s.refuse(
            f"header/reserved-{byte}", file(*only, header_reserved=256 ** (byte - 36)), RESERVED
        )
    s.clause = "file-format.md#file-flags"
    for bit in (3, 31):
        s.refuse(
            f"header/flag-bit-{bit}", file(*only, file_flags=4 | 1 << bit), "RESERVED_FLAG_SET"
        )
    s.clause = "file-format.md#file-layout"
    with s.ruling("A file may hold no tensors"):
        s.accept("header/no-tensors", file())
    for end in (0, 8, 64, 103):
        s.refuse(
            f"header/cut-at-{end}",
            file().cut(end),
            "FILE_TRUNCATED",
            "TRAILER_MISSING",
            "BAD_MAGIC",
        )


def trailer(s: Section) -> None:
    s.clause = "file-format.md#trailer"
    only = named("t")
    s.accept("trailer/plain", whole := file(*only))
    s.refuse("trailer/a-byte-short", whole.cut(-1), "TRAILER_MISSING")
    s.refuse("trailer/a-byte-after", whole.then(b"\0"), "TRAILER_MISSING")
    s.refuse("trailer/magic", file(*only, trailer_magic=b"HRRZ"), "TRAILER_MISSING", "BAD_MAGIC")
    s.refuse("trailer/reserved", file(*only, trailer_reserved=1 << 24), RESERVED)
    s.refuse("trailer/index-reaches-trailer", file(*only, index_length=plus(1)), BOUNDS)
    s.refuse("trailer/index-end-wraps", file(*only, index_length=U64), BOUNDS, LIMIT)
    for offset in (0, 4096, 2**63, U64 - 7):
        s.refuse(f"trailer/index-at-{offset}", file(*only, index_offset=offset), BOUNDS)
    crc = "INDEX_CRC_MISMATCH"
    s.refuse("trailer/crc-wrong", file(*only, index_crc32c=plus(1)), crc)
    s.accept("trailer/no-crc", file(*only, file_flags=0, index_crc32c=0), "INDEX_CRC_ABSENT")
    s.refuse("trailer/crc-without-flag", file(*only, file_flags=0), crc)
    with s.ruling("The flag, and not a value of 0, says whether there is a CRC"):
        s.refuse("trailer/crc-0-with-flag", file(*only, index_crc32c=0), crc)


def regions(s: Section) -> None:
    s.clause = "file-format.md#data-buffer-placement"
    s.accept("data/three-buffers", file(three := along(tensor("int8", [1], name="q"), 0x02, 4, 4)))
    s.clause = "file-format.md#index-encoding"
    s.refuse("data/length-omits-padding", file(three, data_length=9), "INDEX_LENGTH_MISMATCH")
    s.accept("data/fills-its-page", file(page := tensor("uint8", [4096], name="a")))
    with s.ruling(APART):
        longer = file(page, shape=[4097], byte_size=4097, data_length=4097)
        s.refuse("data/runs-into-index", longer, BOUNDS)
    s.accept("data/two-tensors", file(A, B))
    with s.ruling(APART):
        s.refuse("data/shared-by-two", file(A, B, data_offset=4096), "REGION_OVERLAP", BOUNDS)
    s.near = "file/header/one-tensor"
    for change in (-1, 1):
        s.refuse(
            f"data/length-off-by-{change}",
            file(A, data_length=plus(change)),
            "INDEX_LENGTH_MISMATCH",
        )
    for offset in (0, 12288, U64 - 4095):
        with s.ruling(APART, offset == 0):
            s.refuse(f"data/at-{offset}", file(A, data_offset=offset), BOUNDS, "REGION_OVERLAP")
    s.clause = "file-format.md#data-buffer-placement"
    s.refuse("data/misaligned", file(A, data_gap=64), MISALIGNED)
    s.clause = "file-format.md#relationship-to-other-sections"
    s.refuse("data/bad-descriptor", file(A, type_tag=0), "INVALID_TYPE_TAG")
    with s.ruling("A handle in a file may have a sync mode, or more alignment than the file"):
        for name, handle in (("over-aligned", buffer(3, 8192)), ("event", buffer(3, 4096, 1, 1))):
            s.accept(f"data/handle-{name}", file(but(A, buffers=[handle])), "HANDLE_NOT_FOR_FILE")
    s.clause = "layouts/coo.md#validity-constraints"
    with s.given(deep=True):
        for at in (3, 4):
            sparse = holding(but(coo([4], 1), name="s"), numbers("f", 1.5), numbers(8, at))
            s.check(f"data/coordinate-{at}-of-4", file(sparse), at < 4, "INDEX_OUT_OF_BOUNDS")


def padding(s: Section) -> None:
    s.clause = "file-format.md#empty-tensors"
    s.accept("padding/empty-tensor", file(empty := tensor("uint8", [0], name="e")))
    with s.ruling("An empty tensor's data offset may be anywhere in the file"):
        s.accept("padding/empty-tensor-unaligned", file(empty, data_offset=120), PADDING)
        s.refuse("padding/empty-tensor-outside", file(empty, data_offset=8192), BOUNDS)
    s.clause = "file-format.md#alignment-and-padding-summary"
    with s.given(deep=True):
        s.accept("padding/zeros", file(A))
        with s.ruling("Readers need not look at padding"):
            s.accept("padding/not-zeros", file(*named("a"), fill=0xAA), "PADDING_NOT_ZERO")
    with s.ruling("The last buffer may be padded to 8 bytes, and a head to the data alignment"):
        s.accept("padding/to-8-after-data", file(A, B, padding_after_data=8), PADDING)
        s.accept("padding/page-after-head", file(*named("a"), padding_after_head=4096), PADDING)


def index(s: Section) -> None:
    s.clause = "file-format.md#index-encoding"
    two = named("a", "b")
    s.accept("index/two-entries", file(*two))
    s.clause = "file-format.md#index-section"
    s.refuse("index/misaligned", file(*two, index_gap=4), MISALIGNED)
    s.clause = "file-format.md#index-encoding"
    s.refuse("index/entry-flags", file(*two, entry_flags=1 << 31), "RESERVED_FLAG_SET", RESERVED)
    for count in (3, 2**62 + 2, U64):
        s.refuse(f"index/count-{count}", file(*two, index_entry_count=count), SECTION, LIMIT)
    s.refuse("index/count-1", file(*two, index_entry_count=1), SECTION, "TENSOR_NOT_INDEXED")
    for position in (1, 2):
        with s.ruling("A reader looks for descriptors that the index lacks"):
            lacking = file(*two, unlisted=position)
            s.refuse(f"index/lacks-tensor-{position}", lacking, "TENSOR_NOT_INDEXED")
    for change in (-1, 1):
        wrong = file(*two, entry_descriptor_length=plus(change))
        s.refuse(f"index/descriptor-length-off-by-{change}", wrong, "INDEX_LENGTH_MISMATCH")
    for offset in (8, 4096, U64 - 7):
        s.refuse(
            f"index/descriptor-at-{offset}",
            file(two[0], descriptor_offset=offset),
            BOUNDS,
            "TENSOR_NOT_INDEXED",
        )
    with s.ruling(APART):
        s.refuse(
            "index/one-descriptor-twice",
            file(*two, descriptor_offset=64),
            "REGION_OVERLAP",
            "TENSOR_NOT_INDEXED",
        )
    s.clause = "versioning.md#compatibility-matrix"
    s.accept("index/tail-in-1.1", file(*two, index_tail=b"later", container_version_minor=1))
    with s.ruling("In version 1.0 a section is no longer than its entries"):
        s.refuse("index/tail-in-1.0", file(*two, index_tail=b"later"), SECTION)


NOT_UTF8 = {
    "stray-byte": b"a\xff",
    "overlong": b"\xc0\xaf",
    "surrogate": b"\xed\xa0\x80",
    "cut": b"\xe2\x82",
    "past-10ffff": b"\xf4\x90\x80\x80",
}


def names(s: Section) -> None:
    s.clause = "file-format.md#index-encoding"
    s.accept("name/differ-in-case", file(*named("a", "A")))
    s.refuse("name/twice", file(*named("a", "a")), "NAME_DUPLICATE")
    s.refuse("name/twice-apart", file(*named("a", "b", "a")), "NAME_DUPLICATE")
    s.accept("name/differ-in-normalization", file(*named("\u00e9", "e\u0301")))
    s.accept("name/any-characters", file(*named('../"\\\n\0\U0001f600')))
    s.accept("name/300-bytes", file(*named("n" * 300)))
    s.accept("name/one-byte", file(*named("n")))
    s.refuse("name/empty", file(*named("")), "NAME_EMPTY")
    for label, name in NOT_UTF8.items():
        s.refuse(f"name/{label}", file(*named(name)), "TEXT_NOT_UTF8")
    # In UTF-16, and as signed bytes, these pairs sort the other way.
    for label, low, high in (
        ("prefix", "a", "ab"),
        ("unsigned", "z", "\u00e9"),
        ("not-utf16", "\uff5e", "\U0001f600"),
    ):
        s.accept(f"name/sorted-{label}", file(*named(high, low), sort=True))
        s.refuse(
            f"name/unsorted-{label}", file(*named(high, low), file_flags=6), "INDEX_NOT_SORTED"
        )


# 64-bit values are strings here, as they are in JSON.
VALUES: dict[str, tuple[int, list[Any]]] = {
    "string": (STRING, ["", "h\u00e9llo \U0001f600"]),
    "int64": (INT64, [str(-(2**63)), str(2**63 - 1)]),
    "uint64": (UINT64, ["0", str(U64)]),
    "float64": (FLOAT64, [-0.125, inf]),
    "bool": (BOOL, [False, True]),
    "bytes": (BYTES, [b"", b"\0\xff"]),
}


def pairs(name: str) -> list[Fields]:
    tag, values = VALUES[name]
    singles = [pair(f"{name}.{n}", tag, value) for n, value in enumerate(values)]
    return [*singles, pair(name, ARRAY, values, element_tag=tag)]


def metadata(s: Section) -> None:
    def refuse(name: str, kv: list[Fields], *codes: str, **raw: Any) -> None:
        s.refuse(f"kv/{name}", file(*only, kv=kv, **raw), *codes)

    only = named("a")
    s.clause = "file-format.md#kv-value-types"
    for name in VALUES:
        s.accept(f"kv/{name}", file(*only, kv=pairs(name)))
    with s.ruling("An array may be empty"):
        s.accept("kv/empty-array", file(*only, kv=[pair("k", ARRAY, [], element_tag=BOOL)]))
    s.accept("kv/array", file(*only, kv=(array := [pair("k", ARRAY, [True], element_tag=BOOL)])))
    for tag in (0x00, 0x07, 0x08):
        refuse(f"element-tag-{tag:02x}", array, "METADATA_TAG_INVALID", element_tag=tag)
    for count in (2, U32):
        refuse(f"array-count-{count}", array, SECTION, LIMIT, count=count)
    s.accept("kv/one-pair", file(*only, kv=(one := [pair("k", BOOL, True)])))
    refuse("bool-2", [pair("k", BOOL, 2)], "FIELD_OUT_OF_RANGE")
    refuse("string-not-utf8", [pair("k", STRING, b"\xff")], "TEXT_NOT_UTF8")
    for tag in (0x00, 0x08, 0xEF, 0xFF):
        refuse(f"tag-{tag:02x}", one, "METADATA_TAG_INVALID", value_tag=tag)
    with s.ruling("A private value has no length, so it is refused even if agreed"):
        with s.given(allow_private=True):
            for tag in (0xF0, 0xFE):
                refuse(f"tag-{tag:02x}", one, "METADATA_TAG_INVALID", value_tag=tag)

    s.clause = "file-format.md#kv-section-encoding"
    refuse("key-empty", [pair("", BOOL, True)], "NAME_EMPTY")
    refuse("key-not-utf8", [pair(b"\xff", BOOL, True)], "TEXT_NOT_UTF8")
    refuse("key-twice", one * 2, "NAME_DUPLICATE")
    for count in (2, U32):
        refuse(f"count-{count}", one, SECTION, LIMIT, kv_count=count)
    refuse("a-byte-short", one, SECTION, kv_length=plus(-1))
    with s.ruling("In version 1.0 a section is no longer than its entries"):
        refuse("a-byte-long", one, SECTION, kv_tail=b"\0")
    s.clause = "file-format.md#kv-metadata-section"
    refuse("misaligned", one, MISALIGNED, kv_gap=4)
    with s.ruling(APART):
        refuse("runs-into-index", one, BOUNDS, "REGION_OVERLAP", SECTION, kv_length=plus(8))
    for offset in (8, U64 - 7):
        refuse(f"at-{offset}", one, BOUNDS, kv_offset=offset)
    with s.ruling("The trailer, and not the flag, says whether there is metadata"):
        s.accept("kv/without-flag", file(*only, kv=one, file_flags=4), "METADATA_FLAG_MISMATCH")
        s.accept("kv/flag-alone", file(*only, file_flags=5), "METADATA_FLAG_MISMATCH")


def composites(s: Section) -> None:
    s.clause = "file-format.md#composite-tensors"
    whole = but(head(PARTITION, 1, [3]), type_tag=0x11, name="z")
    s.accept("composite/sorted-index", file(whole, shard(A, [3], [0]), sort=True))
    s.accept("composite/partition", file(whole, shard(A, [3], [0])))
    s.refuse("composite/gap", file(but(whole, shape=[4]), shard(A, [4], [0])), "PARTITION_GAP")
    s.refuse("composite/torn", file(whole), "COMPOSITE_TORN")
    s.refuse("composite/head-with-data", file(*named("a"), data_length=1), "INDEX_LENGTH_MISMATCH")
    with s.ruling("A head's data offset is ignored"):
        s.accept("composite/head-data-offset", file(*named("a"), data_offset=U64))


def writing(s: Section) -> None:
    s.clause = "file-format.md#writer-protocol"
    everything = [entry for name in VALUES for entry in pairs(name)]
    samples = {
        "two-tensors": file(B, A),
        "two-buffers": file(along(tensor("int8", [1], name="q"), 0x02, 4)),
        "empty-tensor": file(tensor("uint8", [0], name="e")),
    }
    with s.ruling("A writer pads a tensor's last buffer to the data alignment"):
        for name, sample in samples.items():
            s.accept(f"write/{name}", replace(sample, encodes=True))
    # A tensor that fills its page needs no padding, so these two rest on no ruling.
    page = tensor("uint8", [4096], name="a")
    s.clause = "file-format.md#file-flags"
    s.accept("write/metadata", replace(file(page, kv=everything), encodes=True))
    s.clause = "file-format.md#composite-tensors"
    group = file(but(head(GROUP, 1), name="g"), page)
    s.accept("write/composite", replace(group, encodes=True, free_bytes=head_data_offset(group)))
    s.refuse(
        "write/torn", replace(file(but(head(GROUP, 1), name="g")), encodes=True), "COMPOSITE_TORN"
    )
    s.clause = "file-format.md#index-encoding"
    s.refuse("write/name-twice", replace(file(*named("b", "b")), encodes=True), "NAME_DUPLICATE")
    s.refuse("write/name-empty", replace(file(*named("")), encodes=True), "NAME_EMPTY")


def head_data_offset(sample: Sample) -> list[tuple[int, int]]:
    """Finds the first entry's data offset, which a head leaves open, and the CRC that covers it."""
    trailer_start = len(sample.data) - 40
    index_offset = int.from_bytes(sample.data[trailer_start : trailer_start + 8], "little")
    field = index_offset + 8 + 2 + len(sample.fields["tensors"][0]["name"]) + 8 + 4
    return [(field, field + 8), (trailer_start + 28, trailer_start + 32)]
