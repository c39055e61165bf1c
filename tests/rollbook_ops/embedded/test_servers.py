import os
import signal
from contextlib import ExitStack

import psycopg
import pytest
import redis

from rollbook_ops.embedded.postgres import SUPERUSER, running_postgres
from rollbook_ops.embedded.valkey import Valkey
from rollbook_ops.home import Home, StartError

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Below a folder that only its owner can enter, with a path that no socket address could hold."""
    return Home(tmp_path_factory.mktemp("closed") / f"Bộ nhớ, 100% 'mine' {'x' * 110}")


def ask(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()


def test_the_owner_is_no_superuser_and_has_vectors_and_unicode(home):
    with running_postgres(home, durable=False):
        query = "SELECT current_setting('is_superuser'), '[3,4]'::halfvec <-> '[0,0]', lower('ĐÀ')"
        assert ask(home.database_url, query) == ("off", 5, "đà")
    assert home.path.parent.stat().st_mode & 0o077 == 0


def test_postgres_has_no_port_and_asks_for_a_password(home):
    with running_postgres(home) as server:
        assert ask(home.database_url, "SHOW listen_addresses") == ("",)
        assert ask(home.database_url, "SHOW fsync") == ("on",)
        assert server.data.stat().st_mode & 0o077 == 0
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            psycopg.connect(home.database_url_for(SUPERUSER), password="wrong")


def test_valkey_has_no_port_and_asks_for_a_password(home):
    with Valkey(home).in_use():
        with redis.Redis.from_url(home.redis_url) as client:
            assert client.config_get("port") == {"port": "0"}
        with pytest.raises(redis.AuthenticationError):
            redis.Redis.from_url(home.redis_url.replace(home.secret("valkey"), "")).ping()
        assert home.folder("valkey").stat().st_mode & 0o077 == 0


def test_the_last_user_stops_the_server_even_if_another_started_it(home):
    with ExitStack() as first:
        server = first.enter_context(running_postgres(home))
        with running_postgres(home):
            first.close()
            assert ask(home.database_url, "SELECT 1") == (1,)
    assert not server.running()


def test_a_crash_loses_no_commit_even_if_its_process_id_is_in_use_again(home):
    with running_postgres(home) as server:
        with psycopg.connect(home.database_url) as connection:
            connection.execute("CREATE TABLE kept AS SELECT 7")
        pid_file = server.data / "postmaster.pid"
        pid, rest = pid_file.read_text().split("\n", 1)
        os.kill(int(pid), signal.SIGKILL)
    with Valkey(home).in_use():
        stranger = (home.folder("run") / "valkey.pid").read_text()
        pid_file.write_text(f"{stranger}\n{rest}")
        (home.folder("run") / "postgres.pid").write_text(stranger)
        with running_postgres(home):
            assert ask(home.database_url, "SELECT * FROM kept") == (7,)
        assert Valkey(home).answers()


def test_a_server_that_cannot_start_says_why(home):
    with running_postgres(home) as server:
        settings = server.data / "postgresql.auto.conf"
    settings.write_text("shared_preload_libraries = 'missing'\n")
    with pytest.raises(StartError, match=r'PostgreSQL did not start .*"missing"'), running_postgres(home):
        pass
    settings.write_text("")


def test_a_folder_that_holds_something_else_is_left_alone(tmp_path):
    (tmp_path / "postgres").mkdir()
    (tmp_path / "postgres" / "notes.txt").write_text("mine")
    with pytest.raises(StartError, match="holds no PostgreSQL"), running_postgres(Home(tmp_path)):
        pass
    assert [file.name for file in (tmp_path / "postgres").iterdir()] == ["notes.txt"]
