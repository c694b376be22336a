"""Calls and the store, which are hurray4j's extension, from the client's side.

The server under test has the methods `echo` and `fail` that protocol.md describes, or a store, or
both. Each conversation has keys of its own, and gives the same result when it is played again.
"""

from collections.abc import Sequence
from typing import Any

from conversations import greeted
from envelopes import ENVELOPE, envelope, expected, field
from messages import DESCRIPTOR, END, ERROR, REQUEST, TRANSFER, ack, data, download, error
from messages import ping, put, request, send
from suite import Section
from tensors import GROUP, along, but, head, tensor
from wire import Fields, contents, descriptor, numbers

Named = Sequence[tuple[str, Sequence[Fields]]]

A, B = tensor("uint8", [8]), tensor("float32", [3, 4])
SECOND = TRANSFER + 1
UNEXPECTED = "UNEXPECTED_MESSAGE"
LIMIT = "LIMIT_EXCEEDED"


def ask(kind: str, stream: int = TRANSFER, **fields: Any) -> Fields:
    return send(ENVELOPE, envelope(kind, **fields), stream)


def part(fields: Fields, stream: int = TRANSFER, **raw: Any) -> list[Fields]:
    joined = b"".join(contents(fields))
    payload = descriptor(fields, **raw).data + numbers(8, len(joined)) + numbers(4, 0, 1)
    frames = [data(0, joined, stream)] if joined else []
    return [send(DESCRIPTOR, payload, stream), *frames, send(END, b"", stream)]


def named(tensors: Named, stream: int = TRANSFER) -> list[Fields]:
    steps = []
    for name, parts in tensors:
        steps.append(ask("NAME", stream, name=name))
        steps += [step for each in parts for step in part(each, stream)]
    return steps


def result(tensors: Named = (), stream: int = TRANSFER, **fields: Any) -> list[Fields]:
    """A server that lacks the operation may say so, which makes the conversation unsupported."""
    lacking = {"stream": stream, "or_unsupported": True}
    steps = [expected("RESULT", count=len(tensors), **fields) | lacking]
    for name, parts in tensors:
        steps.append(expected("NAME", name=name) | {"stream": stream})
        steps += [download(each, stream) for each in parts]
    return steps


def declinable(steps: list[Fields]) -> list[Fields]:
    """A server that cannot represent a valid tensor may decline it, as it may in a put."""
    return [step | {"or_decline": True} if "or_unsupported" in step else step for step in steps]


def refused(*numbered: int, stream: int = TRANSFER) -> Fields:
    return error(stream=stream, numbers=list(numbered))


def echo(tensors: Named, stream: int = TRANSFER, **fields: Any) -> list[Fields]:
    return [ask("CALL", stream, name="echo", count=len(tensors), **fields), *named(tensors, stream)]


def calls(s: Section) -> None:
    with s.given(extension=True):
        good_calls(s)
        bad_calls(s)


def good_calls(s: Section) -> None:
    def echoed(name: str, tensors: Named) -> None:
        greeted(s, name, echo(tensors) + result(tensors))

    def echoed_or_declined(name: str, tensors: Named) -> None:
        greeted(s, name, echo(tensors) + declinable(result(tensors)))

    s.clause = "calls.md#an-operation"
    echoed("two-tensors", [("z", [A]), ("a", [B])])
    echoed("empty-tensor", [("e", [tensor("float32", [0, 4])])])
    echoed_or_declined("three-buffers", [("q", [along(tensor("int8", [2, 3]), 2, 8, 8)])])
    echoed_or_declined("composite", [("group", [head(GROUP, 2), A, B]), ("after", [A])])
    echoed("name-beyond-ascii", [("\u00e9\U0001f600", [A])])
    echoed("name-of-1024-bytes", [("n" * 1024, [A])])
    pairs = [["z", "\u00e9"], ["a", ""]]
    greeted(s, "metadata", echo([], metadata=pairs) + result(metadata=pairs))
    greeted(s, "with-a-timeout", echo([], timeout_micros=60_000_000) + result())
    later = send(ENVELOPE, envelope("CALL", name="echo") + field(99, 1) + field(100, "later"))
    greeted(s, "unknown-fields", [later, *result()])
    one = [("x", [A])]
    greeted(s, "id-reused", (echo(one) + result(one)) * 2)
    slow, quick = echo(one), echo([("y", [B])], SECOND) + result([("y", [B])], SECOND)
    greeted(s, "interleaved", slow[:3] + quick + slow[3:] + result(one))
    cancel = send(ERROR, numbers(4, 0xF3, 0))
    greeted(s, "cancelled", [*echo([]), *result(), *slow[:3], cancel, *quick])
    echoed("one-tensor", one)
    echoed("no-tensors", [])


