"""Pools and budgets under pressure, copies of tensors, and interruptions at any moment."""

import copy
import gc
import itertools
import os
import pickle
import random
import sys
import threading
from collections import deque
from pathlib import Path

import pytest

from hurray4j._memory import host_pool, limits
from hurray4j._memory.budget import Budget, Charge
from support import assert_same, echo, refused

MIB = 1 << 20


def mapped_mib():
    """Returns the size of the pools of this process, which alone map segments as shared."""
    lines = Path("/proc/self/maps").read_text().splitlines()
    spans = [line.split()[0].split("-") for line in lines if " rw-s " in line and "memfd" in line]
    return sum(int(end, 16) - int(start, 16) for start, end in spans) / MIB


def make(call):
    output = call.allocate_uninitialized("uint8", (int(call.metadata["bytes"]),))
    output.numpy()[-1] = 7
    return {"y": output}


def get(client, size):
    y = client.call("make", metadata={"bytes": str(size)})["y"].numpy()
    assert y[-1] == 7
    return y


def out_of_band(tensor):
    buffers = []
    return pickle.loads(pickle.dumps(tensor, 5, buffer_callback=buffers.append), buffers=buffers)


COPIERS = [copy.copy, copy.deepcopy, out_of_band]
COPIERS += [lambda t, p=p: pickle.loads(pickle.dumps(t, p)) for p in (2, 4, 5)]


@pytest.mark.parametrize("copier", COPIERS)
@pytest.mark.parametrize("dtype", ["int32", "bool"])
def test_a_copy_of_a_tensor_is_sent_with_the_values_that_it_shows(listen, connect, copier, dtype):
    client = connect(listen({"echo": echo}).address)
    allocated = client.allocate(dtype, (5000,))
    for original in allocated, client.call("echo", {"x": allocated})["x"]:
        duplicate = copier(original)
        duplicate.numpy()[::3] = 5
        assert duplicate.numpy()[0]
        for tensor in duplicate, original:
            assert_same(client.call("echo", {"x": tensor})["x"], tensor.numpy())


def test_views_of_an_allocation_are_sent_with_their_own_values(listen, connect):
    client = connect(listen({"echo": echo}).address)
    views = "a[:7]", "a[1:]", "a[::-1]", "a.reshape(50, 100).T", "a.view('>i4')", "a.view('u1')[:9]"
    for view in views:
        array = client.allocate("int32", (5000,)).numpy()
        array[:] = range(5000)
        sent = eval(view, {"a": array})
        assert_same(client.call("echo", {"x": sent})["x"], sent)


def test_a_fork_separates_an_allocation_whose_client_has_gone(listen, processes):
    script = """
        import gc, threading, time, warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # For a fork beside threads.
        with hurray4j.Client(sys.argv[1]) as client:
            array = client.allocate("int8", (9,)).numpy()
        del client
        while threading.active_count() > 1:
            time.sleep(0.01)
        gc.collect()
        if os.fork() == 0:
            array[:] = 1
            os._exit(0)
        os.wait()
        print(array.sum())
    """
    assert processes.run_python(script, listen().address) == "0\n"


def test_clients_take_turns_with_most_of_the_budget(listen, connect):
    address = listen({"make": make}, max_held_bytes=100 * MIB).address
    clients = [connect(address) for _ in range(4)]
    for client in clients * 3:
        get(client, 70 * MIB)
    held = get(clients[0], 70 * MIB)
    with refused("(METHOD_FAILED|NO_ROOM)", "max_held_bytes"):
        get(clients[1], 70 * MIB)
    assert held[-1] == 7


def test_an_idle_pool_makes_room_for_what_is_received(listen, connect):
    address = listen({"make": make, "drop": lambda call: None}, max_held_bytes=100 * MIB).address
    first, second = connect(address), connect(address)
    get(first, 70 * MIB)
    first.call("drop")  # The release has come by now.
    second.call("drop", {"x": second.allocate("uint8", (70 * MIB,))})


def test_a_small_tensor_does_not_keep_a_large_idle_segment_from_others(listen, connect):
    address = listen({"make": make}, max_held_bytes=400 * MIB).address
    first, second = connect(address), connect(address)
    get(first, 300 * MIB)
    held = get(first, 2 * MIB)
    assert get(second, 300 * MIB)[-1] == held[-1]


def test_many_clients_with_a_few_bytes_each_fit_a_small_budget(listen, connect):
    address = listen({"make": make}, max_held_bytes=16 * MIB).address
    assert len([get(connect(address), 100_000) for _ in range(20)]) == 20


def test_the_idle_memory_of_all_pools_has_one_limit(listen, connect, monkeypatch):
    sizing = host_pool._sizing()._replace(idle_bytes=64 * MIB)
    monkeypatch.setattr(host_pool, "_sizing", lambda: sizing)
    address = listen({"drop": lambda call: None}).address
    for _ in range(12):
        client = connect(address)
        client.call("drop", {"x": client.allocate("uint8", (32 * MIB,))})
    assert mapped_mib() <= 64 + 32 + 32


def new_pool(budget):
    return host_pool.host_pool(budget, deque(), lambda: None)


@pytest.mark.parametrize("sizes", [range(1, 257), range(256, 0, -1), [600, 20] * 20])
def test_a_pool_reuses_room_across_sizes(sizes):
    pool, segments = new_pool(Budget(1 << 40)), set()
    for size in sizes:
        segments.add(pool.take(size * MIB).segment_id)
        assert mapped_mib() <= 2.5 * max(sizes)
    assert len(segments) <= 1 + len(sizes) // 8
    pool.close()


