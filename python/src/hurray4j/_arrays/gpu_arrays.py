"""Elements in GPU memory."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from .._cuda.buffers import GpuBuffer
from .dtypes import DataType


class GpuArray(NamedTuple):
    """`address` is the first element's. `strides` count elements; a bool takes a byte."""

    buffer: GpuBuffer
    address: int
    dtype: DataType
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @property
    def byte_size(self) -> int:
        return math.prod(self.shape) * self.dtype.carrier.itemsize

    @property
    def span_bytes(self) -> int:
        """From the first element to the end of the last, if no stride is negative."""
        reach = sum(step * (size - 1) for size, step in zip(self.shape, self.strides))
        return 0 if 0 in self.shape else (reach + 1) * self.dtype.carrier.itemsize

    @property
    def is_row_major(self) -> bool:
        steps = zip(self.shape, self.strides, row_major_strides(self.shape))
        return 0 in self.shape or all(size == 1 or real == packed for size, real, packed in steps)


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(filter(None, shape[after:])) for after in range(1, len(shape) + 1))


def row_major(buffer: GpuBuffer, dtype: DataType, shape: tuple[int, ...]) -> GpuArray:
    return GpuArray(buffer, buffer.address, dtype, shape, row_major_strides(shape))
