"""The model alone, on a full batch for each operation."""

import functools

import ends
import row_models
import torch


@functools.cache
def batch(size: int, number: int) -> torch.Tensor:
    return torch.full((64, size // 4), float(number))


def run(size: int, number: int) -> None:
    ends.expect(number, ends.last_element(row_models.run(batch(size, number))[-1]))


ends.obey({"ROWS": run})
