"""An error on the wire: the specification's ERROR, or the FAILURE envelope, which has fields."""

from ..errors import INVALID_MESSAGE, HurrayError, error_of
from . import envelopes, messages, protobuf
from .protobuf import number, sized

_MAX_TEXT_BYTES = 4096
_MAX_TYPE_BYTES = 256
_NUMBER, _TEXT, _RULE, _EXCEPTION_TYPE, _BUSY = range(1, 6)
# The keys and the lengths that enclose a FAILURE's text.
_FRAMING_BYTES = 10


def encode_error(error: HurrayError, max_payload: int) -> tuple[int, bytes]:
    text = _cut(str(error), min(max_payload - 8, _MAX_TEXT_BYTES))
    head = error.number.to_bytes(4, "little") + len(text).to_bytes(4, "little")
    return messages.ERROR, head + text


def encode_failure(error: HurrayError, max_payload: int) -> tuple[int, bytes]:
    fields = number(_NUMBER, error.number) + number(_BUSY, error.is_busy)
    fields += sized(_RULE, (error.code or "").encode())
    kind = _cut(error.exception_type or "", min(max_payload // 4, _MAX_TYPE_BYTES))
    fields += sized(_EXCEPTION_TYPE, kind)
    text = _cut(str(error), min(max_payload - len(fields) - _FRAMING_BYTES, _MAX_TEXT_BYTES))
    return messages.ENVELOPE, envelopes.failure(fields + sized(_TEXT, text))


def decode_error(payload: bytes) -> HurrayError:
    """Never raises, since an error is never answered."""
    if len(payload) < 8:
        return HurrayError("MESSAGE_MALFORMED: the peer's error has no text", INVALID_MESSAGE)
    return error_of(_printable(payload[8:]), int.from_bytes(payload[:4], "little"))


def decode_failure(encoded: bytes) -> HurrayError:
    """Never raises, as `decode_error`."""
    try:
        fields = dict(protobuf.decode(encoded))
    except HurrayError as error:
        return HurrayError(str(error), error.number)
    numbers = {key: value for key, value in fields.items() if isinstance(value, int)}
    texts = {key: _printable(value) for key, value in fields.items() if isinstance(value, bytes)}
    found = error_of(texts.get(_TEXT, ""), numbers.get(_NUMBER, 0), texts.get(_RULE) or None)
    found.exception_type = texts.get(_EXCEPTION_TYPE) or None
    found.is_busy = bool(numbers.get(_BUSY))
    return found


def _cut(text: str, most_bytes: int) -> bytes:
    # The cut may split a character.
    return text.encode(errors="backslashreplace")[:most_bytes].decode(errors="ignore").encode()


def _printable(data: bytes) -> str:
    """Escapes the peer's control characters."""
    text = data[: 2 * _MAX_TEXT_BYTES].decode(errors="replace")
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
