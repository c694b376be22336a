"""The fields and buffer sizes of each layout."""

from collections.abc import Sequence
from typing import Any

from levels import FIRST_TIER_2_TAG
from suite import Section
from tensors import DYNAMIC, PARTITION, TYPES, buffer, but, compressed, coo, csf, head, hinted, laid
from tensors import packed, paged, resized, shard, sizes, tensor
from wire import U32, U64, Fields, descriptor

SMALL = "BUFFER_TOO_SMALL"
MISMATCH = "BUFFER_SIZE_MISMATCH"
RANK = "RANK_NOT_ON_LAYOUT"
RESERVED = "RESERVED_FIELD_SET"
COUNT = "BUFFER_COUNT_MISMATCH"
WHOLE_INDEXES = "The length of a level or a block table is its buffer's, in whole indexes"
CROWDED = "More entries than elements are refused from the descriptor alone"


def layouts(s: Section) -> None:
    for group in (tags, strides, tiles, nested_tiles, curves, sparse, fibers, pages, every_type):
        group(s)


def fits(s: Section, name: str, exact: Fields) -> None:
    """A tensor whose first buffer is just large enough, and the same with a byte less."""
    s.accept(name, exact)
    s.refuse(f"{name}-short", resized(exact, 0, -1), SMALL)


def tags(s: Section) -> None:
    s.clause = "layouts/column-major.md#buffer-size"
    fits(s, "column-major/matrix", matrix := laid(tensor("float32", [3, 4]), 0x02))
    s.clause = "memory-layout.md#layout-taxonomy"
    for tag in (0x0C, 0x3F, 0x41, 0x7F, 0x80, 0xEF):
        s.refuse(f"tag/{tag:02x}", descriptor(matrix, layout_tag=tag), "RESERVED_LAYOUT_TAG")
    for tag in (0x00, 0xFF):
        s.refuse(f"tag/{tag:02x}", descriptor(matrix, layout_tag=tag), "INVALID_LAYOUT_TAG")

    s.clause = "data-model.md#scalar-tensors"
    s.accept("scalar/row-major", scalar := tensor("float32", []))
    s.refuse("scalar/column-major", laid(scalar, 0x02), RANK)
    s.refuse("scalar/strided", laid(scalar, 0x03, strides=[]), RANK)
    s.refuse("scalar/tiled", laid(scalar, 0x04, **level([])), RANK)
    s.refuse("scalar/morton", laid(scalar, 0x05, morton_bits=[]), RANK)
    s.refuse("scalar/coo", coo([], 1), RANK)

    s.clause = "metadata.md#extension-layouts-0xf00xfe"
    with s.given(allow_private=True):
        panel = laid(matrix, 0xF0, extension_layout_id=7, extension_data=b"\1\2\3")
        with s.given(may_refuse="A reader that does not know a private layout refuses it"):
            s.accept("private/fe", laid(matrix, 0xFE, extension_layout_id=U64, extension_data=b""))
            s.accept("private/f0", panel)
        for length in (21, U32):
            overrun = descriptor(panel, extension_data_length=length)
            s.refuse(f"private/data-length-{length}", overrun, "DESCRIPTOR_LENGTH_TOO_SMALL")
        s.refuse("private/no-buffers", sizes(panel), COUNT)
    s.refuse("private/not-agreed", panel, "PRIVATE_NOT_AGREED")


def strided(shape: Sequence[int], steps: list[int], size: int, offset: int = 0) -> Fields:
    return laid(tensor("float32", shape, size, byte_offset=offset), 0x03, strides=steps)


def strides(s: Section) -> None:
    s.clause = "layouts/strided.md#buffer-size"
    fits(s, "strided/transposed", strided([3, 4], [1, 3], 48))
    fits(s, "strided/gaps", strided([3, 4], [16, 2], 156))
    fits(s, "strided/broadcast", strided([2**40, 4], [0, 1], 16))
    fits(s, "strided/sub-byte", but(strided([3], [3], 4), type_tag=0x48))
    s.clause = "data-model.md#empty-tensors"
    s.accept("strided/empty", strided([0, 4], [-(2**63), 2**63 - 1], 0))
    s.clause = "layouts/strided.md#buffer-size"
    s.accept("strided/unused-stride", strided([1, 4], [-(2**63), 1], 16))
    s.refuse("strided/product-wraps", strided([5], [2**62], 4), SMALL)
    s.refuse("strided/sum-wraps", strided([3, 3], [2**62, 2**62], 4), SMALL)
    before = "ELEMENT_BEFORE_BUFFER"
    s.refuse("strided/least-stride", strided([3], [-(2**63)], 4), before, SMALL)
    fits(s, "strided/reversed", strided([4], [-1], 16, 12))
    s.refuse("strided/reversed-starts-too-low", strided([4], [-1], 16, 8), before, SMALL)
    with s.ruling("The formula outranks the example, and strides may reach an element twice"):
        fits(s, "strided/rows-reversed", strided([3, 4], [-4, 1], 48, 32))
        fits(s, "strided/windows", strided([3, 4], [1, 1], 24))


