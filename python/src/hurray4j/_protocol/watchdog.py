"""Decides when a peer has stalled."""

import math
from typing import Any

from ..errors import refusal
from .session import Session

_LONGEST_INTERVAL = 1.0
_FEWEST_CHECKS = 8
_LIKELY_CAUSES = (
    "it may be stopped, or in a method that holds Python's GIL."
    " To wait for longer, give the operation a timeout"
)


class Watchdog:
    """Its owner calls `check` every `interval` seconds.

    It counts checks and not seconds, so a pause of this process is not blamed on the peer.
    """

    def __init__(self, stall_timeout: float) -> None:
        self.interval = min(_LONGEST_INTERVAL, stall_timeout / _FEWEST_CHECKS)
        self._timeout = stall_timeout
        self._checks = stall_timeout / self.interval - 1
        self._heard = self._written = 0
        self._silent_checks = self._blocked_checks = 0

    def check(self, session: Session[Any], read: int, written: int, is_blocked: bool) -> None:
        """Pings or aborts the session. `is_blocked` says whether it has output that must wait."""
        # A peer that takes in a large tensor is alive, even if our ping is queued behind a frame.
        heard = read + session.outbox.progress
        is_owed = session.is_owed_bytes and session.wants_input
        is_silent = heard == self._heard and (is_owed or session.awaits_answer)
        self._silent_checks = self._silent_checks + 1 if is_silent else 0
        is_stuck = is_blocked and written == self._written
        self._blocked_checks = self._blocked_checks + 1 if is_stuck else 0
        self._heard, self._written = heard, written
        if self._blocked_checks >= self._checks:
            self._give_up(session, "the peer read nothing")
        elif self._silent_checks >= self._checks:
            place = "within a message or a tensor" if is_owed else "and answered no ping"
            self._give_up(session, f"the peer was silent {place}")
        elif not is_owed and self._silent_checks == math.ceil(min(self._checks / 4, 15)):
            session.ping()

    def _give_up(self, session: Session[Any], why: str) -> None:
        self._silent_checks = self._blocked_checks = 0
        if session.awaits_answer:
            why += f"; {_LIKELY_CAUSES}"
        session.on_stall(refusal("CONNECTION_STALLED", f"for {self._timeout:g} s {why}"))
