from memory_app.models import Memory, Pair
from memory_app.services.archiving import create_rule
from tests.dashboard_app.routes import form, get, post

SEEN = {"older_version": 1, "newer_version": 1}
RULE = {"scope": "/old", "older_than_days": 30, "max_importance": 0.5, "enabled": True}
ROWS = [
    get("viewer", "tidying"),
    get("viewer", "tidying/analysis"),
    post("editor", "tidying/pairs/{to_settle}/settle", choice="keep_both", **SEEN),
    *form("editor", "tidying/pairs/{to_merge}/merge", content="Tea at four, or five.", **SEEN),
    post("admin", "tidying/analysis/retry"),
    get("admin", "tidying/archiving"),
    *form("admin", "tidying/archiving/new", **RULE | {"scope": "/older"}),
    *form("admin", "tidying/archiving/{rule}", **RULE),
    post("admin", "tidying/archiving/{rule}/delete"),
]


def furnish(team, member, scripted):
    team.admin.post("/memories/batch", {"memories": [{"content": f"Tea at {hour}."} for hour in range(4)]})
    names = {"rule": create_rule(actor=team.system, fields=RULE).public_id}
    with team.transaction():
        memories = iter(Memory.objects.order_by("id"))
        for name in ("to_settle", "to_merge"):
            pair = Pair.objects.create(first=next(memories), second=next(memories), kind="conflict", likeness=0.9)
            names[name] = pair.public_id
    scripted.serve(team, "chat")
    return names
