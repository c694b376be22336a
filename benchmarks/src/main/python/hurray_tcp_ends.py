"""Our Python store on TCP; or given its address, a client that puts arrays and fetches them."""

import functools
import sys

import ends

import hurray4j


def listen() -> None:
    with hurray4j.Server("tcp://127.0.0.1:0", {}, store=hurray4j.Store(1 << 30)) as server:
        ends.set_congestion()
        ends.listen_until_told(server.address)


def connect(address: str) -> None:
    with hurray4j.Client(address) as client:
        ends.set_congestion()

        def put(size: int, number: int) -> None:
            client.put("put", ends.prepared_array(size, number))

        def check_put(size: int, number: int) -> None:
            ends.expect(number, client.fetch("put").numpy()[-1])

        @functools.cache
        def stored(size: int, number: int) -> str:
            key = f"{size}-{number}"
            client.put(key, ends.prepared_array(size, number))
            return key

        def fetch(size: int, number: int) -> None:
            ends.expect(number, client.fetch(stored(size, number)).numpy()[-1])

        ends.obey({"PUT": put, "FETCH": fetch}, afterwards={"PUT": check_put})


if __name__ == "__main__":
    connect(sys.argv[1]) if sys.argv[1:] else listen()
