"""Where and when a Python server runs its methods, and that no caller or method can stop it."""

import asyncio
import threading
import time

import numpy
import pytest

import wire
from support import assert_same, echo, refused

X = {"x": numpy.arange(5)}


def test_a_model_that_reuses_its_output_gives_each_caller_its_own(start_worker, threads):
    worker, client = start_worker(
        """
        import threading, time
        out, local = numpy.zeros(1024), threading.local()
        local.is_set_up = True
        def model(inputs):
            out[:] = inputs["x"].numpy()
            time.sleep(0.03 if out[0] % 100 == 50 else 0.0002)
            return {"y": out, "is_set_up": numpy.bool_(hasattr(local, "is_set_up"))}
        hurray4j.serve(sys.argv[1], {"model": model})
        """
    )

    def call(value):
        outputs = client.call("model", {"x": numpy.full(1024, value)})
        assert_same(outputs["y"], numpy.full(1024, float(value)))
        assert outputs["is_set_up"].numpy()

    list(threads.map(call, range(400)))


@pytest.mark.parametrize("running", [1, 8])
def test_a_method_keeps_its_thread_whatever_its_speed(listen, connect, running):
    used = set()

    def pause(call):
        used.add(threading.get_ident())
        time.sleep(float(call.metadata["seconds"]))

    client = connect(listen({"pause": pause}, max_running_calls=running).address)
    for seconds in [0] * 100 + [0.05, 0.05] + [0] * 100:
        client.call("pause", metadata={"seconds": str(seconds)})
    # With more threads, a call may come before the last one's thread is idle again.
    assert len(used) == 1 if running == 1 else len(used) < running


@pytest.mark.parametrize("warm_ups", [0, 100])
def test_all_but_blocking_methods_is_served_during_a_long_one(
    listen, connect, gate, threads, warm_ups
):
    async def later(inputs):
        return inputs

    server = listen({"gate": gate, "later": later})
    client = connect(server.address)
    gate.opened.set()
    for _ in range(warm_ups):
        client.call("gate")
    gate.opened.clear()
    gate.calls.clear()
    first = threads.submit(client.call, "gate", X)
    gate.await_calls(1)
    second = threads.submit(client.call, "gate", X)
    newcomer = connect(server.address)
    newcomer.put("x", X["x"])
    assert_same(newcomer.call("later", X)["x"], X["x"])
    with wire.Peer.connect(server.address) as peer:
        peer.send(1, (wire.PING, b""))
        assert peer.read()[0] == wire.PONG
    assert len(gate.calls) == 1
    gate.opened.set()
    for call in first, second:
        assert_same(call.result(30)["x"], X["x"])


@pytest.mark.parametrize("running", [1, 2])
def test_a_call_that_ends_while_it_waits_frees_its_place(listen, connect, gate, threads, running):
    server = listen({"gate": gate, "echo": echo}, max_running_calls=running, max_waiting_calls=1)
    client = connect(server.address)
    held = [threads.submit(client.call, "gate") for _ in range(running)]
    gate.await_calls(running)
    for _ in range(3):
        with pytest.raises(TimeoutError):
            client.call("gate", timeout=0.05)
    waiting = threads.submit(client.call, "echo", X)
    client.keys()
    gate.opened.set()
    assert_same(waiting.result(30)["x"], X["x"])
    assert [call.result() for call in held] == [{}] * running and len(gate.calls) == running


@pytest.mark.parametrize("running", [1, 2])
def test_a_caller_that_leaves_during_its_first_call_harms_nobody(listen, connect, caplog, running):
    async def later(inputs):
        return X

    server = listen({"now": lambda inputs: X, "later": later}, max_running_calls=running)
    steady = connect(server.address)
    steady.put("x", X["x"])
    requests = [wire.envelope(wire.CALL, name=name) for name in (b"now", b"later")]
    requests.append((wire.REQUEST, wire.sized(b"x") + bytes([0, 0, 0, 64, 0, 0, 0, 0, 0, 0, 0])))
    for request in requests * 3:
        with wire.Peer.connect(server.address) as peer:
            peer.side.close()  # The answer's segment then finds its side channel broken.
            peer.send(2, request)
            while peer.read() is not None:
                pass
        for method in "now", "later":
            assert_same(steady.call(method, timeout=30)["x"], X["x"])
    assert not caplog.records


