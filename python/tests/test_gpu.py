"""GPU tensors between processes on the stand-in for libcuda, which prints any misuse."""

import os

import pytest

from support import refused


def test_without_a_driver_a_gpu_is_refused_by_name(listen, connect):
    if os.path.exists("/dev/nvidiactl"):
        pytest.skip("this machine has a GPU")
    client = connect(listen().address)
    with refused("DEVICE_UNAVAILABLE", "no NVIDIA driver"):
        client.allocate("float32", (2,), device="cuda")
    with pytest.raises(ValueError, match="it must be cpu or cuda"):
        client.fetch("x", device="tpu")


def test_arrays_cross_to_a_jvms_store_and_come_back_read_only_with_no_copy(host):
    server = host.jvm_store()
    host.run(
        """
        client = hurray4j.Client(sys.argv[1])
        random = numpy.random.default_rng(17)
        sent = {
            f"{dtype} {shape}": random.integers(0, 2, shape).astype(dtype) * numpy.ones((), dtype)
            for dtype in ("uint8", "int64", "float16", "complex128", "bool")
            for shape in ((), (0, 3), (1, 1), (5, 7), (70_001,))
        }
        client.put_all({name: Foreign(array) for name, array in sent.items()})
        on_gpu, on_host = client.fetch_all("", device="cuda"), client.fetch_all("")
        for name, array in sent.items():
            tensor, is_plain = on_gpu[name], array.size > 0 and array.dtype != bool
            assert numpy.array_equal(on_host[name].numpy(), array), name
            assert numpy.array_equal(read(tensor), array) and tensor.device == "cuda:0", name
            assert tensor.read_only == is_plain and not (tensor.copied and is_plain), name

        tensor = on_gpu["int64 (5, 7)"]
        interface = tensor.__cuda_array_interface__
        assert interface["data"] == (dlpack.fields_of(c := tensor.__dlpack__()).data, False)
        assert (interface["shape"], interface["typestr"]) == ((5, 7), "<i8")
        client.put("again", ByDlpack(tensor))
        assert numpy.array_equal(client.fetch("again").numpy(), sent["int64 (5, 7)"])

        halves = client.allocate("bfloat16", (3,), device="cuda")
        fill(halves, 0x40, new_stream())
        client.put("halves", halves)
        assert read(client.fetch("halves", device="cuda"), "u2").tolist() == [0x4040] * 3

        with refused("DEVICE_UNAVAILABLE", "is on cuda:0"):
            tensor.numpy()
        with refused("LAYOUT_UNAVAILABLE", "row-major"):
            client.put("x", Foreign(numpy.ones((2, 2), "u1"), strides=(1, 2)))
        with refused("DEVICE_UNAVAILABLE", "cuPointerGetAttribute"):
            client.put("x", Foreign(numpy.ones(2), data=(64, False)))
        """,
        host.socket,
    )
    server.terminate()
    assert "stand-in" not in server.stdout.read()


def test_a_warm_call_allocates_imports_maps_and_frees_nothing_at_either_end(host):
    server = host.start(
        """
        with serve_echo(sys.argv[1]):
            for _ in sys.stdin:
                print(cold_calls(), flush=True)
        """,
        host.socket,
    )
    server.stdout.readline()
    client = host.start(
        """
        client = hurray4j.Client(sys.argv[1])
        foreign, stream = Foreign(numpy.arange(1000)), new_stream()
        for _ in sys.stdin:
            for value in range(100):
                own = client.allocate_uninitialized("uint8", (1000,), device="cuda")
                fill(own, value, stream)
                outputs = client.call("echo", {"own": own, "foreign": foreign})
                assert (read(outputs["own"]) == value).all() and not outputs["own"].copied
                assert read(outputs["foreign"])[999] == 999
            print(cold_calls(), flush=True)
        """,
        host.socket,
    )

    def cold_calls(process):
        print(file=process.stdin, flush=True)
        return process.stdout.readline().strip()

    assert "cuMemCreate" in cold_calls(client) and "cuMemImport" in cold_calls(server)
    assert (cold_calls(client), cold_calls(server)) == ("[]", "[]")


