"""`torch("cuda")` of a host tensor, on the stand-in."""

import textwrap

import pytest

PRELUDE = """
import logging
torch, client, MIB = use_torch(), hurray4j.Client(sys.argv[1]), 1 << 20
warnings = []
logging.getLogger("hurray4j").addFilter(lambda record: warnings.append(record.getMessage()))
def ask(value, size=MIB, client=client):
    return client.call("echo", {"x": numpy.full(size, value, "u1")})["x"]
def registrations():
    text = ctypes.create_string_buffer(4096)
    LIBCUDA.standInLive(text, len(text))
    return int((re.findall(rb"(\\d+) registration", text.value) or [0])[0])
pinned_copies = LIBCUDA.standInRegisteredCopies
"""


@pytest.fixture
def run(host):
    host.echo_server()
    return lambda source, **settings: host.run(
        PRELUDE + textwrap.dedent(source), host.socket, **settings
    )


def test_the_stand_in_registers_as_an_h100_did(run):
    run(
        """
        from hurray4j._memory import libc
        def outcome(map_it, flags):
            fd, out = libc.create_memfd(MIB), torch.zeros(1)
            own = libc.Mapping.shared(fd, MIB)
            mapping = map_it(fd, MIB)
            with gpu().current():
                if code := driver.code_of("cuMemHostRegister_v2", mapping.address, MIB, flags):
                    return code
                ctypes.memset(own.address, 2, MIB)
                out.numpy(), gpu().copy_now(out.data_ptr(), mapping.address, 1)
                driver.call("cuMemHostUnregister", mapping.address)
            return "fresh" if out.numpy()[0] == 2 else "stale"
        read_only = lambda fd, size: libc.Mapping.shared(fd, size, read_only=True)
        assert (outcome(read_only, 8), outcome(read_only, 0)) == ("fresh", 1)
        assert outcome(libc.Mapping.private, 8) == outcome(libc.Mapping.private, 0) == "stale"
        assert outcome(libc.Mapping.shared, 0) == "fresh"
        """
    )


def test_a_warm_upload_registers_allocates_and_maps_nothing(run):
    run(
        """
        out = torch.zeros(MIB)
        torch.empty_strided = lambda *arguments, **options: out  # As its caching allocator would.
        for is_warm in False, True:
            before, _ = pinned_copies(), cold_calls()
            for value in range(20):
                assert (ask(value).torch("cuda").numpy() == value).all()
            assert pinned_copies() == before + 20 and (cold_calls() == []) == is_warm
        """
    )


def test_a_reused_block_is_never_read_stale(run):
    run(
        """
        from hypothesis import HealthCheck, given, settings, strategies as st
        sizes = st.sampled_from([1, 65_535, 65_536, 70_001, 300_000, MIB, MIB + 1, 3 * MIB])
        writes = st.none() | st.floats(0, 1, exclude_max=True)
        steps = st.tuples(sizes, writes, writes, st.booleans(), st.booleans())
        random = numpy.random.default_rng(5)

        @settings(max_examples=40, deadline=None, derandomize=True, database=None,
                  suppress_health_check=list(HealthCheck))
        @given(st.lists(steps, min_size=3, max_size=8))
        def check(steps):
            pending, kept = [], []
            for size, write_before, write_after, is_kept, is_awaited in steps:
                sent = numpy.frombuffer(bytearray(random.bytes(size)), "u1")
                tensor = client.call("echo", {"x": sent})["x"]
                if write_before is not None:
                    for array in sent, tensor.numpy():
                        array[int(write_before * size)] ^= 255
                with torch.cuda.stream(torch.cuda.Stream()):
                    pending.append((tensor.torch("cuda"), torch.cuda.current_stream(), sent))
                    if is_awaited:
                        pending[-1][0].numpy()
                if write_after is not None:
                    tensor.numpy()[int(write_after * size)] ^= 255
                kept += [tensor] * is_kept
                del tensor
                settle(client)
            for uploaded, stream, sent in pending:
                with torch.cuda.stream(stream):
                    assert numpy.array_equal(uploaded.numpy(), sent)
            torch._allocations.clear()

        check()
        assert pinned_copies() > 20 and not warnings, (pinned_copies(), warnings)
        """
    )


def test_a_segment_that_goes_during_an_upload_is_unregistered_after_it(run):
    run(
        """
        gate = Gate()
        with torch.cuda.stream(torch.cuda.Stream(cuda_stream=gate.stream)):
            uploaded = ask(7).torch("cuda")
            assert settle(client) == 1
            late = ask(8)
            client.close()
            REAPER.await_freed()
            assert registrations() == 1
            gate.open()
            assert (uploaded.numpy() == 7).all() and (late.torch("cuda").numpy() == 8).all()
        eventually(lambda: registrations() == 0)
        """
    )


@pytest.mark.parametrize(
    "setting", [{"CUDA_STAND_IN_FAIL": "cuMemHostRegister:801"}, {"CUDA_STAND_IN_LOCKABLE": "4096"}]
)
def test_a_driver_that_will_not_register_is_asked_once_and_costs_only_speed(run, setting):
    run(
        """
        assert all((ask(value).torch("cuda").numpy() == value).all() for value in range(5))
        assert "1 cuMemHostRegister" in cold_calls() and pinned_copies() == 0
        assert len(warnings) == 1 and "cuMemHostRegister failed: CUDA_ERROR" in warnings[0]
        """,
        **setting,
    )


def test_past_the_budget_uploads_are_pageable_until_an_unused_segment_makes_room(run):
    run(
        """
        from hurray4j._memory import limits, pinned
        limits.memory_bytes = lambda: 8 * 6 * MIB
        pinned._EVICTABLE_SECONDS, other = 3600, hurray4j.Client(sys.argv[1])
        def is_pinned(client):
            before = pinned_copies()
            assert (ask(3, 4 * MIB, client).torch("cuda").numpy() == 3).all()
            assert registrations() <= 1
            return pinned_copies() > before
        assert is_pinned(client) and not is_pinned(other) and "at most 6 MiB" in warnings[0]
        pinned._EVICTABLE_SECONDS = 0
        eventually(lambda: is_pinned(other))
        """
    )
