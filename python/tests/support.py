"""Helpers of the tests."""

import os
import re
import subprocess
import sys
import textwrap
import threading
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy
import pytest

import hurray4j

PACKAGE = Path(__file__).parent.parent
ROOT = PACKAGE.parent
NOBODY = 65534


def eventually(condition, describe=lambda: "it never happened", seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, describe()
        time.sleep(0.005)


def held_resources(process="self"):
    """Counts a process's sockets, pipes and memfds, open or mapped."""
    held = Counter()
    for fd in Path(f"/proc/{process}/fd").iterdir():
        try:
            kind = os.readlink(fd).split(":")[0]
        except FileNotFoundError:
            continue
        if kind in ("socket", "pipe", "/memfd", "anon_inode"):
            held[kind] += 1
    held["mappings"] = Path(f"/proc/{process}/maps").read_text().count("/memfd:")
    return held


def resident(process, kind):
    """Returns the bytes of a line of /proc/PID/status, such as RssAnon."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(rf"{kind}:\s*(\d+)", status)[1]) << 10


def mapping_of(address):
    """Returns the inode and the name of the file that is mapped at an address."""
    for line in Path("/proc/self/maps").read_text().splitlines():
        span, _, _, _, inode, *name = line.split()
        start, end = (int(bound, 16) for bound in span.split("-"))
        if start <= address < end:
            return int(inode), " ".join(name)


def is_shared(address):
    return mapping_of(address)[1].startswith("/memfd:")


def java_command():
    written = PACKAGE / "target" / "java-command.txt"
    if not written.exists():
        pytest.fail("the JVM is not built; run: mvn verify --projects python --also-make")
    return written.read_text().splitlines()


class Jvm(NamedTuple):
    """The addresses of ServingPeer."""

    unix: str
    tcp: str
    tls: str

    def counter(self, name):
        with hurray4j.Client(self.tcp, timeout=60) as client:
            return int(client.fetch("counter " + name).numpy())

    def await_leases(self, count):
        eventually(
            lambda: self.counter("leases") == count,
            lambda: f"{self.counter('leases')} leases are live, not {count}",
        )


class Processes:
    """Starts processes, and kills those that a test leaves behind."""

    def __init__(self):
        self._started = []

    def start(self, *command, **options):
        environment = {**os.environ, "PYTHONPATH": str(PACKAGE / "src")}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        options = {"env": environment, "text": True, **pipes, **options}
        self._started.append(subprocess.Popen(list(map(str, command)), **options))
        return self._started[-1]

    def java(self, *arguments, **options):
        return self.start(*java_command(), *arguments, **options)

    def cli(self, *arguments):
        """Runs the hurray4j command, which must succeed, and returns what it prints."""
        return output(self.java("io.hurray4j.cli.Main", *arguments))

    def python(self, source, *arguments, **options):
        """Starts a script that has hurray4j, numpy, os and sys imported."""
        source = "import hurray4j, numpy, os, sys\n" + textwrap.dedent(source)
        return self.start(sys.executable, "-B", "-c", source, *arguments, **options)

    def run_python(self, source, *arguments):
        """Returns what a script prints, on standard error too, once it has succeeded."""
        return output(self.python(source, *arguments, stderr=subprocess.STDOUT))

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for process in self._started:
            with process:
                process.kill()


def output(process, seconds=180):
    printed = process.communicate(timeout=seconds)[0]
    assert process.returncode == 0, printed
    return printed


def assert_same(tensor, expected):
    """Compares bits, so that a NaN equals itself."""
    found = tensor.numpy()
    expected = numpy.asarray(expected)
    expected = expected.astype(expected.dtype.newbyteorder("="))
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    assert found.tobytes() == expected.tobytes()


def refused(code, text=""):
    return pytest.raises(hurray4j.HurrayError, match=f"(?s)^{code}: .*{text}")


class Gate:
    """A method that returns its inputs once the gate is open."""

    def __init__(self):
        self.calls, self.opened = [], threading.Event()

    def __call__(self, call):
        self.calls.append(call)
        assert self.opened.wait(60)
        return call

    def await_calls(self, count):
        eventually(lambda: len(self.calls) == count)


def echo(inputs):
    return inputs
