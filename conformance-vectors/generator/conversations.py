"""The network protocol, from the client's side.

Each conversation has a connection of its own, and ends at its first error unless a ruling says
otherwise, since a server may close the connection after one.
"""

from typing import Any

from messages import ACK, CLIENT_HELLO, CONTROL, DATA, END, MAX_MESSAGE_SIZE, PING, PUT, REQUEST
from messages import SERVER_HELLO, TRANSFER, ack, data, download, error, greet, hello, key, offer
from messages import ping, put, request, send
from suite import Section
from tensors import GROUP, PARTITION, along, buffer, but, head, shard, tensor
from wire import U32, U64, Fields, numbers, sized

TENSOR = tensor("uint8", [8])
MALFORMED = "MESSAGE_MALFORMED"
UNEXPECTED = "UNEXPECTED_MESSAGE"
LENGTH = "DATA_LENGTH_MISMATCH"
HEXAGON = 6
PRIVATE_LAYOUT = b"\xf0" + sized(2, b"\1\2\3")
SECOND = TRANSFER + 1

# The specification often tells a client what to send, and not a server what to do otherwise.
STRICT = "A message that a client must not send is refused"
JOINED = "Data offsets run over all of a tensor's buffers, joined with no padding"
COMPOSITE = "A composite is put part by part on one stream, and each part is acknowledged"
REFUSED = error(or_close=True)
DECLINED = error(stream=TRANSFER)


def conversations(s: Section) -> None:
    for group in (hellos, framing, puts, bad_puts, frames, requests, composites):
        group(s)


def play(
    s: Section, name: str, steps: list[Fields], *codes: str, limit: int = MAX_MESSAGE_SIZE
) -> None:
    verdict = {"codes": list(codes)} if codes else {}
    puts_a_tensor = any(step.get("send", "").startswith(numbers(4, PUT).hex()) for step in steps)
    s.add(
        name,
        {
            **({"optional": "put"} if puts_a_tensor else {}),
            "kind": "conversation",
            "ops": ["play"],
            **verdict,
            "max_message_size": limit,
            "steps": steps,
        },
    )


def greeted(s: Section, name: str, steps: list[Fields], *codes: str) -> None:
    play(s, name, greet() + steps, *codes)


def hellos(s: Section) -> None:
    def refused(name: str, payload: bytes, code: str) -> None:
        play(s, f"hello/{name}", [send(CLIENT_HELLO, payload, CONTROL), REFUSED], code)

    s.clause = "interchange.md#layout-entry-encoding"
    play(s, "hello/private-layout", greet(hello(layouts=[PRIVATE_LAYOUT, b"\xfe\0\0", 1])))
    s.clause = "interchange.md#client_hello-payload"
    play(s, "hello/no-class-list", greet(hello()[:-3]))
    play(s, "hello/largest-limit", greet(hello(limit=U32)))
    s.clause = "interchange.md#server_hello-payload"
    play(s, "hello/version-2", greet(hello(version=2), or_decline=True))
    play(s, "hello/version-1", greet())
    steps = [send(CLIENT_HELLO, hello(version=0), CONTROL), error(numbers=[1]), {"expect": "CLOSE"}]
    play(s, "hello/version-0", steps, "PROTOCOL_VERSION_MISMATCH")
    for end in (0, 15, 17, 28):
        refused(f"cut-at-{end}", hello()[:end], MALFORMED)
    with s.ruling(STRICT):
        play(s, "hello/ping-first", [send(PING, b"", CONTROL), REFUSED], UNEXPECTED)
        play(s, "hello/put-first", [*put("early", TENSOR), REFUSED], UNEXPECTED)
        play(s, "hello/of-a-server", [send(SERVER_HELLO, hello(), CONTROL), REFUSED], UNEXPECTED)
        greeted(s, "hello/twice", [send(CLIENT_HELLO, hello(), CONTROL), REFUSED], UNEXPECTED)
    with s.ruling("A peer accepts payloads of 128 bytes"):
        play(s, "hello/limit-128", greet(hello(limit=128)), limit=128)
        refused("limit-127", hello(limit=127), "MESSAGE_LIMIT_TOO_SMALL")
    s.clause = "interchange.md#capability-flags"
    play(s, "hello/every-capability", greet(hello(flags=0b1111)))
    with s.ruling(STRICT):
        for name, flags in (("bit-4", 1 << 4), ("bit-63", 1 << 63), ("gpudirect-alone", 1 << 3)):
            refused(f"capability-{name}", hello(flags=flags), "CAPABILITY_FLAGS_INVALID")


