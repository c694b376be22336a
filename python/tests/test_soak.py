"""A JVM calls three workers, two of which are killed again and again.

SOAK_CALLS=100000 gives the long form, and pytest's -s shows its figures.
"""

import os
import random
import select

from support import eventually, held_resources, resident

CALLS = int(os.environ.get("SOAK_CALLS", 3000))
MIB = 1 << 20
WORKER = """
    def add(inputs):
        x, addend = inputs["x"].numpy(), inputs["addend"].numpy()
        if addend % 3 == 0:
            return {"sum": x + addend}
        total = x if addend % 3 == 1 else inputs.allocate_uninitialized("int32", x.shape).numpy()
        return {"sum": numpy.add(x, addend, out=total)}
    with hurray4j.Server(sys.argv[1], {"add": add}):
        print(flush=True)
        sys.stdin.read()
"""


def test_no_value_is_wrong_nothing_hangs_and_nothing_leaks(processes, folder):
    addresses = [f"unix:{folder}/{n}" for n in range(3)]

    def start(n):
        worker = processes.python(WORKER, addresses[n])
        assert worker.stdout.readline() == "\n"
        return worker

    def ask(command):
        print(command, file=jvm.stdin, flush=True)
        return int(jvm.stdout.readline())

    def held():
        return held_resources(jvm.pid), held_resources(survivor.pid)

    workers, chance = [start(n) for n in range(3)], random.Random(0)
    survivor, jvm = workers[2], processes.java("-Xmx96m", "io.hurray4j.python.CallSoak", *addresses)
    survivor_held = held_resources(survivor.pid)
    ask("connect"), ask(1000), ask("close")
    jvm_held, heap, memory = held_resources(jvm.pid), ask("heap"), resident(survivor, "RssAnon")

    ask("connect")
    print(CALLS, file=jvm.stdin, flush=True)
    kills = 0
    while not select.select([jvm.stdout], [], [], chance.uniform(0.02, 0.3))[0]:
        n, kills = chance.randrange(2), kills + 1
        workers[n].kill()
        workers[n].communicate()
        workers[n] = start(n)
    lost = int(jvm.stdout.readline())
    assert kills > 0 and lost > 0
    eventually(lambda: ask(100) == 0, lambda: "the JVM does not reach the new workers")
    eventually(lambda: ask("leases") == 0)
    growth = resident(survivor, "RssAnon") - memory, ask("heap") - heap
    ask("close")

    print(f"\n{CALLS} calls answered, {lost} failed, {kills} kills; bytes of growth: {growth}")
    print(f"held at the start: {jvm_held, survivor_held}")
    assert max(growth) < 4 * MIB
    eventually(lambda: held()[0] <= jvm_held and held()[1] <= survivor_held, held)
    assert resident(jvm, "RssShmem") == resident(survivor, "RssShmem") == 0
