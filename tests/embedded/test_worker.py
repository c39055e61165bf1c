import sys

import pytest
import redis
from celery import Celery

from rollbook.embedded.child import Child, wait_until
from rollbook.embedded.valkey import Valkey
from rollbook.home import Home
from tests.served import CHECKOUT

WORKER = """
import pathlib, sys, time
from celery import Celery
from rollbook.embedded.worker import run_worker

app = Celery(broker=sys.argv[1])

@app.task(name="work")
def work(name):
    with open(name, "a") as runs:
        runs.write("ran")
    while name.startswith("long") and not pathlib.Path("release").exists():
        time.sleep(0.02)

run_worker(app, {"default": 1, "bulk": 1})
"""


@pytest.fixture
def send(tmp_path):
    home = Home(tmp_path / "home")
    broker = home.redis_url.replace("unix://", "redis+socket://")
    worker = Child(home, "worker", patience=0.2)
    with Valkey(home).in_use(), Celery(broker=broker, set_as_current=False) as app:
        worker.start([sys.executable, "-c", WORKER, broker], cwd=tmp_path, env={"PYTHONPATH": str(CHECKOUT)})
        yield lambda queue, name: app.send_task("work", [name], queue=queue)
        worker.stop()


def test_short_jobs_pass_any_number_of_long_ones(send, tmp_path):
    for number in range(30):
        send("bulk", f"long-{number}")
    assert wait_until((tmp_path / "long-0").exists, 60)
    for number in range(30):
        send("default", f"short-{number}")
    assert wait_until((tmp_path / "short-29").exists, 60)
    assert not (tmp_path / "long-1").exists()


def test_copies_of_a_waiting_job_are_dropped_and_one_sent_after_it_began_is_not(send, tmp_path):
    for name in ["long", "copied", "copied", "copied"]:
        send("bulk", name)
    assert wait_until((tmp_path / "long").exists, 60)
    send("bulk", "long")
    send("bulk", "last")
    with redis.Redis.from_url(Home(tmp_path / "home").redis_url) as client:
        assert wait_until(lambda: not client.llen("bulk"), 60)
    # Messages are handled in order, so once this has run the worker has seen all the others.
    send("default", "marker")
    assert wait_until((tmp_path / "marker").exists, 60)
    (tmp_path / "release").touch()
    assert wait_until((tmp_path / "last").exists, 60)
    assert (tmp_path / "copied").read_text() == "ran"
    assert (tmp_path / "long").read_text() == "ranran"
