"""What PyTorch, CuPy and JAX ordinarily do with a received GPU tensor, on the stand-in."""

import textwrap

import pytest

# `ask` gets a tensor of one value from the server's pool, and `reuse` has the pool overwritten.
PRELUDE = """
client, COUNT = hurray4j.Client(sys.argv[1]), 4096
def ask(value, shape=COUNT):
    return client.call("echo", {"x": Foreign(numpy.full(shape, value, "u1"), LEGACY)})["x"]
def reuse():
    settle(client)
    return [ask(99) for _ in range(4)]
def values(address):
    return set(download(address, "u1", (COUNT,), (1,)).tolist())
def enqueue(*arguments):
    with gpu().current():
        driver.call(*arguments)
LEGACY = driver.LEGACY_STREAM
"""


@pytest.fixture
def run(host):
    host.echo_server()
    return lambda source: host.run(PRELUDE + textwrap.dedent(source), host.socket)


def test_an_input_that_is_read_late_on_a_side_stream_keeps_its_values(run):
    run(
        """
        torch = use_torch()
        side, out, x = torch.cuda.Stream(), torch.zeros(COUNT), ask(1).torch()
        x.numpy(), out.numpy()
        with torch.cuda.stream(side):
            out.copy_(x)
        x.record_stream(side)
        del x
        eventually(lambda: settle(client) == 0)
        later = reuse()
        with torch.cuda.stream(side):
            assert set(out.numpy()) == {1}
        """
    )


def test_a_receivers_write_is_its_own_unless_it_asks_for_a_view(host):
    server = host.start(
        """
        use_torch()
        def write(call):
            how = call.metadata["how"]
            if how in ("torch", "view"):
                call["x"].torch(copy=None if how == "torch" else False).fill_(4)
            else:
                capsule = call["x"].__dlpack__() if how == "dlpack" else None
                address = address_in(capsule) if capsule else (
                    call["x"].__cuda_array_interface__["data"][0])
                with gpu().current():
                    driver.call("cuMemsetD8Async", address, 4, 64, new_stream())
            return call
        with hurray4j.Server(sys.argv[1], {"write": write}):
            print(flush=True)
            sys.stdin.read()
        """,
        host.socket,
    )
    server.stdout.readline()
    host.run(
        """
        client = hurray4j.Client(sys.argv[1])
        x = client.allocate("uint8", (64,), device="cuda")
        fill(x, 8, new_stream())
        for how, left in ("torch", 8), ("dlpack", 8), ("interface", 8), ("view", 4):
            written = client.call("write", {"x": x}, metadata={"how": how})["x"]
            assert (set(read(written)), set(read(x))) == ({4}, {left}), how
        """,
        host.socket,
    )


def test_the_copy_is_made_once_and_the_lease_waits_only_for_it(run):
    run(
        """
        torch, tensor, gate = use_torch(), ask(1), Gate()
        with torch.cuda.stream(torch.cuda.Stream(cuda_stream=gate.stream)):
            x = tensor.torch()
        assert settle(client) == 1
        later = reuse()
        del later
        gate.open()
        assert set(tensor.torch().numpy()) == {1}, "another stream did not wait for the copy"
        eventually(lambda: settle(client) == 0)
        assert tensor.torch().data_ptr() == x.data_ptr() != tensor.torch(copy=True).data_ptr()
        assert tensor.__cuda_array_interface__["data"][0] == x.data_ptr()
        """
    )


def test_leases_end_on_the_calling_thread(run):
    run(
        """
        torch = use_torch()
        REAPER._is_started = True  # So its thread never runs.
        for value in range(20):
            assert set(ask(value).torch().numpy()) == {value}
        assert settle(client) == 0
        """
    )


def test_strides_arrive_as_they_were_sent(run):
    run(
        """
        use_torch()
        for options in {}, {"copy": False}:
            assert ask(1, (8, 1, 28, 28)).torch(**options).stride() == (784, 784, 28, 1)
        """
    )


def test_jax_is_given_a_capsule_that_keeps_the_values(run):
    run(
        """
        from types import SimpleNamespace
        sys.modules["jax.dlpack"] = SimpleNamespace(from_dlpack=lambda t: t.__dlpack__(stream=1))
        capsule = ask(1).__jax_array__()
        later = [read(tensor) for tensor in reuse()]
        assert values(address_in(capsule)) == {1}
        """
    )


@pytest.mark.parametrize(
    "address",
    [
        "x.__cuda_array_interface__['data'][0]",
        "address_in(x.__dlpack__(stream=LEGACY))",
    ],
)
def test_a_late_read_on_a_stream_that_we_never_hear_of_keeps_its_values(run, address):
    run(
        f"""
        out, gate, x = Foreign(numpy.zeros(COUNT, "u1")), Gate(), ask(1)
        enqueue("cuStreamSynchronize", out.stream)
        enqueue("cuMemcpyAsync", out.address, {address}, COUNT, gate.stream)
        cycle = [x]
        cycle.append(cycle)
        del x, cycle
        gc.collect()
        later = [t.__dlpack__() for t in reuse()]
        gate.open()
        enqueue("cuStreamSynchronize", gate.stream)
        assert values(out.address) == {{1}}
        """
    )


def test_a_view_in_a_dead_cycle_keeps_its_lease_until_its_work_has_run(run):
    run(
        """
        gate, cycle = Gate(), [ask(1)]
        fill(cycle[0], 2, gate.stream)
        cycle.append(cycle)
        del cycle
        gc.collect()
        assert settle(client) == 1
        gate.open()
        eventually(lambda: settle(client) == 0)
        """
    )