def framing(s: Section) -> None:
    s.clause = "interchange.md#message-types"
    greeted(s, "message/three-pings", ping() * 3)
    greeted(s, "message/ping", ping())
    for tag in (0x00, 0x0E, 0xEF, 0xFF, 0x10A, U32):
        greeted(s, f"message/type-{tag:02x}", [send(tag, b"skip"), error()], "UNKNOWN_MESSAGE_TYPE")
    with s.ruling(STRICT):
        greeted(s, "message/ack-from-client", [send(ACK), REFUSED], UNEXPECTED)
    with s.ruling("Private type 0xF0 is hurray4j's envelope, and the others are unknown"):
        greeted(s, "message/type-fe", [send(0xFE), error()], "UNKNOWN_MESSAGE_TYPE")
        attach = send(0xF0, b"\x08\x01\x12\x10" + bytes(range(16)), CONTROL)
        greeted(
            s,
            "message/attach-to-nothing",
            [attach, error()],
            "SIDE_CHANNEL_NOT_FOUND",
            "UNKNOWN_MESSAGE_TYPE",
        )
    with s.ruling("An error ends its stream, and not the connection"):
        greeted(
            s,
            "message/ping-after-error",
            [send(0x0E, b"skip"), DECLINED, *ping()],
            "UNKNOWN_MESSAGE_TYPE",
        )

    s.clause = "interchange.md#message-framing"
    with s.ruling("A ping is answered on its own stream, and its payload is skipped"):
        for stream in (0, U32):
            greeted(s, f"message/ping-on-stream-{stream}", ping(stream=stream))
        full = {"send_zeros": PING, "stream": CONTROL, "over_limit": 0}
        greeted(s, "message/at-the-limit", [full, {"expect": "PONG"}])
    greeted(
        s,
        "message/over-the-limit",
        [full | {"over_limit": 1}, error(numbers=[7])],
        "MESSAGE_TOO_LARGE",
    )


def puts(s: Section) -> None:
    s.clause = "interchange.md#tensor_put-flow"
    greeted(s, "put/scalar", [*put("scalar", tensor("float64", [])), ack()])
    greeted(s, "put/a-byte-a-frame", [*put("bytewise", TENSOR, 1), ack()])
    greeted(
        s,
        "put/two-in-turn",
        [*put("first", TENSOR), ack(), *put("second", TENSOR, stream=SECOND), ack(SECOND)],
    )
    greeted(s, "put/last-stream-id", [*put("last", TENSOR, stream=U32), ack(U32)])
    greeted(s, "put/key-beyond-ascii", [*put("\u00e9\U0001f600", TENSOR), ack()])
    with s.ruling("A put with no data needs no data frame"):
        greeted(s, "put/empty", [*put("empty", tensor("float32", [0, 4])), ack()])
    with s.ruling(JOINED):
        greeted(
            s,
            "put/frames-straddle-buffers",
            [*put("three", along(tensor("int8", [2, 3]), 2, 8, 8), 5), ack()],
        )
    with s.ruling("Streams may be interleaved, and an id is free again after its answer"):
        first, second = put("first", TENSOR), put("second", TENSOR, stream=SECOND)
        mixed = [first[0], second[0], first[1], *second[1:], ack(SECOND), first[2], ack()]
        greeted(s, "put/interleaved", mixed)
        greeted(s, "put/id-reused", [*put("first", TENSOR), ack(), *put("again", TENSOR), ack()])


