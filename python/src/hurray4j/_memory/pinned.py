"""Page-locks the peer's segments, so that a GPU reads borrowed buffers at the speed of its bus.

Each gets a second mapping, shared and read-only. The private one that arrays lie in must never be
registered: the driver would copy all of its pages, and from then on read stale bytes.
"""

import functools
import logging
import os
import threading
import time
import weakref

from .._cuda import driver
from .._cuda.driver import Gpu
from .._cuda.reaper import REAPER
from ..errors import HurrayError
from . import limits
from .budget import Budget, Charge
from .libc import PAGE, File, Mapping
from .loans import Loan

_READ_ONLY = 8
# Registering costs several uploads, so a segment that is in use is not evicted for another.
_EVICTABLE_SECONDS = 1.0

log = logging.getLogger("hurray4j")


class Registration:
    """A registered mapping of a whole segment, which lasts until nothing refers to this."""

    def __init__(self, gpu: Gpu, file: File, size: int, charge: Charge) -> None:
        self.mapping = Mapping.shared(file.fd, size, read_only=True)
        self.used_at = 0.0
        REAPER.start()
        unregister = functools.partial(_unregister, gpu, self.mapping, charge)
        # It comes first, since an address must not be reused while the driver knows it.
        undo = weakref.finalize(self, REAPER.run, unregister)
        undo.atexit = False  # type: ignore[misc]
        if code := driver.code_of("cuMemHostRegister_v2", self.mapping.address, size, _READ_ONLY):
            undo.detach()
            raise driver.failure("cuMemHostRegister_v2", code)


def _unregister(gpu: Gpu, mapping: Mapping, charge: Charge) -> None:
    try:
        with gpu.current():
            driver.call("cuMemHostUnregister", mapping.address)
    except HurrayError:
        mapping.keep_for_good()
        raise


class PinnedSegments:
    """A registration lasts until its segment is retired or evicted, and its uploads have run."""

    def __init__(self, limit: int) -> None:
        self._budget = Budget(limit)
        self._lock = threading.RLock()
        # None stands for a segment that the driver has refused.
        self._by_file: weakref.WeakKeyDictionary[File, Registration | None]
        self._by_file = weakref.WeakKeyDictionary()
        self._warnings: set[str] = set()

    def locate(self, gpu: Gpu, loan: Loan, address: int) -> tuple[Registration, int] | None:
        """Returns where the bytes at an address of a loan lie in page-locked memory, or logs why
        they do not. It needs the GPU's context."""
        window, file = loan.window, loan.window.file()
        if file is None:
            log.debug("an upload is pageable, since its segment's descriptor has been closed")
        elif window.is_written(loan.start, loan.end):
            log.debug("an upload is pageable, since the tensor may have been written")
        else:
            with self._lock:
                known = self._by_file
                registration = known[file] if file in known else self._register(gpu, file)
            if registration is not None:
                registration.used_at = time.monotonic()
                offset = address - window.mapping.address + window.first * PAGE
                return registration, registration.mapping.address + offset
        return None

    def _register(self, gpu: Gpu, file: File) -> Registration | None:
        size = -(-os.fstat(file.fd).st_size // PAGE) * PAGE
        try:
            charge = Charge(self._budget, size)
        except HurrayError:
            self._warn(f"at most {self._budget.limit >> 20} MiB of segments are page-locked")
            if size <= self._budget.limit:
                self._evict()
            return None
        registration = None
        try:
            registration = Registration(gpu, file, size, charge)
        except (HurrayError, OSError) as failure:
            self._warn(f"a segment cannot be page-locked; check ulimit -l ({failure})")
        self._by_file[file] = registration
        return registration

    def _evict(self) -> None:
        """Makes room for a later upload. The driver may take long, so this one does not wait."""
        for file, registration in list(self._by_file.items()):
            if registration and time.monotonic() - registration.used_at > _EVICTABLE_SECONDS:
                del self._by_file[file]

    def _warn(self, reason: str) -> None:
        if reason not in self._warnings:
            self._warnings.add(reason)
            log.warning("uploads to the GPU are slower, since %s", reason)


@functools.cache
def pinned_segments() -> PinnedSegments:
    return PinnedSegments(min(4 << 30, limits.memory_bytes() // 8))
