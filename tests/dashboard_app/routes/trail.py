from tests.dashboard_app.routes import get

ROWS = [
    get("admin", "audit"),
    get("admin", "audit/csv"),
    get("admin", "audit/verify"),
    get("admin", "audit/events/{event}"),
    get("admin", "receipts"),
    get("admin", "receipts/{receipt}"),
    get("admin", "receipts/served/{memory}"),
]


def furnish(team, member):
    memory = team.admin.remember("Tea at four.")["id"]
    receipt = team.admin.post("/memories/recall", {"query": "tea"})["receipt"]
    return {"memory": memory, "receipt": receipt, "event": team.events(target=memory)[0]["id"]}
