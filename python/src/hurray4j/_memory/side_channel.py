"""The socket that carries the file descriptors of segments."""

import array
import errno
import os
import socket

TOKEN_BYTES = 16

_ID_BYTES = 8
_BACKPRESSURE = (errno.EAGAIN, errno.ENOBUFS, errno.ETOOMANYREFS)


class SideChannel:
    """Never blocks. A broken channel raises ConnectionError."""

    def __init__(self, channel: socket.socket) -> None:
        channel.setblocking(False)
        self._socket = channel

    def send(self, segment_id: int, fd: int) -> bool:
        """Returns False if too many descriptors are in flight, here or from this user."""
        rights = socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [fd])
        try:
            packet = segment_id.to_bytes(_ID_BYTES, "little")
            self._socket.sendmsg([packet], [rights], socket.MSG_NOSIGNAL)
        except OSError as failure:
            if failure.errno in _BACKPRESSURE:
                return False
            raise ConnectionResetError(f"the side channel broke: {failure.strerror}") from None
        return True

    def receive(self) -> tuple[int, int] | None:
        """Returns the next segment's id and descriptor, or None if nothing is queued."""
        try:
            packet, extras, flags, _ = self._socket.recvmsg(
                _ID_BYTES + 1, socket.CMSG_LEN(4), socket.MSG_CMSG_CLOEXEC
            )
        except BlockingIOError:
            return None
        except ConnectionResetError:
            return self.receive()  # The peer has gone, and what it sent first is still queued.
        fds = array.array("i")
        for level, kind, data in extras:
            if (level, kind) == (socket.SOL_SOCKET, socket.SCM_RIGHTS):
                fds.frombytes(data)
        is_cut = flags & socket.MSG_CTRUNC
        if len(packet) == _ID_BYTES and len(fds) == 1 and not is_cut:
            return int.from_bytes(packet, "little"), fds[0]
        for fd in fds:
            os.close(fd)
        if not packet and not fds and not is_cut:
            return None
        if is_cut and not fds:
            raise ConnectionError("a segment was lost, as this process has too many open files")
        raise ConnectionError("a packet on the side channel is not an id with one descriptor")

    def close(self) -> None:
        self._socket.close()
