"""These tests share one server, which the last of them stops."""

import json
import os
import re
import signal
import socket
import subprocess
from urllib.parse import quote

import pytest
import redis

from rollbook_ops.embedded.child import wait_until
from tests.served import CHILDREN, samples, serving

pytestmark = pytest.mark.slow

METRICS_TOKEN = "a-token-for-prometheus"
WATCHED = {"ROLLBOOK_LOG_LEVEL": "debug", "ROLLBOOK_METRICS_TOKEN": METRICS_TOKEN, "ROLLBOOK_WEB_PROCESSES": "2"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "redis.py").write_text("raise SystemExit('A file in the current folder replaced a library.')")
    with serving(folder, **WATCHED) as server:
        server.first_output = server.output
        yield server


def is_ready(server):
    try:
        return server.request("GET", "/readyz").status == 200
    except OSError:
        return False


def log_lines(server, **wanted):
    lines = (json.loads(line) for line in server.output.splitlines() if line.startswith("{") and line.endswith("}"))
    return [line for line in lines if wanted.items() <= line.items()]


def scrape(server):
    return samples(server.request("GET", "/metrics", key=METRICS_TOKEN).text)


def key_works(server, key=None):
    return server.request("GET", "/api/v1/me", key=key).status == 200


def test_the_first_run_prints_curl_lines_that_store_and_recall(server):
    store, recall = (line for line in server.first_output.splitlines() if line.lstrip().startswith("curl "))
    for line in (store, recall):
        result = subprocess.run(f"{line} --fail --noproxy '*'", shell=True, capture_output=True, text=True, check=True)
        assert "We deploy on Tuesdays." in result.stdout


def test_the_first_run_prints_a_sign_in_link_and_no_warning(server):
    assert server.request("GET", server.login_url.removeprefix(server.url)).status in (200, 302)
    assert "warn" not in server.first_output.lower()
    assert "Traceback" not in server.first_output


def test_a_tenant_is_created_beside_the_server_with_links_to_its_port(server):
    created = server.create_tenant("acme")
    assert created["tenant"] == "acme"
    assert created["login_url"].startswith(server.url)
    assert key_works(server, created["api_key"])
    assert server.living_children() == set(CHILDREN)


def test_the_operator_can_list_tenants_and_get_a_new_sign_in_link(server):
    assert "default" in server.run("tenant", "list").stdout.splitlines()
    link = server.run("tenant", "login", "default").stdout.strip()
    assert link != server.login_url
    assert link.startswith(f"{server.url}/login/")
    assert "No tenant is named other" in server.run("tenant", "login", "other").stderr


def test_the_scheduler_and_the_worker_run_a_job_that_comes_due(server):
    script = """
from datetime import timedelta
from rollbook_core.search.tasks import CATCH_UP
from rollbook_core.tenants.actors import system_actor
from rollbook_core.tenants.jobs.queueing import enqueue

actor = system_actor(Tenant.objects.get(name="default"))
with actor.transaction():
    print(enqueue(actor=actor, kind=CATCH_UP, delay=timedelta(milliseconds=1)).public_id)
"""
    result = server.run("manage", "shell", "-c", script)
    assert result.returncode == 0, result.stderr
    path = f"/api/v1/jobs/{result.stdout.split()[-1]}"
    assert wait_until(lambda: server.request("GET", path).json()["status"] == "done", 60), server.output


def test_the_doctor_finds_a_running_server_sound(server):
    assert wait_until(lambda: scrape(server)['rollbook_processes{duty="scheduler"}'] == 1, 60)
    result = server.run("doctor")
    assert (result.returncode, result.stderr) == (0, "")
    for topic in ("Settings", "Database", "Keys", "Workers", "Models", "Address"):
        assert f"ok      {topic}\n" in result.stdout


def test_the_server_seals_and_the_commands_verify_export_and_import(server):
    key = server.create_tenant("source")["api_key"]
    memory = server.request("POST", "/api/v1/memories", {"content": "We deploy on Tuesdays."}, key=key).json()
    assert wait_until(lambda: server.request("GET", "/api/v1/audit/verify", key=key).json()["unsealed"] == 0, 60)

    cut_off = server.run("verify", "source", "--head", f"999-{'0' * 32}", "--json")
    assert (cut_off.returncode, json.loads(cut_off.stdout)["problem"]) == (1, "cut_off")
    assert server.run("export", "source", "out.zip").returncode == 0
    assert (server.folder / "out.zip").stat().st_mode & 0o077 == 0
    result = server.run("import", "out.zip", "--name", "copy", "--json")

    new = json.loads(result.stdout)
    assert (set(new), new["tenant"]) == ({"tenant", "api_key", "login_url"}, "copy")
    recall = server.request("POST", "/api/v1/memories/recall", {"query": "release day"}, key=new["api_key"])
    assert [hit["id"] for hit in recall.json()["results"]] == [memory["id"]]


