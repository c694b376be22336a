"""The shard, statistics and member sections, and the order of all five sections."""

from math import inf, nan

from descriptors import private
from suite import Section
from tensors import BASE, CORRECTION, DYNAMIC, but, hinted, per_tensor, shard, tensor
from wire import U64, descriptor

MATRIX = tensor("int8", [3, 4])
RESERVED = "RESERVED_FIELD_SET"


def sections(s: Section) -> None:
    for group in (shards, statistics, doubtful_statistics, members, order):
        group(s)


def shards(s: Section) -> None:
    s.clause = "metadata.md#shard-section"
    outside = "SHARD_OUT_OF_BOUNDS"
    s.accept("shard/whole", shard(MATRIX, [3, 4], [0, 0]))
    s.refuse("shard/larger-than-parent", shard(MATRIX, [3, 3], [0, 0]), outside)
    s.accept("shard/empty-at-the-end", shard(tensor("int8", [0]), [5], [5]))
    s.refuse("shard/empty-past-the-end", shard(tensor("int8", [0]), [5], [6]), outside)
    s.accept("shard/end-of-largest-parent", shard(MATRIX, [U64 - 1, 4], [U64 - 4, 0]))
    s.refuse("shard/end-wraps", shard(MATRIX, [8, 4], [U64 - 1, 0]), outside)
    s.accept("shard/last-corner", shard(MATRIX, [8, 8], [5, 4]))
    s.refuse("shard/a-row-outside", shard(MATRIX, [8, 8], [6, 4]), outside)
    s.refuse("shard/a-column-outside", shard(MATRIX, [8, 8], [5, 5]), outside)
    s.clause = "data-model.md#dynamic-dimensions"
    s.refuse("shard/dynamic-parent", shard(MATRIX, [DYNAMIC, 8], [5, 4]), "SHARD_DYNAMIC")
    dynamic = shard(but(MATRIX, shape=[DYNAMIC, 4]), [8, 8], [0, 4])
    s.refuse("shard/dynamic", dynamic, "SHARD_DYNAMIC", outside)


def statistics(s: Section) -> None:
    s.clause = "metadata.md#computed_mask"
    groups: dict[str, dict[str, float]] = {
        "nnz": dict(nnz=3),
        "sparsity": dict(sparsity_ratio=0.75),
        "range": dict(value_min=-8.0, value_max=2.5, value_abs_max=8.0),
        "moments": dict(value_mean=-0.25, value_stddev=1.5),
        "structure": dict(nm_n=2, nm_m=4),
        "nan": dict(has_nan=True, has_inf=False),
        "infinity": dict(has_nan=False, has_inf=True),
    }
    floats = tensor("float32", [3, 4])
    for name, hints in groups.items():
        s.accept(f"statistics/{name}", hinted(floats, **hints))
    every = hinted(floats, **{key: n for hints in groups.values() for key, n in hints.items()})
    s.accept("statistics/all", every)
    s.accept(
        "statistics/masked-values-are-unknown", descriptor(hinted(floats), nnz=99, value_min=7.0)
    )
    s.accept("statistics/none", none := hinted(floats))
    for bit in (6, 31):
        s.refuse(
            f"statistics/mask-bit-{bit}",
            descriptor(none, computed_mask=1 << bit),
            "RESERVED_FLAG_SET",
        )

    s.clause = "metadata.md#field-encoding"
    for field in ("statistics_reserved", "statistics_reserved2"):
        s.refuse(f"statistics/{field}", descriptor(none, **{field: 1 << 24}), RESERVED)
    with s.ruling("A one-byte boolean is 0 or 1"):
        for field in ("has_nan", "has_inf"):
            wrong = descriptor(hinted(floats, **groups["nan"]), **{field: 2})
            s.refuse(f"statistics/{field}-2", wrong, "FIELD_OUT_OF_RANGE")
    for name, value in dict(infinite=inf, zero=0.0, negative=-(2.0**-1074), nan=nan).items():
        moments = hinted(floats, value_mean=0.0, value_stddev=value)
        s.check(f"statistics/deviation-{name}", moments, value >= 0, "STATISTICS_INVALID")
    for n, m in ((0, 0), (1, 255), (4, 4), (5, 4), (128, 127)):
        s.check(
            f"statistics/{n}-of-{m}", hinted(floats, nm_n=n, nm_m=m), n <= m, "STATISTICS_INVALID"
        )


def doubtful_statistics(s: Section) -> None:
    s.clause = "metadata.md#statistics-section"
    s.accept("statistics/sparsity-0", hinted(MATRIX, nnz=12, sparsity_ratio=0.0))
    s.accept("statistics/sparsity-1", hinted(MATRIX, nnz=0, sparsity_ratio=1.0))
    doubtful: dict[str, dict[str, float]] = {
        "sparsity-above-1": dict(sparsity_ratio=1.5),
        "sparsity-below-0": dict(sparsity_ratio=-0.5),
        "sparsity-contradicts-count": dict(nnz=12, sparsity_ratio=1.0),
        "minimum-above-maximum": dict(value_min=2.0, value_max=1.0, value_abs_max=2.0),
        "wrong-magnitude": dict(value_min=-2.0, value_max=1.0, value_abs_max=1.0),
    }
    with s.ruling("Statistics are advisory, so a contradiction among them is a warning"):
        for name, hints in doubtful.items():
            s.accept(f"statistics/{name}", hinted(MATRIX, **hints), "STATISTICS_INCONSISTENT")


def members(s: Section) -> None:
    s.clause = "metadata.md#composite-member-section"
    whole = shard(MATRIX, [3, 4], [0, 0])
    s.accept("member/correction", but(whole, member_role=CORRECTION))
    s.accept("member/base", base := but(whole, member_role=BASE))
    for role in (2, 255):
        s.refuse(f"member/role-{role}", descriptor(base, member_role=role), "MEMBER_ROLE_INVALID")
    for byte in (0, 14):
        s.refuse(f"member/reserved-{byte}", descriptor(base, member_reserved=256**byte), RESERVED)


def order(s: Section) -> None:
    s.clause = "metadata.md#overall-descriptor-structure"
    for name, fields in (
        ("quantized", per_tensor(tensor("int8", [8]))),
        ("private", private(8, 8)),
    ):
        with s.given(allow_private=name == "private"):
            every = but(hinted(shard(fields, [16], [8]), nnz=5), member_role=CORRECTION)
            s.accept(f"order/{name}-with-every-section", every)
