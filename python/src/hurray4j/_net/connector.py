"""Opens a client's sockets."""

import os
import socket
import time

from . import users
from .addresses import Address, TcpAddress, UnixAddress

_ROOT = 0
_BACKLOG_RETRY_SECONDS = 0.01


def connect(address: Address, timeout: float, trusted_users: frozenset[int]) -> socket.socket:
    """Returns a socket on which nothing has been sent, and whose listener we trust."""
    try:
        if isinstance(address, TcpAddress):
            channel = socket.create_connection((address.host, address.port), timeout)
            channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return channel
        channel = _connect_unix(address, socket.SOCK_STREAM, timeout)
    except OSError as failure:
        kind = type(failure) if isinstance(failure, ConnectionError) else ConnectionError
        raise kind(f"cannot connect to {address}: {failure.strerror or failure}") from None
    user = users.peer_user(channel)
    if user not in (os.geteuid(), _ROOT, *trusted_users):
        channel.close()
        raise PermissionError(
            f"{address} belongs to {users.describe(user)}; to trust it, list it in users"
        )
    return channel


def connect_side_channel(
    address: UnixAddress, main: socket.socket, token: bytes, timeout: float
) -> socket.socket:
    """Sends the token on the side channel of the server that `main` is connected to."""
    channel = _connect_unix(address.side_channel, socket.SOCK_SEQPACKET, timeout)
    try:
        user = users.peer_user(channel)
        if user != users.peer_user(main):
            raise PermissionError(f"it belongs to {users.describe(user)}, and the server does not")
        channel.send(token, socket.MSG_NOSIGNAL)
    except BaseException:
        channel.close()
        raise
    return channel


def _connect_unix(address: UnixAddress, kind: int, timeout: float) -> socket.socket:
    deadline = time.monotonic() + timeout
    channel = socket.socket(socket.AF_UNIX, kind)
    try:
        channel.setblocking(False)
        while True:
            try:
                channel.connect(address.native)
                return channel
            except BlockingIOError:  # The listener's backlog is full.
                if time.monotonic() > deadline:
                    raise TimeoutError("timed out") from None
                time.sleep(_BACKLOG_RETRY_SECONDS)
    except BaseException:
        channel.close()
        raise
