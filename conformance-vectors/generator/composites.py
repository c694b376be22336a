"""Streams, and the composites in them."""

from collections.abc import Sequence

from suite import Section
from tensors import BASE, CORRECTION, GROUP, OVERLAY, PARTITION, along, buffer, but, coo, head
from tensors import per_tensor, shard, sizes, tensor
from wire import U32, U64, Fields, descriptor, stream

VECTOR = tensor("uint8", [3])
TORN = "COMPOSITE_TORN"
TOLERATED = "A partition that a release of hurray4j wrote is read with a warning, and never written"
RELEASED = "A strict reader refuses it. hurray4j reads it, because a release of hurray4j wrote it"


def streams(s: Section) -> None:
    s.clause = "interchange.md#scope"
    s.accept("no-tensors", stream())
    s.accept("scalar", stream(tensor("float64", [])))
    s.accept("empty-between-two", stream(VECTOR, tensor("float32", [0]), VECTOR))
    s.accept("magic-in-the-data", stream(but(tensor("uint8", [4]), data=[b"HRRY"]), VECTOR))
    s.accept("gpu-buffer", stream(but(VECTOR, buffers=[buffer(3, 4096, 1)])))
    s.accept("unknown-tail-skipped", stream(VECTOR, but(VECTOR, version_minor=1), tail=b"later"))
    with s.ruling("A descriptor's buffers follow it in table order, with no padding"):
        s.accept("empty-buffers", stream(coo([4], 0), VECTOR))
        s.accept("three-buffers", three := stream(along(tensor("int8", [1, 3]), 0x02, 4, 4)))
        for missing in (1, 4, 8):
            s.refuse(f"three-buffers-{missing}-short", three.cut(-missing), "BUFFER_TRUNCATED")
        s.refuse("padded", stream(VECTOR).then(bytes(8) + stream(VECTOR).data), "BAD_MAGIC")

    s.accept("two-tensors", two := stream(VECTOR, tensor("int16", [2, 2])))
    first = len(stream(VECTOR).data)
    for extra in (1, 4, 10, 60):
        s.refuse(
            f"second-descriptor-cut-at-{extra}", two.cut(first + extra), "DESCRIPTOR_TRUNCATED"
        )
    s.refuse("second-magic", stream(VECTOR, VECTOR, magic=b"HRRZ"), "BAD_MAGIC")
    s.refuse("second-buffer-too-small", stream(VECTOR, sizes(VECTOR, 2)), "BUFFER_TOO_SMALL")
    s.accept("one-tensor", one := stream(VECTOR))
    s.refuse("no-data", one.cut(-3), "BUFFER_TRUNCATED")
    s.refuse("a-byte-short", one.cut(-1), "BUFFER_TRUNCATED")
    # The first is 3 if cut to 32 bits. None can be allocated, so a reader that tries fails at once.
    for size in (2**62 + 3, 2**63, U64):
        s.refuse(
            f"buffer-of-{size}",
            stream(VECTOR, byte_size=size),
            "BUFFER_TRUNCATED",
            "LIMIT_EXCEEDED",
        )
    s.refuse("length-0", stream(VECTOR, descriptor_length=0), "DESCRIPTOR_LENGTH_TOO_SMALL")
    huge = stream(VECTOR, descriptor_length=U32)
    s.refuse("descriptor-of-4-gib", huge, "LIMIT_EXCEEDED", "DESCRIPTOR_TRUNCATED")
    s.clause = "buffer-protocol.md#per-transport-constraints"
    with s.ruling("A stream within a process may have any sync mode"):
        s.accept("event", event := stream(but(VECTOR, buffers=[buffer(3, 4096, 1, 1)])))
    with s.given(transport="network"):
        s.refuse("event-on-network", event, "SYNC_MODE_NOT_ON_TRANSPORT")


def composites(s: Section) -> None:
    for group in (heads, groups, partitions, overlays):
        group(s)


def box(shape: Sequence[int], offset: Sequence[int], role: int | None = None) -> Fields:
    """A member of a head of shape [4, 2]."""
    return but(shard(tensor("float32", shape), [4, 2], offset), member_role=role)


