"""Passes tensors to and from a Hurray server, through shared memory where it can.

    with hurray.Client("/tmp/tensors.sock") as client:
        tensor = client.allocate("float32", (2, 3))
        numpy.frombuffer(tensor.data, tensor.dtype)[:] = range(6)
        client.put("x", tensor)
        with client.fetch("y") as y:
            print(numpy.frombuffer(y.data, y.dtype).reshape(y.shape))

Written from spec/envelope.md. It needs 64-bit Linux 5.1 or later and Python's standard library,
and handles row-major tensors in CPU memory.
"""

from __future__ import annotations

import ctypes
import fcntl
import itertools
import math
import mmap
import operator
import os
import select
import socket
import struct
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

__all__ = ["Client", "HurrayError", "Tensor"]

# Each element type's tag and size. NumPy knows all of these names but bfloat16.
_TYPES = {
    "float16": (0x01, 2),
    "bfloat16": (0x02, 2),
    "float32": (0x03, 4),
    "float64": (0x04, 8),
    "int8": (0x10, 1),
    "uint8": (0x11, 1),
    "int16": (0x12, 2),
    "uint16": (0x13, 2),
    "int32": (0x14, 4),
    "uint32": (0x15, 4),
    "int64": (0x16, 8),
    "uint64": (0x17, 8),
    "complex64": (0x50, 8),
    "complex128": (0x51, 16),
}
_TYPE_NAMES = {tag: name for name, (tag, _) in _TYPES.items()}

_CLIENT_HELLO, _SERVER_HELLO, _REQUEST, _DESCRIPTOR, _DATA, _END = range(1, 7)
_PUT, _ACK, _ERROR, _PING, _PONG = range(7, 12)
_ENVELOPE = 0xF0
_CANCELLED = 0xF3
_CONTROL_STREAM = 1
_MAX_PAYLOAD = 1 << 20

# The kinds and field numbers of envelope.proto.
_ATTACH, _LOCATE, _RELEASE, _RETIRE = range(1, 5)
_KIND, _TOKEN, _LEASE, _SEGMENT, _OFFSET = range(1, 6)
_DEDICATED, _MORE_LEASES = 9, 10

_HEADER = struct.Struct("<III")  # type, stream, payload length
_PREFIX = struct.Struct("<4sBBIIBBI")  # magic, major, minor, length, flags, type, layout, rank
_TABLE = struct.Struct("<QBQIBBBx")  # byte offset, count, and a handle: size, alignment, 3 tags
_ROW_MAJOR = 1
_HARMLESS_FLAGS = 0b1010  # A shard or statistics section does not change what the bytes mean.

_PAGE = 4096
_MIB = 1 << 20
_MAPPING_ALIGNMENT = 2 * _MIB
_SMALLEST_SEGMENT = 4 * _MIB
_IDLE_POOL_BYTES = 64 * _MIB
_SEALS = 2 | 4 | 16  # Against shrinking, growing and new writable mappings.
_MAP_FIXED = 0x10

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_long
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, *[ctypes.c_int] * 3, ctypes.c_long]
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


class HurrayError(Exception):
    """A transfer failed, and the client can go on. A broken connection is an OSError instead.

    `number` is the protocol's error number, such as 2 for an unknown key.
    """

    def __init__(self, text: str, number: int = _CANCELLED) -> None:
        super().__init__(text)
        self.number = number