def bad_calls(s: Section) -> None:
    def refuse(name: str, steps: list[Fields], number: int, *codes: str) -> None:
        """Calls `echo` first, which shows that the server has methods; and pings afterwards."""
        probe = echo([], SECOND) + result(stream=SECOND)
        greeted(s, name, [*probe, *steps, refused(number), *ping()], *codes)

    s.clause = "calls.md#errors"
    greeted(s, "twice", echo([], SECOND) + result(stream=SECOND) + echo([]) + result() + ping())
    refuse("unknown-method", [ask("CALL", name="absent")], 0xF6, "UNKNOWN_METHOD")
    refuse("method-fails", [ask("CALL", name="fail")], 0xF7, "METHOD_FAILED")
    refuse("name-twice", echo([("x", [A]), ("x", [A])]), 0x06, "NAME_DUPLICATE")
    refuse("metadata-key-twice", echo([], metadata=[["k", "1"], ["k", "2"]]), 6, "NAME_DUPLICATE")
    refuse("name-of-1025-bytes", echo([("n" * 1025, [A])]), 0xF0, LIMIT)
    refuse("method-of-1025-bytes", [ask("CALL", name="m" * 1025)], 0xF0, LIMIT)
    for count in (4097, 2**63):
        refuse(f"count-{count}", [ask("CALL", name="echo", count=count)], 0xF0, LIMIT)
    s.clause = "calls.md#an-operation"
    call, name = ask("CALL", name="echo", count=1), ask("NAME", name="x")
    refuse("tensor-without-a-name", [call, *part(A)], 0x06, UNEXPECTED)
    refuse("two-names", [call, name, ask("NAME", name="y"), *part(A)], 0x06, UNEXPECTED)
    refuse("within-a-call", [call, call], 0x06, UNEXPECTED)
    refuse("name-without-a-call", [name], 0x06, UNEXPECTED)
    refuse("result-from-a-client", [ask("RESULT")], 0x06, UNEXPECTED)
    refuse("bad-descriptor", [call, name, *part(A, magic=b"HRRZ")], 0x06, "BAD_MAGIC")
    probe = echo([], SECOND) + result(stream=SECOND)
    two = named([("x", [A]), ("y", [A])])
    # One error answers the operation, and what was in flight behind its envelope is dropped.
    garbled = send(ENVELOPE, envelope("CALL", name="echo", count=2) + b"\xff")
    steps = [*probe, garbled, *two, refused(0x06), *ping()]
    greeted(s, "tensors-after-a-bad-envelope", steps, "MESSAGE_MALFORMED")
    absent = [ask("CALL", name="absent", count=2), *two, refused(0xF6)]
    again = [*put("after-a-call", A), ack()]
    greeted(s, "put-on-the-id-of-a-refused-call", probe + absent + again, "UNKNOWN_METHOD")


def store(s: Section) -> None:
    with s.given(extension=True):
        for group in (all_at_once, listings, deletions, waits, replacements, versions):
            group(s)


def prefix(folder: str) -> str:
    return f"hurray-conformance/{folder}/"


def under(folder: str, **tensors: Fields) -> Named:
    return [(prefix(folder) + name, [fields]) for name, fields in tensors.items()]


def put_all(tensors: Named) -> list[Fields]:
    return [ask("PUT_ALL", count=len(tensors)), *named(tensors), *result()]


def fetch_all(folder: str, tensors: Named, stream: int = TRANSFER) -> list[Fields]:
    return [ask("FETCH_ALL", stream, name=prefix(folder)), *result(tensors, stream)]


def all_at_once(s: Section) -> None:
    s.clause = "calls.md#an-operation"
    greeted(s, "all/no-key-has-the-prefix", fetch_all("never", []))
    steps = put_all(under("order", z=A, a=B)) + fetch_all("order", under("order", a=B, z=A))
    greeted(s, "all/in-the-order-of-keys", steps)
    steps = put_all(under("stay", a=A, b=A)) + put_all(under("stay", b=B))
    greeted(s, "all/other-keys-stay", steps + fetch_all("stay", under("stay", a=A, b=B)))
    group = [(prefix("group") + "g", [head(GROUP, 2), A, B])]
    greeted(s, "all/composite", declinable(put_all(group)) + fetch_all("group", group))
    back = [send(REQUEST, request("request/a")), download(A, TRANSFER)]
    greeted(s, "all/then-a-request", put_all(under("request", a=A)) + back)
    steps = [*put_all([]), *put("put/a", A), ack(), *fetch_all("put", under("put", a=A))]
    greeted(s, "all/after-a-put", steps)

    old, new = under("none", a=A), but(A, data=[bytes(8)])
    begun = [*put_all(old), ask("PUT_ALL", count=2), *named(under("none", a=new))]
    unchanged = fetch_all("none", old, SECOND)
    greeted(s, "all/unfinished-is-not-seen", begun + unchanged)
    broken = [ask("NAME", name=prefix("none") + "b"), *part(A, magic=b"HRRZ"), refused(6)]
    greeted(s, "all/none-if-one-is-invalid", begun + broken + unchanged, "BAD_MAGIC")
    steps = [*begun, *named(under("none", a=new)), refused(6), *unchanged]
    greeted(s, "all/key-twice", steps, "NAME_DUPLICATE")