def bad_puts(s: Section) -> None:
    s.clause = "interchange.md#tensor_put_ack-payload"
    greeted(s, "put/plain", [*put("plain", TENSOR), ack()])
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
        binds_writers = name in ("event-on-cpu", "buffer-too-small")
        with s.ruling(STRICT, binds_writers):
            answer = REFUSED if binds_writers else DECLINED
            greeted(s, f"put/{name}", [*put("bad", TENSOR, **raw), answer], code)
    huge = [send(PUT, offer("huge", tensor("uint8", [2**62]))), send(END), DECLINED]
    greeted(s, "put/4-exbibytes", huge, "NO_ROOM", "LIMIT_EXCEEDED", LENGTH)
    with s.ruling("No device exports streams"):
        streamed = but(TENSOR, buffers=[buffer(8, 4096, 1, 2)])
        greeted(
            s,
            "put/consumer-stream",
            [*put("bad", streamed), DECLINED],
            "SYNC_MODE_NOT_ON_TRANSPORT",
            "DEVICE_UNAVAILABLE",
        )
    s.clause = "interchange.md#tensor_put-with-rdma"
    elsewhere = put("bad", but(TENSOR, buffers=[buffer(8, 4096, HEXAGON)]))
    steps = [*greet(without_device=HEXAGON), *elsewhere, error(stream=TRANSFER, numbers=[5])]
    play(s, "put/absent-device", steps, "DEVICE_UNAVAILABLE")

    s.clause = "interchange.md#tensor_put-payload"
    whole, rest = offer("bad", TENSOR), put("bad", TENSOR)[1:]
    for name, payload in (
        ("no-payload", b""),
        ("total-cut", whole[:-1]),
        ("key-passes-the-end", numbers(4, U32) + whole[4:]),
        ("descriptor-passes-the-end", key("bad") + numbers(4, U32) + whole[len(key("bad")) + 4 :]),
    ):
        greeted(s, f"put/{name}", [send(PUT, payload), *rest, REFUSED], MALFORMED)
    with s.ruling(STRICT):
        greeted(
            s, "put/a-byte-after-the-total", [send(PUT, whole + b"\0"), *rest, REFUSED], MALFORMED
        )
        greeted(s, "put/key-not-utf8", [*put(b"\xff", TENSOR), REFUSED], MALFORMED)
        greeted(s, "put/stream-0", [*put("bad", TENSOR, stream=0), REFUSED], "STREAM_ID_RESERVED")
        greeted(s, "put/within-a-put", [send(PUT, whole), *put("bad", TENSOR), REFUSED], UNEXPECTED)
    with s.ruling("An error ends its stream, and frames still in flight on it are dropped"):
        again = [*put("after", TENSOR, stream=SECOND), ack(SECOND)]
        greeted(
            s,
            "put/after-a-refusal",
            [*put("bad", TENSOR, 1, magic=b"HRRZ"), DECLINED, *again],
            "BAD_MAGIC",
        )


def frames(s: Section) -> None:
    def sent(*spans: tuple[int, int], extra: int = 0) -> list[Fields]:
        chunks = [data(offset, b"\1" * length) for offset, length in spans]
        return [send(PUT, offer("frames", TENSOR, extra)), *chunks, send(END)]

    s.clause = "interchange.md#tensor_data-payload"
    order = "DATA_OUT_OF_ORDER"
    greeted(s, "data/two-frames", [*sent((0, 4), (4, 4)), ack()])
    greeted(s, "data/offset-cut", [sent()[0], send(DATA, bytes(7)), REFUSED], MALFORMED)
    with s.ruling(STRICT):
        greeted(s, "data/none", [*sent(), REFUSED], LENGTH)
        greeted(s, "data/a-byte-short", [*sent((0, 4), (4, 3)), REFUSED], LENGTH)
        greeted(s, "data/gap", [*sent((0, 3), (4, 4)), REFUSED], order, LENGTH)
        greeted(s, "data/total-too-small", [*sent((0, 7), extra=-1), REFUSED], LENGTH)
        greeted(s, "data/offset-wraps", [*sent((0, 4), (U64 - 3, 4)), REFUSED], order, LENGTH)
        greeted(s, "data/a-byte-long", [*sent((0, 4), (4, 5)), REFUSED], LENGTH)
        greeted(s, "data/total-too-large", [*sent((0, 9), extra=1), REFUSED], LENGTH)
        greeted(s, "data/overlap", [*sent((0, 4), (3, 4)), REFUSED], order)
        greeted(s, "data/descending", [*sent((4, 4), (0, 4)), REFUSED], order)
        greeted(s, "data/without-a-put", [data(0, b"\1"), REFUSED], UNEXPECTED)
        s.clause = "interchange.md#tensor_data_end-payload"
        greeted(s, "data/end-without-a-put", [send(END), REFUSED], UNEXPECTED)
        greeted(
            s, "data/end-with-a-payload", [*sent((0, 8))[:-1], send(END, b"\0"), REFUSED], MALFORMED
        )


