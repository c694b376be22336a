"""What a client and a server may agree to for their calls: inline messages, and typed errors.

Each conversation first makes its offer. A server that does not take it up is unsupported.
"""

from typing import Any

from conversations import greeted, play
from envelopes import envelope
from messages import TRANSFER, greet, hello, ping, put, send
from operations import A, B, LIMIT, SECOND, UNEXPECTED, Named, ask, calls, echo, refused, result
from suite import Section
from tensors import tensor
from wire import Fields, contents, descriptor, numbers, sized

INLINE = 0xF1
MALFORMED = "MESSAGE_MALFORMED"
ONE: Named = [("x", [A])]
PROBE = echo([], SECOND) + result(stream=SECOND)
AGREEMENT = [
    ask("CALL", SECOND, name="echo", wants_inline=1) | {"takes_inline": True},
    result(stream=SECOND)[0] | {"needs": "wants_inline"},
]

Row = tuple[bytes, bytes, bytes]


def calls_and_agreements(s: Section) -> None:
    calls(s)
    with s.given(extension=True):
        s.clause = "calls.md#inline-calls"
        good_inline_calls(s)
        bad_inline_calls(s)
        s.clause = "envelope.md#messages"
        typed_errors(s)


def row(name: str, fields: Fields, **raw: Any) -> Row:
    return name.encode(), descriptor(fields, **raw).data, b"".join(contents(fields))


def payload(*rows: Row, kind: str = "CALL", padding: bytes = b"\0", **fields: Any) -> bytes:
    fields = {"name": "echo", "count": len(rows), **fields}
    head = envelope(kind, **fields)
    table = b"".join(sized(4, n) + sized(4, d) + numbers(4, len(b)) for n, d, b in rows)
    return (
        sized(4, head) + sized(4, table) + b"".join(b + padding * (-len(b) % 64) for *_, b in rows)
    )


def inline(tensors: Named, **fields: Any) -> Fields:
    return send(INLINE, payload(*(row(name, parts[0]) for name, parts in tensors), **fields))


def good_inline_calls(s: Section) -> None:
    def agreed(name: str, steps: list[Fields]) -> None:
        greeted(s, f"inline/{name}", AGREEMENT + steps + ping())

    def echoed(name: str, tensors: Named, **fields: Any) -> None:
        agreed(name, [inline(tensors, **fields), *result(tensors)])

    agreed("long-form-too", echo(ONE) + result(ONE))
    echoed("no-tensors", [])
    echoed("two-tensors", [("z", [A]), ("\u00e9", [B])])
    echoed("empty-tensor", [("e", [tensor("float32", [0, 4])]), ("x", [A])])
    echoed("no-padding", [("x", [tensor("uint8", [64])]), ("y", [A])])
    echoed("padding-is-ignored", [("x", [A]), ("y", [B])], padding=b"\xff")
    echoed("name-of-1024-bytes", [("n" * 1024, [A])])
    echoed("100-tensors", [(str(n), [A]) for n in range(100)])
    pairs = [["z", "\u00e9"], ["a", ""]]
    agreed("metadata", [inline(ONE, metadata=pairs), *result(ONE, metadata=pairs)])
    other: Named = [("x", [A | {"data": [bytes(8)]}])]
    agreed("same-table-other-values", [inline(ONE), *result(ONE), inline(other), *result(other)])
    long: Named = [("x", [tensor("uint8", [256])])]
    steps = [*greet(hello(limit=256)), *AGREEMENT, inline(long), *result(long)]
    play(s, "inline/result-within-our-limit", steps, limit=256)
    echoed("one-tensor", ONE)


def bad_inline_calls(s: Section) -> None:
    def refuse(name: str, message: bytes, code: str, number: int = 6, on: int = TRANSFER) -> None:
        """A good call goes before and after it, so a receiver that caches tables is tried too."""
        good = [inline(ONE), *result(ONE)]
        bad = [send(INLINE, message, on), refused(number, stream=on)]
        after = [send(INLINE, payload(x), SECOND), *result(ONE, SECOND)]
        greeted(s, f"inline/{name}", AGREEMENT + good + bad + after, code)

    x = row("x", A)
    whole = payload(x)
    refuse("no-payload", b"", MALFORMED)
    refuse("envelope-passes-the-end", numbers(4, 2**31) + whole[4:], MALFORMED)
    refuse("table-cut", whole[:30], MALFORMED)
    refuse("padding-cut", whole[:-1], MALFORMED)
    refuse("a-byte-after-the-padding", whole + b"\0", MALFORMED)
    refuse("count-above-the-table", payload(x, count=2), MALFORMED)
    refuse("count-below-the-table", payload(x, count=0), MALFORMED)
    refuse("name-not-utf8", payload((b"\xff", *x[1:])), MALFORMED)
    refuse("put-all", payload(x, kind="PUT_ALL"), MALFORMED)
    refuse("result-from-a-client", payload(x, kind="RESULT"), UNEXPECTED)
    refuse("stream-0", whole, "STREAM_ID_RESERVED", on=0)
    refuse("name-twice", payload(x, x), "NAME_DUPLICATE")
    refuse("name-of-1025-bytes", payload(row("n" * 1025, A)), LIMIT, 0xF0)
    refuse("unknown-method", payload(x, name="absent"), "UNKNOWN_METHOD", 0xF6)
    refuse("bad-descriptor", payload(row("x", A, magic=b"HRRZ")), "BAD_MAGIC")
    refuse("size-is-not-the-handles", payload((*x[:2], x[2][:-1])), "DATA_LENGTH_MISMATCH")
    steps = [*AGREEMENT, *echo(ONE)[:2], inline(ONE), refused(6), *ping()]
    greeted(s, "inline/within-a-call", steps, UNEXPECTED)


def typed_errors(s: Section) -> None:
    def refuse(name: str, steps: list[Fields], number: int, code: str) -> None:
        failure = refused(number) | {"as_failure": True}
        greeted(s, f"failure/{name}", [*PROBE, *steps, failure, *ping()], code)

    offer = [ask("CALL", SECOND, name="echo", wants_failures=1), *result(stream=SECOND)]
    # A server may answer that offer with one of its own, which the client need not take up.
    greeted(s, "failure/offer-alone", PROBE + offer + echo(ONE) + result(ONE))
    refuse("method-fails", [ask("CALL", name="fail", wants_failures=1)], 0xF7, "METHOD_FAILED")
    refuse("for-a-later-call", [*offer, ask("CALL", name="absent")], 0xF6, "UNKNOWN_METHOD")
    refuse("for-a-put", [*offer, *put("magic", A, magic=b"HRRZ")], 6, "BAD_MAGIC")
    refuse("limit-is-not-busy", [*offer, ask("CALL", name="echo", count=4097)], 0xF0, LIMIT)
    # To a server that does not know the kind, the envelope is malformed.
    steps = [*PROBE, ask("FAILURE"), refused(6), *ping()]
    greeted(s, "failure/from-a-client", steps, UNEXPECTED, MALFORMED)
