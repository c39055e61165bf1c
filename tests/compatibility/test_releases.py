"""What earlier releases wrote must still open, and read as it did. If this fails, mend the migration, not the files."""

import secrets
from contextlib import closing

import psycopg
import pytest

from governance_app.archive.importing import import_tenant
from rollbook_ops.environment import home
from tests.cast import Api
from tests.compatibility.contents import check_contents, contents_of
from tests.compatibility.make import PROVIDER_KEY, RELEASES
from tests.served import Installation, Reply, fresh_database

pytestmark = pytest.mark.slow

each_release = pytest.mark.parametrize("release", sorted(RELEASES.iterdir()), ids=lambda folder: folder.name)


@each_release
def test_an_export_still_imports(database, release):
    with (release / "export.zip").open("rb") as file:
        api = Api(import_tenant(file=file, name=f"released-{secrets.token_hex(4)}").new.api_key)

    def send(method, path, body):
        response = api.send(method, f"http://testserver{path}", body)
        return Reply(response.status_code, response.getvalue().decode())

    # An export holds no secret.
    check_contents(send, contents_of(release), left_out={"keys", "has_key"})


@each_release
def test_a_backup_still_restores(database, release, tmp_path, scripted):
    contents = contents_of(release)
    with fresh_database(home) as url:
        variables = {"DATABASE_URL": url, "ROLLBOOK_ALLOWED_PRIVATE_HOSTS": scripted.host}
        with closing(Installation(tmp_path, **variables)) as server:
            result = server.run("restore", str(release / "backup.zip"))
            assert result.returncode == 0, result.stderr
            with psycopg.connect(url) as connection:
                connection.execute("UPDATE providers_provider SET base_url = %s", [scripted.base_url])
            # With no worker, nothing is removed for its age.
            server.web()
            server.api_key = contents["api_key"]

            check_contents(server.request, contents, left_out={"last_used_at", "base_url"})

            assert server.request("GET", f"/api/v1/audit/verify?head={contents['head']}").json()["ok"]
            server.request("POST", "/api/v1/providers/spare/test")
            assert scripted.requests[0].headers["Authorization"] == f"Bearer {PROVIDER_KEY}"
