"""The hurray4j command, as a client of a Python server and as the conformance runner."""

import json
import sys

import numpy

from support import echo


def test_a_jvm_puts_and_fetches_through_shared_memory(listen, connect, processes, folder):
    address, array = listen().address, numpy.arange(60_000.0).reshape(3, -1)
    numpy.save(folder / "in.npy", array)
    sent = processes.cli("send", folder / "in.npy", "--key", "x", "--to", address, "--json")
    assert (connect(address).fetch("x").numpy() == array).all()
    fetched = processes.cli(
        "fetch", "x", "--from", address, "--raw", "--out", folder / "out", "--json"
    )
    assert (folder / "out").read_bytes() == array.tobytes()
    assert json.loads(sent)["path"] == json.loads(fetched)["path"] == "shared-memory"


def test_the_decoder_the_client_and_the_server_conform(listen, processes):
    server = listen({"echo": echo, "fail": lambda inputs: 1 / 0})
    testee = sys.executable, "-B", "-m", "hurray4j.testee"
    options = "--json", "--client", "--extension", "--timeout", "60", "--server", server.address
    report = json.loads(processes.cli("conformance", *options, "--", *testee))
    assert report["failed"] == 0 and report["passed"] > 1800
