import threading
import time
from concurrent.futures import ThreadPoolExecutor

from minidb.tools.server import admission


def test_short_turns_do_not_overlap(monkeypatch):
    monkeypatch.setattr(admission, "TURN_SECONDS", 60)
    line, steps = admission.AdmissionControl(), []

    def work(number):
        turn = line.wait_for_turn()
        steps.append(number)
        time.sleep(0.001)
        steps.append(number)
        turn.release()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(50)))
    assert steps[::2] == steps[1::2]
    assert sorted(steps[::2]) == list(range(50))


def test_turns_that_never_end_keep_nobody_out():
    line, all_in = admission.AdmissionControl(), threading.Barrier(8, timeout=60)
    with ThreadPoolExecutor(8) as pool:
        places = list(pool.map(lambda _: line.wait_for_turn() and all_in.wait(), range(8)))
    assert sorted(places) == list(range(8))
