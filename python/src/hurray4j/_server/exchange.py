"""A request, with the means to answer it."""

import logging

from .._net.connection import Connection, State
from .._protocol.messages import Hello
from .._protocol.outbound import Item
from .._protocol.server_session import Request, ServerSession
from ..call import Peer
from ..errors import HurrayError

log = logging.getLogger("hurray4j")


class Exchange:
    """Any thread may answer. An answer to a request that has been cancelled is dropped.

    Answering never raises: if it fails, the connection ends, and no other is harmed.
    """

    __slots__ = ("request", "connection", "peer", "started_nanos")
    # When the method of a call started, if its caller wants to know.
    started_nanos: int

    def __init__(self, request: Request, connection: Connection[ServerSession], peer: Peer) -> None:
        self.request, self.connection, self.peer = request, connection, peer

    @property
    def hello(self) -> Hello:
        return self.connection.session.peer

    def answer(self, items: list[Item]) -> None:
        connection = self.connection
        try:
            connection.act(connection.session.answer, self.request, items)
        except Exception:
            if connection.state is not State.INHERITED:
                log.exception("an answer could not be sent, so its connection is closed")

    def decline(self, error: HurrayError) -> None:
        self.request.drop_tensors()
        self.answer([self.connection.session.encode_error(error)])