@pytest.mark.parametrize("failure", [SystemExit, KeyboardInterrupt, "stop"])
def test_a_method_cannot_end_the_asyncio_loop(listen, connect, failure):
    async def raise_it():
        raise failure

    async def sabotage(inputs):
        if failure == "stop":
            asyncio.get_running_loop().stop()
        else:
            await asyncio.gather(raise_it(), return_exceptions=True)
        return inputs

    client = connect(listen({"sabotage": sabotage}).address)
    for _ in range(3):
        assert_same(client.call("sabotage", X, timeout=30)["x"], X["x"])


class Unprintable(BaseException):
    def __str__(self):
        raise self


class Delegating(Exception):
    """Looks up attributes in a dict, as many a wrapper of an HTTP error does."""

    def __getattr__(self, name):
        return {}[name]


@pytest.mark.parametrize("is_async", [False, True])
@pytest.mark.parametrize("failure", [Unprintable, Delegating, SyntaxError])
def test_an_exception_that_cannot_be_shown_fails_only_its_call(listen, connect, failure, is_async):
    def fail(inputs):
        raise failure("why", ("file", 1, "no column", "text"))

    async def fail_later(inputs):
        fail(inputs)

    methods = {"fail": fail_later if is_async else fail, "echo": echo}
    client = connect(listen(methods).address, timeout=10)
    with refused("METHOD_FAILED", failure.__name__):
        client.call("fail")
    assert client.call("echo") == {}


@pytest.mark.parametrize("method, running", [("fork", 1), ("fork", 2), ("fork_later", 1)])
def test_a_forked_child_exits_when_it_leaves_its_method(start_worker, method, running):
    worker, client = start_worker(
        """
        import signal
        def fork(call):
            if (child := os.fork()) == 0:
                signal.alarm(5)
                return exec(call.metadata["child"])
            return {"status": numpy.int32(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))}
        async def fork_later(call):
            return fork(call)
        methods = {"fork": fork, "fork_later": fork_later}
        hurray4j.serve(sys.argv[1], methods, max_running_calls=int(sys.argv[2]))
        os._exit(99)
        """,
        running,
    )
    for child, status in {"sys.exit(3)": 3, "sys.exit()": 0, "1 / 0": 1, "pass": 0}.items():
        assert client.call(method, metadata={"child": child})["status"].numpy() == status


GIL_HOLDER = """
    import ctypes
    def hold(inputs):
        print("holding", flush=True)
        ctypes.PyDLL(None).read(0, ctypes.create_string_buffer(1), 1)
    hurray4j.serve(sys.argv[1], {"hold": hold, "echo": lambda inputs: inputs})
"""


def test_a_calls_own_timeout_governs_while_the_server_is_silent(start_worker, threads):
    worker, client = start_worker(GIL_HOLDER, stall_timeout=0.3)
    patient = threads.submit(client.call, "hold", timeout=600)
    assert worker.stdout.readline() == "holding\n"
    with refused("CONNECTION_STALLED", "GIL"):
        client.call("echo")
    print(file=worker.stdin, flush=True)
    assert patient.result(30) == {} and client.call("echo", timeout=30) == {}


def test_with_no_timeout_a_silent_server_is_given_up_with_the_likely_cause(start_worker):
    worker, client = start_worker(GIL_HOLDER, stall_timeout=0.3)
    with pytest.raises(ConnectionError, match="CONNECTION_STALLED.*GIL"):
        client.call("hold")
