"""Writes the checkpoints that gpu-check loads, and times safetensors' own loader on the large one.

python -m hurray4j._checks.gpu_loading LARGE_FILE SMALL_FILE BYTES
"""

import importlib
import sys

import torch

from .torch_device import DEVICE, backend, median_seconds, say_if_on_cpu

_TENSORS = 128


def main(large: str, small: str, size: str) -> None:
    say_if_on_cpu()
    safetensors = importlib.import_module("safetensors.torch")
    for path, each in (large, int(size) // _TENSORS), (small, 1):
        tensors = {str(n): torch.full((each,), n, dtype=torch.uint8) for n in range(_TENSORS)}
        safetensors.save_file(tensors, path)
    seconds = median_seconds(
        0, lambda: (safetensors.load_file(large, DEVICE), backend.synchronize())
    )
    print(f"safetensors loading a checkpoint: {seconds * 1e6:.1f} us")


if __name__ == "__main__":
    main(*sys.argv[1:])
