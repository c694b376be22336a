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

    __slots__ = ("request", "connection", "peer", "answer_may_wait", "started_nanos")
    # When the method of a call started, if its caller wants to know.
    started_nanos: int

    def __init__(self, request: Request, connection: Connection[ServerSession], peer: Peer) -> None:
        self.request, self.connection, self.peer = request, connection, peer
        # Whether another answer will follow at once, and can take this one along.
        self.answer_may_wait = False

    @property
    def hello(self) -> Hello:
        return self.connection.session.peer

    def answer(self, items: list[Item]) -> None:
        connection = self.connection
        try:
            send = connection.queue if self.answer_may_wait else connection.act
            send(connection.session.answer, self.request, items)
        except Exception:
            if connection.state is not State.INHERITED:
                log.exception("an answer could not be sent, so its connection is closed")

    def decline(self, error: HurrayError) -> None:
        self.request.drop_tensors()
        self.answer([self.connection.session.encode_error(error)])