def test_tensors_that_would_need_too_many_mappings_are_copied(listen, processes):
    script = """
        from hurray4j._memory import limits
        limits.map_count = lambda: 400
        def mappings():
            with open("/proc/self/maps") as maps:
                return maps.read().count("memfd")
        kept = []
        def keep(call):
            kept.append(call["x"].numpy())
        with hurray4j.Server(sys.argv[1], {"keep": keep}), hurray4j.Client(sys.argv[1]) as client:
            constant = client.allocate("int8", (1 << 17,))
            constant.numpy()[:] = 3
            for _ in range(300):
                client.call("keep", {"x": constant})
                assert (kept[-1] == 3).all()
                kept[-1][0] = 4
            held = [client.allocate("int8", (1 << 17,)) for _ in range(300)]
            held[-1].numpy()[:] = 5
            client.call("keep", {"x": held[-1]})
            assert (kept[-1] == 5).all() and mappings() <= 200, mappings()
    """
    assert processes.run_python(script, f"{listen().address}2") == ""


def check_pool(pool, budget, held):
    """No two blocks overlap, and once they have gone, all memory and charges have too."""
    held += [pool.take(size) for size in (4096, 8192, 8192, 3 * MIB)]
    spans = sorted((block.segment_id, block.offset, block.size) for block in held)
    assert all(a[0] != b[0] or a[1] + a[2] <= b[1] for a, b in itertools.pairwise(spans))
    held.clear()
    Charge(budget, budget.limit)


def churn(pool, held):
    for size in 4096, 8192, 8192, 3 * MIB, 4096, 5 * MIB, 12288:
        if (block := pool.take(size)) is not None:
            held.append(block)
        if len(held) > 2:
            del held[1]


def at_step(step, action, work):
    """Does `action` at one of the points where Python runs signal handlers and the collector:
    as a function starts, or after a call into C. Returns whether `work` had that many."""
    steps = itertools.count()

    def profile(frame, event, argument):
        is_ours = "hurray4j" in frame.f_code.co_filename and frame.f_code.co_name != "__del__"
        if is_ours and event in ("call", "c_return") and next(steps) == step:
            action()

    sys.setprofile(profile)
    try:
        work()
    except KeyboardInterrupt:
        pass
    finally:
        sys.setprofile(None)
    return next(steps) > step


def interrupt(pool, held):
    raise KeyboardInterrupt


def intrude_at_every_step(intruder):
    for step in itertools.count():
        budget = Budget(256 * MIB)
        pool, held, theirs = new_pool(budget), [], []
        was_reached = at_step(step, lambda: intruder(pool, theirs), lambda: churn(pool, held))
        held += theirs
        theirs.clear()
        check_pool(pool, budget, held)
        if not was_reached:
            break
    assert step > 100


@pytest.mark.parametrize("intruder", ["interrupt", "churn"])
def test_a_pool_survives_an_interrupt_or_a_finalizer_at_every_step(processes, intruder):
    """It has its own process, since an interrupt as a segment is made can leak an empty file."""
    script = "sys.path.append(sys.argv[1])\nfrom test_memory import *\n"
    script += f"intrude_at_every_step({intruder})"
    assert processes.run_python(script, Path(__file__).parent) == ""


def test_threads_share_pools_that_evict_from_each_other():
    budget = Budget(64 * MIB)
    pools, failures = [new_pool(budget) for _ in range(8)], []

    def work(seed):
        choices = random.Random(seed)
        try:
            for _ in range(300):
                size = choices.choice([4096, 65536, 2 * MIB, 5 * MIB])
                block = choices.choice(pools).take(size, may_wait=True)
                ends = block.segment.bytes[block.offset : block.offset + size : size - 1]
                ends[:] = seed
                os.sched_yield()
                assert (ends == seed).all()
        except Exception as failure:
            failures.append(failure)

    threads = [threading.Thread(target=work, args=[seed]) for seed in range(1, 5)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert not failures
    gc.collect()
    Charge(budget, budget.limit)


V2 = "30 1 0:26 {root} {mount} rw shared:4 - cgroup2 cgroup2 rw"
V1 = "31 1 0:27 {root} {mount} rw - cgroup cgroup rw,cpu,memory"


@pytest.mark.parametrize(
    "group, mount, root, files",
    [
        ("0::/a/b", V2, "/", {"a/b/memory.max": 5000, "a/memory.max": 9000}),
        ("0::/a/b", V2, "/", {"a/b/memory.max": "max", "a/memory.max": 5000, "c/memory.max": 1}),
        ("0::/a:b", V2, "/", {"a:b/memory.high": 5000}),
        ("0::/", V2, "/", {"memory.max": 5000}),
        ("0::/\n4:cpu,memory:/a/b", V1, "/", {"a/memory.limit_in_bytes": 5000}),
        ("4:memory:/docker/c/job", V1, "/docker/c", {"job/memory.limit_in_bytes": 5000}),
        ("4:memory:/elsewhere", V1, "/docker/c", {"memory.limit_in_bytes": 5000}),
    ],
)
def test_the_limit_is_the_lowest_of_our_cgroup_and_its_ancestors(folder, group, mount, root, files):
    (folder / "cgroup").write_text(group + "\n")
    mounted = mount.format(root=root, mount=f"{folder}/my\\040groups")
    (folder / "mountinfo").write_text(f"22 1 8:1 / / rw - ext4 /dev/sda1 rw\n{mounted}\n")
    for name, limit in files.items():
        file = folder / "my groups" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{limit}\n")
    assert limits.memory_bytes(folder) == 5000
