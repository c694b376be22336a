"""Calls between a Python client and a Python server."""

import contextlib
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import hurray4j
from support import assert_same, echo, eventually, refused

X = {"x": numpy.arange(5)}


class Gate:
    """A method that returns its inputs once the gate is open."""

    def __init__(self):
        self.calls, self.opened = [], threading.Event()

    def __call__(self, call):
        self.calls.append(call)
        assert self.opened.wait(60)
        return call

    def await_calls(self, count):
        eventually(lambda: len(self.calls) == count)


@pytest.fixture
def gate():
    gate = Gate()
    yield gate
    gate.opened.set()
    gate.calls.clear()


@pytest.fixture
def threads():
    pool = ThreadPoolExecutor(16)
    yield pool
    pool.shutdown(wait=False)


def test_named_tensors_and_metadata_cross_in_order(listen, connect, scheme):
    client = connect(listen({"echo": echo}, scheme).address)
    inputs = {"z": numpy.ones((2, 3), "f4"), "é": numpy.bool_(True), "": numpy.zeros((0, 2))}
    inputs["large"] = numpy.arange(1 << 20)
    outputs = client.call("echo", inputs, metadata={"trace": "ü", "": ""})
    assert list(outputs) == list(inputs) and outputs.metadata == {"trace": "ü", "": ""}
    for name in inputs:
        assert_same(outputs[name], inputs[name])
    assert outputs["large"].copied == (scheme != "unix")
    assert client.call("echo") == {}


def test_a_failure_fails_that_call_alone(listen, connect):
    methods = {
        "echo": echo,
        "divide": lambda inputs: 1 / 0,
        "exit": lambda inputs: exit(),
        "lacks": lambda inputs: inputs["y"],
        "list": lambda inputs: [1],
        "text": lambda inputs: {"y": numpy.array(["a"])},
    }
    client = connect(listen(methods).address)
    for method, text in [
        ("divide", "ZeroDivisionError: division by zero"),
        ("exit", "SystemExit"),
        ("lacks", r"no input 'y'; it has \['x'\]"),
        ("list", "not list"),
        ("text", "tensor 'y'.*<U1"),
    ]:
        with refused("METHOD_FAILED", text):
            client.call(method, X)
        assert_same(client.call("echo", X)["x"], X["x"])
    with refused("UNKNOWN_METHOD", "'nothing'.*'echo', 'divide'"):
        client.call("nothing", X)


def test_a_server_says_what_it_lacks(listen, connect):
    client = connect(listen(store=None).address)
    with refused("OPERATION_UNSUPPORTED", "no methods"):
        client.call("echo", X)
    with refused("OPERATION_UNSUPPORTED", "no store"):
        client.keys()


def test_names_and_counts_have_limits(listen, connect):
    client = connect(listen({"echo": echo}).address)
    many = {str(n): numpy.int32(n) for n in range(4096)}
    assert [int(t.numpy()) for t in client.call("echo", many).values()] == list(range(4096))
    with refused("LIMIT_EXCEEDED", "4097 tensors"):
        client.call("echo", {**many, **X})
    with refused("LIMIT_EXCEEDED", "1026 bytes"):
        client.call("echo", {"é" * 513: X["x"]})
    with refused("MESSAGE_TOO_LARGE"):
        client.call("echo", X, metadata={"text": "a" * (5 << 20)})


def test_sixteen_threads_on_one_client_each_get_their_own_answers(listen, connect, threads, scheme):
    client = connect(listen({"echo": echo}, scheme).address)

    def work(thread):
        for n in range(60):
            sent = numpy.full(1 + n * n * 9, 1000 * thread + n)
            assert_same(client.call("echo", {"x": sent})["x"], sent)

    list(threads.map(work, range(16)))


