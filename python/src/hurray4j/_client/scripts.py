"""What each method of a client sends, and makes of the answers.

A script is a generator. It yields a step, is resumed once that step's operation is done, and
returns the method's result. Client runs scripts by blocking, and AsyncClient by awaiting.
"""

import math
import operator
import re
import time
from collections.abc import Generator, Mapping
from typing import Any, NamedTuple, TypeVar

from .._marshal import calls
from .._marshal.packing import check_mapping, check_text, pack, pack_all
from .._marshal.unpacking import take_inline, take_received
from .._protocol import descriptors, element_types, envelopes, handles, limits, messages, outbound
from .._protocol.client_session import Answer, Operation
from .._protocol.inbound import check_count, check_name
from ..entry import Entry
from ..errors import NUMBERS, HurrayError, refusal
from ..tensor import NamedTensors, Tensor
from .link import Link, checked_seconds

# The server's own answer to a wait that has run out is given this long to arrive.
_WAIT_GRACE_SECONDS = 1.0
_LATER_OFFERS = envelopes.WANTS_FAILURES + envelopes.WANTS_INLINE
# How a Java server and a Python one refuse an operation that is newer than they are.
_UNKNOWN_KIND = re.compile(
    r"MESSAGE_MALFORMED: .*no envelope has kind |UNEXPECTED_MESSAGE: an envelope of kind 1[3-5] "
)


class Step(NamedTuple):
    operation: Operation
    timeout: float | None = None
    may_idle: bool = False


_Result = TypeVar("_Result")
Script = Generator[Step, None, _Result]


class Scripts:
    """If `caller_waits`, the arrays of an operation cannot change before it is done."""

    def __init__(self, link: Link, caller_waits: bool) -> None:
        self.link, self._memory, self._caller_waits = link, link.memory, caller_waits
        self._peer = link.session.peer
        self._offers = envelopes.WANTS_FAILURES

    def put(self, key: str, tensor: Any, timeout: float | None) -> Script[None]:
        deadline = self._begin(timeout, key=key)
        items = outbound.put(self._peer, key, pack(self._memory, tensor, self._caller_waits))
        yield from _perform(Operation(items, Answer.ACK, changes_store=True), deadline)

    def put_all(
        self, tensors: Mapping[str, Any], timeout: float | None, replace: str | None
    ) -> Script[None]:
        deadline = self._begin(timeout, prefix="" if replace is None else replace)
        check_mapping(tensors)
        check_count(len(tensors), limits.MAX_GROUP_TENSORS)
        kind = envelopes.PUT_ALL if replace is None else envelopes.REPLACE_ALL
        envelope = envelopes.encode(kind, replace or "", len(tensors))
        items = outbound.group(
            self._peer, envelope, pack_all(self._memory, tensors, self._caller_waits)
        )
        yield from _perform(Operation(items, Answer.RESULT, changes_store=True), deadline)

    def call(
        self,
        method: str,
        inputs: Mapping[str, Any],
        metadata: Mapping[str, str] | None,
        timeout: float | None,
    ) -> Script[NamedTensors[Tensor]]:
        operation = self.begin_call(method, inputs, metadata, timeout)
        yield Step(operation, checked_seconds("timeout", timeout))
        return self.end_call(operation)

    def begin_call(
        self,
        method: str,
        inputs: Mapping[str, Any],
        metadata: Mapping[str, str] | None,
        timeout: float | None,
    ) -> Operation:
        """With `end_call`, this lets Client make a call without the cost of a generator."""
        self.link.check_open()
        check_text("the method", method)
        check_name(method)
        seconds = timeout and checked_seconds("timeout", timeout)
        micros = 0 if seconds is None else max(1, round(seconds * 1e6))
        if metadata is None and isinstance(inputs, NamedTensors):
            metadata = inputs.metadata
        count = calls.check_tensors(inputs)
        envelope = envelopes.encode(envelopes.CALL, method, count, metadata, micros)
        envelope += self._offers
        items = calls.pack(self.link.session, self._memory, envelope, inputs, self._caller_waits)
        # Only a repeated call gains from being inline.
        self._offers = _LATER_OFFERS
        operation = Operation(items, Answer.RESULT, "", limits.MAX_CALL_TENSORS)
        operation.is_call = True
        return operation

    def end_call(self, operation: Operation) -> NamedTensors[Tensor]:
        metadata = _result_of(operation).metadata
        arrived, operation.inline = operation.inline, None
        tensors = take_received(operation.tensors) if arrived is None else take_inline(arrived)
        return NamedTensors(tensors, metadata)

    def fetch(
        self, key: str, wait: float | None, timeout: float | None, device: object
    ) -> Script[Tensor]:
        deadline = self._begin(timeout, key=key)
        waits = bool(wait)
        wait_deadline = _deadline("wait", wait)
        while True:
            request = outbound.message(
                self._peer, messages.REQUEST, messages.encode_request(key, _tag_of(device))
            )
            operation = Operation([request], Answer.TENSOR, key=key)
            try:
                yield from _perform(operation, deadline)
                return take_received(operation.tensors)[key]
            except HurrayError as error:
                if not waits or error.number != NUMBERS["UNKNOWN_TENSOR"]:
                    raise
            # The key may be deleted again before the next request arrives.
            micros = _micros_until(wait_deadline)
            waiting = self._envelope(envelopes.WAIT, key, timeout_micros=micros)
            last = min(deadline, wait_deadline + _WAIT_GRACE_SECONDS)
            yield from _perform(waiting, last, may_idle=True)

    def fetch_all(
        self,
        prefix: str,
        timeout: float | None,
        device: object,
        newer_than: int | None,
        wait: float | None,
    ) -> Script[NamedTensors[Tensor]]:
        deadline = self._begin(timeout, prefix=prefix)
        tag, wait_deadline = _tag_of(device), _deadline("wait", wait or 0)
        if newer_than is not None and not 0 <= operator.index(newer_than) < 1 << 64:
            raise ValueError(f"newer_than is {newer_than}, which is not a version")
        version = newer_than
        while True:
            if version is None:
                envelope = envelopes.fetch_all(prefix, tag)
            else:
                envelope = envelopes.fetch_newer(prefix, tag, version, _micros_until(wait_deadline))
            operation = Operation(outbound.group(self._peer, envelope, {}), Answer.RESULT)
            operation.max_tensors = limits.MAX_GROUP_TENSORS
            # The server times the wait, so that it does not cut a long transfer short.
            result = yield from _perform(operation, deadline, version is not None and bool(wait))
            version = result.version
            if operation.tensors or newer_than is not None or not wait:
                tensors = NamedTensors(take_received(operation.tensors))
                tensors.version = version
                return tensors

    def entries(self, prefix: str, timeout: float | None) -> Script[list[Entry]]:
        deadline = self._begin(timeout, prefix=prefix)
        entries: list[Entry] = []
        more = True
        while more:
            after = entries[-1].key if entries else None
            listing = self._envelope(envelopes.LIST, prefix, after=after)
            result = yield from _perform(listing, deadline)
            page, more = envelopes.decode_listing(result.listing)
            if more and (not page or (after is not None and page[-1].key <= after)):
                raise refusal("MESSAGE_MALFORMED", "a listing has more keys, and does not advance")
            entries += map(_entry, page)
        return entries

    def delete(self, key: str, timeout: float | None) -> Script[bool]:
        deadline = self._begin(timeout, key=key)
        operation = self._envelope(envelopes.DELETE, key)
        operation.changes_store = True
        try:
            yield from _perform(operation, deadline)
        except HurrayError as error:
            if error.number != NUMBERS["UNKNOWN_TENSOR"]:
                raise
            return False
        return True

    def _begin(self, timeout: float | None, **texts: str) -> float:
        """Checks what every method has in common, and returns the deadline."""
        self.link.check_open()
        for name, value in texts.items():
            check_text(f"the {name}", value)
        return _deadline("timeout", timeout)

    def _envelope(self, kind: int, name: str, **fields: Any) -> Operation:
        envelope = envelopes.encode(kind, name, **fields)
        return Operation(outbound.group(self._peer, envelope, {}), Answer.RESULT)


