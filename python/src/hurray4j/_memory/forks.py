"""Keeps the shared ranges that a forked child has inherited in use until it exits or execs.

Before each fork the parent maps a small memfd for writing, and afterwards unmaps it. The child
and its own children keep their copies of that mapping, whatever descriptors they close. The kernel
refuses to seal the memfd against writing until the last of those has gone.
"""

import math
import os
import threading
import time
import weakref
from collections import deque
from typing import Protocol

from . import libc

_POLL_SECONDS = 0.05


class Participant(Protocol):
    def before_fork(self) -> None:
        """Runs in the parent."""

    def after_fork_in_child(self) -> None:
        """Runs in the child, where other threads may have left their locks held for good."""


class _Child:
    def __init__(self) -> None:
        # The ranges that were made before this epoch are the child's too.
        self.epoch = math.inf
        self.held: deque[object] = deque()
        self.fd: int | None = None
        self.marker: libc.Mapping | None = None
        try:
            self.fd = libc.create_memfd(libc.PAGE, b"hurray-fork")
            self.marker = libc.Mapping.shared(self.fd, libc.PAGE)
        except OSError:
            self.close()  # We will never learn of its exit, so its ranges stay in use for good.

    def has_gone(self) -> bool:
        if self.fd is None or self.epoch == math.inf:
            return False
        try:
            libc.add_seals(self.fd, libc.SEAL_WRITE)
        except OSError:
            return False
        return True

    def close(self) -> None:
        if self.fd is not None:
            os.close(self.fd)
            self.fd = None


class Forks:
    """A range notes `epoch` when it is made, and is passed to `hold` when its arrays have gone."""

    def __init__(self) -> None:
        self.epoch = 0
        self.children: tuple[_Child, ...] = ()
        self._participants: dict[int, weakref.ref[Participant]] = {}
        self._ranges_exist = False
        self._lock = threading.RLock()
        self._forking: _Child | None = None
        self._is_watching = False

    def register(self, participant: Participant) -> None:
        key, participants = id(participant), self._participants
        participants[key] = weakref.ref(participant, lambda _: participants.pop(key, None))

    def expect_ranges(self) -> None:
        """Says that this process has shared memory. Until then a fork costs nothing."""
        self._ranges_exist = True

    def is_inherited(self, epoch: float) -> bool:
        """Whether a child that was forked after `epoch` lives."""
        return any(epoch < child.epoch for child in self.children)

    def hold(self, epoch: float, owner: object) -> None:
        """Keeps `owner` alive while any child that was forked after `epoch` lives."""
        for child in self.children:
            if epoch < child.epoch:
                child.held.append(owner)

    def _live_participants(self) -> list[Participant]:
        found = [reference() for reference in self._participants.copy().values()]
        return [participant for participant in found if participant is not None]

    def _before(self) -> None:
        self._lock.acquire()
        if self._ranges_exist:
            self._forking = _Child()
            self.children += (self._forking,)
            for participant in self._live_participants():
                participant.before_fork()

    def _after_in_parent(self) -> None:
        try:
            if self._forking is not None:
                child, self._forking = self._forking, None
                self.epoch += 1
                child.marker, child.epoch = None, self.epoch
                if not self._is_watching:
                    threading.Thread(target=self._watch, name="hurray4j-forks", daemon=True).start()
                    self._is_watching = True
        finally:
            self._lock.release()

    def _after_in_child(self) -> None:
        if self._forking is not None and self._forking.marker is not None:
            self._forking.marker.keep_for_good()
        self._lock, self._forking, self._is_watching = threading.RLock(), None, False
        for participant in self._live_participants():
            participant.after_fork_in_child()
        self._participants.clear()
        siblings, self.children = self.children, ()
        for sibling in siblings:
            sibling.close()

    def _watch(self) -> None:
        while self._forget_gone_children():
            time.sleep(_POLL_SECONDS)

    def _forget_gone_children(self) -> bool:
        with self._lock:
            gone = [child for child in self.children if child.has_gone()]
            self.children = tuple(child for child in self.children if child not in gone)
            for child in gone:
                child.close()
            self._is_watching = any(child.fd is not None for child in self.children)
            return self._is_watching


FORKS = Forks()
os.register_at_fork(
    before=FORKS._before,
    after_in_parent=FORKS._after_in_parent,
    after_in_child=FORKS._after_in_child,
)
