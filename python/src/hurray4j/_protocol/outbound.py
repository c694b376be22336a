"""Lists the messages of one stream, and checks them against the peer's hello."""

from collections.abc import Mapping

from ..errors import refusal
from . import envelopes, messages
from .buffers import Outgoing, SharedRange
from .messages import Hello

# A message's type and payload; or the body of a tensor, which the outbox follows with an end.
Item = tuple[int, bytes] | memoryview | SharedRange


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
    for name, tensor in tensors.items():
        items.append(message(peer, messages.ENVELOPE, envelopes.encode(envelopes.NAME, name)))
        items += reply(peer, tensor)
    return items