def test_a_request_is_followed_into_the_worker_and_no_role_logs_what_was_sent(server):
    mark, before = "zebracake", len(server.output)
    assert server.request("POST", "/api/v1/collections", {"name": mark}).status == 201
    server.request("POST", f"/api/v1/collections/{mark}/documents", {"title": mark, "text": f"All about {mark}."})
    server.request("GET", f"/api/v1/memories?scope=/{mark}")
    server.request("GET", f"/login/{mark}")
    for broken in (f"{mark} /{mark}\r\n\r\n", f"GET /{mark} HTTP/1.1\r\nBad {mark}: {server.api_key}\r\n\r\n"):
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            connection.sendall(broken.encode())
            assert b" 400 " in connection.recv(100)

    assert wait_until(lambda: log_lines(server, role="worker", kind="knowledge.ingest", status="done"), 120)
    (cause,) = log_lines(server, request_id=log_lines(server, kind="knowledge.ingest")[0]["request_id"], role="web")
    assert cause["route"].endswith("/documents")
    assert len(log_lines(server, logger="gunicorn.error", role="web")) == 2
    assert log_lines(server, role="scheduler")
    since = server.output[before:]
    assert all(line.startswith("{") for line in since.splitlines())
    for secret in (mark, server.api_key[-20:], METRICS_TOKEN, server.home.secret("valkey")):
        assert secret not in since


def test_metrics_add_up_over_processes_and_outlast_one(server):
    route = {"method": "GET", "route": "/api/v1/me", "status": 200}
    series = 'rollbook_http_requests_total{method="GET",route="/api/v1/me",status="200"}'
    before = scrape(server).get(series, 0)
    assert key_works(server)
    victim = log_lines(server, **route)[-1]["pid"]
    os.kill(victim, signal.SIGKILL)
    assert wait_until(lambda: any(f"pid:{victim})" in line["event"] for line in log_lines(server)), 60), server.output
    assert key_works(server)
    assert scrape(server)[series] == before + 2


def test_a_second_server_on_the_same_home_is_refused_and_harms_nothing(server):
    result = server.run("serve", "--port", "0")
    assert result.returncode == 1
    (sentence,) = result.stderr.splitlines()
    assert f"already running on {server.home.path}, at {server.url}" in sentence
    assert is_ready(server)


def test_a_url_has_room_for_the_longest_scope_twice(server):
    scope = quote("/" + "语" * 341, safe="")
    assert server.request("GET", f"/healthz?scope={scope}&below={scope}").status == 200


def test_every_crashed_child_is_restarted(server):
    before = {child: server.pid(child) for child in CHILDREN}
    for pid in before.values():
        os.kill(pid, signal.SIGKILL)
    assert wait_until(lambda: all(server.pid(child) not in (0, before[child]) for child in CHILDREN), 60)
    assert wait_until(lambda: is_ready(server), 60), server.output
    assert key_works(server)
    with redis.Redis.from_url(server.home.redis_url) as client:
        assert wait_until(lambda: any(each["cmd"] == "brpop" for each in client.client_list()), 60), server.output


def test_a_start_after_the_supervisor_was_killed_takes_over_its_servers_and_can_add_the_demo(server):
    database = server.pid("postgres")
    server.stop(signal.SIGKILL)
    server.serve("--demo")
    assert server.pid("postgres") == database
    assert wait_until(lambda: "tenant login default" in server.output, 10), server.output
    link = re.search(r"Open the demo.*\n +(\S+)", server.output)[1]
    assert server.request("GET", link.removeprefix(server.url)).status == 302
    assert key_works(server)


def test_a_start_after_everything_was_killed_needs_no_network_and_makes_no_second_tenant(server, empty_mirror):
    server.process.send_signal(signal.SIGSTOP)
    for child in CHILDREN:
        os.killpg(server.pid(child), signal.SIGKILL)
    server.stop(signal.SIGKILL)
    server.serve(**empty_mirror.variables)
    assert empty_mirror.requests == []
    assert key_works(server)
    assert "API key" not in server.output


def test_ctrl_c_stops_every_child(server):
    assert server.stop(signal.SIGINT) == 0
    assert server.living_children() == set()
    assert "Traceback" not in server.output
