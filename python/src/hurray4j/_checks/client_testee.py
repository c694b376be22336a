"""The client's part of the conformance testee.

It works below the arrays, since the runner compares descriptors and whole buffers.
"""

from typing import Any

from .._protocol import descriptors, envelopes, limits, messages, outbound
from .._protocol.buffers import Incoming, Outgoing
from .._protocol.client_session import Answer, Operation
from .._protocol.messages import Hello
from ..client import Client
from ..errors import refusal

Json = dict[str, Any]

OPERATIONS = "fetch", "put", "call", "put_all", "fetch_all", "list", "wait", "delete"


def carry_out(request: Json) -> Json:
    """Returns the fields of the answer, or raises why the operation failed."""
    name = request["op"]
    # What the package cannot represent is refused before it connects.
    sent = {tensor["name"]: _outgoing(tensor["hex"]) for tensor in request.get("inputs", ())}
    if name == "put":
        sent[request["key"]] = _outgoing(request["hex"])
    with Client(request["address"]) as client:
        if name == "list":
            return {"keys": client.keys(request["prefix"])}
        if name == "delete":
            if not client.delete(request["key"]):
                raise refusal("UNKNOWN_TENSOR", "the key was not there")
            return {}
        operation = _operation(request, sent, client._link.session.peer)
        client._link.run(operation, None)
    if operation.error is not None:
        raise operation.error
    received = [{"name": key, "tensors": [_fields(t)]} for key, t in operation.tensors.items()]
    if name == "fetch":
        return {"tensors": received[0]["tensors"]}
    metadata = operation.result.metadata if operation.result else {}
    return {"outputs": received, "metadata": list(metadata.items())}


def _operation(request: Json, sent: dict[str, Outgoing], peer: Hello) -> Operation:
    name, key = request["op"], request.get("key", "")
    if name == "put":
        return Operation(outbound.put(peer, key, sent[key]), Answer.ACK)
    if name == "fetch":
        return Operation([(messages.REQUEST, messages.encode_request(key))], Answer.TENSOR, key)
    kind, subject, most = {
        "call": (envelopes.CALL, request.get("method", ""), limits.MAX_CALL_TENSORS),
        "put_all": (envelopes.PUT_ALL, "", 0),
        "fetch_all": (envelopes.FETCH_ALL, request.get("prefix", ""), limits.MAX_GROUP_TENSORS),
        "wait": (envelopes.WAIT, key, 0),
    }[name]
    envelope = envelopes.encode(kind, subject, len(sent), dict(request.get("metadata", ())))
    if name == "call":
        envelope += envelopes.WANTS_FAILURES
    return Operation(outbound.group(peer, envelope, sent), Answer.RESULT, max_tensors=most)


def _outgoing(text: str) -> Outgoing:
    stream = bytes.fromhex(text)
    descriptor = descriptors.decode(stream)
    return Outgoing(descriptor, memoryview(stream)[len(descriptor.encoded) :])


def _fields(tensor: Incoming) -> Json:
    return {
        "type_tag": tensor.descriptor.element.tag,
        "layout_tag": tensor.descriptor.layout,
        "shape": list(map(str, tensor.descriptor.shape)),
        "data": [tensor.buffer.tobytes().hex()],
    }
