"""The network protocol, from the server's side: the runner listens, and the testee connects.

A server that sends something invalid goes on as if it had not, so that a client that misses the
fault finishes its operation and is seen to have accepted it.
"""

from typing import Any

from messages import ACK, DATA, DESCRIPTOR, END, ERROR, PING, PONG, SERVER_HELLO, hello, message
from suite import Section, spell
from tensors import GROUP, PARTITION, along, buffer, but, head, laid, shard, tensor
from wire import U32, U64, Fields, contents, descriptor, numbers, sized, stream

KEY = "hurray-conformance/\u00e9"
TENSOR = tensor("uint8", [8])
MATRIX = tensor("float32", [3, 4])
LENGTH = "DATA_LENGTH_MISMATCH"
MALFORMED = "MESSAGE_MALFORMED"
UNEXPECTED = "UNEXPECTED_MESSAGE"
STRICT = "A message that a server must not send is refused"
JOINED = "Data offsets run over all of a tensor's buffers, joined with no padding"
ASKED = {"expect": "TENSOR_REQUEST", "key": KEY}
COMPLAINT = {"expect": "ERROR"}


def clients(s: Section) -> None:
    for group in (hellos, framing, fetches, bad_fetches, frames, composites):
        group(s)
    with s.given(optional="put"):
        puts(s)


def reply(message_type: int, payload: bytes = b"") -> Fields:
    """A message on the stream of the client's last message."""
    return {"reply": message(message_type, payload, 0).hex()}


def welcome(payload: bytes = hello()) -> list[Fields]:
    return [{"expect": "CLIENT_HELLO"}, reply(SERVER_HELLO, payload)]


def failure(number: int, text: str) -> Fields:
    return reply(ERROR, numbers(4, number) + sized(4, text.encode()))


def announce(fields: Fields, extra: int = 0, part: tuple[int, int] = (0, 1), **raw: Any) -> Fields:
    total = sum(handle["byte_size"] for handle in fields["buffers"]) + extra
    return reply(DESCRIPTOR, descriptor(fields, **raw).data + numbers(8, total) + numbers(4, *part))


def served(fields: Fields, frame: int = 64, **raw: Any) -> list[Fields]:
    joined = b"".join(contents(fields))
    starts = range(0, len(joined), frame)
    data = [reply(DATA, numbers(8, at) + joined[at : at + frame]) for at in starts]
    return [announce(fields, **raw), *data, reply(END)]


def parts(*tensors: Fields) -> list[Fields]:
    """What a client reports of the tensors that it received."""
    keys = ("type_tag", "layout_tag", "shape")
    return [spell({key: t[key] for key in keys} | {"data": contents(t)}) for t in tensors]


def uploaded(fields: Fields, expect: str) -> Fields:
    return {
        "expect": expect,
        "descriptor": descriptor(fields).data.hex(),
        "data": b"".join(contents(fields)).hex(),
    }


def drive(
    s: Section, name: str, op: str, given: Fields, steps: list[Fields], *codes: str, **result: Any
) -> None:
    verdict: Fields = {"codes": list(codes)} if codes else {"fields": result}
    s.add(name, {"kind": "client", "ops": [op], "arguments": given, **verdict, "steps": steps})


def fetch(s: Section, name: str, steps: list[Fields], *tensors: Fields) -> None:
    drive(s, name, "fetch", {"key": KEY}, steps, tensors=parts(*tensors))


def refuse(s: Section, name: str, answer: list[Fields], *codes: str) -> None:
    drive(s, name, "fetch", {"key": KEY}, [*welcome(), ASKED, *answer], *codes)


def hellos(s: Section) -> None:
    def greeted(name: str, payload: bytes, *codes: str) -> None:
        steps = [*welcome(payload), ASKED, *served(TENSOR)]
        drive(s, f"hello/{name}", "fetch", {"key": KEY}, steps, *codes, tensors=parts(TENSOR))

    s.clause = "interchange.md#layout-entry-encoding"
    greeted("private-layout", hello(layouts=[b"\xf0" + sized(2, b"\1\2\3"), 1]))
    s.clause = "interchange.md#server_hello-payload"
    greeted("no-class-list", hello()[:-3])
    greeted("largest-limit", hello(limit=U32))
    greeted("version-1", hello())
    steps = [welcome()[0], failure(1, "no"), {"close": True}]
    drive(s, "hello/refused", "fetch", {"key": KEY}, steps, "PROTOCOL_VERSION_MISMATCH")
    greeted("cut", hello()[:17], MALFORMED)
    with s.ruling(STRICT):
        for version in (0, U32):
            greeted(f"version-{version}", hello(version=version), "PROTOCOL_VERSION_MISMATCH")
        s.clause = "interchange.md#capability-flags"
        for name, flags in (("bit-4", 1 << 4), ("gpudirect-alone", 1 << 3)):
            greeted(f"capability-{name}", hello(flags=flags), "CAPABILITY_FLAGS_INVALID")
    with s.given(optional="RDMA and transcoding"):
        greeted("every-capability", hello(flags=0b1111))


