"""The steps of a conversation: what a client sends, and what a server may answer."""

from collections.abc import Sequence
from typing import Any

from container import text
from wire import Fields, contents, descriptor, lay, numbers, sized

CLIENT_HELLO, SERVER_HELLO, REQUEST, DESCRIPTOR, DATA, END, PUT, ACK, ERROR, PING, PONG = range(
    1, 12
)
MAX_MESSAGE_SIZE = 65536
# The stream of a hello or a ping, and that of a conversation's first transfer.
CONTROL, TRANSFER = 1, 2


def message(message_type: int, payload: bytes, stream: int) -> bytes:
    return numbers(4, message_type, stream) + sized(4, payload)


def send(message_type: int, payload: bytes = b"", stream: int = TRANSFER) -> Fields:
    return {"send": message(message_type, payload, stream).hex()}


def counted(entries: Sequence[int | bytes]) -> bytes:
    return lay("count:2 entries:1", {"count": len(entries), "entries": list(entries)}, {})


def hello(
    version: int = 1,
    limit: int = MAX_MESSAGE_SIZE,
    flags: int = 0,
    layouts: Sequence[int | bytes] = range(1, 12),
) -> bytes:
    """Accepts every core layout, in standard host memory."""
    return numbers(4, version, limit) + numbers(8, flags) + counted(layouts) + counted([0]) * 2


def greet(payload: bytes = hello(), **expected: Any) -> list[Fields]:
    answer = {"expect": "SERVER_HELLO", "max_version": int.from_bytes(payload[:4], "little")}
    return [send(CLIENT_HELLO, payload, CONTROL), answer | expected]


def ping(**expected: int) -> list[Fields]:
    return [send(PING, b"", expected.get("stream", CONTROL)), {"expect": "PONG"} | expected]


def key(name: str | bytes) -> bytes:
    return sized(4, b"hurray-conformance/" + text(name))


def offer(name: str | bytes, tensor: Fields, extra: int = 0, **raw: Any) -> bytes:
    """The payload of a put, whose total is `extra` more than its buffers hold."""
    total = sum(handle["byte_size"] for handle in tensor["buffers"]) + extra
    return key(name) + sized(4, descriptor(tensor, **raw).data) + numbers(8, total)


def data(offset: int, chunk: bytes, stream: int = TRANSFER) -> Fields:
    return send(DATA, numbers(8, offset) + chunk, stream)


def put(
    name: str | bytes, tensor: Fields, frame: int = 1024, stream: int = TRANSFER, **raw: Any
) -> list[Fields]:
    joined = b"".join(contents(tensor))
    frames = [data(at, joined[at : at + frame], stream) for at in range(0, len(joined), frame)]
    return [send(PUT, offer(name, tensor, **raw), stream), *frames, send(END, b"", stream)]


def ack(stream: int = TRANSFER) -> Fields:
    return {"expect": "TENSOR_PUT_ACK", "stream": stream, "or_decline": True}


def request(
    name: str | bytes,
    layouts: Sequence[int | bytes] = (),
    device: int = 0,
    alignment: int = 64,
    flags: int = 0,
) -> bytes:
    return key(name) + counted(layouts) + numbers(1, device) + numbers(4, alignment, flags)


def download(tensor: Fields, stream: int, alignment: int = 64) -> Fields:
    return {
        "expect": "TENSOR_DESCRIPTOR",
        "stream": stream,
        "or_decline": True,
        "descriptor": descriptor(tensor).data.hex(),
        "min_alignment": alignment,
        "data": b"".join(contents(tensor)).hex(),
    }


def error(**expected: Any) -> Fields:
    return {"expect": "ERROR"} | expected
