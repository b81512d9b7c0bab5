import os

from csbench.execute import pipeline
from csbench.execute.pace import Pace
from support import run, solver_file

NEVER_CALM = 1e-9


def test_a_disturbed_machine_uses_up_the_patience_and_leaves_the_thread_free():
    pace, cores = Pace(NEVER_CALM, patience=0.05), os.process_cpu_count()
    pace.wait_for_calm()
    assert pace.patience <= 0
    assert os.process_cpu_count() == cores


def test_waiting_is_neither_the_solvers_time_nor_under_its_limit(monkeypatch):
    paces = []
    monkeypatch.setattr(pipeline, "Pace", lambda: paces.append(Pace(NEVER_CALM, patience=3)) or paces[0])
    results = run(solver_file("mine", "time.sleep(1e-3)"), timeout=2)
    assert results.summary.status[0] == "ok"
    assert paces[0].patience < 1
    assert results.cells.call_seconds[0].max() < 2
