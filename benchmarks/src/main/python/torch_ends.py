"""Hands shared tensors over as torch.multiprocessing does, by the strategy in SHARING.

The connection is what `Pipe` makes, which is faster than a `Queue` with its feeder thread.
"""

import functools
import os
import sys
import threading
from multiprocessing.connection import Client, Listener

import ends
import torch
import torch.multiprocessing


def serve(listener: Listener) -> None:
    with listener.accept() as pipe:
        while True:
            try:
                pipe.send(ends.last_element(pipe.recv()))
            except EOFError:
                return


def listen() -> None:
    name = ends.socket_name()
    threading.Thread(target=serve, args=[Listener(f"\0{name}")], daemon=True).start()
    ends.listen_until_told(name)


@functools.cache
def prepared(size: int, number: int) -> torch.Tensor:
    tensor = torch.full([size // 4], float(number))
    tensor.share_memory_()  # type: ignore[no-untyped-call]
    return tensor


def connect(name: str) -> None:
    with Client(f"\0{name}") as pipe:

        def hand_over(size: int, number: int) -> None:
            pipe.send(prepared(size, number))
            ends.expect(number, pipe.recv())

        ends.obey({"ROUND_TRIP": hand_over})


if __name__ == "__main__":
    # A child would inherit this from its parent; here both are children of the harness.
    torch.multiprocessing.current_process().authkey = str(os.getppid()).encode()
    torch.multiprocessing.set_sharing_strategy(os.environ["SHARING"])  # type: ignore
    connect(sys.argv[1]) if sys.argv[1:] else listen()
