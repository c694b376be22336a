"""A request, with the means to answer it."""

from typing import NamedTuple

from .._net.connection import Connection
from .._protocol.messages import Hello
from .._protocol.outbound import Item
from .._protocol.server_session import Request, ServerSession
from ..call import Peer
from ..errors import HurrayError


class Exchange(NamedTuple):
    """Any thread may answer. An answer to a request that has been cancelled is dropped."""

    request: Request
    connection: Connection[ServerSession]
    peer: Peer

    @property
    def hello(self) -> Hello:
        return self.connection.session.peer

    def answer(self, items: list[Item]) -> None:
        self.connection.act(self.connection.session.answer, self.request, items)

    def decline(self, error: HurrayError) -> None:
        self.request.tensors.clear()
        self.connection.act(self.connection.session.decline, self.request, error)
