import socket
import tempfile
from pathlib import Path

import pytest

from rollbook_ops.home import is_root


def sentence(result):
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    (line,) = (line for line in result.stderr.splitlines() if not line.endswith("..."))
    return line


def test_a_busy_port_is_named_before_anything_starts(installation):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert f"Port {port} is already in use" in sentence(installation.run("serve", "--port", str(port)))
    assert not (installation.home.path / "postgres").exists()


def test_a_home_that_is_a_file_is_named(installation):
    file = installation.folder / "file"
    file.touch()
    assert f"Cannot keep data in {file}" in sentence(installation.run("serve", ROLLBOOK_HOME=str(file)))


def test_a_failed_download_of_the_servers_names_the_way_out(installation, empty_mirror):
    with tempfile.TemporaryDirectory(dir="/tmp") as cache:
        Path(cache).chmod(0o755)
        line = sentence(installation.run("serve", "--port", "0", ROLLBOOK_CACHE=cache, **empty_mirror.variables))
    assert "Could not download PostgreSQL and Valkey" in line
    assert "DATABASE_URL" in line


def test_a_failed_download_of_the_model_names_it(installation, empty_mirror):
    result = installation.run("download", ROLLBOOK_EMBEDDER="some/model", **empty_mirror.variables)
    assert "some/model could not be downloaded" in sentence(result)


@pytest.mark.skipif(not is_root(), reason="Only root runs the servers as another user.")
def test_a_cache_that_the_servers_cannot_reach_is_named_and_left_closed(installation):
    result = installation.run("serve", "--port", "0", ROLLBOOK_CACHE=str(installation.folder / "cache"))
    assert "set ROLLBOOK_CACHE to a folder that every user can read" in sentence(result)
    assert installation.folder.stat().st_mode & 0o077 == 0


def test_an_unreachable_database_is_named_without_its_password(installation):
    url = f"postgresql://rollbook:hunter2@127.0.0.1:{installation.port}/rollbook"
    line = sentence(installation.run("tenant", "create", "acme", DATABASE_URL=url))
    assert "Cannot connect to the database" in line
    assert "hunter2" not in line


@pytest.mark.parametrize(("variable", "url"), [("DATABASE_URL", "sqlite:///rollbook.db"), ("REDIS_URL", "localhost")])
def test_a_url_of_another_kind_is_named(installation, variable, url):
    assert f"{variable} must" in sentence(installation.run("manage", "check", **{variable: url}))
