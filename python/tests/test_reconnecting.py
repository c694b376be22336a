"""A client that outlives its server."""

import asyncio

import numpy
import pytest

import hurray4j
from support import assert_same, echo, eventually

X = {"x": numpy.arange(5)}


def test_it_survives_its_server_and_repeats_nothing(listen, connect, gate, threads):
    server = listen({"gate": gate, "echo": echo})
    client, plain = connect(server.address, reconnect=True), connect(server.address)
    filled = client.allocate("int8", [3])
    filled.numpy()[:] = 7
    in_flight = threads.submit(client.call, "gate")
    gate.await_calls(1)
    server.abort()
    assert isinstance(in_flight.exception(30), ConnectionError)
    with pytest.raises(ConnectionError, match="cannot connect"):
        client.call("echo")
    meanwhile = client.allocate("int8", [3])

    listen({"gate": gate, "echo": echo})
    answers = list(
        threads.map(lambda _: client.call("echo", {"a": filled, "b": meanwhile}), "1234")
    )
    assert [(set(a["a"].numpy()), set(a["b"].numpy())) for a in answers] == [({7}, {0})] * 4
    assert client.shares_memory and len(gate.calls) == 1
    with pytest.raises(ConnectionError):
        plain.call("echo")
    client.close()
    with pytest.raises(ConnectionError, match="closed"):
        client.call("echo")


def test_an_asyncio_client_does_too(listen):
    async def main():
        server = listen({"echo": echo})
        async with await hurray4j.AsyncClient.connect(server.address, reconnect=True) as client:
            server.abort()
            eventually(lambda: client._dialer.must_dial)
            listen({"echo": echo})
            for outputs in await asyncio.gather(*[client.call("echo", X) for _ in range(4)]):
                assert_same(outputs["x"], X["x"])

    asyncio.run(main())