class Tensor:
    """A row-major tensor. Its memory is given back once it is closed, or dropped, and every array
    or view made from `data` has gone too, so none of them can ever see another tensor's bytes.

    `copied` tells whether a fetched tensor's bytes came through the socket.
    """

    def __init__(self, dtype: str, shape: tuple[int, ...], data: memoryview, copied: bool) -> None:
        self.dtype, self.shape, self.copied = dtype, shape, copied
        self._data: memoryview | None = data
        self._slot: _Slot | None = None

    @property
    def data(self) -> memoryview:
        """The bytes: writable in an allocated tensor, and read-only in a fetched one."""
        if self._data is None:
            raise ValueError("the tensor is closed, or has been put")
        return self._data

    def close(self) -> None:
        self._data = self._slot = None

    def __enter__(self) -> Tensor:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Mapping:
    """Memory at a multiple of 2 MiB, unmapped when nothing refers to it. It is private if there is
    no file. The mmap module can neither align a mapping nor tell when a slice's views have gone.
    """

    def __init__(self, size: int, fd: int = -1, writable: bool = True) -> None:
        private = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        reserved = size + _MAPPING_ALIGNMENT
        start = self._map(0, reserved, 0, private, -1)
        weakref.finalize(self, _libc.munmap, start, reserved).atexit = False
        self.size, self.address = size, _round_up(start, _MAPPING_ALIGNMENT)
        access = mmap.PROT_READ | (mmap.PROT_WRITE if writable else 0)
        flags = _MAP_FIXED | (private if fd < 0 else mmap.MAP_SHARED)
        self._map(self.address, max(size, 1), access, flags, fd)

    @staticmethod
    def _map(address: int, size: int, access: int, flags: int, fd: int) -> int:
        result: int = _libc.mmap(address, size, access, flags, fd, 0)
        if result == -1:
            number = ctypes.get_errno()
            raise OSError(number, f"cannot map {size} bytes: {os.strerror(number)}")
        return result

    def view(self, offset: int, size: int, holder: object = None) -> memoryview:
        """A view that keeps this mapping, and `holder`, alive as long as anything made from it."""
        exporter = (ctypes.c_ubyte * size).from_address(self.address + offset)
        setattr(exporter, "keeps", (self, holder))
        return memoryview(exporter).cast("B")


