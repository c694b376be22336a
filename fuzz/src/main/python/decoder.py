"""Gives each line's bytes to the Python package's decoders, for the `python` fuzz target.

A request is one of the testee protocol's, for a descriptor. The answer also says what the same
bytes are as messages. Any exception but HurrayError is answered as an `error`.
"""

import json
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy

from hurray4j import Tensor, testee
from hurray4j._marshal.unpacking import take_inline, take_received
from hurray4j._protocol import envelopes, failures, inline, messages
from hurray4j._protocol.buffers import Incoming
from hurray4j._protocol.frames import FrameDecoder
from hurray4j.errors import HurrayError

Json = dict[str, Any]

PAYLOADS: dict[int, Callable[[bytes], object]] = {
    messages.CLIENT_HELLO: lambda payload: messages.decode_hello(payload, from_server=False),
    messages.SERVER_HELLO: lambda payload: messages.decode_hello(payload, from_server=True),
    messages.REQUEST: messages.decode_request,
    messages.DESCRIPTOR: messages.decode_descriptor,
    messages.PUT: messages.decode_put,
    messages.ERROR: failures.decode_error,
}
ENVELOPE_NUMBERS = "lease_id segment_id offset more_leases count timeout_micros".split()


class Recorder:
    """Lists each message as its type, stream and payload, and an envelope's fields."""

    def __init__(self) -> None:
        self.frames: list[Json] = []

    def on_message(self, kind: int, stream: int, payload: bytes) -> None:
        self.frames.append({"type": kind, "stream": stream, "payload": payload.hex()})
        with suppress(HurrayError):
            if kind == messages.ENVELOPE:
                envelope = envelopes.decode(payload)
                numbers = [getattr(envelope, field) for field in ENVELOPE_NUMBERS]
                numbers += int(envelope.wants_failures != 0), int(envelope.wants_inline != 0)
                self.frames[-1]["fields"] = [*map(str, numbers), envelope.name]
                failures.decode_failure(envelope.failure)
                envelopes.decode_listing(envelope.listing)
            elif kind in PAYLOADS:
                PAYLOADS[kind](payload)

    def on_inline(self, stream: int, payload: memoryview) -> None:
        self.on_message(messages.INLINE, stream, payload.tobytes())
        with suppress(HurrayError):
            _, table, start = inline.decode(payload)
            self.frames[-1]["rows"] = rows_of(table, bytearray(payload[start:]))

    def on_oversized(self, stream: int, length: int) -> None:
        pass

    def on_data_frame(self, stream: int, offset: int, length: int) -> None:
        self.on_message(messages.DATA, stream, offset.to_bytes(8, "little"))

    def on_data(self, stream: int, chunk: memoryview) -> None:
        self.frames[-1]["payload"] += chunk.hex()


def rows_of(table: inline.Table, block: bytearray) -> list[str]:
    """Lists each name, descriptor and buffer, and checks that both forms give the same tensors."""
    rows: list[str] = []
    tensors = take_inline((table, block, 0))
    for name, descriptor, offset in table.slots:
        buffer = numpy.frombuffer(block, numpy.uint8)[offset : offset + descriptor.handle.byte_size]
        long_form = take_received({name: Incoming(descriptor, buffer, buffer.size > 0)})
        assert essence(tensors[name]) == essence(long_form[name])
        rows += name, descriptor.encoded.hex(), buffer.tobytes().hex()
    return rows


def essence(tensor: Tensor) -> object:
    """Returns where a tensor's elements lie, and the first of them. There may be 2^60."""
    try:
        array = tensor.numpy()
    except HurrayError as error:
        return str(error)
    return type(tensor), array.dtype, array.shape, array.strides, array.flat[:64].tobytes()


def frames_of(data: bytes, piece: int) -> list[Json]:
    decoder, recorder = FrameDecoder(), Recorder()
    for at in range(0, len(data), piece):
        decoder.feed(memoryview(data)[at : at + piece], recorder)
    return recorder.frames


def answer(request: Json) -> Json:
    data = bytes.fromhex(request["hex"])
    return {
        "descriptor": testee.answer(request),
        "whole": frames_of(data, len(data) + 1),
        "split": frames_of(data, 1 + sum(data) % 17),
    }


if __name__ == "__main__":
    for line in sys.stdin.buffer:
        try:
            found = answer(json.loads(line))
        except Exception:
            found = {"error": traceback.format_exc()}
        print(json.dumps(found), flush=True)
