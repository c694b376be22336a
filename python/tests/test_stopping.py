"""How a Python server starts and stops."""

import contextlib
import os
import signal
import socket
import sys
import threading

import numpy
import pytest

import hurray4j
from support import assert_same, eventually, refused

X = {"x": numpy.arange(5)}
NAPPER = """
    import time
    def nap(inputs):
        print("napping", flush=True)
        time.sleep(float(inputs["seconds"].numpy()))
        return inputs
    hurray4j.serve(sys.argv[1], {"nap": nap})
"""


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
def test_a_method_may_end_its_own_server(listen, connect, ending):
    server = listen({"stop": lambda inputs: getattr(server, ending)() if inputs else None})
    client = connect(server.address)
    for _ in range(20):
        client.call("stop")
    with pytest.raises(ConnectionError) if ending == "abort" else contextlib.nullcontext():
        client.call("stop", X)
    assert server.wait(30)


def test_a_killed_server_fails_its_calls_and_leaves_its_tensors_and_its_path(
    start_worker, folder, threads
):
    worker, client = start_worker(NAPPER)
    kept = client.call("nap", {"seconds": numpy.zeros(()), **X})["x"]
    call = threads.submit(client.call, "nap", {"seconds": numpy.float32(60)})
    assert [worker.stdout.readline() for _ in range(2)] == ["napping\n"] * 2
    worker.kill()
    with pytest.raises(ConnectionResetError):
        call.result(30)
    assert_same(kept, X["x"])
    worker.wait()
    assert start_worker(NAPPER)[1].shares_memory


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_serve_finishes_its_calls_on_a_signal(start_worker, folder, threads, number):
    worker, client = start_worker(NAPPER)
    call = threads.submit(client.call, "nap", {"seconds": numpy.float32(0.4)})
    assert worker.stdout.readline() == "napping\n"
    worker.send_signal(number)
    assert list(call.result()) == ["seconds"]
    assert worker.wait(30) == 0 and not os.listdir(folder)


def send_two_signals(worker, folder):
    worker.terminate()
    eventually(lambda: not os.listdir(folder), lambda: "it is still listening")
    worker.terminate()


def test_a_second_signal_unwinds_the_method_and_serve_returns(start_worker, folder, threads):
    worker, client = start_worker(NAPPER + "    print('returned')")
    call = threads.submit(client.call, "nap", {"seconds": numpy.float32(600)})
    assert worker.stdout.readline() == "napping\n"
    send_two_signals(worker, folder)
    assert isinstance(call.exception(30), ConnectionError)
    assert (worker.stdout.read(), worker.wait(30)) == ("returned\n", 0)


def test_serve_stops_while_its_method_is_in_native_code(start_worker, folder, threads):
    worker, client = start_worker(
        """
        import ctypes
        hurray4j.serving._UNWIND_SECONDS = 0.2
        def deadlock(inputs):
            libc, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(64)
            libc.pthread_mutex_lock(mutex)
            print("locked", flush=True)
            libc.pthread_mutex_lock(mutex)
        hurray4j.serve(sys.argv[1], {"deadlock": deadlock})
        """
    )
    call = threads.submit(client.call, "deadlock")
    assert worker.stdout.readline() == "locked\n"
    send_two_signals(worker, folder)
    assert isinstance(call.exception(30), ConnectionError)
    assert worker.wait(30) == 0


@pytest.mark.parametrize(
    "form, status",
    [
        ("hurray4j.serve(sys.argv[1], {'m': generate})", 0),
        ("hurray4j.serve(sys.argv[1], {'m': generate}, max_running_calls=2)", 0),
        ("hurray4j.serve(sys.argv[1], {'m': generate_async})", 0),
        ("hurray4j.Server(sys.argv[1], {'m': generate}); input(); sys.exit(3)", 3),
    ],
)
def test_the_process_exits_plainly_while_pytorch_is_at_work(
    torch, start_worker, folder, threads, form, status
):
    worker, client = start_worker(
        f"""
        import torch
        def generate(inputs):
            print("running", flush=True)
            while True:
                torch.ones(32, 512) @ torch.ones(512, 512)
        async def generate_async(inputs):
            generate(inputs)
        {form}
        """
    )
    threads.submit(client.call, "m")
    assert worker.stdout.readline() == "running\n"
    if status:
        print(file=worker.stdin, flush=True)
    else:
        send_two_signals(worker, folder)
    assert worker.wait(60) == status


