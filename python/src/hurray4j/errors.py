"""The exceptions of a failed operation. A broken connection raises ConnectionError instead."""

import re

# The error numbers of spec/envelope.md and spec/calls.md. Every other code has INVALID_MESSAGE.
INVALID_MESSAGE = 0x06
NUMBERS = {
    "PROTOCOL_VERSION_MISMATCH": 0x01,
    "UNKNOWN_TENSOR": 0x02,
    "LAYOUT_UNAVAILABLE": 0x03,
    "DEVICE_UNAVAILABLE": 0x05,
    "MESSAGE_TOO_LARGE": 0x07,
    "SHARD_MISMATCH": 0x08,
    "NO_ROOM": 0xF0,
    "LIMIT_EXCEEDED": 0xF0,
    "TENSOR_REFUSED": 0xF1,
    "WOULD_COPY": 0xF2,
    "TRANSFER_CANCELLED": 0xF3,
    "CONNECTION_STALLED": 0xF4,
    "OPERATION_UNSUPPORTED": 0xF5,
    "UNKNOWN_METHOD": 0xF6,
    "METHOD_FAILED": 0xF7,
    "DEADLINE_EXCEEDED": 0xF8,
    "CONNECTION_CLOSING": 0xF9,
    "INVALID_INPUT": 0xFA,
    "NO_WORKER": 0xFB,
}


class HurrayError(Exception):
    """Either end refused an operation, or its method raised. The connection goes on.

    - `code`: the rule code of spec/rules.md, such as "METHOD_FAILED". Another implementation's
      error may have none.
    - `number`: the protocol's error number, such as 2 for an unknown key.
    - `exception_type`: the class of what the method raised, such as "ValueError".
    - `is_busy`: too many calls were waiting, so nothing was done, and it may succeed later.
    """

    exception_type: str | None = None
    is_busy: bool = False

    def __init__(
        self, text: str, number: int = NUMBERS["TRANSFER_CANCELLED"], code: str | None = None
    ) -> None:
        super().__init__(text)
        # The specification's own error message has only the number and the text.
        if code is None and (match := re.match(r"([A-Z][A-Z0-9_]+):", text)):
            code = match[1]
        self.number, self.code = number, code


class InvalidInputError(HurrayError, ValueError):
    """A method raises this to reject its inputs, and its caller then gets one too."""

    def __init__(
        self,
        text: object = "",
        number: int = NUMBERS["INVALID_INPUT"],
        code: str | None = "INVALID_INPUT",
    ) -> None:
        super().__init__(str(text), number, code)


class UnsupportedError(HurrayError, ValueError):
    """Hurray cannot represent an array, or this package cannot represent a valid Hurray tensor."""


class DeadlineExceededError(HurrayError, TimeoutError):
    """An operation ran out of time, and has been cancelled. The connection goes on."""


_CLASSES: dict[int, type[HurrayError]] = {
    NUMBERS["DEADLINE_EXCEEDED"]: DeadlineExceededError,
    NUMBERS["INVALID_INPUT"]: InvalidInputError,
}


def refusal(code: str, text: str) -> HurrayError:
    return error_of(f"{code}: {text}", NUMBERS.get(code, INVALID_MESSAGE), code)


def busy(text: str) -> HurrayError:
    error = refusal("LIMIT_EXCEEDED", text)
    error.is_busy = True
    return error


def unsupported(text: str, code: str = "TENSOR_REFUSED") -> UnsupportedError:
    return UnsupportedError(f"{code}: {text}", NUMBERS[code], code)


def error_of(text: str, number: int, code: str | None = None) -> HurrayError:
    return _CLASSES.get(number, HurrayError)(text, number, code)


def about(subject: str, error: HurrayError) -> HurrayError:
    """Returns the same error, with its subject named after the rule code."""
    code, _, text = str(error).partition(": ")
    return type(error)(f"{code}: {subject}: {text}", error.number)


def quote(text: str) -> str:
    """Quotes a key or a name for a message, and shortens a long one."""
    return repr(text) if len(text) <= 200 else repr(text[:200]) + "..."
