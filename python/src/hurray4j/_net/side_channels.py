"""A server's side channels, from when they connect until an attach claims them."""

import socket
import time
from dataclasses import dataclass

from .._memory.side_channel import TOKEN_BYTES
from . import users
from .connection import HANDSHAKE_SECONDS
from .listeners import Listener

_MAX_UNCLAIMED = 1024


@dataclass
class _Unclaimed:
    channel: socket.socket
    user: int
    deadline: float
    token: bytes | None = None


class SideChannels:
    """A client sends its token before its attach, so nothing here has to wait."""

    def __init__(self, listener: Listener, admitted: frozenset[int]) -> None:
        self.listener = listener
        self._admitted = admitted
        self._unclaimed: list[_Unclaimed] = []

    def claim(self, token: bytes, user: int) -> socket.socket | None:
        """Returns the channel on which this user has sent this token."""
        self._accept()
        for candidate in self._unclaimed:
            if candidate.user == user and candidate.token is None:
                try:
                    candidate.token = candidate.channel.recv(TOKEN_BYTES + 1)
                except OSError:
                    continue
            if candidate.user == user and candidate.token == token and len(token) == TOKEN_BYTES:
                self._unclaimed.remove(candidate)
                return candidate.channel
        return None

    def expire(self) -> None:
        """Closes the channels that no attach has claimed in time."""
        self._accept()
        while self._unclaimed and self._unclaimed[0].deadline < time.monotonic():
            self._unclaimed.pop(0).channel.close()

    def close_unclaimed(self) -> None:
        while self._unclaimed:
            self._unclaimed.pop().channel.close()

    def _accept(self) -> None:
        for _ in range(_MAX_UNCLAIMED - len(self._unclaimed)):
            try:
                channel, _ = self.listener.socket.accept()
            except OSError:
                return  # None is waiting, or we have no descriptor, and its client will copy.
            user = users.peer_user(channel)
            if user in self._admitted:
                channel.setblocking(False)
                deadline = time.monotonic() + HANDSHAKE_SECONDS
                self._unclaimed.append(_Unclaimed(channel, user, deadline))
            else:
                channel.close()
