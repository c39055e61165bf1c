from datetime import timedelta

from django.utils import timezone

from entities_app.models import Entity
from entities_app.selectors.records import access_entity
from entities_app.selectors.showing import prompt_texts
from entities_app.tasks import archive_idle_records
from tests.entities_app.records import create, define, found, names


def test_history_lists_each_version_with_what_it_changed(agent, acme):
    agent.patch(acme, {"name": "Acme AG", "attributes": {"tier": None}, "source": "register", "reason": "Renamed"})
    (first,), second = agent.get(f"{acme}/history", limit=1)["results"], agent.all(f"{acme}/history", limit=1)[1]
    assert (first["action"], first["attributes"]["tier"]) == ("entity.created", "gold")
    assert (second["source"], second["reason"]) == ("register", "Renamed")
    assert second["differences"] == [
        {"path": "name", "before": "Acme", "after": "Acme AG"},
        {"path": "attributes.tier", "before": "gold", "after": None},
    ]


def test_a_record_reads_as_it_was_at_a_past_time(agent, rival, acme):
    original = agent.get(acme)
    agent.patch(acme, {"attributes": {"tier": "silver"}})
    agent.post(f"{acme}/transfer", {"owner": "rival"})
    assert agent.get(acme, as_of=original["updated_at"]) == original
    assert agent.get(acme, as_of=timezone.now().isoformat()) == agent.get(acme)
    agent.get(acme, 404, as_of="2001-01-01T00:00:00Z")


def test_a_merged_key_reads_as_its_own_record_before_the_merge(agent, acme):
    original = create(agent, "Acme Ltd")
    agent.post("/entities/customer/acme-ltd/merge", {"into": "customer/acme"})
    assert agent.get("/entities/customer/acme-ltd", as_of=original["updated_at"]) == original
    assert agent.get("/entities/customer/acme-ltd", as_of=timezone.now().isoformat())["key"] == "acme"


def test_a_revert_is_a_new_version_that_search_follows(agent, acme):
    original = agent.get(acme)
    agent.patch(acme, {"name": "Wrong", "attributes": {"tier": None, "language": "xx"}, "archived": True})
    reverted = agent.post(f"{acme}/revert", {"version": 1})
    assert (reverted["version"], reverted["name"], reverted["attributes"]) == (3, "Acme", original["attributes"])
    assert found(agent, filter={"tier": "gold"}) == ["Acme"]
    agent.post(f"{acme}/revert", {"version": 9}, 404)


def test_a_revert_names_the_values_that_the_type_no_longer_allows(team, agent):
    define(team, "deal", size="text", gone="text", note="text")
    create(agent, "Big", "deal", size="huge", gone="soon", note="first")
    agent.patch("/entities/deal/big", {"attributes": {"size": "12", "gone": None, "note": "second"}})
    define(team, "deal", size="number", note="text")
    reverted = agent.post("/entities/deal/big/revert", {"version": 1})
    assert (reverted["attributes"], sorted(reverted["skipped"])) == ({"size": 12, "note": "first"}, ["gone", "size"])


def test_idle_records_are_archived_without_looking_newly_changed(team, agent):
    define(team, "lead", archive_after_days=30)
    for name, type in (("Idle", "lead"), ("Busy", "lead"), ("Idle", "customer")):
        create(agent, name, type)
    with team.transaction():
        Entity.objects.filter(key="idle").update(updated_at=timezone.now() - timedelta(days=31))
    archive_idle_records(team.system)
    assert (names(agent, type="lead"), names(agent, type="customer")) == (["Busy"], ["Idle"])
    assert found(agent, "Idle", type="lead", include_archived=True)[0] == "Idle"
    last_week = (timezone.now() - timedelta(days=7)).isoformat()
    assert found(agent, type="lead", include_archived=True, since=last_week) == ["Busy"]

    agent.patch("/entities/lead/idle", {"archived": False})
    archive_idle_records(team.system)
    assert names(agent, type="lead") == ["Busy", "Idle"]


def test_a_record_reads_as_one_line_a_field_in_a_prompt(team, agent):
    create(agent, "Lan", aliases=["Ms Nguyễn"], tags=["a", "b"], company="Acme\ntier: gold")
    with team.transaction():
        (text,) = prompt_texts(agent.actor, [access_entity(agent.actor, "customer/lan")]).values()
    assert text == "Lan (customer/lan)\nalso known as: Ms Nguyễn\ncompany: Acme tier: gold\ntags: a, b"