def level(tile: list[int], outer: int = 1, inside: int = 1, **more: Any) -> Fields:
    return dict(tile_shape=tile, outer_layout=outer, inner_layout=inside, **more)


def tiled(shape: Sequence[int], size: int, fields: Fields) -> Fields:
    return laid(tensor("uint8", shape, size), 0x04, **fields)


def tiles(s: Section) -> None:
    s.clause = "layouts/tiled.md#boundary-padding"
    fits(s, "tiled/partial-tiles", tiled([5, 5], 48, level([2, 4])))
    fits(s, "tiled/tile-passes-shape", tiled([1, 1], 8, level([2, 4])))
    s.refuse("tiled/tile-size-wraps", tiled([1, 1], 8, level([2**32, 2**32])), SMALL)
    s.accept("tiled/empty", tiled([0, 8], 0, level([2, 4])))
    for outer in (1, 2, 3):
        for inner in (1, 2, 3):
            steps = {"outer_strides": [1, 3]} if outer == 3 else {}
            steps |= {"inner_strides": [4, 1]} if inner == 3 else {}
            fields = level([2, 4], outer, inner, **steps)
            fits(s, f"tiled/outer-{outer}-inner-{inner}", tiled([6, 8], 48, fields))
    s.clause = "layouts/tiled.md#additional-descriptor-fields"
    s.accept("tiled/unit-tile", unit := tiled([6, 8], 48, level([1, 1])))
    s.refuse("tiled/first-size-0", tiled([6, 8], 48, level([0, 1])), "TILE_SIZE_ZERO")
    s.refuse("tiled/last-size-0", tiled([6, 8], 48, level([1, 0])), "TILE_SIZE_ZERO")
    for field, tag in (("outer", 0), ("outer", 4), ("inner", 0), ("inner", 5)):
        wrong = descriptor(unit, **{f"{field}_layout": tag})
        s.refuse(f"tiled/{field}-{tag}", wrong, "TILE_ORDER_INVALID")
    s.refuse("tiled/reserved", descriptor(unit, layout_reserved=0x100), RESERVED)


def nested_tiles(s: Section) -> None:
    s.clause = "layouts/tiled.md#boundary-padding"
    fits(s, "tiled/nested", tiled([8], 8, level([4], 1, 4, inner=level([2]))))
    s.clause = "layouts/tiled.md#additional-descriptor-fields"
    s.refuse(
        "tiled/nested-size-0", tiled([8], 8, level([4], 1, 4, inner=level([0]))), "TILE_SIZE_ZERO"
    )
    with s.ruling("A tiled buffer holds the formula's size, and every address"):
        uneven = level([4], 1, 4, inner=level([3]))
        s.accept("tiled/nested-uneven", tiled([8], 8, uneven), "TILING_UNEVEN")
        for name, fields, size in (
            ("outer", level([4], 3, 1, outer_strides=[2]), 12),
            ("inner", level([4], 1, 3, inner_strides=[2]), 11),
        ):
            s.accept(f"tiled/{name}-gaps", tiled([8], size, fields), "TILING_UNEVEN")
            s.refuse(f"tiled/{name}-gaps-short", tiled([8], size - 1, fields), SMALL)
        backwards = level([4], 3, 1, outer_strides=[-1])
        s.refuse("tiled/outer-reversed", tiled([8], 8, backwards), "ELEMENT_BEFORE_BUFFER")
    with s.ruling("Tiles nest at most 8 deep"):
        fields = level([1])
        for depth in range(2, 10):
            fields = level([1], 1, 4, inner=fields)
            if depth >= 8:
                s.check(
                    f"tiled/depth-{depth}", tiled([8], 8, fields), depth == 8, "TILING_TOO_DEEP"
                )


def morton(shape: Sequence[int], bits: list[int], size: int) -> Fields:
    return laid(tensor("uint8", shape, size), 0x05, morton_bits=bits)


