"""Lists the messages of one stream, and checks them against the peer's hello."""

import functools
from collections.abc import Mapping

from ..errors import refusal
from . import envelopes, messages
from .buffers import Outgoing, SharedRange
from .descriptors import Descriptor
from .messages import Hello

# A message's type and payload; or the body of a tensor, which the outbox follows with an end.
Item = tuple[int, bytes] | memoryview | SharedRange

EMPTY_RESULT: Item = messages.ENVELOPE, envelopes.encode(envelopes.RESULT)


def message(peer: Hello, kind: int, payload: bytes) -> Item:
    if len(payload) > peer.max_payload:
        text = f"a message would have {len(payload)} bytes; the peer takes {peer.max_payload}"
        raise refusal("MESSAGE_TOO_LARGE", text)
    return kind, payload


def put(peer: Hello, key: str, tensor: Outgoing) -> list[Item]:
    peer.check_holds(tensor.descriptor)
    return [message(peer, messages.PUT, messages.encode_put(key, tensor.descriptor)), tensor.body]


def reply(peer: Hello, tensor: Outgoing) -> list[Item]:
    peer.check_holds(tensor.descriptor)
    head = messages.encode_descriptor(tensor.descriptor)
    return [message(peer, messages.DESCRIPTOR, head), tensor.body]


def group(peer: Hello, envelope: bytes, tensors: Mapping[str, Outgoing]) -> list[Item]:
    """Lists the envelope of an operation or a result, and the named tensors that follow it."""
    items = [message(peer, messages.ENVELOPE, envelope)]
    for name, (descriptor, body) in tensors.items():
        is_short = len(name) + len(descriptor.encoded) <= 512
        items += (_heads_remembered if is_short else _heads)(peer, name, descriptor)
        items.append(body)
    return items


def _heads(peer: Hello, name: str, descriptor: Descriptor) -> tuple[Item, Item]:
    peer.check_holds(descriptor)
    return (
        message(peer, messages.ENVELOPE, envelopes.encode(envelopes.NAME, name)),
        message(peer, messages.DESCRIPTOR, messages.encode_descriptor(descriptor)),
    )


_heads_remembered = functools.lru_cache(maxsize=1024)(_heads)