def framing(s: Section) -> None:
    s.clause = "interchange.md#message-types"
    drive(s, "message/ping", "ping", {}, [*welcome(), {"expect": "PING"}, reply(PONG)])
    ping = [{"send": message(PING, b"", 1000).hex()}, {"expect": "PONG"}]
    whole = served(TENSOR, 4)
    with s.ruling("Messages of different streams may alternate"):
        fetch(s, "message/pinged", [*welcome(), ASKED, *ping, *served(TENSOR)], TENSOR)
        steps = [*welcome(), ASKED, *whole[:2], *ping, *whole[2:]]
        fetch(s, "message/pinged-within-a-tensor", steps, TENSOR)
    for tag in (0x00, 0x0E, 0xFF):
        refuse(s, f"message/type-{tag:02x}", [reply(tag), COMPLAINT], "UNKNOWN_MESSAGE_TYPE")
    s.clause = "interchange.md#message-framing"
    over = [whole[0], {"reply_zeros": DATA, "over_limit": 1}, COMPLAINT | {"numbers": [7]}]
    refuse(s, "message/over-the-limit", over, "MESSAGE_TOO_LARGE")


def fetches(s: Section) -> None:
    def answered(name: str, fields: Fields, frame: int = 64) -> None:
        fetch(s, f"fetch/{name}", [*welcome(), ASKED, *served(fields, frame)], fields)

    s.clause = "interchange.md#server-layout-selection"
    answered("column-major", laid(MATRIX, 0x02))
    answered("strided", laid(MATRIX, 0x03, strides=[1, 3]))
    s.clause = "interchange.md#ordering-invariant"
    answered("scalar", tensor("float64", []))
    answered("empty", tensor("float32", [3, 0, 5]))
    answered("matrix", MATRIX)
    answered("a-byte-a-frame", TENSOR, 1)
    s.clause = "element-types.md#float32-0x03"
    odd = numbers(4, 0x7FA00001, 0x80000000, 1)
    answered("nan-payload-and-subnormal", but(tensor("float32", [3]), data=[odd]))
    s.clause = "interchange.md#tensor_data-payload"
    with s.ruling(JOINED), s.given(optional="quantization"):
        answered("frames-straddle-buffers", along(tensor("int8", [2, 3]), 2, 8, 8), 5)
    answered("plain", TENSOR)


def bad_fetches(s: Section) -> None:
    s.clause = "interchange.md#error-payload"
    for number, code in ((2, "UNKNOWN_TENSOR"), (3, "LAYOUT_UNAVAILABLE")):
        refuse(s, f"fetch/refused-with-{number}", [failure(number, "no")], code)
    whole = served(TENSOR, 4)
    refuse(s, "fetch/refused-part-way", [*whole[:2], failure(2, "no")], "UNKNOWN_TENSOR")

    s.clause = "interchange.md#tensor_descriptor-payload"
    faults: list[tuple[str, dict[str, Any], str]] = [
        ("magic", dict(magic=b"HRRZ"), "BAD_MAGIC"),
        ("version-2", dict(version_major=2), "UNSUPPORTED_VERSION"),
        ("alignment-32", dict(alignment=32), "ALIGNMENT_BELOW_MINIMUM"),
        ("event-on-cpu", dict(sync_mode=1), "SYNC_MODE_ON_CPU"),
        ("peer-class-on-cpu", dict(memory_class=3), "MEMORY_CLASS_NOT_ON_DEVICE"),
        ("reserved-byte", dict(handle_reserved=1), "RESERVED_BYTE_SET"),
        ("buffer-too-small", dict(shape=[9]), "BUFFER_TOO_SMALL"),
    ]
    for name, raw, code in faults:
        refuse(s, f"fetch/{name}", served(TENSOR, **raw), code)
    on_gpu = but(TENSOR, buffers=[buffer(8, 4096, 1, 1)])
    codes = ("SYNC_MODE_NOT_ON_TRANSPORT", "DEVICE_UNAVAILABLE")
    refuse(s, "fetch/event-on-network", served(on_gpu), *codes)
    cut = reply(DESCRIPTOR, descriptor(TENSOR).data + bytes(15))
    refuse(s, "fetch/cut-shard-count", [cut, *whole[1:]], "SHARD_MISMATCH", MALFORMED)
    with s.ruling(STRICT):
        for part in ((1, 1), (0, 2)):
            name = "fetch/shard-%d-of-%d" % part
            refuse(s, name, served(TENSOR, part=part), "SHARD_MISMATCH")
        refuse(s, "fetch/ack-for-a-request", [reply(ACK), *whole], UNEXPECTED)
    s.clause = "metadata.md#extension-layouts-0xf00xfe"
    private = laid(TENSOR, 0xF0, extension_layout_id=7, extension_data=b"")
    refuse(s, "fetch/private-layout", served(private), "PRIVATE_NOT_AGREED", "LAYOUT_UNAVAILABLE")


