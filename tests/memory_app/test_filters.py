"""One language of filters, for recalls, forgetting, the store and records."""

import pytest

from tests.cast import Team
from tests.entities_app.records import create, define, found

HELD = {
    "ann": {"tags": ["vip", "new"], "sizes": [3, 12], "tier": "gold"},
    "bob": {"tags": ["new"], "sizes": [4], "tier": "silver"},
    "cai": {"tier": "bronze"},
}


@pytest.fixture(scope="module")
def team(database):
    team = Team()
    define(team, "person", tags={"many": True}, sizes={"type": "number", "many": True}, tier="text")
    for name, fields in HELD.items():
        team.admin.remember(name, metadata=fields, scope="/notes")
        team.admin.put("/store/items", {"namespace": ["people"], "key": name, "value": fields})
        create(team.admin, name, "person", **fields)
    return team


@pytest.mark.parametrize(
    ("given", "names"),
    [
        ({"tags": "vip"}, "ann"),
        ({"tags": {"$ne": "vip"}}, "bob cai"),
        ({"tags": {"$in": ["old", "new"]}}, "ann bob"),
        ({"sizes": 12.0}, "ann"),
        ({"sizes": {"$gt": 10}}, "ann"),
        ({"tags": {"$gte": "v"}}, "ann"),
        ({"$or": [{"tags": "vip"}, {"tier": "bronze"}]}, "ann cai"),
        ({"tags": "new", "$or": [{"tier": "silver"}, {"tier": "bronze"}]}, "bob"),
        ({"$or": [{"$and": [{"tags": "new"}, {"sizes": 4}]}, {"$or": [{"tier": "bronze"}]}]}, "bob cai"),
        ({"tier": {"$or": [{"$lt": "c"}, {"$gt": "s"}]}}, "bob cai"),
    ],
)
def test_every_door_keeps_the_same(team, given, names):
    names, api = names.split(), team.admin
    assert sorted(api.recall("person", filter=given, scopes=["/notes"])) == names
    assert sorted(item["key"] for item in api.post("/store/items/search", {"filter": given})["items"]) == names
    assert sorted(found(api, filter=given, type="person")) == names
    assert api.post("/memories/forget", {"filter": given, "scope": "/notes", "dry_run": True})["forgotten"] == len(
        names
    )


def test_a_list_in_the_filter_matches_only_the_same_list(team):
    assert team.admin.recall("person", filter={"tags": ["new"]}, scopes=["/notes"]) == ["bob"]


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({"OR": [{"tier": "gold"}]}, '{"$or": ['),
        ({"AND": [{"tier": "gold"}]}, '{"$and": ['),
        ({"NOT": [{"tier": "gold"}]}, "$ne"),
        ({"$or": []}, "list of filters"),
        ({"$or": [{}]}, "none of them empty"),
        ({"$or": {"tier": "gold"}}, "list of filters"),
        ({"$or": [{"seats": number} for number in range(101)]}, "at most 100"),
    ],
)
def test_what_would_match_wrongly_in_silence_is_refused(team, given, shown):
    assert shown in team.admin.post("/memories/forget", {"filter": given}, 400)["detail"]


def test_a_bare_day_in_until_includes_that_day(team):
    team.admin.remember("Signed", observed_at="2025-06-25T15:00:00Z", scope="/dated")
    assert team.admin.recall("Signed", until="2025-06-25") == ["Signed"]
    assert team.admin.recall("Signed", until="2025-06-24") == []
    assert team.admin.recall("Signed", until="2025-06-25T00:00:00Z") == []
    newest = team.events()[0]
    assert team.events(until=newest["at"][:10])[0] == newest
