import sys

import pytest
import redis
from celery import Celery

from rollbook_ops.embedded.child import Child, wait_until
from rollbook_ops.embedded.valkey import Valkey
from rollbook_ops.home import Home
from tests.served import CHECKOUT

pytestmark = pytest.mark.slow

WORKER = """
import pathlib, sys, time
from celery import Celery
from rollbook_ops.embedded.worker import run_worker
from rollbook_core.tenants.jobs.lanes import lane_limits

app = Celery(broker=sys.argv[1])

@app.task(name="work")
def work(name):
    with open(name, "a") as runs:
        runs.write("ran")
    if name.startswith("failing"):
        raise ValueError
    while name.startswith("long") and not pathlib.Path("release").exists():
        time.sleep(0.02)

run_worker(app, [lane_limits("default", 1), lane_limits("bulk", 1)])
"""


@pytest.fixture
def send(tmp_path):
    home = Home(tmp_path / "home")
    broker = home.redis_url.replace("unix://", "redis+socket://")
    worker = Child(home, "worker", patience=0.2)
    with Valkey(home).in_use(), Celery(broker=broker, set_as_current=False) as app:
        worker.start([sys.executable, "-c", WORKER, broker], cwd=tmp_path, env={"PYTHONPATH": str(CHECKOUT)})
        yield lambda queue, name, **options: app.send_task("work", [name], queue=queue, **options)
        worker.stop()


def test_a_worker_takes_only_what_it_can_start_and_keeps_a_thread_for_newcomers(send, tmp_path):
    for number in range(10):
        send("bulk-backlog", f"long-{number}")
    assert wait_until((tmp_path / "long-0").exists, 60)
    for number in range(10):
        send("default-backlog", f"short-{number}")
    send("bulk", "newcomer")

    assert wait_until(lambda: (tmp_path / "short-9").exists() and (tmp_path / "newcomer").exists(), 60)
    with redis.Redis.from_url(Home(tmp_path / "home").redis_url) as client:
        assert client.llen("bulk-backlog") == 9

    (tmp_path / "release").touch()
    assert wait_until((tmp_path / "long-9").exists, 60)


def test_a_task_that_fails_or_has_expired_gives_its_thread_back(send, tmp_path):
    for number in range(3):
        send("default-backlog", f"failing-{number}")
        send("default-backlog", "expired", expires=0.001)
    send("default-backlog", "last")

    assert wait_until((tmp_path / "last").exists, 60)
    assert not (tmp_path / "expired").exists()


def test_a_full_lane_stays_closed_and_the_others_open_after_a_lost_connection(send, tmp_path):
    send("bulk-backlog", "long-0")
    send("bulk-backlog", "long-1")
    assert wait_until((tmp_path / "long-0").exists, 60)

    with redis.Redis.from_url(Home(tmp_path / "home").redis_url) as client:
        client.client_kill_filter(_type="normal", skipme=True)
        assert wait_until(lambda: any(each["cmd"] == "brpop" for each in client.client_list()), 60)
        send("default-backlog", "short")
        assert wait_until((tmp_path / "short").exists, 60)
        assert client.llen("bulk-backlog") == 1

    (tmp_path / "release").touch()
    assert wait_until((tmp_path / "long-1").exists, 60)
