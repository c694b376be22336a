"""One line of a store's listing."""

from typing import NamedTuple


class Entry(NamedTuple):
    """A stored tensor. `byte_size` counts all its buffers."""

    key: str
    dtype: str
    shape: tuple[int, ...]
    byte_size: int
