"""What the Python ends share: the harness's orders and answers, and the methods that are called."""

import os
import sys
import time
from collections.abc import Callable

import torch

PREPARED = 2


def socket_name() -> str:
    """Returns a name for an abstract socket, which leaves no file behind."""
    return f"hurray4j-benchmark-{os.getpid()}"


def answer(text: object) -> None:
    print(f"answer: {text}", flush=True)


def listen_until_told(address: str) -> None:
    """Reports the address, and returns once the harness has closed our input."""
    answer(address)
    sys.stdin.read()


def obey(hand_over: Callable[[int, int], None]) -> None:
    """Answers each order with the nanoseconds of its handoffs, each of a size and a number."""
    for order in sys.stdin:
        load, count = order.split()
        size = int(load.split(",")[1])
        start = time.perf_counter_ns()
        for number in range(int(count)):
            hand_over(size, number % PREPARED)
        answer(time.perf_counter_ns() - start)


def expect(number: int, found: object) -> None:
    if found != number:
        raise AssertionError(f"the receiver read {found}; it must be {number}")


def last_element(tensor: torch.Tensor) -> int:
    return int(tensor[-1].item())


def add(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    return a + b + c


def total(images: torch.Tensor) -> torch.Tensor:
    return images.sum()
