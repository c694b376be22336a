"""The same methods for DJL's Python engine, with bare bytes.

DJL reads each property with four system calls, so a call has none: the number of its inputs
chooses the method, and the shapes are known here.
"""

import os

# DJL starts this process on the JVM's CPUs. PyTorch counts its own when it is imported.
os.sched_setaffinity(0, map(int, os.environ["CPUS"].split()))

import ends  # noqa: E402
import torch  # noqa: E402
from djl_python import Input, Output  # type: ignore # noqa: E402


def handle(request: Input) -> Output | None:
    inputs = [torch.frombuffer(each, dtype=torch.float32) for each in request.content.get_values()]
    if not inputs:  # The model is being loaded.
        return None
    output = ends.add(*inputs) if len(inputs) == 3 else ends.total(inputs[0].view(32, 3, 224, 224))
    return Output().add(bytearray(output.numpy().data))
