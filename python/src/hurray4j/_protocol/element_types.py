"""The named element types of the specification."""

from typing import NamedTuple


class ElementType(NamedTuple):
    name: str
    tag: int
    bits: int

    def byte_size(self, count: int) -> int:
        """Returns the size of `count` packed elements. Those of 6 bits come in groups of four."""
        return -(-count // 4) * 3 if self.bits == 6 else -(-count * self.bits // 8)


_TYPES = [
    ElementType("float16", 0x01, 16),
    ElementType("bfloat16", 0x02, 16),
    ElementType("float32", 0x03, 32),
    ElementType("float64", 0x04, 64),
    ElementType("int8", 0x10, 8),
    ElementType("uint8", 0x11, 8),
    ElementType("int16", 0x12, 16),
    ElementType("uint16", 0x13, 16),
    ElementType("int32", 0x14, 32),
    ElementType("uint32", 0x15, 32),
    ElementType("int64", 0x16, 64),
    ElementType("uint64", 0x17, 64),
    ElementType("bool", 0x20, 1),
    ElementType("float8_e4m3", 0x40, 8),
    ElementType("float8_e5m2", 0x41, 8),
    ElementType("float8_e8m0", 0x42, 8),
    ElementType("float4_e2m1", 0x43, 4),
    ElementType("float6_e2m3", 0x44, 6),
    ElementType("float6_e3m2", 0x45, 6),
    ElementType("float128", 0x46, 128),
    ElementType("int4", 0x48, 4),
    ElementType("uint4", 0x49, 4),
    ElementType("int2", 0x4A, 2),
    ElementType("uint2", 0x4B, 2),
    ElementType("complex64", 0x50, 64),
    ElementType("complex128", 0x51, 128),
]
BY_TAG = {element.tag: element for element in _TYPES}
BY_NAME = {element.name: element for element in _TYPES}
