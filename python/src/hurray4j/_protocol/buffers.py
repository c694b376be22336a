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

    @property
    def locator_fields(self) -> bytes:
        """What its locator says beside that, encoded."""


class Incoming(NamedTuple):
    """A tensor that has arrived. A lease on its buffer lasts as long as the array does.

    If it was lent on a GPU, the buffer is empty, and the lease lasts as long as `on_gpu` does.
    """

    descriptor: Descriptor
    buffer: Bytes
    copied: bool
    on_gpu: object = None


class Outgoing(NamedTuple):
    """A tensor to send: as data frames if its body is a memoryview, and otherwise as a locator."""

    descriptor: Descriptor
    body: memoryview | SharedRange


class Landing(Protocol):
    """Storage for a buffer that arrives in data frames."""

    @property
    def unfilled(self) -> memoryview:
        """Where the next bytes go."""

    def advance(self, size: int) -> None:
        """Counts bytes that have been written to `unfilled`, or raises NO_ROOM."""

    def finish(self) -> Bytes:
        """Returns the full buffer."""


class GpuTerms(Protocol):
    """What the two ends of a connection know of each other's GPUs."""

    def is_usable(self) -> bool:
        """Whether this process may have a GPU."""

    def offer(self) -> bytes:
        """Returns the fields of our attach."""

    def agree(self, attach: Envelope) -> None:
        """Takes the peer's attach, once ours has been made."""

    def note_lent(self, stream: int) -> None:
        """Notes that GPU memory has been lent on a stream."""

    def note_unavailable(self, stream: int) -> None:
        """Notes that the peer has ended a stream with DEVICE_UNAVAILABLE."""


class Memory(Protocol):
    """The memory of one connection.

    A refusal raises HurrayError, and a side channel that has broken raises ConnectionError.
    """

    @property
    def is_attached(self) -> bool:
        """Whether the connection has a side channel."""

    @property
    def gpu(self) -> GpuTerms:
        """Its GPU side."""

    def attach(self, token: bytes) -> None:
        """Adopts the side channel on which a client has sent `token`."""

    def landing(self, size: int) -> Landing:
        """Prepares for a buffer of `size` bytes."""

    def copy_in(self, data: memoryview, largest: int) -> tuple[bytearray, int]:
        """Copies the buffers of an inline message, of which the `largest` has that many bytes.
        Returns the copy's block, and the offset at which it starts there."""

    def borrow(self, locator: Envelope, size: int) -> tuple[Bytes, bool]:
        """Returns the buffer that a locator names, and whether it had to be copied.

        Unless this raises, the lease's id comes out of `take_ended_leases` once it is not needed.
        """

    def borrow_on_gpu(self, locator: Envelope, size: int) -> object:
        """As `borrow`, for a handle that says cuda."""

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
