"""Lists the messages of a call or of its result."""

from collections.abc import Mapping
from typing import Any

from .._memory.host_memory import HostMemory
from .._protocol import inline, outbound
from .._protocol.buffers import Outgoing
from .._protocol.inbound import check_count, check_name
from .._protocol.limits import MAX_CALL_TENSORS
from .._protocol.messages import INLINE, Hello
from .._protocol.outbound import Item
from .._protocol.session import Session
from . import packing


def check_tensors(tensors: Mapping[str, Any]) -> int:
    """Returns how many inputs or outputs there are."""
    if type(tensors) is not dict:
        packing.check_mapping(tensors)
    if (count := len(tensors)) > MAX_CALL_TENSORS:
        check_count(count, MAX_CALL_TENSORS)
    return count


def pack(
    session: Session[Any],
    memory: HostMemory,
    envelope: bytes,
    tensors: Mapping[str, Any],
    stays_unchanged: bool = False,
) -> list[Item]:
    """Fixes the values of `tensors`, as `packing.pack` does; or in one message, if they are small
    and the peer takes that."""
    # Another kind of mapping may make each array as it is asked for, in the memory of the last.
    if session.peer_wants_inline and isinstance(tensors, dict):
        described = packing.for_each(packing.describe, memory, tensors)
        if payload := _inline(session.peer, envelope, described):
            return [(INLINE, payload)]
        placed = packing.for_each(packing.place_described, memory, described, stays_unchanged)
    else:
        placed = packing.pack_all(memory, tensors, stays_unchanged)
    for name in placed:
        check_name(name)
    return outbound.group(session.peer, envelope, placed)


def _inline(peer: Hello, envelope: bytes, tensors: dict[str, packing.Described]) -> bytes | None:
    if len(tensors) > inline.MAX_TENSORS:
        return None
    room, rows, buffers = inline.MAX_BUFFER_BYTES, [], []
    for name, tensor in tensors.items():
        # A tensor on a GPU, or one that the user has filled in the pool, is lent where it is.
        if isinstance(tensor, Outgoing) or (room := room - tensor[1].nbytes) < 0:
            return None
        descriptor, array, carrier, _ = tensor
        rows.append((name, descriptor))
        buffers.append((array if array.dtype is carrier else array.astype(carrier)).tobytes())
    payload = inline.encode(envelope, inline.encode_table(peer, tuple(rows)), buffers)
    return payload if len(payload) <= peer.max_payload else None
