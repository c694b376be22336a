"""What the protocol needs from memory. The real implementation is in the package _memory."""

from typing import NamedTuple, Protocol

import numpy
from numpy.typing import NDArray

from .descriptors import Descriptor
from .envelopes import Envelope

Bytes = NDArray[numpy.uint8]


class SharedRange(Protocol):
    """Memory that can be lent to the peer. It is not reused while anything refers to it."""

    @property
    def segment_id(self) -> int:
        """The id of its segment on the side channel."""

    @property
    def offset(self) -> int:
        """Where it starts in its segment."""


class Incoming(NamedTuple):
    """A tensor that has arrived. A lease on its buffer lasts as long as the array does."""

    descriptor: Descriptor
    buffer: Bytes
    copied: bool


class Outgoing(NamedTuple):
    """A tensor to send: as data frames if its body is a memoryview, and otherwise as a locator."""

    descriptor: Descriptor
    body: memoryview | SharedRange


class Landing(Protocol):
    """Storage for a buffer that arrives in data frames."""

    def append(self, chunk: memoryview) -> None:
        """Adds the next bytes, or raises NO_ROOM."""

    def finish(self) -> Bytes:
        """Returns the full buffer."""


class Memory(Protocol):
    """The memory of one connection.

    A refusal raises HurrayError, and a side channel that has broken raises ConnectionError.
    """

    @property
    def is_attached(self) -> bool:
        """Whether the connection has a side channel."""

    def attach(self, token: bytes) -> None:
        """Adopts the side channel on which a client has sent `token`."""

    def landing(self, size: int) -> Landing:
        """Prepares for a buffer of `size` bytes."""

    def borrow(self, locator: Envelope, size: int) -> tuple[Bytes, bool]:
        """Returns the buffer that a locator names, and whether it had to be copied.

        Unless this raises, the lease's id comes out of `take_ended_leases` once it is not needed.
        """

    def skip(self, locator: Envelope) -> None:
        """Takes note of a locator that will not be used."""

    def retire(self, segment_id: int) -> None:
        """Forgets a segment of the peer's."""

    def share(self, shared: SharedRange) -> bool:
        """Makes sure that the peer has the range's segment. False means that it must wait."""

    def has_news(self) -> bool:
        """Whether either of the next two methods would return something."""

    def take_ended_leases(self) -> list[int]:
        """Returns the ids of the borrowed buffers that have been dropped since the last call."""

    def take_retired_segments(self) -> list[int]:
        """Returns the ids of our own segments that have been dropped since the last call."""