@pytest.mark.usefixtures("always_quick")
def test_a_method_that_begins_to_block_holds_up_no_other_call(listen, connect, gate, threads):
    server = listen({"gate": gate, "echo": echo})
    client, other = connect(server.address), connect(server.address)
    gate.opened.set()
    for _ in range(100):
        client.call("gate")
    gate.opened.clear()
    gate.calls.clear()
    waiting = [threads.submit(client.call, "gate", X) for _ in range(5)]
    gate.await_calls(5)
    for caller in client, other:
        assert_same(caller.call("echo", X)["x"], X["x"])
    gate.opened.set()
    for call in waiting:
        assert_same(call.result()["x"], X["x"])


def test_a_timeout_reaches_the_method_and_the_client_goes_on(listen, connect, gate):
    client = connect(listen({"gate": gate, "echo": echo}).address)
    with pytest.raises(TimeoutError):
        client.call("gate", X, timeout=0.3)
    gate.await_calls(1)
    eventually(lambda: gate.calls[0].cancelled)
    assert gate.calls[0].deadline is not None
    gate.opened.set()
    assert_same(client.call("echo", X)["x"], X["x"])


def test_the_clients_own_timeout_applies_where_a_call_has_none(listen, connect, gate):
    client = connect(listen({"gate": gate}).address, timeout=0.5)
    with pytest.raises(TimeoutError):
        client.call("gate", X)
    eventually(lambda: gate.calls[0].cancelled)


@pytest.mark.parametrize("closes", [False, True])
def test_a_signal_handler_may_interrupt_a_call_or_use_the_client(listen, connect, gate, closes):
    client = connect(listen({"gate": gate, "echo": echo}).address)

    def on_signal(*arguments):
        assert_same(client.call("echo", X)["x"], X["x"])
        if not closes:
            raise KeyboardInterrupt
        client.close()

    def send_signal():
        gate.await_calls(1)
        time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    before = signal.signal(signal.SIGUSR1, on_signal)
    try:
        client.call("echo", X)
        threading.Thread(target=send_signal).start()
        with pytest.raises(ConnectionError if closes else KeyboardInterrupt):
            client.call("gate", X)
    finally:
        signal.signal(signal.SIGUSR1, before)
    eventually(lambda: gate.calls[0].cancelled)
    assert closes or client.call("echo") == {}


def test_closing_a_client_ends_the_waits_of_other_threads(listen, connect, gate, threads):
    client = connect(listen({"gate": gate}).address)
    waits = [threads.submit(client.call, "gate", X), threads.submit(client.fetch, "y", wait=60)]
    gate.await_calls(1)
    client.close()
    for wait in waits:
        with pytest.raises(ConnectionError, match="the client is closed"):
            wait.result(30)
    eventually(lambda: gate.calls[0].cancelled)


def test_calls_beyond_the_bounds_are_refused(listen, connect, gate, threads):
    client = connect(listen({"gate": gate}, max_running_calls=2, max_waiting_calls=1).address)
    calls = [threads.submit(client.call, "gate") for _ in range(4)]
    eventually(lambda: any(call.done() for call in calls))
    with refused("LIMIT_EXCEEDED", "3 calls"):
        next(call for call in calls if call.done()).result()
    gate.await_calls(2)
    gate.opened.set()
    assert sum(call.exception() is None for call in calls) == 3


@pytest.mark.usefixtures("always_quick")
def test_one_running_call_means_one(listen, connect, threads):
    running = threading.Lock()

    def alone(inputs):
        assert running.acquire(blocking=False)
        if inputs:
            time.sleep(0.02)
        running.release()

    client = connect(listen({"alone": alone}, max_running_calls=1).address)

    def work(thread):
        for n in range(150):
            client.call("alone", X if n % 50 == 20 + thread else {})

    list(threads.map(work, range(3)))


def test_closing_a_server_lets_its_calls_finish(listen, connect, gate, threads, folder):
    server = listen({"gate": gate})
    client = connect(server.address)
    call = threads.submit(client.call, "gate", X)
    gate.await_calls(1)
    closed = threads.submit(server.close)
    eventually(lambda: not os.listdir(folder))
    with refused("CONNECTION_CLOSING") as late:
        client.call("gate", X)
    assert late.value.number == 0xF9
    gate.opened.set()
    assert_same(call.result()["x"], X["x"])
    closed.result()
    assert server.wait(0)