def requests(s: Section) -> None:
    def asked(name: str, fields: Fields, **wishes: Any) -> list[Fields]:
        return [*put(name, fields), ack(), send(REQUEST, request(name, **wishes), SECOND)]

    def served(name: str, fields: Fields, **wishes: Any) -> None:
        answer = download(fields, SECOND, wishes.get("alignment", 64))
        greeted(s, f"request/{name}", [*asked(name, fields, **wishes), answer])

    matrix = tensor("float32", [3, 4])
    s.clause = "interchange.md#server-layout-selection"
    served("stored-layout-second", matrix, layouts=[2, 1])
    served("other-layout-without-transcoding", matrix, layouts=[2])
    served("private-layout-skipped", matrix, layouts=[PRIVATE_LAYOUT, 1])
    served("stored-layout-first-with-transcoding", matrix, layouts=[1, 2], flags=1)
    s.clause = "interchange.md#ordering-invariant"
    with s.ruling("A put with no data needs no data frame"):
        served("empty", tensor("float32", [0]))
    with s.ruling(JOINED):
        served("two-buffers", along(tensor("int8", [2, 3]), 2, 8))
    s.clause = "interchange.md#client_hello-payload"
    long = tensor("uint8", [1000])
    steps = [*greet(hello(limit=256)), *asked("long", long), download(long, SECOND)]
    play(s, "request/frames-within-our-limit", steps, limit=256)

    s.clause = "interchange.md#tensor_request-payload"
    with s.ruling("A reply's handles declare at least the alignment that was asked for"):
        served("page-aligned", matrix, alignment=4096)
    served("matrix", matrix)
    with s.ruling(STRICT):
        for name, wish, code in (
            ("alignment-0", dict(alignment=0), "ALIGNMENT_NOT_POWER_OF_TWO"),
            ("alignment-96", dict(alignment=96), "ALIGNMENT_NOT_POWER_OF_TWO"),
            ("flag-bit-2", dict(flags=4), "RESERVED_FLAG_SET"),
            ("flag-bit-31", dict(flags=2**31), "RESERVED_FLAG_SET"),
        ):
            greeted(s, f"request/{name}", [*asked(name, matrix, **wish), REFUSED], code)
        greeted(
            s,
            "request/stream-0",
            [send(REQUEST, request("never"), 0), REFUSED],
            "STREAM_ID_RESERVED",
        )
    greeted(s, "request/cut", [send(REQUEST, request("never")[:-1]), REFUSED], MALFORMED)
    s.clause = "interchange.md#error-payload"
    other = send(REQUEST, request("matrix2"), SECOND)
    unknown = [*put("matrix", matrix), ack(), other, error(stream=SECOND, numbers=[2])]
    greeted(s, "request/unknown-key", unknown, "UNKNOWN_TENSOR")
    unasked = [send(REQUEST, request("never")), error(stream=TRANSFER, numbers=[2])]
    greeted(s, "request/without-a-put", unasked, "UNKNOWN_TENSOR")

    # A server that has not kept the tensor may say that instead.
    s.clause = "interchange.md#server-device-selection"
    steps = [*asked("elsewhere", matrix, device=HEXAGON), error(stream=SECOND, numbers=[5, 2])]
    play(
        s,
        "request/absent-device",
        greet(without_device=HEXAGON) + steps,
        "DEVICE_UNAVAILABLE",
        "UNKNOWN_TENSOR",
    )
    for device, code in ((0x09, "RESERVED_DEVICE_TAG"), (0xFF, "INVALID_DEVICE_TAG")):
        steps = [*asked(f"{device:02x}", matrix, device=device), error(stream=SECOND)]
        greeted(s, f"request/device-{device:02x}", steps, code, "DEVICE_UNAVAILABLE")


def composites(s: Section) -> None:
    def parts(name: str, *tensors: Fields) -> list[Fields]:
        return [step for part in tensors for step in (*put(name, part), ack())]

    s.clause = "interchange.md#composite-tensor-streaming"
    top, bottom = (shard(tensor("float32", [2, 2]), [4, 2], [row, 0]) for row in (0, 2))
    with s.ruling(COMPOSITE):
        group = [head(GROUP, 2), TENSOR, tensor("bool", [3, 8])]
        back = [send(REQUEST, request("group"), SECOND), *(download(t, SECOND) for t in group)]
        greeted(s, "composite/group-and-back", parts("group", *group) + back)
        greeted(s, "composite/partition", parts("partition", head(PARTITION, 2), top, bottom))
        for name, last, codes in (
            ("overlap", top, ["PARTITION_OVERLAP", "PARTITION_GAP"]),
            ("other-type", but(bottom, type_tag=0x14), ["MEMBER_TYPE_MISMATCH"]),
        ):
            steps = [*parts(name, head(PARTITION, 2), top), *put(name, last), DECLINED]
            greeted(s, f"composite/{name}", steps, *codes)
