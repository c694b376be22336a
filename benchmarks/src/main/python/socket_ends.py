"""Bare bytes on a blocking TCP socket, received into one buffer that is used again.

Each array follows its size, and the receiver answers with its last element.
"""

import functools
import socket
import struct
import sys
import threading

import ends

SIZE = struct.Struct("<q")
ELEMENT = struct.Struct("<f")


def serve(listener: socket.socket) -> None:
    buffer_of = functools.cache(bytearray)
    connection, _ = listener.accept()
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    while header := connection.recv(SIZE.size, socket.MSG_WAITALL):
        buffer = buffer_of(*SIZE.unpack(header))
        ends.expect(len(buffer), connection.recv_into(buffer, 0, socket.MSG_WAITALL))
        connection.sendall(buffer[-ELEMENT.size :])


def listen() -> None:
    listener = socket.create_server(("127.0.0.1", 0))
    ends.set_congestion()
    threading.Thread(target=serve, args=[listener], daemon=True).start()
    ends.listen_until_told(str(listener.getsockname()[1]))


def connect(port: str) -> None:
    with socket.create_connection(("127.0.0.1", int(port))) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        ends.set_congestion()

        def put(size: int, number: int) -> None:
            connection.sendall(SIZE.pack(size))
            connection.sendall(ends.prepared_array(size, number).data)
            ends.expect(number, *ELEMENT.unpack(connection.recv(ELEMENT.size, socket.MSG_WAITALL)))

        ends.obey({"PUT": put})


if __name__ == "__main__":
    connect(sys.argv[1]) if sys.argv[1:] else listen()
