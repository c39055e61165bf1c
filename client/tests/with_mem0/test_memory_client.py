"""mem0's own Python client, unchanged."""

import asyncio
import os
import tempfile

# It reads these as it is imported.
os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=tempfile.mkdtemp(prefix="mem0-"))

import pytest
from mem0 import AsyncMemoryClient, MemoryClient
from mem0.client.types import AddMemoryOptions, DeleteAllMemoryOptions
from mem0.exceptions import MemoryNotFoundError, ValidationError
from published import output_of, python_of


@pytest.fixture
def client(server, new_key, unique):
    """With a root of its own, since the tests share a tenant."""
    return MemoryClient(api_key=new_key(scopes=[{"path": f"/{unique}", "access": "write"}]), host=f"{server.url}/mem0")


def texts(answer):
    return [each["memory"] for each in answer["results"]]


def test_a_memory_is_added_found_changed_and_deleted(client):
    lan = {"user_id": "lan"}
    assert texts(client.search("food", filters=lan)) == texts(client.get_all(filters=lan)) == []
    said = [
        {"role": "user", "content": "I love pizza and pasta. I play the violin."},
        {"role": "assistant", "content": "Noted!"},
    ]
    assert [each["event"] for each in client.add(said, **lan, metadata={"via": "chat"})["results"]] == ["ADD", "ADD"]
    assert [each["event"] for each in client.add(said, **lan, metadata={"via": "chat"})["results"]] == ["NOOP", "NOOP"]
    [food] = client.search("Italian cuisine", filters=lan, top_k=1, rerank=True)["results"]
    assert (food["memory"], food["user_id"], food["metadata"]) == ("I love pizza and pasta.", "lan", {"via": "chat"})
    assert texts(client.search("Italian cuisine", filters={"user_id": "minh"})) == []

    client.update(food["id"], text="Tôi thích phở.", expiration_date="2099-01-01")
    assert client.get(food["id"])["expiration_date"] == "2099-01-01"
    client.delete(food["id"])
    assert [(each["event"], each["new_memory"]) for each in client.history(food["id"])] == [
        ("ADD", "I love pizza and pasta."),
        ("UPDATE", "Tôi thích phở."),
        ("DELETE", None),
    ]
    with pytest.raises(MemoryNotFoundError):
        client.get(food["id"])


def test_batches_users_and_deleting_all(client):
    ids = [
        client.add(f"Note of {user}", AddMemoryOptions(filters={"user_id": user, "app_id": "shop"}, infer=False))[
            "results"
        ][0]["id"]
        for user in "abcde"
    ]
    shop = {"app_id": "shop"}
    client.batch_update([{"memory_id": ids[0], "text": "First"}, {"memory_id": ids[1], "metadata": {"n": 1}}])
    assert texts(client.get_all(filters=shop, page=3, page_size=2)) == ["First"]
    with pytest.raises(MemoryNotFoundError):
        client.batch_delete([{"memory_id": ids[0]}, {"memory_id": "missing"}])
    client.batch_delete([{"memory_id": ids[0]}])
    client.delete_all(user_id="b")
    client.delete_all(DeleteAllMemoryOptions(filters={"user_id": "c"}))
    client.delete_users(user_id="d")
    assert [(each["type"], each["name"]) for each in client.users()["results"]] == [("app", "shop"), ("user", "e")]
    client.reset()
    assert client.get_all(filters=shop)["count"] == 0


def test_what_is_not_supported_is_refused_in_words(client):
    for call in (
        lambda: client.add("Tea", user_id="a", custom_instructions="Only food."),
        lambda: client.search("tea", filters={"user_id": "a"}, show_expired=True),
        lambda: client.delete("mem_1", delete_linked=True),
        lambda: client.feedback("mem_1", "POSITIVE"),
        lambda: client.get_profile("a"),
        client.project.get,
    ):
        with pytest.raises(ValidationError, match="does not support"):
            call()
    with pytest.raises(ValidationError, match="whose memories"):
        client.delete_all()


def test_a_wrong_key_is_named(server):
    with pytest.raises(ValueError, match="API key is not known"):
        MemoryClient(api_key="rb_wrong", host=f"{server.url}/mem0")


def test_the_async_client_works(client):
    async def run():
        async with AsyncMemoryClient(api_key=client.api_key, host=client.host) as awaited:
            await awaited.add("小王喜欢喝茶。", user_id="王")
            return await awaited.search("茶", filters={"user_id": "王"})

    assert texts(asyncio.run(run())) == ["小王喜欢喝茶。"]


def test_the_code_of_the_manual_runs(key):
    assert output_of(python_of("docs/guides/mem0.md")) == "I am allergic to peanuts.\n"
