"""Carries out puts, fetches and the store's operations, in the order in which they arrive."""

from .._marshal.packing import place
from .._protocol import envelopes, handles, messages, outbound
from .._protocol.buffers import Incoming, Outgoing
from .._protocol.descriptors import PAGE_ALIGNMENT
from .._protocol.limits import MAX_LISTED_KEYS
from .._protocol.outbound import EMPTY_RESULT
from .._protocol.server_session import Verb
from ..errors import HurrayError, quote, refusal
from ..store import Store
from .exchange import Exchange

_MAX_ALIGNMENT = 2 << 20
# The most that the fields of a listing's result take, beside its entries.
_LISTING_OVERHEAD_BYTES = 40


def carry_out(store: Store | None, exchange: Exchange) -> None:
    """Answers the request, now or when what it awaits appears; or raises why it is refused."""
    request, verb = exchange.request, exchange.request.verb
    if request.device != handles.CPU:
        device = handles.tag_name(handles.DEVICES, request.device)
        raise refusal(
            "DEVICE_UNAVAILABLE", f"{device} is asked for; this server's store has only cpu"
        )
    if any(tensor.descriptor.handle.device != handles.CPU for tensor in request.tensors.values()):
        raise refusal("TENSOR_REFUSED", "this server's store keeps only tensors on the cpu")
    if store is None:
        raise _no_store(verb)
    if verb is Verb.PUT or verb is Verb.PUT_ALL:
        store._update(request.tensors)
        request.tensors.clear()
        exchange.answer([(messages.ACK, b"") if verb is Verb.PUT else EMPTY_RESULT])
    elif verb is Verb.REPLACE_ALL:
        result = envelopes.replace_result(store._update(request.tensors, request.name))
        request.tensors.clear()
        exchange.answer(outbound.group(exchange.hello, result, {}))
    elif verb is Verb.FETCH:
        tensor = _outgoing(exchange, store._get(request.name))
        exchange.answer(outbound.reply(exchange.hello, tensor))
    elif verb is Verb.FETCH_ALL:
        _answer_all(store, exchange)
    elif verb is Verb.LIST:
        exchange.answer(outbound.group(exchange.hello, _listing(store, exchange), {}))
    elif verb is Verb.DELETE:
        if not store.delete(request.name):
            raise refusal("UNKNOWN_TENSOR", f"there is no tensor {quote(request.name)}")
        exchange.answer([EMPTY_RESULT])
    elif verb is Verb.LIST_HOLDERS:
        exchange.answer([EMPTY_RESULT])  # A client gets copies, so it holds nothing of the store's.
    else:
        _wait(store, exchange)


def _answer_all(store: Store, exchange: Exchange) -> None:
    found, version = store._snapshot(exchange.request.name)
    tensors = {key: _outgoing(exchange, tensor) for key, tensor in found.items()}
    result = envelopes.fetch_result(len(tensors), version)
    exchange.answer(outbound.group(exchange.hello, result, tensors))


def _no_store(verb: Verb) -> HurrayError:
    codes = {Verb.PUT: "TENSOR_REFUSED", Verb.FETCH: "UNKNOWN_TENSOR"}
    return refusal(codes.get(verb, "OPERATION_UNSUPPORTED"), "this server has no store")


def _outgoing(exchange: Exchange, stored: Incoming) -> Outgoing:
    alignment = max(exchange.request.alignment, PAGE_ALIGNMENT)
    if alignment > _MAX_ALIGNMENT:
        text = f"an alignment of {alignment} is asked for; the most is {_MAX_ALIGNMENT}"
        raise refusal("DEVICE_UNAVAILABLE", text)
    # The pool aligns to pages. The receiver of data frames gives them whatever alignment it needs.
    memory = exchange.connection.memory if alignment == PAGE_ALIGNMENT else None
    descriptor = stored.descriptor.aligned_to(alignment)
    return place(memory, descriptor, stored.buffer, stored.buffer.dtype, stays_unchanged=True)


def _listing(store: Store, exchange: Exchange) -> bytes:
    asked = exchange.request.envelope
    count = min(asked.count or MAX_LISTED_KEYS, MAX_LISTED_KEYS)
    found = store._select(asked.name, asked.after, count + 1)
    room = exchange.hello.max_payload - _LISTING_OVERHEAD_BYTES
    entries: list[bytes] = []
    for key, tensor in found.items():
        listed = envelopes.ListedTensor(key, tensor.descriptor.encoded, tensor.buffer.size)
        entry = envelopes.listing_entry(listed)
        room -= len(entry)
        if len(entries) == count or (entries and room < 0):
            break
        entries.append(entry)
    more = len(entries) < len(found)
    return envelopes.listing_result(entries, more, store.used_bytes, store.max_bytes)


def _wait(store: Store, exchange: Exchange) -> None:
    request = exchange.request

    # It may run on the thread that changes the store, which this client's refusal must not reach.
    def answer() -> None:
        try:
            if request.verb is Verb.WAIT:
                exchange.answer([EMPTY_RESULT])
            else:
                _answer_all(store, exchange)
        except HurrayError as error:
            exchange.decline(error)
        except ConnectionError:
            pass  # The client has just left.

    request.on_cancel = lambda: store._stop_waiting(answer)
    if request.verb is Verb.WAIT:
        store._when_present(request.name, answer)
    else:
        store._when_newer(request.name, request.envelope.version, answer)
