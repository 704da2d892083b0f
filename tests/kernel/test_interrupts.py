from types import SimpleNamespace

from minidb.kernel.interrupts import PAUSE_SECONDS, Interrupts


def test_only_a_long_statement_pauses_for_other_threads(monkeypatch):
    clock, pauses = SimpleNamespace(now=100.0), []
    fake = SimpleNamespace(monotonic=lambda: clock.now, sleep=lambda _: pauses.append(step))
    monkeypatch.setattr("minidb.kernel.interrupts.time", fake)
    interrupts = Interrupts()
    interrupts.restart(0)
    for step in range(1, 11):  # noqa: B007
        clock.now += 0.3 * PAUSE_SECONDS
        interrupts.check()
    assert pauses == [4, 8]
