from memory_app.services.saving import lock_scopes
from tests.cast import in_parallel


def test_a_write_gives_up_on_a_held_lock_and_can_be_sent_again(team, agent, settings):
    settings.LOCK_WAIT_SECONDS = 0.05

    def write(_):
        body = {"content": "Ships on Monday", "scope": "/shared"}
        return agent.send("POST", "/memories", body, headers={"Idempotency-Key": "once"})

    with team.transaction():
        lock_scopes(["/shared"])
        (refused,) = in_parallel(write, [1])

    assert (refused.status_code, refused.json()["code"], refused["Retry-After"]) == (503, "busy", "5")
    assert agent.all("/memories") == []
    assert write(1).status_code == 201
