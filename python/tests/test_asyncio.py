"""AsyncClient, and methods that are coroutines."""

import asyncio

import numpy
import pytest

import hurray4j
from support import assert_same, refused


def test_many_calls_wait_together_at_both_ends(listen):
    arrived, count = [], 1000

    async def meet(inputs):
        arrived.append(None)
        while len(arrived) < count:
            await asyncio.sleep(0.05)
        return inputs

    async def main(address):
        async with await hurray4j.AsyncClient.connect(address) as client:
            calls = [client.call("meet", {"n": numpy.int32(n)}) for n in range(count + 500)]
            return [int(outputs["n"].numpy()) for outputs in await asyncio.gather(*calls)]

    assert asyncio.run(main(listen({"meet": meet}).address)) == list(range(count + 500))


def test_it_has_the_stores_operations(listen, client_tls, scheme):
    large = numpy.arange(2 << 20)

    async def main(address):
        tls = client_tls if scheme == "tls" else None
        async with await hurray4j.AsyncClient.connect(address, tls=tls) as client:
            waiting = asyncio.create_task(client.fetch("b", wait=60))
            await client.put("a", large)
            await client.put_all({"b": large[:3], "c": large[:4]})
            assert_same(await waiting, large[:3])
            await client.delete("c")
            assert await client.keys() == list(await client.fetch_all()) == ["a", "b"]
            assert_same(await client.fetch("a"), large)
            with refused("UNKNOWN_TENSOR"):
                await client.fetch("c")
        with pytest.raises(ConnectionError, match="closed"):
            await client.keys()

    asyncio.run(main(listen(scheme=scheme).address))


@pytest.mark.parametrize("timeout", [None, 0.5])
def test_a_cancellation_or_a_timeout_cancels_the_methods_task(listen, timeout):
    async def main():
        started, cancelled = asyncio.Event(), asyncio.Event()

        async def sleep(inputs):
            started.set()
            try:
                await asyncio.sleep(60)
            finally:
                cancelled.set()

        async def fail(inputs):
            raise ValueError("no good")

        server = listen({"sleep": sleep, "fail": fail}, event_loop=asyncio.get_running_loop())
        async with await hurray4j.AsyncClient.connect(server.address) as client:
            call = asyncio.create_task(client.call("sleep", {"x": numpy.ones(1)}, timeout))
            await started.wait()
            if timeout is None:
                call.cancel()
            with pytest.raises(TimeoutError if timeout else asyncio.CancelledError):
                await call
            await asyncio.wait_for(cancelled.wait(), 30)
            with refused("METHOD_FAILED", "ValueError: no good"):
                await client.call("fail")

    asyncio.run(main())


def test_a_plain_function_may_return_an_awaitable(listen, connect):
    client = connect(listen({"later": lambda inputs: asyncio.sleep(0, inputs)}).address)
    for n in range(30):
        assert_same(client.call("later", {"x": numpy.int8(n)})["x"], numpy.int8(n))
