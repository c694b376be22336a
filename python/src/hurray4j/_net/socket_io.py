"""Moves a session's bytes to and from its socket, through TLS if there is any."""

import socket
from typing import Any

from .._protocol.messages import DATA_HEADER
from .._protocol.outbox import Chunk
from .._protocol.session import Session
from .tls import TlsLayer

# One thread moves no more than this before it lets others have the connection.
_TURN_BYTES = 2 << 20
_IN_PLACE_BYTES = 32 << 10
_NO_SIGNAL = int(socket.MSG_NOSIGNAL)


class SocketIo:
    """Never waits. One thread at a time may use it.

    `is_backed_up` says that the last write left bytes which the socket did not take.
    """

    def __init__(self, channel: socket.socket, tls: TlsLayer | None, session: Session[Any]) -> None:
        channel.setblocking(False)
        self.socket, self.tls = channel, tls
        self.bytes_read = self.bytes_written = 0
        self.is_backed_up = False
        self._session = session
        self._unsent: list[Chunk] = []

    def read(self, buffer: memoryview) -> OSError | None:
        """Gives the session what the socket has. If the connection has ended, it returns why."""
        session = self._session
        try:
            if session.decoder.unread and self.tls is None and self._read_in_place(buffer):
                return None
            size = self.socket.recv_into(buffer)
        except BlockingIOError:
            return None
        except OSError as failure:
            if failure.errno is None:
                raise  # A signal handler has raised it.
            return ConnectionResetError(f"the connection broke: {failure.strerror}")
        if size == 0:
            return ConnectionResetError("the peer closed the connection")
        self.bytes_read += size
        if self.tls is None:
            session.receive(buffer[:size])
        elif session.failure is None:
            self._decrypt(self.tls, buffer[:size])
        return None

    def _read_in_place(self, buffer: memoryview) -> bool:
        """Reads data frames straight into their tensor, and returns whether it read anything."""
        session, start = self._session, self.bytes_read
        while session.decoder.unread >= _IN_PLACE_BYTES and (target := session.read_target()):
            # Another frame is likely to follow, so only its header is taken along.
            size = self.socket.recvmsg_into([target, buffer[: DATA_HEADER.size]])[0]
            self.bytes_read += size
            session.receive_in_place(min(size, len(target)))
            session.receive(buffer[: max(0, size - len(target))])
            if size < len(target) or self.bytes_read - start > _TURN_BYTES:
                break
        return self.bytes_read > start

    def write(self) -> bool:
        """Writes what the session has to say, and returns False if the peer has gone."""
        stop, channel = self.bytes_written + _TURN_BYTES, self.socket
        session, tls = self._session, self.tls
        self.is_backed_up = False
        while True:
            unsent = self._unsent
            if not unsent:
                unsent = session.take_output() if tls is None else self._encrypt(tls)
                if not unsent:
                    return True
                self._unsent = unsent
            try:
                if self.bytes_written > stop:
                    sent = 0
                elif len(unsent) == 1:
                    sent = channel.send(unsent[0], _NO_SIGNAL)
                else:
                    sent = channel.sendmsg(unsent, (), _NO_SIGNAL)
            except BlockingIOError:
                sent = 0
            except OSError:
                return False
            self.bytes_written += sent
            while sent >= (size := len(unsent[0])):
                sent -= size
                del unsent[0]
                if not unsent:
                    break
            else:
                unsent[0] = memoryview(unsent[0])[sent:]
                self.is_backed_up = True
                return True
            if tls is None and not (session.outbox.ready or session.outbox.turns):
                return True

    def stop_borrowing(self) -> None:
        """Copies the unsent part of a frame, whose owner may now change it."""
        self._unsent = [bytes(chunk) for chunk in self._unsent]

    def shut_down_output(self) -> None:
        try:
            self.socket.shutdown(socket.SHUT_WR)
        except OSError:
            pass  # The peer has gone already.

    def close(self) -> None:
        self.socket.close()
        self._unsent = []

    def _encrypt(self, tls: TlsLayer) -> list[Chunk]:
        return tls.encrypt(self._session.take_output() if tls.is_ready else [])

    def _decrypt(self, tls: TlsLayer, data: memoryview) -> None:
        try:
            for plain in tls.decrypt(data):
                self._session.receive(plain)
        except OSError as failure:
            tls.is_ready = False
            self._session.fail(ConnectionError(f"TLS failed: {failure}"))