class _Segment:
    """A sealed memfd of the pool, cut into slots of one size."""

    def __init__(self, number: int, slot_size: int) -> None:
        self.number, self.slot_size = number, slot_size
        size = slot_size * max(1, _SMALLEST_SEGMENT // slot_size)
        self.free = list(reversed(range(0, size, slot_size)))
        self.sent = False
        self.fd = os.memfd_create("hurray", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
        self.close_fd = weakref.finalize(self, os.close, self.fd)
        os.ftruncate(self.fd, size)
        self.mapping = _Mapping(size, self.fd)
        fcntl.fcntl(self.fd, fcntl.F_ADD_SEALS, _SEALS)

    def is_idle(self) -> bool:
        return len(self.free) * self.slot_size == self.mapping.size


class _Slot:
    """A part of a segment. It is free again when no tensor, view or lease refers to it."""

    def __init__(self, segment: _Segment) -> None:
        self.segment, self.offset = segment, segment.free.pop()
        weakref.finalize(self, segment.free.append, self.offset).atexit = False


class _Lease:
    """A loan from the server, which ends when no view refers to it."""

    def __init__(self, release: Callable[[], None]) -> None:
        weakref.finalize(self, release).atexit = False


class Client:
    """One connection. Threads may share it and take turns; a forked child needs its own.

    `address` is the path of a Unix socket, "@name" for an abstract one, or (host, port) for TCP
    without TLS. Only a Unix socket can share memory, and `shares_memory` tells whether it does.
    `timeout` is how many seconds the server may be silent during a call, and `max_bytes` is the
    size of the largest tensor or segment that it may send.
    """

    def __init__(
        self,
        address: str | os.PathLike[str] | tuple[str, int],
        timeout: float | None = 30,
        max_bytes: int = 16 << 30,
    ) -> None:
        self._max_bytes = max_bytes
        self._max_payload = 128
        self._lock = threading.Lock()
        self._process = os.getpid()
        self._ids = itertools.count(1)
        self._stream = _CONTROL_STREAM
        self._pool: list[_Segment] = []
        self._lent: dict[int, _Slot] = {}
        self._releases: deque[int] = deque()
        self._files: dict[int, int] = {}  # The server's segments that are not mapped yet.
        self._mappings: dict[int, _Mapping] = {}
        self._side: socket.socket | None = None
        self._socket = _connect(address, timeout)
        with self._turn():
            self._hello()
            if not isinstance(address, tuple):
                self._attach(os.fspath(address) + ".fd", timeout)

    @property
    def shares_memory(self) -> bool:
        return self._side is not None

    def allocate(self, dtype: object, shape: Sequence[int]) -> Tensor:
        """A tensor to fill and put. Like numpy.empty, it may hold the bytes of an earlier one.

        `dtype` is a name such as "float32", or a NumPy type.
        """
        name = str(getattr(dtype, "__name__", dtype))
        if name not in _TYPES:
            raise ValueError(f"the element type {name} is not one of {', '.join(_TYPES)}")
        shape = tuple(map(operator.index, shape))
        size = math.prod(shape) * _TYPES[name][1]
        if min(shape, default=0) < 0 or size >= 1 << 62:
            raise ValueError(f"no tensor can have the shape {shape}")
        with self._turn():
            self._poll()
            slot = self._take_slot(size)
        tensor = Tensor(name, shape, slot.segment.mapping.view(slot.offset, size, slot), False)
        tensor._slot = slot
        return tensor

    def put(self, key: str, tensor: Tensor) -> None:
        """Hands over a tensor from `allocate`, closes it, and waits for the server to accept it.

        The server reads the very same memory, so do not write to an array made from it afterwards.
        """
        if not isinstance(tensor, Tensor):
            raise TypeError(f"put takes a Tensor from allocate(), not {type(tensor).__name__}")
        data, slot = tensor.data, tensor._slot
        head = _sized(key.encode()) + _sized(_describe(tensor)) + struct.pack("<Q", len(data))
        if slot is None or slot.segment not in self._pool and self._socket.fileno() >= 0:
            raise ValueError("only a tensor from this client's allocate() can be put")
        with self._turn():
            self._open_stream(_PUT, head)
            tensor.close()
            if self._side and data:
                self._lend(self._side, slot)
            else:
                step = min(self._max_payload, _MAX_PAYLOAD) - 8
                for at in range(0, len(data), step):
                    self._send(_DATA, self._stream, struct.pack("<Q", at) + data[at:][:step])
            self._send(_END, self._stream)
            self._expect(_ACK)

    def fetch(self, key: str) -> Tensor:
        """The tensor that the server has under `key`, read-only. The caller closes it."""
        # No preferred layout, the CPU, an alignment of 64, and no flags.
        request = _sized(key.encode()) + struct.pack("<HBII", 0, 0, 64, 0)
        with self._turn():
            self._open_stream(_REQUEST, request)
            reply = self._expect(_DESCRIPTOR)
            try:
                dtype, shape, start, size = _parse_descriptor(reply, self._max_bytes)
            except HurrayError as unsupported:
                text = _sized(str(unsupported).encode()[:120])
                self._send(_ERROR, self._stream, struct.pack("<I", _CANCELLED) + text)
                raise HurrayError(f"cannot fetch {key!r}: {unsupported}") from None
            data, copied = self._receive_buffer(size)
        end = start + math.prod(shape) * _TYPES[dtype][1]
        return Tensor(dtype, shape, data[start:end].toreadonly(), copied)

    def close(self) -> None:
        """Ends the connection. Tensors and arrays that are still held stay readable."""
        with self._lock:
            self._disconnect()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # The connection

    @contextmanager
    def _turn(self) -> Iterator[None]:
        if os.getpid() != self._process:
            raise ConnectionError("this client belongs to the parent process; open another")
        try:
            with self._lock:
                if self._socket.fileno() < 0:
                    raise ConnectionError("the client is closed")
                try:
                    yield
                except HurrayError:
                    raise
                except BaseException as failure:
                    self._disconnect()  # We may be in the middle of a message.
                    if isinstance(failure, (struct.error, IndexError)):
                        raise ConnectionError("the server sent a malformed message") from failure
                    raise
                finally:
                    # Each call has a new stream, so what is left of a failed one is told apart.
                    self._stream = max(_CONTROL_STREAM + 1, (self._stream + 1) % (1 << 32))
        finally:
            self._send_releases()

    def _disconnect(self) -> None:
        self._socket.close()
        if self._side:
            self._side.close()
        while self._files:
            os.close(self._files.popitem()[1])
        # The server may still be reading what we lent. With the pool gone, none of it is reused.
        self._pool.clear()
        self._lent.clear()
        self._mappings.clear()

    def _hello(self) -> None:
        # Version 1, no capabilities, and lists of one: row-major, cpu, standard.
        hello = struct.pack("<IIQHBHBHB", 1, _MAX_PAYLOAD, 0, 1, _ROW_MAJOR, 1, 0, 1, 0)
        self._send(_CLIENT_HELLO, self._stream, hello)
        try:
            version, self._max_payload = struct.unpack_from("<II", self._expect(_SERVER_HELLO))
        except HurrayError as refusal:
            raise ConnectionRefusedError(str(refusal)) from None
        if version != 1 or self._max_payload < 128:
            raise ConnectionError(f"cannot speak version {version} in {self._max_payload} bytes")

    def _attach(self, path: str, timeout: float | None) -> None:
        try:
            self._side = side = _connect(path, timeout, socket.SOCK_SEQPACKET)
        except OSError:
            return  # The server has no shared memory.
        _, user, _ = struct.unpack(
            "iII", side.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        )
        if user != os.geteuid():
            raise PermissionError(f"{path} belongs to user {user}, and we are {os.geteuid()}")
        token = os.urandom(16)
        side.send(token)
        side.setblocking(False)
        attach = _encode({_KIND: _ATTACH}) + bytes([_TOKEN << 3 | 2, len(token)]) + token
        self._send(_ENVELOPE, self._stream, attach)
        try:
            self._expect(_ENVELOPE)
        except HurrayError:
            side.close()
            self._side = None

    def _open_stream(self, kind: int, payload: bytes) -> None:
        if len(payload) > self._max_payload:
            limit = self._max_payload
            raise HurrayError(f"the key makes a message of {len(payload)} bytes, over {limit}", 7)
        self._send(kind, self._stream, payload)

    def _send(self, kind: int, stream: int, payload: bytes = b"") -> None:
        self._socket.sendall(
            _HEADER.pack(kind, stream, len(payload)) + payload, socket.MSG_NOSIGNAL
        )

    def _read(self, size: int) -> memoryview:
        rest = whole = memoryview(bytearray(size))
        while rest:
            count = self._socket.recv_into(rest)
            if count == 0:
                raise ConnectionResetError("the server closed the connection")
            rest = rest[count:]
        return whole

    def _step(self) -> tuple[int, memoryview] | None:
        """Reads one message. Returns it if it is part of the current transfer, or deals with it."""
        kind, stream, length = _HEADER.unpack(self._read(_HEADER.size))
        if length > _MAX_PAYLOAD:
            raise ConnectionError(f"the server sent {length} bytes, and we accept {_MAX_PAYLOAD}")
        payload = self._read(length)
        if kind == _PING:
            self._send(_PONG, stream)
            return None
        if kind == _ERROR and stream in (self._stream, _CONTROL_STREAM):
            text = str(payload[8:], "utf-8", "replace")
            text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
            if stream != self._stream:
                raise ConnectionError(text)
            raise HurrayError(text, struct.unpack_from("<I", payload)[0])
        if kind == _ENVELOPE and self._settle(_decode(payload), stream):
            return None
        return (kind, payload) if stream == self._stream else None

    def _next(self) -> tuple[int, memoryview]:
        while (message := self._step()) is None:
            pass
        return message

    def _expect(self, wanted: int) -> memoryview:
        kind, payload = self._next()
        if kind != wanted:
            raise ConnectionError(f"the server sent message type {kind:#x} in place of {wanted:#x}")
        return payload

    def _poll(self) -> None:
        """Takes in the releases that have arrived since the last call."""
        poll = select.poll()
        poll.register(self._socket, select.POLLIN)
        while poll.poll(0):
            self._step()

    def _settle(self, envelope: dict[int, int], stream: int) -> bool:
        """Acts on an envelope, unless it is one that the current transfer waits for."""
        if envelope[_KIND] == _RELEASE:
            for lease in range(envelope[_LEASE], envelope[_LEASE] + envelope[_MORE_LEASES] + 1):
                if self._lent.pop(lease, None) is None:
                    raise ConnectionError(f"the server released lease {lease}, which is not live")
        elif envelope[_KIND] == _RETIRE:
            self._forget(envelope[_SEGMENT])
        elif envelope[_KIND] == _LOCATE and stream != self._stream:  # We cancelled that fetch.
            self._releases.append(envelope[_LEASE])
            if envelope[_DEDICATED]:
                self._forget(envelope[_SEGMENT])
        else:
            return False
        return True

    # Memory that we lend

    def _take_slot(self, size: int) -> _Slot:
        slot_size = (
            _round_up(size, _MIB) if size > _MIB else max(_PAGE, 1 << (size - 1).bit_length())
        )
        segment = next((s for s in self._pool if s.slot_size == slot_size and s.free), None)
        if segment is None:
            self._trim_pool()
            try:
                segment = _Segment(next(self._ids), slot_size)
            except OSError as failure:
                raise HurrayError(f"cannot allocate {size} bytes: {failure}", 0xF0) from None
            self._pool.append(segment)
        return _Slot(segment)

    def _trim_pool(self) -> None:
        idle_bytes = 0
        for segment in [s for s in reversed(self._pool) if s.is_idle()]:
            idle_bytes += segment.mapping.size
            if idle_bytes > _IDLE_POOL_BYTES:
                self._pool.remove(segment)
                if segment.sent:
                    retire = {_KIND: _RETIRE, _SEGMENT: segment.number}
                    self._send(_ENVELOPE, _CONTROL_STREAM, _encode(retire))

    def _lend(self, side: socket.socket, slot: _Slot) -> None:
        segment, lease = slot.segment, next(self._ids)
        if not segment.sent:
            socket.send_fds(side, [struct.pack("<Q", segment.number)], [segment.fd])
            segment.sent = True
            segment.close_fd()
        self._lent[lease] = slot
        locate = {_KIND: _LOCATE, _LEASE: lease, _SEGMENT: segment.number, _OFFSET: slot.offset}
        self._send(_ENVELOPE, self._stream, _encode(locate))

    # Memory that we borrow

    def _receive_buffer(self, size: int) -> tuple[memoryview, bool]:
        """The buffer that follows a descriptor, and whether it was copied."""
        kind, payload = self._next()
        if kind == _ENVELOPE and size:
            data = self._borrow(_decode(payload), size)
            self._expect(_END)
            return data, False
        data, filled = _Mapping(size).view(0, size), 0
        while kind == _DATA:
            end = filled + len(payload) - 8
            if struct.unpack_from("<Q", payload)[0] != filled or end > size:
                raise ConnectionError(f"a data frame does not fit at byte {filled} of {size}")
            data[filled:end], filled = payload[8:], end
            kind, payload = self._next()
        if kind != _END or filled != size:
            raise ConnectionError(f"the server sent {filled} bytes of {size}")
        return data, size > 0

    def _borrow(self, locate: dict[int, int], size: int) -> memoryview:
        lease = _Lease(partial(self._release, locate[_LEASE]))
        number, offset = locate[_SEGMENT], locate[_OFFSET]
        if number not in self._mappings:
            fd = self._take_file(number)
            try:
                self._mappings[number] = self._map_sealed(fd)
            finally:
                os.close(fd)
        mapping = self._mappings.pop(number) if locate[_DEDICATED] else self._mappings[number]
        if offset + size > mapping.size or offset % 64:
            raise ConnectionError(f"no buffer of {size} bytes is at {offset} of {mapping.size}")
        return mapping.view(offset, size, lease)

    def _map_sealed(self, fd: int) -> _Mapping:
        try:
            seals = fcntl.fcntl(fd, fcntl.F_GET_SEALS)
        except OSError:
            seals = 0
        if seals & _SEALS != _SEALS:
            raise ConnectionError("the server sent a segment that is not sealed")
        size = os.fstat(fd).st_size
        if size > self._max_bytes:
            raise ConnectionError(f"a segment has {size} bytes, and max_bytes is {self._max_bytes}")
        return _Mapping(size, fd, writable=False)

    def _take_file(self, number: int) -> int:
        """A segment's file descriptor, which was queued before any envelope named it."""
        while self._side and number not in self._files:
            try:
                packet, extras, _, _ = self._side.recvmsg(
                    9, socket.CMSG_LEN(4), socket.MSG_CMSG_CLOEXEC
                )
            except BlockingIOError:
                break
            if not packet and not extras:
                break
            fds = [struct.unpack("i", extra[2])[0] for extra in extras if extra[2]]
            if len(packet) != 8 or not fds or int.from_bytes(packet, "little") in self._files:
                for fd in fds:
                    os.close(fd)
                raise ConnectionError("the side channel broke, or we have too many open files")
            self._files[int.from_bytes(packet, "little")] = fds[0]
        if number not in self._files:
            raise ConnectionError(f"the server named segment {number}, which it has not sent")
        return self._files.pop(number)

    def _forget(self, number: int) -> None:
        if self._mappings.pop(number, None) is None:
            os.close(self._take_file(number))

    def _release(self, lease: int) -> None:
        self._releases.append(lease)
        self._send_releases()

    def _send_releases(self) -> None:
        # The collector may call this on any thread and in the middle of a message, so it never
        # waits for the lock: whoever holds that sends the releases afterwards.
        while self._releases and os.getpid() == self._process and self._lock.acquire(False):
            try:
                while self._releases:
                    release = {_KIND: _RELEASE, _LEASE: self._releases.popleft()}
                    self._send(_ENVELOPE, _CONTROL_STREAM, _encode(release))
            except OSError:
                self._disconnect()  # That ends every lease.
            finally:
                self._lock.release()


def _connect(
    address: str | os.PathLike[str] | tuple[str, int],
    timeout: float | None,
    kind: int = socket.SOCK_STREAM,
) -> socket.socket:
    if isinstance(address, tuple):
        connection = socket.create_connection(address, timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection
    path = os.fspath(address)
    connection = socket.socket(socket.AF_UNIX, kind)
    try:
        connection.settimeout(timeout)
        connection.connect("\0" + path[1:] if path.startswith("@") else path)
    except OSError as failure:
        connection.close()
        raise ConnectionError(f"cannot connect to {path}: {failure.strerror or failure}") from None
    return connection


def _describe(tensor: Tensor) -> bytes:
    rank, tag = len(tensor.shape), _TYPES[tensor.dtype][0]
    length = _PREFIX.size + 8 * rank + _TABLE.size
    return (
        _PREFIX.pack(b"HRRY", 1, 0, length, 0, tag, _ROW_MAJOR, rank)
        + struct.pack(f"<{rank}Q", *tensor.shape)
        + _TABLE.pack(0, 1, len(tensor.data), _PAGE, 0, 0, 0)
    )


def _parse_descriptor(reply: memoryview, max_bytes: int) -> tuple[str, tuple[int, ...], int, int]:
    """The element type, the shape, where the first element is, and the size of the buffer."""
    magic, major, _, length, flags, tag, layout, rank = _PREFIX.unpack_from(reply)
    if (magic, major) != (b"HRRY", 1):
        raise HurrayError("its descriptor is not of version 1")
    if layout != _ROW_MAJOR:
        raise HurrayError(f"its layout is {layout:#04x}, and only row-major (0x01) is supported")
    if tag not in _TYPE_NAMES:
        raise HurrayError(f"its element type, {tag:#04x}, is not supported")
    if flags & ~_HARMLESS_FLAGS:
        raise HurrayError(
            f"it has a section, such as quantization, that we cannot read: {flags:#x}"
        )
    dtype, descriptor = _TYPE_NAMES[tag], reply[:length]
    shape = struct.unpack_from(f"<{rank}Q", descriptor, _PREFIX.size)
    start, count, size, _, *tags = _TABLE.unpack_from(descriptor, _PREFIX.size + 8 * rank)
    if count != 1 or any(tags):
        raise HurrayError("it is not one buffer of standard CPU memory")
    if rank > 64 or start + math.prod(shape) * _TYPES[dtype][1] > size:
        raise HurrayError(f"its shape is dynamic, or does not fit its {size} bytes")
    if size > max_bytes:
        raise HurrayError(f"it has {size} bytes, and max_bytes is {max_bytes}")
    return dtype, shape, start, size


def _encode(fields: dict[int, int]) -> bytes:
    """Protobuf for varint fields."""
    out = bytearray()
    for number, value in fields.items():
        out.append(number << 3)
        while value > 0x7F:
            out.append(value & 0x7F | 0x80)
            value >>= 7
        out.append(value)
    return bytes(out)


def _decode(payload: memoryview) -> dict[int, int]:
    """The varint fields of an envelope, with 0 for those that are left out. Others are skipped."""
    fields, at = dict.fromkeys(range(_MORE_LEASES + 1), 0), 0

    def varint() -> int:
        nonlocal at
        value = 0
        for shift in range(0, 70, 7):
            value |= (payload[at] & 0x7F) << shift
            at += 1
            if payload[at - 1] < 0x80:
                return value
        raise ConnectionError("an envelope has a varint of more than 10 bytes")

    while at < len(payload):
        number, wire_type = divmod(varint(), 8)
        if wire_type == 0:
            fields[number] = varint()
        elif wire_type in (1, 2, 5):
            skipped = varint() if wire_type == 2 else {1: 8, 5: 4}[wire_type]
            at += skipped
        else:
            raise ConnectionError(f"an envelope has a field of wire type {wire_type}")
    return fields


def _sized(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def _round_up(value: int, step: int) -> int:
    return -(-value // step) * step