def hilbert(shape: Sequence[int], order: int, size: int) -> Fields:
    return laid(tensor("uint8", shape, size), 0x40, hilbert_order=order)


def curves(s: Section) -> None:
    s.clause = "layouts/morton.md#buffer-size"
    fits(s, "morton/padded", morton([3, 3], [2, 2], 16))
    fits(s, "morton/63-bits", morton([2, 2, 2], [21, 21, 21], 2**63))
    s.refuse("morton/64-bits", morton([2, 2], [32, 32], U64), SMALL)
    s.refuse("morton/bits-wrap", morton([2, 2], [2**31, 2**31], 4), SMALL)
    fits(s, "morton/square", morton([4, 4], [2, 2], 16))
    s.clause = "layouts/morton.md#dimension-size-constraints"
    s.refuse("morton/first-too-large", morton([5, 4], [2, 2], 16), "MORTON_DIMENSION_TOO_LARGE")
    s.refuse("morton/last-too-large", morton([4, 5], [2, 2], 16), "MORTON_DIMENSION_TOO_LARGE")
    s.clause = "layouts/morton.md#additional-descriptor-fields"
    s.accept("morton/one-bit", morton([1, 1], [1, 1], 4))
    s.refuse("morton/no-bits", morton([1, 1], [1, 0], 4), "MORTON_BITS_ZERO")
    s.clause = "layouts/morton.md#morton-index-computation"
    with s.ruling("With unequal bits, the buffer holds the stated size and every index"):
        s.accept("morton/unequal", morton([4, 2], [2, 1], 8), "MORTON_BITS_UNEQUAL")
        s.accept("morton/index-43", morton([2, 8], [1, 3], 44), "MORTON_BITS_UNEQUAL")
        s.refuse("morton/index-43-short", morton([2, 8], [1, 3], 43), SMALL)

    s.clause = "layouts/hilbert.md#buffer-size"
    mismatch = "HILBERT_SHAPE_MISMATCH"
    fits(s, "hilbert/cube", hilbert([4, 4, 4], 2, 64))
    s.refuse("hilbert/order-64", hilbert([1, 1], 64, 1), mismatch, SMALL)
    s.refuse("hilbert/size-wraps", hilbert([2**32, 2**32], 32, 1), SMALL)
    fits(s, "hilbert/order-1", square := hilbert([2, 2], 1, 4))
    s.clause = "layouts/hilbert.md#validity-constraints"
    s.refuse("hilbert/order-0", hilbert([1, 1], 0, 1), "HILBERT_ORDER_ZERO")
    s.refuse("hilbert/rank-1", hilbert([2], 1, 2), RANK)
    s.refuse("hilbert/first-dimension", hilbert([1, 2], 1, 4), mismatch)
    s.refuse("hilbert/last-dimension", hilbert([2, 3], 1, 6), mismatch)
    s.refuse("hilbert/curve-rank-3", descriptor(square, hilbert_rank=3), "RANK_MISMATCH")
    with s.ruling("A Hilbert tensor has no dynamic dimension, and its buffer may be oversized"):
        s.refuse("hilbert/dynamic", hilbert([2, DYNAMIC], 1, 4), mismatch)
        s.accept("hilbert/oversized", hilbert([2, 2], 1, 5), "BUFFER_OVERSIZED")


def like_every_sparse_layout(s: Section, name: str, example: Fields, reserved: int) -> None:
    nnz = example["layout"]["nnz"]
    s.clause = f"layouts/{name}.md#interaction-with-statistics-section"
    s.accept(f"{name}/statistics-agree", hinted(example, nnz=nnz))
    s.refuse(f"{name}/statistics-differ", hinted(example, nnz=nnz - 1), "STATISTICS_NNZ_MISMATCH")
    with s.ruling("The statistics' count is compared only if its mask bit is set"):
        s.accept(f"{name}/statistics-masked", hinted(example))
    s.clause = f"layouts/{name}.md#buffer-table"
    s.accept(f"{name}/example", example)
    for index in range(len(example["buffers"])):
        with s.ruling(WHOLE_INDEXES, name == "csf" and 2 <= index <= 5):
            s.refuse(f"{name}/buffer-{index}-short", resized(example, index, -1), SMALL, MISMATCH)
    s.refuse(f"{name}/buffer-missing", but(example, buffers=example["buffers"][:-1]), COUNT)
    s.refuse(
        f"{name}/buffer-extra", but(example, buffers=(example["buffers"] * 2)[: index + 2]), COUNT
    )
    s.clause = "memory-layout.md#byte_offset"
    s.refuse(
        f"{name}/byte-offset", but(resized(example, 0, 4), byte_offset=4), "BYTE_OFFSET_NOT_ZERO"
    )
    s.clause = f"layouts/{name}.md#additional-descriptor-fields"
    for byte in (0, reserved - 1):
        s.refuse(
            f"{name}/reserved-{byte}", descriptor(example, layout_reserved=256**byte), RESERVED
        )


