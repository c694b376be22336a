"""Polling is bounded, and stops where it does not pay."""

import time
import types

import pytest

from hurray4j._net.poller import Poller


@pytest.mark.parametrize("later_reads", [0, 1, 2])
def test_polling_in_vain_becomes_rare(later_reads):
    timeouts, ready, polled_waits = [], [], 0
    poller = Poller(lambda timeout, _: timeouts.append(timeout) or ready)
    for _ in range(5000):
        timeouts.clear()
        ready = []
        assert poller.wait(7) == []
        assert timeouts[-1] == 7
        polled_waits += 0 in timeouts
        ready = ["the rest"]
        for _ in range(later_reads):
            assert poller.wait(7) == ["the rest"]
    assert 5 <= polled_waits <= 30


def test_an_event_that_comes_soon_needs_no_sleep(monkeypatch):
    monkeypatch.setattr("hurray4j._net.poller._SPIN_SECONDS", 1e9)
    poller = Poller(lambda timeout, _: ["slept"] if timeout else next(found))
    poller.wait(7)
    for _ in range(10):
        found = iter([[], [], ["event"]])
        assert poller.wait(7) == ["event"]


def test_spinning_stops_where_the_cpu_keeps_being_lost(monkeypatch):
    clock, spins, looks = [1000.0], [], iter(range(1 << 30))

    def lose_the_cpu():
        spins.append(clock[0])
        clock[0] += 0.003

    fake = types.SimpleNamespace(monotonic=lambda: clock[0], sched_yield=lose_the_cpu)
    for module in "time", "os":
        monkeypatch.setattr(f"hurray4j._net.poller.{module}", fake)
    poller = Poller(lambda timeout, _: ["event"] if timeout or next(looks) % 2 else [])
    while clock[0] < 1010:
        assert poller.wait(7) == ["event"]
        clock[0] += 0.001
    assert 20 <= len(spins) <= 40


def test_both_ends_sleep_once_their_calls_stop(listen, connect):
    client = connect(listen({"nothing": lambda _: None}).address)
    for _ in range(500):
        client.call("nothing")
    time.sleep(0.1)
    before = time.process_time()
    time.sleep(0.5)
    assert time.process_time() - before < 0.1
