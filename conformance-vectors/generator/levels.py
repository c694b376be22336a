"""Says which inputs use a feature that the specification's impl/compliance.md makes optional."""

from wire import Fields, Sample

FIRST_TIER_2_TAG = 0x40
FIRST_PRIVATE_TAG = 0xF0
TIER_2_SCHEMES = (0x04, 0x05)


def optional_feature(sample: Sample) -> str:
    """Returns the first optional feature that the input uses, or "" if it uses none."""
    if sample.kind == "file":
        return "files"  # No level mentions the file format.
    if sample.kind == "table":
        return "bare tables"  # No descriptor has room for every count of handles.
    if sample.kind == "handle":
        return ""
    tensors = sample.fields.get("tensors", [sample.fields])
    return next(filter(None, map(of_tensor, tensors)), "")


def of_tensor(tensor: Fields) -> str:
    """A private tag that was not agreed is not optional: every reader refuses it."""
    if tensor["quantization"]:
        is_tier_2 = tensor["quantization"]["scheme_tag"] in TIER_2_SCHEMES
        return "tier 2 schemes" if is_tier_2 else "quantization"
    if tensor["statistics"]:
        return "statistics"
    if FIRST_TIER_2_TAG <= tensor["type_tag"] < FIRST_PRIVATE_TAG:
        return "tier 2 types"
    if FIRST_TIER_2_TAG <= tensor["layout_tag"] < FIRST_PRIVATE_TAG:
        return "tier 2 layouts"
    return ""
