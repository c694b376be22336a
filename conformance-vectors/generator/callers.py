"""Calls and the store, which are hurray4j's extension, from the server's side."""

from typing import Any

from clients import UNEXPECTED, drive, failure, parts, reply, served, uploaded, welcome
from envelopes import ENVELOPE, envelope, expected, field
from operations import A, B, Named
from suite import Section
from tensors import GROUP, head
from wire import Fields, descriptor, stream

GROUPED = [head(GROUP, 2), A, B]


def callers(s: Section) -> None:
    with s.given(extension=True):
        s.clause = "calls.md#an-operation"
        store(s)
        calls(s)
        agreements(s)


def say(kind: str, **fields: Any) -> Fields:
    return reply(ENVELOPE, envelope(kind, **fields))


def given(tensors: Named) -> list[Fields]:
    return [{"name": name, "hex": stream(*each).data.hex()} for name, each in tensors]


def taken(tensors: Named) -> list[Fields]:
    steps = []
    for name, each in tensors:
        steps += [expected("NAME", name=name), *(uploaded(t, "TENSOR_DESCRIPTOR") for t in each)]
    return steps


def answer(tensors: Named, **fields: Any) -> list[Fields]:
    steps = [say("RESULT", count=len(tensors), **fields)]
    for name, each in tensors:
        steps += [say("NAME", name=name), *(step for t in each for step in served(t))]
    return steps


def reported(tensors: Named) -> list[Fields]:
    return [{"name": name, "tensors": parts(*each)} for name, each in tensors]


def calls(s: Section) -> None:
    def call(name: str, inputs: Named, steps: list[Fields], *codes: str, **result: Any) -> None:
        metadata = result.get("metadata", [])
        asked = expected("CALL", name="m", count=len(inputs), metadata=metadata)
        arguments = {"method": "m", "inputs": given(inputs), "metadata": metadata}
        steps = [*welcome(), asked, *taken(inputs), *steps]
        drive(s, f"call/{name}", "call", arguments, steps, *codes, **result)

    two: Named = [("z", [A]), ("\u00e9", [B])]
    call("two-each-way", two, answer(two[::-1]), outputs=reported(two[::-1]))
    group: Named = [("g", GROUPED), ("after", [A])]
    call("composite", group, answer(group), outputs=reported(group))
    pairs = [["z", "\u00e9"], ["a", ""]]
    call("metadata", [], answer([], metadata=pairs), outputs=[], metadata=pairs)
    later = reply(ENVELOPE, envelope("RESULT") + field(99, 1) + field(100, "later"))
    call("unknown-fields", [], [later], outputs=[])
    one: Named = [("x", [A])]
    call("one-output", [], whole := answer(one), outputs=reported(one))
    call("output-without-a-name", [], [whole[0], *whole[2:]], UNEXPECTED)
    call("name-before-the-result", [], [whole[1], *whole], UNEXPECTED)
    call("bad-descriptor", [], [*whole[:2], *served(A, magic=b"HRRZ")], "BAD_MAGIC")
    s.clause = "calls.md#errors"
    call("name-twice", [], answer([("x", [A]), ("x", [A])]), "NAME_DUPLICATE")
    call("4097-outputs", [], [say("RESULT", count=4097)], "LIMIT_EXCEEDED")
    call("no-tensors", [], answer([]), outputs=[])
    for number, code in (
        (0xF5, "OPERATION_UNSUPPORTED"),
        (0xF6, "UNKNOWN_METHOD"),
        (0xF7, "METHOD_FAILED"),
        (0xF8, "DEADLINE_EXCEEDED"),
    ):
        call(f"refused-with-{number:02x}", [], [failure(number, f"{code}:")], code)


def agreements(s: Section) -> None:
    def call(name: str, asked: Fields, steps: list[Fields], *codes: str, **result: Any) -> None:
        arguments = {"method": "m", "inputs": [], "metadata": []}
        drive(s, f"call/{name}", "call", arguments, [*welcome(), asked, *steps], *codes, **result)

    def typed(number: int, rule: str, text: str) -> Fields:
        return say("FAILURE", failure=field(1, number) + field(2, text) + field(3, rule))

    s.clause = "calls.md#inline-calls"
    call("inline-is-offered", expected("CALL"), answer([], wants_inline=1), outputs=[])
    s.clause = "envelope.md#messages"
    offer = expected("CALL") | {"needs": "wants_failures"}
    for name, steps in {
        "failure": [typed(0xF7, "METHOD_FAILED", "METHOD_FAILED: no")],
        "failure-whose-text-has-no-code": [typed(0xF7, "METHOD_FAILED", "no")],
        "failure-within-the-result": [*answer([("x", [A])])[:3], typed(0xF7, "METHOD_FAILED", "")],
    }.items():
        call(name, offer, steps, "METHOD_FAILED")


def store(s: Section) -> None:
    def operate(name: str, arguments: Fields, steps: list[Fields], *codes: str, **out: Any) -> None:
        op = name.split("/")[0].replace("-", "_")
        drive(s, name, op, arguments, welcome() + steps, *codes, **out)

    def page(key: str, more: bool) -> Fields:
        entry = field(1, key) + field(2, descriptor(A).data) + field(3, 8)
        return say("RESULT", listing=field(1, entry) + field(2, more))

    both: Named = [("p/a", [A]), ("p/g", GROUPED)]
    steps = [expected("PUT_ALL", count=2), *taken(both), *answer([])]
    operate("put-all/two", {"inputs": given(both)}, steps)
    asked = expected("FETCH_ALL", name="p/", device_tag=0)
    operate("fetch-all/two", {"prefix": "p/"}, [asked, *answer(both)], outputs=reported(both))
    operate("fetch-all/none", {"prefix": "p/"}, [asked, *answer([])], outputs=[])
    first, second = expected("LIST", name="p/"), expected("LIST", name="p/", after="p/a")
    steps = [first, page("p/a", True), second, page("p/b", False)]
    operate("list/two-pages", {"prefix": "p/"}, steps, keys=["p/a", "p/b"])
    operate("wait/there", {"key": "k"}, [expected("WAIT", name="k"), *answer([])])
    delete = expected("DELETE", name="k")
    operate("delete/there", {"key": "k"}, [delete, *answer([])])
    operate("delete/absent", {"key": "k"}, [delete, failure(2, "no")], "UNKNOWN_TENSOR")
