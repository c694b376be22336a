"""Where a server listens, and who may connect."""

import contextlib
import os
import ssl

import numpy
import pytest

import hurray4j
from support import NOBODY, assert_same, echo, eventually

AS_NOBODY = f"""
    import encodings.idna, numpy.ma
    os.setgid({NOBODY})
    os.setuid({NOBODY})
"""


@pytest.mark.parametrize("address", ["http://a:1", "tcp://a", "tcp://a:70000", "", "x" * 105])
def test_a_bad_address_is_named(address):
    with pytest.raises(ValueError, match="must"):
        hurray4j.Client(address)


def test_a_missing_server_is_named(folder):
    with pytest.raises(ConnectionError, match="absent: No such file"):
        hurray4j.Client(folder / "absent")


def test_an_abstract_socket_shares_memory(closing, connect):
    server = closing(hurray4j.Server(f"@hurray4j-test-{os.getpid()}"))
    assert connect(server.address).shares_memory


def test_plain_tcp_listens_only_on_loopback():
    with pytest.raises(ValueError, match="not loopback"):
        hurray4j.Server("tcp://0.0.0.0:0")


def test_a_server_takes_and_removes_only_its_own_socket(listen, connect, folder):
    first = listen()
    assert (folder / "s").stat().st_mode & 0o777 == 0o600
    with pytest.raises(OSError, match="in use"):
        listen()
    for name in os.listdir(folder):
        (folder / name).unlink()
    second = listen()
    first.close()
    assert connect(second.address).shares_memory
    second.close()
    (folder / "s").write_text("precious")
    with pytest.raises(FileExistsError):
        listen()
    assert (folder / "s").read_text() == "precious"


def test_a_client_checks_the_certificate_and_the_host(listen, connect, client_tls):
    address = listen(scheme="tls").address
    with pytest.raises(ConnectionError, match="CERTIFICATE_VERIFY_FAILED"):
        hurray4j.Client(address)
    with pytest.raises(ConnectionError, match="mismatch"):
        connect(address.replace("127.0.0.1", "localhost"))
    with pytest.raises(ValueError, match="not a tls:// address"):
        hurray4j.Client(address.replace("tls", "tcp"), tls=client_tls)


def test_a_method_knows_its_peer(listen, connect, server_tls, keys):
    peers, methods = [], {"who": lambda call: peers.append(call.peer)}
    server_tls.verify_mode = ssl.CERT_REQUIRED
    server_tls.load_verify_locations(keys / "cert.pem")
    address = listen(methods, "tls").address
    with pytest.raises(ConnectionError):
        connect(address)
    identity = ssl.create_default_context(cafile=keys / "cert.pem")
    identity.load_cert_chain(keys / "cert.pem", keys / "key.pem")
    connect(address, tls=identity).call("who")
    connect(listen(methods).address).call("who")
    assert peers[0].certificate["subject"] == ((("commonName", "test"),),)
    assert peers[0].address.startswith("tls://127.0.0.1:")
    assert peers[1] == hurray4j.Peer(1, os.geteuid(), None, None)


def test_another_users_server_must_be_trusted_and_then_shares_memory(
    as_root, processes, connect, folder
):
    folder.chmod(0o777)
    script = """
    server = hurray4j.Server(sys.argv[1], {"echo": lambda inputs: inputs}, users=["root"])
    print(flush=True)
    input()
    """
    processes.python(AS_NOBODY + script, folder / "s").stdout.readline()
    with pytest.raises(PermissionError, match="belongs to user nobody"):
        connect(folder / "s")
    client = connect(folder / "s", users=["nobody"])
    for n in range(5):
        x = client.call("echo", {"x": numpy.full(100_000, n)})["x"]
        assert_same(x, numpy.full(100_000, n))
        assert not x.copied
        x.numpy()[:] = -1


def test_another_user_is_admitted_only_by_name(as_root, processes, listen, folder):
    folder.chmod(0o755)
    script = """
    try:
        with hurray4j.Client(sys.argv[1]) as client:
            for n in range(5):
                x = client.call("echo", {"x": numpy.full(100_000, n)})["x"]
                assert (x.numpy() == n).all()
                x.numpy()[:] = -1
                del x
            print(client.shares_memory)
    except ConnectionError as error:
        print(error)
    """
    for users, printed in ([], "Permission denied"), ([1], "not admitted"), ([NOBODY], "True"):
        with listen({"echo": echo}, users=users) as server:
            assert printed in processes.run_python(AS_NOBODY + script, server.address)


def test_a_server_that_runs_out_of_descriptors_serves_again(processes, connect):
    script = """
        import logging, resource
        logging.disable()
        resource.setrlimit(resource.RLIMIT_NOFILE, (48, 48))
        server = hurray4j.Server("tcp://127.0.0.1:0", store=hurray4j.Store())
        print(server.address, flush=True)
        input()
    """
    address, clients = processes.python(script).stdout.readline().strip(), []
    with pytest.raises(ConnectionError):
        while len(clients) < 48:
            clients.append(connect(address))
    assert clients[0].keys() == []
    for client in clients:
        client.abort()

    def serves():
        with contextlib.suppress(ConnectionError):
            return connect(address).keys() == []

    eventually(serves)