def heads(s: Section) -> None:
    s.clause = "layouts/composite.md#head-layout-specific-fields"
    for name, rule, ops in (("partition", 1, [0]), ("overlay", 2, [1, 2]), ("group", 3, [0])):
        for op in ops:
            s.accept(f"head/{name}-op-{op}", good := head(rule, 2, op=op))
        for op in (0, 3) if rule == OVERLAY else (1, 255):
            s.refuse(f"head/{name}-op-{op}", descriptor(good, combine_op=op), "COMBINE_OP_INVALID")
    for rule in (0x00, 0x04, 0xEF, 0xFF):
        wrong = descriptor(good, composition_rule=rule)
        s.refuse(f"head/rule-{rule:02x}", wrong, "COMPOSITION_RULE_INVALID")
    s.refuse("head/reserved", descriptor(good, layout_reserved=0x100), "RESERVED_FIELD_SET")
    for rule in (0xF0, 0xFE):
        unknown = "A reader that does not know a private rule refuses it"
        with s.given(allow_private=True, may_refuse=unknown):
            s.accept(f"head/rule-{rule:02x}", head(rule, 2))
        s.refuse(f"head/rule-{rule:02x}-not-agreed", head(rule, 2), "PRIVATE_NOT_AGREED")
    for count in (U32 - 1, U32):
        s.check(f"head/{count}-members", head(GROUP, count), count < U32, "MEMBER_COUNT_INVALID")
    for count in (1, 0):
        s.check(f"head/overlay-of-{count}", head(OVERLAY, count), count > 0, "MEMBER_COUNT_INVALID")

    s.clause = "layouts/composite.md#head-descriptor"
    s.accept("head/int8", plain := but(head(PARTITION, 1), type_tag=0x10))
    s.refuse("head/with-a-buffer", sizes(plain, 8), "BUFFER_COUNT_MISMATCH")
    s.refuse("head/byte-offset", but(plain, byte_offset=1), "BYTE_OFFSET_NOT_ZERO")
    s.refuse("head/quantized", per_tensor(plain), "SECTION_NOT_ON_LAYOUT")
    s.refuse("head/with-a-role", but(plain, member_role=BASE), "SECTION_NOT_ON_LAYOUT")
    s.clause = "data-model.md#scalar-tensors"
    s.accept("head/rank-1", head(GROUP, 1, [1]))
    with s.ruling("Of the heads, only a group's may have rank 0"):
        s.accept("head/scalar-group", head(GROUP, 1, []), "SCALAR_GROUP_HEAD")
        s.refuse("head/scalar-partition", head(PARTITION, 1, []), "RANK_NOT_ON_LAYOUT")


def groups(s: Section) -> None:
    s.clause = "layouts/composite.md#group-0x03"
    s.accept("group/no-members", stream(head(GROUP, 0), VECTOR))
    s.accept("group/member-is-any-shard", stream(head(GROUP, 1), shard(VECTOR, [9], [1])))
    s.accept("group/unlike-members", stream(head(GROUP, 2), VECTOR, tensor("bool", [8, 1, 1])))
    s.accept("group/one-member", stream(head(GROUP, 1), VECTOR))
    role = but(VECTOR, member_role=CORRECTION)
    s.refuse("group/member-with-a-role", stream(head(GROUP, 1), role), "MEMBER_SECTION_MISMATCH")
    s.clause = "layouts/composite.md#torn-composite"
    s.refuse("group/head-alone", stream(head(GROUP, 1)), TORN)
    for count in (2, U32 - 1):
        s.refuse(
            f"group/one-of-{count}", stream(head(GROUP, count), VECTOR), TORN, "LIMIT_EXCEEDED"
        )
    s.clause = "layouts/composite.md#binding"
    s.accept("group/nested", stream(head(GROUP, 2), head(GROUP, 1), VECTOR, VECTOR))
    s.refuse("group/nested-torn", stream(head(GROUP, 2), head(GROUP, 2), VECTOR, VECTOR), TORN)
    s.accept("group/nine-side-by-side", stream(head(GROUP, 9), *[head(GROUP, 1), VECTOR] * 9))
    # Whether the outermost head and the innermost member count as levels makes no difference here.
    s.accept("group/depth-7", stream(*[head(GROUP, 1)] * 7, VECTOR))
    s.refuse("group/depth-10", stream(*[head(GROUP, 1)] * 10, VECTOR), "COMPOSITE_TOO_DEEP")
    with s.ruling("Eight levels are eight heads"):
        for depth in (8, 9):
            nested = stream(*[head(GROUP, 1)] * depth, VECTOR)
            s.check(f"group/depth-{depth}", nested, depth == 8, "COMPOSITE_TOO_DEEP")


