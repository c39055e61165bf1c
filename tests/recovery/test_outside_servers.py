"""PostgreSQL behind PgBouncer with an owner who may do little, files in S3, and keys from the environment."""

import shlex
from contextlib import ExitStack, closing

import pytest

from drills.processes import kill, start
from drills.servers import Broker, Database, Pooler
from drills.store import Store
from rollbook_ops.home import DATABASE_OWNER, Home
from tests.compatibility.contents import check_contents, contents_of
from tests.compatibility.make import PROVIDER_KEY, RELEASES
from tests.recovery.commands import call, refusal, succeeds
from tests.rollbook_ops.backup.zips import manifest_of, members_of
from tests.served import Installation

RELEASE = max(RELEASES.iterdir())


@pytest.fixture
def outside(tmp_path):
    home = Home(tmp_path / "servers")
    database, broker, store = Database(home), Broker(home), Store(home)
    pooler = Pooler(home, database)
    with ExitStack() as stack:
        stack.callback(store.remove_sockets)
        stack.callback(database.child.stop)
        stack.callback(kill, store, broker, pooler)
        start(database, pooler, broker, store)
        database.as_superuser(f"ALTER ROLE {DATABASE_OWNER} NOCREATEROLE NOCREATEDB")
        database.as_superuser(f"CREATE ROLE serving; GRANT serving TO {DATABASE_OWNER}")
        database.variables = {"DATABASE_URL": pooler.url, "REDIS_URL": broker.url, "ROLLBOOK_RUNTIME_ROLE": "serving"}
        database.variables |= store.variables | {"ROLLBOOK_S3_PREFIX": "site"}
        yield database


def test_a_backup_moves_there_its_key_is_rotated_while_it_serves_and_it_moves_back(outside, tmp_path, scripted):
    contents, file = contents_of(RELEASE), RELEASE / "backup.zip"
    for name in ("operator", "web", "embedded"):
        (tmp_path / name).mkdir()
    variables = outside.variables | {"ROLLBOOK_ALLOWED_PRIVATE_HOSTS": scripted.host}
    operator = Installation(tmp_path / "operator", **variables)
    keys = dict(line.split("=", 1) for line in shlex.split(succeeds(operator, "keys", "show", "--backup", file)))
    old = keys["ROLLBOOK_ENCRYPTION_KEYS"]
    operator.environment |= keys

    assert "needs the audit key" in refusal(operator, "restore", file, ROLLBOOK_AUDIT_KEYS="another")
    assert "ROLLBOOK_S3_SECRET_KEY" in refusal(operator, "restore", file, ROLLBOOK_S3_SECRET_KEY="wrong")
    assert outside.as_superuser("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []
    succeeds(operator, "restore", file)
    outside.as_superuser("UPDATE providers_provider SET base_url = %s", scripted.base_url)

    with closing(Installation(tmp_path / "web", **variables)) as server:
        assert "which this process lacks" in refusal(server, "web", "--port", "0")
        server.web(**keys | {"ROLLBOOK_ENCRYPTION_KEYS": f"{old},new"})
        server.api_key = contents["api_key"]
        check_contents(server.request, contents, left_out={"last_used_at", "base_url"})
        call(server, "POST", "/collections/handbook/documents", {"title": "Late", "text": "Stored in the bucket."})

        assert "nothing has changed yet" in succeeds(operator, "keys", "rotate", "encryption")
        succeeds(operator, "keys", "retire", "encryption", ROLLBOOK_ENCRYPTION_KEYS=f"new,{old}")
        call(server, "POST", "/providers/spare/test")
        assert scripted.requests[0].headers["Authorization"] == f"Bearer {PROVIDER_KEY}"

        assert "which this process lacks" in refusal(operator, "backup", "back.zip")
        succeeds(operator, "backup", "back.zip", ROLLBOOK_ENCRYPTION_KEYS="new")
    assert not (server.home.path / "files").exists()

    back = operator.folder / "back.zip"
    assert len(manifest_of(members_of(back))["files"]) == len(manifest_of(members_of(file))["files"]) + 1
    with closing(Installation(tmp_path / "embedded")) as embedded:
        succeeds(embedded, "restore", back)
        assert "The trail is whole" in succeeds(embedded, "verify", "demo", "--head", contents["head"])
        assert b"Stored in the bucket." in [path.read_bytes() for path in embedded.home.files.glob("*/documents/*")]
