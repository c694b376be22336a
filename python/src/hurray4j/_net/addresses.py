"""Where a server listens."""

import os
import re
from typing import NamedTuple

AddressLike = str | os.PathLike[str] | tuple[str, int]

_MAX_PATH_BYTES = 104
_URL = re.compile(r"(tcp|tls)://(?:\[([^]]+)]|([^:/\[]+)):(\d{1,5})/?")


class UnixAddress(NamedTuple):
    """A path that starts with @ is abstract, and has no file."""

    path: str

    @property
    def is_abstract(self) -> bool:
        return self.path.startswith("@")

    @property
    def native(self) -> str:
        return "\0" + self.path[1:] if self.is_abstract else self.path

    @property
    def side_channel(self) -> "UnixAddress":
        return UnixAddress(self.path + ".fd")

    def __str__(self) -> str:
        return f"unix:{self.path}"


class TcpAddress(NamedTuple):
    host: str
    port: int
    is_tls: bool = False

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'tls' if self.is_tls else 'tcp'}://{host}:{self.port}"


Address = UnixAddress | TcpAddress


def parse(address: AddressLike) -> Address:
    """Takes unix:PATH, tcp://HOST:PORT, tls://HOST:PORT, a bare path or @NAME, or (host, port)."""
    if isinstance(address, tuple):
        return _tcp(address[0], address[1], is_tls=False)
    if not isinstance(address, str):
        return _unix(os.fspath(address))
    if address.startswith("unix:"):
        return _unix(address.removeprefix("unix://" if address.startswith("unix:///") else "unix:"))
    if url := _URL.fullmatch(address):
        return _tcp(url[2] or url[3], int(url[4]), is_tls=url[1] == "tls")
    if re.match(r"\w+://|tcp:|tls:", address):
        forms = "unix:PATH, tcp://HOST:PORT or tls://HOST:PORT"
        raise ValueError(f"the address is {address!r}; it must be {forms}")
    return _unix(address)


def _unix(path: str) -> UnixAddress:
    size = len(os.fsencode(path))
    if not 0 < size <= _MAX_PATH_BYTES or "\0" in path:
        allowed = f"1 to {_MAX_PATH_BYTES}, none of them 0"
        raise ValueError(f"the socket path {path!r} has {size} bytes; it must have {allowed}")
    return UnixAddress(path)


def _tcp(host: str, port: int, is_tls: bool) -> TcpAddress:
    if not 0 <= port <= 0xFFFF:
        raise ValueError(f"the port is {port}; it must be from 0 to 65535")
    return TcpAddress(host, port, is_tls)