def listings(s: Section) -> None:
    def page(names: Sequence[str], more: bool, **fields: Any) -> list[Fields]:
        entries = [{"key": prefix("list") + name, "byte_size": 8} for name in names]
        listing = {"entries": entries, "more": more}
        return [ask("LIST", name=prefix("list"), **fields), *result(listing=listing)]

    s.clause = "calls.md#an-operation"
    # In UTF-16 the last two sort the other way.
    keys = ["a", "b", "\uff5e", "\U0001f600"]
    stored = put_all([*under("list", **dict.fromkeys(reversed(keys), A)), *under("list2", a=A)])
    greeted(s, "list/in-utf8-order", stored + page(keys, False))
    last = page(keys[2:], False, count=2, after=prefix("list") + "b")
    greeted(s, "list/two-pages", stored + page(keys[:2], True, count=2) + last)
    greeted(s, "list/after-the-last", stored + page([], False, after=prefix("list") + keys[-1]))
    greeted(s, "list/count-above-1000", stored + page(keys, False, count=2**63))


def deletions(s: Section) -> None:
    s.clause = "calls.md#an-operation"
    delete = ask("DELETE", name=prefix("delete") + "a")
    steps = [*put_all(under("delete", a=A, b=B)), delete, *result()]
    greeted(s, "delete/one-of-two", steps + fetch_all("delete", under("delete", b=B)))
    greeted(s, "delete/once", steps)
    greeted(s, "delete/twice", [*steps, delete, refused(2)], "UNKNOWN_TENSOR")


def waits(s: Section) -> None:
    s.clause = "calls.md#an-operation"
    key, stored = prefix("wait") + "a", put_all(under("wait", a=A))
    # The ping shows that the wait is not answered early, and the list that it holds nothing up.
    absent = [*stored, ask("DELETE", name=key), *result(), ask("WAIT", SECOND, name=key), *ping()]
    empty = [ask("LIST", name=key), *result(listing={"entries": []})]
    either_order = [step | {"any_order": True} for step in (stored[-1], *result(stream=SECOND))]
    greeted(s, "wait/until-it-is-put", absent + empty + stored[:-1] + either_order)
    greeted(s, "wait/already-there", [*stored, ask("WAIT", name=key, timeout_micros=1), *result()])
    late = [*stored, ask("WAIT", name=prefix("wait") + "z", timeout_micros=1000), refused(0xF8)]
    greeted(s, "wait/times-out", late, "DEADLINE_EXCEEDED")


def replace_all(folder: str, tensors: Named, **fields: Any) -> list[Fields]:
    return [ask("REPLACE_ALL", name=prefix(folder), count=len(tensors)), *named(tensors)] + result(
        **fields
    )


def replacements(s: Section) -> None:
    s.clause = "calls.md#an-operation"
    # It is empty first, so that a server which lacks it says so before any tensor is sent.
    stored = replace_all("replace", []) + put_all(under("replace", a=A, b=A))
    new = under("replace", b=B, c=A)
    steps = stored + replace_all("replace", new, deleted_keys=1) + fetch_all("replace", new)
    greeted(s, "replace/other-keys-go", steps)
    steps = stored + replace_all("replace", [], deleted_keys=2) + fetch_all("replace", [])
    greeted(s, "replace/with-nothing", steps)
    beside = under("replace2", a=A)
    steps = stored + replace_all("replace", beside, deleted_keys=2)
    steps += replace_all("replace", [], deleted_keys=0) + fetch_all("replace2", beside)
    greeted(s, "replace/keys-outside-the-prefix", steps)
    begun = [*stored, ask("REPLACE_ALL", name=prefix("replace"), count=2), *named(new[:1])]
    unchanged = fetch_all("replace", under("replace", a=A, b=A), SECOND)
    greeted(s, "replace/unfinished-deletes-nothing", begun + unchanged)
    steps = [*begun, *named(new[:1]), refused(6), *unchanged]
    greeted(s, "replace/refused-deletes-nothing", steps, "NAME_DUPLICATE")


def versions(s: Section) -> None:
    s.clause = "calls.md#versions"
    tensors = under("version", a=A)
    stored = put_all(tensors)
    steps = [ask("FETCH_NEWER", name=prefix("version"), timeout_micros=1), *result(tensors)]
    stored += steps
    greeted(s, "version/any-is-above-0", stored)
    for name, version in ("largest", 2**63 - 1), ("unsigned", 2**64 - 1):
        late = ask("FETCH_NEWER", name=prefix("version"), version=version, timeout_micros=1000)
        greeted(
            s, f"version/none-above-{name}", [*stored, late, refused(0xF8)], "DEADLINE_EXCEEDED"
        )
    waiting = ask("FETCH_NEWER", SECOND, name=prefix("version"), version=2**63 - 1)
    greeted(s, "version/wait-holds-nothing-up", [*stored, waiting, *put_all(tensors), *ping()])
    greeted(s, "version/holders", [*stored, ask("LIST_HOLDERS"), *result()])
