"""The tests' worker. Files in the folder STAGE steer it, and tell the test what it is doing."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import hurray4j
import numpy

RAISE, INVALID, KILL, HOLD = -1, -2, -3, -4
stage = Path(os.environ["STAGE"])


def note(name, what=os.getpid()):
    with open(stage / name, "a") as file:
        print(what, file=file)


def hold(gate):
    note(f"at-{gate}")
    while not (stage / gate).exists():
        time.sleep(0.002)


def load():
    note("loads")
    note("sockets", Path(os.environ["HURRAY4J_LISTEN"].removeprefix("unix:")).parent)
    model = (stage / "model").read_text() if (stage / "model").exists() else "1"
    if model == "broken":
        raise FileNotFoundError("no weights")
    if model == "slow":
        note("child", subprocess.Popen(["sleep", "600"]).pid)
        hold("loaded")
        return 1
    return int(model)


def double(call):
    """Doubles x, unless a row starts with a command."""
    x = call["x"].numpy()
    commands = set(x.reshape(len(x), -1)[:, 0].tolist()) if x.size else set()
    if HOLD in commands:
        hold("batch")
    if KILL in commands:
        note("kills")
        os.kill(os.getpid(), signal.SIGKILL)
    if RAISE in commands:
        raise ValueError(f"cannot double {x.reshape(len(x), -1)[:, -1].tolist()}")
    if INVALID in commands:
        raise hurray4j.InvalidInputError("a row is out of range")
    return {"y": x * 2 * version, "batch": numpy.full(len(x), len(x))}


def echo(call):
    """Returns the inputs, the batch's size, and the metadata that it saw."""
    rows = next(iter(call.values())).shape[0]
    seen = {f"saw.{key}": value for key, value in call.metadata.items()}
    return hurray4j.NamedTensors({**call, "batch": numpy.full(rows, rows)}, seen)


def describe(call):
    names = "OMP_NUM_THREADS", "CUDA_VISIBLE_DEVICES", "HURRAY4J_LISTEN", "HURRAY4J_WORKER"
    facts = {name: os.environ.get(name, "") for name in names}
    facts |= {"pid": str(os.getpid()), "copied": str(any(t.copied for t in call.values()))}
    if "gate" in call.metadata:
        hold(call.metadata["gate"])
    return hurray4j.NamedTensors({}, facts)


def shout(call):
    for stream in sys.stdout, sys.stderr:
        print("x" * 300_000, "\x1b[2Jdone", file=stream)


version = load()
hurray4j.serve(
    methods={
        "double": double,
        "unbatched": double,
        "echo": echo,
        "describe": describe,
        "shout": shout,
        "short": lambda call: {"y": call["x"].numpy()[1:]},
    }
)
