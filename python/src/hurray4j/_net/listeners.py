"""Listening sockets, and the files of those that have one."""

import contextlib
import errno
import fcntl
import ipaddress
import os
import socket
import stat
import time
from collections.abc import Iterator

from .addresses import Address, TcpAddress, UnixAddress

_BACKLOG = 1024
_LOCK_SECONDS = 5.0
_LOCK_RETRY_SECONDS = 0.002


class Listener:
    """A listening socket that never blocks. `address` has the real port."""

    def __init__(self, channel: socket.socket, address: Address) -> None:
        channel.setblocking(False)
        self.socket, self.address = channel, address
        self._file: tuple[str, os.stat_result] | None = None

    @classmethod
    def on_tcp(cls, address: TcpAddress, insecure: bool) -> "Listener":
        family, _, _, _, native = socket.getaddrinfo(
            address.host, address.port, type=socket.SOCK_STREAM
        )[0]
        if not (address.is_tls or insecure or ipaddress.ip_address(native[0]).is_loopback):
            raise ValueError(
                f"{address} is not loopback, and plain TCP admits anyone;"
                " use tls://, or pass insecure=True"
            )
        channel = socket.create_server(native, family=family, backlog=_BACKLOG)
        return cls(channel, address._replace(port=channel.getsockname()[1]))

    @classmethod
    def on_unix(cls, address: UnixAddress, kind: int, mode: int) -> "Listener":
        if not address.is_abstract:
            _claim(address.path, kind)
        listener = cls(socket.socket(socket.AF_UNIX, kind), address)
        try:
            listener.socket.bind(address.native)
            if not address.is_abstract:
                listener._file = os.path.abspath(address.path), os.lstat(address.path)
                # Nobody can connect before listen, so there is no moment with a laxer mode.
                os.chmod(address.path, mode)
            listener.socket.listen(_BACKLOG)
        except OSError as failure:
            listener.close()
            raise OSError(
                failure.errno, f"cannot listen on {address}: {failure.strerror}"
            ) from None
        return listener

    def close(self) -> None:
        """Removes the file, unless another server's has taken its place."""
        if self._file is not None:
            (path, made), self._file = self._file, None
            try:
                # The open socket keeps its inode's number from being reused.
                if os.path.samestat(os.lstat(path), made):
                    os.unlink(path)
            except OSError:
                pass  # The file or its folder has been removed, or is no longer ours to change.
        self.socket.close()

    def abandon(self) -> None:
        """Closes a forked child's copy, and leaves the file to the parent."""
        self._file = None
        self.socket.close()


@contextlib.contextmanager
def folder_locked(address: UnixAddress) -> Iterator[None]:
    """Keeps other servers, Java's too, from probing a path between our bind and our listen.

    Any user can lock a folder such as /tmp, so after a few seconds this goes on without the lock.
    """
    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # If the folder is of no use, binding says why.
            if not address.is_abstract:
                folder = os.open(os.path.dirname(address.path) or ".", os.O_RDONLY | os.O_DIRECTORY)
                stack.callback(os.close, folder)
                _lock(folder)
                # Closing would not unlock it while a forked child has the descriptor.
                stack.callback(fcntl.flock, folder, fcntl.LOCK_UN)
        yield


def _lock(fd: int) -> None:
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            return fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise
            time.sleep(_LOCK_RETRY_SECONDS)


def _claim(path: str, kind: int) -> None:
    """Makes `path` free to bind, by removing a socket that a dead process has left there."""
    try:
        found = os.lstat(path)
    except FileNotFoundError:
        return
    if not stat.S_ISSOCK(found.st_mode):
        raise FileExistsError(errno.EEXIST, f"{path} exists already, and is not a socket")
    with socket.socket(socket.AF_UNIX, kind) as probe:
        probe.setblocking(False)
        if probe.connect_ex(path) != errno.ECONNREFUSED:
            raise OSError(errno.EADDRINUSE, f"{path} is in use by another process")
    os.unlink(path)
