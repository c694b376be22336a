"""Says of each invalid vector whether a reader must refuse it, or only a writer must not write it.

The labels are model-labelled, from the text of the specification at 2a2db96. A rule binds readers
if a sentence tells a reader to reject, verify or validate, or if the fields cannot be read without
passing the end of the input or of a declared length. Otherwise it binds only writers.

A pattern is a regular expression for a whole id. Exactly one must match each invalid vector, and
each must match some vector, so a new family cannot go unlabelled.
"""

import re

from wire import Fields

# The vector's own clause obliges a reader.
OWN = ""
# Level 1 has a reader validate the table's count, alignments and device tags. It names byte_size
# too, but the table gives no rule to hold that to.
LEVEL_1 = "../impl/compliance.md#level-1--reader"
TESTS = "../impl/compliance.md#test-requirements"
AFFINE = "per-(channel|block)-affine"

# The clause that obliges a reader, and the vectors that it obliges the reader to refuse.
READER = {
    OWN: [
        r"handle/(length|reserved-byte|sync_mode|memory_class|pair|network)/.*",
        r"handle/device/ff",
        r"table/(cut-at-.*|mixed/.*)",
        r"descriptor/(magic|flags|rank)/.*",
        r"descriptor/version/(\d+\.0|1\.1-unknown-.*)",
        r"descriptor/length/(cut-at-.*|says-(0|19|20|35|43|44|45|60)|no-room-for-.*)",
        r"descriptor/buffers/(count-passes-the-end|reserved-byte|event-on-network)",
        r"type/(tag/.*|private/width-\d+(-packed-\d)?)",
        r"layout/(tag/.*|private/not-agreed|tiled/depth-9)",
        r"layout/hilbert/(order-0|rank-1|.*-dimension|curve-rank-3|dynamic)",
        r"layout/(coo|csr|csc)/more-than-full",
        r"layout/(csr|csc|paged)/rank-\d",
        r"layout/csf/(order-.*|no-entries-.*)",
        r"layout/paged/(reserved|shard)",
        r"quantization/[a-z4-]+/(u?int\d+|b?float.*|complex\d+|bool)",
        r"quantization/[a-z4-]+/(version-2|flag-bit-\d+|a-byte-short|block-passes-axis)",
        r"quantization/[a-z4-]+/(scales-in-buffer-0|scales-on-another-device)",
        r"quantization/per-channel-affine/axis-\d+",
        r"quantization/mxfp/(block-\d+|empty-axis|partial-block)",
        rf"quantization/{AFFINE}/(zero-points-(in-buffer-3|absent)|scales-in-buffer-[1-9]\d*)",
        r"quantization/(scale|zero-point)/.*",
        r"quantization/tag/(00|ff)",
        r"quantization/paged/per-block-(of-half-a-page|axis-1)",
        r"section/shard/(?!dynamic).*",
        r"section/(statistics/mask-bit-.*|member/.*)",
        r"stream/(three-buffers-.*|no-data|a-byte-short|buffer-of-.*|event-on-network)",
        r"composite/head/(.*-op-\d+|rule-.*|reserved|\d+-members|with-a-buffer|byte-offset)",
        r"composite/group/(head-alone|one-of-.*|depth-(9|10))",
        r"composite/partition/.*",
        r"contents/(coo/(row|column|unsorted|sorted)-.*|(csr|csc|csf|paged|float8_e8m0|mxfp)/.*)",
        r"file/header/(magic|version-2\.0|flag-bit-.*|cut-at-.*)",
        r"file/trailer/(?!reserved).*",
        r"file/data/(at-[1-9]\d+|coordinate-.*)",
        r"file/index/(count-(3|\d\d+)|descriptor-(length|at)-.*)",
        r"file/kv/(element-tag-08|array-count-.*|bool-2|tag-(08|ef)|key-twice|count-.*|at-.*)",
        r"file/kv/a-byte-short",
        r"file/(composite/(gap|torn)|write/torn)",
        r"conversation/(hello/(version-0|cut-at-.*)|data/offset-cut)",
        r"conversation/message/(type-.*|attach-to-nothing|over-the-limit)",
        r"conversation/put/(4-exbibytes|absent-device|no-payload|total-cut|.*-passes-the-end)",
        r"conversation/request/(cut|unknown-key|without-a-put|absent-device|device-.*)",
        r"conversation/composite/.*",
        r"client/(hello/(refused|cut)|message/.*|(fetch|put)/refused-.*|fetch/cut-.*|composite/.*)",
        r"client/fetch/private-layout",
        r"(call|store|caller)/.*",
    ],
    LEVEL_1: [
        r"handle/(alignment/.*|empty/.*|device/(?!ff).*)",
        r"table/bad-last-handle",
        r"descriptor/buffers/(none|two|alignment-32)",
        r"layout/.*/(no-buffers|two-buffers|buffer-missing|buffer-extra)",
        r"quantization/.*/buffer-extra",
        r"(conversation/put|client/fetch)/alignment-32",
    ],
    TESTS: [
        r"descriptor/offset/(past-.*|\d+)",
        r"contents/coo/(rows|columns)-descend",
    ],
    "buffer-protocol.md#buffer-handle": [r"(conversation/put|client/fetch)/reserved-byte"],
    "buffer-protocol.md#memory-class-values": [r"handle/private/f0-fe-not-agreed"],
    "buffer-protocol.md#per-device-validity": [
        r"(conversation/put|client/fetch)/peer-class-on-cpu"
    ],
    "buffer-protocol.md#per-transport-constraints": [r"client/fetch/event-on-.*"],
    "data-model.md#dynamic-dimensions": [r"quantization/.*/axis-dynamic"],
    "element-types.md#type-identifier-encoding": [
        r"(file/data/bad-descriptor|type/private/not-agreed)"
    ],
    "interchange.md#message-types": [r"conversation/message/ping-after-error"],
    "layouts/block-paged.md#storage-invariants": [r"layout/paged/axis-1"],
    "layouts/composite.md#close-time-checks-at-the-nth-member": [r"composite/head/overlay-of-0"],
    "layouts/composite.md#per-member-checks-immediate": [
        r"composite/(group/member-with-a-role|overlay/.*)"
    ],
    "layouts/composite.md#torn-composite": [r"composite/group/nested-torn"],
    "layouts/csf.md#description": [r"layout/csf/rank-2"],
    "layouts/hilbert.md#validity-constraints": [r"layout/hilbert/order-64"],
    "metadata.md#fixed-header": [
        r"(layout/private/data-length-.*|quantization/length/\d\d+)",
        r"stream/(padded|second-descriptor-cut-.*|second-magic|length-0|descriptor-of-4-gib)",
        r"(conversation/put|client/fetch)/(magic|version-2|after-a-refusal)",
    ],
    "quantization.md#buffer-table-placement-rules": [
        rf"quantization/{AFFINE}/zero-points-in-buffer-0"
    ],
    "quantization.md#descriptor-header": [
        r"quantization/(tag/(?!00|ff).*|length/\d|private/.*)",
    ],
    "quantization/per-channel-affine.md#validity-constraints": [
        r"quantization/per-channel-affine/(reserved|scale-type-.*)"
    ],
    "quantization/per-tensor-affine.md#validity-constraints": [
        r"quantization/per-tensor-affine/reserved"
    ],
    "versioning.md#compatibility-matrix": [
        r"file/(header/version-0\.0|kv/(element-tag-00|tag-(00|f.)))",
        r"quantization/.*/version-0",
    ],
}

