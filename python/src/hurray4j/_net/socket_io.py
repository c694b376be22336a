"""Moves a session's bytes to and from its socket, through TLS if there is any."""

import socket
from typing import Any

from .._protocol.outbox import Chunk
from .._protocol.session import Session
from .tls import TlsLayer

# One thread writes no more than this before it lets others have the connection.
_TURN_BYTES = 2 << 20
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
        try:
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
            self._session.receive(buffer[:size])
        elif self._session.failure is None:
            self._decrypt(self.tls, buffer[:size])
        return None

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
