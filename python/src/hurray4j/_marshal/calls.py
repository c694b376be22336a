"""Lists the messages of a call or of its result."""

import functools
import sys
from collections.abc import Mapping
from typing import Any

from numpy import ndarray

from .._arrays import dtypes
from .._arrays.dtypes import Array
from .._memory.host_memory import HostMemory
from .._protocol import descriptors, inline, outbound
from .._protocol.buffers import Outgoing
from .._protocol.inbound import check_count, check_name
from .._protocol.limits import MAX_CALL_TENSORS
from .._protocol.messages import INLINE, Hello
from .._protocol.outbound import Item
from .._protocol.session import Session
from ..tensor import Tensor
from . import packing
from .packing import Described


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
    peer = session.peer
    if not tensors:  # It is one message in the long form too.
        return outbound.group(peer, envelope, {})
    # Another kind of mapping may make each array as it is asked for, in the memory of the last.
    if session.peer_wants_inline and isinstance(tensors, dict) and not _begins_large(tensors):
        described = None
        if not (small := not memory.allocations.live and _small_numbers(peer, tensors)):
            described = packing.for_each(packing.describe, memory, tensors)
            small = _small(peer, described)
        if small and len(payload := inline.encode(envelope, *small)) <= peer.max_payload:
            return [(INLINE, payload)]
        if described is not None:
            placed = packing.for_each(packing.place_described, memory, described, stays_unchanged)
            return _long_form(peer, envelope, placed)
    packed = packing.for_each(packing.pack, memory, tensors, stays_unchanged)
    return _long_form(peer, envelope, packed)


def _begins_large(tensors: dict[str, Any]) -> bool:
    """Spares most large calls the attempt at one message."""
    first = next(iter(tensors.values()))
    array = first._array if type(first) is Tensor else first
    return type(array) is ndarray and array.nbytes > 8 * inline.most_buffer_bytes(len(tensors))


def _long_form(peer: Hello, envelope: bytes, tensors: dict[str, Outgoing]) -> list[Item]:
    for name in tensors:
        check_name(name)
    return outbound.group(peer, envelope, tensors)


def _small(peer: Hello, tensors: dict[str, Described]) -> tuple[bytes, list[Array]] | None:
    """Returns the table and the arrays of an inline message, if the tensors can go in one."""
    room, rows, arrays = inline.most_buffer_bytes(len(tensors)), [], []
    for name, tensor in tensors.items():
        # A tensor on a GPU, or one that the user has filled in the pool, is lent where it is.
        if isinstance(tensor, Outgoing) or (room := room - tensor[1].nbytes) < 0:
            return None
        descriptor, array, carrier, _ = tensor
        rows.append((name, descriptor))
        arrays.append(array.astype(carrier, copy=False))
    return inline.encode_table(peer, tuple(rows)), arrays


def _small_numbers(peer: Hello, tensors: dict[str, Any]) -> tuple[bytes, list[Array]] | None:
    """As `_small`, in a third of the time, for the plain arrays of NumPy and PyTorch alone."""
    signature: list[Any] = []
    arrays = []
    for name, array in tensors.items():
        if type(array) is not ndarray:
            if type(array) is not getattr(sys.modules.get("torch"), "Tensor", None):
                return None
            if not array.is_cpu or array.dtype.itemsize <= 2:  # NumPy lacks some narrow types.
                return None
            try:
                array = array.numpy(force=True)
            except (RuntimeError, TypeError):
                return None
        signature += name, array.dtype, array.shape
        arrays.append(array)
    is_short = len(arrays) <= inline.SHORT_TABLE_ROWS
    table = (_short_table if is_short else _long_table)(peer, *signature)
    return (table, arrays) if table else None


def _table_of_numbers(peer: Hello, *signature: Any) -> bytes | None:
    """Takes a name, a NumPy type and a shape for each tensor."""
    rows = []
    for name, carrier, shape in zip(*[iter(signature)] * 3):
        dtype = dtypes.in_numpy(carrier)
        if dtype is None or dtype is dtypes.BOOL or not carrier.isnative or type(name) is not str:
            return None
        rows.append((name, descriptors.row_major(dtype.name, shape)))
    size = sum(descriptor.handle.byte_size for _, descriptor in rows)
    if size > inline.most_buffer_bytes(len(rows)):
        return None
    return inline.encode_table_uncached(peer, tuple(rows))


_short_table = functools.lru_cache(maxsize=256)(_table_of_numbers)
_long_table = functools.lru_cache(maxsize=inline.LONG_TABLES_CACHED)(_table_of_numbers)
