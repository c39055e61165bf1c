"""What only a real web server shows: bodies in chunks, early refusals, and one rate limit for all processes."""

import json
from contextlib import closing
from http.client import HTTPConnection

import httpx2
import pytest
import redis
from django.conf import settings
from rollbook_client import Invalid, RateLimited, Rollbook

from rollbook_core.api.authentication import identify
from rollbook_core.base.limits import MB
from tests.contract.fence import LOOPBACK

JSON = {"Content-Type": "application/json"}
FORM = {"Content-Type": "multipart/form-data; boundary=x"}
FILE_BEGINS = b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n'


@pytest.fixture
def http(server, team):
    team.admin.post("/collections", {"name": "help"})
    key = {"X-Api-Key": team.admin.key}
    with httpx2.Client(base_url=f"{server.url}/api/v1", headers=key, timeout=120, trust_env=False) as client:
        yield client


def test_a_body_in_chunks_is_read(http, team):
    path = f"/memories/{team.admin.remember('Tea at four.')['id']}"
    form = iter([FILE_BEGINS, b"Tea.", b"\r\n--x--\r\n"])

    assert http.patch(path, content=iter([b'{"impor', b'tance": 1}']), headers=JSON).json()["importance"] == 1
    assert http.post("/collections/help/documents", content=form, headers=FORM).json()["size"] == 4
    assert http.delete(path, headers=JSON).status_code == 204
    assert http.post(f"{path}/restore", content=iter([]), headers=JSON).status_code == 200


@pytest.mark.parametrize(("over", "status"), [(0, 201), (1, 413)])
def test_a_body_in_chunks_has_the_same_limit(http, over, status):
    body = json.dumps({"content": "a"}).encode().ljust(10 * MB + over)

    assert http.post("/memories", content=iter([body]), headers=JSON).status_code == status


@pytest.mark.parametrize(("path", "headers"), [("/memories", JSON), ("/collections/help/documents", FORM)])
def test_a_body_without_end_is_cut_short(http, path, headers):
    megabytes = iter([b" " * MB] * 1_000)

    def chunks():
        yield FILE_BEGINS
        yield from megabytes

    assert http.post(path, content=chunks(), headers=headers).json()["code"] == "too_large"
    assert len(list(megabytes)) > 800


def test_malformed_chunks_get_400(server, team):
    with closing(HTTPConnection(LOOPBACK, server.port, timeout=120)) as connection:
        headers = JSON | {"X-Api-Key": team.admin.key, "Transfer-Encoding": "chunked"}
        connection.request("POST", "/api/v1/memories", b"no size\r\n", headers)
        response = connection.getresponse()

        assert (response.status, "chunks" in json.load(response)["detail"]) == (400, True)


def test_the_client_hears_a_refusal_that_comes_before_it_has_finished_sending(server, team):
    with Rollbook(server.url, team.admin.key) as client:
        with pytest.raises(Invalid, match="at most 10 MB"):
            client.remember("x" * 30 * MB)
        assert client.me().name == "admin"


def test_all_processes_share_a_keys_count_and_the_client_waits_out_a_429(server, team):
    name = f"rollbook:count:requests:{identify(team.admin.key, 'req_test').api_key.id}"
    with redis.Redis.from_url(settings.REDIS_URL) as valkey:
        valkey.set(name, 12_000 - 10, ex=600)
        statuses = [
            httpx2.get(f"{server.url}/api/v1/me", headers={"X-Api-Key": team.admin.key}, trust_env=False).status_code
            for _ in range(20)
        ]
        assert statuses == [200] * 10 + [429] * 10
        with Rollbook(server.url, team.admin.key) as client:
            with pytest.raises(RateLimited):
                client.me()
            valkey.expire(name, 2)
            assert client.remember("Tea at four.").version == 1
