import signal
import sys

import pytest

from rollbook_ops.embedded.child import Child, is_locked, wait_until
from rollbook_ops.embedded.supervisor import Watch
from rollbook_ops.home import Home

pytestmark = pytest.mark.slow


class Flaky:
    name = "flaky"
    up = False

    def __init__(self):
        self.starts = 0

    def start(self):
        self.starts += 1

    def running(self):
        return self.up


def test_restarts_slow_down_while_a_service_keeps_failing_and_are_prompt_again_after_a_steady_run():
    service, reports = Flaky(), []
    watch = Watch(service, reports.append, started_at=0)
    for tick in range(400):
        watch.check(tick / 4)
    assert [float(report.split()[-2]) for report in reports] == [0.5, 1, 2, 4, 8, 16, 30, 30, 30]
    assert service.starts == 8

    service.up = True
    watch.check(200)
    service.up = False
    watch.check(300)
    assert reports[-1] == "flaky stopped; restarting it in 0.5 s."


def test_a_child_that_ignores_the_request_to_stop_is_killed_with_its_own_children(tmp_path):
    home = Home(tmp_path)
    child = Child(home, "stubborn", patience=0.3)
    script = f"import os, signal; signal.signal({signal.SIGTERM:d}, signal.SIG_IGN); os.fork(); print(); signal.pause()"
    child.start([sys.executable, "-uc", script], logged=True)
    assert wait_until(lambda: child.log.read_text() == "\n\n", 30)
    child.stop()
    assert not is_locked(home.folder("run") / "stubborn.pid")
