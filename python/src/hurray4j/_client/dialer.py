"""Keeps a client's current connection."""

import threading
from collections.abc import Callable

from .link import Link
from .scripts import Scripts


class Dialer:
    """Connects at once. If it `reconnects`, it does so again once the connection has been lost."""

    def __init__(self, connect: Callable[[], Link], reconnects: bool, caller_waits: bool) -> None:
        self._connect, self._reconnects, self._caller_waits = connect, reconnects, caller_waits
        self._lock = threading.RLock()
        self.scripts = Scripts(connect(), caller_waits)

    @property
    def must_dial(self) -> bool:
        return self._reconnects and self.scripts.link.session.failure is not None

    def current(self) -> Scripts:
        """Returns the scripts of the connection to use. It blocks only if it `must_dial`."""
        if self._reconnects and self.must_dial:
            with self._lock:
                if self.must_dial:
                    lost, self.scripts = self.scripts, Scripts(self._connect(), self._caller_waits)
                    lost.link.abort()
                    if not self._reconnects:  # The client has been closed meanwhile.
                        self.abort()
        return self.scripts

    def drain(self) -> Link:
        """Begins to close, and returns the link to wait for."""
        self._reconnects = False
        link = self.scripts.link
        link.drain()
        return link

    def abort(self) -> Link:
        """Ends the connection, and returns the link to wait for. A finalizer may call this."""
        self._reconnects = False
        link = self.scripts.link
        link.abort()
        return link