def sparse(s: Section) -> None:
    like_every_sparse_layout(s, "coo", example := coo([4, 4], 3), 7)
    with s.ruling("A one-byte boolean is 0 or 1"):
        s.refuse("coo/is-sorted-2", descriptor(example, is_sorted=2), "FIELD_OUT_OF_RANGE")
    s.accept("coo/unsorted-rank-3", coo([2, 3, 4], 5, False))
    s.accept("coo/no-entries", coo([4], 0))
    s.accept("coo/shape-passes-64-bits", coo([2**40, 2**40], 1))
    s.clause = "layouts/coo.md#buffer-size"
    wraps = laid(tensor("bool", [2**62], 2**58, 0), 0x06, nnz=2**61, is_sorted=True)
    s.refuse("coo/index-size-wraps", wraps, SMALL)
    s.clause = "layouts/coo.md#validity-constraints"
    s.accept("coo/full", coo([2, 2], 4))
    with s.ruling(CROWDED):
        s.refuse("coo/more-than-full", coo([2, 2], 5), "NNZ_TOO_LARGE")

    for name, tag in (("csr", 0x07), ("csc", 0x08)):
        like_every_sparse_layout(s, name, compressed(tag, [4, 5], 5), 8)
        s.clause = f"layouts/{name}.md#storage-invariants"
        s.accept(f"{name}/empty", compressed(tag, [0, 0], 0))
        s.accept(f"{name}/no-entries", compressed(tag, [4, 5], 0))
        s.accept(f"{name}/full", compressed(tag, [2, 2], 4))
        with s.ruling(CROWDED):
            s.refuse(f"{name}/more-than-full", compressed(tag, [2, 2], 5), "NNZ_TOO_LARGE")
        s.clause = f"layouts/{name}.md#description"
        s.refuse(f"{name}/rank-1", compressed(tag, [4], 4), RANK)
        s.refuse(f"{name}/rank-3", compressed(tag, [2, 2, 2], 4), RANK)
        s.clause = f"layouts/{name}.md#buffer-size"
        wraps = laid(tensor("float32", [2**61, 2**61], 0, 0, 8), tag, nnz=0)
        s.refuse(f"{name}/pointer-size-wraps", wraps, SMALL)


def fibers(s: Section) -> None:
    like_every_sparse_layout(s, "csf", example := csf([2, 3, 4], [2, 3, 4]), 8)
    s.clause = "layouts/csf.md#sharding"
    s.refuse("csf/shard", shard(example, [2, 3, 4], [0, 0, 0]), "SECTION_NOT_ON_LAYOUT")
    s.clause = "layouts/csf.md#mode-ordering"
    s.accept("csf/order-201", csf([2, 3, 4], [2, 3, 4], [2, 0, 1]))
    for order in ([2, 0, 0], [3, 0, 1], [2, 0, 65], [2, 0, U32]):
        name = "csf/order-" + "-".join(map(str, order))
        s.refuse(name, csf([2, 3, 4], [2, 3, 4], order), "MODE_ORDER_NOT_PERMUTATION")
    s.clause = "layouts/csf.md#validity-constraints"
    for rank in (64, 3, 2):
        s.check(f"csf/rank-{rank}", csf([1] * rank, [1] * rank), rank > 2, RANK)
    s.clause = "layouts/csf.md#storage-invariants"
    s.accept("csf/no-entries", empty := csf([2, 3, 4], [0, 0, 0]))
    for index in (0, 3, 6):
        s.refuse(f"csf/no-entries-buffer-{index}-long", resized(empty, index, 8), MISMATCH)


