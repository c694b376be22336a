"""Our Python server; or given its address, a client that hands it tensors."""

import functools
import sys

import ends

import hurray4j


def check(call: hurray4j.Call) -> hurray4j.NamedTensors[object]:
    last = ends.last_element(call["x"].torch())
    return hurray4j.NamedTensors(metadata={"last": str(last)})


def listen() -> None:
    with hurray4j.Server(
        f"unix:@{ends.socket_name()}",
        {
            "add": lambda call: {"y": ends.add(*(call[name].torch() for name in "abc"))},
            "total": lambda call: {"y": ends.total(call["a"].torch())},
            "check": check,
        },
    ) as server:
        ends.listen_until_told(server.address)


def connect(address: str) -> None:
    with hurray4j.Client(address) as client:

        @functools.cache
        def prepared(size: int, number: int) -> hurray4j.Tensor:
            tensor = client.allocate("float32", [size // 4])
            tensor.torch().fill_(number)
            return tensor

        def hand_over(size: int, number: int) -> None:
            result = client.call("check", {"x": prepared(size, number)})
            ends.expect(number, int(result.metadata["last"]))

        ends.obey({"ROUND_TRIP": hand_over})


if __name__ == "__main__":
    connect(sys.argv[1]) if sys.argv[1:] else listen()
