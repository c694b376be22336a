"""The tests' worker. Given a file's name, it instead writes there what PyTorch gives alone."""

import os
import signal
import sys
from pathlib import Path

import hurray4j
import numpy
import torch

ROWS, WIDTH = 1_000_000, 8
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(WIDTH, 16), torch.nn.Tanh(), torch.nn.Linear(16, 2))
torch.set_grad_enabled(False)


def kill_once(name, pid):
    marker = Path(os.environ["STAGE"], name)
    if not marker.exists():
        marker.touch()
        os.kill(pid, signal.SIGKILL)


def score(call):
    ids = call["id"].numpy()
    if 200_000 in ids:
        kill_once("worker-killed", os.getpid())
    if 700_000 in ids:
        kill_once("executor-killed", os.getppid())
    return {"scores": model(call["features"].torch()), "seen": ids}


def echo(call):
    outputs = {f"{name}2": tensor for name, tensor in call.items()}
    rows = call["id"].shape[0]
    place = f"{os.environ['CUDA_VISIBLE_DEVICES']} {os.getppid()} {os.getpid()}"
    return outputs | {
        "place": [place] * rows,
        "shapes": [str([t.shape[1:] for t in call.values()])] * rows,
    }


def strict(call):
    if 77 in call["id"].numpy():
        raise ValueError("77 is unlucky")


def memory(call):
    """Returns the KiB that this worker has in memory, and that its executor has shared."""
    lines = Path("/proc/self/status").read_text().splitlines()
    lines += Path(f"/proc/{os.getppid()}/status").read_text().splitlines()
    sizes = [int(line.split()[1]) for line in lines if line.startswith(("RssAnon", "RssShmem"))]
    return {"kib": numpy.full(len(call["features"].torch().sum(1)), sizes[0] + sizes[1] + sizes[3])}


if len(sys.argv) > 1:
    features = torch.arange(ROWS)[:, None] * torch.arange(1, WIDTH + 1) % 1009
    model((features / 1024).float()).numpy().tofile(sys.argv[1])
else:
    with open(Path(os.environ["STAGE"], "workers"), "a") as started:
        print(os.getpid(), file=started)
    hurray4j.serve(methods={method.__name__: method for method in (score, echo, strict, memory)})
