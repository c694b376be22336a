"""TLS between a socket and a session."""

import ssl
from collections.abc import Iterator
from typing import Any

from .._protocol.outbox import Chunk

_READ_BYTES = 1 << 16


class TlsLayer:
    """Encrypts and decrypts in memory. A client gives the `host` that it expects."""

    def __init__(self, context: ssl.SSLContext, host: str | None = None) -> None:
        self._incoming, self._outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, host is None, host)
        self.is_ready = False
        self._shake_hands()

    @property
    def certificate(self) -> dict[str, Any] | None:
        return self._tls.getpeercert() or None

    def decrypt(self, data: memoryview) -> Iterator[memoryview]:
        """Raises SSLError if the peer is not trusted, or does not speak TLS."""
        self._incoming.write(data)
        if not self.is_ready:
            self._shake_hands()
        try:
            while self.is_ready and (plain := self._tls.read(_READ_BYTES)):
                yield memoryview(plain)
        except (ssl.SSLWantReadError, ssl.SSLZeroReturnError):
            return

    def encrypt(self, chunks: list[Chunk]) -> list[Chunk]:
        """Returns what to write: these chunks, after whatever the handshake has to say."""
        for chunk in chunks:
            self._tls.write(chunk)
        return [self._outgoing.read()] if self._outgoing.pending else []

    def _shake_hands(self) -> None:
        try:
            self._tls.do_handshake()
            self.is_ready = True
        except ssl.SSLWantReadError:
            pass
