"""The part of Protobuf's wire format that the envelope uses: varints, and sized fields."""

from ..errors import HurrayError, refusal

Field = int | bytes

_VARINT, _FIXED_64, _SIZED, _FIXED_32 = 0, 1, 2, 5
_SHIFTS = tuple(range(0, 70, 7))
_BYTES = [bytes([value]) for value in range(0x80)]


def varint(value: int) -> bytes:
    if value < 0x80:
        return _BYTES[value]
    if value < 1 << 14:
        return bytes((value & 0x7F | 0x80, value >> 7))
    if value < 1 << 21:
        return bytes((value & 0x7F | 0x80, value >> 7 & 0x7F | 0x80, value >> 14))
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    out.append(value)
    return bytes(out)


def number(field: int, value: int) -> bytes:
    """Encodes a varint field, which is left out if it is 0."""
    return varint(field << 3) + varint(value) if value else b""


def sized(field: int, value: bytes) -> bytes:
    return varint(field << 3 | _SIZED) + varint(len(value)) + value


def decode(data: bytes) -> list[tuple[int, Field]]:
    """Returns each field's number and value, in order. Fields of a fixed width are skipped."""
    fields: list[tuple[int, Field]] = []
    at, end = 0, len(data)
    try:
        while at < end:
            key = data[at]
            at += 1
            if key > 0x7F:
                key, at = read_varint(data, at - 1)
            wire_type = key & 7
            if key < 8:
                raise _malformed("a field's number is 0")
            if wire_type == _VARINT or wire_type == _SIZED:
                value = data[at]
                at += 1
                if value > 0x7F:
                    value, at = read_varint(data, at - 1)
                if wire_type == _VARINT:
                    fields.append((key >> 3, value))
                else:
                    fields.append((key >> 3, data[at : at + value]))
                    at += value
            elif wire_type == _FIXED_64 or wire_type == _FIXED_32:
                at += 8 if wire_type == _FIXED_64 else 4
            else:
                raise _malformed(f"field {key >> 3} has the wire type {wire_type}")
    except IndexError:
        at = end + 1
    if at > end:
        raise _malformed(f"it ends within a field, after {end} bytes")
    return fields


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    """Returns the varint at `at` and where it ends, or raises IndexError if `data` ends first."""
    value = 0
    for shift in _SHIFTS:
        byte = data[at]
        at += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value & 0xFFFF_FFFF_FFFF_FFFF, at
    raise _malformed(f"the varint before byte {at} has more than 10 bytes")


def _malformed(text: str) -> HurrayError:
    return refusal("MESSAGE_MALFORMED", f"an envelope is not Protobuf: {text}")