def _perform(
    operation: Operation, deadline: float, may_idle: bool = False
) -> Script[envelopes.Envelope]:
    timeout = None if deadline == math.inf else max(0.0, deadline - time.monotonic())
    yield Step(operation, timeout, may_idle)
    if isinstance(operation.error, HurrayError) and _UNKNOWN_KIND.match(str(operation.error)):
        text = f"the server is too old for this operation; it said {operation.error}"
        operation.error = refusal("OPERATION_UNSUPPORTED", text)
    return _result_of(operation)


def _result_of(operation: Operation) -> envelopes.Envelope:
    try:
        if operation.error is not None:
            raise operation.error
    finally:
        # The traceback refers to the operation, and a cycle would delay the release of arrays.
        operation.error = None
    return operation.result or envelopes.Envelope()


def _tag_of(device: object) -> int:
    """A tensor stays on the GPU that it is on, so a fetch names none."""
    if str(device) not in ("cpu", "cuda"):
        raise ValueError(f"the device is {str(device)!r}; it must be cpu or cuda")
    return handles.DEVICES.index(str(device))


def _deadline(name: str, seconds: float | None) -> float:
    seconds = checked_seconds(name, seconds)
    return math.inf if seconds is None else time.monotonic() + seconds


def _micros_until(deadline: float) -> int:
    return 0 if deadline == math.inf else max(1, round((deadline - time.monotonic()) * 1e6))


def _entry(listed: envelopes.ListedTensor) -> Entry:
    header = descriptors.decode_header(listed.descriptor)
    element = element_types.BY_TAG.get(header.type_tag)
    dtype = element.name if element else f"private(0x{header.type_tag:02X})"
    return Entry(listed.key, dtype, header.shape, listed.byte_size)
