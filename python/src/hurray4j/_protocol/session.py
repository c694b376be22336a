"""The state of one connection that a client and a server have in common."""

import copy
from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from ..errors import HurrayError, about, quote, refusal
from . import envelopes, failures, inline, messages
from .buffers import Incoming, Memory
from .envelopes import Envelope
from .frames import FrameDecoder
from .inbound import InboundTransfer
from .inline import Table
from .leases import BorrowedLeases, LentLeases
from .limits import MAX_MESSAGE_BYTES, MAX_OPEN_HEADER_BYTES
from .messages import CONTROL_STREAM, DESCRIPTOR, END, ENVELOPE, Hello
from .outbound import Item
from .outbox import Chunk, Outbox

Event = TypeVar("Event")


class Session(ABC, Generic[Event]):
    """Turns bytes from the peer into events, and the application's actions into bytes.

    Its owner calls `receive` with what it reads, writes what `take_output` gives, and acts on
    `events`. A bad message ends only its own stream. One thread at a time may use a session.
    """

    def __init__(self, memory: Memory) -> None:
        self.peer = Hello(messages.SMALLEST_MESSAGE_LIMIT)
        self.is_greeted = False
        self.is_draining = False
        self.peer_wants_inline = False
        self.failure: OSError | None = None
        self.events: list[Event] = []
        self.lent = LentLeases()
        self.borrowed = BorrowedLeases()
        self.outbox = Outbox(memory, self.lent)
        self._memory = memory
        self.decoder = FrameDecoder()
        self._inbound: dict[int, InboundTransfer] = {}
        self._header_bytes = 0
        # What the last inline message had before its buffers, decoded and as it came.
        self._last_inline = Envelope(), Table([], -1), b""

    @property
    def is_owed_bytes(self) -> bool:
        """Whether the peer is within a message or a tensor."""
        return self.decoder.is_within_message or bool(self._inbound)

    @property
    def awaits_answer(self) -> bool:
        return False

    @property
    def wants_input(self) -> bool:
        return True

    @property
    @abstractmethod
    def is_idle(self) -> bool:
        """Whether every stream has been answered."""

    def receive(self, data: memoryview) -> None:
        try:
            if self.failure is None:
                self.decoder.feed(data, self)
        except ConnectionError as broken:
            self.abort(refusal("MESSAGE_MALFORMED", str(broken)))

    def queue_news(self) -> None:
        """Queues the releases and the retirements that the memory has for the peer."""
        if self._memory.has_news() and self.failure is None:
            if ended := self._memory.take_ended_leases():
                self._release(ended)
            for segment_id in self._memory.take_retired_segments():
                self.outbox.send(ENVELOPE, CONTROL_STREAM, envelopes.retire(segment_id))

    def take_output(self) -> list[Chunk]:
        self.queue_news()
        try:
            return self.outbox.take()
        except ConnectionError as broken:  # The side channel has broken.
            self.fail(broken)
            return []

    def ping(self) -> None:
        self.outbox.send(messages.PING, CONTROL_STREAM)

    def expire(self, now: float) -> float | None:
        """Ends the streams whose deadlines have passed, and returns the next deadline."""
        return None

    def encode_error(self, error: HurrayError) -> tuple[int, bytes]:
        return failures.encode_error(error, self.peer.max_payload)

    def on_stall(self, error: HurrayError) -> None:
        """Learns that the peer has been silent, or has read nothing, for the stall timeout."""
        self.abort(error)

    def refuse(self, stream: int, error: HurrayError) -> None:
        """Ends one stream, and tells the peer why."""
        if not self.is_greeted:
            self.abort(error, stream)
            return
        transfer = self._inbound.get(stream)
        # The new error has no traceback, whose frames would keep buffers and their leases alive.
        if transfer is not None and transfer.name is not None:
            error = about(f"tensor {quote(transfer.name)}", error)
        else:
            error = copy.copy(error)
        self._send_error(stream, error)
        self._close_stream(stream, error)

    def abort(self, error: HurrayError, stream: int = CONTROL_STREAM) -> None:
        """Ends the connection, and tells the peer why."""
        if self.failure is None:
            self._send_error(stream, error)
            self.fail(ConnectionAbortedError(str(error)))

    def fail(self, failure: OSError) -> None:
        """Ends every stream, because the connection has ended."""
        if self.failure is None:
            # A traceback would refer to this session, and so keep its memory until a collection.
            self.failure = copy.copy(failure)
            self._inbound.clear()
            self.outbox.cancel_all()
            self.borrowed.clear()
            self._on_failure(failure)

    def on_message(self, kind: int, stream: int, payload: bytes) -> None:
        if self.failure is not None:
            return
        try:
            if kind == messages.ERROR:
                self._on_error(stream, failures.decode_error(payload))
            elif not self.is_greeted:
                self._on_hello(kind, stream, payload)
            elif kind == ENVELOPE:
                self._on_envelope(stream, envelopes.decode(payload))
            elif kind == END:
                self._on_end(stream, payload)
            elif kind == DESCRIPTOR:
                if transfer := self._transfer(stream, "a descriptor"):
                    self._describe(transfer, *messages.decode_descriptor(payload))
            elif kind == messages.PING:
                self.outbox.send(messages.PONG, stream)
            elif kind == messages.DATA:
                if self._transfer(stream, "a data frame"):
                    raise refusal("MESSAGE_MALFORMED", "a data frame ends within its offset")
            elif not messages.CLIENT_HELLO <= kind <= messages.RDMA_READY:
                raise refusal("UNKNOWN_MESSAGE_TYPE", f"the message type is {kind:#x}")
            elif kind != messages.PONG and not self._on_role_message(kind, stream, payload):
                raise refusal("UNEXPECTED_MESSAGE", f"message type {kind:#x} is not allowed here")
        except HurrayError as error:
            self.refuse(stream, error)

    def on_inline(self, stream: int, payload: memoryview) -> None:
        if self.failure is not None:
            return
        try:
            if not self.is_greeted:
                raise refusal("UNEXPECTED_MESSAGE", "an inline message came before the hello")
            envelope, table, head = self._last_inline
            start = len(head)
            if len(payload) - start != table.size or payload[:start].tobytes() != head:
                envelope, table, start = inline.decode(payload)
                if start <= inline.SHORT_TABLE_BYTES:
                    self._last_inline = envelope, table, payload[:start].tobytes()
            self._on_inline(stream, envelope, table, payload[start:])
        except HurrayError as error:
            self.refuse(stream, error)

    def on_oversized(self, stream: int, length: int) -> None:
        if self.failure is None:
            text = f"a payload has {length} bytes; the limit is {MAX_MESSAGE_BYTES}"
            self.refuse(stream, refusal("MESSAGE_TOO_LARGE", text))

    def on_data_frame(self, stream: int, offset: int, length: int) -> None:
        try:
            if self.failure is None and (transfer := self._transfer(stream, "a data frame")):
                transfer.on_data_frame(offset, length, self._memory)
        except HurrayError as error:
            self.refuse(stream, error)

    def on_data(self, stream: int, chunk: memoryview) -> None:
        if transfer := self._inbound.get(stream):
            transfer.read_target(len(chunk))[:] = chunk
            self._on_filled(stream, len(chunk))

    def read_target(self) -> memoryview | None:
        """Returns where the rest of the open data frame goes, so that it can be read in place."""
        stream = self.decoder.data_stream
        transfer = None if stream is None else self._inbound.get(stream)
        return transfer.read_target(self.decoder.unread) if transfer else None

    def receive_in_place(self, size: int) -> None:
        """Takes bytes that have been read into `read_target`."""
        self.decoder.unread -= size
        self._on_filled(self.decoder.data_stream or 0, size)

    def _on_filled(self, stream: int, size: int) -> None:
        try:
            self._inbound[stream].on_filled(size)
        except HurrayError as error:
            self.refuse(stream, error)

    def _on_envelope(self, stream: int, envelope: Envelope) -> None:
        kind = envelope.kind
        if kind == envelopes.NAME:
            if transfer := self._transfer(stream, "a name"):
                transfer.on_name(envelope.name)
        elif kind == envelopes.LOCATE:
            self._on_locator(stream, envelope)
        elif kind == envelopes.RELEASE:
            self.lent.release(envelope.lease_id, envelope.more_leases)
        elif kind == envelopes.RETIRE:
            self._memory.retire(envelope.segment_id)
        elif not self._on_role_envelope(stream, envelope):
            raise refusal("UNEXPECTED_MESSAGE", f"an envelope of kind {kind} is not allowed here")

    def _on_locator(self, stream: int, locator: Envelope) -> None:
        if not self._memory.is_attached:
            if self._transfer(stream, "a locator"):
                raise refusal("UNEXPECTED_MESSAGE", "a locator came, and there is no side channel")
            return
        started = borrowed = False
        try:
            self.borrowed.start(locator.lease_id)
            started = True
            if transfer := self._transfer(stream, "a locator"):
                self.borrowed.check_limit()
                transfer.on_locator(locator, self._memory)
                borrowed = True
        finally:
            if not borrowed:
                self._memory.skip(locator)
                if started:
                    self._release([locator.lease_id])

    def _on_end(self, stream: int, payload: bytes) -> None:
        if transfer := self._transfer(stream, "an end"):
            if payload:
                raise refusal("MESSAGE_MALFORMED", f"an end has {len(payload)} bytes of payload")
            if transfer.on_end():
                self._forget_inbound(stream)
                self._on_tensors(stream, transfer.tensors)

    def _on_error(self, stream: int, error: HurrayError) -> None:
        if not self.is_greeted:
            self.fail(ConnectionRefusedError(str(error)))
        elif error.code == "CONNECTION_STALLED":
            self.fail(ConnectionAbortedError(str(error)))
        else:
            if error.code == "DEVICE_UNAVAILABLE":
                self._memory.gpu.note_unavailable(stream)
            self._close_stream(stream, error)

    def _transfer(self, stream: int, arrival: str) -> InboundTransfer | None:
        """Returns the stream's transfer, or None if what is left of it is being dropped."""
        transfer = self._inbound.get(stream)
        if transfer is None and not self._is_dropped(stream):
            raise refusal("UNEXPECTED_MESSAGE", f"{arrival} came outside a tensor")
        return transfer

    def _describe(self, transfer: InboundTransfer, encoded: bytes, total: int) -> None:
        self._header_bytes += transfer.on_descriptor(encoded, total, self._memory)
        self._check_header_bytes()

    def _check_header_bytes(self) -> None:
        if self._header_bytes > MAX_OPEN_HEADER_BYTES:
            text = f"the names and descriptors of open streams pass {MAX_OPEN_HEADER_BYTES} bytes"
            raise refusal("LIMIT_EXCEEDED", text)

    def _forget_inbound(self, stream: int) -> None:
        if transfer := self._inbound.pop(stream, None):
            self._header_bytes -= transfer.header_bytes

    def _close_stream(self, stream: int, error: HurrayError) -> None:
        self._forget_inbound(stream)
        self.outbox.cancel(stream)
        self._on_stream_closed(stream, error)

    def _start_stream(self, stream: int, items: list[Item]) -> None:
        if len(items) == 1 and type(message := items[0]) is tuple:
            self.outbox.send(message[0], stream, message[1])
            return
        try:
            self.outbox.start(stream, items, self.peer.max_payload)
        except ConnectionError as broken:  # The side channel has broken.
            self.fail(broken)

    def _release(self, lease_ids: list[int]) -> None:
        for release in self.borrowed.end(lease_ids):
            self.outbox.send(ENVELOPE, CONTROL_STREAM, release)

    def _send_error(self, stream: int, error: HurrayError) -> None:
        kind, payload = self.encode_error(error)
        self.outbox.send(kind, stream, payload)

    @abstractmethod
    def _on_hello(self, kind: int, stream: int, payload: bytes) -> None:
        """Takes the peer's first message."""

    @abstractmethod
    def _on_role_message(self, kind: int, stream: int, payload: bytes) -> bool:
        """Takes a message that only one side may send. False means that it is not allowed."""

    @abstractmethod
    def _on_role_envelope(self, stream: int, envelope: Envelope) -> bool:
        """Takes an envelope that only one side may send. False means that it is not allowed."""

    @abstractmethod
    def _on_inline(self, stream: int, envelope: Envelope, table: Table, data: memoryview) -> None:
        """Takes a call or a result, and the buffers of its tensors."""

    @abstractmethod
    def _on_tensors(self, stream: int, tensors: dict[str, Incoming]) -> None:
        """Takes a stream's tensors, once the last has come."""

    @abstractmethod
    def _is_dropped(self, stream: int) -> bool:
        """Whether an error has closed the stream, so that frames may still be in flight on it."""

    @abstractmethod
    def _on_stream_closed(self, stream: int, error: HurrayError) -> None:
        """Learns that an error from either end has closed the stream."""

    @abstractmethod
    def _on_failure(self, failure: OSError) -> None:
        """Learns that the connection has ended."""