def test_a_tensor_outlives_its_killed_sender_and_its_memory_goes_with_it(host):
    server, _ = host.echo_server()
    host.run(
        """
        client = hurray4j.Client(sys.argv[1])
        tensor = client.call("echo", {"x": client.allocate("int32", (9,), device="cuda")})["x"]
        capsule = tensor.__dlpack__(copy=False)
        os.kill(int(sys.argv[2]), 9)
        eventually(lambda: client._link.session.failure)
        client.close()
        eventually(lambda: used_mib() == 2)
        assert read(tensor, copy=False).tolist() == [0] * 9
        tensor.close()
        REAPER.await_freed()
        assert used_mib() == 2, "the capsule still has it"
        del capsule
        eventually(lambda: used_mib() == 0)
        """,
        host.socket,
        server.pid,
    )


def test_a_lease_outlasts_its_streams_work_and_a_late_stream_holds_up_no_other(host):
    host.echo_server()
    host.run(
        """
        client = hurray4j.Client(sys.argv[1])
        inputs, gate = {"x": Foreign(numpy.ones(64, "u1"))}, Gate()
        late, prompt = (client.call("echo", inputs)["x"] for _ in range(2))
        fill(late, 2, gate.stream)
        fill(prompt, 3, new_stream())
        del late, prompt
        eventually(lambda: borrowed(client) == 1)
        assert settle(client) == 1
        gate.open()
        eventually(lambda: borrowed(client) == 0)

        # The handle that another library gave to DLPack is never used again.
        gate, destroyed = Gate(), new_stream()
        late = client.call("echo", inputs)["x"]
        address = dlpack.fields_of(view := late.__dlpack__(stream=destroyed, copy=False)).data
        with gpu().current():
            driver.call("cuMemsetD8Async", address, 2, 64, gate.stream)
            LIBCUDA.cuStreamDestroy_v2(ctypes.c_void_p(destroyed))
        del late, view
        assert settle(client) == 1
        gate.open()
        eventually(lambda: borrowed(client) == 0)

        async def main():
            async with await hurray4j.AsyncClient.connect(sys.argv[1]) as client:
                gate = Gate()
                slow = {"x": Foreign(numpy.full(1 << 22, 7, "u1"), gate.stream)}
                late = asyncio.ensure_future(client.call("echo", slow))
                await asyncio.sleep(0)
                assert (read((await client.call("echo", inputs))["x"], copy=False) == 1).all()
                assert not late.done()
                gate.open()
                assert (read((await late)["x"]) == 7).all()

        asyncio.run(main())
        """,
        host.socket,
    )


def test_our_threads_leave_a_capture_alone(host):
    host.echo_server()
    host.run(
        """
        client = hurray4j.Client(sys.argv[1])
        inputs, stream = {"x": Foreign(numpy.ones(64, "u1"))}, new_stream()
        captured = client.call("echo", inputs)["x"]
        captured.record_stream(stream)
        with gpu().current():
            assert LIBCUDA.cuStreamBeginCapture_v2(ctypes.c_void_p(stream), 0) == 0
        with refused("TENSOR_REFUSED", "being captured"):
            client.call("echo", {"x": captured})
        del captured
        fill(client.call("echo", inputs)["x"], 1, new_stream())
        eventually(lambda: borrowed(client) == 1)
        with gpu().current():
            graph = ctypes.byref(ctypes.c_void_p())
            assert LIBCUDA.cuStreamEndCapture(ctypes.c_void_p(stream), graph) == 0
        eventually(lambda: borrowed(client) == 0)
        """,
        host.socket,
    )


ECHO_TWICE = """
    inputs = {"x": Foreign(numpy.arange(300_000))}
    client = hurray4j.Client(sys.argv[1])
    if sys.argv[2:]:
        with refused("DEVICE_UNAVAILABLE", sys.argv[2]):
            client.call("echo", inputs)
    outputs = client.call("echo", inputs)
    assert outputs["x"].copied and numpy.array_equal(read(outputs["x"]), inputs["x"].array)
    with refused("TENSOR_REFUSED", "only tensors on the cpu"):
        client.put("x", inputs["x"])
"""