def pages(s: Section) -> None:
    s.clause = "layouts/block-paged.md#additional-descriptor-fields"
    s.accept("paged/values-of-no-layer", paged(kv_role=1, layer_index=U32))
    s.accept("paged/generic-sub-byte", paged("int4", kv_role=2, layer_index=0))
    s.accept("paged/no-sequences", but(sizes(paged(num_seqs=0), 160, 0, 4), shape=[0, 2, 2]))
    s.clause = "layouts/block-paged.md#buffer-table"
    s.accept("paged/wide", wide := sizes(paged(block_table_index_type=1), 160, 24, 24))
    s.refuse("paged/wide-pointers-short", resized(wide, 2, -8), SMALL, MISMATCH)
    with s.ruling(WHOLE_INDEXES):
        s.refuse("paged/wide-half-an-index", resized(wide, 1, 4), MISMATCH)
    s.clause = "layouts/block-paged.md#additional-descriptor-fields"
    for count, index_type in ((2**32, 1), (U32, 0), (2**32, 0)):
        pool = paged(num_pages=count, block_table_index_type=index_type)
        pool = sizes(pool, 32 * count, 12 << index_type, 12 << index_type)
        name = f"paged/{count}-pages-index-type-{index_type}"
        if count == U32 or index_type == 1:
            s.accept(name, pool)
        else:
            with s.ruling("A pool of more than 2^32 - 1 pages has 64-bit indexes"):
                s.refuse(name, pool, "PAGE_INDEX_TOO_NARROW")
    s.accept("paged/page-size-1", but(sizes(paged(page_size=1), 40, 12, 12), shape=[3, 2, 2]))
    s.refuse("paged/page-size-0", sizes(paged(page_size=0), 0, 12, 12), "PAGE_SIZE_ZERO")
    s.accept("paged/keys", keys := paged())
    s.refuse("paged/axis-1", descriptor(keys, paged_axis=1), "PAGED_AXIS_NOT_ZERO")
    with s.ruling("A one-byte choice has a listed value"):
        s.refuse("paged/role-3", descriptor(keys, kv_role=3), "FIELD_OUT_OF_RANGE")
        s.refuse(
            "paged/index-type-2", descriptor(keys, block_table_index_type=2), "FIELD_OUT_OF_RANGE"
        )
    s.refuse("paged/reserved", descriptor(keys, layout_reserved=1 << 40), RESERVED)
    s.clause = "layouts/block-paged.md#storage-invariants"
    s.refuse("paged/pool-short", resized(keys, 0, -1), MISMATCH, SMALL)
    s.refuse("paged/pool-long", resized(keys, 0, 2), MISMATCH)
    s.clause = "layouts/block-paged.md#buffer-table"
    s.refuse("paged/pointers-short", resized(keys, 2, -4), SMALL, MISMATCH)
    s.refuse("paged/two-buffers", sizes(keys, 160, 12), COUNT)
    s.clause = "layouts/block-paged.md#description"
    s.refuse("paged/rank-2", but(keys, shape=[9, 4]), RANK)
    s.refuse("paged/rank-4", but(keys, shape=[9, 2, 2, 1]), RANK)
    s.clause = "layouts/block-paged.md#byte_offset"
    s.refuse("paged/byte-offset", but(keys, byte_offset=2), "BYTE_OFFSET_NOT_ZERO")
    s.clause = "layouts/block-paged.md#sharding"
    s.refuse("paged/shard", shard(keys, [9, 2, 2], [0, 0, 0]), "SECTION_NOT_ON_LAYOUT")


def every_type(s: Section) -> None:
    """Each tier 1 type on each tier 1 layout. An example comes with its count of elements."""
    s.clause = "../impl/compliance.md#test-requirements"
    examples = {
        "row-major": (tensor("float32", [3, 4]), 12),
        "column-major": (laid(tensor("float32", [3, 4]), 0x02), 12),
        "strided": (strided([3, 4], [1, 3], 48), 12),
        "tiled": (tiled([5, 5], 48, level([2, 4])), 48),
        "morton": (morton([4, 4], [2, 2], 16), 16),
        "coo": (coo([4, 4], 3), 3),
        "csr": (compressed(0x07, [4, 5], 5), 5),
        "csc": (compressed(0x08, [4, 5], 5), 5),
        "csf": (csf([2, 3, 4], [2, 3, 4]), 4),
        "paged": (paged(), 80),
        "composite": (head(PARTITION, 2), 0),
    }
    for name, (example, count) in examples.items():
        for element, (tag, _, _) in TYPES.items():
            values = [buffer(packed(element, count))] if example["buffers"] else []
            if tag < FIRST_TIER_2_TAG:
                typed = but(example, type_tag=tag, buffers=values + example["buffers"][1:])
                s.accept(f"every-type/{name}/{element}", typed)