def test_an_exception_from_a_signal_handler_ends_serve_wherever_it_comes(processes, folder):
    # A tracer raises at each line of the method thread in turn, as a handler could.
    processes.run_python(
        """
        import contextlib, faulthandler, itertools, threading, time
        faulthandler.dump_traceback_later(60, exit=True)
        def call_until_refused(client):
            with contextlib.suppress(ConnectionError), client() as connected:
                while True:
                    connected.call("echo")
        def trace(frame, event, argument):
            if frame.f_code.co_name != "_serve":
                return None
            if event == "line" and next(lines) == 0:
                caller.start()
            elif event == "line" and next(later_lines) == nth:
                sys.exit()
            return trace
        for nth in range(0, 120, 5):
            lines, later_lines = itertools.count(), itertools.count()
            client = lambda: hurray4j.Client(sys.argv[1])
            caller = threading.Thread(target=call_until_refused, args=(client,))
            sys.settrace(trace)
            with contextlib.suppress(SystemExit):
                hurray4j.serve(sys.argv[1], {"echo": lambda inputs: inputs})
            caller.join()
            assert not os.path.exists(sys.argv[1])
        """,
        folder / "s",
    )


@pytest.mark.parametrize("started", [0, 1])
def test_a_server_that_gets_no_thread_leaves_nothing(monkeypatch, folder, started):
    starts = iter([threading.Thread.start] * started)

    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", lambda thread: next(starts, refuse)(thread))
    with pytest.raises(RuntimeError, match="can't start"):
        hurray4j.Server(folder / "s")
    assert not list(folder.iterdir())


def test_other_signals_do_not_prolong_the_wait_for_a_second_one(processes):
    processes.run_python(
        """
        import faulthandler, signal
        from hurray4j._server.stop_signals import StopSignals
        faulthandler.dump_traceback_later(20, exit=True)
        signal.signal(signal.SIGALRM, lambda *arguments: None)
        with StopSignals() as signals:
            signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
            assert not signals.wait(1, 0.3)
            signal.setitimer(signal.ITIMER_REAL, 0)
        """
    )


def test_a_signal_to_a_methods_child_does_not_stop_the_server(start_worker):
    worker, client = start_worker(
        """
        import signal, time
        def spawn(inputs):
            if (child := os.fork()) == 0:
                while True:
                    time.sleep(0.01)
            # A signal that comes before the child has run its fork handlers is dropped.
            while not os.waitpid(child, os.WNOHANG)[0]:
                os.kill(child, signal.SIGTERM)
                time.sleep(0.01)
        hurray4j.serve(sys.argv[1], {"spawn": spawn})
        """
    )
    for _ in range(20):
        assert client.call("spawn") == {}


def test_a_signal_while_a_child_restores_its_handlers_ends_the_child(start_worker):
    worker, client = start_worker(
        """
        import signal
        parent, set_handler = os.getpid(), signal.signal
        def interrupted(number, handler):
            if os.getpid() != parent:
                signal.signal = set_handler
                signal.raise_signal(signal.SIGTERM)
            return set_handler(number, handler)
        signal.signal = interrupted
        def spawn(inputs):
            if (child := os.fork()) == 0:
                os._exit(0)
            return {"code": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}
        hurray4j.serve(sys.argv[1], {"spawn": spawn})
        """
    )
    assert client.call("spawn")["code"].numpy() == -signal.SIGTERM


def test_with_no_address_it_takes_the_one_of_its_pool(monkeypatch, closing, folder):
    monkeypatch.delenv("HURRAY4J_LISTEN", raising=False)
    with pytest.raises(ValueError, match="HURRAY4J_LISTEN is not set"):
        hurray4j.Server(methods={})
    monkeypatch.setenv("HURRAY4J_LISTEN", f"unix:{folder}/s")
    assert closing(hurray4j.Server(methods={})).address == f"unix:{folder}/s"


@pytest.mark.parametrize("is_stale", [False, True])
def test_of_servers_that_start_on_one_path_one_listens(folder, threads, is_stale):
    def start(barrier):
        barrier.wait()
        return hurray4j.Server(folder / "s")

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        for _ in range(100):
            if is_stale:
                with socket.socket(socket.AF_UNIX) as killed:
                    killed.bind(str(folder / "s"))
            barrier = threading.Barrier(4)
            starts = [threads.submit(start, barrier) for _ in range(4)]
            refusals = [str(start.exception()) for start in starts if start.exception()]
            with contextlib.ExitStack() as stack:
                for listening in (start.result() for start in starts if not start.exception()):
                    stack.callback(listening.abort)
                assert ["in use" in refusal for refusal in refusals] == [True] * 3, refusals
                with hurray4j.Client(folder / "s") as client:
                    assert client.shares_memory
    finally:
        sys.setswitchinterval(interval)