@pytest.mark.parametrize("ending", ["close", "abort"])
@pytest.mark.usefixtures("always_quick")
def test_a_method_may_end_its_own_server(listen, connect, ending):
    server = listen({"stop": lambda inputs: getattr(server, ending)() if inputs else None})
    client = connect(server.address)
    for _ in range(20):
        client.call("stop")
    with pytest.raises(ConnectionError) if ending == "abort" else contextlib.nullcontext():
        client.call("stop", X)
    assert server.wait(30)


WORKER = """
    import time
    def nap(inputs):
        print("napping", flush=True)
        time.sleep(float(inputs["seconds"].numpy()))
        return inputs
    hurray4j.serve(sys.argv[1], {"nap": nap})
"""


def start_worker(processes, connect, path):
    worker = processes.python(WORKER, path)
    clients = []

    def is_up():
        with contextlib.suppress(ConnectionError):
            clients.append(connect(path))
        return clients

    eventually(is_up)
    return worker, clients[0]


def test_a_killed_server_fails_its_calls_and_leaves_its_tensors_and_its_path(
    processes, connect, folder, threads
):
    worker, client = start_worker(processes, connect, folder / "s")
    kept = client.call("nap", {"seconds": numpy.zeros(()), **X})["x"]
    call = threads.submit(client.call, "nap", {"seconds": numpy.float32(60)})
    assert [worker.stdout.readline() for _ in range(2)] == ["napping\n"] * 2
    worker.kill()
    with pytest.raises(ConnectionResetError):
        call.result(30)
    assert_same(kept, X["x"])
    worker.wait()
    assert start_worker(processes, connect, folder / "s")[1].shares_memory


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_serve_finishes_its_calls_on_a_signal(processes, connect, folder, threads, number):
    worker, client = start_worker(processes, connect, folder / "s")
    call = threads.submit(client.call, "nap", {"seconds": numpy.float32(0.4)})
    assert worker.stdout.readline() == "napping\n"
    worker.send_signal(number)
    assert list(call.result()) == ["seconds"]
    assert worker.wait(30) == 0 and not os.listdir(folder)


@pytest.fixture
def always_quick(monkeypatch):
    """However busy the machine is, a method counts as quick, and so runs on the I/O thread."""
    monkeypatch.setattr("hurray4j._server.methods._QUICK_SECONDS", 1e9)


def test_a_quick_method_runs_on_the_io_thread(always_quick, listen, connect):
    names = []
    client = connect(
        listen({"name": lambda _: names.append(threading.current_thread().name)}).address
    )
    for _ in range(20):
        client.call("name")
    assert (names[0], names[-1]) == ("hurray4j-method", "hurray4j-io")


def test_only_a_long_pause_takes_a_quick_method_off_the_io_thread(monkeypatch, listen, connect):
    monkeypatch.setattr("hurray4j._server.methods._QUICK_SECONDS", 0.1)

    def pause(call):
        time.sleep(float(call.metadata["seconds"]))
        return hurray4j.NamedTensors(metadata={"thread": threading.current_thread().name})

    client = connect(listen({"pause": pause}).address)
    threads = [
        client.call("pause", metadata={"seconds": str(seconds)}).metadata["thread"]
        for seconds in [0] * 40 + [0.11, 0, 0.6, 0]
    ]
    assert threads[-3:] == ["hurray4j-io", "hurray4j-io", "hurray4j-method"]


def test_a_signal_handler_may_close_the_client_at_any_moment(listen, connect):
    address = listen({"echo": echo}).address
    before = signal.signal(signal.SIGALRM, lambda *arguments: client.close())
    try:
        for n in range(100):
            client = connect(address)
            signal.setitimer(signal.ITIMER_REAL, 0.001 + n * 37e-6)
            with pytest.raises(ConnectionError):
                while True:
                    assert_same(client.call("echo", X)["x"], X["x"])
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
