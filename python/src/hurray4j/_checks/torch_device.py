"""PyTorch's GPU. With no CUDA it is the CPU, which shows that a check can run."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

# About a tenth of a second.
_LATE_CYCLES = 200_000_000

backend: Any = getattr(torch, DEVICE)


def say_if_on_cpu() -> bool:
    if DEVICE == "cpu":
        print("skipped: this PyTorch has no CUDA, so only what needs none ran, on the CPU")
    return DEVICE == "cpu"


def stall() -> None:
    """Keeps the current stream from running later work for a moment."""
    if DEVICE == "cuda":
        backend._sleep(_LATE_CYCLES)


def median_seconds(seconds: float, body: Callable[[], object]) -> float:
    """Runs `body` for that long, and takes the later half of the runs."""
    times: list[float] = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end or len(times) < 6:
        start = time.perf_counter()
        body()
        times.append(time.perf_counter() - start)
    return statistics.median(times[len(times) // 2 :])
