import math
from types import SimpleNamespace

from lpgame.runtime import deadline


def test_a_deadline_counts_down_and_is_hit_only_when_it_stops_work(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 100.0)
    monkeypatch.setattr(deadline, "time", clock)
    limited, endless = deadline.Deadline(5), deadline.Deadline()
    clock.monotonic = lambda: 103.0
    assert limited.remaining == 2 and not limited.passed()
    clock.monotonic = lambda: 106.0
    assert limited.remaining == 0 and not limited.was_hit
    assert limited.passed() and limited.was_hit
    assert endless.remaining == math.inf and not endless.passed()
