"""Maps the peer's GPU segments, each once."""

import uuid
import weakref
from collections.abc import Callable

from .._cuda import driver, mappings
from .._cuda.buffers import GpuBuffer
from .._cuda.driver import Gpu
from .._cuda.mappings import Mapping
from .._protocol.envelopes import Envelope
from ..errors import HurrayError, about, refusal
from .budget import Budget, Charge
from .libc import File


class _Loan:
    """Keeps a mapping for one borrowed buffer. Its lease ends when nothing refers to it."""

    __slots__ = ("_mapping", "_charge", "_lease_id", "_on_end")

    def __init__(
        self, mapping: Mapping, charge: Charge, lease_id: int, on_end: Callable[[int], None]
    ) -> None:
        self._mapping, self._charge = mapping, charge
        self._lease_id, self._on_end = lease_id, on_end

    def __del__(self) -> None:
        self._on_end(self._lease_id)


class PeerGpuSegment:
    """A GPU segment that has come on the side channel. It keeps `file` until it is mapped.

    One that the driver cannot map stays live, and every locator that names it is refused.
    """

    def __init__(self, segment_id: int, file: File, budget: Budget) -> None:
        self._name = f"GPU segment {segment_id}"
        self._budget = budget
        self._file: File | None = file
        self._terms: tuple[bytes, int, bool] | None = None
        self._mapping: Mapping | None = None
        self._fault: tuple[str, int] | None = None
        self._charge: Callable[[], Charge | None] = lambda: None

    def borrow(self, locator: Envelope, size: int, on_end: Callable[[int], None]) -> GpuBuffer:
        """Returns a buffer. `on_end` gets the lease's id when that ends."""
        if self._fault:
            raise HurrayError(*self._fault)
        terms = locator.device_uuid, locator.segment_size, bool(locator.read_only)
        if locator.dedicated or terms != (self._terms or terms):
            text = f"a locator calls {self._name} dedicated, or describes it unlike an earlier one"
            raise refusal("MESSAGE_MALFORMED", text)
        if locator.offset + size > locator.segment_size:
            end = f"the end of {self._name}, which has {locator.segment_size}"
            raise refusal("LOCATOR_OUT_OF_BOUNDS", f"{size} bytes at {locator.offset} pass {end}")
        charge = self._whole_charge(locator.segment_size)
        mapping = self._mapping or self._map(*terms)
        loan = _Loan(mapping, charge, locator.lease_id, on_end)
        buffer = GpuBuffer(mapping.gpu, mapping.address + locator.offset, size, loan)
        buffer.is_read_only = terms[2]
        return buffer

    def _whole_charge(self, size: int) -> Charge:
        """Any buffer keeps all of a segment alive, whatever the peer does."""
        charge = self._charge()
        if charge is None:
            self._budget.check_size(self._name, size)
            charge = Charge(self._budget, size)
            self._charge = weakref.ref(charge)
        return charge

    def _map(self, device: bytes, size: int, read_only: bool) -> Mapping:
        gpu = _gpu_with(device)
        assert self._file is not None
        try:
            self._mapping = mappings.import_segment(gpu, self._file.fd, size, read_only)
        except HurrayError as failure:
            error = about(f"cannot map {self._name}", failure)
            if failure.code != "NO_ROOM":
                self._fault = str(error), error.number
                self._file = None
            raise HurrayError(str(error), error.number) from None
        self._terms = device, size, read_only
        self._file = None
        return self._mapping


def _gpu_with(device: bytes) -> Gpu:
    for gpu in driver.gpus():
        if gpu.uuid == device:
            return gpu
    ours = ", ".join(describe(gpu.uuid) for gpu in driver.gpus())
    text = f"the memory is on {describe(device)}, and we map memory on {ours}"
    raise refusal("DEVICE_UNAVAILABLE", text)


def describe(device: bytes) -> str:
    return f"GPU {uuid.UUID(bytes=device)}" if len(device) == 16 else "no GPU"
