"""The server's end of the protocol."""

import enum
import sys
from collections.abc import Callable

from ..errors import HurrayError, busy, refusal
from . import descriptors, envelopes, failures, handles, limits, messages
from .buffers import Incoming, Memory
from .envelopes import Envelope
from .inbound import InboundTransfer, check_count, check_name
from .inline import InlineTensors, Table
from .outbound import Item
from .session import Session

_REMEMBERED_ERRORS = 4 * limits.MAX_OPEN_STREAMS


class Verb(enum.Enum):
    PUT = "put"
    FETCH = "fetch"
    CALL = envelopes.CALL
    LIST = envelopes.LIST
    DELETE = envelopes.DELETE
    WAIT = envelopes.WAIT
    PUT_ALL = envelopes.PUT_ALL
    FETCH_ALL = envelopes.FETCH_ALL
    REPLACE_ALL = envelopes.REPLACE_ALL
    FETCH_NEWER = envelopes.FETCH_NEWER
    LIST_HOLDERS = envelopes.LIST_HOLDERS


_VERBS = {verb.value: verb for verb in Verb}
_CALL = Verb.CALL


class Request:
    """What a client has asked for. It becomes an event once its last tensor has come, and again,
    with `is_cancelled` set, if its stream is closed before it is answered.

    `name` is the key, the prefix or the method. The application fills in `deadline`,
    `arrived_nanos`, `charge` and `on_cancel`.
    """

    alignment = 64
    # A call that came as one message has these in place of `tensors`.
    inline: InlineTensors | None = None
    deadline: float | None = None
    arrived_nanos = 0
    charge: object = None
    is_complete = is_cancelled = False
    on_cancel: Callable[[], object] | None = None

    def __init__(self, stream: int, verb: Verb, name: str, envelope: Envelope) -> None:
        self.stream, self.verb, self.name, self.envelope = stream, verb, name, envelope
        self.device = envelope.device_tag
        self.tensors: dict[str, Incoming] = {}

    def header_bytes(self) -> int:
        """Returns about how much memory it holds, apart from its buffers."""
        if arrived := self.inline:
            size = arrived[0].descriptor_bytes
        else:
            size = sum(len(tensor.descriptor.encoded) for tensor in self.tensors.values())
        for key, value in self.envelope.metadata.items():
            size += sys.getsizeof(key) + sys.getsizeof(value)
        return size

    def drop_tensors(self) -> None:
        self.tensors, self.inline = {}, None