def test_tcp_stages_a_tensor(host):
    host.run(ECHO_TWICE, host.echo_server("tcp://127.0.0.1:0")[1])


@pytest.mark.parametrize("started", [True, False])
def test_another_gpu_is_staged_or_if_it_was_not_known_first_refused_by_name(host, started):
    host.echo_server(started=started, CUDA_VISIBLE_DEVICES="1")
    refusal = [] if started else ["the memory is on GPU a0a1.*on GPU b0b1"]
    host.run(ECHO_TWICE, host.socket, *refusal, CUDA_VISIBLE_DEVICES="0")


def test_lies_and_a_full_device_are_refused_and_the_context_stays_usable(host):
    host.echo_server()
    host.run(
        """
        from hurray4j._protocol import envelopes

        def lie(text, change, code="DEVICE_UNAVAILABLE"):
            with hurray4j.Client(sys.argv[1]) as client:
                tensor = client.allocate("uint8", (4096,), device="cuda")
                change(tensor._gpu_array.buffer.owner)
                with refused(code, text):
                    client.call("echo", {"x": tensor})

        def claim(size):
            fields = envelopes.gpu_locator_fields(gpu().uuid, size)
            return lambda block: setattr(block.segment, "locator_fields", fields)

        lie("cuMemImport", lambda block: os.dup2(os.open(sys.executable, 0), block.segment.file.fd))
        lie("cuMemMap failed", claim(4 << 20))
        lie("no multiple", claim(8192))
        lie("max_held_bytes", claim(1 << 62), "NO_ROOM")
        lie("pass the end", lambda b: setattr(b, "offset", 2 << 20), "LOCATOR_OUT_OF_BOUNDS")

        client = hurray4j.Client(sys.argv[1])
        with refused("NO_ROOM", "cuMemCreate failed: CUDA_ERROR_OUT_OF_MEMORY"):
            client.allocate("uint8", (65 << 20,), device="cuda")
        assert read(client.call("echo", {"x": Foreign(numpy.int8(5))})["x"]) == 5
        """,
        host.socket,
        CUDA_STAND_IN_MEMORY=str(64 << 20),
    )


def test_after_a_fault_has_ended_the_context_leases_end_and_host_tensors_flow(host):
    host.echo_server()
    host.run(
        """
        import logging
        logging.disable()  # Of the memory that can no longer be freed.
        client, stream = hurray4j.Client(sys.argv[1]), new_stream()
        tensor = client.call("echo", {"x": Foreign(numpy.ones(64, "u1"))})["x"]
        fill(tensor, 2, stream)
        LIBCUDA.standInLoseContext(700)
        with refused("DEVICE_UNAVAILABLE", "CUDA_ERROR_ILLEGAL_ADDRESS"):
            client.call("echo", {"x": tensor})
        del tensor
        eventually(lambda: gc.collect() + 1 and borrowed(client) == 0)
        assert client.call("echo", {"x": numpy.ones(1)})["x"].numpy() == 1
        client.close()
        """,
        host.socket,
    )


def test_connecting_starts_no_driver_and_forks_and_exits_with_live_tensors_are_quiet(host):
    host.echo_server()
    host.run(
        """
        import warnings
        warnings.simplefilter("ignore", DeprecationWarning)  # Of a fork beside threads.
        client = hurray4j.Client(sys.argv[1])
        client.call("echo", {"x": numpy.ones(3)})
        assert driver.started_gpus() == []
        tensor = client.call("echo", {"x": Foreign(numpy.ones(3))})["x"]
        capsule = tensor.__dlpack__(stream=new_stream())
        if os.fork() == 0:
            with refused("DEVICE_UNAVAILABLE", "after a fork"):
                hurray4j.Client(sys.argv[1]).allocate("uint8", (1,), device="cuda")
            del tensor, capsule
            sys.exit()
        assert os.wait()[1] == 0 and read(tensor).tolist() == [1, 1, 1]
        """,
        host.socket,
    )
