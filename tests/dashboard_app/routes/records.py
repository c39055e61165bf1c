from tests.dashboard_app.routes import form, get, post

RECORDS = "entities/customer/records"
ROWS = [
    get("viewer", "entities/customer"),
    get("viewer", "entities/customer/filter?field=tier"),
    get("viewer", "entities/customer/duplicates"),
    get("viewer", "entities/customer/export"),
    get("viewer", "entity-options?q=own"),
    get("viewer", f"{RECORDS}/own"),
    get("viewer", f"{RECORDS}/own/value?field=name"),
    get("viewer", f"{RECORDS}/own/timeline"),
    get("viewer", "proposals"),
    post("editor", "entities/customer/views", name="Gold", list="is.tier=gold"),
    post("editor", "entities/customer/views/delete", name="Gold"),
    *form("editor", "entities/customer/change?do=attributes.language&all=yes&q=theirs", value="vi", version=0),
    post("editor", f"{RECORDS}/theirs/move?field=attributes.company", value="Sen", version=1),
    *form("editor", "entities/customer/new", name="Globex"),
    *form("editor", f"{RECORDS}/own/edit?field=name", value="Renamed", version=2),
    *form("editor", f"{RECORDS}/own/revert?to=2", version=3),
    post("editor", f"{RECORDS}/theirs/edit?field=name", value="Proposed", version=1, intent="propose"),
    post("admin", f"{RECORDS}/theirs/edit?field=name", value="Forced", version=1, intent="override", reason="Why"),
    post("editor", "proposals/{to_accept}/accept"),
    post("editor", "proposals/{to_reject}/reject"),
    post("editor", "proposals/{to_withdraw}/withdraw"),
    post("editor", f"{RECORDS}/twin/distinct", other="customer/theirs"),
    *form("editor", f"{RECORDS}/twin/merge?into=customer/own", version=2),
    *form("editor", f"{RECORDS}/twin/unmerge", version=3),
    *form("editor", f"{RECORDS}/twin/archive", version=4),
    *form("editor", f"{RECORDS}/own/topic", topic="Tea", version=0),
    *form("editor", f"{RECORDS}/own/transfer", owner="admin", version=0),
]


def furnish(team, member):
    for key in ("own", "twin", "theirs"):
        team.admin.post("/entities", {"type": "customer", "name": key, "key": key})
    for key in ("own", "twin"):
        team.admin.post(f"/entities/customer/{key}/transfer", {"owner": member})
    names = {
        name: team.admin.post("/entities/customer/own/proposals", {"attributes": {field: "x"}})["id"]
        for name, field in (("to_accept", "tier"), ("to_reject", "company"))
    }
    client = team.signed_in(member.partition("@")[0])
    change = {"value": "gold", "version": 1, "intent": "propose"}
    client.post(f"/t/{team.name}/{RECORDS}/theirs/edit?field=attributes.tier", change)
    return names | {"to_withdraw": team.admin.all("/proposals", owner="admin")[0]["id"]}
