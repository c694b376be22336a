"""What the Python ends share: the harness's orders and answers, and the methods that are called."""

import functools
import os
import socket
import sys
import time
from collections.abc import Callable, Mapping

import numpy
import numpy.typing
import torch

PREPARED = 2

# Hands over a tensor of a size, whose elements are a number.
Handoff = Callable[[int, int], None]


def socket_name() -> str:
    """Returns a name for an abstract socket, which leaves no file behind."""
    return f"hurray4j-benchmark-{os.getpid()}"


def answer(text: object) -> None:
    print(f"answer: {text}", flush=True)


def listen_until_told(address: str) -> None:
    """Reports the address, and returns once the harness has closed our input."""
    answer(address)
    sys.stdin.read()


def obey(handoffs: Mapping[str, Handoff], afterwards: Mapping[str, Handoff] = {}) -> None:
    """Answers each order with the nanoseconds of its handoffs, by the kind of its load.

    `afterwards` checks the last of them, untimed, where a handoff cannot check itself.
    """
    for order in sys.stdin:
        load, count = order.split()
        kind, size = load.split(",")[0], int(load.split(",")[1])
        hand_over = handoffs[kind]
        start = time.perf_counter_ns()
        for number in range(int(count)):
            hand_over(size, number % PREPARED)
        elapsed = time.perf_counter_ns() - start
        if kind in afterwards:
            afterwards[kind](size, number % PREPARED)
        answer(elapsed)


def set_congestion() -> None:
    """Gives this process's TCP sockets the run's congestion control."""
    name = os.environ["CONGESTION"].encode()
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        try:
            found = socket.socket(fileno=descriptor)
        except OSError:  # It is not a socket.
            continue
        if found.family == socket.AF_INET:
            found.setsockopt(socket.IPPROTO_TCP, socket.TCP_CONGESTION, name)
        found.detach()


@functools.cache
def prepared_array(size: int, number: int) -> numpy.typing.NDArray[numpy.float32]:
    return numpy.full(size // 4, number, numpy.float32)


def expect(number: int, found: object) -> None:
    if found != number:
        raise AssertionError(f"the receiver read {found}; it must be {number}")


def last_element(tensor: torch.Tensor) -> int:
    return int(tensor[-1].item())


def add(a: torch.Tensor, b: torch.Tensor, c: torch.Tensor) -> torch.Tensor:
    return a + b + c


def total(images: torch.Tensor) -> torch.Tensor:
    return images.sum()
