"""Forks callers, each of which a timer kills at a random moment. It is part of test_caller_soak.py.

Each line of its input is a number of callers. The answer is one line: how many of them died while
connecting, in their first call, and in a later one.
"""

import mmap
import os
import random
import signal
import sys
import traceback

import numpy

import hurray4j

SIZES = 1, 1024, 5000, 70_000
AT_ONCE = 2


def call_and_check(client, chance):
    x = numpy.arange(chance.choice(SIZES), dtype="int32") + chance.randrange(1 << 20)
    y = client.call("increment", {"x": x}, timeout=60)["y"].numpy()
    assert numpy.array_equal(y, x + 1), "a wrong answer"


def live(address, chance, stages, number):
    """The timer starts before a random stage, so that each is hit however slow the machine is."""
    client, doomed = None, chance.randrange(3)
    for step in range(1 << 30):
        stages[number] = min(step, 2)
        if step == doomed:
            signal.setitimer(signal.ITIMER_REAL, 10 ** chance.uniform(-4.5, -2.3))
        if client is None:
            client = hurray4j.Client(address)
        else:
            call_and_check(client, chance)


def await_death():
    status = os.waitstatus_to_exitcode(os.wait()[1])
    assert status == -signal.SIGALRM, f"a caller ended with {status}"


def kill_callers(address, count, seeds):
    stages = mmap.mmap(-1, count)
    for number in range(count):
        chance = random.Random(seeds.random())
        if os.fork() == 0:
            try:
                live(address, chance, stages, number)
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        if number >= AT_ONCE - 1:
            await_death()
    for _ in range(AT_ONCE - 1):
        await_death()
    return [stages[:].count(stage) for stage in range(3)]


if __name__ == "__main__":
    seeds = random.Random(0)
    for line in sys.stdin:
        print(*kill_callers(sys.argv[1], int(line), seeds), flush=True)
