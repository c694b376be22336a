"""The same methods for Jep, which gives and takes NumPy arrays."""

from typing import Any

import ends
import torch


def add(a: Any, b: Any, c: Any) -> Any:
    return ends.add(torch.from_numpy(a), torch.from_numpy(b), torch.from_numpy(c)).numpy()


def total(images: Any) -> Any:
    return ends.total(torch.from_numpy(images)).numpy().reshape(1)