class ServerSession(Session[Request]):
    def __init__(self, memory: Memory) -> None:
        super().__init__(memory)
        self._requests: dict[int, Request] = {}
        # The streams that errors have closed, oldest first. True marks that of a composite.
        self._dropped: dict[int, bool] = {}
        self.sends_failures = False

    @property
    def wants_input(self) -> bool:
        return len(self.outbox.ready) < limits.MAX_QUEUED_ANSWER_BYTES

    @property
    def is_idle(self) -> bool:
        return not self._requests and not self.outbox.turns

    def answer(self, request: Request, items: list[Item]) -> None:
        """Sends the answer to a request, unless it has been cancelled."""
        if self._requests.get(request.stream) is request:
            del self._requests[request.stream]
            request.on_cancel = None
            self._start_stream(request.stream, items)

    def encode_error(self, error: HurrayError) -> tuple[int, bytes]:
        encode = failures.encode_failure if self.sends_failures else failures.encode_error
        return encode(error, self.peer.max_payload)

    def expire(self, now: float) -> float | None:
        for request in list(self._requests.values()):
            if request.deadline is not None and request.deadline <= now:
                seconds = request.envelope.timeout_micros / 1e6
                text = f"there was no answer within {seconds:g} s"
                self.refuse(request.stream, refusal("DEADLINE_EXCEEDED", text))
        deadlines = [request.deadline for request in self._requests.values()]
        return min((deadline for deadline in deadlines if deadline is not None), default=None)

    def drain(self) -> None:
        """Takes no more requests, and ends those that only wait for a key or a version."""
        self.is_draining = True
        for request in list(self._requests.values()):
            if request.verb in (Verb.WAIT, Verb.FETCH_NEWER):
                self.refuse(request.stream, _closing())

    def _on_hello(self, kind: int, stream: int, payload: bytes) -> None:
        if kind != messages.CLIENT_HELLO:
            raise refusal("UNEXPECTED_MESSAGE", f"the client began with message type {kind:#x}")
        self.peer = messages.decode_hello(payload, from_server=False)
        self.is_greeted = True
        self.outbox.send(
            messages.SERVER_HELLO, stream, messages.encode_hello(self._memory.gpu.is_usable())
        )

    def _on_role_message(self, kind: int, stream: int, payload: bytes) -> bool:
        if kind == messages.PUT:
            if not self._dropped.get(stream):
                self._on_put(stream, *messages.decode_put(payload))
        elif kind == messages.REQUEST:
            key, device, alignment = messages.decode_request(payload)
            request = self._open(stream, Verb.FETCH, key, Envelope())
            request.device, request.alignment = device, alignment
            self._on_tensors(stream, {})
        else:
            return False
        return True

    def _on_put(self, stream: int, key: str, encoded: bytes, total: int) -> None:
        try:
            self._open(stream, Verb.PUT, key, Envelope())
            self._inbound[stream] = transfer = InboundTransfer(1, key)
            self._describe(transfer, encoded, total)
        except HurrayError:
            # The members of a refused head follow as puts, and must not be taken for tensors.
            self._dropped[stream] = descriptors.is_composite_head(encoded)
            raise

    def _on_role_envelope(self, stream: int, envelope: Envelope) -> bool:
        if envelope.wants_failures:
            self.sends_failures = True
        if envelope.kind == envelopes.ATTACH and not self._memory.is_attached:
            self._memory.attach(envelope.token)
            self.outbox.send(
                messages.ENVELOPE, stream, envelopes.attach() + self._memory.gpu.offer()
            )
            self._memory.gpu.agree(envelope)
            return True
        verb = _VERBS.get(envelope.kind)
        if verb is None:
            return False
        self._open(stream, verb, envelope.name, envelope)
        count, is_call = 0, envelope.kind == envelopes.CALL
        if is_call:
            self.peer_wants_inline |= bool(envelope.wants_inline)
            check_name(envelope.name)
            check_count(count := envelope.count, limits.MAX_CALL_TENSORS)
        elif verb in (Verb.PUT_ALL, Verb.REPLACE_ALL):
            check_count(count := envelope.count, limits.MAX_GROUP_TENSORS)
        elif verb in (Verb.FETCH_ALL, Verb.FETCH_NEWER):
            handles.check_tag("DEVICE_TAG", envelope.device_tag, range(len(handles.DEVICES)))
        if count:
            self._inbound[stream] = InboundTransfer(count, None, is_call)
        else:
            self._on_tensors(stream, {})
        return True

    def _on_inline(self, stream: int, envelope: Envelope, table: Table, data: memoryview) -> None:
        if envelope.kind != envelopes.CALL:
            raise refusal("UNEXPECTED_MESSAGE", "a result is not allowed here")
        if envelope.wants_failures:
            self.sends_failures = True
        if envelope.wants_inline:
            self.peer_wants_inline = True
        request = self._open(stream, _CALL, envelope.name, envelope)
        request.inline = table, *self._memory.copy_in(data, table.largest)
        request.is_complete = True
        self.events.append(request)

    def _open(self, stream: int, verb: Verb, name: str, envelope: Envelope) -> Request:
        if stream == 0:
            raise refusal("STREAM_ID_RESERVED", "a transfer uses stream 0")
        requests, turns = self._requests, self.outbox.turns
        if stream in requests or (turns and self.outbox.is_sending(stream)):
            raise refusal("UNEXPECTED_MESSAGE", f"stream {stream} is in use")
        if self.is_draining:
            raise _closing()
        if len(requests) + len(turns) >= limits.MAX_OPEN_STREAMS:
            raise busy(f"{limits.MAX_OPEN_STREAMS} streams are open already")
        if self._dropped:
            self._dropped.pop(stream, None)
        requests[stream] = request = Request(stream, verb, name, envelope)
        return request

    def _on_tensors(self, stream: int, tensors: dict[str, Incoming]) -> None:
        request = self._requests[stream]
        request.tensors, request.is_complete = tensors, True
        self.events.append(request)

    def _is_dropped(self, stream: int) -> bool:
        return stream in self._dropped

    def _on_stream_closed(self, stream: int, error: HurrayError) -> None:
        self._dropped.setdefault(stream, False)
        if len(self._dropped) > _REMEMBERED_ERRORS:
            del self._dropped[next(iter(self._dropped))]
        if request := self._requests.pop(stream, None):
            self._cancel(request)

    def _on_failure(self, failure: OSError) -> None:
        while self._requests:
            self._cancel(self._requests.popitem()[1])

    def _cancel(self, request: Request) -> None:
        request.is_cancelled = True
        request.drop_tensors()
        if request.is_complete:
            self.events.append(request)


def _closing() -> HurrayError:
    return refusal("CONNECTION_CLOSING", "the server is closing")
