"""Accepts a server's connections, and decides who may connect."""

import logging
import os
import socket
from collections.abc import Callable

from .._memory import libc
from .._protocol import failures, messages
from ..errors import HurrayError, refusal
from . import users
from .addresses import Address, TcpAddress, UnixAddress
from .listeners import Listener, folder_locked
from .loop import READ, Loop
from .side_channels import SideChannels

_PAUSE_SECONDS = 0.1
_EXPIRY_SECONDS = 1.0
# New connections leave this many descriptors to the segments of open ones, and to the user.
_RESERVED_DESCRIPTORS = 16

log = logging.getLogger("hurray4j")

# Takes an admitted socket, its user if it is a Unix socket, and its address otherwise.
OnAccept = Callable[[socket.socket, int | None, str | None], None]


class Acceptor:
    """Listens from the moment that it is made. After `start`, only the loop's thread uses it."""

    def __init__(self, address: Address, other_users: frozenset[int], insecure: bool) -> None:
        self._admitted = other_users | {os.geteuid()}
        self._side_channels: SideChannels | None = None
        self._loop: Loop | None = None
        self._is_short_of_descriptors = False
        if isinstance(address, TcpAddress):
            self._main = Listener.on_tcp(address, insecure)
        else:
            with folder_locked(address):
                self._listen_on_unix(address)

    def _listen_on_unix(self, address: UnixAddress) -> None:
        mode = 0o666 if len(self._admitted) > 1 else 0o600
        # The side channel listens before the loop answers any hello, which is soon enough.
        self._main = Listener.on_unix(address, socket.SOCK_STREAM, mode)
        try:
            if reason := libc.why_unavailable():
                log.warning("%s copies tensors through its socket: %s", address, reason)
            else:
                side = Listener.on_unix(address.side_channel, socket.SOCK_SEQPACKET, mode)
                self._side_channels = SideChannels(side, self._admitted)
        except BaseException:
            self._main.close()
            raise

    @property
    def address(self) -> Address:
        return self._main.address

    def start(self, loop: Loop, on_accept: OnAccept) -> None:
        self._loop, self._on_accept = loop, on_accept
        self._resume()
        self._expire_side_channels()

    def claim_side_channel(self, token: bytes, user: int | None) -> socket.socket | None:
        if self._side_channels is None or user is None:
            return None
        return self._side_channels.claim(token, user)

    def close(self) -> None:
        if self._loop is not None:
            self._loop.watch(self._main.socket, 0, self._accept)
        self._end(Listener.close)

    def before_fork(self) -> None:
        pass

    def after_fork_in_child(self) -> None:
        """Closes the child's descriptors, so that a successor can listen if the parent dies."""
        if self._loop is not None:
            self._loop.abandon()
        self._end(Listener.abandon)

    def _end(self, close: Callable[[Listener], None]) -> None:
        self._loop = None
        side_channels, self._side_channels = self._side_channels, None
        if side_channels is not None:
            side_channels.close_unclaimed()
            close(side_channels.listener)
        close(self._main)

    def _resume(self) -> None:
        if self._loop is not None:
            self._loop.watch(self._main.socket, READ, self._accept)

    def _expire_side_channels(self) -> None:
        if self._loop is not None and self._side_channels is not None:
            self._loop.call_later(_EXPIRY_SECONDS, self._expire_side_channels)
            self._side_channels.expire()

    def _accept(self, events: int) -> None:
        if self._loop is None:
            return
        try:
            channel, remote = self._main.socket.accept()
        except (BlockingIOError, ConnectionError):
            return
        except OSError as failure:
            self._report_shortage(str(failure.strerror))
            self._loop.watch(self._main.socket, 0, self._accept)
            self._loop.call_later(_PAUSE_SECONDS, self._resume)
            return
        if channel.fileno() >= libc.descriptor_limit() - _RESERVED_DESCRIPTORS:
            self._report_shortage("too many open files")
            self._turn_away(
                channel, refusal("LIMIT_EXCEEDED", "the server has too many files open")
            )
            return
        self._is_short_of_descriptors = False
        if isinstance(self.address, TcpAddress):
            channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._on_accept(
                channel, None, str(self.address._replace(host=remote[0], port=remote[1]))
            )
        elif (user := users.peer_user(channel)) in self._admitted:
            self._on_accept(channel, user, None)
        else:
            log.warning("%s turned away %s", self.address, users.describe(user))
            self._turn_away(channel, refusal("TENSOR_REFUSED", f"user {user} is not admitted"))

    def _report_shortage(self, reason: str) -> None:
        if not self._is_short_of_descriptors:
            self._is_short_of_descriptors = True
            log.warning("%s cannot take more connections for now: %s", self.address, reason)

    def _turn_away(self, channel: socket.socket, error: HurrayError) -> None:
        kind, payload = failures.encode_error(error, messages.SMALLEST_MESSAGE_LIMIT)
        with channel:
            channel.setblocking(False)
            try:
                channel.send(messages.frame(kind, messages.CONTROL_STREAM, payload))
            except OSError:
                pass  # The client has gone already.