WRITER = [
    r"handle/((sync|ipc)/.*|private/..-00-not-agreed)",
    r"descriptor/(version/1\.1-cut|length/says-(62|\d{10})|scalar/.*|huge/.*)",
    r"descriptor/offset/(last-element-outside|sum-wraps)",
    r"type/.*-short",
    r"type/private/(float-.*|[a-z_]+-2|integer-with-.*|type_reserved2?|no-section|section-on-.*)",
    r"layout/.*-(short|wraps?)",
    r"layout/scalar/.*",
    r"layout/strided/(least-stride|reversed-starts-too-low)",
    r"layout/tiled/(.*-size-0|(outer|inner)-\d|reserved|outer-reversed)",
    r"layout/morton/(64-bits|.*-too-large|no-bits)",
    r"layout/.*/(statistics-differ|byte-offset|reserved-\d|is-sorted-2)",
    r"layout/csf/shard",
    r"layout/paged/(wide-half-an-index|\d+-pages-.*|page-size-0|role-3|index-type-2|pool-long)",
    r"quantization/.*/(scales|zero-points|shared|partial-block)-(short|long)",
    r"quantization/(per-block-affine|nf4|mxfp)/axis-\d+",
    r"quantization/(per-block-affine|nf4)/block-\d+",
    r"quantization/(nf4|mxfp)/scales-in-buffer-[1-9]\d*",
    r"quantization/per-block-affine/(reserved|scale-type-.*)",
    r"quantization/.*/(symmetric-with-index|scales-in-an-index-buffer)",
    r"quantization/paged/(per-channel-axis-0|per-block-scale-missing)",
    r"section/(shard/dynamic.*|statistics/(?!mask-bit).*)",
    r"stream/second-buffer-too-small",
    r"composite/head/(quantized|with-a-role|scalar-partition)",
    r"contents/(.*-padding-bit|(per-channel|per-block|nf4)/.*)",
    r"file/header/(first-descriptor-at-.*|alignment-.*|reserved-.*)",
    r"file/(trailer/reserved|padding/.*|name/.*|write/name-.*|composite/head-with-data)",
    r"file/data/(length-.*|runs-into-index|shared-by-two|at-0|misaligned)",
    r"file/index/(misaligned|entry-flags|count-1|lacks-.*|one-descriptor-twice|tail-in-1\.0)",
    r"file/kv/(element-tag-07|.*-not-utf8|key-empty|a-byte-long|misaligned|runs-into-index)",
    r"conversation/(hello/(?!version-0|cut-at).*|message/ack-from-client)",
    r"conversation/put/(event-on-cpu|buffer-too-small|consumer-stream|a-byte-after-the-total)",
    r"conversation/put/(key-not-utf8|stream-0|within-a-put)",
    r"conversation/data/(?!offset-cut).*",
    r"conversation/request/(alignment-.*|flag-bit-.*|stream-0)",
    r"client/(hello/(?!refused|cut).*|data/.*)",
    r"client/fetch/(buffer-too-small|shard-.*|ack-for-a-request)",
]

LABELS: dict[str, Fields] = {
    pattern: {"binds": "reader", "reject_clause": clause}
    for clause, patterns in READER.items()
    for pattern in patterns
} | {pattern: {"binds": "writer"} for pattern in WRITER}
unused = set(LABELS)


def duty(vector_id: str, clause: str) -> Fields:
    """Returns the keys that say whom an invalid vector's rule binds."""
    matching = [pattern for pattern in LABELS if re.fullmatch(pattern, vector_id)]
    if len(matching) != 1:
        raise SystemExit(f"{vector_id} needs one pattern in duties.py; it matches {matching}")
    unused.discard(matching[0])
    label = LABELS[matching[0]]
    return {key: value for key, value in label.items() if value not in (OWN, clause)}


def require_all_used() -> None:
    if unused:
        raise SystemExit(f"these patterns in duties.py match no invalid vector: {sorted(unused)}")
