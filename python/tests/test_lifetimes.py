"""However a tensor is dropped, nothing crashes and its lease ends."""

import gc
import importlib.util
import subprocess
import threading
import time

import numpy
import pytest

import hurray4j
from hurray4j._memory import pool
from support import echo, eventually, held_resources, output

HAS_TORCH = importlib.util.find_spec("torch") is not None
# Each way to hold a received tensor that this Python has.
HOLDERS = "[lambda t: t, hurray4j.Tensor.numpy, numpy.from_dlpack, lambda t: t.__dlpack__()]"
if HAS_TORCH:
    HOLDERS += " + [hurray4j.Tensor.torch, __import__('torch').from_dlpack]"


@pytest.fixture
def holders():
    return eval(HOLDERS, {"hurray4j": hurray4j, "numpy": numpy})


def test_a_lease_lasts_as_long_as_any_view(jvm, client, holders):
    for hold in holders:
        held = hold(client.fetch("pooled 1"))
        for _ in range(5):
            client.fetch("pooled 2")
        jvm.await_leases(1)
        del held
        jvm.await_leases(0)


def test_dropped_during_an_exception(jvm, client, holders):
    for hold in holders:
        with pytest.raises(ZeroDivisionError):
            [hold(client.fetch("pooled 1")), 1 / 0]
    jvm.await_leases(0)


def test_dropped_on_another_thread(jvm, client, holders):
    held = [hold(client.fetch("pooled 1")) for hold in holders]
    jvm.await_leases(len(held))
    threading.Thread(target=held.clear).start()
    jvm.await_leases(0)


def test_dropped_by_the_collector_in_the_middle_of_other_work(jvm, client):
    thresholds = gc.get_threshold()
    gc.set_threshold(7, 2, 2)
    try:
        for value in range(100):
            cycle = [client.fetch(f"pooled {value}").numpy(), client.allocate("int8", (9,))]
            cycle.append(cycle)
            assert (cycle[0] == value).all()
    finally:
        gc.set_threshold(*thresholds)
    del cycle
    gc.collect()
    jvm.await_leases(0)


def test_dropped_at_exit(jvm, processes):
    script = f"""
        import atexit, threading, time
        client = hurray4j.Client(sys.argv[1])
        def fetch():
            return [hold(client.fetch("pooled 1")) for hold in {HOLDERS}]
        in_a_global, sys.in_another_module, in_a_cycle = fetch(), fetch(), fetch()
        in_a_cycle += [in_a_cycle, client.allocate("int8", (9,))]
        threading.Thread(target=lambda held: time.sleep(999), args=[fetch()], daemon=True).start()
        last = client.fetch("pooled 3").numpy()
        atexit.register(lambda: print(last.sum(dtype=int) >> 16))
    """
    assert processes.run_python(script, jvm.unix) == "3\n"
    jvm.await_leases(0)


@pytest.mark.parametrize("leaving", ["sys.exit()", "os.execlp('cat', 'cat')"])
def test_a_forked_childs_arrays_stay_right_until_it_exits_or_execs(jvm, processes, leaving):
    script = f"""
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # For a fork beside threads.
        client = hurray4j.Client(sys.argv[1])
        received = client.fetch("pooled 1").numpy()
        allocated = client.allocate("int8", (1 << 16,)).numpy()
        allocated[:] = 1
        reader, writer = os.pipe()
        if os.fork() == 0:
            os.read(reader, 1)
            print("child", set(received.tolist()), set(allocated.tolist()), flush=True)
            try:
                client.fetch("pooled 1")
            except ConnectionError as error:
                print(error, flush=True)
            del received
            {leaving}
        allocated[:] = 2
        del received, allocated
        for _ in range(50):
            client.put("drop", client.fetch("pooled 2"))
        print("parent went on", flush=True)
        input()
        os.write(writer, b"!")
        sys.stdin.read()
        assert os.wait()[1] == 0 and (client.fetch("pooled 4").numpy() == 4).all()
    """
    parent = processes.python(script, jvm.unix, stderr=subprocess.STDOUT)
    assert parent.stdout.readline() == "parent went on\n"
    jvm.await_leases(1)
    print(file=parent.stdin, flush=True)
    assert parent.stdout.readline() == "child {1} {1}\n"
    assert "belongs to the parent process" in parent.stdout.readline()
    jvm.await_leases(0)
    assert output(parent) == ""


def test_a_client_that_is_dropped_closes_itself(jvm):
    before = held_resources()
    assert (hurray4j.Client(jvm.unix).fetch("pooled 1").numpy() == 1).all()
    eventually(lambda: held_resources() <= before, held_resources)


def test_an_idle_pool_gives_its_memory_back(listen, connect, monkeypatch):
    monkeypatch.setattr(pool, "IDLE_SECONDS", 0)
    client = connect(listen({"drop": lambda inputs: None}).address, stall_timeout=2)
    before = held_resources()
    client.call("drop", {"x": numpy.ones(1 << 20)})
    assert held_resources()["mappings"] > before["mappings"]
    eventually(lambda: held_resources() <= before, held_resources)


def test_growing_tensors_do_not_pile_up_segments(client):
    for mebibytes in range(30, 60):
        client.put("drop", client.allocate("uint8", (mebibytes << 20,)))
        time.sleep(0.001)
    assert held_resources()["/memfd"] < 10


def test_hundreds_of_segments_need_few_descriptors(jvm, processes):
    script = """
        import resource
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))
        client = hurray4j.Client(sys.argv[1])
        held = [client.fetch(f"dedicated {n % 100}") for n in range(300)]
        assert all(not t.copied and t.numpy()[-1] == n % 100 for n, t in enumerate(held))
    """
    assert processes.run_python(script, jvm.unix) == ""


def test_a_forked_child_keeps_its_own_writes_out_of_later_tensors(listen, processes):
    script = """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # For a fork beside threads.
        def write_to_outputs():
            with hurray4j.Client(sys.argv[1]) as client:
                for n in range(20):
                    x = client.call("echo", {"x": numpy.full(999, n)})["x"].numpy()
                    assert (x == n).all()
                    x[:] = -1
                    del x
        write_to_outputs()
        child = os.fork()
        write_to_outputs()
        assert child == 0 or os.wait()[1] == 0
    """
    assert processes.run_python(script, listen({"echo": echo}).address) == ""
