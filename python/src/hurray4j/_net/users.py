"""Who is at the other end of a Unix socket."""

import pwd
import socket
import struct
from collections.abc import Iterable

_CREDENTIALS = struct.Struct("iII")  # The process, the user and the group.


def user_ids(users: Iterable[str | int]) -> frozenset[int]:
    """Looks up names. A number stands for itself, since a container's user may have no name."""
    if isinstance(users, str):
        raise TypeError(f"users must be a list of names or ids, not the str {users!r}")
    return frozenset(_user_id(user) for user in users)


def _user_id(user: str | int) -> int:
    try:
        return user if isinstance(user, int) else pwd.getpwnam(user).pw_uid
    except KeyError:
        if str(user).isdecimal():
            return int(user)
        raise ValueError(f"there is no user named {user!r}") from None


def peer_user(connection: socket.socket) -> int:
    if not hasattr(socket, "SO_PEERCRED"):
        raise PermissionError("this system does not tell whose a Unix socket is; use TCP or TLS")
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, _CREDENTIALS.size)
    user: int = _CREDENTIALS.unpack(credentials)[1]
    return user


def describe(user: int) -> str:
    try:
        return f"user {pwd.getpwuid(user).pw_name} ({user})"
    except KeyError:
        return f"user {user}"
