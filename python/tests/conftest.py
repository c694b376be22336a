"""Fixtures: real JVMs, Python servers, and a check that no test leaks."""

import contextlib
import gc
import os
import ssl
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hypothesis
import pytest

import hurray4j
from gpu_host import STAND_IN, GpuHost
from support import Gate, Jvm, Processes, eventually, held_resources

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # The collections that end each test then pass over PyTorch's modules.


@pytest.fixture(autouse=True)
def no_leak():
    """Every descriptor and shared mapping that a test makes must go when its objects have."""
    before = held_resources()
    yield

    def is_back():
        gc.collect()
        return held_resources() <= before

    eventually(is_back, lambda: f"leaked {held_resources() - before}", seconds=5)


@pytest.fixture
def folder():
    # A socket's path has 104 bytes at most, which pytest's own folders can pass.
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@pytest.fixture
def processes():
    with Processes() as started:
        yield started


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="this Python has no PyTorch")


@pytest.fixture
def host(processes, folder):
    assert (STAND_IN / "libcuda.so.1").exists(), "the stand-in for libcuda needs a C compiler"
    return GpuHost(processes, folder)


@pytest.fixture
def as_root():
    if os.geteuid() != 0:
        pytest.skip("only root can act as another user")


@pytest.fixture(scope="session")
def keys():
    """A folder with cert.pem and key.pem, for 127.0.0.1."""
    with tempfile.TemporaryDirectory() as name:
        command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem"
        command += " -out cert.pem -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(command.split(), cwd=name, check=True, capture_output=True)
        yield Path(name)


@pytest.fixture(scope="session")
def client_tls(keys):
    return ssl.create_default_context(cafile=keys / "cert.pem")


@pytest.fixture
def server_tls(keys):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(keys / "cert.pem", keys / "key.pem")
    return context


@pytest.fixture(scope="session")
def jvm(keys):
    with Processes() as started:
        peer = started.java("io.hurray4j.python.ServingPeer", keys)
        yield Jvm(*peer.stdout.readline().split())


@pytest.fixture
def closing():
    """Takes a client or a server, and aborts it when the test ends."""
    opened = []
    yield lambda endpoint: opened.append(endpoint) or endpoint
    while opened:
        opened.pop().abort()


@pytest.fixture
def connect(closing, client_tls):
    def connect(address, **options):
        if str(address).startswith("tls:"):
            options.setdefault("tls", client_tls)
        return closing(hurray4j.Client(address, **{"timeout": 60, **options}))

    return connect


@pytest.fixture
def listen(closing, folder, server_tls):
    """Starts a Python server that has a store."""

    def listen(methods=None, scheme="unix", **options):
        address = f"unix:{folder}/s" if scheme == "unix" else f"{scheme}://127.0.0.1:0"
        options = {"store": hurray4j.Store(), **options}
        if scheme == "tls":
            options["tls"] = server_tls
        return closing(hurray4j.Server(address, methods, **options))

    return listen


@pytest.fixture
def gate():
    gate = Gate()
    yield gate
    gate.opened.set()
    gate.calls.clear()


@pytest.fixture
def threads():
    pool = ThreadPoolExecutor(16)
    yield pool
    pool.shutdown(wait=False)


@pytest.fixture
def start_worker(processes, connect, folder):
    """Runs a script that serves on the address in its first argument, and connects to it."""

    def start_worker(script, *arguments, **options):
        worker, clients = processes.python(script, folder / "s", *arguments), []

        def is_up():
            assert worker.poll() is None
            with contextlib.suppress(ConnectionError):
                clients.append(connect(folder / "s", **options))
            return clients

        eventually(is_up, seconds=120)
        return worker, clients[0]

    return start_worker


@pytest.fixture(params=["unix", "tcp", "tls"])
def scheme(request):
    return request.param


@pytest.fixture
def client(jvm, connect):
    """A client that shares memory with the JVM."""
    return connect(jvm.unix)