def frames(s: Section) -> None:
    def sent(*spans: tuple[int, int], extra: int = 0) -> list[Fields]:
        chunks = [reply(DATA, numbers(8, offset) + b"\1" * length) for offset, length in spans]
        return [announce(TENSOR, extra), *chunks, reply(END)]

    s.clause = "interchange.md#tensor_data-payload"
    order = "DATA_OUT_OF_ORDER"
    ones = but(TENSOR, data=[b"\1" * 8])
    fetch(s, "data/two-frames", [*welcome(), ASKED, *sent((0, 4), (4, 4))], ones)
    with s.ruling(STRICT):
        refuse(s, "data/none", sent(), LENGTH)
        refuse(s, "data/a-byte-short", sent((0, 4), (4, 3)), LENGTH)
        refuse(s, "data/a-byte-long", sent((0, 4), (4, 5)), LENGTH)
        refuse(s, "data/total-too-small", sent((0, 7), extra=-1), LENGTH)
        refuse(s, "data/gap", sent((0, 3), (4, 4)), order, LENGTH)
        refuse(s, "data/overlap", sent((0, 4), (3, 4)), order, LENGTH)
        refuse(s, "data/offset-wraps", sent((0, 4), (U64 - 3, 4)), order, LENGTH)
        whole = sent((0, 8))
        refuse(s, "data/before-the-descriptor", [whole[1], *whole], UNEXPECTED)


def composites(s: Section) -> None:
    def each(*tensors: Fields) -> list[Fields]:
        return [step for part in tensors for step in served(part)]

    s.clause = "interchange.md#composite-tensor-streaming"
    top, bottom = (shard(tensor("float32", [2, 2]), [4, 2], [row, 0]) for row in (0, 2))
    for name, tensors in (
        ("group", [head(GROUP, 2), TENSOR, tensor("bool", [3, 8])]),
        ("partition", [head(PARTITION, 2), top, bottom]),
    ):
        fetch(s, f"composite/{name}", [*welcome(), ASKED, *each(*tensors)], *tensors)
    first = each(head(PARTITION, 2), top)
    refuse(s, "composite/overlap", first + each(top), "PARTITION_OVERLAP", "PARTITION_GAP")
    other = [*first, *each(but(bottom, type_tag=0x14)), COMPLAINT]
    refuse(s, "composite/other-type", other, "MEMBER_TYPE_MISMATCH")


def puts(s: Section) -> None:
    def put(name: str, fields: Fields, answer: Fields, *codes: str, limit: int = 65536) -> None:
        upload = uploaded(fields, "TENSOR_PUT") | {"key": KEY, "max_payload": limit}
        given = {"key": KEY, "hex": stream(fields).data.hex()}
        drive(
            s, f"put/{name}", "put", given, [*welcome(hello(limit=limit)), upload, answer], *codes
        )

    s.clause = "interchange.md#server_hello-payload"
    put("frames-within-our-limit", tensor("uint8", [1000]), reply(ACK), limit=128)
    s.clause = "interchange.md#tensor_put-flow"
    with s.ruling("A put with no data has no data frame"):
        put("empty", tensor("float32", [0, 4]), reply(ACK))
    with s.ruling(JOINED):
        put("three-buffers", along(tensor("int8", [2, 3]), 2, 8, 8), reply(ACK))
    put("scalar", tensor("float64", []), reply(ACK))
    put("matrix", MATRIX, reply(ACK))
    s.clause = "interchange.md#tensor_put_ack-payload"
    put("refused-with-5", MATRIX, failure(5, "no"), "DEVICE_UNAVAILABLE")