def test_a_write_through_the_array_interface_is_sent(run):
    run(
        """
        x = client.allocate("uint8", (COUNT,), device="cuda")
        enqueue("cuMemsetD8Async", x.__cuda_array_interface__["data"][0], 7, COUNT, new_stream())
        assert set(read(client.call("echo", {"x": x})["x"])) == {7}
        """
    )


def test_dlpack_orders_streams_and_copies_on_request(run):
    run(
        """
        import pytest
        x, reader = client.allocate("uint8", (COUNT,), device="cuda"), new_stream()
        out = client.allocate("uint8", (COUNT,), device="cuda").__dlpack__()
        fill(x, 7, new_stream())
        address = address_in(x.__dlpack__(stream=reader))
        enqueue("cuMemcpyAsync", address_in(out), address, COUNT, reader)
        enqueue("cuStreamSynchronize", reader)
        assert values(address_in(out)) == {7}

        fill(x, 8, new_stream())
        for options in {"copy": True}, {"dl_device": (2, 1)}:
            fields = dlpack.fields_of(capsule := x.__dlpack__(**options))
            assert fields.data != address and values(fields.data) == {8}
            assert fields.device_id == options.get("dl_device", (2, 0))[1]
        fill(x, 9, new_stream())
        assert set(numpy.from_dlpack(dlpack._Exported(x.__dlpack__(dl_device=(1, 0))))) == {9}
        with pytest.raises(BufferError):
            x.__dlpack__(dl_device=(1, 0), copy=False)
        """
    )


def test_a_pytorch_with_no_cuda_gets_a_tensor_on_the_cpu(run, torch):
    run(
        """
        import pytest, torch
        torch.cuda.is_available = lambda: False
        x = ask(5, (2, 3))
        assert x.torch("cpu").tolist() == [[5] * 3] * 2
        with pytest.raises(hurray4j.HurrayError, match="has no CUDA"):
            x.torch()
        """
    )


def test_record_stream_takes_a_stream_that_does_not_tell_its_handle(run):
    run(
        """
        from types import SimpleNamespace
        torch, gate, x = use_torch(), Gate(), ask(1)
        stream_id = torch.cuda.Stream(cuda_stream=gate.stream).stream_id
        place = {"device": "cuda:0", "device_index": 0, "device_type": 1}
        x.record_stream(SimpleNamespace(stream_id=stream_id, **place))
        del x
        assert settle(client) == 1
        gate.open()
        eventually(lambda: settle(client) == 0)
        """
    )


def test_an_external_stream_is_never_touched_once_it_may_have_been_destroyed(run):
    run(
        """
        torch, handle = use_torch(), new_stream()
        with torch.cuda.stream(torch.cuda.ExternalStream(handle)):
            tensors = ask(1), ask(2)
            arrays = tensors[0].torch(), tensors[1].torch(copy=False)
        with gpu().current():
            LIBCUDA.cuStreamDestroy_v2(ctypes.c_void_p(handle))
        assert set(read(client.call("echo", {"x": tensors[0]})["x"])) == {1}
        del tensors, arrays
        eventually(lambda: settle(client) == 0)
        """
    )


def test_another_gpu_can_copy_from_our_memory(run):
    run(
        """
        from hurray4j._cuda.buffers import private_buffer
        capsule, other = ask(5).__dlpack__(copy=False), driver.gpu(1)
        target = private_buffer(other, COUNT)
        other.copy_now(target.address, address_in(capsule), COUNT)
        assert values(target.address) == {5}
        """
    )


def test_threads_that_start_together_share_one_stream(run):
    run(
        """
        create, barrier, found = driver.Gpu.new_stream, threading.Barrier(4), set()
        driver.Gpu.new_stream = lambda gpu: time.sleep(0.02) or create(gpu)
        def use():
            barrier.wait()
            found.add(gpu().stream)
        threads = [threading.Thread(target=use) for _ in range(4)]
        [thread.start() for thread in threads], [thread.join() for thread in threads]
        assert len(found) == 1
        """
    )


def test_a_copy_of_a_gpu_tensor_has_its_own_memory_and_a_pickle_is_refused(run):
    run(
        """
        import copy, pickle, pytest
        x = ask(1)
        deep, shallow = copy.deepcopy(x), copy.copy(x)
        fill(x, 2, new_stream())
        assert [set(read(tensor)) for tensor in (x, shallow, deep)] == [{2}, {2}, {1}]
        with pytest.raises(TypeError, match="cannot be pickled"):
            pickle.dumps(x)
        """
    )


def test_a_staged_tensor_is_not_copied_again(host):
    host.run(
        """
        client = hurray4j.Client(sys.argv[1])
        inputs = {"x": Foreign(numpy.full(9, 3, "u1"))}
        early = client.call("echo", inputs)["x"]
        use_torch()
        for tensor in early, client.call("echo", inputs)["x"]:
            assert tensor.torch(copy=False).data_ptr() == tensor.torch().data_ptr()
            assert set(tensor.torch().numpy()) == {3}
        """,
        host.echo_server("tcp://127.0.0.1:0")[1],
    )


def test_a_staged_input_lands_on_the_methods_device(host):
    server = host.start(
        """
        torch = use_torch()
        torch.cuda.set_device(1)
        hurray4j.serve(sys.argv[1], {"where": lambda call: {"x": call["x"].device}})
        """,
        host.socket,
    )
    host.run(
        """
        eventually(lambda: is_listening(sys.argv[1]))
        answer = hurray4j.Client(sys.argv[1]).call("where", {"x": Foreign(numpy.uint8([1]))})
        assert answer["x"].strings() == ["cuda:1"], answer["x"].strings()
        """,
        host.socket,
        CUDA_STAND_IN_IPC="0",
    )
    assert server.poll() is None
