"""The client's end of the protocol."""

import copy
import enum
from collections import deque
from collections.abc import Callable

from ..errors import DeadlineExceededError, HurrayError, refusal
from . import envelopes, failures, messages
from .buffers import Incoming, Memory
from .envelopes import Envelope
from .inbound import InboundTransfer, check_count
from .inline import InlineTensors, Table
from .limits import MAX_OPEN_STREAMS
from .messages import CONTROL_STREAM
from .outbound import Item
from .session import Session

_LAST_STREAM = (1 << 32) - 1


class Answer(enum.Enum):
    """What a server answers with, unless it refuses."""

    HELLO = enum.auto()
    ATTACH = enum.auto()
    ACK = enum.auto()
    TENSOR = enum.auto()
    RESULT = enum.auto()


_HANDSHAKE = Answer.HELLO, Answer.ATTACH


class Operation:
    """One exchange on one stream. It becomes an event once it has its answer or its `error`.

    `key` names the tensor of a fetch, and `max_tensors` bounds those of a result. An operation
    that `changes_store` is allowed to finish when the client closes.
    """

    def __init__(
        self,
        items: list[Item],
        answer: Answer,
        key: str = "",
        max_tensors: int = 0,
        changes_store: bool = False,
    ) -> None:
        self.items, self.answer, self.key = items, answer, key
        self.max_tensors, self.changes_store = max_tensors, changes_store
        self.stream = 0
        self.is_call = self.has_timeout = self.is_done = False
        self.on_done: Callable[[], object] | None = None
        self.result: Envelope | None = None
        self.tensors: dict[str, Incoming] = {}
        # A result that came as one message has these in place of `tensors`.
        self.inline: InlineTensors | None = None
        self.error: Exception | None = None


def hello(has_gpu: bool) -> Operation:
    return Operation([(messages.CLIENT_HELLO, messages.encode_hello(has_gpu))], Answer.HELLO)


def attach(token: bytes, gpu_fields: bytes) -> Operation:
    return Operation([(messages.ENVELOPE, envelopes.attach(token) + gpu_fields)], Answer.ATTACH)


