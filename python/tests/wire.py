"""A peer that is written from spec/ and shares no code with the package, so that it can lie."""

import ctypes
import fcntl
import math
import os
import socket
import struct

HELLO, SERVER_HELLO, REQUEST, DESCRIPTOR, DATA, END, PUT, ACK, ERROR, PING, PONG = range(1, 12)
ENVELOPE, INLINE = 0xF0, 0xF1
ATTACH, LOCATE, RELEASE, RETIRE, CALL, NAME, RESULT = range(1, 8)
UINT8, INT32, BOOL = 0x11, 0x14, 0x20
SEALS = 2 | 4 | 16
HELLO_PAYLOAD = struct.pack("<IIQHHH", 1, 1 << 20, 0, 0, 0, 0)

_FIELDS = {"lease": 3, "segment": 4, "offset": 5, "dedicated": 9, "token": 2, "more": 10}
_FIELDS |= {"metadata": 14}
_FIELDS |= {"name": 12, "count": 13, "timeout_micros": 15, "wants_failures": 60, "wants_inline": 70}


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def envelope(kind, **fields):
    payload = bytes([8, kind])
    for name, value in fields.items():
        if isinstance(value, int):
            payload += varint(_FIELDS[name] << 3) + varint(value)
        else:
            payload += varint(_FIELDS[name] << 3 | 2) + varint(len(value)) + value
    return ENVELOPE, payload


def descriptor(shape, size=None, tag=UINT8, layout=1, strides=(), offset=0, alignment=64):
    size = math.prod(shape) if size is None else size
    body = struct.pack(f"<{len(shape)}QQ{len(strides)}q", *shape, offset, *strides)
    body += struct.pack("<BQII", 1, size, alignment, 0)
    return (
        struct.pack("<4sBBIIBBI", b"HRRY", 1, 0, 20 + len(body), 0, tag, layout, len(shape)) + body
    )


def _total(encoded):
    return encoded[-16:-8]


def described(encoded):
    return DESCRIPTOR, encoded + _total(encoded) + struct.pack("<II", 0, 1)


def put(key, encoded):
    return PUT, sized(key) + sized(encoded) + _total(encoded)


def inline(head, *rows):
    """Takes an envelope, and a name, a descriptor and a buffer for each tensor."""
    table = b"".join(sized(n) + sized(d) + struct.pack("<I", len(b)) for n, d, b in rows)
    buffers = b"".join(buffer + bytes(-len(buffer) % 64) for _, _, buffer in rows)
    return INLINE, sized(head[1]) + sized(table) + buffers


def data(payload, offset=0):
    return DATA, struct.pack("<Q", offset) + payload


def end():
    return END, b""


def sized(payload):
    return struct.pack("<I", len(payload)) + payload


def frames(stream, *messages):
    return b"".join(struct.pack("<III", kind, stream, len(p)) + p for kind, p in messages)


class Peer:
    def __init__(self, main):
        main.settimeout(60)
        self.main, self.side = main, None
        self._reader = main.makefile("rb")

    @classmethod
    def connect(cls, address, max_payload=1 << 20):
        """Connects to a server, and attaches a side channel."""
        path = address.removeprefix("unix:")
        peer = cls(socket.socket(socket.AF_UNIX))
        peer.main.connect(path)
        peer.send(1, (HELLO, struct.pack("<IIQHHH", 1, max_payload, 0, 0, 0, 0)))
        assert peer.read()[0] == SERVER_HELLO
        peer.side = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        peer.side.connect(path + ".fd")
        token = os.urandom(16)
        peer.side.send(token)
        peer.send(1, envelope(ATTACH, token=token))
        assert peer.read() == (ENVELOPE, 1, envelope(ATTACH)[1])
        return peer

    @classmethod
    def accept(cls, listener, side_listener):
        peer = cls(listener.accept()[0])
        peer.send(peer.read()[1], (SERVER_HELLO, HELLO_PAYLOAD))
        peer.side = side_listener.accept()[0]
        peer.side.recv(16)
        peer.send(peer.read()[1], envelope(ATTACH))
        return peer

    def send(self, stream, *messages):
        self.main.sendall(frames(stream, *messages))

    def share(self, segment, content, seals=SEALS):
        fd = ctypes.CDLL(None).memfd_create(b"test", 2)
        with open(fd, "wb", 0) as file:
            file.write(content)
            fcntl.fcntl(fd, 1033, seals)
            self.send_descriptor(segment, fd)

    def send_descriptor(self, segment, fd):
        socket.send_fds(self.side, [struct.pack("<Q", segment)], [fd])

    def read(self):
        """Returns the next message's type, stream and payload, or None at the end."""
        header = self._reader.read(12)
        if not header:
            return None
        kind, stream, length = struct.unpack("<III", header)
        return kind, stream, self._reader.read(length)

    def read_until(self, wanted):
        while (message := self.read())[0] != wanted:
            pass
        return message

    def read_error(self):
        return self.read_until(ERROR)[2][8:].decode()

    def close(self):
        for opened in self._reader, self.main, self.side:
            if opened is not None:
                opened.close()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()
