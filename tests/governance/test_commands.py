import json

from rollbook.embedded.child import wait_until
from tests.served import serving


def test_a_running_server_seals_and_the_commands_verify_export_and_import(tmp_path):
    with serving(tmp_path) as server:
        memory = server.request("POST", "/api/v1/memories", {"content": "We deploy on Tuesdays."}).json()
        assert wait_until(lambda: server.request("GET", "/api/v1/audit/verify").json()["unsealed"] == 0, 60)

        cut_off = server.run("verify", "default", "--head", f"999-{'0' * 32}", "--json")
        assert (cut_off.returncode, json.loads(cut_off.stdout)["problem"]) == (1, "cut_off")
        assert server.run("export", "default", "out.zip").returncode == 0
        assert (tmp_path / "out.zip").stat().st_mode & 0o077 == 0
        result = server.run("import", "out.zip", "--name", "copy", "--json")

        new = json.loads(result.stdout)
        assert (set(new), new["tenant"]) == ({"tenant", "api_key", "login_url"}, "copy")
        recall = server.request("POST", "/api/v1/memories/recall", {"query": "release day"}, key=new["api_key"])
        assert [hit["id"] for hit in recall.json()["results"]] == [memory["id"]]
