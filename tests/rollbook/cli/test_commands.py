import subprocess
import sys

from rollbook.cli.roles import announce_address
from rollbook_ops.embedded.address import ListenAddress
from rollbook_ops.embedded.child import wait_until
from tests.served import CHECKOUT, COMMAND


def test_tenant_create_works_on_a_new_home_and_leaves_nothing_running(installation):
    assert set(installation.create_tenant("acme")) == {"tenant", "api_key", "login_url"}
    assert installation.living_children() == set()

    again = installation.run("tenant", "create", "acme", "--json")
    assert (again.returncode, again.stdout) == (1, "")
    (sentence,) = again.stderr.splitlines()
    assert "acme" in sentence


def test_manage_py_starts_the_database_for_a_command_that_needs_one(installation):
    command = [sys.executable, CHECKOUT / "manage.py", "dbshell", "--", "-Atc", "SELECT 6 * 7"]
    result = subprocess.run(command, env=installation.environment, capture_output=True, text=True)
    assert result.stdout == "42\n", result.stderr
    assert installation.living_children() == set()


def test_manage_starts_no_database_for_a_command_that_needs_none(installation):
    assert "makemigrations" in installation.run("manage", "--help").stdout
    assert not (installation.home.path / "postgres").exists()


def test_a_role_that_is_stopped_while_it_starts_ends_quietly_and_stops_its_servers(installation):
    with subprocess.Popen([*COMMAND, "worker"], env=installation.environment, stderr=subprocess.PIPE) as worker:
        assert wait_until(lambda: installation.pid("postgres"), 60)
        worker.terminate()
        assert worker.stderr.read() == b""
    assert worker.returncode == 0
    assert installation.living_children() == set()


def test_listening_everywhere_accepts_any_name_until_the_site_has_one(monkeypatch):
    monkeypatch.setattr("os.environ", environment := {})
    announce_address(ListenAddress("0.0.0.0", 8123))
    assert environment == {"ROLLBOOK_BASE_URL": "http://127.0.0.1:8123", "ROLLBOOK_ALLOWED_HOSTS": "*"}

    monkeypatch.setattr("os.environ", environment := {"ROLLBOOK_BASE_URL": "https://memory.example"})
    announce_address(ListenAddress("0.0.0.0", 8123))
    assert environment == {"ROLLBOOK_BASE_URL": "https://memory.example"}