def partitions(s: Section) -> None:
    def split(name: str, *members: Fields, codes: Sequence[str] = ()) -> None:
        sample = stream(head(PARTITION, len(members)), *members)
        s.check(f"partition/{name}", sample, not codes, *codes)

    s.clause = "layouts/composite.md#partition-0x01"
    top, bottom = box([2, 2], [0, 0]), box([2, 2], [2, 0])
    gap, overlap = "PARTITION_GAP", "PARTITION_OVERLAP"
    split("one-member", box([4, 2], [0, 0]))
    split("columns", box([4, 1], [0, 1]), box([4, 1], [0, 0]))
    split("uneven", box([3, 1], [0, 0]), box([1, 2], [3, 0]), box([3, 1], [0, 1]))
    s.accept("partition/empty-without-members", stream(head(PARTITION, 0, [4, 0])))
    with s.ruling(TOLERATED), s.given(may_refuse=RELEASED):
        alone = stream(head(PARTITION, 0))
        s.tolerate("partition/no-members", alone, "PARTITION_WITHOUT_MEMBERS", gap)
    split("empty-member-on-a-boundary", top, box([0, 2], [2, 0]), bottom)
    with s.ruling(TOLERATED), s.given(may_refuse=RELEASED):
        within = stream(head(PARTITION, 3), top, box([0, 2], [1, 0]), bottom)
        s.tolerate("partition/empty-member", within, "EMPTY_MEMBER_OVERLAPS", overlap)
    split("rows", top, bottom)
    split("row-missing", top, box([1, 2], [3, 0]), codes=[gap])
    split("corner-missing", top, box([2, 1], [2, 0]), box([1, 1], [2, 1]), codes=[gap])
    split("row-twice", top, box([3, 2], [1, 0]), codes=[overlap])
    split("element-twice", top, bottom, box([1, 1], [3, 1]), codes=[overlap])
    split("right-volume-wrong-place", top, box([2, 2], [1, 0]), codes=[overlap, gap])
    s.clause = "layouts/composite.md#per-member-checks-immediate"
    misfit = "MEMBER_SHARD_MISMATCH"
    split("member-is-no-shard", top, but(bottom, shard=None), codes=[misfit])
    split("other-parent", top, shard(bottom, [5, 2], [2, 0]), codes=[misfit])
    split("other-rank", top, shard(tensor("float32", [4]), [8], [4]), codes=[misfit])
    split("other-type", top, but(bottom, type_tag=0x14), codes=["MEMBER_TYPE_MISMATCH"])
    split("member-with-a-role", top, but(bottom, member_role=0), codes=["MEMBER_SECTION_MISMATCH"])
    s.clause = "layouts/composite.md#torn-composite"
    s.refuse("partition/torn", stream(head(PARTITION, 2), top), TORN)

    s.clause = "layouts/composite.md#element-type-across-members"
    small = per_tensor(shard(tensor("int8", [4, 2]), [4, 2], [0, 0]))
    split("quantized-member", small)
    decoded = "A quantized member's decoded type is not compared with the head's"
    with s.ruling(decoded), s.given(
        may_refuse="The scheme decodes to float32, and the head differs"
    ):
        s.accept(
            "partition/quantized-in-float16", stream(but(head(PARTITION, 1), type_tag=1), small)
        )
        whole_numbers = stream(but(head(PARTITION, 1), type_tag=0x10), small)
        s.accept("partition/quantized-in-int8", whole_numbers, "QUANTIZED_MEMBER_NOT_FLOAT")
    s.clause = "layouts/composite.md#binding"
    inner = shard(head(PARTITION, 1, [2, 2]), [4, 2], [2, 0])
    s.accept("partition/nested", stream(head(PARTITION, 2), top, inner, shard(top, [2, 2], [0, 0])))


def overlays(s: Section) -> None:
    s.clause = "layouts/composite.md#overlay-0x02-v10-sealed-only"
    base, patch = box([4, 2], [0, 0], BASE), box([2, 1], [1, 1], CORRECTION)
    s.accept("overlay/base-alone", stream(head(OVERLAY, 1), base))
    s.accept("overlay/corrections-overlap", stream(head(OVERLAY, 3, op=2), base, patch, patch))
    s.accept("overlay/one-correction", stream(head(OVERLAY, 2), base, patch))
    for name, first, second, code in (
        ("no-base", but(base, member_role=CORRECTION), patch, "OVERLAY_BASE_INVALID"),
        ("two-bases", base, base, "OVERLAY_BASE_INVALID"),
        ("base-too-small", box([3, 2], [0, 0], BASE), patch, "OVERLAY_BASE_INVALID"),
        ("no-role", base, but(patch, member_role=None), "MEMBER_SECTION_MISMATCH"),
        ("no-shard", base, but(patch, shard=None), "MEMBER_SHARD_MISMATCH"),
        ("other-type", base, but(patch, type_tag=0x14), "MEMBER_TYPE_MISMATCH"),
    ):
        s.refuse(f"overlay/{name}", stream(head(OVERLAY, 2), first, second), code)
    nested = stream(head(OVERLAY, 2), base, shard(head(GROUP, 0), [4, 2], [0, 0]))
    s.refuse("overlay/head-as-member", nested, "MEMBER_SECTION_MISMATCH")
