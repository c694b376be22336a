"""Polling is bounded, and stops where it does not pay."""

import time
import types

import pytest

from hurray4j._net.poller import Poller


def fake_clock(monkeypatch, yield_takes):
    """Gives the poller a clock that only its yields move, and returns that and their times."""
    clock, spins = [0.0], []

    def sched_yield():
        spins.append(clock[0])
        clock[0] += yield_takes(clock[0])

    fake = types.SimpleNamespace(monotonic=lambda: clock[0], sched_yield=sched_yield)
    for module in "time", "os":
        monkeypatch.setattr(f"hurray4j._net.poller.{module}", fake)
    return clock, spins


@pytest.mark.parametrize("later_reads", [0, 1, 2])
def test_polling_in_vain_becomes_rare(monkeypatch, later_reads):
    fake_clock(monkeypatch, lambda now: 10e-6)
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
    fake_clock(monkeypatch, lambda now: 10e-6)
    poller = Poller(lambda timeout, _: ["slept"] if timeout else next(found))
    poller.wait(7)
    for _ in range(10):
        found = iter([[], [], ["event"]])
        assert poller.wait(7) == ["event"]


def spins_of(monkeypatch, seconds, yield_takes):
    """Returns the times at which a poller spun, over waits that each need one yield."""
    (clock, spins), looks = fake_clock(monkeypatch, yield_takes), iter(range(1 << 30))
    poller = Poller(lambda timeout, _: ["event"] if timeout or next(looks) % 2 else [])
    while clock[0] < seconds:
        assert poller.wait(7) == ["event"]
        clock[0] += 0.0001
    return spins


def test_spinning_stops_where_the_cpu_keeps_being_lost(monkeypatch):
    assert 10 <= len(spins_of(monkeypatch, 10, lambda now: 0.003)) <= 20


def test_each_short_burst_of_stalls_stops_spinning_only_briefly(monkeypatch):
    spins = spins_of(monkeypatch, 3, lambda now: 0.003 if now % 0.2 < 0.012 else 0.0001)
    assert 0.01 < max(later - earlier for earlier, later in zip(spins, spins[1:])) < 0.015
    assert spins[-1] > 2.99


def test_both_ends_sleep_once_their_calls_stop(listen, connect):
    client = connect(listen({"nothing": lambda _: None}).address)
    for _ in range(500):
        client.call("nothing")
    time.sleep(0.1)
    before = time.process_time()
    time.sleep(0.5)
    assert time.process_time() - before < 0.1
