"""Callers are killed at random moments, while a steady one checks every answer of the same server.

SOAK_KILLS=10000 gives the long form, and pytest's -s shows its figures.
"""

import os
import random
import select
import sys
import time
from pathlib import Path

import pytest

import doomed_callers
import hurray4j
from support import eventually, held_resources, resident

KILLS = int(os.environ.get("SOAK_KILLS", 200))
LATE_SECONDS = 5
MIB = 1 << 20
WORKER = """
    import gc
    gc.disable()  # An idle server collects nothing, so no cycle may hold its memory.
    hurray4j.serve(sys.argv[1], {"increment": lambda inputs: {"y": inputs["x"].numpy() + 1}})
"""


def threads_of(process):
    """Leaves out the threads that a JVM starts and ends for its compiler and its collector."""
    names = []
    for task in Path(f"/proc/{process.pid}/task").iterdir():
        try:
            names.append((task / "comm").read_text())
        except OSError:
            continue
    return sum(not name.startswith(("C1 ", "C2 ", "GC ", "G1 ")) for name in names)


@pytest.fixture(params=["python", "java"])
def server(request, processes, start_worker, folder, keys):
    """Gives a server's process, its address, and a function that measures its own memory."""
    if request.param == "python":
        worker, client = start_worker(WORKER)
        client.close()
        return worker, folder / "s", lambda: resident(worker, "RssAnon")
    for file in "cert.pem", "key.pem":
        (folder / file).symlink_to(keys / file)
    jvm = processes.java("-Xmx96m", "io.hurray4j.python.ServingPeer", folder)
    address = jvm.stdout.readline().split()[0]

    def heap_and_direct_memory():
        with hurray4j.Client(address) as client:
            return int(client.fetch("counter memory").numpy())

    return jvm, address, heap_and_direct_memory


def test_no_answer_is_wrong_or_late_and_nothing_is_left(server, processes):
    process, address, memory = server
    killer = processes.start(sys.executable, "-B", doomed_callers.__file__, address)
    chance, waits = random.Random(1), []

    def kill_beside_a_steady_caller(count):
        with hurray4j.Client(address) as steady:
            print(count, file=killer.stdin, flush=True)
            while not select.select([killer.stdout], [], [], 0)[0]:
                started = time.monotonic()
                for _ in range(20):
                    doomed_callers.call_and_check(steady, chance)
                waits.append(time.monotonic() - started)
                time.sleep(0.002)
        return list(map(int, killer.stdout.readline().split()))

    def held():
        return held_resources(process.pid), threads_of(process), resident(process, "RssShmem")

    kill_beside_a_steady_caller(50)  # Starts the threads and the pools that a server starts lazily.
    memory_before = memory()
    eventually(lambda: held()[0]["mappings"] == 0 and held()[2] == 0, held)
    resources_before, threads_before, _ = held()

    deaths = kill_beside_a_steady_caller(KILLS)

    assert sum(deaths) == KILLS and min(deaths) > KILLS / 20
    assert max(waits) < LATE_SECONDS
    eventually(lambda: held()[0] <= resources_before and held()[2] == 0, held)
    eventually(lambda: threads_of(process) <= threads_before, held, seconds=90)
    held_after, growth = held(), memory() - memory_before
    print(f"\ndeaths while connecting, in a first call and later: {deaths}")
    print(f"{20 * len(waits)} answers checked; the slowest 20 in a row took {max(waits):.3f} s")
    print(f"before: {resources_before, threads_before}; after: {held_after}; growth: {growth} B")
    assert growth < 4 * MIB