class ClientSession(Session[Operation]):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._open: dict[int, Operation] = {}
        self._backlog: deque[Operation] = deque()
        self._last_stream = _LAST_STREAM

    @property
    def awaits_answer(self) -> bool:
        return bool(self._open)

    @property
    def is_idle(self) -> bool:
        return not self._open

    def start(self, operation: Operation) -> None:
        """Sends an operation, or queues it while the server has as many open as it takes."""
        if self.failure is not None or self.is_draining:
            self._finish(operation, self.closed_error())
        elif len(self._open) < MAX_OPEN_STREAMS:
            self._send(operation)
        else:
            self._backlog.append(operation)

    def cancel(self, operation: Operation, error: Exception) -> None:
        """Ends an operation with `error`, unless it is done already."""
        if operation.is_done:
            return
        if operation.stream:
            self._finish(self._open.pop(operation.stream), error)
            if isinstance(error, DeadlineExceededError):
                notice = refusal("DEADLINE_EXCEEDED", "the client's timeout has passed")
            else:
                notice = refusal("TRANSFER_CANCELLED", "the client gave it up")
            self.refuse(operation.stream, notice)
        else:
            if operation in self._backlog:
                self._backlog.remove(operation)
            self._finish(operation, error)

    def drain(self) -> None:
        """Takes no more operations, and cancels those that do not change a store."""
        self.is_draining = True
        for operation in [*self._backlog, *self._open.values()]:
            if not operation.changes_store:
                self.cancel(operation, self.closed_error())

    def on_stall(self, error: HurrayError) -> None:
        """An operation's own timeout governs it, so the connection stays while one has any."""
        operations = [*self._backlog, *self._open.values()]
        if not any(operation.has_timeout for operation in operations):
            self.abort(error)
            return
        for operation in operations:
            if not operation.has_timeout:
                self.cancel(operation, copy.copy(error))

    def closed_error(self) -> OSError:
        if self.failure is None or self.is_draining:
            return ConnectionError("the client is closed")
        return copy.copy(self.failure)

    def progress_of(self, operation: Operation) -> int:
        """Returns a number that changes while the operation's tensors are moving."""
        transfer = self._inbound.get(operation.stream)
        return transfer.progress if transfer else self.outbox.progress_of(operation.stream)

    def _send(self, operation: Operation) -> None:
        stream = CONTROL_STREAM
        if operation.answer not in _HANDSHAKE:
            stream = self._last_stream % _LAST_STREAM + 1
            while stream == CONTROL_STREAM or stream in self._open:
                stream = stream % _LAST_STREAM + 1
            self._last_stream = stream
        operation.stream = stream
        self._open[stream] = operation
        items, operation.items = operation.items, []
        self._start_stream(stream, items)

    def _finish(self, operation: Operation, error: Exception | None = None) -> None:
        operation.error, operation.items = error, []
        operation.is_done = True
        self.events.append(operation)

    def _settle(self, stream: int, error: HurrayError | None = None) -> None:
        if operation := self._open.pop(stream, None):
            self._finish(operation, error)
        while self._backlog and len(self._open) < MAX_OPEN_STREAMS:
            self._send(self._backlog.popleft())

    def _answered(self, stream: int, answer: Answer) -> Operation | None:
        """Returns the operation that awaits this answer, or None if it has been cancelled."""
        operation = self._open.get(stream)
        if operation is not None and (
            operation.answer is not answer
            or operation.result is not None
            or self.outbox.is_sending(stream)
        ):
            raise refusal("UNEXPECTED_MESSAGE", f"the answer {answer.name} is not due")
        return operation

    def _on_hello(self, kind: int, stream: int, payload: bytes) -> None:
        if kind != messages.SERVER_HELLO:
            raise refusal("UNEXPECTED_MESSAGE", f"the server began with message type {kind:#x}")
        self.peer = messages.decode_hello(payload, from_server=True)
        self.is_greeted = True
        self._settle(CONTROL_STREAM)

    def _on_role_message(self, kind: int, stream: int, payload: bytes) -> bool:
        if kind == messages.ACK and self._answered(stream, Answer.ACK):
            if payload:
                raise refusal("MESSAGE_MALFORMED", "an acknowledgement has a payload")
            self._settle(stream)
        return kind == messages.ACK

    def _on_role_envelope(self, stream: int, envelope: Envelope) -> bool:
        if envelope.kind == envelopes.ATTACH:
            if self._answered(stream, Answer.ATTACH):
                self._memory.gpu.agree(envelope)
                self._settle(stream)
        elif envelope.kind == envelopes.FAILURE:
            self._on_error(stream, failures.decode_failure(envelope.failure))
        elif envelope.kind != envelopes.RESULT:
            return False
        elif operation := self._answered(stream, Answer.RESULT):
            check_count(envelope.count, operation.max_tensors)
            operation.result = envelope
            self.peer_wants_inline |= bool(envelope.wants_inline)
            if envelope.count:
                self._inbound[stream] = InboundTransfer(envelope.count)
            else:
                self._settle(stream)
        return True

    def _on_inline(self, stream: int, envelope: Envelope, table: Table, data: memoryview) -> None:
        if envelope.kind != envelopes.RESULT:
            raise refusal("UNEXPECTED_MESSAGE", "a call is not allowed here")
        if operation := self._answered(stream, Answer.RESULT):
            if not operation.is_call:
                raise refusal("UNEXPECTED_MESSAGE", "only the result of a call may be inline")
            if envelope.wants_inline:
                self.peer_wants_inline = True
            operation.inline = table, *self._memory.copy_in(data, table.largest)
            operation.result = envelope
            self._settle(stream)

    def _transfer(self, stream: int, arrival: str) -> InboundTransfer | None:
        if stream not in self._inbound:
            operation = self._open.get(stream)
            if operation is not None and operation.answer is Answer.TENSOR:
                self._inbound[stream] = InboundTransfer(1, operation.key)
        return super()._transfer(stream, arrival)

    def _on_tensors(self, stream: int, tensors: dict[str, Incoming]) -> None:
        self._open[stream].tensors = tensors
        self._settle(stream)

    def _is_dropped(self, stream: int) -> bool:
        return self.is_greeted and stream not in self._open

    def _on_stream_closed(self, stream: int, error: HurrayError) -> None:
        self._settle(stream, error)

    def _on_failure(self, failure: OSError) -> None:
        for operation in [*self._open.values(), *self._backlog]:
            self._finish(operation, copy.copy(failure))
        self._open.clear()
        self._backlog.clear()
